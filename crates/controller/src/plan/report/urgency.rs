//! Decides how soon a status is written. It is written at once, unless all of its changes can wait.

use crate::observe::Observed;
use jiff::SignedDuration;
use tfjob_api::Outline;
use tfjob_api::status::{JobStatus, Reason, State};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Urgency {
    #[default]
    Unchanged,
    /// Only the record of which pods exist has changed, or counts that are about to change again. The write can usually
    /// be batched with the one that says that all pods run, or that all have ended.
    Later,
    /// Only details such as counts and messages have changed. A short wait lets a burst of pod changes share one write.
    Soon,
    Now,
}

impl Urgency {
    pub fn of(job: &Outline, observed: &Observed, new: &JobStatus) -> Urgency {
        if *new == observed.status {
            return Urgency::Unchanged;
        }
        // The write can wait if copying the changes that can wait makes the old status equal to the new one.
        let mut status = observed.status.clone();
        status.accelerators.clone_from(&new.accelerators);
        // If a vanished pod restarts the whole job, a crash of the controller must not lose the record of that pod.
        if !job.restarts_as_whole(&new.ledger) || observed.pending_batch.is_some() {
            status.ledger.seen.clone_from(&new.ledger.seen);
        }
        if are_counts_in_motion(observed, new) {
            take_counts(observed, &mut status, new);
        }
        if status == *new {
            return Urgency::Later;
        }
        take_counts(observed, &mut status, new);
        take_progress(&mut status, new);
        if status == *new { Urgency::Soon } else { Urgency::Now }
    }

    /// How long the write may be postponed, so that it can be batched with a later one.
    pub fn delay(self) -> Option<SignedDuration> {
        match self {
            // A status costs the API server as much as several pods do, and pods are what users wait for.
            Self::Later => Some(SignedDuration::from_secs(10)),
            Self::Soon => Some(SignedDuration::from_secs(1)),
            Self::Unchanged | Self::Now => None,
        }
    }
}

/// Whether the job's pods are starting one by one, or ending one by one.
fn are_counts_in_motion(observed: &Observed, new: &JobStatus) -> bool {
    if new.state().is_some_and(State::is_final) {
        observed.pods.iter().any(|pod| pod.is_live() && !pod.gone)
    } else {
        new.reason.as_ref().is_some_and(Reason::is_start_up)
    }
}

fn take_counts(observed: &Observed, status: &mut JobStatus, new: &JobStatus) {
    status.replica_statuses.clone_from(&new.replica_statuses);
    status.tf_replica_statuses.clone_from(&new.tf_replica_statuses);
    status.ready.clone_from(&new.ready);
    // If a pod is being deleted, a crash of the controller would lose a success that only that pod shows.
    if !observed.pods.iter().any(|pod| pod.gone || pod.deleting) {
        status.ledger.succeeded.clone_from(&new.ledger.succeeded);
    }
}

fn take_progress(status: &mut JobStatus, new: &JobStatus) {
    status.time_spent.clone_from(&new.time_spent);
    status.observed_generation = new.observed_generation;
    status.message.clone_from(&new.message);
    if is_untroubled(&status.reason) && is_untroubled(&new.reason) {
        status.reason.clone_from(&new.reason);
    }
    for (condition, new) in status.conditions.iter_mut().zip(&new.conditions) {
        condition.message.clone_from(&new.message);
        condition.last_update_time.clone_from(&new.last_update_time);
    }
    if let (Some(record), Some(new)) = (&mut status.ledger.queue, &new.ledger.queue) {
        record.workload_uid.clone_from(&new.workload_uid);
        record.demand_hash.clone_from(&new.demand_hash);
    }
    status.ledger.counted_restarts.clone_from(&new.ledger.counted_restarts);
    status.ledger.retired.retain(|uid| new.ledger.retired.contains(uid));
}

fn is_untroubled(reason: &Option<Reason>) -> bool {
    reason.as_ref().is_none_or(Reason::is_start_up)
}
