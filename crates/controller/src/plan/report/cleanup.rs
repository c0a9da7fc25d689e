//! Writes into the status what clean-up has done to the replicas that had not finished.

use crate::event::Event;
use crate::plan::children::{Cleanup, halt};
use crate::plan::judge::{failure, success};
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::replica::Replica;
use tfjob_api::status::{JobStatus, State};

pub fn update(
    pass: &Pass,
    members: &Members,
    outcome: State,
    cleanup: &Cleanup,
    status: &mut JobStatus,
) -> Option<Event> {
    status.ledger.outlived |= cleanup.is_outlived;
    for crash in &cleanup.crashes {
        // If the request to halt the pod fails, the crash must still look new after the kubelet has restarted it.
        if halt::awaits_restart(crash.pod) {
            status.ledger.counted_restarts.remove(&crash.pod.uid);
        }
        if !pass.is_done(crash.replica) {
            ledger::add(&mut status.ledger.failed, pass.job, crash.replica);
            // A failed job keeps the failure that ended it.
            if outcome == State::Succeeded {
                status.last_failure = Some(failure::of(pass, crash));
            }
        }
    }
    if outcome != State::Succeeded || pass.was_ended_by_kubeflow() {
        return None;
    }
    let news = add_stopped_replicas(pass, members, &cleanup.stopped, status)?;
    status.message = Some(format!("{}; {news}", success::explain(pass.job)));
    // If the job has only now ended, the event of that end counts the pods that are deleted.
    pass.stored_outcome().map(|_| Event::warning("StoppedByCleanUp", news))
}

/// A success can hide that a worker or an evaluator never finished. So `status.stoppedReplicas` names the replicas
/// that clean-up has `stopped`, and those that had no pod at the end. Returns a sentence about any new ones.
fn add_stopped_replicas(pass: &Pass, members: &Members, stopped: &[Replica], status: &mut JobStatus) -> Option<String> {
    let job = pass.job;
    let mut unfinished = stopped.to_vec();
    if pass.stored_outcome().is_none() {
        let is_lost = |member: &Member| member.pod.ending.as_ref().is_some_and(|ending| ending.is_disruption());
        unfinished.extend(
            Replica::all(job).filter(|replica| !pass.is_done(*replica) && members.of(*replica).is_none_or(is_lost)),
        );
    }
    unfinished.retain(|replica| {
        !replica.role(job).profile.is_server && !ledger::has(&status.stopped_replicas, job, *replica)
    });
    let first = *unfinished.first()?;
    for replica in unfinished {
        ledger::add(&mut status.stopped_replicas, job, replica);
    }
    let count: usize = status.stopped_replicas.values().map(|indices| indices.0.len()).sum();
    let mut pods = first.name(job);
    if count > 1 {
        pods += &format!(" and {} more", count - 1);
    }
    Some(match stopped.contains(&first) {
        true => format!("clean-up stopped pod {pods}, which had not finished"),
        false => format!("pod {pods} had not finished, and will not run again"),
    })
}
