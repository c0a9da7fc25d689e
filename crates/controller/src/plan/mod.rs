//! The planner: a pure function from what is observed to what should be done. Each rule has a file.
//!
//! It sorts the pods, judges their exits, and takes one decision. Only then does it derive children, status and events.

mod action;
mod children;
mod judge;
mod kueue_state;
mod ledger;
mod lookups;
mod lost_nodes;
mod pass;
mod record;
mod report;
mod sort;

#[cfg(test)]
mod tests;

pub use action::{Action, PARALLEL, Question};
pub use children::create::LinePosition;
pub use report::time_spent::seconds_of_recovery;
pub use report::urgency::Urgency;

use crate::child_type::Additions;
use crate::event::Event;
use crate::observe::{Observed, Rival};
use crate::resource::Resource;
use crate::time::Moment;
use children::{cleanup, create, enqueue, force_delete, hosts, suspension, ttl, upkeep, workload};
use judge::decision::Decision;
use judge::{deadlines, decision, edits, gangs, last_report, logs, peers, rivals, stall, success};
use pass::Pass;
use record::{history, results, retries};
use report::{conditions, counts, time_spent, urgency, waiting};
use sort::members::Members;
use sort::{exit_check, search};
use tfjob_api::Outline;
use tfjob_api::status::{JobStatus, Reason, State};

/// A status that the actions depend on is written first. If that fails, nothing else happens.
#[derive(Debug, Default)]
pub struct Plan {
    pub status: JobStatus,
    pub urgency: Urgency,
    pub actions: Vec<Action>,
    /// Admission can make creations very slow, so they go on beside later passes.
    pub creations: Vec<crate::children::Child>,
    /// Announced once the status is written.
    pub events: Vec<Event>,
    /// Whether one of those tells of the pods that this plan deletes.
    pub mentions_pod_deletions: bool,
    /// The retries that the status newly counts.
    pub retries: Vec<(Retry, i32)>,
    /// Whether this plan begins to replace pods. The kubelet's restarts of containers are no such thing.
    pub replaces_pods: bool,
    pub position: LinePosition,
    /// What the job waits for that others in its namespace may want too.
    pub rival: Option<Rival>,
    /// Whether the job cannot be planned until the actions have been answered, or the timer has fired.
    pub only_asks: bool,
    /// Whether creations that an earlier plan asked for must not be sent any more.
    pub cancels_batch: bool,
    /// Whether the status has all that it needs of the logs that were read.
    pub drops_failure_logs: bool,
    /// Whether the answers to the job's look-ups are still needed.
    pub uses_lookups: bool,
    /// The UIDs of departed pods that the status accounts for.
    pub forget: Vec<String>,
    pub wake_at: Option<Moment>,
    pub additions: Additions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Container,
    Replica,
    Job,
    Disruption,
}

/// The state that a pass leaves the job in, and why it waits or ended.
struct Report {
    state: State,
    why: Option<Why>,
}

/// A reason, and its message.
type Why = (Reason, String);

pub fn plan(job: &Outline, observed: &Observed, now: Moment) -> Plan {
    let mut pass = Pass::new(job, observed, now);
    if job.policy.is_managed_elsewhere() || observed.meta.deleting {
        pass.plan.forget = observed
            .pods
            .iter()
            .filter(|pod| pod.gone)
            .map(|pod| pod.uid.clone())
            .collect();
        pass.plan.cancels_batch = true;
        workload::evict_if_deleted(&mut pass);
        return pass.into_plan();
    }
    let members = Members::sort(&pass);
    let searches = search::actions(&pass, &members);
    if !searches.is_empty() {
        return pass.ask_first(searches);
    }

    if !pass.is_finished() {
        if let Some(question) = enqueue::ask_if_installed(&mut pass) {
            return pass.ask_first(vec![question]);
        }
        enqueue::remember(&mut pass);
        results::pods(&mut pass, &members);
        peers::count_restart(&mut pass);
        let (rulings, decision) = decision::take(&pass, &members);
        if let Some(action) = logs::next_step(&pass, &members, &rulings) {
            return pass.ask_first(vec![action]);
        }
        if decision.ends_job() && last_report::is_awaited(&pass, &members) {
            return pass.ask_first(Vec::new());
        }
        retries::commit(&mut pass, &rulings);
        if decision.ends_job() {
            retries::charge_open_fault(&mut pass);
        } else {
            peers::follow_doubts(&mut pass, &members, &rulings);
        }
        history::note_kills(&mut pass);
        stall::check_stall(&mut pass, &members, &rulings);
        let report = commit(&mut pass, &members, decision);
        conditions::report(&mut pass, report);
        time_spent::update(&mut pass);
    }
    // A job that Kubeflow's operator finished keeps its counts.
    if pass.plan.status.observed_generation.is_some() {
        exit_check::ask(&mut pass, &members);
        if pass.is_finished() {
            results::late_results(&mut pass, &members);
        }
    }
    if pass.is_finished() {
        clear_away(&mut pass, &members);
    }
    workload::sync_workload(&mut pass, &members);
    force_delete::stuck_pods(&mut pass);
    counts::update(&mut pass);
    results::close(&mut pass);
    pass.plan.cancels_batch = create::is_obsolete(&pass);
    pass.plan.urgency = urgency::of(job, observed, &pass.plan.status);
    pass.into_plan()
}

fn commit(pass: &mut Pass, members: &Members, decision: Decision) -> Report {
    match decision {
        Decision::Succeed { decided } => success::conclude(pass, members, decided),
        Decision::Fail(why) => Report {
            state: State::Failed,
            why: Some(why),
        },
        Decision::Suspend => suspension::hold(pass),
        Decision::Wait(why) => run(pass, members, Some(why)),
        Decision::Yield(why) => {
            rivals::give_way(pass);
            let report = run(pass, members, Some(why));
            waiting::as_not_running(report)
        }
        Decision::Run => {
            edits::follow(pass, members);
            gangs::restart_if_stuck(pass, members);
            run(pass, members, None)
        }
    }
}

/// Keeps the job going. While there is something to wait for, no pod is created.
fn run(pass: &mut Pass, members: &Members, wait: Option<Why>) -> Report {
    for pod in pass.present_pods() {
        if ledger::is_retired(pass.ledger(), pod) {
            pass.delete_pod(pod);
        }
    }
    // A spec that cannot be built says nothing of what the job needs.
    if pass.job.unbuildable.is_none() {
        hosts::guide(pass, members);
        upkeep::follow_spec(pass);
        hosts::tell_chief(pass, members);
    }
    let blocker = wait.or_else(|| create::start_missing(pass, members));
    deadlines::start_clocks(pass, members, blocker.as_ref());
    pass.plan.rival = rivals::claim(pass, members).map(|(_, claim)| claim);
    let report = waiting::explain(pass, members, blocker);
    if pass.plan.rival.is_some() && pass.restarts_as_whole() {
        waiting::as_not_running(report)
    } else {
        report
    }
}

fn clear_away(pass: &mut Pass, members: &Members) {
    let ended = ttl::end_time(pass);
    if ttl::has_expired(pass, ended) {
        pass.delete(Resource::job(pass.job.kind), &pass.job.name, &pass.observed.meta.uid);
    } else {
        cleanup::after_end(pass, members, ended);
    }
}
