//! The state of a job that goes on, and what it is waiting for.

use super::roster::{self, Roster};
use super::{Action, Pass, Reason, Report};
use crate::observed::{Phase, Pod};
use crate::time::Moment;
use tfjob_api::status::State;

/// A sandbox takes a second or two. After this long, the kubelet's events are worth a request.
const SANDBOX_SECONDS: i64 = 10;
const DIAGNOSIS_SECONDS: i64 = 30;

pub fn explain(pass: &mut Pass, roster: &Roster, hindrance: Option<(Reason, String)>) -> Report {
    let (job, ledger) = (pass.job, &pass.plan.status.ledger);
    let current = || roster.members.iter().filter(|member| !roster::is_written_off(ledger, member.pod));
    let working: Vec<_> = current().filter(|member| !roster::is_done(ledger, job, member.replica)).collect();
    let done: usize = ledger.succeeded.values().chain(ledger.failed.values()).map(|indices| indices.0.len()).sum();
    let all_started =
        working.iter().filter(|member| member.pod.started).count() + done >= job.total_replicas() as usize;
    let deciding_role = job.deciding_set().map(|set| &set.role);
    let is_training = current()
        .any(|member| Some(&member.replica.set(job).role) == deciding_role && member.pod.phase == Phase::Running);

    let state = match pass.observed.status.state() {
        _ if pass.plan.replaces_pods() => State::Restarting,
        Some(State::Restarting) if !all_started => State::Restarting,
        Some(State::Running | State::Restarting) => State::Running,
        _ if is_training => State::Running,
        _ => State::Created,
    };

    let mut pods = working.iter().map(|member| member.pod);
    let obstacle = pods.clone().find_map(|pod| {
        let (reason, message) = pod.obstacle.as_deref()?;
        Some((Reason::OfPod(reason.clone()), format!("pod {}: {message}", pod.name)))
    });
    let why = hindrance.or(obstacle).or_else(|| {
        let (pod, since) = pods.find_map(|pod| Some((pod, pod.bare_since?)))?;
        diagnose(pass, pod, since)
    });
    let starting = || (!all_started).then(|| (Reason::Starting, "waiting for its pods to start".into()));
    Report { state, why: why.or_else(starting) }
}

/// A pod that cannot mount a Secret, say, only ever reports that it is being created.
fn diagnose(pass: &mut Pass, pod: &Pod, bare_since: Moment) -> Option<(Reason, String)> {
    let known = pass.observed.diagnosis.as_ref().filter(|diagnosis| diagnosis.pod_uid == pod.uid);
    if pass.has_reached(known.map_or(bare_since + SANDBOX_SECONDS, |known| known.time + DIAGNOSIS_SECONDS)) {
        pass.plan.actions.push(Action::Diagnose { pod_uid: pod.uid.clone() });
    }
    Some((Reason::PodSetupFailed, format!("pod {}: {}", pod.name, known?.warning.as_ref()?)))
}
