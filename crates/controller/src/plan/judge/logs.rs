//! Before the operator acts on a fault, it reads logs for the cause and saves their end. Only then are pods deleted.

use super::incident::{self, Incident};
use super::ruling::Ruling;
use super::{findings, history_entry};
use crate::children::saved_logs;
use crate::observe::{Ending, LogSource, Pod, SaveState};
use crate::plan::action::Question;
use crate::plan::pass::Pass;
use crate::plan::sort::{Member, Members};
use crate::replica::main_container;

const MAX_PEERS: usize = 7;
/// After reads that timed out, no more are made for this long, so that they do not hold the job up again.
const PAUSE_SECONDS: i64 = 10;

/// Returns the log that must be read or saved before the rulings are acted on.
pub fn next_question(pass: &Pass, members: &Members, rulings: &[Ruling]) -> Option<Question> {
    let main = history_entry::main_ruling(rulings).filter(|main| !main.incident.ending.is_disruption());
    // A crash that follows another fault is read too, since its log shows whether that fault caused it.
    let crash = || rulings.iter().find(|ruling| ruling.incident.is_trainer_crash());
    let incident = &main.or_else(crash)?.incident;
    if !pass.job.reads_logs || !is_readable(pass, incident.pod) {
        return None;
    }
    let Some(logs) = findings::logs_of(pass, incident) else {
        let earlier = pass.observed.failure_logs.as_ref();
        let is_paused = earlier.is_some_and(|earlier| earlier.was_slow && pass.now < earlier.time + PAUSE_SECONDS);
        return (!is_paused).then(|| Question::ReadLogs {
            run: findings::failed_run(incident),
            sources: sources(pass, members, incident),
        });
    };
    let stacks = findings::stacks_of(pass, incident);
    let is_empty = logs.log.is_empty() && stacks.is_none();
    if logs.save_state != SaveState::Untried || is_empty || history_entry::is_repeat(pass, main?) {
        return None;
    }
    let key = history_entry::free_key(&pass.record.history);
    let stacks = stacks.map(|report| (saved_logs::stacks_key(&key), report.to_kept_json()));
    let texts = [(key.clone(), logs.log.clone())].into_iter().chain(stacks);
    let config_map = saved_logs::with(pass.job, &pass.observed.meta, texts);
    Some(Question::SaveLog { key, config_map })
}

fn is_readable(pass: &Pass, pod: &Pod) -> bool {
    !pod.gone && !pod.is_log_private && pass.observed.unreachable_since(pod).is_none()
}

/// Returns the incident's own log, and then some peers'. Peers that have failed, and have not been read, come first.
fn sources(pass: &Pass, members: &Members, incident: &Incident) -> Vec<LogSource> {
    let is_peer = |member: &&Member| {
        member.replica != incident.replica
            && member.pod.started
            && !member.has_succeeded
            && is_readable(pass, member.pod)
    };
    let mut peers = Vec::from_iter(members.trainers().filter(is_peer).map(|member| {
        let crash = incident::new_restarts(pass, member).filter(|_| member.pod.ending.is_none());
        let ending = crash
            .as_ref()
            .map(|crash| &crash.ending)
            .or(member.pod.ending.as_deref());
        let was_read = findings::of_pod(pass, member.pod).is_some();
        let order = (ending.is_none(), was_read, ending.and_then(|ending| ending.time));
        (order, source(pass, member.pod, ending, crash.is_some()))
    }));
    peers.sort_by_key(|(order, _)| *order);
    let own_ending = Some(&incident.ending).filter(|_| !incident.is_hang());
    let mut sources = vec![source(pass, incident.pod, own_ending, incident.restarts.is_some())];
    sources.extend(peers.into_iter().take(MAX_PEERS).map(|(_, source)| source));
    sources
}

/// Names the log of the run that had this ending, or else of the present run.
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
        has_supervisor: pod.has_live_supervisor(),
    }
}
