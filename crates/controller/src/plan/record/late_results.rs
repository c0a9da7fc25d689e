//! Counts the results of replicas that end with their job, or after it.

use crate::plan::judge::failure;
use crate::plan::judge::incident::Incident;
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use tfjob_api::status::State;

pub fn record(pass: &mut Pass, members: &Members, outcome: State) {
    if pass.was_ended_by_kubeflow() {
        return;
    }
    for member in members.iter().filter(|member| !member.is_exit_pending) {
        let Some(ending) = member.pod.ending.as_deref() else {
            continue;
        };
        if pass.is_done(member.replica) || pass.is_retired(member.pod) {
            continue;
        }
        if member.has_succeeded {
            ledger::add(&mut pass.record.ledger.succeeded, pass.job, member.replica);
        } else if !ending.is_success() && !ending.is_disruption() {
            ledger::add(&mut pass.record.ledger.failed, pass.job, member.replica);
            // A failed job keeps the failure that ended it.
            if outcome == State::Succeeded {
                pass.record.last_failure = Some(failure::of(pass, &Incident::ended(member, ending.clone())));
            }
        } else if !member.pod.gone && !member.pod.deleting {
            // The pod was disrupted after the job ended. A later controller, which knows less, must not judge it again.
            pass.record.ledger.retired.insert(member.pod.uid.clone());
        }
    }
}
