//! Writes `status.timeSpent`. Its `phase` follows from the job's state and reason, so it costs no write of its own.

use crate::plan::pass::Pass;
use crate::time::{moment, stamp};
use tfjob_api::status::{Failure, JobPhase, JobStatus, Reason, State, TimeSpent};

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
    let began = spent.since.as_ref().map_or(pass.now, moment).min(pass.now);
    let is_recovering = phase == Some(JobPhase::Recovering);
    let ended = (pass.now - if is_recovering { seconds_hung(pass) } else { 0 }).max(began);
    let has_recovered = spent.phase == Some(JobPhase::Recovering) && phase == Some(JobPhase::Running);
    spent.recoveries = spent.recoveries.saturating_add(has_recovered.into());
    spent.recovery_start = has_recovered.then(|| stamp(began));
    let total = match spent.phase {
        Some(JobPhase::Queued) => &mut spent.queued_seconds,
        Some(JobPhase::Starting) => &mut spent.starting_seconds,
        Some(JobPhase::Recovering) => &mut spent.recovering_seconds,
        _ => &mut spent.running_seconds,
    };
    *total = total.saturating_add(ended - began);
    spent.since = phase.is_some().then(|| stamp(ended));
    spent.phase = phase;
}

/// If this pass has found a hang, training had already stood still for the whole timeout.
fn seconds_hung(pass: &Pass) -> i64 {
    let failure = &pass.record.last_failure;
    let is_found = failure.as_ref().is_some_and(Failure::is_hang) && *failure != pass.observed.status.last_failure;
    pass.job.policy.stall_timeout_seconds.filter(|_| is_found).unwrap_or(0)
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
