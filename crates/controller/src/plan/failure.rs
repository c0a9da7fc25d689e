//! What each incident costs: nothing, a retry, a replica or the job.

use super::incident::{self, Incident, What, describe};
use super::roster::{self, Roster};
use super::{Pass, Reason, Report, Retry, backoff, success};
use crate::observed::Ending;
use crate::time::{Moment, moment};
use tfjob_api::{ExitCodeOperator, FailureAction, Job, PodFailureRule, RestartPolicy, Role};

/// A pod that fails this soon after another was probably taken down by it.
const PEER_SECONDS: i64 = 30;

#[derive(Clone, Debug, PartialEq)]
enum Response {
    Retry {
        is_free: bool,
    },
    /// The job goes on without this replica.
    Abandon,
    Fail(Reason),
}

/// Charges for new incidents and schedules replacements, or fails the job.
pub fn judge(pass: &mut Pass, roster: &Roster, horizon: Option<Moment>) -> Option<Report> {
    let job = pass.job;
    let incidents = incident::find(pass, roster, horizon);
    let (shared, own): (Vec<_>, Vec<_>) = incidents.iter().partition(|incident| takes_all_down(job, incident));
    // One fault takes its peers down, so it is judged once: by its disruption if it has one, else by its first exit.
    // A disruption may have no known time, so the horizon does not hide it.
    let all = if shared.is_empty() { Vec::new() } else { incident::find(pass, roster, None) };
    let disruption = all.iter().find(|incident| incident.is_disruption() && takes_all_down(job, incident));
    own.into_iter().chain(disruption.or(shared.first().copied())).find_map(|incident| settle(pass, incident))
}

/// Undoes this pass's counting of replacements. The kubelet's restarts have happened all the same.
pub fn withdraw_replacements(pass: &mut Pass) {
    pass.plan.retries.retain(|(retry, _)| *retry == Retry::Container);
    let counts = pass.plan.retries.iter().map(|(_, count)| *count);
    pass.plan.status.restarts = Some(counts.fold(pass.observed.status.restarts.unwrap_or(0), i32::saturating_add));
    pass.plan.status.disruptions = pass.observed.status.disruptions;
}

fn takes_all_down(job: &Job, incident: &Incident) -> bool {
    job.policy.restarts_whole_job()
        && incident.replica.set(job).role.is_trainer()
        && !matches!(incident.what, What::Crashed(_))
}

fn settle(pass: &mut Pass, incident: &Incident) -> Option<Report> {
    let (job, failure) = (pass.job, incident.failure(pass.job, pass.now));
    let mut response = respond(pass, incident);
    let count = if let What::Crashed(count) = incident.what { count } else { 1 };
    let spent = pass.plan.status.restarts.unwrap_or(0);
    let allowed = job.policy.backoff_limit.map_or(count, |limit| count.min(limit.saturating_sub(spent)).max(0));
    if let Response::Retry { is_free } = response {
        let retry = match incident.what {
            _ if is_free => Retry::Disruption,
            What::Crashed(_) => Retry::Container,
            _ if takes_all_down(job, incident) => Retry::Job,
            _ => Retry::Replica,
        };
        let status = &mut pass.plan.status;
        let (total, granted) = if is_free { (&mut status.disruptions, 1) } else { (&mut status.restarts, allowed) };
        *total = Some(total.unwrap_or(0).saturating_add(granted));
        pass.plan.retries.extend((granted > 0).then_some((retry, granted)));
        // A replica that went on to succeed before its crashes were seen keeps its success.
        if granted < count && !roster::is_done(&status.ledger, job, incident.replica) {
            response = Response::Fail(Reason::BackoffLimitExceeded);
        }
    }

    let (description, status) = (describe(&failure), &mut pass.plan.status);
    let follows_peer = status.last_failure.as_ref().is_some_and(|last| {
        let gap = failure.time.as_ref().zip(last.time.as_ref()).map(|(now, then)| moment(now) - moment(then));
        last.pod != failure.pod && gap.is_some_and(|gap| (0..PEER_SECONDS).contains(&gap))
    });
    let exit_code = failure.exit_code;
    if !follows_peer || matches!(response, Response::Fail(_)) || takes_all_down(job, incident) {
        status.last_failure = Some(failure);
    }
    if exit_code.is_some() && !pass.plan.events.iter().any(|event| event.reason == "ExitedWithCode") {
        pass.announce(false, "ExitedWithCode", &description);
    }

    let ledger = &mut pass.plan.status.ledger;
    match (response, &incident.what, incident.pod) {
        (Response::Fail(reason), ..) => {
            roster::add(&mut ledger.failed, job, incident.replica);
            let message = match (&reason, job.policy.backoff_limit) {
                (Reason::BackoffLimitExceeded, Some(limit)) => {
                    format!("it reached its backoff limit of {limit}; {description}")
                }
                (Reason::PodFailurePolicy, _) => format!("a FailJob rule matched; {description}"),
                _ => description,
            };
            return Some(Report::failed(reason, message));
        }
        (Response::Abandon, ..) => roster::add(&mut ledger.failed, job, incident.replica),
        (_, What::Crashed(_), Some(pod)) => drop(ledger.charged.insert(pod.uid.clone(), pod.crashes)),
        (_, _, pod) => {
            ledger.retired.extend(pod.map(|pod| pod.uid.clone()));
            roster::remove(&mut ledger.seen, job, incident.replica);
            backoff::delay_replacement(pass, pod);
            if takes_all_down(job, incident) {
                pass.begin_attempt();
            }
        }
    }
    None
}

fn respond(pass: &Pass, incident: &Incident) -> Response {
    let (job, set) = (pass.job, incident.replica.set(pass.job));
    let charged = Response::Retry { is_free: false };
    if matches!(incident.what, What::Crashed(_)) {
        return charged;
    }
    match job.policy.failure_rules().iter().find(|rule| matches(rule, incident)).map(|rule| &rule.action) {
        Some(FailureAction::FailJob) => return Response::Fail(Reason::PodFailurePolicy),
        Some(FailureAction::Ignore) => return Response::Retry { is_free: true },
        Some(FailureAction::Count) => return charged,
        _ if incident.is_disruption() => return Response::Retry { is_free: true },
        _ => {}
    }
    match set.restart_policy {
        RestartPolicy::ExitCode if incident.is_own_verdict() => Response::Fail(Reason::ReplicaFailed),
        RestartPolicy::Never if !takes_all_down(job, incident) => {
            if is_dispensable(pass, incident) {
                Response::Abandon
            } else {
                Response::Fail(Reason::ReplicaFailed)
            }
        }
        _ => charged,
    }
}

/// Whether the job can still succeed without this replica, and is meant to try.
fn is_dispensable(pass: &Pass, incident: &Incident) -> bool {
    let (job, set) = (pass.job, incident.replica.set(pass.job));
    let failed = pass.plan.status.ledger.failed.get(set.role.as_str()).map_or(0, |failed| failed.0.len());
    let is_spare_worker =
        set.role == Role::Worker && !success::decides(job, incident.replica) && failed + 1 < set.count as usize;
    set.role.is_helper() || (is_spare_worker && job.framework.spares_failed_workers())
}

fn matches(rule: &PodFailureRule, incident: &Incident) -> bool {
    if let (Some(codes), What::Ended(Ending::Exited { failures, .. })) = (&rule.on_exit_codes, &incident.what) {
        let mut exits =
            failures.iter().filter(|exit| codes.container_name.as_ref().is_none_or(|name| *name == exit.container));
        return exits.any(|exit| codes.values.contains(&exit.code) == (codes.operator == ExitCodeOperator::In));
    }
    rule.on_pod_conditions.iter().any(|wanted| {
        match (wanted.type_.as_str(), wanted.status.as_deref().unwrap_or("True")) {
            ("DisruptionTarget", "True") => incident.is_disruption(),
            wanted => incident
                .pod
                .is_some_and(|pod| pod.conditions.iter().any(|(type_, status)| (&**type_, &**status) == wanted)),
        }
    })
}
