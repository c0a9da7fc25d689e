//! Before a fault is acted on, logs are read for its cause and their end is kept. Then the pods may go.

use crate::cause::{self, Certainty};
use crate::children;
use crate::observe::{Ending, EndingKind, FailedRun, FailureLogs, LogSource, Pod, SaveState};
use crate::plan::Question;
use crate::plan::judge::incident::{self, Incident};
use crate::plan::judge::responses::Ruling;
use crate::plan::record::history;
use crate::plan::sort::members::Member;
use crate::plan::{Action, Members, Pass};
use crate::replica::main_container;
use tfjob_api::status::Failure;
use tfjob_api::text;

const MAX_PEERS: usize = 7;
/// The search for the one log that shows more than a lost peer ends after this many.
const MAX_FINDINGS: usize = 24;
/// After reads that used up their time, the job is not held up again for this long.
const PAUSE_SECONDS: i64 = 10;

pub fn next_step(pass: &Pass, members: &Members, rulings: &[Ruling]) -> Option<Action> {
    // A crash that follows another fault is read too, since its log shows whether it does follow from it.
    let lead = history::lead(rulings).filter(|lead| !lead.incident.ending.is_disruption());
    let crash = || {
        rulings
            .iter()
            .find(|ruling| ruling.incident.is_trainers_crash(pass.job))
    };
    let incident = &lead.or_else(crash)?.incident;
    if !pass.job.reads_logs || !is_readable(pass, incident.pod) {
        return None;
    }
    let Some(evidence) = of(pass, incident) else {
        let earlier = pass.observed.failure_logs.as_ref();
        if earlier.is_some_and(|earlier| earlier.was_slow && pass.now < earlier.time + PAUSE_SECONDS) {
            return None;
        }
        return Some(Action::Ask(Question::ReadLogs {
            run: run(incident),
            sources: sources(pass, members, incident),
        }));
    };
    if lead.is_none()
        || evidence.save_state != SaveState::Untried
        || evidence.log.is_empty()
        || history::is_repeat(pass, rulings)
    {
        return None;
    }
    let key = history::free_key(&pass.plan.status.history);
    let config_map = children::saved_logs::with_log(pass.job, &pass.observed.meta, &key, &evidence.log);
    Some(Action::Ask(Question::SaveLog { key, config_map }))
}

/// What has been read for this incident.
pub fn of<'a>(pass: &Pass<'a>, incident: &Incident) -> Option<&'a FailureLogs> {
    pass.observed
        .failure_logs
        .as_deref()
        .filter(|evidence| evidence.run == run(incident))
}

/// What sort of cause the incident's own log has shown, if it has been read.
pub fn finding(pass: &Pass, incident: &Incident) -> Option<Certainty> {
    finding_of_pod(pass, incident.pod).filter(|_| incident.ending.kind == EndingKind::Exited)
}

fn finding_of_pod(pass: &Pass, pod: &Pod) -> Option<Certainty> {
    let findings = &pass.observed.failure_logs.as_ref()?.findings;
    findings.get(&(pod.uid.clone(), pod.restart_count())).copied()
}

pub fn may_read_more(pass: &Pass) -> bool {
    pass.observed
        .failure_logs
        .as_ref()
        .is_none_or(|evidence| !evidence.was_slow && evidence.findings.len() < MAX_FINDINGS)
}

/// Puts the cause that the logs show into a failure, and the pod that showed it.
pub fn explain(pass: &Pass, incident: &Incident, failure: &mut Failure) {
    let Some(evidence) = of(pass, incident) else { return };
    // For a kill, the kubelet knows better.
    let (Some(cause), EndingKind::Exited) = (&evidence.cause, incident.ending.kind) else {
        return;
    };
    if cause.certainty == Certainty::LastLines && has_own_message(failure, evidence) {
        return;
    }
    failure.message = match failure.exit_code.and_then(cause::signal_of_exit) {
        Some(signal) if cause.certainty == Certainty::LastLines => {
            format!("it was killed by {signal}; its last lines: {}", cause.line)
        }
        _ => cause.line.clone(),
    };
    if let Some(peer) = pass
        .observed
        .pods
        .iter()
        .find(|pod| pod.uid == evidence.source_pod_uid && pod.uid != incident.pod.uid)
    {
        failure.pod = peer.name.clone();
        failure.node = peer.node.clone();
        failure.container = Some(main_container(pass.job, &peer.name).into());
        failure.exit_code = peer.ending.as_ref().and_then(|ending| Some(ending.exit.as_ref()?.code));
    }
}

/// Whether the program wrote a termination message, and the kubelet did not just copy the end of its log.
fn has_own_message(failure: &Failure, evidence: &FailureLogs) -> bool {
    let log = text::tail(&evidence.log, 2 * text::MAX_MESSAGE);
    failure.message.rsplit(' ').take(3).any(|word| !log.contains(word))
}

fn run(incident: &Incident) -> FailedRun {
    FailedRun {
        pod_uid: incident.pod.uid.clone(),
        restarts: incident.pod.restart_count(),
        is_hang: incident.is_hang(),
    }
}

fn is_readable(pass: &Pass, pod: &Pod) -> bool {
    !pod.gone && !pod.is_log_private && pass.observed.unreachable_since(pod).is_none()
}

/// The incident's own log, and then some peers'. Those that have failed, and have not been read, come first.
fn sources(pass: &Pass, members: &Members, incident: &Incident) -> Vec<LogSource> {
    let is_peer = |member: &&Member| {
        member.replica != incident.replica
            && member.replica.role(pass.job).profile.is_trainer
            && member.pod.started
            && !member.has_succeeded
            && is_readable(pass, member.pod)
    };
    let mut peers = Vec::from_iter(members.all.iter().filter(is_peer).map(|member| {
        let crash = incident::new_restarts(pass, member).filter(|_| member.pod.ending.is_none());
        let ending = crash
            .as_ref()
            .map(|crash| &crash.ending)
            .or(member.pod.ending.as_deref());
        let order = (
            ending.is_none(),
            finding_of_pod(pass, member.pod).is_some(),
            ending.and_then(|ending| ending.time),
        );
        (order, source(pass, member.pod, ending, crash.is_some()))
    }));
    peers.sort_by_key(|(order, _)| *order);
    let own = source(
        pass,
        incident.pod,
        Some(&incident.ending).filter(|_| !incident.is_hang()),
        incident.restarts.is_some(),
    );
    [own]
        .into_iter()
        .chain(peers.into_iter().take(MAX_PEERS).map(|(_, source)| source))
        .collect()
}

/// The log of the run that had this ending, or else of the present one.
fn source(pass: &Pass, pod: &Pod, ending: Option<&Ending>, is_restarted: bool) -> LogSource {
    let exit = ending.and_then(|ending| ending.exit.as_ref());
    LogSource {
        pod: pod.name.clone(),
        pod_uid: pod.uid.clone(),
        container: exit
            .map_or(main_container(pass.job, &pod.name), |exit| &exit.container)
            .into(),
        is_previous: is_restarted && pod.restarts.as_ref().is_some_and(|restarts| !restarts.is_exit_current),
        is_running: ending.is_none(),
        restarts: pod.restart_count(),
        exit_code: exit.map(|exit| exit.code),
    }
}
