//! What each incident costs: nothing, a retry, a replica or the job. Nothing here changes the plan.

use super::incident::{self, Incident};
use super::{Pass, Reason, Roster, failure_rules, ledger, peers, stall, success};
use crate::time::{REPORTING_SECONDS, When};
use tfjob_api::{FailureAction, Job, RestartPolicy};

pub struct Ruling<'a> {
    pub incident: Incident<'a>,
    pub response: Response,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// The kubelet has restarted the container, and this many of its restarts are charged.
    Charge(i32),
    Replace(Cost),
    RestartJob(Cost),
    /// The job goes on without this replica.
    Abandon,
    /// The job fails, unless a peer turns out to have been lost.
    AwaitPeers,
    /// The job fails, after this many of the kubelet's restarts that it could still afford.
    Fail {
        reason: Reason,
        charged: i32,
    },
}

impl Response {
    pub fn concerns_whole_job(&self) -> bool {
        matches!(self, Self::RestartJob(_) | Self::AwaitPeers | Self::Fail { .. })
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    Free,
    Charged,
    /// Free if a peer turns out to have been lost.
    Undecided,
}

/// What the rulings so far have left of the job's means.
struct Budget {
    retries: i32,
    abandoned_workers: usize,
}

/// Rules on the incidents before `cutoff`. A ruling that fails the job is the last.
pub fn judge<'a>(pass: &Pass<'a>, roster: &Roster<'a>, cutoff: Option<When>) -> Vec<Ruling<'a>> {
    let job = pass.job;
    let all = incident::find(pass, roster);
    let (shared, mut incidents): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| takes_all_down(job, found));
    incidents.retain(|incident| incident.is_before(cutoff));
    if shared.iter().any(|incident| incident.is_before(cutoff)) {
        incidents.extend(root_cause(pass, roster, shared));
    }

    let spent = pass.plan.status.restarts.unwrap_or(0);
    let retries = job
        .policy
        .backoff_limit
        .map_or(i32::MAX, |limit| limit.saturating_sub(spent).max(0));
    let mut budget = Budget {
        retries,
        abandoned_workers: 0,
    };
    if incidents.is_empty()
        && cutoff.is_none()
        && let Some(incident) = stall::find(pass, roster)
    {
        return vec![Ruling {
            incident,
            response: respond_to_hang(job, &budget),
        }];
    }
    let mut rulings = Vec::new();
    for incident in incidents {
        let response = match incident.restarts {
            Some(restarts) => charge_restarts(pass, &incident, restarts.crashes, &mut budget),
            None => weigh_peers(pass, roster, &incident, respond(pass, &incident, &mut budget)),
        };
        let is_fatal = matches!(response, Response::Fail { .. });
        rulings.push(Ruling { incident, response });
        if is_fatal {
            break;
        }
    }
    rulings
}

fn takes_all_down(job: &Job, incident: &Incident) -> bool {
    job.policy.restarts_whole_job() && incident.replica.set(job).profile.is_trainer && incident.restarts.is_none()
}

/// One fault takes its peers down, so it is judged once: by its disruption if it has one, else by its first exit.
fn root_cause<'a>(pass: &Pass, roster: &Roster<'a>, mut shared: Vec<Incident<'a>>) -> Option<Incident<'a>> {
    let disruption = shared.iter().find(|incident| incident.ending.is_disruption()).cloned();
    if let Some(disruption) = disruption.or_else(|| peers::find_unreachable(pass, roster)) {
        return Some(disruption);
    }
    if let Some(earliest) = shared.first()?.ending.time {
        let is_close = |time: When| time.by_server - earliest.by_server <= REPORTING_SECONDS;
        shared.retain(|incident| incident.ending.time.is_some_and(is_close));
    }
    // Times are whole seconds. Within one, a killed program is likelier the cause than a peer that gave up.
    shared.into_iter().min_by_key(|incident| {
        let ending = &incident.ending;
        (
            ending.time.map(|time| time.by_node.unwrap_or(time.by_server)),
            ending.is_deliberate(),
        )
    })
}

fn charge_restarts(pass: &Pass, incident: &Incident, crashes: i32, budget: &mut Budget) -> Response {
    let charged = crashes.min(budget.retries);
    budget.retries -= charged;
    // A replica that went on to succeed before its crashes were seen keeps its success.
    if charged < crashes && !ledger::is_done(pass.ledger(), pass.job, incident.replica) {
        return Response::Fail {
            reason: Reason::BackoffLimitExceeded,
            charged,
        };
    }
    Response::Charge(charged)
}

fn respond(pass: &Pass, incident: &Incident, budget: &mut Budget) -> Response {
    let job = pass.job;
    let set = incident.replica.set(job);
    let fail = |reason| Response::Fail { reason, charged: 0 };
    let cost = match (failure_rules::action(job, incident), &set.restart_policy) {
        (Some(FailureAction::FailJob), _) => return fail(Reason::PodFailurePolicy),
        (Some(FailureAction::Ignore), _) => Cost::Free,
        (Some(FailureAction::Count), _) => Cost::Charged,
        _ if incident.ending.is_disruption() => Cost::Free,
        (_, RestartPolicy::ExitCode) if incident.ending.is_deliberate() => return fail(Reason::ReplicaFailed),
        (_, RestartPolicy::Never) if !(job.retries_any_trainer() && takes_all_down(job, incident)) => {
            if !is_dispensable(pass, incident, budget) {
                return fail(Reason::ReplicaFailed);
            }
            budget.abandoned_workers += usize::from(set.profile.is_worker);
            return Response::Abandon;
        }
        _ => Cost::Charged,
    };
    if cost == Cost::Charged {
        if budget.retries == 0 {
            return fail(Reason::BackoffLimitExceeded);
        }
        budget.retries -= 1;
    }
    if takes_all_down(job, incident) {
        Response::RestartJob(cost)
    } else {
        Response::Replace(cost)
    }
}

/// A hang is a failure of every trainer, so they all restart or the job fails.
fn respond_to_hang(job: &Job, budget: &Budget) -> Response {
    let mut trainers = job
        .sets
        .iter()
        .filter(|set| set.profile.is_trainer && !set.profile.is_host && set.count > 0);
    let retries = job.retries_any_trainer() || trainers.all(|set| set.restart_policy != RestartPolicy::Never);
    match (retries, budget.retries) {
        (false, _) => Response::Fail {
            reason: Reason::Stalled,
            charged: 0,
        },
        (true, 0) => Response::Fail {
            reason: Reason::BackoffLimitExceeded,
            charged: 0,
        },
        (true, _) => Response::RestartJob(Cost::Charged),
    }
}

/// Puts off a charge or a failure that a lost node may yet turn out to have caused.
fn weigh_peers(pass: &Pass, roster: &Roster, incident: &Incident, response: Response) -> Response {
    let is_in_doubt = takes_all_down(pass.job, incident)
        && !incident.ending.is_disruption()
        && failure_rules::are_disruptions_free(pass.job)
        && peers::may_be_to_blame(pass, roster, incident);
    match response {
        Response::RestartJob(Cost::Charged) if is_in_doubt => Response::RestartJob(Cost::Undecided),
        Response::Fail { .. } if is_in_doubt && !peers::is_wait_over(pass, incident) => Response::AwaitPeers,
        response => response,
    }
}

/// Whether the job can still succeed without this replica, and is meant to try.
fn is_dispensable(pass: &Pass, incident: &Incident, budget: &Budget) -> bool {
    let job = pass.job;
    let set = incident.replica.set(job);
    let failed = pass
        .ledger()
        .failed
        .get(set.name.as_str())
        .map_or(0, |failed| failed.0.len());
    let is_spare_worker = set.profile.is_worker
        && !success::decides(job, incident.replica)
        && failed + budget.abandoned_workers + 1 < set.count as usize;
    set.profile.is_helper
        || (is_spare_worker && job.framework.spares_failed_workers() && !takes_all_down(job, incident))
}
