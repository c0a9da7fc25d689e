//! The state of a job that goes on, and what it is waiting for.

use super::incident::describe;
use super::roster::Member;
use super::{Action, Pass, Reason, Report, Roster, Why, hosts, ledger, lost_nodes};
use crate::observed::{Phase, Pod};
use crate::time::Moment;
use tfjob_api::{Job, status::State};

/// A sandbox takes a second or two. After this long, the kubelet's events are worth a request.
const SANDBOX_SECONDS: i64 = 10;
const DIAGNOSIS_SECONDS: i64 = 30;
const CRASH_LOOP: &str = "CrashLoopBackOff";

pub fn explain(pass: &mut Pass, roster: &Roster, hindrance: Option<Why>) -> Report {
    let job = pass.job;
    let ledger = pass.ledger();
    let current = || {
        roster
            .members
            .iter()
            .filter(|member| !ledger::is_written_off(ledger, member.pod))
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
        member.pod.phase == Phase::Running && job.deciding_sets().any(|set| set.name == member.replica.set(job).name)
    });

    let state = match pass.observed.status.state() {
        _ if pass.plan.replaces_pods => State::Restarting,
        Some(State::Restarting) if !all_started => State::Restarting,
        Some(State::Running | State::Restarting) => State::Running,
        _ if is_training => State::Running,
        _ => State::Created,
    };
    let mut why = lost_nodes::explain_wait(pass)
        .or(hindrance)
        .or_else(|| pods_trouble(pass, &working))
        .or_else(|| hosts::explain_wait(pass, roster));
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
pub fn awaited_host(job: &Job, member: &Member) -> Option<String> {
    let init = member.pod.setup.as_ref()?.running_init.as_ref()?;
    let set = member.replica.set(job);
    if job.is_waiting_container(set, init) {
        job.awaited_host(set)
    } else {
        None
    }
}

/// The kubelet names a crash loop for only part of each wait, and never says what the crash was.
fn crash_loop(pass: &Pass, pod: &Pod) -> Option<Why> {
    let restarts = pod.restarts.as_ref()?;
    let is_named = pod.obstacle.as_ref().is_some_and(|obstacle| obstacle.0 == CRASH_LOOP);
    let is_looping = (is_named && pod.running_since().is_none()) || (restarts.is_exit_current && restarts.total() > 1);
    let failure = pass.plan.status.last_failure.as_ref()?;
    is_looping.then(|| {
        (
            Reason::OfPod(CRASH_LOOP.into()),
            format!("pod {} keeps crashing; {}", pod.name, describe(failure)),
        )
    })
}

fn pods_trouble(pass: &mut Pass, working: &[&Member]) -> Option<Why> {
    let obstacle = working.iter().find_map(|member| {
        if let Some(why) = crash_loop(pass, member.pod) {
            return Some(why);
        }
        let (reason, message) = member.pod.obstacle.as_deref()?;
        Some((
            Reason::OfPod(reason.clone()),
            format!("pod {}: {message}", member.pod.name),
        ))
    });
    let trouble = obstacle.or_else(|| {
        let (pod, since) = working
            .iter()
            .find_map(|member| Some((member.pod, member.pod.setup.as_ref()?.bare_since?)))?;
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
        (None, Some(wait)) => Some((Reason::WaitingFor(pass.job.chief()?.name.clone()), wait)),
        (trouble, None) => trouble,
    }
}

/// A pod that cannot mount a Secret, say, only ever reports that it is being created.
fn diagnose(pass: &mut Pass, pod: &Pod, bare_since: Moment) -> Option<Why> {
    let known = pass
        .observed
        .diagnosis
        .as_ref()
        .filter(|diagnosis| diagnosis.pod_uid == pod.uid);
    if pass.has_reached(known.map_or(bare_since + SANDBOX_SECONDS, |known| known.time + DIAGNOSIS_SECONDS)) {
        pass.plan.actions.push(Action::Diagnose {
            pod_uid: pod.uid.clone(),
        });
    }
    Some((
        Reason::PodSetupFailed,
        format!("pod {}: {}", pod.name, known?.warning.as_ref()?),
    ))
}
