//! Enters the rulings on incidents in the status.

use crate::children::pod;
use crate::plan::judge::incident::{Incident, describe};
use crate::plan::judge::open_fault::{Link, PEER_SECONDS};
use crate::plan::judge::responses::{Cost, Response, Ruling};
use crate::plan::record::backoff;
use crate::plan::record::bad_nodes;
use crate::plan::record::history;
use crate::plan::{Pass, Retry, ledger};
use crate::replica::Replica;
use crate::time::moment;
use tfjob_api::RestartPolicy;

pub fn commit(pass: &mut Pass, rulings: &[Ruling]) {
    history::record(pass, rulings);
    for ruling @ Ruling { incident, response, .. } in rulings {
        if *response == Response::AwaitPeers {
            continue;
        }
        let retry = retry_of_open_fault(pass);
        let mut fault = pass.plan.status.ledger.fault.take();
        let is_owed = ruling.update_fault(pass, &mut fault);
        pass.plan.status.ledger.fault = fault;
        count(pass, retry, is_owed.into());
        match *response {
            Response::Charge(charged, cost) => {
                note_restarts(pass, incident, charged);
                pay(pass, cost, Retry::Container);
                pass.plan
                    .status
                    .ledger
                    .charged
                    .insert(incident.pod.uid.clone(), incident.pod.restart_count());
            }
            Response::Replace(cost) => replace(pass, incident, cost, Retry::Replica),
            Response::RestartJob(cost) => {
                replace(pass, incident, cost, Retry::Job);
                pass.plan.status.ledger.uncounted |= cost == Cost::Undecided;
                ledger::begin_attempt(pass);
            }
            Response::Abandon => ledger::add(&mut pass.plan.status.ledger.failed, pass.job, incident.replica),
            // The silent pod is about to be written off, and so will never be counted by itself.
            Response::NoteUnreachable if rulings.iter().any(Ruling::restarts_job) => count(pass, Retry::Disruption, 1),
            Response::NoteUnreachable | Response::AwaitPeers => {}
            Response::Fail { .. } if incident.is_hang() => fail_trainers(pass),
            Response::Fail { charged, .. } => {
                note_restarts(pass, incident, charged);
                ledger::add(&mut pass.plan.status.ledger.failed, pass.job, incident.replica);
            }
        }
        if ruling.shows_coupling {
            couple(pass, incident);
        }
        if ruling.is_new_fault() {
            bad_nodes::note_loss(pass, incident);
            report(pass, ruling);
        } else if ruling.link == Link::Consequence {
            let failure = describe(&incident.failure(pass));
            announce_exit(
                pass,
                format!("{failure}; it follows another pod's fault, and uses no retry"),
            );
        }
    }
}

fn couple(pass: &mut Pass, incident: &Incident) {
    pass.plan.status.ledger.coupled = true;
    pass.plan.replaces_pods = true;
    ledger::begin_attempt(pass);
    backoff::delay_replacement(pass, incident.pod);
    let message = "One trainer has crashed for the loss of another, so they restart together from now on.";
    pass.announce(false, "TrainersCoupled", message);
}

/// Counts the retry of the open fault, if that was put off.
pub fn charge_open_fault(pass: &mut Pass) {
    let retry = retry_of_open_fault(pass);
    let fault = pass.plan.status.ledger.fault.as_mut();
    let is_owed = fault.and_then(|fault| fault.uncounted_since.take()).is_some();
    count(pass, retry, is_owed.into());
}

fn retry_of_open_fault(pass: &Pass) -> Retry {
    let replica = pass
        .ledger()
        .fault
        .as_ref()
        .and_then(|fault| Replica::named(pass.job, &fault.pod));
    match replica.map(|replica| pod::restart_policy(pass.job, replica.role(pass.job), pass.ledger())) {
        Some(RestartPolicy::Never) | None => Retry::Replica,
        Some(_) => Retry::Container,
    }
}

pub fn count(pass: &mut Pass, retry: Retry, number: i32) {
    if number == 0 {
        return;
    }
    let status = &mut pass.plan.status;
    let total = if retry == Retry::Disruption {
        &mut status.disruptions
    } else {
        &mut status.restarts
    };
    *total = Some(total.unwrap_or(0).saturating_add(number));
    pass.plan.retries.push((retry, number));
}

fn pay(pass: &mut Pass, cost: Cost, charged_as: Retry) {
    match cost {
        Cost::Free => count(pass, Retry::Disruption, 1),
        Cost::Charged => count(pass, charged_as, 1),
        Cost::Nothing | Cost::Undecided => {}
    }
}

fn fail_trainers(pass: &mut Pass) {
    for replica in Vec::from_iter(ledger::unfinished_trainers(pass.ledger(), pass.job)) {
        ledger::add(&mut pass.plan.status.ledger.failed, pass.job, replica);
    }
}

fn note_restarts(pass: &mut Pass, incident: &Incident, charged: i32) {
    if let Some(new) = incident.restarts {
        count(pass, Retry::Container, charged);
        count(pass, Retry::Disruption, new.disruptions);
    }
}

fn replace(pass: &mut Pass, incident: &Incident, cost: Cost, charged_as: Retry) {
    pay(pass, cost, charged_as);
    pass.plan.replaces_pods = true;
    ledger::retire(pass, incident.replica, incident.pod);
    if cost != Cost::Nothing {
        backoff::delay_replacement(pass, incident.pod);
    }
}

/// Pods that fail together make one event.
fn announce_exit(pass: &mut Pass, message: String) {
    if !pass.plan.events.iter().any(|event| event.reason == "ExitedWithCode") {
        pass.announce(false, "ExitedWithCode", message);
    }
}

fn report(pass: &mut Pass, ruling: &Ruling) {
    let incident = &ruling.incident;
    let failure = incident.failure(pass);
    if failure.exit_code.is_some() {
        announce_exit(pass, describe(&failure));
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
    if !follows_peer || incident.ending.is_disruption() || ruling.concerns_whole_job() || ruling.link == Link::Cause {
        pass.plan.status.last_failure = Some(failure);
    }
}
