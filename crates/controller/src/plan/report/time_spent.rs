//! Writes `status.timeSpent`. Its `phase` follows from the job's state and reason, so it costs no write of its own.

use crate::plan::pass::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::{JobPhase, JobStatus, Reason, State, TimeSpent};

pub fn update(pass: &Pass, status: &mut JobStatus) {
    let earlier = status.time_spent.as_ref().and_then(|spent| spent.phase.as_ref());
    let phase = phase(status.state(), status.reason.as_ref(), earlier);
    if phase != Some(JobPhase::Running) && pass.observed.status.state() != status.state() {
        status.time_left = None;
    }
    if pass.observed.status.state().is_none() {
        status.time_spent = Some(TimeSpent {
            phase: Some(phase.clone().unwrap_or(JobPhase::Starting)),
            since: Some(stamp(pass.observed.meta.created)),
            ..TimeSpent::default()
        });
    }
    // A job whose beginning was not timed is not timed at all.
    let Some(spent) = &mut status.time_spent else { return };
    if spent.phase == phase {
        return;
    }
    let seconds = spent
        .since
        .as_ref()
        .map_or(0, |since| (pass.now - moment(since)).max(0));
    let total = match spent.phase {
        Some(JobPhase::Queued) => &mut spent.queued_seconds,
        Some(JobPhase::Starting) => &mut spent.starting_seconds,
        Some(JobPhase::Recovering) => &mut spent.recovering_seconds,
        _ => &mut spent.running_seconds,
    };
    *total = total.saturating_add(seconds);
    spent.since = phase.is_some().then(|| stamp(pass.now));
    spent.phase = phase;
}

/// How long the recovery took that this change of status ends, if it ends one.
pub fn seconds_of_recovery(before: &JobStatus, after: &JobStatus) -> Option<i64> {
    let before = before.time_spent.as_ref()?;
    let after = after.time_spent.as_ref()?;
    let has_recovered = before.phase == Some(JobPhase::Recovering) && after.phase == Some(JobPhase::Running);
    has_recovered.then(|| after.recovering_seconds.saturating_sub(before.recovering_seconds))
}

/// A job that has ended has no phase.
fn phase(state: Option<State>, reason: Option<&Reason>, earlier: Option<&JobPhase>) -> Option<JobPhase> {
    use Reason::*;
    let has_yet_to_run = matches!(earlier, Some(JobPhase::Starting | JobPhase::Queued));
    Some(match (state?, reason) {
        (State::Succeeded | State::Failed, _) => return None,
        (State::Suspended, _)
        | (State::Created, Some(Queued | QueueNotSetUp | QuotaExceeded | Unschedulable | SchedulingGated)) => {
            JobPhase::Queued
        }
        (State::Restarting, _) | (_, Some(CrashLoopBackOff | NodeUnreachable | CheckingPeers)) => JobPhase::Recovering,
        (State::Created, _) => JobPhase::Starting,
        (State::Running, Some(reason)) if reason.is_start_up() && has_yet_to_run => JobPhase::Starting,
        (State::Running, _) => JobPhase::Running,
    })
}
