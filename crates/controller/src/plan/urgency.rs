//! Whether a status must be written before anything else happens.

use super::Reason;
use crate::observed::Observed;
use jiff::SignedDuration;
use tfjob_api::Job;
use tfjob_api::status::JobStatus;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Urgency {
    #[default]
    Unchanged,
    /// Only the record of which pods exist has changed. It can usually go with the write that says that they run.
    Later,
    /// Only progress has changed. The write may wait a moment, so that a burst of pod changes costs one.
    Soon,
    Now,
}

impl Urgency {
    /// How long the write may wait for company.
    pub fn patience(self) -> Option<SignedDuration> {
        match self {
            Self::Later => Some(SignedDuration::from_secs(10)),
            Self::Soon => Some(SignedDuration::from_secs(1)),
            Self::Unchanged | Self::Now => None,
        }
    }
}

pub fn of(job: &Job, observed: &Observed, new: &JobStatus) -> Urgency {
    let old = &observed.status;
    if old == new {
        return Urgency::Unchanged;
    }
    let (was, is) = (&old.ledger, &new.ledger);
    let states =
        |status: &JobStatus| status.conditions.iter().map(|c| (c.type_.clone(), c.status.clone())).collect::<Vec<_>>();
    let trouble = |status: &JobStatus| status.reason.clone().filter(|reason| *reason != Reason::Starting.to_string());
    let is_news = states(old) != states(new)
        || trouble(old) != trouble(new)
        || (&old.start_time, old.restarts, old.disruptions) != (&new.start_time, new.restarts, new.disruptions)
        || old.last_failure != new.last_failure;
    let is_decision = (was.attempt, &was.failed, &was.backoff) != (is.attempt, &is.failed, &is.backoff)
        || (&was.due_time, was.started, &was.decided_time) != (&is.due_time, is.started, &is.decided_time)
        || !is.retired.is_subset(&was.retired);
    // What only a pod's existence shows would be lost in a crash, once that pod is going.
    let is_perishable = (was.succeeded != is.succeeded && observed.pods.iter().any(|pod| pod.gone || pod.deleting))
        || (was.seen != is.seen && job.policy.restarts_whole_job());
    if is_news || is_decision || is_perishable {
        return Urgency::Now;
    }
    let mut unseen = new.clone();
    unseen.ledger.seen.clone_from(&was.seen);
    if unseen == *old { Urgency::Later } else { Urgency::Soon }
}
