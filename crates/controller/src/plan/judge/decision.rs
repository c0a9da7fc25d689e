//! What the job does next. Every change of course is one of these decisions.

use super::gangs::{self, StuckGang};
use super::in_place::{self, Method};
use super::open_fault::FaultState;
use super::ruling::{Response, Ruling};
use super::{create_errors, deadlines, edits, failure, peers, responses, rivals, success};
use crate::plan::follow_up::FollowUp;
use crate::plan::pass::{Pass, Why};
use crate::plan::sort::Members;
use crate::time::{Moment, moment};
use tfjob_api::status::{Reason, State};

#[derive(Default)]
pub enum Decision {
    /// The job goes on, and gets the pods that it lacks. Single pods may be replaced.
    #[default]
    Run,
    /// The job goes on, but gets no new pod until something has been learned or corrected.
    Wait(Why),
    /// A new attempt begins for all of the job's replicas.
    Restart(RestartCause),
    /// The job has been restarting in place, and its programs now start.
    LiftBarrier,
    /// The job must have no pods, because it is suspended or waits in a queue.
    Suspend,
    /// The job gives up its pods and Services, so that another job can get all of its own.
    Yield(Why),
    /// The job's success became certain at this time, but the sidecars or the supervisor of a deciding pod still run.
    AwaitSidecars(Moment, Why),
    Succeed,
    Fail(Why),
    /// The job had ended before this pass.
    CleanUp,
}

pub enum RestartCause {
    /// A trainer failed, hung or was lost, and the others cannot go on without it. The last ruling says which.
    Fault(Method),
    /// A restart in place cannot be finished, for this reason, so its attempt gets new pods.
    BarrierGivenUp(String),
    /// The last ruling has shown that the trainers cannot do without each other.
    TrainersCoupled,
    /// The number of trainers was edited. The sizes are written as in the ledger.
    Resized {
        from: String,
        to: String,
    },
    StuckGang(StuckGang),
}

impl Decision {
    /// Whether nothing can change the job's outcome after this.
    pub fn settles_outcome(&self) -> bool {
        matches!(self, Self::AwaitSidecars(..) | Self::Succeed | Self::Fail(_))
    }

    pub fn restarts_in_place(&self) -> bool {
        matches!(self, Self::Restart(RestartCause::Fault(Method::InPlace { .. })))
    }

    /// Succeeded or Failed, if the job has ended in this pass or before it.
    pub fn outcome(&self, pass: &Pass) -> Option<State> {
        match self {
            Self::Succeed => Some(State::Succeeded),
            Self::Fail(_) => Some(State::Failed),
            _ => pass.stored_outcome(),
        }
    }
}

/// Returns the decision, the rulings that go with it, and the timers that it depends on.
///
/// The first of these that applies decides: a success from an earlier pass, a fault or deadline that fails the job, a
/// fault that concerns the whole job, a new success, what [`obstacle`] finds, giving way to another job, an edit or a
/// stuck gang that takes a restart, and the end of a barrier. A rule that can fail the job ahead of a new success must
/// therefore ignore whatever happened after `cutoff`.
pub fn take<'a>(pass: &Pass<'a>, members: &Members<'a>, fault: &FaultState) -> (Decision, Vec<Ruling<'a>>, FollowUp) {
    if let Some(decided) = pass.ledger().decided_time.as_ref().map(moment) {
        let (decision, timer) = succeed(pass, members, decided);
        return (decision, Vec::new(), timer);
    }
    // Incidents are judged in the order in which they happened. Those after the job's success do not count, and those
    // after an exit that cannot be judged yet must wait for it.
    let pending_exit = members.first_pending_exit;
    let succeeded = success::time(pass, members).filter(|time| pending_exit.is_none_or(|exit| !exit.precedes(*time)));
    let cutoff = succeeded.or(pending_exit);

    let mut rulings = Vec::new();
    if !pass.is_suspended_or_queued() {
        rulings = responses::rule_on_incidents(pass, members, fault, cutoff);
        if let Some(why) = fatal(pass, &rulings).or_else(|| deadlines::check(pass, members, cutoff)) {
            return (Decision::Fail(why), rulings, FollowUp::default());
        }
    }
    let (decision, timers) = if let Some(decision) = rulings.last().and_then(|last| for_whole_job(pass, members, last))
    {
        (decision, FollowUp::default())
    } else if succeeded.is_some() {
        // No pod is replaced any more, but the kubelet's restarts have happened and are still counted.
        rulings.retain(|ruling| !matches!(ruling.response, Response::Replace(_)));
        succeed(pass, members, pass.now)
    } else if let Some(decision) = obstacle(pass, members) {
        (decision, FollowUp::default())
    } else {
        let (must_yield, timers) = rivals::must_yield(pass, members);
        let decision = must_yield.map_or_else(|| run_or_restart(pass, members, &rulings), Decision::Yield);
        (decision, timers)
    };
    (decision, rulings, timers)
}

fn fatal(pass: &Pass, rulings: &[Ruling]) -> Option<Why> {
    let last = rulings.last()?;
    let Response::Fail { reason, .. } = &last.response else {
        return None;
    };
    let description = failure::describe(&failure::of(pass, &last.incident));
    let message = match (reason, pass.job.policy.backoff_limit) {
        (Reason::BackoffLimitExceeded, Some(limit)) => {
            format!("it reached its backoff limit of {limit}; {description}")
        }
        (Reason::PodFailurePolicy, _) => format!("a FailJob rule matched; {description}"),
        _ => description,
    };
    Some((reason.clone(), message))
}

fn for_whole_job(pass: &Pass, members: &Members, ruling: &Ruling) -> Option<Decision> {
    match ruling.response {
        Response::AwaitPeers => Some(Decision::Wait(peers::explain_wait(pass, &ruling.incident))),
        _ if ruling.shows_coupling => Some(Decision::Restart(RestartCause::TrainersCoupled)),
        Response::RestartJob(_) => Some(Decision::Restart(RestartCause::Fault(in_place::method(
            pass,
            members,
            &ruling.incident,
        )))),
        _ => None,
    }
}

fn succeed(pass: &Pass, members: &Members, decided: Moment) -> (Decision, FollowUp) {
    let grace = pass.job.policy.sidecar_grace();
    let grace_ends = decided.saturating_add(grace);
    match success::succeeded_deciders(pass.job, members).find(|member| member.pod.is_live()) {
        Some(member) if pass.now < grace_ends => {
            let pod = &member.pod.name;
            let why = match member.pod.has_live_supervisor() {
                true => (Reason::PodsStopping, format!("pod {pod} has succeeded, and is ending")),
                false => (
                    Reason::WaitingForSidecars,
                    format!("pod {pod} has succeeded; its sidecars get {grace} s to finish"),
                ),
            };
            (Decision::AwaitSidecars(decided, why), FollowUp::waking_at([grace_ends]))
        }
        _ => (Decision::Succeed, FollowUp::default()),
    }
}

/// Returns the decision for an invalid spec or template, a suspension, a queue, or an exit that cannot be verified.
fn obstacle(pass: &Pass, members: &Members) -> Option<Decision> {
    let is_held = pass.is_suspended_or_queued();
    match pass.invalid_spec() {
        Some(why) if pass.present_pods().next().is_none() => Some(Decision::Fail(why)),
        _ if is_held && members.first_pending_exit.is_none() => Some(Decision::Suspend),
        Some(why) => Some(Decision::Wait(why)),
        None if is_held => Some(Decision::Wait((
            Reason::PodsStopping,
            "a pod has just exited, and the job is suspended once that exit has been judged".into(),
        ))),
        None => create_errors::invalid_template(pass, members)
            .map(Decision::Fail)
            .or_else(|| unverified_exit(members).map(Decision::Wait)),
    }
}

fn unverified_exit(members: &Members) -> Option<Why> {
    members
        .iter()
        .filter(|member| member.is_exit_pending)
        .find_map(|member| {
            let (_, error) = member.pod.exit_check.as_ref()?.failure.as_ref()?;
            let pod = &member.pod.name;
            let message =
                format!("pod {pod} exited with 0, but its events, which would show a kill, cannot be read: {error}");
            Some((Reason::ExitUnverified, message))
        })
}

fn run_or_restart(pass: &Pass, members: &Members, rulings: &[Ruling]) -> Decision {
    let resized = edits::resize(pass).map(|(from, to)| RestartCause::Resized { from, to });
    let cause = resized.or_else(|| gangs::find_stuck(pass, members, rulings).map(RestartCause::StuckGang));
    let decision = cause
        .map(Decision::Restart)
        .or_else(|| in_place::at_barrier(pass, members));
    decision.unwrap_or_default()
}
