//! Says what the pods of a job are waiting for, when they exist and do not all run.

use crate::observe::Pod;
use crate::plan::action::Question;
use crate::plan::barrier;
use crate::plan::children::hosts;
use crate::plan::follow_up::FollowUp;
use crate::plan::judge::failure;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::{Member, Members};
use crate::time::stamp;
use tfjob_api::status::Reason;

/// A sandbox takes a second or two to set up. After this long, the kubelet's events are worth a request.
const SANDBOX_SECONDS: i64 = 10;
const WARNING_REFRESH_SECONDS: i64 = 30;

pub fn explain(pass: &Pass, members: &Members, follow_up: &mut FollowUp) -> Option<Why> {
    let unfinished = Vec::from_iter(members.remaining(pass).filter(|member| !pass.is_done(member.replica)));
    let trouble = unfinished
        .iter()
        .find_map(|member| crash_loop(pass, member.pod).or_else(|| own_reason(member.pod)));
    let trouble = trouble.or_else(|| missing_sandbox(pass, &unfinished, follow_up));
    let name_wait = unfinished.iter().find_map(|member| {
        let host = member.awaited_host(pass.job)?;
        Some(format!("pod {} waits for the name {host} to resolve", member.pod.name))
    });
    match (trouble, name_wait) {
        // The chief's own trouble is what its peers are waiting for.
        (Some((reason, message)), Some(wait)) => Some((reason, format!("{wait}; {message}"))),
        (None, Some(wait)) => Some((Reason::WaitingForMaster, wait)),
        (trouble, None) => trouble.or_else(|| hosts::explain_wait(pass, members)),
    }
}

/// Adds to `why` that the pods at a barrier wait for a replacement, and for how long.
pub fn at_barrier(pass: &Pass, members: &Members, why: Option<Why>) -> Option<Why> {
    let Some(deadline) = barrier::deadline(pass) else {
        return why;
    };
    let is_there = |member: &Member| !pass.is_retired(member.pod) && member.pod.started;
    let Some(late) = pass
        .unfinished_trainers()
        .find(|replica| !members.of(*replica).is_some_and(is_there))
    else {
        return why;
    };
    let wait = format!(
        "the other pods keep their nodes, and wait for a new {} until {}",
        late.name(pass.job),
        stamp(deadline).0
    );
    Some(match why {
        None => (Reason::Starting, wait),
        Some((reason @ (Reason::PodsStopping | Reason::BackingOff), message)) => (reason, message),
        Some((reason, message)) => (reason, format!("{wait}; {message}")),
    })
}

/// The kubelet reports CrashLoopBackOff for only part of each back-off, and never says what the crash was.
fn crash_loop(pass: &Pass, pod: &Pod) -> Option<Why> {
    let restarts = pod.restarts.as_ref()?;
    let is_named = pod
        .waiting
        .as_ref()
        .is_some_and(|waiting| waiting.0 == Reason::CrashLoopBackOff);
    let is_looping = (is_named && pod.running_since().is_none()) || (restarts.is_exit_current && restarts.total() > 1);
    let crash = pass.record.last_failure.as_ref().filter(|_| is_looping)?;
    let message = format!("pod {} keeps crashing; {}", pod.name, failure::describe(crash));
    Some((Reason::CrashLoopBackOff, message))
}

fn own_reason(pod: &Pod) -> Option<Why> {
    let (reason, message) = pod.waiting.as_deref()?;
    Some((reason.clone(), format!("pod {}: {message}", pod.name)))
}

/// A pod that cannot mount a Secret, say, only ever reports that it is being created. Its events say more.
fn missing_sandbox(pass: &Pass, unfinished: &[&Member], follow_up: &mut FollowUp) -> Option<Why> {
    let (pod, since) = unfinished
        .iter()
        .find_map(|member| Some((member.pod, member.pod.setup.as_ref()?.no_sandbox_since?)))?;
    let known = pass
        .observed
        .sandbox_warning
        .as_ref()
        .filter(|known| known.pod_uid == pod.uid);
    let due = known.map_or(since + SANDBOX_SECONDS, |known| known.time + WARNING_REFRESH_SECONDS);
    let pod_uid = pod.uid.clone();
    let question = Question::ReadSandboxWarning { pod_uid };
    follow_up.add(FollowUp::asking_at(due, pass.now, question));
    let message = format!("pod {}: {}", pod.name, known?.warning.as_ref()?);
    Some((Reason::PodSetupFailed, message))
}
