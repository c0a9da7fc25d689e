//! Enters the rulings on incidents in the status.

use super::failure::{Cost, Response, Ruling};
use super::history::{self, PEER_SECONDS};
use super::incident::{Incident, describe};
use super::{Pass, Retry, backoff, bad_nodes, ledger};
use crate::replica::Replica;
use crate::time::moment;

pub fn commit(pass: &mut Pass, rulings: &[Ruling]) {
    history::record(pass, rulings);
    for Ruling { incident, response } in rulings {
        match *response {
            Response::AwaitPeers => continue,
            Response::Charge(charged) => note_restarts(pass, incident, charged),
            Response::Replace(cost) => replace(pass, incident, cost, Retry::Replica),
            Response::RestartJob(cost) => {
                replace(pass, incident, cost, Retry::Job);
                ledger::begin_attempt(pass);
            }
            Response::Abandon => ledger::add(&mut pass.plan.status.ledger.failed, pass.job, incident.replica),
            Response::Fail { .. } if incident.is_hang() => fail_trainers(pass),
            Response::Fail { charged, .. } => {
                note_restarts(pass, incident, charged);
                ledger::add(&mut pass.plan.status.ledger.failed, pass.job, incident.replica);
            }
        }
        if incident.is_fault() {
            bad_nodes::note_loss(pass, incident);
            report(pass, incident, response);
        }
    }
}

pub fn count(pass: &mut Pass, retry: Retry, number: i32) {
    if number == 0 {
        return;
    }
    let status = &mut pass.plan.status.base;
    let total = if retry == Retry::Disruption {
        &mut status.disruptions
    } else {
        &mut status.restarts
    };
    *total = Some(total.unwrap_or(0).saturating_add(number));
    pass.plan.retries.push((retry, number));
}

fn fail_trainers(pass: &mut Pass) {
    let job = pass.job;
    for replica in Replica::all(job).filter(|replica| replica.set(job).profile.is_trainer) {
        if !ledger::is_done(pass.ledger(), job, replica) {
            ledger::add(&mut pass.plan.status.ledger.failed, job, replica);
        }
    }
}

fn note_restarts(pass: &mut Pass, incident: &Incident, charged: i32) {
    let Some((new, all)) = incident.restarts.zip(incident.pod.restarts.as_ref()) else {
        return;
    };
    count(pass, Retry::Container, charged);
    count(pass, Retry::Disruption, new.disruptions);
    pass.plan
        .status
        .ledger
        .charged
        .insert(incident.pod.uid.clone(), all.total());
}

fn replace(pass: &mut Pass, incident: &Incident, cost: Cost, charged_as: Retry) {
    match cost {
        Cost::Free => count(pass, Retry::Disruption, 1),
        Cost::Charged => count(pass, charged_as, 1),
        Cost::Undecided => pass.plan.status.ledger.uncounted = true,
    }
    pass.plan.replaces_pods = true;
    ledger::retire(pass, incident.replica, incident.pod);
    backoff::delay_replacement(pass, incident.pod);
}

fn report(pass: &mut Pass, incident: &Incident, response: &Response) {
    let failure = incident.failure(pass);
    if failure.exit_code.is_some() && !pass.plan.events.iter().any(|event| event.reason == "ExitedWithCode") {
        pass.announce(false, "ExitedWithCode", describe(&failure));
    }
    if incident.is_hang() {
        pass.announce(true, &failure.reason, &failure.message);
    }
    let follows_peer = pass.plan.status.last_failure.as_ref().is_some_and(|last| {
        let gap = failure
            .time
            .as_ref()
            .zip(last.time.as_ref())
            .map(|(now, then)| moment(now) - moment(then));
        last.pod != failure.pod && gap.is_some_and(|gap| (0..PEER_SECONDS).contains(&gap))
    });
    if !follows_peer || matches!(response, Response::Fail { .. } | Response::RestartJob(_)) {
        pass.plan.status.last_failure = Some(failure);
    }
}
