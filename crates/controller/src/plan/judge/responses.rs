//! Rules on each incident. An incident may cost nothing, a retry, a replica or the job.

use super::incident::{self, Incident};
use super::open_fault::FaultState;
use super::peers::{self, PeerCheck};
use super::ruling::{Cost, Link, Response, Ruling};
use super::{failure_rules, findings, root_cause, stall, success};
use crate::cause::CauseKind;
use crate::gang::yunikorn;
use crate::plan::lost_nodes;
use crate::plan::pass::Pass;
use crate::plan::sort::Members;
use crate::time::When;
use tfjob_api::status::Reason;
use tfjob_api::{FailureAction, Outline, RestartPolicy, Role};

/// What the job can still afford, after the rulings so far.
struct Budget {
    /// The retries that remain.
    retries: i32,
    abandoned_workers: u32,
}

/// Rules on the incidents before `cutoff`. A ruling that concerns the whole job is the last.
pub fn rule_on_incidents<'a>(
    pass: &Pass<'a>,
    members: &Members<'a>,
    fault: &FaultState,
    cutoff: Option<When>,
) -> Vec<Ruling<'a>> {
    let job = pass.job;
    let used = pass
        .record
        .restarts
        .unwrap_or(0)
        .saturating_add(fault.is_uncounted().into());
    let retries = job
        .policy
        .backoff_limit
        .map_or(i32::MAX, |limit| limit.saturating_sub(used).max(0));
    let mut budget = Budget {
        retries,
        abandoned_workers: 0,
    };

    let incidents = root_cause::in_order(pass, members, fault, incident::find(pass, members), cutoff);
    if incidents.is_empty()
        && cutoff.is_none()
        && let Some(incident) = stall::find(pass, members)
    {
        let response = respond_to_hang(job, &budget);
        return vec![Ruling {
            incident,
            response,
            link: Link::Unrelated,
            shows_coupling: false,
        }];
    }
    let mut fault = fault.clone();
    let mut rulings = Vec::new();
    for incident in incidents {
        let ruling = rule_on(pass, members, &fault, incident, &mut budget);
        fault.apply(pass, &ruling);
        let is_last = ruling.concerns_whole_job();
        rulings.push(ruling);
        if is_last {
            break;
        }
    }
    rulings
}

fn rule_on<'a>(
    pass: &Pass,
    members: &Members,
    fault: &FaultState,
    incident: Incident<'a>,
    budget: &mut Budget,
) -> Ruling<'a> {
    let link = fault.link_to(pass, members, &incident);
    // An incident that caused the open fault gets back the retry that was set aside for that fault.
    budget.retries = budget.retries.saturating_add((link == Link::Cause).into());
    let response = match incident.restarts {
        Some(restarts) => {
            let crashes = restarts.crashes - i32::from(link == Link::Consequence);
            respond_to_restarts(pass, members, &incident, crashes, budget)
        }
        None => respond_to_ending(pass, members, &incident, link, budget),
    };
    let response = if must_await_cause(pass, members, fault, &incident, link) {
        Response::AwaitPeers
    } else {
        defer_if_peer_may_be_cause(pass, members, &incident, link, response)
    };
    let goes_on = !matches!(response, Response::AwaitPeers | Response::Fail { .. });
    let shows_coupling = goes_on && fault.shows_coupling(pass, &incident, link);
    Ruling {
        incident,
        response,
        link,
        shows_coupling,
    }
}

fn respond_to_restarts(
    pass: &Pass,
    members: &Members,
    incident: &Incident,
    crashes: i32,
    budget: &mut Budget,
) -> Response {
    let is_last_free = crashes > 0 && peers::gave_up_on_late_peer(pass, members, incident);
    let crashes = crashes - i32::from(is_last_free);
    let charged = crashes.min(budget.retries);
    budget.retries -= charged;
    // A replica that went on to succeed before its crashes were seen keeps its success.
    if charged < crashes && !pass.is_done(incident.replica) {
        return Response::Fail {
            reason: Reason::BackoffLimitExceeded,
            charged,
        };
    }
    let (earlier, last) = match (is_last_free, charged) {
        (true, _) => (charged, Cost::Disruption),
        (false, 0) => (0, Cost::Nothing),
        (false, _) => (charged - 1, Cost::Retry),
    };
    Response::CountRestarts { earlier, last }
}

fn respond_to_ending(pass: &Pass, members: &Members, incident: &Incident, link: Link, budget: &mut Budget) -> Response {
    let Incident { role, pod, ending, .. } = incident;
    if ending.is_disruption() && ending.reason == yunikorn::TIMED_OUT {
        return Response::RestartJob(Cost::Disruption);
    }
    let takes_all_down = root_cause::takes_all_down(pass, incident);
    if !takes_all_down && pod.ending.is_none() && !lost_nodes::is_given_up(pass, pod) {
        return Response::NoteUnreachable;
    }
    let cost = match (failure_rules::action(pass.job, incident), &role.restart_policy) {
        _ if link == Link::Consequence => Cost::Nothing,
        _ if peers::gave_up_on_late_peer(pass, members, incident) => Cost::Disruption,
        (Some(FailureAction::FailJob), _) => return Response::fail(Reason::PodFailurePolicy),
        (Some(FailureAction::Ignore), _) => Cost::Disruption,
        (Some(FailureAction::Count), _) => Cost::Retry,
        _ if ending.is_disruption() => Cost::Disruption,
        (_, RestartPolicy::ExitCode) if ending.is_deliberate() => return Response::fail(Reason::ReplicaFailed),
        _ if pass.job.never_retries(role) => {
            if !is_dispensable(pass, incident, budget) {
                return Response::fail(Reason::ReplicaFailed);
            }
            budget.abandoned_workers += u32::from(role.profile.is_worker);
            return Response::Abandon;
        }
        _ => Cost::Retry,
    };
    if cost == Cost::Retry {
        if budget.retries == 0 {
            return Response::fail(Reason::BackoffLimitExceeded);
        }
        budget.retries -= 1;
    }
    if takes_all_down {
        Response::RestartJob(cost)
    } else {
        Response::Replace(cost)
    }
}

/// A hang is a failure of every trainer, so they all restart or the job fails.
fn respond_to_hang(job: &Outline, budget: &Budget) -> Response {
    if roles_with_programs(job).any(|role| job.never_retries(role)) {
        Response::fail(Reason::Stalled)
    } else if budget.retries == 0 {
        Response::fail(Reason::BackoffLimitExceeded)
    } else {
        Response::RestartJob(Cost::Retry)
    }
}

/// Puts off a retry or a failure that another trainer's fault may yet turn out to have caused.
fn defer_if_peer_may_be_cause(
    pass: &Pass,
    members: &Members,
    incident: &Incident,
    link: Link,
    response: Response,
) -> Response {
    let job = pass.job;
    let may_be_excused = if root_cause::takes_all_down(pass, incident) {
        // A hung program that a liveness probe kills may have been waiting for a lost peer.
        !incident.ending.is_disruption() && !incident.ending.is_success()
    } else {
        incident.is_trainer_crash()
    };
    let check = PeerCheck::after(pass, incident, findings::has_lost_peer(pass, incident));
    if !may_be_excused || link != Link::Unrelated || !check.is_needed(members) {
        return response;
    }
    let has_own_error = findings::of(pass, incident) == Some(CauseKind::Error);
    match response {
        Response::Fail { .. } if !check.is_over(pass, members) => Response::AwaitPeers,
        // Once the pods are deleted, the exit that came first can no longer be judged.
        Response::RestartJob(_) if check.lost_peer && cause_matters(job) && !check.is_over(pass, members) => {
            Response::AwaitPeers
        }
        // Supervisors report at once, so the trainer that failed first may be a moment behind those that it took down.
        Response::RestartJob(_) if check.lost_peer && incident.pod.is_held && check.is_new(pass) => {
            Response::AwaitPeers
        }
        Response::RestartJob(Cost::Retry) if failure_rules::are_disruptions_free(job) => {
            Response::RestartJob(Cost::Undecided)
        }
        Response::Replace(Cost::Retry) if !has_own_error => Response::Replace(Cost::Undecided),
        Response::CountRestarts {
            earlier,
            last: Cost::Retry,
        } if !has_own_error => Response::CountRestarts {
            earlier,
            last: Cost::Undecided,
        },
        response => response,
    }
}

/// Two trainers that have each lost a peer show that the job is coupled, but its restart would hide that peer's exit.
fn must_await_cause(pass: &Pass, members: &Members, fault: &FaultState, incident: &Incident, link: Link) -> bool {
    link == Link::Consequence
        && fault.is_uncounted()
        && fault.open.as_ref().is_some_and(|fault| fault.lost_peer)
        && fault.shows_coupling(pass, incident, link)
        && cause_matters(pass.job)
        && !PeerCheck::after(pass, incident, true).is_over(pass, members)
}

/// Whether a trainer's own failure could lead to anything but one more retry.
fn cause_matters(job: &Outline) -> bool {
    let is_strict = |role| job.never_retries(role) || role.restart_policy == RestartPolicy::ExitCode;
    !job.policy.failure_rules().is_empty() || roles_with_programs(job).any(is_strict)
}

/// Hosts only idle, so the program's errors are never theirs.
fn roles_with_programs(job: &Outline) -> impl Iterator<Item = &Role> {
    job.trainer_roles().filter(|role| !role.profile.is_host)
}

/// Whether the job can still succeed without this replica, and is meant to try.
fn is_dispensable(pass: &Pass, incident: &Incident, budget: &Budget) -> bool {
    let (job, role) = (pass.job, incident.role);
    let failed = pass.ledger().count_failed(&role.name) + budget.abandoned_workers;
    let is_spare_worker = role.profile.is_worker && !success::decides(job, incident.replica) && failed + 1 < role.count;
    role.profile.is_helper || (is_spare_worker && job.framework.tolerates_failed_workers() && !pass.restarts_as_whole())
}
