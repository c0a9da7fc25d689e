//! Where the job's time went. The phase follows from the state and the reason, so it costs no write of its own.

use crate::plan::{Pass, Reason};
use crate::time::{moment, stamp};
use tfjob_api::status::{JobStatus, State, TimeSpent};

const QUEUED: &str = "Queued";
const STARTING: &str = "Starting";
const RUNNING: &str = "Running";
const RECOVERING: &str = "Recovering";

pub fn update(pass: &mut Pass) {
    let status = &mut pass.plan.status;
    let earlier = status.time_spent.as_ref().and_then(|spent| spent.phase.as_deref());
    let phase = phase(status.state(), status.reason.as_deref().unwrap_or_default(), earlier);
    if phase != Some(RUNNING) && pass.observed.status.state() != status.state() {
        status.time_left = None;
    }
    if pass.observed.status.state().is_none() {
        status.time_spent = Some(TimeSpent {
            phase: Some(phase.unwrap_or(STARTING).into()),
            since: Some(stamp(pass.observed.meta.created)),
            ..TimeSpent::default()
        });
    }
    // A job whose beginning was not timed is not timed at all.
    let Some(spent) = &mut status.time_spent else { return };
    if spent.phase.as_deref() == phase {
        return;
    }
    let seconds = spent
        .since
        .as_ref()
        .map_or(0, |since| (pass.now - moment(since)).max(0));
    let total = match spent.phase.as_deref() {
        Some(QUEUED) => &mut spent.queued_seconds,
        Some(STARTING) => &mut spent.starting_seconds,
        Some(RECOVERING) => &mut spent.recovering_seconds,
        _ => &mut spent.running_seconds,
    };
    *total = total.saturating_add(seconds);
    spent.phase = phase.map(String::from);
    spent.since = phase.map(|_| stamp(pass.now));
}

/// How long the recovery took that this change of status ends, if it ends one.
pub fn seconds_of_recovery(before: &JobStatus, after: &JobStatus) -> Option<i64> {
    let before = before.time_spent.as_ref()?;
    let after = after.time_spent.as_ref()?;
    let has_recovered = before.phase.as_deref() == Some(RECOVERING) && after.phase.as_deref() == Some(RUNNING);
    has_recovered.then(|| after.recovering_seconds.saturating_sub(before.recovering_seconds))
}

/// None for a job that has ended.
fn phase(state: Option<State>, reason: &str, earlier: Option<&str>) -> Option<&'static str> {
    Some(match (state?, reason) {
        (State::Succeeded | State::Failed, _) => return None,
        (State::Suspended, _)
        | (State::Created, "Queued" | "QueueNotSetUp" | "QuotaExceeded" | "Unschedulable" | "SchedulingGated") => {
            QUEUED
        }
        (State::Restarting, _) | (_, "CrashLoopBackOff" | "NodeUnreachable" | "CheckingPeers") => RECOVERING,
        (State::Created, _) => STARTING,
        (State::Running, _) if Reason::is_start_up(reason) && matches!(earlier, Some(STARTING | QUEUED)) => STARTING,
        (State::Running, _) => RUNNING,
    })
}
