//! Chooses which incidents to judge, and in which order, so that a fault comes before the crashes that it has caused.

use super::incident::{Incident, PEER_SECONDS};
use super::open_fault::FaultState;
use super::{findings, peers};
use crate::cause::CauseKind;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::time::{Moment, REPORTING_SECONDS, When, stamp};

/// Returns the incidents to judge, with causes first. `all` must be sorted by time.
pub fn in_order<'a>(
    pass: &Pass,
    members: &Members<'a>,
    fault: &FaultState,
    all: Vec<Incident<'a>>,
    cutoff: Option<When>,
) -> Vec<Incident<'a>> {
    let (shared, alone): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| takes_all_down(pass, found));
    let mut incidents = causes_first(pass, members, fault, alone, cutoff);
    if shared
        .iter()
        .any(|incident| incident.is_before(cutoff) || may_have_caused(incident, cutoff))
    {
        incidents.extend(first_of_one_fault(pass, members, shared));
    }
    incidents
}

/// Whether recovering from this incident takes a restart of the whole job, and not only a new pod.
pub fn takes_all_down(pass: &Pass, incident: &Incident) -> bool {
    pass.restarts_as_whole() && incident.is_of_trainer() && incident.restarts.is_none()
}

/// A program may exit with 0 because a peer has been taken from it, and do so within the same second.
fn may_have_caused(incident: &Incident, exit: Option<When>) -> bool {
    let times = incident.ending.time.zip(exit);
    incident.ending.is_disruption() && times.is_some_and(|(loss, exit)| loss.by_server <= exit.by_server)
}

/// Orders the incidents of replicas that restart alone. A lost node is reported long after the trainers on other nodes
/// have crashed, so losses come first.
fn causes_first<'a>(
    pass: &Pass,
    members: &Members<'a>,
    fault: &FaultState,
    mut incidents: Vec<Incident<'a>>,
    cutoff: Option<When>,
) -> Vec<Incident<'a>> {
    let needs_cause = fault.is_uncounted()
        || incidents
            .iter()
            .any(|incident| incident.is_trainer_crash() && incident.is_before(cutoff));
    let may_be_cause = |incident: &Incident| needs_cause && incident.is_of_trainer() && incident.is_loss();
    incidents.retain(|incident| incident.is_before(cutoff) || may_be_cause(incident));
    if needs_cause && !incidents.iter().any(may_be_cause) {
        let is_news = |lost: &Incident| {
            let since = lost.ending.time.map(|time| stamp(time.by_server));
            fault
                .open
                .as_ref()
                .is_none_or(|fault| !fault.disruption || fault.pod != lost.pod.name || fault.time < since)
        };
        incidents.extend(peers::find_unreachable(pass, members).filter(is_news));
    }
    incidents.sort_by_key(|incident| {
        let time = incident.ending.time.map_or(Moment::MAX, |time| time.by_server);
        let delay = if findings::has_lost_peer(pass, incident) {
            PEER_SECONDS
        } else {
            0
        };
        (!may_be_cause(incident), time.saturating_add(delay))
    });
    incidents
}

/// Trainers that restart together have one fault. It is judged by its disruption if it has one, else by its first exit.
fn first_of_one_fault<'a>(pass: &Pass, members: &Members<'a>, mut shared: Vec<Incident<'a>>) -> Option<Incident<'a>> {
    let disruption = shared.iter().find(|incident| incident.ending.is_disruption()).cloned();
    if let Some(disruption) = disruption.or_else(|| peers::find_unreachable(pass, members)) {
        return Some(disruption);
    }
    // A program that has only lost a peer may well exit before that peer, which is still tidying up.
    let may_read_more = findings::may_read_more(pass);
    let is_suspect = |incident: &Incident| {
        findings::of(pass, incident).map_or(may_read_more, |finding| finding != CauseKind::LostPeer)
    };
    if shared.iter().any(is_suspect) {
        shared.retain(is_suspect);
    }
    if let Some(earliest) = shared.first()?.ending.time {
        let is_close = |time: When| time.by_server - earliest.by_server <= REPORTING_SECONDS;
        shared.retain(|incident| incident.ending.time.is_some_and(is_close));
    }
    // Times are whole seconds. Within a second, a kill is the likeliest cause, and exit code 1 the least likely.
    shared.into_iter().min_by_key(|incident| {
        let ending = &incident.ending;
        (
            ending.time.map(|time| time.by_node.unwrap_or(time.by_server)),
            ending.is_deliberate(),
            ending.exit.as_ref().is_some_and(|exit| exit.code == 1),
        )
    })
}
