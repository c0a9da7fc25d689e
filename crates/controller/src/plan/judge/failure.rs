//! Describes an incident as users see it, in `status.lastFailure` and in messages.

use super::findings;
use super::incident::Incident;
use crate::cause::{self, CauseKind};
use crate::observe::{EndingKind, FailureLogs};
use crate::plan::pass::Pass;
use crate::replica::main_container;
use crate::time::stamp;
use tfjob_api::status::Failure;
use tfjob_api::text;

pub fn of(pass: &Pass, incident: &Incident) -> Failure {
    let Incident { pod, role, ending, .. } = incident;
    let mut failure = Failure {
        pod: pod.name.clone(),
        container: match &ending.exit {
            Some(exit) => Some(exit.container.clone()),
            None if ending.kind == EndingKind::Killed => Some(role.main.clone()),
            None => None,
        },
        node: pod.node.clone(),
        exit_code: ending.exit.as_ref().map(|exit| exit.code),
        reason: ending.reason.clone(),
        message: ending.message.clone(),
        time: Some(stamp(ending.time.map_or(pass.now, |time| time.by_server))),
    };
    // The kubelet knows better than a log why it killed a program.
    if let Some(logs) = findings::logs_of(pass, incident).filter(|_| ending.kind == EndingKind::Exited) {
        add_cause_from_logs(pass, logs, &mut failure);
    }
    explain_host_exit(pass, incident, &mut failure);
    if incident.is_hang() && pass.job.trainer_count() > 1 && findings::culprit_of(pass, incident).is_none() {
        (failure.pod, failure.container, failure.node) = Default::default();
    }
    failure
}

/// Returns one sentence, which is short enough to leave room in a message.
pub fn describe(failure: &Failure) -> String {
    let (pod, reason, message) = (&failure.pod, &failure.reason, &failure.message);
    if failure.is_hang() {
        return format!("it hung ({reason}): {message}");
    }
    let subject = match &failure.container {
        Some(container) => format!("container {container} of pod {pod}"),
        None => format!("pod {pod}"),
    };
    let what = match failure.exit_code {
        Some(code) if code != 0 || reason == "Completed" => format!("{subject} exited with code {code} ({reason})"),
        None if reason == "Error" => format!("{subject} failed"),
        _ if failure.container.is_some() => format!("{subject} was stopped ({reason})"),
        _ => format!("{subject} was lost ({reason})"),
    };
    if message.is_empty() {
        what
    } else {
        format!("{what}: {}", text::tail(message, 512))
    }
}

/// If the cause is in a peer's log, the failure becomes that peer's.
fn add_cause_from_logs(pass: &Pass, logs: &FailureLogs, failure: &mut Failure) {
    let Some(cause) = &logs.cause else { return };
    if cause.kind == CauseKind::LastLines && has_own_message(failure, logs) {
        return;
    }
    failure.message = match failure.exit_code.and_then(cause::signal_of_exit) {
        Some(signal) if cause.kind == CauseKind::LastLines => {
            format!("it was killed by {signal}; its last lines: {}", cause.line)
        }
        _ => cause.line.clone(),
    };
    let mut pods = pass.observed.pods.iter();
    if let Some(peer) = pods.find(|pod| pod.uid == logs.source_pod_uid && pod.uid != logs.run.pod_uid) {
        failure.pod = peer.name.clone();
        failure.node = peer.node.clone();
        failure.container = Some(main_container(pass.job, &peer.name).into());
        failure.exit_code = peer.ending.as_ref().and_then(|ending| Some(ending.exit.as_ref()?.code));
    }
}

/// Whether the program wrote a termination message, and the kubelet did not just copy the end of its log.
fn has_own_message(failure: &Failure, logs: &FailureLogs) -> bool {
    let log = text::tail(&logs.log, 2 * text::MAX_MESSAGE);
    failure.message.rsplit(' ').take(3).any(|word| !log.contains(word))
}

/// Says so if a host exited too early, or if the chief may have failed because one did.
fn explain_host_exit(pass: &Pass, incident: &Incident, failure: &mut Failure) {
    const RULE: &str = "workers must keep running until the launcher ends, since it starts the ranks in them; remove their command, or end it with one that never exits";
    let Some(workers) = pass.job.awaited_workers() else {
        return;
    };
    let role = incident.role.profile;
    if role.is_host && incident.ending.is_success() {
        failure.message = RULE.into();
    } else if role.awaits_workers
        && !incident.ending.is_disruption()
        && let Some(exited) = pass.ledger().succeeded.get(&workers.name)
        && let Some(index) = exited.0.first()
    {
        let worker = pass.job.replica_name(workers, *index);
        let message = text::tail(&failure.message, 256);
        failure.message = format!("{message}; pod {worker} had exited with code 0, but {RULE}");
    }
}
