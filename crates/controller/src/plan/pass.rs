//! One call of the planner: its inputs, and the plan so far.

use super::kueue_state::KueueState;
use super::{Action, Plan};
use crate::event::Event;
use crate::observe::{ChildObject, Observed, Pod};
use crate::plan::Question;
use crate::resource::Resource;
use crate::time::Moment;
use std::cell::Cell;
use tfjob_api::Outline;
use tfjob_api::status::{Ledger, State};

pub struct Pass<'a> {
    pub job: &'a Outline,
    pub observed: &'a Observed,
    pub now: Moment,
    pub kueue: KueueState<'a>,
    pub plan: Plan,
    wake_at: Cell<Option<Moment>>,
}

impl<'a> Pass<'a> {
    pub fn new(job: &'a Outline, observed: &'a Observed, now: Moment) -> Self {
        let plan = Plan {
            status: observed.status.clone(),
            ..Plan::default()
        };
        Self {
            job,
            observed,
            now,
            kueue: KueueState::of(job, observed),
            plan,
            wake_at: Cell::new(None),
        }
    }

    pub fn into_plan(self) -> Plan {
        Plan {
            wake_at: self.wake_at.get(),
            ..self.plan
        }
    }

    /// A plan that only learns something, without which the job cannot be planned.
    pub fn ask_first(self, actions: Vec<Action>) -> Plan {
        Plan {
            status: self.observed.status.clone(),
            actions,
            only_asks: true,
            wake_at: self.wake_at.get(),
            ..Plan::default()
        }
    }

    pub fn ledger(&self) -> &Ledger {
        &self.plan.status.ledger
    }

    pub fn restarts_as_whole(&self) -> bool {
        self.job.restarts_as_whole(self.ledger())
    }

    /// Whether the job may have no pods, by its author's wish or its queue's.
    pub fn is_suspended_or_queued(&self) -> bool {
        self.job.policy.is_suspended() || self.kueue.forbids_pods()
    }

    pub fn is_finished(&self) -> bool {
        self.plan.status.state().is_some_and(State::is_final)
    }

    pub fn present_pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.observed.pods.iter().map(|pod| &**pod).filter(|pod| !pod.gone)
    }

    pub fn child_objects(&self, resource: Resource) -> impl Iterator<Item = &'a ChildObject> + use<'a> {
        self.observed
            .child_objects
            .iter()
            .map(|object| &**object)
            .filter(move |object| object.resource == resource)
    }

    /// Has the job planned again at `time`, if not before.
    pub fn wake_at(&self, time: Moment) {
        self.wake_at
            .set(Some(self.wake_at.get().map_or(time, |earlier| earlier.min(time))));
    }

    /// Whether `time` has come. If not, the job is planned again when it does.
    pub fn has_reached(&self, time: Moment) -> bool {
        if self.now < time {
            self.wake_at(time);
        }
        self.now >= time
    }

    pub fn announce(&mut self, is_warning: bool, reason: impl Into<String>, message: impl Into<String>) {
        self.plan.events.push(Event {
            is_warning,
            reason: reason.into(),
            message: message.into(),
        });
    }

    pub fn delete(&mut self, resource: Resource, name: &str, uid: &str) {
        self.plan.actions.push(Action::Delete {
            resource,
            name: name.into(),
            uid: uid.into(),
            force: false,
        });
    }

    pub fn probe(&mut self, pod: &Pod, within_seconds: i64) {
        self.plan.actions.push(Action::Ask(Question::ProbeLog {
            name: pod.name.clone(),
            uid: pod.uid.clone(),
            within_seconds,
        }));
    }

    pub fn delete_pod(&mut self, pod: &Pod) {
        if !pod.deleting {
            self.delete(Resource::POD, &pod.name, &pod.uid);
        }
    }
}
