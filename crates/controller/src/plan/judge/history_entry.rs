//! Chooses which of a pass's rulings gets an entry in `status.history`. Pods that fail together make one entry.

use super::incident::PEER_SECONDS;
use super::ruling::{Link, Response, Ruling};
use super::{failure, findings};
use crate::plan::pass::Pass;
use crate::time::moment;
use tfjob_api::status::{Failure, PastFault};
use tfjob_api::text;

const MAX_ENTRIES: usize = 10;

/// Returns the ruling that stands for them all: the one that stops the whole job, or else the first.
pub fn main_ruling<'r, 'a>(rulings: &'r [Ruling<'a>]) -> Option<&'r Ruling<'a>> {
    let mut faults = rulings.iter().filter(|ruling| ruling.is_new_fault());
    // Settled rulings are preferred, because only a ruling that waits comes up again in a later pass.
    let mut settled = faults.clone().filter(|ruling| ruling.response != Response::AwaitPeers);
    settled
        .rfind(|ruling| ruling.concerns_whole_job() || ruling.link == Link::Cause)
        .or_else(|| faults.next())
}

/// Whether the ruling only shows the last entry's bug in one more pod.
pub fn is_repeat(pass: &Pass, ruling: &Ruling) -> bool {
    let Some(last) = pass.record.history.last() else {
        return false;
    };
    let failure = failure::of(pass, &ruling.incident);
    let times = failure.time.as_ref().zip(last.time.as_ref());
    let is_alike = failure.reason == last.reason && cause_of(&failure) == last.cause;
    !ruling.concerns_whole_job()
        && ruling.link != Link::Cause
        && ruling.incident.pod.name != last.pod
        && times.is_some_and(|(now, then)| moment(now) - moment(then) < PEER_SECONDS)
        && (findings::has_lost_peer(pass, &ruling.incident) || is_alike)
}

pub fn cause_of(failure: &Failure) -> String {
    // A hang's message begins with its culprit, and a program's output ends with its error.
    let cut = if failure.is_hang() { text::head } else { text::tail };
    cut(&failure.message, 512)
}

/// Returns the entries that stay when another is added: the first one, and the latest ones.
pub fn staying(history: &[PastFault]) -> impl Iterator<Item = &PastFault> {
    let dropped = (history.len() + 1).saturating_sub(MAX_ENTRIES);
    history.iter().take(1).chain(history.iter().skip(1 + dropped))
}

/// Whether an entry that stays has its log under this key of the ConfigMap.
pub fn is_key_taken(history: &[PastFault], key: &str) -> bool {
    staying(history).any(|entry| entry.log.as_deref() == Some(key))
}

/// Keys are reused, so that the ConfigMap cannot outgrow the history.
pub fn free_key(history: &[PastFault]) -> String {
    let mut keys = (0..MAX_ENTRIES).map(|number| format!("fault-{number}.log"));
    keys.find(|key| !is_key_taken(history, key)).unwrap_or_default()
}
