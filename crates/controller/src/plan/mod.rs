//! The planner: a pure function from what is observed to what should be done.
//!
//! It has five phases, each in a folder. A phase may use the earlier ones and the files beside this one, and never a
//! later one. [`run_phases`] shows what each takes and returns.

mod action;
mod barrier;
mod children;
mod follow_up;
mod job_record;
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
pub use job_record::Recovery;
pub use report::{Urgency, seconds_of_recovery};

use crate::child_type::Additions;
use crate::children::Child;
use crate::cluster::LinePosition;
use crate::event::Event;
use crate::observe::{Observed, Rival};
use crate::time::Moment;
use follow_up::{FollowUp, MustAsk};
use pass::Pass;
use tfjob_api::Outline;
use tfjob_api::status::JobStatus;

/// What to do about one job. An urgent status is written first, and if that fails, nothing else happens.
#[derive(Debug, Default)]
pub struct Plan {
    pub status: JobStatus,
    pub urgency: Urgency,
    /// These are sent once the status is written.
    pub events: Vec<Event>,
    /// Whether one of those events tells of the pods that this plan deletes.
    pub mentions_pod_deletions: bool,
    /// The restarts and disruptions that the status newly counts.
    pub recoveries: Vec<(Recovery, i32)>,
    /// Whether this plan begins to replace pods. The kubelet's restarts of containers do not count.
    pub replaces_pods: bool,

    pub actions: Vec<Action>,
    /// Admission can make creations very slow, so they are sent as a batch that runs beside later passes.
    pub creations: Vec<Child>,
    pub additions: Additions,
    /// Whether that batch waits ahead of its namespace's other batches, or behind them.
    pub position: LinePosition,
    /// Whether the rest of an earlier plan's batch must not be sent.
    pub cancels_batch: bool,
    /// The job's claim to a quota or a name that it waits for, and that other jobs in its namespace may want too.
    pub rival: Option<Rival>,

    pub wake_at: Option<Moment>,
    /// Whether the job cannot be planned until the questions are answered, or the timer has fired.
    pub only_asks: bool,
    /// Whether the status has all that it needs from the logs that were read, and the stacks that were taken.
    pub drops_failure_logs: bool,
    /// Whether the answers to the job's lookups are still needed.
    pub uses_lookups: bool,
    /// The UIDs of deleted pods that the status accounts for, and that the cache can therefore drop.
    pub forget: Vec<String>,
}

pub fn plan(job: &Outline, observed: &Observed, now: Moment) -> Plan {
    let pass = Pass::new(job, observed, now);
    if job.policy.is_managed_elsewhere() || observed.meta.deleting {
        return leave_alone(&pass);
    }
    run_phases(pass).unwrap_or_else(|MustAsk(follow_up)| {
        let plan = Plan {
            status: observed.status.clone(),
            only_asks: true,
            ..Plan::default()
        };
        plan.with(follow_up, now)
    })
}

fn run_phases(mut pass: Pass) -> Result<Plan, MustAsk> {
    let sorted = sort::sort(&pass)?;
    let members = &sorted.members;
    pass.record.ledger = sorted.ledger;
    let judgement = judge::judge(&pass, members)?;
    record::record(&mut pass, members, &judgement);
    let changes = children::changes(&pass, members, &judgement.decision);
    let report = report::report(&pass, members, &judgement.decision, &changes);

    let plan = Plan {
        urgency: Urgency::of(pass.job, pass.observed, &report.status),
        status: report.status,
        events: report.events,
        mentions_pod_deletions: report.mentions_pod_deletions,
        forget: report.forget,
        recoveries: pass.record.new_recoveries.clone(),
        replaces_pods: pass.record.replaces_pods,
        drops_failure_logs: pass.record.has_used_failure_logs,
        actions: changes.actions,
        creations: changes.creations,
        additions: changes.additions,
        position: changes.position,
        cancels_batch: changes.cancels_batch,
        rival: changes.rival,
        ..Plan::default()
    };
    let follow_ups = [
        sorted.follow_up,
        judgement.follow_up,
        changes.follow_up,
        report.follow_up,
    ];
    Ok(plan.with(FollowUp::from_iter(follow_ups), pass.now))
}

/// A job that is being deleted, or that another controller manages, gets no status and no new children.
fn leave_alone(pass: &Pass) -> Plan {
    let gone = pass.observed.pods.iter().filter(|pod| pod.gone);
    let plan = Plan {
        status: pass.observed.status.clone(),
        actions: children::evict_deleted_job(pass)
            .into_iter()
            .chain(children::orders::release_all(pass))
            .collect(),
        cancels_batch: true,
        forget: gone.map(|pod| pod.uid.clone()).collect(),
        ..Plan::default()
    };
    plan.with(lost_nodes::timers(pass), pass.now)
}

impl Plan {
    fn with(mut self, follow_up: FollowUp, now: Moment) -> Self {
        self.actions.extend(follow_up.questions.into_iter().map(Action::Ask));
        self.wake_at = follow_up.timers.into_iter().filter(|time| *time > now).min();
        self.uses_lookups = follow_up.uses_lookups;
        self
    }
}
