//! Counts what each ruling costs, and retires the pods that are replaced.

use super::{backoff, bad_nodes, history};
use crate::children::pod;
use crate::plan::job_record::Retry;
use crate::plan::judge::FaultState;
use crate::plan::judge::earlier_restart::EarlierRestart;
use crate::plan::judge::failure;
use crate::plan::judge::incident::Incident;
use crate::plan::judge::ruling::{Cost, Response, Ruling};
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::replica::Replica;
use tfjob_api::RestartPolicy;

pub fn record(pass: &mut Pass, rulings: &[Ruling], fault: &FaultState) {
    pass.record.ledger.fault = fault.open.clone();
    for pod in &fault.decided_retries {
        pass.record.count(retry_of(pass, pod), 1);
    }
    for Ruling { incident, response, .. } in rulings {
        match *response {
            Response::CountRestarts { earlier, last } => {
                count_restarts(pass, incident, earlier);
                count_cost(pass, last, Retry::Container);
                pass.record
                    .ledger
                    .charged
                    .insert(incident.pod.uid.clone(), incident.pod.restart_count());
            }
            Response::Replace(cost) => replace(pass, incident, cost, Retry::Replica),
            Response::RestartJob(cost) => {
                replace(pass, incident, cost, Retry::Job);
                pass.record.ledger.uncounted |= cost == Cost::Undecided;
            }
            Response::Abandon => ledger::add(&mut pass.record.ledger.failed, pass.job, incident.replica),
            // The unreachable pod is about to be retired, so it would otherwise never be counted.
            Response::NoteUnreachable if rulings.iter().any(Ruling::restarts_job) => {
                pass.record.count(Retry::Disruption, 1)
            }
            Response::NoteUnreachable | Response::AwaitPeers => {}
            Response::Fail { .. } if incident.is_hang() => {
                for replica in Vec::from_iter(pass.unfinished_trainers()) {
                    ledger::add(&mut pass.record.ledger.failed, pass.job, replica);
                }
            }
            Response::Fail { charged, .. } => {
                count_restarts(pass, incident, charged);
                ledger::add(&mut pass.record.ledger.failed, pass.job, incident.replica);
            }
        }
    }
}

pub fn count_earlier_restart(pass: &mut Pass, restart: Option<&EarlierRestart>) {
    match restart {
        Some(EarlierRestart::CausedByLoss(incident)) => {
            let loss = failure::of(pass, incident);
            history::amend_latest(pass, &loss);
            bad_nodes::avoid_if_lost(pass, incident);
            pass.record.last_failure = Some(loss);
            pass.record.count(Retry::Disruption, 1);
        }
        Some(EarlierRestart::UsesRetry) => pass.record.count(Retry::Job, 1),
        None => return,
    }
    pass.record.ledger.uncounted = false;
}

/// Tells whether it was the kubelet or the operator that retried this pod.
fn retry_of(pass: &Pass, pod: &str) -> Retry {
    let role = Replica::named(pass.job, pod).map(|replica| replica.role(pass.job));
    match role.map(|role| pod::restart_policy(pass.job, role, pass.ledger())) {
        Some(RestartPolicy::Never) | None => Retry::Replica,
        Some(_) => Retry::Container,
    }
}

fn count_cost(pass: &mut Pass, cost: Cost, retry: Retry) {
    match cost {
        Cost::Disruption => pass.record.count(Retry::Disruption, 1),
        Cost::Retry => pass.record.count(retry, 1),
        Cost::Nothing | Cost::Undecided => {}
    }
}

fn count_restarts(pass: &mut Pass, incident: &Incident, charged: i32) {
    if let Some(new) = incident.restarts {
        pass.record.count(Retry::Container, charged);
        pass.record.count(Retry::Disruption, new.disruptions);
    }
}

fn replace(pass: &mut Pass, incident: &Incident, cost: Cost, retry: Retry) {
    count_cost(pass, cost, retry);
    pass.record.replaces_pods = true;
    ledger::retire(&mut pass.record.ledger, pass.job, incident.replica, incident.pod);
    if cost != Cost::Nothing {
        backoff::delay_replacement(pass, incident.pod);
    }
}
