//! Fails a job whose active deadline or start-up deadline has passed. `report/clocks.rs` starts their clocks.

use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::replica::Replica;
use crate::time::{Moment, When, moment};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tfjob_api::status::{Reason, State};

/// Returns why the job has failed, if a deadline passed before `cutoff`. The cutoff is when the job succeeded, or else
/// the time of the first exit that cannot be judged yet.
pub fn check(pass: &Pass, members: &Members, cutoff: Option<When>) -> Option<Why> {
    let policy = &pass.job.policy;
    let status = &pass.observed.status;
    // The cutoff is by the API server's clock. So it is measured from the first pod's creation, which is by the same
    // clock and is no earlier than the deadline's start.
    let first_pod = pass
        .observed
        .pods
        .iter()
        .map(|pod| pod.created)
        .min()
        .unwrap_or(Moment::MAX);
    let has_passed = |start: &Option<Time>, seconds: i64| {
        expiry(start, Some(seconds)).is_some_and(|expiry| expiry <= pass.now)
            && cutoff.is_none_or(|cutoff| first_pod.saturating_add(seconds) < cutoff.by_server)
    };
    if let Some(seconds) = policy.active_deadline_seconds
        && !is_resuming(pass)
        && has_passed(&status.start_time, seconds)
    {
        let message = format!("the job ran for longer than its deadline of {seconds} s");
        return Some((Reason::DeadlineExceeded, message));
    }
    let seconds = policy
        .startup_deadline_seconds
        .filter(|seconds| has_passed(&pass.ledger().due_time, *seconds))?;
    let late = first_unstarted(pass, members)?.name(pass.job);
    let cause = status
        .message
        .as_ref()
        .map(|message| format!("; {message}"))
        .unwrap_or_default();
    let message = format!("pod {late} did not start within {seconds} s{cause}");
    Some((Reason::StartupDeadlineExceeded, message))
}

pub fn expiry(start: &Option<Time>, seconds: Option<i64>) -> Option<Moment> {
    Some(moment(start.as_ref()?).saturating_add(seconds?))
}

pub fn is_resuming(pass: &Pass) -> bool {
    pass.observed.status.state() == Some(State::Suspended) && !pass.is_suspended_or_queued()
}

pub fn first_unstarted(pass: &Pass, members: &Members) -> Option<Replica> {
    if pass.job.unbuildable.is_some() {
        return None;
    }
    let has_started = |replica| members.of(replica).is_some_and(|member| member.pod.started);
    Replica::all(pass.job).find(|replica| !has_started(*replica) && !pass.is_done(*replica))
}
