//! The active deadline and the start-up deadline.

use crate::plan::{Members, Pass, Reason, Why, ledger};
use crate::replica::Replica;
use crate::time::{Moment, When, moment, stamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use tfjob_api::status::State;

fn expiry(start: &Option<Time>, seconds: Option<i64>) -> Option<Moment> {
    Some(moment(start.as_ref()?).saturating_add(seconds?))
}

/// Why the job has failed, if a deadline passed before `cutoff`.
pub fn check(pass: &Pass, members: &Members, cutoff: Option<When>) -> Option<Why> {
    let policy = &pass.job.policy;
    let status = &pass.plan.status;
    // The cutoff is by the API server's clock, and so is the time of the first pod, which is no earlier than the start.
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
        return Some((
            Reason::DeadlineExceeded,
            format!("it was active longer than its deadline of {seconds} s"),
        ));
    }
    let seconds = policy
        .startup_deadline_seconds
        .filter(|seconds| has_passed(&status.ledger.due_time, *seconds))?;
    let late = first_unstarted(pass, members)?.name(pass.job);
    let cause = pass
        .observed
        .status
        .message
        .as_ref()
        .map(|message| format!("; {message}"))
        .unwrap_or_default();
    Some((
        Reason::StartupDeadlineExceeded,
        format!("pod {late} did not start within {seconds} s{cause}"),
    ))
}

fn is_resuming(pass: &Pass) -> bool {
    pass.observed.status.state() == Some(State::Suspended) && !pass.is_suspended_or_queued()
}

/// Starts the clocks when the job's pods are due, and sets their alarms.
pub fn start_clocks(pass: &mut Pass, members: &Members, blocker: Option<&Why>) {
    if is_resuming(pass) {
        pass.plan.status.start_time = None;
    }
    let policy = &pass.job.policy;
    let now = stamp(pass.now);
    let reason = blocker.map(|(reason, _)| reason);
    let is_due = !matches!(reason, Some(Reason::Queued | Reason::PodsStopping | Reason::BackingOff));
    let all_started = policy.startup_deadline_seconds.is_some() && is_due && first_unstarted(pass, members).is_none();
    let status = &mut pass.plan.status;
    if is_due {
        status.start_time.get_or_insert(now.clone());
    }
    let ledger = &mut status.ledger;
    ledger.started |= all_started;
    if policy.startup_deadline_seconds.is_none() || ledger.started || reason == Some(&Reason::Queued) {
        ledger.due_time = None;
    } else if is_due {
        ledger.due_time.get_or_insert(now);
    }
    let active = expiry(&status.start_time, policy.active_deadline_seconds);
    for expiry in active
        .into_iter()
        .chain(expiry(&status.ledger.due_time, policy.startup_deadline_seconds))
    {
        // One that has passed already, as a deadline of 0 has, is acted on by the next pass.
        pass.wake_at(expiry.max(pass.now + 1));
    }
}

fn first_unstarted(pass: &Pass, members: &Members) -> Option<Replica> {
    let job = pass.job;
    if job.unbuildable.is_some() {
        return None;
    }
    let has_started = |replica| members.of(replica).is_some_and(|member| member.pod.started);
    Replica::all(job).find(|replica| !has_started(*replica) && !ledger::is_done(pass.ledger(), job, *replica))
}
