//! Counts what each ruling costs, and retires the pods that are replaced.

use super::{backoff, bad_nodes, history};
use crate::children::pod;
use crate::plan::job_record::Recovery;
use crate::plan::judge::Judgement;
use crate::plan::judge::earlier_restart::EarlierRestart;
use crate::plan::judge::failure;
use crate::plan::judge::incident::Incident;
use crate::plan::judge::ruling::{Cost, Response, Ruling};
use crate::plan::ledger;
use crate::plan::pass::Pass;
use crate::replica::Replica;
use tfjob_api::RestartPolicy;

pub fn record(
    pass: &mut Pass,
    Judgement {
        decision,
        rulings,
        fault,
        ..
    }: &Judgement,
) {
    pass.record.ledger.fault = fault.open.clone();
    for pod in &fault.decided_retries {
        pass.record.count(recovery_of(pass, pod), 1);
    }
    for Ruling { incident, response, .. } in rulings {
        match *response {
            Response::CountRestarts { earlier, last } => {
                count_restarts(pass, incident, earlier);
                count_cost(pass, last, Recovery::Container);
                pass.record
                    .ledger
                    .counted_restarts
                    .insert(incident.pod.uid.clone(), incident.pod.restart_count());
            }
            Response::Replace(cost) => replace(pass, incident, cost, Recovery::Replica),
            Response::RestartJob(cost) => {
                if decision.restarts_in_place() {
                    count_cost(pass, cost, Recovery::Job);
                } else {
                    replace(pass, incident, cost, Recovery::Job);
                }
                pass.record.ledger.is_restart_uncounted |= cost == Cost::Undecided;
            }
            Response::Abandon => ledger::add(&mut pass.record.ledger.failed, pass.job, incident.replica),
            // The unreachable pod is about to be retired, so it would otherwise never be counted.
            Response::NoteUnreachable if rulings.iter().any(Ruling::restarts_job) => {
                pass.record.count(Recovery::Disruption, 1)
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
            pass.record.count(Recovery::Disruption, 1);
        }
        Some(EarlierRestart::UsesRetry) => pass.record.count(Recovery::Job, 1),
        None => return,
    }
    pass.record.ledger.is_restart_uncounted = false;
}

/// Tells whether it was the kubelet or the operator that retried this pod.
fn recovery_of(pass: &Pass, pod: &str) -> Recovery {
    let role = Replica::named(pass.job, pod).map(|replica| replica.role(pass.job));
    match role.map(|role| pod::restart_policy(pass.job, role, pass.ledger())) {
        Some(RestartPolicy::Never) | None => Recovery::Replica,
        Some(_) => Recovery::Container,
    }
}

fn count_cost(pass: &mut Pass, cost: Cost, recovery: Recovery) {
    match cost {
        Cost::Disruption => pass.record.count(Recovery::Disruption, 1),
        Cost::Retry => pass.record.count(recovery, 1),
        Cost::Nothing | Cost::Undecided => {}
    }
}

fn count_restarts(pass: &mut Pass, incident: &Incident, charged: i32) {
    if let Some(new) = incident.restarts {
        pass.record.count(Recovery::Container, charged);
        pass.record.count(Recovery::Disruption, new.disruptions);
    }
}

fn replace(pass: &mut Pass, incident: &Incident, cost: Cost, recovery: Recovery) {
    count_cost(pass, cost, recovery);
    pass.record.replaces_pods = true;
    ledger::retire(&mut pass.record.ledger, pass.job, incident.replica, incident.pod);
    if cost != Cost::Nothing {
        backoff::delay_replacement(pass, incident.pod);
    }
}
