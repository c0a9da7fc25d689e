//! When a node dies, the trainers on other nodes crash long before the cluster says why.
//!
//! So while a trainer elsewhere is unaccounted for, a job that restarts as a whole does so at once and counts the
//! restart later. If the crash would fail the job, it waits.

use super::incident::{Incident, describe};
use super::roster::Member;
use super::{Pass, Reason, Retry, Roster, Why, bad_nodes, history, lost_nodes, retries};
use crate::observed::{Ending, Pod};
use crate::replica::Replica;

/// Kubernetes calls a node unreachable after 40 to 50 s of silence.
const DETECTION_SECONDS: i64 = 60;

fn working_trainers<'r, 'a>(pass: &'r Pass, roster: &'r Roster<'a>) -> impl Iterator<Item = &'r Member<'a>> {
    let trainers = roster
        .members
        .iter()
        .filter(|member| member.replica.set(pass.job).profile.is_trainer);
    trainers.filter(|member| member.pod.started && member.pod.ending.is_none())
}

/// A trainer whose node is known to be silent.
pub fn find_unreachable<'a>(pass: &Pass, roster: &Roster<'a>) -> Option<Incident<'a>> {
    working_trainers(pass, roster)
        .find_map(|member| Some(Incident::ended(member, lost_nodes::as_ending(pass, member.pod)?)))
}

/// Whether a trainer that seems to be running may have been lost, and so have caused the incident.
pub fn may_be_to_blame(pass: &Pass, roster: &Roster, incident: &Incident) -> bool {
    working_trainers(pass, roster).any(|member| member.pod.node != incident.pod.node)
}

pub fn is_wait_over(pass: &Pass, incident: &Incident) -> bool {
    incident
        .ending
        .time
        .is_none_or(|time| pass.has_reached(time.by_server + DETECTION_SECONDS))
}

pub fn explain_wait(pass: &Pass, incident: &Incident) -> Why {
    let failure = describe(&incident.failure(pass));
    let message = format!("the job fails unless a node turns out within {DETECTION_SECONDS} s to be lost; {failure}");
    (Reason::CheckingPeers, message)
}

/// Counts the latest restart, once the old pods have shown whether one of them was lost.
pub fn count_restart(pass: &mut Pass) {
    if !pass.ledger().uncounted {
        return;
    }
    let job = pass.job;
    let old = pass
        .observed
        .pods
        .iter()
        .filter(|pod| pod.attempt < pass.ledger().attempt);
    let trainers: Vec<_> = old
        .filter_map(|pod| Some((Replica::named(job, &pod.name)?, &**pod)))
        .filter(|(replica, _)| replica.set(job).profile.is_trainer)
        .collect();
    let lost = trainers
        .iter()
        .find_map(|(replica, pod)| Some(Incident::of_pod(*replica, pod, loss(pass, pod)?)));
    match lost {
        Some(incident) => {
            let failure = incident.failure(pass);
            history::amend_latest(pass, &failure);
            bad_nodes::note_loss(pass, &incident);
            pass.plan.status.last_failure = Some(failure);
            retries::count(pass, Retry::Disruption, 1);
        }
        None if trainers.iter().any(|(_, pod)| pod.is_live()) => return,
        None => retries::count(pass, Retry::Job, 1),
    }
    pass.plan.status.ledger.uncounted = false;
}

fn loss(pass: &Pass, pod: &Pod) -> Option<Ending> {
    pod.disruption
        .as_deref()
        .cloned()
        .or_else(|| lost_nodes::as_ending(pass, pod))
}
