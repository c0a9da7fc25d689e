//! A job is deleted `ttlSecondsAfterFinished` after its end.

use crate::plan::pass::Pass;
use crate::time::{Moment, moment};

/// Returns when the job ended. Kubeflow sometimes ends a job without a completion time.
pub fn end_time(pass: &Pass) -> Moment {
    let Some(outcome) = pass.stored_outcome() else {
        return pass.now;
    };
    let status = &pass.observed.status;
    let transition = status
        .true_condition(outcome)
        .and_then(|condition| condition.last_transition_time.as_ref());
    let time = status.completion_time.as_ref().or(transition);
    time.map_or(pass.observed.meta.created, moment)
}

pub fn expiry(pass: &Pass, ended: Moment) -> Option<Moment> {
    Some(ended + i64::from(pass.job.policy.ttl_seconds_after_finished?))
}
