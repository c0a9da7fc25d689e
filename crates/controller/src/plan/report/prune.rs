//! Drops from the ledger what no later pass needs.

use crate::observe::Pod;
use crate::plan::ledger::{is_done, is_retired};
use crate::plan::pass::Pass;
use crate::replica::Replica;
use std::collections::HashSet;
use tfjob_api::status::{JobStatus, Ledger, State};

/// Returns the UIDs of the deleted pods that the ledger has accounted for.
pub fn ledger(pass: &Pass, status: &mut JobStatus) -> Vec<String> {
    let (job, pods) = (pass.job, &pass.observed.pods);
    let has_ended = status.state().is_some_and(State::is_final);
    let ledger = &mut status.ledger;
    if has_ended {
        let old = std::mem::take(ledger);
        *ledger = Ledger {
            first_attempt: old.first_attempt,
            restarts_in_place: old.restarts_in_place,
            barrier_since: old.barrier_since,
            succeeded: old.succeeded,
            failed: old.failed,
            retired: old.retired,
            counted_restarts: if old.outlived {
                old.counted_restarts
            } else {
                Default::default()
            },
            outlived: old.outlived,
            queue: old.queue,
            ..Ledger::default()
        };
    }
    if !ledger.retired.is_empty() || !ledger.counted_restarts.is_empty() {
        let known: HashSet<_> = pods.iter().map(|pod| &pod.uid).collect();
        ledger.retired.retain(|uid| known.contains(uid));
        ledger
            .counted_restarts
            .retain(|uid, _| known.contains(uid) && !ledger.retired.contains(uid));
    }
    for replicas in [&mut ledger.seen, &mut ledger.succeeded, &mut ledger.failed] {
        replicas.retain(|_, indices| !indices.0.is_empty());
    }
    let is_unjudged = |pod: &Pod| {
        !is_retired(ledger, pod) && Replica::named(job, &pod.name).is_some_and(|replica| !is_done(ledger, job, replica))
    };
    let accounted_for = pods.iter().filter(|pod| pod.gone && (has_ended || !is_unjudged(pod)));
    accounted_for.map(|pod| pod.uid.clone()).collect()
}
