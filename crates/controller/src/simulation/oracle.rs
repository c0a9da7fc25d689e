//! Records what really happened, and checks the invariants that the controller's writes must keep.

use super::expectation::{Scope, TrueEnding, backoff_limit, is_success, is_trainer, scope};
use crate::fakes::{FakePod, LOST};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use tfjob_api::Kind;
use tfjob_api::status::{JobStatus, Reason, State};

pub struct Oracle {
    pub violation: Option<String>,
    pub status: JobStatus,
    /// The keys in the ConfigMap of saved logs.
    pub saved_logs: BTreeSet<String>,
    kind: Kind,
    /// Whether the job has always restarted as a whole. `may_be_whole` says whether it ever may have.
    whole_job: bool,
    may_be_whole: bool,
    limit: Option<i64>,
    /// The names of pods whose success has been in status.
    recorded: BTreeSet<String>,
    /// The names of pods that finished their work.
    finished: BTreeSet<String>,
    /// The same pods, each with the attempt in which it finished.
    finished_in: BTreeSet<(String, u32)>,
    /// Failed exits, by pod UID, or by attempt where the job restarts as a whole.
    failures: BTreeMap<String, i32>,
    /// Disruptions, with the same keys as `failures`.
    disrupted: BTreeMap<String, i32>,
    /// Attempts whose crash a later disruption may seem to have caused, if the controller missed that its pod had stopped.
    excused: BTreeSet<String>,
    /// Endings that are not failures, but that look like failures to a controller that missed their cause.
    lookalikes: i32,
    /// Restarts that may count as disruptions, although no pod was disrupted.
    other_disruptions: i32,
    /// Whether the job was edited or lost its quota. The controller may then discard pods without judging their exits.
    pub was_edited: bool,
}

impl Oracle {
    pub fn new(kind: Kind, job: &Value) -> Self {
        let whole_job = scope(kind, job) == Scope::Job;
        Self {
            violation: None,
            status: JobStatus::default(),
            saved_logs: BTreeSet::new(),
            kind,
            whole_job,
            may_be_whole: whole_job,
            limit: backoff_limit(kind, &job["spec"]),
            recorded: BTreeSet::new(),
            finished: BTreeSet::new(),
            finished_in: BTreeSet::new(),
            failures: BTreeMap::new(),
            disrupted: BTreeMap::new(),
            excused: BTreeSet::new(),
            lookalikes: 0,
            other_disruptions: 0,
            was_edited: false,
        }
    }

    pub fn require(&mut self, holds: bool, rule: &str) {
        if !holds && self.violation.is_none() {
            self.violation = Some(format!("broken: {rule}\n{}", serde_json::json!(self.status)));
        }
    }

    fn count(&mut self, pod: &FakePod, is_disruption: bool) {
        let counts = if is_disruption {
            &mut self.disrupted
        } else {
            &mut self.failures
        };
        if self.whole_job && is_trainer(pod.name()) {
            counts.insert(pod.program_attempt().to_string(), 1);
        } else {
            *counts.entry(pod.uid.clone()).or_default() += 1;
        }
    }

    /// Records an ending. A pod that `serves` is never meant to exit. A host's exit with 0 is a failure only before its
    /// launcher starts.
    pub fn on_ending(&mut self, pod: &FakePod, truth: TrueEnding, serves: bool, is_host: bool) {
        if truth == TrueEnding::Disrupted {
            let is_idle = pod.supervisor.is_some() && !pod.has_program();
            if let Some(earlier) = pod.program_attempt().checked_sub(1).filter(|_| is_idle) {
                self.other_disruptions += i32::from(self.excused.insert(earlier.to_string()));
            }
            return self.count(pod, true);
        }
        self.overwrite_last_state(pod);
        if truth == TrueEnding::LostPeer {
            self.lookalikes += 1;
            // The restart uses no retry if a peer has yet to start.
            self.other_disruptions += 1;
        } else if truth == TrueEnding::Exited(0) && !serves {
            self.finished.insert(pod.name().into());
            self.finished_in.insert((pod.name().into(), pod.program_attempt()));
            self.lookalikes += i32::from(is_host);
        } else {
            self.count(pod, false);
        }
    }

    pub fn on_reboot(&mut self, pod: &FakePod) {
        self.overwrite_last_state(pod);
    }

    /// A pod shows only its last restart's cause, so a controller that missed a reboot must count it as a crash.
    fn overwrite_last_state(&mut self, pod: &FakePod) {
        let last = &pod.object["status"]["containerStatuses"][0]["lastState"];
        self.lookalikes += i32::from(last["terminated"]["exitCode"] == LOST);
    }

    /// A worker that is scaled away and back is a new replica.
    pub fn on_scale(&mut self, workers: u8, job: &Value) {
        self.other_disruptions += 1;
        let is_whole = scope(self.kind, job) == Scope::Job;
        self.whole_job &= is_whole;
        self.may_be_whole |= is_whole;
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

    pub fn on_status(&mut self, new: &JobStatus, spec: &Value, age: i64) {
        let old = std::mem::replace(&mut self.status, new.clone());
        let outcome = |status: &JobStatus| {
            let conditions = [State::Succeeded, State::Failed].map(|state| status.true_condition(state).cloned());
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

        self.may_be_whole |= new.ledger.coupled;
        if self.may_be_whole && old.ledger.attempt() != new.ledger.attempt() {
            self.recorded.clear();
        }
        for (role, indices) in &new.ledger.succeeded {
            self.recorded.extend(
                indices
                    .0
                    .iter()
                    .map(|index| format!("j-{}-{index}", role.to_lowercase()).replace("launcher-0", "launcher")),
            );
        }
        self.require(
            self.recorded.is_subset(&self.finished),
            "only finished work counts as a success",
        );

        let is_of_this_attempt = |name: &String| self.finished_in.contains(&(name.clone(), new.ledger.attempt()));
        self.require(
            !self.whole_job || self.recorded.iter().all(is_of_this_attempt),
            "an earlier attempt's success does not count",
        );

        let logs = Vec::from_iter(new.history.iter().flat_map(|fault| fault.log.clone()));
        let distinct = BTreeSet::from_iter(logs.iter().cloned());
        self.require(
            distinct.len() == logs.len() && distinct.is_subset(&self.saved_logs),
            "a fault's log is kept first, under its own key",
        );
        self.require(
            new.history.len() <= 10 && self.saved_logs.len() <= 10,
            "the history and the saved logs are bounded",
        );
        self.require(
            new.last_failure.is_none() || !new.history.is_empty() || new.state() == Some(State::Succeeded),
            "a fault enters the history",
        );

        let restarts = new.restarts.unwrap_or(0);
        let disruptions = new.disruptions.unwrap_or(0);
        let failures = self.failures.values().sum::<i32>() + self.lookalikes;
        let disrupted = self.disrupted.values().sum::<i32>() + self.other_disruptions;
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
        let has_passed = |deadline: &str| {
            spec["runPolicy"][deadline]
                .as_i64()
                .is_some_and(|seconds| age >= seconds)
        };
        let may_fail = match new.reason {
            Some(Reason::DeadlineExceeded) => has_passed("activeDeadlineSeconds"),
            Some(Reason::StartupDeadlineExceeded) => has_passed("startupDeadlineSeconds"),
            _ => failures > 0,
        };
        self.require(
            new.state() != Some(State::Failed) || may_fail,
            "only a failure or a deadline fails the job",
        );
        let has_succeeded =
            |status: &JobStatus| status.state() == Some(State::Succeeded) || status.ledger.decided_time.is_some();
        if !has_succeeded(&old) && has_succeeded(new) {
            self.require(
                is_success(self.kind, spec, &self.finished),
                "only finished work makes the job succeed",
            );
        }
    }

    /// Checks that every failure has been counted, once the controller has caught up with a job that has not ended.
    pub fn on_rest(&mut self, trainers: i32) {
        let undisturbed = self
            .failures
            .iter()
            .filter(|(blame, _)| !self.disrupted.contains_key(*blame) && !self.excused.contains(*blame));
        let restarts = self.status.restarts.unwrap_or(0);
        let (evident, excusable) = if self.whole_job {
            // The failure of a pod that restarts alone may go uncounted, if the whole job's restart ends its attempt.
            (
                undisturbed.filter(|(blame, _)| blame.parse::<u32>().is_ok()).count() as i32,
                0,
            )
        } else {
            // A lost node excuses its peers' crashes when it falls silent, and again when it returns.
            let faults = restarts + 2 * self.disrupted.values().sum::<i32>();
            (undisturbed.map(|(_, count)| count).sum(), faults * (trainers - 1))
        };
        let is_retired = self.was_edited || self.status.ledger.coupled;
        // A replica that has succeeded before its crashes were seen keeps its success, even past the limit.
        let is_spent = self.limit == Some(restarts.into()) && !self.status.ledger.succeeded.is_empty();
        self.require(
            is_retired || is_spent || restarts + excusable >= evident,
            "every failure is charged, or is the one crash that a fault excuses",
        );
    }
}
