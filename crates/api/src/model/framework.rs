//! What a kind must work out for each job. The rest of it is data, in its [`Profile`](crate::Profile).

use crate::{Diagnostic, Diagnostics, Job, Outline, Role, RunPolicy, VariableValue, spec};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{collections::BTreeMap, fmt};

/// Which workers decide the success of a job that has no chief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkerRule {
    First,
    All,
    Any,
}

/// Whether a job's trainers must restart together, because their framework cannot take one of them back alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coupling {
    Independent,
    /// The job's shape does not say. Its workers may train in step, or may each work on a shard of their own.
    Unknown,
    Coupled,
}

/// The ServiceAccount with which a chief runs programs in its workers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExecAccount {
    pub name: String,
    /// Whether the pod runs as another account, and so gets this one's token from a Secret.
    pub needs_token: bool,
    /// Whether it may also list and watch the namespace's pods, as older kubectl delivery images do.
    pub lists_pods: bool,
}

/// The settings of one job that only its framework understands.
pub trait Framework: fmt::Debug + Send + Sync {
    /// The variables that tell a replica who it is and where its peers are.
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)>;

    /// The rule when the job has no success policy.
    fn worker_rule(&self) -> WorkerRule;

    /// For a job of two or more trainers.
    fn coupling(&self, job: &Job) -> Coupling;

    /// With fewer trainers than this, the job may get no work done.
    fn fewest_trainers(&self, job: &Outline) -> u32 {
        job.trainer_count()
    }

    /// Whether the job goes on without a worker that failed under `Never`.
    fn spares_failed_workers(&self) -> bool {
        false
    }

    /// Whether a container's own value for this variable should win over the operator's.
    fn is_preference(&self, _job: &Job, _variable: &str) -> bool {
        false
    }

    /// Whether the others can go on while this role grows or shrinks.
    fn is_resizable(&self, _set: &Role) -> bool {
        false
    }

    /// The spec of the job's HorizontalPodAutoscaler.
    fn autoscaler(&self, _job: &Outline) -> Option<Value> {
        None
    }

    /// Fills in what the framework implies for a run policy. None of it is stored.
    fn imply_policy(&self, _policy: &mut RunPolicy) {}

    /// Adds to a pod's labels and spec. `secret` is the name that the job's Secret has, if it gets one.
    fn equip_pod(&self, _job: &Job, _set: &Role, _index: u32, _secret: &str, _pod: &mut Value) {}

    /// The contents of the job's ConfigMap, given the indices of the workers that run.
    fn files(&self, _job: &Outline, _running: &[u32]) -> BTreeMap<&'static str, String> {
        BTreeMap::new()
    }

    fn exec_account(&self, _job: &Outline) -> Option<ExecAccount> {
        None
    }

    /// Whether a pod that awaits the workers is not even created until they are ready.
    fn creates_chief_late(&self) -> bool {
        false
    }

    /// Rewrites the job's spec as its kind's twin would have it, and returns warnings.
    fn rewrite_for_other_version(&self, _job: &Job, _spec: &mut Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Checks beyond the shared ones. The job is within the limits on roles and replicas.
    fn validate(&self, job: &Job, diagnostics: &mut Diagnostics);
}

/// For a framework that is just its kind's own fields of the spec.
pub(crate) fn read<F: Framework + DeserializeOwned + 'static>(spec: &Value) -> Result<Box<dyn Framework>, Diagnostic> {
    Ok(Box::new(spec::decode::<F>("spec", spec)?))
}
