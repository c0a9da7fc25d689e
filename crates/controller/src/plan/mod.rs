//! The planner: a pure function from what is observed to what should be done. Each rule has a file.

mod backoff;
mod cleanup;
mod conditions;
mod counts;
mod deadlines;
mod failure;
mod incident;
mod launch;
mod reason;
mod roster;
mod success;
mod suspension;
#[cfg(test)]
mod tests;
mod urgency;
mod waiting;

pub use urgency::Urgency;

use crate::children::Child;
use crate::cluster::{Event, Resource};
use crate::observed::{Observed, Pod};
use crate::time::{Moment, moment};
use reason::Reason;
use roster::Roster;
use serde_json::Value;
use tfjob_api::Job;
use tfjob_api::status::{JobStatus, State};

/// A status that the actions depend on is written first. If that fails, nothing else happens.
#[derive(Debug, Default)]
pub struct Plan {
    pub status: JobStatus,
    pub urgency: Urgency,
    pub actions: Vec<Action>,
    /// Announced once the status is written.
    pub events: Vec<Event>,
    /// The retries that the status newly counts.
    pub retries: Vec<(Retry, i32)>,
    /// The UIDs of departed pods that the status accounts for.
    pub forget: Vec<String>,
    pub wake_at: Option<Moment>,
}

impl Plan {
    /// Whether this plan begins to replace pods. The kubelet's restarts of containers are no such thing.
    pub fn replaces_pods(&self) -> bool {
        self.retries.iter().any(|(retry, _)| *retry != Retry::Container)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Create(Child),
    Update {
        resource: Resource,
        patch: Value,
    },
    Delete {
        resource: Resource,
        name: String,
        uid: String,
        force: bool,
    },
    /// Deletes these Services, which are all that the job has, with one request.
    DeleteServices {
        uids: Vec<String>,
    },
    /// Asks why a pod has no sandbox.
    Diagnose {
        pod_uid: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    Container,
    Replica,
    Job,
    Disruption,
}

pub fn plan(job: &Job, observed: &Observed, now: Moment) -> Plan {
    let mut pass = Pass { job, observed, now, plan: Plan { status: observed.status.clone(), ..Plan::default() } };
    if job.policy.is_managed_elsewhere() || observed.header.deleting {
        pass.plan.forget = observed.pods.iter().filter(|pod| pod.gone).map(|pod| pod.uid.clone()).collect();
        return pass.plan;
    }
    let roster = Roster::sort(job, observed, now);
    if !observed.status.state().is_some_and(State::is_final) {
        roster.record(&mut pass);
        let report = advance(&mut pass, &roster);
        conditions::report(&mut pass, report);
    } else if observed.status.observed_generation.is_some() {
        roster.record_successes(&mut pass);
    }
    if pass.is_finished() {
        pass.plan.actions.clear();
        cleanup::finished(&mut pass, &roster);
    }
    cleanup::force_stuck_pods(&mut pass);
    counts::update(&mut pass);
    roster.close(&mut pass);
    pass.plan.urgency = urgency::of(job, observed, &pass.plan.status);
    pass.plan
}

/// Takes an unfinished job one step further.
fn advance(pass: &mut Pass, roster: &Roster) -> Report {
    if let Some(decided) = pass.plan.status.ledger.decided_time.as_ref().map(moment) {
        return success::conclude(pass, roster, decided);
    }
    // Events are judged in the order in which they happened, and none after one whose meaning is still open.
    let succeeded = success::time(pass, roster).filter(|time| roster.settling.is_none_or(|open| *time <= open));
    let horizon = succeeded.or(roster.settling);
    let attempt = pass.plan.status.ledger.attempt;
    if !pass.job.policy.is_suspended()
        && let Some(failed) = failure::judge(pass, roster, horizon).or_else(|| deadlines::check(pass, roster, horizon))
    {
        return failed;
    }
    if let Some(time) = succeeded.filter(|_| pass.plan.status.ledger.attempt == attempt) {
        // Nothing is replaced any more, so what was just counted as a retry is not one.
        failure::withdraw_replacements(pass);
        return success::conclude(pass, roster, time.min(pass.now));
    }
    if let Some(fault) = pass.job.unbuildable().filter(|_| pass.present_pods().next().is_none()) {
        return Report::failed(Reason::InvalidSpec, fault.to_string());
    }
    if pass.job.policy.is_suspended() && roster.settling.is_none() {
        return suspension::hold(pass);
    }
    cleanup::unwanted(pass);
    let hindrance = launch::start_missing(pass, roster);
    deadlines::wind(pass, roster, hindrance.as_ref());
    match hindrance {
        Some((Reason::InvalidTemplate, message)) => Report::failed(Reason::InvalidTemplate, message),
        hindrance => waiting::explain(pass, roster, hindrance),
    }
}

/// One call of the planner: its inputs, and the plan so far.
struct Pass<'a> {
    job: &'a Job,
    observed: &'a Observed,
    now: Moment,
    plan: Plan,
}

/// The state that a pass leaves the job in, and why it waits or ended.
struct Report {
    state: State,
    why: Option<(Reason, String)>,
}

impl Report {
    fn failed(reason: Reason, message: String) -> Self {
        Self { state: State::Failed, why: Some((reason, message)) }
    }
}

impl<'a> Pass<'a> {
    fn is_finished(&self) -> bool {
        self.plan.status.state().is_some_and(State::is_final)
    }

    fn present_pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.observed.pods.iter().map(|pod| &**pod).filter(|pod| !pod.gone)
    }

    /// Whether `time` has come. If not, the job is planned again when it does.
    fn has_reached(&mut self, time: Moment) -> bool {
        if self.now < time {
            self.plan.wake_at = Some(self.plan.wake_at.map_or(time, |earlier| earlier.min(time)));
        }
        self.now >= time
    }

    fn announce(&mut self, is_warning: bool, reason: impl Into<String>, message: impl Into<String>) {
        self.plan.events.push(Event { is_warning, reason: reason.into(), message: message.into() });
    }

    fn delete(&mut self, resource: Resource, name: &str, uid: &str) {
        self.plan.actions.push(Action::Delete { resource, name: name.into(), uid: uid.into(), force: false });
    }

    fn delete_pod(&mut self, pod: &Pod) {
        if !pod.deleting {
            self.delete(Resource::Pod, &pod.name, &pod.uid);
        }
    }

    /// Writes off every present pod, by starting an attempt that none of them belongs to.
    fn begin_attempt(&mut self) {
        let ledger = &mut self.plan.status.ledger;
        let highest = self.observed.pods.iter().map(|pod| pod.attempt).fold(ledger.attempt, u32::max);
        ledger.attempt = highest.saturating_add(1);
        ledger.seen.clear();
        ledger.failed.clear();
        (ledger.started, ledger.due_time) = (false, None);
        if self.job.policy.restarts_whole_job() {
            ledger.succeeded.clear();
        }
    }
}
