//! Deletes a job some time after its end.

use crate::plan::Pass;
use crate::time::{Moment, moment};

/// Kubeflow sometimes ends a job without a completion time.
pub fn end_time(pass: &Pass) -> Moment {
    let status = &pass.plan.status;
    let outcome = status.state().and_then(|state| status.holds(state));
    let time = status
        .completion_time
        .as_ref()
        .or(outcome.and_then(|outcome| outcome.last_transition_time.as_ref()));
    time.map_or(pass.observed.meta.created, moment)
}

pub fn has_expired(pass: &Pass, ended: Moment) -> bool {
    pass.job
        .policy
        .ttl_seconds_after_finished
        .is_some_and(|ttl| pass.has_reached(ended + i64::from(ttl)))
}
