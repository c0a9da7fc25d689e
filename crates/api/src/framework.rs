//! What differs between kinds of job. Everything else is shared.

use crate::job::SharedSpec;
use crate::{Fault, Faults, Job, ReplicaSet, RestartPolicy, Role, Severity, SuccessPolicy, pytorchjob, tfjob};
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::{fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Kind {
    TFJob,
    PyTorchJob,
}

/// The names and defaults of one kind.
#[derive(Debug)]
#[non_exhaustive]
pub struct Profile {
    pub kind: &'static str,
    pub plural: &'static str,
    /// The served API versions.
    pub versions: &'static [&'static str],
    /// The `framework` label of metrics.
    pub framework: &'static str,
    /// The operator-name label, and the source of events.
    pub controller: &'static str,
    /// The field of the spec that maps roles to replicas.
    pub replicas_field: &'static str,
    pub roles: &'static [Role],
    pub allows_helpers: bool,
    /// The main container, whose exit is the replica's result.
    pub container: &'static str,
    pub port_name: &'static str,
    pub port: u16,
    pub restart_policy: RestartPolicy,
    /// Stored in a new job that has none.
    pub success_policy: Option<SuccessPolicy>,
    /// Whether the framework's environment also goes to the other containers.
    pub shares_environment: bool,
    /// Whether the kind has a scale subresource, over its workers.
    pub scalable: bool,
}

/// Which workers decide the success of a job that has no chief.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WorkerRule {
    First,
    All,
    Any,
}

/// The settings of one job that only its framework understands.
pub trait Framework: fmt::Debug + Send + Sync {
    /// The variables that tell a replica who it is and where its peers are.
    fn environment(&self, job: &Job, set: &ReplicaSet, index: u32) -> Vec<(&'static str, String)>;

    /// The rule when the job has no success policy.
    fn worker_rule(&self) -> WorkerRule;

    /// Whether the job goes on without a worker that failed under `Never`.
    fn spares_failed_workers(&self) -> bool {
        false
    }

    /// The spec of the job's HorizontalPodAutoscaler.
    fn autoscaler(&self, _job: &Job) -> Option<Value> {
        None
    }

    /// Checks beyond the shared ones. The job is within the limits on roles and replicas.
    fn validate(&self, job: &Job, faults: &mut Faults);
}

impl Kind {
    pub const ALL: [Kind; 2] = [Kind::TFJob, Kind::PyTorchJob];
    pub const GROUP: &str = "kubeflow.org";
    pub const API_VERSION: &str = "kubeflow.org/v1";

    pub fn profile(self) -> &'static Profile {
        match self {
            Self::TFJob => &tfjob::PROFILE,
            Self::PyTorchJob => &pytorchjob::PROFILE,
        }
    }

    /// The kind with exactly this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.profile().kind == name)
    }

    pub(crate) fn decode(self, spec: &Value) -> Result<(SharedSpec, Box<dyn Framework>), Fault> {
        fn typed<T: DeserializeOwned>(spec: &Value) -> Result<T, Fault> {
            serde_path_to_error::deserialize(spec).map_err(|error| {
                let path = format!("spec.{}", error.path());
                Fault::new(Severity::Unbuildable, path.trim_end_matches('.'), error.inner().to_string())
            })
        }
        match self {
            Self::TFJob => typed(spec).map(tfjob::split),
            Self::PyTorchJob => typed(spec).map(pytorchjob::split),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.profile().kind)
    }
}

impl FromStr for Kind {
    type Err = String;

    /// Reads a kind in any letter case.
    fn from_str(name: &str) -> Result<Self, String> {
        let kind = Self::ALL.into_iter().find(|kind| kind.profile().kind.eq_ignore_ascii_case(name));
        kind.ok_or_else(|| format!("this operator runs TFJob and PyTorchJob, not {name:?}"))
    }
}
