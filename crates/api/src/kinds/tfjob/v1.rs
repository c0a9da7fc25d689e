//! `kubeflow.org/v1`, the stored version.

use crate::status::JobStatus;
use crate::{FlatRunPolicy, ReplicaSpec, RunPolicy, SchedulerName, SuccessPolicy};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A distributed TensorFlow training run.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kubeflow.org",
    version = "v1",
    kind = "TFJob",
    namespaced,
    status = "JobStatus"
)]
#[kube(derive = "PartialEq", derive = "Default", schema = "disabled")]
#[serde(rename_all = "camelCase")]
pub struct TFJobSpec {
    /// The replicas of each role: Chief, Master, PS, Worker or Evaluator, in any letter case.
    /// Any other key runs as a helper, which never decides the outcome.
    pub tf_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: RunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler makes the job a gang.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduler_name: Option<SchedulerName>,
    /// ChiefWorker (the default): the job succeeds when its Chief or Master does, else worker 0.
    /// AllWorkers: when every worker does. A Chief or Master decides under either.
    /// ChiefAndWorkers: when the Chief or Master and every worker do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_policy: Option<SuccessPolicy>,
    /// Workers may come and go: each knows only itself, the chief and the parameter servers.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enable_dynamic_worker: Option<bool>,
    /// List the Evaluator and helper roles in every pod's TF_CONFIG, as Kubeflow's operator does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_all_roles: Option<bool>,
    #[serde(flatten)]
    pub flat: FlatRunPolicy,
}
