//! `status.history`: the first fault and the latest ones. Pods that fail together make one entry.

use super::failure::{Cost, Response, Ruling};
use super::{Pass, bad_nodes, evidence};
use crate::cause::Certainty;
use crate::children;
use crate::observed::Storage;
use crate::time::moment;
use tfjob_api::status::{FullFailure, PastFault};
use tfjob_api::text;

const MAX_ENTRIES: usize = 10;
/// A pod that fails this soon after another was probably taken down by it.
pub const PEER_SECONDS: i64 = 30;

/// The ruling that stands for all those of one pass: the one that stops the whole job, or else the first.
pub fn lead<'r, 'a>(rulings: &'r [Ruling<'a>]) -> Option<&'r Ruling<'a>> {
    let mut faults = rulings.iter().filter(|ruling| ruling.incident.is_fault());
    faults
        .clone()
        .rfind(|ruling| ruling.response.concerns_whole_job())
        .or_else(|| faults.next())
}

/// Whether these rulings only show the last entry's fault reaching more pods.
pub fn is_echo(pass: &Pass, rulings: &[Ruling]) -> bool {
    let Some((ruling, last)) = lead(rulings).zip(pass.plan.status.history.last()) else {
        return false;
    };
    let failure = ruling.incident.failure(pass);
    let gap = failure
        .time
        .as_ref()
        .zip(last.time.as_ref())
        .map(|(now, then)| moment(now) - moment(then));
    let cause = evidence::of(pass, &ruling.incident).and_then(|evidence| evidence.cause.as_ref());
    let has_lost_peer = cause.is_some_and(|cause| cause.certainty == Certainty::LostPeer);
    let is_alike = failure.reason == last.reason && cause_of(&failure) == last.cause;
    !ruling.response.concerns_whole_job()
        && ruling.incident.pod.name != last.pod
        && gap.is_some_and(|gap| gap < PEER_SECONDS)
        && (has_lost_peer || is_alike)
}

/// The key in the ConfigMap for the next entry's log. Keys are reused, so the ConfigMap cannot outgrow the history.
pub fn free_key(history: &[PastFault]) -> String {
    let mut staying = history.to_vec();
    make_room(&mut staying);
    let mut keys = (0..MAX_ENTRIES).map(|number| format!("fault-{number}.log"));
    keys.find(|key| staying.iter().all(|entry| entry.log.as_ref() != Some(key)))
        .unwrap_or_default()
}

pub fn record(pass: &mut Pass, rulings: &[Ruling]) {
    let lead = lead(rulings);
    if lead.is_some_and(|lead| lead.response == Response::AwaitPeers) {
        return;
    }
    pass.plan.drops_evidence = true;
    let Some(Ruling { incident, response }) = lead else {
        return;
    };
    if is_echo(pass, rulings) {
        return;
    }
    let is_free = match response {
        Response::Replace(cost) | Response::RestartJob(cost) => *cost == Cost::Free,
        Response::Charge(count) => *count == 0,
        _ => false,
    };
    let mut entry = entry(&incident.failure(pass), incident.pod.attempt, !is_free);
    if let Some(Storage::Kept(key)) = evidence::of(pass, incident).map(|evidence| &evidence.storage) {
        entry.log = Some(key.clone());
        pass.plan.status.evidence = Some(children::evidence::name(&pass.observed.header));
    }
    bad_nodes::note(pass, incident, &entry);
    make_room(&mut pass.plan.status.history);
    pass.plan.status.history.push(entry);
}

/// The latest fault has turned out to be the loss of this pod.
pub fn amend_latest(pass: &mut Pass, loss: &FullFailure) {
    if let Some(latest) = pass.plan.status.history.last_mut() {
        *latest = entry(loss, latest.attempt, false);
    }
}

fn entry(failure: &FullFailure, attempt: u32, charged: bool) -> PastFault {
    let mut entry = PastFault::default();
    entry.attempt = attempt;
    entry.time = failure.time.clone();
    entry.pod = failure.pod.clone();
    entry.node = failure.node.clone();
    entry.exit_code = failure.exit_code;
    entry.reason = failure.reason.clone();
    entry.cause = cause_of(failure);
    entry.charged = charged;
    entry
}

fn cause_of(failure: &FullFailure) -> String {
    text::tail(&failure.message, 512)
}

fn make_room(history: &mut Vec<PastFault>) {
    while history.len() >= MAX_ENTRIES {
        history.remove(1);
    }
}
