//! The state of a job that goes on, and what it is waiting for.

use crate::observe::{Phase, Pod};
use crate::plan::Question;
use crate::plan::children::hosts;
use crate::plan::judge::incident::describe;
use crate::plan::sort::members::Member;
use crate::plan::{Action, Members, Pass, Reason, Report, Why, ledger, lost_nodes};
use crate::time::Moment;
use tfjob_api::{Outline, status::State};

/// A sandbox takes a second or two. After this long, the kubelet's events are worth a request.
const SANDBOX_SECONDS: i64 = 10;
const WARNING_REFRESH_SECONDS: i64 = 30;

pub fn explain(pass: &mut Pass, members: &Members, blocker: Option<Why>) -> Report {
    let job = pass.job;
    let ledger = pass.ledger();
    let current = || {
        members
            .all
            .iter()
            .filter(|member| !ledger::is_retired(ledger, member.pod))
    };
    let working: Vec<_> = current()
        .filter(|member| !ledger::is_done(ledger, job, member.replica))
        .collect();
    let done: usize = ledger
        .succeeded
        .values()
        .chain(ledger.failed.values())
        .map(|indices| indices.0.len())
        .sum();
    let started = working.iter().filter(|member| member.pod.started).count();
    let all_started = started + done >= job.total_replicas() as usize;
    let is_training = current().any(|member| {
        member.pod.phase == Phase::Running
            && job
                .deciding_roles()
                .any(|role| role.name == member.replica.role(job).name)
    });

    let state = match pass.observed.status.state() {
        _ if pass.plan.replaces_pods => State::Restarting,
        Some(State::Restarting) if !all_started => State::Restarting,
        Some(State::Running | State::Restarting) => State::Running,
        _ if is_training => State::Running,
        _ => State::Created,
    };
    let mut why = lost_nodes::explain_wait(pass)
        .or(blocker)
        .or_else(|| pods_trouble(pass, &working))
        .or_else(|| hosts::explain_wait(pass, members));
    if why.is_none() && !all_started {
        why = Some((Reason::Starting, "waiting for its pods to start".into()));
    }
    Report { state, why }
}

/// For a job that can do no work with the pods that it has.
pub fn as_not_running(report: Report) -> Report {
    match report.state {
        State::Running => Report {
            state: State::Created,
            ..report
        },
        _ => report,
    }
}

/// The name that the member's init container is waiting for.
pub fn awaited_host(job: &Outline, member: &Member) -> Option<String> {
    let init = member.pod.setup.as_ref()?.running_init.as_ref()?;
    let role = member.replica.role(job);
    if job.is_waiting_container(role, init) {
        job.awaited_host(role)
    } else {
        None
    }
}

/// The kubelet names a crash loop for only part of each wait, and never says what the crash was.
fn crash_loop(pass: &Pass, pod: &Pod) -> Option<Why> {
    let restarts = pod.restarts.as_ref()?;
    let is_named = pod
        .waiting
        .as_ref()
        .is_some_and(|waiting| waiting.0 == Reason::CrashLoopBackOff);
    let is_looping = (is_named && pod.running_since().is_none()) || (restarts.is_exit_current && restarts.total() > 1);
    let failure = pass.plan.status.last_failure.as_ref()?;
    is_looping.then(|| {
        (
            Reason::CrashLoopBackOff,
            format!("pod {} keeps crashing; {}", pod.name, describe(failure)),
        )
    })
}

fn pods_trouble(pass: &mut Pass, working: &[&Member]) -> Option<Why> {
    let waiting = working.iter().find_map(|member| {
        if let Some(why) = crash_loop(pass, member.pod) {
            return Some(why);
        }
        let (reason, message) = member.pod.waiting.as_deref()?;
        Some((reason.clone(), format!("pod {}: {message}", member.pod.name)))
    });
    let trouble = waiting.or_else(|| {
        let (pod, since) = working
            .iter()
            .find_map(|member| Some((member.pod, member.pod.setup.as_ref()?.no_sandbox_since?)))?;
        diagnose(pass, pod, since)
    });
    let name_wait = working.iter().find_map(|member| {
        Some(format!(
            "pod {} waits for the name {} to resolve",
            member.pod.name,
            awaited_host(pass.job, member)?
        ))
    });
    match (trouble, name_wait) {
        // The chief's own trouble is what its peers are waiting for.
        (Some((reason, message)), Some(wait)) => Some((reason, format!("{wait}; {message}"))),
        (None, Some(wait)) => Some((Reason::WaitingForMaster, wait)),
        (trouble, None) => trouble,
    }
}

/// A pod that cannot mount a Secret, say, only ever reports that it is being created.
fn diagnose(pass: &mut Pass, pod: &Pod, no_sandbox_since: Moment) -> Option<Why> {
    let known = pass
        .observed
        .sandbox_warning
        .as_ref()
        .filter(|sandbox_warning| sandbox_warning.pod_uid == pod.uid);
    if pass.has_reached(known.map_or(no_sandbox_since + SANDBOX_SECONDS, |known| {
        known.time + WARNING_REFRESH_SECONDS
    })) {
        pass.plan.actions.push(Action::Ask(Question::ReadSandboxWarning {
            pod_uid: pod.uid.clone(),
        }));
    }
    Some((
        Reason::PodSetupFailed,
        format!("pod {}: {}", pod.name, known?.warning.as_ref()?),
    ))
}
