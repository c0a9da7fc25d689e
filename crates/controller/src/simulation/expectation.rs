//! What a job's outcome and counts must be, by the manual, given what really ended each container.
//!
//! It reads the spec as plain JSON, and shares no code with the planner.

use serde_json::Value;
use std::collections::BTreeSet;
use tfjob_api::Kind;
use tfjob_api::status::{FullStatus, State};

/// What really ended a container.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Truth {
    Exited(i32),
    /// For a fault of the pod's own.
    Killed(i32),
    Disrupted,
}

#[derive(Debug, Default)]
pub struct Expectation {
    outcome: Option<State>,
    restarts: i32,
    disruptions: i32,
    succeeded: BTreeSet<String>,
    failed: BTreeSet<String>,
}

/// The spec of the role that a pod such as `j-worker-0` plays.
pub fn role_of<'a>(kind: Kind, spec: &'a Value, pod: &str) -> &'a Value {
    let mut roles = spec[kind.profile().replicas_field].as_object().unwrap().iter();
    roles
        .find(|(role, _)| pod.contains(&role.to_lowercase()))
        .map_or(&Value::Null, |(_, role)| role)
}

/// Whether the success of these pods is the job's.
pub fn is_success(kind: Kind, spec: &Value, succeeded: &BTreeSet<String>) -> bool {
    let roles = &spec[kind.profile().replicas_field];
    let mut workers = (0..roles["Worker"]["replicas"].as_u64().unwrap()).map(|index| format!("j-worker-{index}"));
    let policy = spec["successPolicy"].as_str().unwrap();
    if roles["Chief"].is_object() || roles["Master"].is_object() {
        let has_chief = succeeded.contains("j-chief-0") || succeeded.contains("j-master-0");
        return has_chief && (policy != "ChiefAndWorkers" || workers.all(|worker| succeeded.contains(&worker)));
    }
    match policy {
        "" if kind == Kind::TFJob => succeeded.contains("j-worker-0"),
        "" if spec["elasticPolicy"].is_object() => workers.any(|worker| succeeded.contains(&worker)),
        "ChiefWorker" => succeeded.contains("j-worker-0"),
        _ => workers.all(|worker| succeeded.contains(&worker)),
    }
}

impl Expectation {
    pub fn is_over(&self) -> bool {
        self.outcome.is_some()
    }

    pub fn learn(&mut self, kind: Kind, spec: &Value, pod: &str, truth: Truth) {
        let policy = role_of(kind, spec, pod)["restartPolicy"].as_str().unwrap();
        let run_policy = &spec["runPolicy"];
        let is_whole = run_policy["restartScope"] == "Job";
        let code = match truth {
            Truth::Exited(0) if policy != "Always" => {
                self.succeeded.insert(pod.into());
                self.outcome = is_success(kind, spec, &self.succeeded).then_some(State::Succeeded);
                return;
            }
            Truth::Disrupted => {
                self.disruptions += 1;
                return self.start_again(is_whole);
            }
            Truth::Exited(code) | Truth::Killed(code) => code,
        };
        // The rules, where a history has them, count code 1 and fail the job on 42.
        let has_rules = run_policy["podFailurePolicy"].is_object();
        let is_retried = match (code, policy) {
            (1, _) if has_rules => true,
            (42, _) if has_rules => false,
            (_, "ExitCode") => code >= 128 || truth == Truth::Killed(code),
            (_, "Never") => is_whole,
            _ => true,
        };
        if is_retried
            && run_policy["backoffLimit"]
                .as_i64()
                .is_none_or(|limit| i64::from(self.restarts) < limit)
        {
            self.restarts += 1;
            self.start_again(is_whole);
        } else {
            self.failed.insert(pod.into());
            self.outcome = Some(State::Failed);
        }
    }

    fn start_again(&mut self, is_whole: bool) {
        if is_whole {
            self.succeeded.clear();
        }
    }

    pub fn is_met_by(&self, status: &FullStatus) -> bool {
        let roles = || status.replica_statuses.values();
        status.state() == self.outcome.or(Some(State::Running))
            && status.restarts == Some(self.restarts)
            && status.disruptions == Some(self.disruptions)
            && roles().map(|role| role.succeeded).sum::<i32>() == self.succeeded.len() as i32
            && roles().map(|role| role.failed).sum::<i32>() == self.failed.len() as i32
    }
}
