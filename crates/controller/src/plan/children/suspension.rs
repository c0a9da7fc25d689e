//! A job that is suspended, or that its queue holds, has no pods and nothing that serves them.

use crate::child_type::Lifetime;
use crate::plan::children::enqueue;
use crate::plan::children::upkeep;
use crate::plan::{Pass, Reason, Report, ledger, lost_nodes};
use tfjob_api::status::State;

pub fn hold(pass: &mut Pass) -> Report {
    if ledger::has_attempt_begun(pass) {
        ledger::begin_attempt(pass);
    }
    let ledger = &mut pass.plan.status.ledger;
    ledger.backoff = None;
    ledger.due_time = None;
    for pod in pass.present_pods() {
        pass.delete_pod(pod);
    }
    upkeep::release(pass, Lifetime::Pods);
    upkeep::release(pass, Lifetime::Run);
    let is_stopping = pass.present_pods().next().is_some()
        || pass
            .observed
            .pending_batch
            .is_some_and(|pending_batch| pending_batch.has_pods);
    let is_by_author = pass.job.policy.is_suspended();
    let why = match (is_by_author, is_stopping) {
        (false, _) => enqueue::wait(pass),
        (true, true) => (Reason::PodsStopping, "its pods are stopping".into()),
        (true, false) => (Reason::Suspended, "runPolicy.suspend is true".into()),
    };
    let is_new =
        pass.plan.status.start_time.is_none() && matches!(pass.observed.status.state(), None | Some(State::Created));
    Report {
        state: if is_new && !is_by_author {
            State::Created
        } else {
            State::Suspended
        },
        why: Some(lost_nodes::explain_wait(pass).unwrap_or(why)),
    }
}
