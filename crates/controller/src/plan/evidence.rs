//! Before a fault is acted on, logs are read for its cause and their end is kept. Then the pods may go.

use super::failure::Ruling;
use super::incident::Incident;
use super::roster::Member;
use super::{Action, Pass, Roster, history};
use crate::cause::{self, Certainty};
use crate::children;
use crate::observed::{Evidence, LogSource, Pod, Storage, Subject, Verdict};
use crate::replica::main_container;
use tfjob_api::status::FullFailure;
use tfjob_api::text;

const MAX_PEERS: usize = 7;
/// After reads that used up their time, the job is not held up again for this long.
const PAUSE_SECONDS: i64 = 10;

pub fn next_step(pass: &Pass, roster: &Roster, rulings: &[Ruling]) -> Option<Action> {
    let incident = &history::lead(rulings)?.incident;
    if !pass.job.reads_logs || incident.ending.is_disruption() || !is_readable(pass, incident.pod) {
        return None;
    }
    let Some(evidence) = of(pass, incident) else {
        let earlier = pass.observed.evidence.as_ref();
        if earlier.is_some_and(|earlier| earlier.was_slow && pass.now < earlier.time + PAUSE_SECONDS) {
            return None;
        }
        return Some(Action::ReadLogs {
            subject: subject(incident),
            sources: sources(pass, roster, incident),
        });
    };
    if evidence.storage != Storage::Untried || evidence.log.is_empty() || history::is_echo(pass, rulings) {
        return None;
    }
    let key = history::free_key(&pass.plan.status.history);
    let config_map = children::evidence::with_log(pass.job, &pass.observed.header, &key, &evidence.log);
    Some(Action::KeepLog { key, config_map })
}

/// What has been read for this incident.
pub fn of<'a>(pass: &Pass<'a>, incident: &Incident) -> Option<&'a Evidence> {
    pass.observed
        .evidence
        .as_deref()
        .filter(|evidence| evidence.subject == subject(incident))
}

/// Puts the cause that the logs show into a failure, and the pod that showed it.
pub fn explain(pass: &Pass, incident: &Incident, failure: &mut FullFailure) {
    let Some(evidence) = of(pass, incident) else { return };
    // For a kill, the kubelet knows better.
    let (Some(cause), Verdict::Exited) = (&evidence.cause, incident.ending.verdict) else {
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
        .find(|pod| pod.uid == evidence.culprit && pod.uid != incident.pod.uid)
    {
        failure.pod = peer.name.clone();
        failure.node = peer.node.clone();
        failure.container = Some(main_container(pass.job, &peer.name).into());
        failure.exit_code = peer.ending.as_ref().and_then(|ending| Some(ending.exit.as_ref()?.code));
    }
}

/// Whether the program wrote a termination message, and the kubelet did not just copy the end of its log.
fn has_own_message(failure: &FullFailure, evidence: &Evidence) -> bool {
    let log = text::tail(&evidence.log, 2 * text::MAX_MESSAGE);
    failure.message.rsplit(' ').take(3).any(|word| !log.contains(word))
}

fn subject(incident: &Incident) -> Subject {
    let restarts = incident.pod.restarts.as_ref().map_or(0, |restarts| restarts.total());
    Subject {
        pod_uid: incident.pod.uid.clone(),
        restarts,
        is_hang: incident.is_hang(),
    }
}

fn is_readable(pass: &Pass, pod: &Pod) -> bool {
    !pod.gone && !pod.is_log_private && pass.observed.unreachable_since(pod).is_none()
}

/// The incident's own log, and then some peers', those that have failed first.
fn sources(pass: &Pass, roster: &Roster, incident: &Incident) -> Vec<LogSource> {
    let source = |pod: &Pod| LogSource {
        pod: pod.name.clone(),
        pod_uid: pod.uid.clone(),
        container: main_container(pass.job, &pod.name).into(),
        is_previous: false,
        is_running: pod.running_since().is_some(),
    };
    let mut own = source(incident.pod);
    if let Some(exit) = &incident.ending.exit {
        own.container = exit.container.clone();
    }
    own.is_previous = incident.restarts.is_some()
        && incident
            .pod
            .restarts
            .as_ref()
            .is_some_and(|restarts| !restarts.is_exit_current);

    let is_peer = |member: &&Member| {
        member.replica != incident.replica
            && member.replica.set(pass.job).profile.is_trainer
            && member.pod.started
            && !member.has_succeeded
            && is_readable(pass, member.pod)
    };
    let mut peers = Vec::from_iter(roster.members.iter().filter(is_peer));
    peers.sort_by_key(|member| (member.pod.running_since().is_some(), member.end_time()));
    [own]
        .into_iter()
        .chain(peers.iter().take(MAX_PEERS).map(|member| source(member.pod)))
        .collect()
}
