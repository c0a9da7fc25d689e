//! What really happened, and the invariants that the controller's writes must keep.

use super::expectation::{Truth, is_success};
use crate::fakes::{FakePod, LOST};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use tfjob_api::Kind;
use tfjob_api::status::{FullStatus, State};

#[derive(Default)]
pub struct Oracle {
    pub violation: Option<String>,
    pub status: FullStatus,
    /// The keys of the ConfigMap of evidence.
    pub kept_logs: BTreeSet<String>,
    whole_job: bool,
    limit: Option<i64>,
    /// The names of pods whose success has been in status.
    recorded: BTreeSet<String>,
    /// The names of pods that finished their work.
    finished: BTreeSet<String>,
    /// Failed exits, by pod UID, or by attempt where the job restarts as a whole.
    failures: BTreeMap<String, i32>,
    /// What the cluster has disrupted, keyed likewise.
    disrupted: BTreeMap<String, i32>,
    hidden_reboots: i32,
    resizes: i32,
    /// Suspending and scaling write pods off unjudged.
    pub was_edited: bool,
}

impl Oracle {
    pub fn new(spec: &Value) -> Self {
        let policy = &spec["runPolicy"];
        Self {
            whole_job: policy["restartScope"] == "Job",
            limit: policy["backoffLimit"].as_i64(),
            ..Self::default()
        }
    }

    pub fn require(&mut self, holds: bool, rule: &str) {
        if !holds && self.violation.is_none() {
            self.violation = Some(format!("broken: {rule}\n{}", serde_json::json!(self.status)));
        }
    }

    fn blame(&self, pod: &FakePod) -> String {
        if self.whole_job {
            pod.attempt().to_string()
        } else {
            pod.uid.clone()
        }
    }

    /// A pod that `serves` is never meant to exit.
    pub fn on_ending(&mut self, pod: &FakePod, truth: Truth, serves: bool) {
        if truth == Truth::Disrupted {
            let count = self.disrupted.entry(self.blame(pod)).or_default();
            *count = if self.whole_job { 1 } else { *count + 1 };
            return;
        }
        self.overwrite_last_state(pod);
        if truth == Truth::Exited(0) && !serves {
            self.finished.insert(pod.name().into());
        } else {
            let count = self.failures.entry(self.blame(pod)).or_default();
            *count = if self.whole_job { 1 } else { *count + 1 };
        }
    }

    pub fn on_reboot(&mut self, pod: &FakePod) {
        self.overwrite_last_state(pod);
    }

    /// A pod shows only its last restart's cause. A controller that missed a reboot must then take it for a crash.
    fn overwrite_last_state(&mut self, pod: &FakePod) {
        let last = &pod.object["status"]["containerStatuses"][0]["lastState"];
        self.hidden_reboots += i32::from(last["terminated"]["exitCode"] == LOST);
    }

    /// A worker that is scaled away and back is a new replica.
    pub fn on_scale(&mut self, workers: u8) {
        self.resizes += i32::from(self.whole_job);
        self.recorded.retain(|name| {
            name.strip_prefix("j-worker-")
                .is_none_or(|index| index.parse::<u8>().unwrap() < workers)
        });
    }

    pub fn on_create<'a>(&mut self, pod: &FakePod, mut existing: impl Iterator<Item = &'a FakePod>) {
        self.require(
            !self.recorded.contains(pod.name()),
            "a recorded success does not run again",
        );
        let is_alone = existing.all(|other| other.attempt() == pod.attempt() || other.has_stopped());
        self.require(is_alone, "pods of two attempts are never alive together");
        self.require(
            !self.status.state().is_some_and(State::is_final),
            "a finished job gets no pods",
        );
    }

    pub fn on_status(&mut self, new: &FullStatus, kind: Kind, spec: &Value) {
        let old = std::mem::replace(&mut self.status, new.clone());
        let outcome = |status: &FullStatus| {
            let conditions = [State::Succeeded, State::Failed].map(|state| status.holds(state).cloned());
            (
                conditions.into_iter().flatten().collect::<Vec<_>>(),
                status.completion_time.clone(),
            )
        };
        let before = outcome(&old);
        let after = outcome(new);
        self.require(
            after.0.len() == usize::from(after.1.is_some()),
            "one final condition comes with completionTime",
        );
        self.require(before.0.is_empty() || before == after, "the outcome never changes");

        if self.whole_job && old.ledger.attempt != new.ledger.attempt {
            self.recorded.clear();
        }
        for (role, indices) in &new.ledger.succeeded {
            self.recorded.extend(
                indices
                    .0
                    .iter()
                    .map(|index| format!("j-{}-{index}", role.to_lowercase())),
            );
        }
        self.require(
            self.recorded.is_subset(&self.finished),
            "only finished work counts as a success",
        );

        let logs = Vec::from_iter(new.history.iter().flat_map(|fault| fault.log.clone()));
        let distinct = BTreeSet::from_iter(logs.iter().cloned());
        self.require(
            distinct.len() == logs.len() && distinct.is_subset(&self.kept_logs),
            "a fault's log is kept first, under its own key",
        );
        self.require(
            new.history.len() <= 10 && self.kept_logs.len() <= 10,
            "evidence is bounded",
        );
        self.require(
            new.last_failure.is_none() || !new.history.is_empty() || new.state() == Some(State::Succeeded),
            "a fault enters the history",
        );

        let restarts = new.restarts.unwrap_or(0);
        let disruptions = new.disruptions.unwrap_or(0);
        let failures = self.failures.values().sum::<i32>() + self.hidden_reboots;
        let disrupted = self.disrupted.values().sum::<i32>() + self.resizes;
        self.require(
            new.restarts >= old.restarts && new.disruptions >= old.disruptions,
            "counts never fall",
        );
        self.require(
            self.limit.is_none_or(|limit| i64::from(restarts) <= limit),
            "retries never pass the limit",
        );
        self.require(restarts <= failures, "a failure is charged at most once");
        self.require(disruptions <= disrupted, "a disruption is counted at most once");
        self.require(
            new.state() != Some(State::Failed) || failures > 0,
            "only a failure fails the job",
        );
        if before.0.is_empty() && new.state() == Some(State::Succeeded) {
            self.require(
                is_success(kind, spec, &self.finished),
                "only finished work makes the job succeed",
            );
        }
    }

    /// The controller has caught up with a job that goes on.
    pub fn on_rest(&mut self) {
        let undisturbed = self
            .failures
            .iter()
            .filter(|(blame, _)| !self.disrupted.contains_key(*blame));
        let evident = undisturbed
            .map(|(_, count)| count)
            .sum::<i32>()
            .min(self.limit.map_or(i32::MAX, |n| n as i32));
        self.require(
            self.was_edited || self.status.restarts >= Some(evident),
            "every failure is charged",
        );
    }
}
