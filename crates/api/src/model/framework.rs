//! The behaviour of a kind that depends on the job. A kind's fixed data is in its [`Profile`](crate::Profile).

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

/// Whether a job's trainers must restart together, because their framework cannot let one of them rejoin alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coupling {
    Independent,
    /// The spec does not show which is true. The workers may train in step, or may each work on their own shard.
    Unknown,
    Coupled,
}

/// The ServiceAccount with which a chief runs programs in its workers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ExecAccount {
    pub name: String,
    /// Whether the pod runs as another account, and so gets this account's token from a Secret.
    pub needs_token: bool,
    /// Whether the account may also list and watch the namespace's pods, as older kubectl delivery images need to.
    pub lists_pods: bool,
}

/// The settings of one job that only its framework understands.
pub trait Framework: fmt::Debug + Send + Sync {
    /// The variables that tell a replica who it is and where its peers are.
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)>;

    /// Which workers decide success when the job has no success policy.
    fn worker_rule(&self) -> WorkerRule {
        WorkerRule::All
    }

    /// Whether the trainers must restart together. It is asked only if there are several, or if the chief has hosts.
    fn coupling(&self, job: &Job) -> Coupling;

    /// The fewest trainers that the job needs in order to make progress.
    fn fewest_trainers(&self, job: &Outline) -> u32 {
        job.trainer_count()
    }

    /// Whether the job continues without a worker that failed under `restartPolicy: Never`.
    fn tolerates_failed_workers(&self) -> bool {
        false
    }

    /// Whether a container's own value for this variable should win over the operator's.
    fn is_overridable(&self, _job: &Job, _variable: &str) -> bool {
        false
    }

    /// Whether the other replicas can keep running while this role grows or shrinks.
    fn is_resizable(&self, _role: &Role) -> bool {
        false
    }

    /// The spec of the job's HorizontalPodAutoscaler.
    fn autoscaler(&self, _job: &Outline) -> Option<Value> {
        None
    }

    /// Fills in the run policy fields that the framework implies. They are not written to the stored job.
    fn imply_policy(&self, _policy: &mut RunPolicy) {}

    /// Adds what the framework needs to a pod's labels and spec. `secret` names the job's Secret, if it gets one.
    fn customize_pod(&self, _job: &Job, _role: &Role, _index: u32, _secret: &str, _pod: &mut Value) {}

    /// The contents of the job's ConfigMap, given the indices of the workers that run.
    fn files(&self, _job: &Outline, _running: &[u32]) -> BTreeMap<&'static str, String> {
        BTreeMap::new()
    }

    fn exec_account(&self, _job: &Outline) -> Option<ExecAccount> {
        None
    }

    /// Whether a pod that awaits the workers is created only after they are ready.
    fn creates_chief_late(&self) -> bool {
        false
    }

    /// Rewrites the job's spec for the other version of its kind, and returns warnings.
    fn rewrite_for_other_version(&self, _job: &Job, _spec: &mut Value) -> Vec<Diagnostic> {
        Vec::new()
    }

    /// Runs the kind's own checks. It is called only for a job that is within the limits on roles and replicas.
    fn validate(&self, _job: &Job, _diagnostics: &mut Diagnostics) {}
}

/// Reads a framework that consists only of its kind's own spec fields.
pub(crate) fn read<F: Framework + DeserializeOwned + 'static>(spec: &Value) -> Result<Box<dyn Framework>, Diagnostic> {
    Ok(Box::new(spec::decode::<F>("spec", spec)?))
}
