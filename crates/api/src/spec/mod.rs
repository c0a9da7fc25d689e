//! The parts of a spec that every kind has.

pub mod choices;
pub mod openapi;
pub mod run_policy;
pub mod template;

use crate::{Diagnostic, FlatRunPolicy, PodTemplate, RestartPolicy, RunPolicy, SchedulerName, Severity, SuccessPolicy};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::collections::BTreeMap;

/// The replicas of one role.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaSpec {
    /// The number of pods in this role. Defaults to 1, but to 0 for an MPIJob's workers.
    pub replicas: Option<i32>,
    /// What happens when a replica exits: Never, OnFailure, Always or ExitCode. ExitCode retries exit codes from 128
    /// up, and fails the job on lower ones. The default is Never or OnFailure, depending on the kind of job.
    pub restart_policy: Option<RestartPolicy>,
    /// The pod that each replica runs. For its fields, see `kubectl explain pod.spec`.
    pub template: Option<PodTemplate>,
}

/// The spec fields that kinds have in common.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommonSpec {
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: RunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler turns on gang scheduling.
    pub scheduler_name: Option<SchedulerName>,
    /// Which replicas must succeed for the job to succeed. By default it needs its Master or Launcher, or every worker
    /// if it has neither. With ChiefWorker, a job that has neither needs only worker 0. ChiefAndWorkers needs the
    /// Master and every worker.
    pub success_policy: Option<SuccessPolicy>,
}

/// [`CommonSpec`] as the engine reads it. The fields are repeated, because errors in a flattened field lose their path.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Policies {
    #[serde(default)]
    pub run_policy: RunPolicy,
    pub scheduler_name: Option<SchedulerName>,
    pub success_policy: Option<SuccessPolicy>,
    #[serde(flatten)]
    pub flat: FlatRunPolicy,
}

pub(crate) fn replica_specs(spec: &Value, field: &str) -> Result<BTreeMap<String, ReplicaSpec>, Diagnostic> {
    match spec.get(field) {
        Some(roles) => decode(&format!("spec.{field}"), roles),
        None => Err(Diagnostic::new(
            Severity::Unbuildable,
            "spec",
            format!("missing field `{field}`"),
        )),
    }
}

/// Decodes the value at `path`. The error names the field within it.
pub(crate) fn decode<T: DeserializeOwned>(path: &str, value: &Value) -> Result<T, Diagnostic> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = format!("{path}.{}", error.path());
        Diagnostic::new(
            Severity::Unbuildable,
            path.trim_end_matches('.'),
            error.inner().to_string(),
        )
    })
}
