//! What each incident costs: nothing, a retry, a replica or the job. Nothing here changes the plan.

use crate::cause::Certainty;
use crate::gang::yunikorn;
use crate::plan::judge::failure_rules;
use crate::plan::judge::incident::{self, Incident};
use crate::plan::judge::logs;
use crate::plan::judge::open_fault::{self, Link};
use crate::plan::judge::peers;
use crate::plan::judge::root_cause;
use crate::plan::judge::stall;
use crate::plan::judge::success;
use crate::plan::{Members, Pass, Reason, ledger, lost_nodes};
use crate::time::When;
use tfjob_api::status::OpenFault;
use tfjob_api::{FailureAction, Outline, RestartPolicy};

pub struct Ruling<'a> {
    pub incident: Incident<'a>,
    pub response: Response,
    pub link: Link,
    /// Whether the job restarts as a whole, now and from now on.
    pub shows_coupling: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Response {
    /// The kubelet has restarted the container. This many of its restarts are charged, and then one more at this cost.
    Charge(i32, Cost),
    Replace(Cost),
    RestartJob(Cost),
    /// The job goes on without this replica.
    Abandon,
    /// The pod's node is unreachable, which explains its peers' crashes. The pod itself is left alone.
    NoteUnreachable,
    /// What the incident costs depends on what has become of the other trainers.
    AwaitPeers,
    /// The job fails, after this many of the kubelet's restarts that it could still afford.
    Fail {
        reason: Reason,
        charged: i32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cost {
    /// It is no retry, or is part of a fault that is counted by itself.
    Nothing,
    Free,
    Charged,
    /// Charged, unless another trainer turns out to have caused it.
    Undecided,
}

impl Response {
    pub fn cost(&self) -> Option<Cost> {
        match self {
            Self::Charge(_, cost) | Self::Replace(cost) | Self::RestartJob(cost) => Some(*cost),
            _ => None,
        }
    }
}

impl Ruling<'_> {
    pub fn restarts_job(&self) -> bool {
        self.shows_coupling || matches!(self.response, Response::RestartJob(_))
    }

    pub fn concerns_whole_job(&self) -> bool {
        self.restarts_job() || matches!(self.response, Response::AwaitPeers | Response::Fail { .. })
    }

    /// Whether there is more to it than a routine restart, or a crash that the open fault has caused.
    pub fn is_new_fault(&self) -> bool {
        let is_all_excused = self
            .incident
            .restarts
            .is_none_or(|new| new.crashes + new.disruptions == 1);
        self.incident.is_fault() && !(self.link == Link::Consequence && is_all_excused)
    }

    /// Brings the open fault up to date with this ruling. Returns whether it has displaced one whose retry is still owed.
    pub fn update_fault(&self, pass: &Pass, fault: &mut Option<OpenFault>) -> bool {
        let incident = &self.incident;
        if let Some(fault) = fault.as_mut().filter(|_| self.link == Link::Consequence) {
            ledger::remove(&mut fault.excused, pass.job, incident.replica);
        }
        let is_retried = self.response.cost().is_some() || self.response == Response::NoteUnreachable;
        // A pod that never ran took nobody down. Of one that vanished, that is unknown.
        let had_peers = incident.is_trainers(pass.job)
            && (incident.pod.started || incident.pod.gone)
            && pass.job.trainer_count() > 1;
        if !(self.link == Link::Cause || (self.is_new_fault() && is_retried && had_peers)) {
            return false;
        }
        let earlier = fault.take();
        let is_owed = self.link != Link::Cause
            && earlier
                .as_ref()
                .is_some_and(|earlier| earlier.uncounted_since.is_some());
        let is_uncounted = self.response.cost() == Some(Cost::Undecided);
        *fault = Some(open_fault::open(pass, earlier, incident, self.link, is_uncounted));
        is_owed
    }
}

/// What remains after the rulings so far.
struct Budget {
    retries: i32,
    abandoned_workers: usize,
}

/// Rules on the incidents before `cutoff`. A ruling that concerns the whole job is the last.
pub fn judge<'a>(pass: &Pass<'a>, members: &Members<'a>, cutoff: Option<When>) -> Vec<Ruling<'a>> {
    let job = pass.job;
    let mut fault = pass.ledger().fault.clone();
    let is_one_owed = fault.as_ref().is_some_and(|fault| fault.uncounted_since.is_some());
    let spent = pass
        .plan
        .status
        .restarts
        .unwrap_or(0)
        .saturating_add(is_one_owed.into());
    let retries = job
        .policy
        .backoff_limit
        .map_or(i32::MAX, |limit| limit.saturating_sub(spent).max(0));
    let mut budget = Budget {
        retries,
        abandoned_workers: 0,
    };

    let incidents = root_cause::in_order(pass, members, incident::find(pass, members), cutoff);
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
    let mut rulings = Vec::new();
    for incident in incidents {
        let link = open_fault::link(pass, members, fault.as_ref(), &incident);
        budget.retries = budget.retries.saturating_add((link == Link::Cause).into());
        let response = match incident.restarts {
            Some(restarts) => charge_restarts(
                pass,
                members,
                &incident,
                restarts.crashes - i32::from(link == Link::Consequence),
                &mut budget,
            ),
            None => respond(pass, members, &incident, link, &mut budget),
        };
        let response = if must_await_cause(pass, members, fault.as_ref(), &incident, link) {
            Response::AwaitPeers
        } else {
            weigh_peers(pass, members, &incident, link, response)
        };
        let goes_on = !matches!(response, Response::AwaitPeers | Response::Fail { .. });
        let shows_coupling = goes_on && open_fault::shows_coupling(pass, fault.as_ref(), &incident, link);
        let ruling = Ruling {
            incident,
            response,
            link,
            shows_coupling,
        };
        ruling.update_fault(pass, &mut fault);
        let is_last = ruling.concerns_whole_job();
        rulings.push(ruling);
        if is_last {
            break;
        }
    }
    rulings
}

fn charge_restarts(pass: &Pass, members: &Members, incident: &Incident, crashes: i32, budget: &mut Budget) -> Response {
    let is_free = crashes > 0 && open_fault::gave_up_on_late_peer(pass, members, incident);
    let crashes = crashes - i32::from(is_free);
    let charged = crashes.min(budget.retries);
    budget.retries -= charged;
    // A replica that went on to succeed before its crashes were seen keeps its success.
    if charged < crashes && !ledger::is_done(pass.ledger(), pass.job, incident.replica) {
        return Response::Fail {
            reason: Reason::BackoffLimitExceeded,
            charged,
        };
    }
    match (is_free, charged) {
        (true, _) => Response::Charge(charged, Cost::Free),
        (false, 0) => Response::Charge(0, Cost::Nothing),
        (false, _) => Response::Charge(charged - 1, Cost::Charged),
    }
}

fn respond(pass: &Pass, members: &Members, incident: &Incident, link: Link, budget: &mut Budget) -> Response {
    let job = pass.job;
    let role = incident.replica.role(job);
    if incident.ending.is_disruption() && incident.ending.reason == yunikorn::TIMED_OUT {
        return Response::RestartJob(Cost::Free);
    }
    let takes_all_down = root_cause::takes_all_down(pass, incident);
    if !takes_all_down && incident.pod.ending.is_none() && !lost_nodes::is_given_up(pass, incident.pod) {
        return Response::NoteUnreachable;
    }
    let fail = |reason| Response::Fail { reason, charged: 0 };
    let cost = match (failure_rules::action(job, incident), &role.restart_policy) {
        _ if link == Link::Consequence => Cost::Nothing,
        _ if open_fault::gave_up_on_late_peer(pass, members, incident) => Cost::Free,
        (Some(FailureAction::FailJob), _) => return fail(Reason::PodFailurePolicy),
        (Some(FailureAction::Ignore), _) => Cost::Free,
        (Some(FailureAction::Count), _) => Cost::Charged,
        _ if incident.ending.is_disruption() => Cost::Free,
        (_, RestartPolicy::ExitCode) if incident.ending.is_deliberate() => return fail(Reason::ReplicaFailed),
        _ if job.never_retries(role) => {
            if !is_dispensable(pass, incident, budget) {
                return fail(Reason::ReplicaFailed);
            }
            budget.abandoned_workers += usize::from(role.profile.is_worker);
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
    if takes_all_down {
        Response::RestartJob(cost)
    } else {
        Response::Replace(cost)
    }
}

/// A hang is a failure of every trainer, so they all restart or the job fails.
fn respond_to_hang(job: &Outline, budget: &Budget) -> Response {
    let retries = !job
        .trainer_roles()
        .any(|role| !role.profile.is_host && job.never_retries(role));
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

/// Puts off a charge or a failure that another trainer's fault may yet turn out to have caused.
fn weigh_peers(pass: &Pass, members: &Members, incident: &Incident, link: Link, response: Response) -> Response {
    let job = pass.job;
    let is_whole = root_cause::takes_all_down(pass, incident);
    let may_be_excused = if is_whole {
        // A hung program that a probe kills may have been waiting for a lost peer.
        !incident.ending.is_disruption() && !incident.ending.is_success()
    } else {
        incident.is_trainers_crash(job)
    };
    if !may_be_excused || link != Link::Unrelated {
        return response;
    }
    let finding = logs::finding(pass, incident);
    let check = peers::PeerCheck::about(pass, incident, finding == Some(Certainty::LostPeer));
    if !check.exists(pass, members) {
        return response;
    }
    let has_own_error = finding == Some(Certainty::Error);
    match response {
        Response::Fail { .. } if !check.is_over(pass, members) => Response::AwaitPeers,
        // Once the pods are deleted, the exit that came first can no longer be judged.
        Response::RestartJob(_) if check.lost_peer && may_fail_for_cause(job) && !check.is_over(pass, members) => {
            Response::AwaitPeers
        }
        Response::RestartJob(Cost::Charged) if failure_rules::are_disruptions_free(job) => {
            Response::RestartJob(Cost::Undecided)
        }
        Response::Replace(Cost::Charged) if !has_own_error => Response::Replace(Cost::Undecided),
        Response::Charge(earlier, Cost::Charged) if !has_own_error => Response::Charge(earlier, Cost::Undecided),
        response => response,
    }
}

/// Two trainers that have each lost a peer show that the job is coupled, but its restart would hide that peer's exit.
fn must_await_cause(
    pass: &Pass,
    members: &Members,
    fault: Option<&OpenFault>,
    incident: &Incident,
    link: Link,
) -> bool {
    link == Link::Consequence
        && fault.is_some_and(|fault| fault.lost_peer && fault.uncounted_since.is_some())
        && open_fault::shows_coupling(pass, fault, incident, link)
        && may_fail_for_cause(pass.job)
        && !peers::PeerCheck::about(pass, incident, true).is_over(pass, members)
}

/// Whether a trainer's own failure could be judged otherwise than as one more retry.
fn may_fail_for_cause(job: &Outline) -> bool {
    let is_strict = |role| job.never_retries(role) || role.restart_policy == RestartPolicy::ExitCode;
    !job.policy.failure_rules().is_empty() || job.trainer_roles().filter(|role| !role.profile.is_host).any(is_strict)
}

/// Whether the job can still succeed without this replica, and is meant to try.
fn is_dispensable(pass: &Pass, incident: &Incident, budget: &Budget) -> bool {
    let job = pass.job;
    let role = incident.replica.role(job);
    let failed = pass
        .ledger()
        .failed
        .get(role.name.as_str())
        .map_or(0, |failed| failed.0.len());
    let is_spare_worker = role.profile.is_worker
        && !success::decides(job, incident.replica)
        && failed + budget.abandoned_workers + 1 < role.count as usize;
    role.profile.is_helper || (is_spare_worker && job.framework.spares_failed_workers() && !pass.restarts_as_whole())
}
