//! What a Workload's status says, and the changes that the job's controller must make to it.

use crate::child_type::Placement;
use crate::object::decode;
use crate::observe::ChildObject;
use crate::time::{Moment, moment, stamp};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Condition;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::collections::BTreeMap;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    conditions: Vec<Condition>,
    pub(super) admission: Option<Admission>,
    pub(super) admission_checks: Vec<Check>,
    accumulated_past_execution_time_seconds: i64,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Admission {
    pub cluster_queue: String,
    pub pod_set_assignments: Vec<Assignment>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Assignment {
    pub name: String,
    /// The name of the flavor for each resource.
    pub flavors: BTreeMap<String, String>,
    pub topology_assignment: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Check {
    name: String,
    state: String,
    message: String,
    pub pod_set_updates: Vec<Update>,
}

#[derive(Deserialize)]
pub(super) struct Update {
    pub name: String,
    #[serde(flatten)]
    pub placement: Placement,
}

impl Status {
    pub fn of(workload: &ChildObject) -> serde_json::Result<Self> {
        decode(&workload.status)
    }

    fn condition(&self, type_: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.type_ == type_)
    }

    fn true_condition(&self, type_: &str) -> Option<&Condition> {
        self.condition(type_).filter(|condition| condition.status == "True")
    }

    pub fn is_finished(&self) -> bool {
        self.true_condition("Finished").is_some()
    }

    pub fn is_evicted(&self) -> bool {
        self.true_condition("Evicted").is_some() && !self.is_finished()
    }

    /// Whether the job's pods may run. `Admitted` stays true during an eviction, until the quota is released.
    pub fn lets_pods_run(&self) -> bool {
        self.true_condition("Admitted").is_some()
            && self.admission.is_some()
            && self.true_condition("Evicted").is_none()
            && !self.is_finished()
    }

    /// Kueue's own words for why the job waits.
    pub fn explanation(&self) -> Vec<String> {
        let mut parts = Vec::from_iter(
            self.true_condition("Evicted")
                .map(|eviction| format!("evicted ({}): {}", eviction.reason, eviction.message)),
        );
        match self.condition("QuotaReserved") {
            Some(reserved) if reserved.status == "True" => {
                let open = self.admission_checks.iter().filter(|check| check.state != "Ready");
                parts.extend(
                    open.map(|check| format!("admission check {} is {} {}", check.name, check.state, check.message)),
                );
            }
            Some(reserved) if parts.iter().all(|part| !part.ends_with(&reserved.message)) => {
                parts.push(reserved.message.clone())
            }
            _ => {}
        }
        parts
    }

    /// Returns the patch that releases an evicted Workload's quota. The Workload that preempted it waits until then.
    pub fn release(mut self, now: Moment) -> Option<Value> {
        let eviction = self
            .true_condition("Evicted")
            .filter(|_| self.admission.is_some())?
            .clone();
        let ran = self
            .true_condition("Admitted")
            .map_or(0, |admitted| (now - moment(&admitted.last_transition_time)).max(0));
        // After any other eviction, Kueue requeues the Workload itself, after a delay or once the cause is resolved.
        let requeues = ["Preempted", "NodeFailures"].contains(&eviction.reason.as_str());
        self.set("QuotaReserved", false, "Pending", &eviction.message, now);
        self.set(
            "Admitted",
            false,
            "NoReservation",
            "The workload has no reservation",
            now,
        );
        self.set("Requeued", requeues, &eviction.reason, &eviction.message, now);
        self.set(
            "PodsReady",
            false,
            "WaitForStart",
            "Not all pods are ready or succeeded",
            now,
        );
        let total = self.accumulated_past_execution_time_seconds.saturating_add(ran);
        Some(json!({"admission": null, "conditions": self.conditions, "accumulatedPastExecutionTimeSeconds": total}))
    }

    /// Returns the patch for `PodsReady`. Kueue evicts a Workload whose pods take too long to start or recover.
    pub fn report_readiness(mut self, is_ready: bool, now: Moment) -> Option<Value> {
        let is_recovering = self
            .condition("PodsReady")
            .is_some_and(|ready| ready.reason == "WaitForRecovery");
        let (reason, message) = match (self.true_condition("PodsReady").is_some(), is_ready) {
            (false, true) if is_recovering => ("Recovered", "All pods are ready again"),
            (false, true) => ("Started", "All pods are ready"),
            (true, false) => ("WaitForRecovery", "A pod has failed or was lost"),
            _ => return None,
        };
        self.set("PodsReady", is_ready, reason, message, now);
        Some(json!({"conditions": self.conditions}))
    }

    /// Returns the patch that marks the Workload as finished, which frees its quota permanently.
    pub fn finish(mut self, outcome: &str, now: Moment) -> Option<Value> {
        if self.is_finished() {
            return None;
        }
        self.set("Finished", true, outcome, "The job has ended", now);
        Some(json!({"conditions": self.conditions}))
    }

    fn set(&mut self, type_: &str, holds: bool, reason: &str, message: &str, now: Moment) {
        let observed_generation = self
            .conditions
            .iter()
            .filter_map(|condition| condition.observed_generation)
            .max();
        self.conditions.retain(|condition| condition.type_ != type_);
        self.conditions.push(Condition {
            type_: type_.into(),
            status: if holds { "True" } else { "False" }.into(),
            reason: reason.into(),
            message: message.into(),
            last_transition_time: stamp(now),
            observed_generation,
        });
    }
}
