//! Writes `status.history`, which holds the first fault and the latest ones.

use super::bad_nodes;
use crate::children::saved_logs;
use crate::observe::SaveState;
use crate::plan::judge::ruling::{Cost, Link, Response, Ruling};
use crate::plan::judge::{failure, findings, history_entry};
use crate::plan::pass::Pass;
use tfjob_api::status::{Failure, PastFault};

pub fn add_entry(pass: &mut Pass, rulings: &[Ruling]) {
    let main = history_entry::main_ruling(rulings);
    if main.is_some_and(|main| main.response == Response::AwaitPeers) {
        return;
    }
    pass.record.has_used_failure_logs = true;
    let Some(main) = main.filter(|main| !history_entry::is_repeat(pass, main)) else {
        return;
    };
    let Ruling { incident, response, .. } = main;
    let uses_retry = match response {
        Response::CountRestarts { earlier: 1.., .. } => true,
        Response::NoteUnreachable => false,
        _ => !matches!(response.cost(), Some(Cost::Disruption | Cost::Nothing)),
    };
    // The cause of the open fault takes the place of that fault's entry.
    let record = &mut pass.record;
    if let Some(explained) = record.ledger.fault.as_ref().filter(|_| main.link == Link::Cause) {
        record.history.pop_if(|latest| latest.time == explained.time);
    }
    let attempt = incident.pod.attempt.max(pass.ledger().attempt());
    let mut entry = entry(&failure::of(pass, incident), attempt, uses_retry);
    if let Some(culprit) = findings::culprit_of(pass, incident) {
        (entry.rank, entry.line) = (culprit.rank.rank, Some(culprit.place.line.clone()));
    }
    // If the answer to a write of status was lost, the saved log may belong to an entry that is already there.
    if let Some(logs) = findings::logs_of(pass, incident)
        && let SaveState::Saved(key) = &logs.save_state
        && !history_entry::is_key_taken(&pass.record.history, key)
    {
        entry.log = Some(key.clone());
        entry.lines_to_cause = logs.lines_to_cause;
        entry.stacks = findings::stacks_of(pass, incident).map(|_| saved_logs::stacks_key(key));
        pass.record.evidence = Some(saved_logs::name(&pass.observed.meta));
    }
    bad_nodes::avoid_if_suspect(pass, incident);
    pass.record.history = history_entry::staying(&pass.record.history)
        .cloned()
        .chain([entry])
        .collect();
}

/// Rewrites the latest entry, whose fault has turned out to be this loss of a pod.
pub fn amend_latest(pass: &mut Pass, loss: &Failure) {
    if let Some(latest) = pass.record.history.last_mut() {
        *latest = entry(loss, latest.attempt, false);
    }
}

/// Notes a program that was killed before it had stopped, because it may have been saving a checkpoint.
pub fn note_kills(pass: &mut Pass) {
    let (is_whole, attempt) = (pass.restarts_as_whole(), pass.ledger().attempt());
    for pod in &pass.observed.pods {
        let stopped_attempt = match &pod.supervisor {
            Some(supervisor) if pod.was_killed_before_stopping || supervisor.had_to_kill_before(attempt) => {
                attempt.saturating_sub(1)
            }
            None if pod.was_killed_before_stopping => pod.attempt,
            _ => continue,
        };
        let is_its_fault = |entry: &&mut PastFault| {
            entry.attempt == stopped_attempt && (is_whole || entry.pod == pod.name || entry.is_hang())
        };
        if let Some(entry) = pass.record.history.iter_mut().rfind(is_its_fault) {
            entry.killed_before_stopping.get_or_insert_with(|| pod.name.clone());
        }
    }
}

fn entry(failure: &Failure, attempt: u32, charged: bool) -> PastFault {
    PastFault {
        attempt,
        time: failure.time.clone(),
        pod: failure.pod.clone(),
        node: failure.node.clone(),
        exit_code: failure.exit_code,
        reason: failure.reason.clone(),
        cause: history_entry::cause_of(failure),
        charged,
        ..PastFault::default()
    }
}
