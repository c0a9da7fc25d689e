//! The parts of a spec that every kind has.

use crate::{
    Fault, FlatRunPolicy, PodTemplate, RestartPolicy, RunOptions, RunPolicy, SchedulerName, Severity, SuccessPolicy,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// The replicas of one role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ReplicaSpec {
    /// How many pods play this role. Defaults to 1, but to 0 for an MPIJob's workers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replicas: Option<i32>,
    /// Never, OnFailure, Always or ExitCode (retry codes from 128 up, fail on lower ones).
    /// The default, Never or OnFailure, depends on the kind of job.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub restart_policy: Option<RestartPolicy>,
    /// The pod that each replica runs. For its fields, see `kubectl explain pod.spec`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<PodTemplate>,
}

/// The fields that stand beside a kind's own.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct CommonSpec {
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: FullRunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler makes the job a gang.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduler_name: Option<SchedulerName>,
    /// By default the job succeeds when its chief does, or else when every worker does.
    /// ChiefWorker: with no chief, when worker 0 does. ChiefAndWorkers: when the chief and every worker do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_policy: Option<SuccessPolicy>,
}

/// How the job is run, retried and cleaned up.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct FullRunPolicy {
    #[serde(flatten)]
    pub base: RunPolicy,
    #[serde(flatten)]
    pub options: RunOptions,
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

pub(crate) fn run_options(spec: &Value) -> Result<RunOptions, Fault> {
    let options: Option<RunOptions> = decode("spec.runPolicy", &spec["runPolicy"])?;
    Ok(options.unwrap_or_default())
}

pub(crate) fn replica_specs(spec: &Value, field: &str) -> Result<BTreeMap<String, ReplicaSpec>, Fault> {
    match spec.get(field) {
        Some(roles) => decode(&format!("spec.{field}"), roles),
        None => Err(Fault::new(
            Severity::Unbuildable,
            "spec",
            format!("missing field `{field}`"),
        )),
    }
}

/// Decodes the value at `path`. The error names the field within it.
pub(crate) fn decode<T: DeserializeOwned>(path: &str, value: &Value) -> Result<T, Fault> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = format!("{path}.{}", error.path());
        Fault::new(
            Severity::Unbuildable,
            path.trim_end_matches('.'),
            error.inner().to_string(),
        )
    })
}
