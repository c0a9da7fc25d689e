//! Works out the outcome and counts that the manual promises for a job, given what really ended each container.
//!
//! It reads the spec as plain JSON, and shares no code with the planner.

use serde_json::Value;
use std::collections::BTreeSet;
use tfjob_api::status::{JobStatus, State};
use tfjob_api::{Kind, labels};

/// What really ended a container.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TrueEnding {
    Exited(i32),
    /// The kubelet killed the container for something that the pod itself did, such as exceeding a limit.
    Killed(i32),
    Disrupted,
    /// The program crashed because it had lost a peer.
    LostPeer,
}

/// What restarts when a trainer fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scope {
    Replica,
    /// Only the replica restarts, until a peer's crash shows that the trainers are coupled.
    Learned,
    Job,
}

#[derive(Debug, Default)]
pub struct Expectation {
    outcome: Option<State>,
    restarts: i32,
    disruptions: i32,
    /// How many disruptions may be missing from the count. Once the whole job restarts, its old pods are not counted.
    pub uncertain_disruptions: i32,
    succeeded: BTreeSet<String>,
    failed: BTreeSet<String>,
    /// Whether peers have crashed because of the fault that failed the job. They may then be counted as failed too.
    pub has_lost_peers: bool,
    is_coupled: bool,
}

pub fn is_trainer(pod: &str) -> bool {
    !pod.contains("-evaluator-")
}

pub fn scope(kind: Kind, job: &Value) -> Scope {
    let spec = &job["spec"];
    let count = |role: &str| {
        spec[kind.profile().replicas_field][role]["replicas"]
            .as_u64()
            .unwrap_or(0)
    };
    let trainers: u64 = ["Chief", "Master", "PS", "Worker"].map(count).iter().sum();
    let is_new = job["metadata"]["annotations"][labels::DEFAULTS_VERSION].is_string();
    match (spec["runPolicy"]["restartScope"].as_str(), kind) {
        (Some("Job"), _) | (None, Kind::MPIJob | Kind::MPIJobV2beta1) => Scope::Job,
        (Some(_), _) => Scope::Replica,
        _ if !is_new || trainers < 2 || count("PS") > 0 || spec["elasticPolicy"].is_object() => Scope::Replica,
        (_, Kind::TFJob) => Scope::Learned,
        (_, Kind::PyTorchJob) if count("Master") == 0 => Scope::Learned,
        (_, Kind::PaddleJob) if count("Master") > 0 => Scope::Replica,
        _ => Scope::Job,
    }
}

/// The spec of the role that a pod such as `j-worker-0` belongs to.
pub fn role_of<'a>(kind: Kind, spec: &'a Value, pod: &str) -> &'a Value {
    let mut roles = spec[kind.profile().replicas_field].as_object().unwrap().iter();
    roles
        .find(|(role, _)| pod.contains(&role.to_lowercase()))
        .map_or(&Value::Null, |(_, role)| role)
}

pub fn backoff_limit(kind: Kind, spec: &Value) -> Option<i64> {
    spec["runPolicy"]["backoffLimit"]
        .as_i64()
        .or((kind == Kind::MPIJobV2beta1).then_some(6))
}

/// Whether the job has succeeded once these pods have.
pub fn is_success(kind: Kind, spec: &Value, succeeded: &BTreeSet<String>) -> bool {
    let roles = &spec[kind.profile().replicas_field];
    let mut workers = (0..roles["Worker"]["replicas"].as_u64().unwrap()).map(|index| format!("j-worker-{index}"));
    let policy = spec["successPolicy"].as_str().unwrap_or_default();
    if ["Chief", "Master", "Launcher"]
        .iter()
        .any(|role| roles[role].is_object())
    {
        let has_chief = ["j-chief-0", "j-master-0", "j-launcher"]
            .iter()
            .any(|chief| succeeded.contains(*chief));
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

    pub fn is_whole(&self, kind: Kind, job: &Value) -> bool {
        self.is_coupled || scope(kind, job) == Scope::Job
    }

    /// Records that the latest fault made a peer crash. Replicas that have succeeded run again only if a log proves it.
    pub fn learn_of_coupling(&mut self, kind: Kind, job: &Value, has_log: bool) {
        if scope(kind, job) == Scope::Learned && !self.is_over() && (has_log || self.succeeded.is_empty()) {
            self.is_coupled = true;
            self.succeeded.clear();
        }
    }

    pub fn learn(&mut self, kind: Kind, job: &Value, pod: &str, truth: TrueEnding) {
        let spec = &job["spec"];
        let policy = role_of(kind, spec, pod)["restartPolicy"].as_str().unwrap();
        let run_policy = &spec["runPolicy"];
        let is_whole = self.is_whole(kind, job) && is_trainer(pod);
        let code = match truth {
            TrueEnding::Exited(0) if policy != "Always" => {
                self.succeeded.insert(pod.into());
                self.outcome = is_success(kind, spec, &self.succeeded).then_some(State::Succeeded);
                return;
            }
            TrueEnding::Disrupted => {
                self.disruptions += 1;
                return self.start_again(is_whole);
            }
            TrueEnding::LostPeer => return,
            TrueEnding::Exited(code) | TrueEnding::Killed(code) => code,
        };
        // If the job has a `podFailurePolicy`, its rules count exit code 1 and fail the job on 42.
        let has_rules = run_policy["podFailurePolicy"].is_object();
        let is_retried = match (code, policy) {
            (1, _) if has_rules => true,
            (42, _) if has_rules => false,
            (_, "ExitCode") => code >= 128 || truth == TrueEnding::Killed(code),
            (_, "Never") => is_whole && run_policy["restartScope"] == "Job",
            _ => true,
        };
        if is_retried && backoff_limit(kind, spec).is_none_or(|limit| i64::from(self.restarts) < limit) {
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

    pub fn is_met_by(&mut self, status: &JobStatus) -> bool {
        let roles = || status.replica_statuses.values();
        let least = self.disruptions - std::mem::take(&mut self.uncertain_disruptions);
        self.disruptions = status.disruptions.unwrap_or(0).clamp(least, self.disruptions);
        let failed = roles().map(|role| role.failed).sum::<i32>() as usize;
        status.state() == self.outcome.or(Some(State::Running))
            && status.restarts == Some(self.restarts)
            && status.disruptions == Some(self.disruptions)
            && roles().map(|role| role.succeeded).sum::<i32>() == self.succeeded.len() as i32
            && (failed == self.failed.len() || (self.has_lost_peers && self.is_over() && failed > 0))
            && status.ledger.coupled == (self.is_coupled && !self.is_over())
    }
}
