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
    /// How many pods play this role. Defaults to 1, but to 0 for an MPIJob's workers.
    pub replicas: Option<i32>,
    /// Never, OnFailure, Always or ExitCode (retry codes from 128 up, fail on lower ones).
    /// The default, Never or OnFailure, depends on the kind of job.
    pub restart_policy: Option<RestartPolicy>,
    /// The pod that each replica runs. For its fields, see `kubectl explain pod.spec`.
    pub template: Option<PodTemplate>,
}

/// The fields that stand beside a kind's own.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CommonSpec {
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: RunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler makes the job a gang.
    pub scheduler_name: Option<SchedulerName>,
    /// By default the job succeeds when its chief does, or else when every worker does.
    /// ChiefWorker: with no chief, when worker 0 does. ChiefAndWorkers: when the chief and every worker do.
    pub success_policy: Option<SuccessPolicy>,
}

/// [`CommonSpec`] as the engine reads it. An error inside a flattened field would lose its path.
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
