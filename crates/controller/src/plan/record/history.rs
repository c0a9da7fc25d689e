//! `status.history`: the first fault and the latest ones. Pods that fail together make one entry.

use crate::cause::Certainty;
use crate::children;
use crate::observe::SaveState;
use crate::plan::Pass;
use crate::plan::judge::logs;
use crate::plan::judge::open_fault::{Link, PEER_SECONDS};
use crate::plan::judge::responses::{Cost, Response, Ruling};
use crate::plan::record::bad_nodes;
use crate::time::moment;
use tfjob_api::status::{Failure, PastFault};
use tfjob_api::text;

const MAX_ENTRIES: usize = 10;

/// The ruling that stands for all those of one pass: the one that stops the whole job, or else the first.
pub fn lead<'r, 'a>(rulings: &'r [Ruling<'a>]) -> Option<&'r Ruling<'a>> {
    let mut faults = rulings.iter().filter(|ruling| ruling.is_new_fault());
    // A ruling that waits comes up again, and the others do not.
    let mut settled = faults.clone().filter(|ruling| ruling.response != Response::AwaitPeers);
    settled
        .rfind(|ruling| ruling.concerns_whole_job() || ruling.link == Link::Cause)
        .or_else(|| faults.next())
}

/// Whether these rulings only show the last entry's bug in more pods.
pub fn is_repeat(pass: &Pass, rulings: &[Ruling]) -> bool {
    let Some((ruling, last)) = lead(rulings).zip(pass.plan.status.history.last()) else {
        return false;
    };
    let failure = ruling.incident.failure(pass);
    let gap = failure
        .time
        .as_ref()
        .zip(last.time.as_ref())
        .map(|(now, then)| moment(now) - moment(then));
    let has_lost_peer = logs::finding(pass, &ruling.incident) == Some(Certainty::LostPeer);
    let is_alike = failure.reason == last.reason && cause_of(&failure) == last.cause;
    !ruling.concerns_whole_job()
        && ruling.link != Link::Cause
        && ruling.incident.pod.name != last.pod
        && gap.is_some_and(|gap| gap < PEER_SECONDS)
        && (has_lost_peer || is_alike)
}

/// The key in the ConfigMap for the next entry's log. Keys are reused, so the ConfigMap cannot outgrow the history.
pub fn free_key(history: &[PastFault]) -> String {
    let taken = taken_keys(history);
    let mut keys = (0..MAX_ENTRIES).map(|number| format!("fault-{number}.log"));
    keys.find(|key| !taken.contains(key)).unwrap_or_default()
}

/// The keys that entries will still name, once there is room for the next one.
fn taken_keys(history: &[PastFault]) -> Vec<String> {
    let mut staying = history.to_vec();
    make_room(&mut staying);
    staying.into_iter().filter_map(|entry| entry.log).collect()
}

pub fn record(pass: &mut Pass, rulings: &[Ruling]) {
    let lead = lead(rulings);
    if lead.is_some_and(|lead| lead.response == Response::AwaitPeers) {
        return;
    }
    pass.plan.drops_failure_logs = true;
    let Some(Ruling {
        incident,
        response,
        link,
        ..
    }) = lead
    else {
        return;
    };
    if is_repeat(pass, rulings) {
        return;
    }
    let is_free = match response {
        Response::Charge(1.., _) => false,
        Response::NoteUnreachable => true,
        _ => matches!(response.cost(), Some(Cost::Free | Cost::Nothing)),
    };
    let status = &mut pass.plan.status;
    if let Some(explained) = status.ledger.fault.as_ref().filter(|_| *link == Link::Cause) {
        status.history.pop_if(|latest| latest.time == explained.time);
    }
    let mut entry = entry(&incident.failure(pass), incident.pod.attempt, !is_free);
    // If the answer to a write of status was lost, the evidence may be that of an entry which is already there.
    if let Some(SaveState::Saved(key)) = logs::of(pass, incident).map(|evidence| &evidence.save_state)
        && !taken_keys(&pass.plan.status.history).contains(key)
    {
        entry.log = Some(key.clone());
        pass.plan.status.evidence = Some(children::saved_logs::name(&pass.observed.meta));
    }
    bad_nodes::note(pass, incident, &entry);
    make_room(&mut pass.plan.status.history);
    pass.plan.status.history.push(entry);
}

/// The latest fault has turned out to be the loss of this pod.
pub fn amend_latest(pass: &mut Pass, loss: &Failure) {
    if let Some(latest) = pass.plan.status.history.last_mut() {
        *latest = entry(loss, latest.attempt, false);
    }
}

/// A program that is killed before it has stopped may have been saving a checkpoint.
pub fn note_kills(pass: &mut Pass) {
    let is_whole = pass.restarts_as_whole();
    for pod in pass.observed.pods.iter().filter(|pod| pod.was_killed_before_stopping) {
        let mut entries = pass.plan.status.history.iter_mut();
        if let Some(entry) = entries.rfind(|entry| entry.attempt == pod.attempt && (is_whole || entry.pod == pod.name))
        {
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
        cause: cause_of(failure),
        charged,
        ..PastFault::default()
    }
}

fn cause_of(failure: &Failure) -> String {
    text::tail(&failure.message, 512)
}

fn make_room(history: &mut Vec<PastFault>) {
    while history.len() >= MAX_ENTRIES {
        history.remove(1);
    }
}
