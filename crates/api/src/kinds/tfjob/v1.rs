//! The TFJob spec in `kubeflow.org/v1`, which is the stored version. `v1alpha2` is served with the same schema.

use crate::{FlatRunPolicy, ReplicaSpec, RunPolicy, SchedulerName, SuccessPolicy};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// A distributed TensorFlow training run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TFJobSpec {
    /// The replicas of each role: Chief, Master, PS, Worker or Evaluator, in any letter case.
    /// Any other key runs as a helper, which never decides the outcome.
    pub tf_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: RunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler turns on gang scheduling.
    pub scheduler_name: Option<SchedulerName>,
    /// Which replicas must succeed for the job to succeed. ChiefWorker (the default) needs the Chief or Master, or
    /// worker 0 if the job has neither. AllWorkers needs the Chief or Master, or every worker if the job has neither.
    /// ChiefAndWorkers needs the Chief or Master and every worker.
    pub success_policy: Option<SuccessPolicy>,
    /// Whether workers may be added and removed while the job runs. Each worker's TF_CONFIG then lists only itself, the
    /// chief and the parameter servers.
    pub enable_dynamic_worker: Option<bool>,
    /// Whether to list the Evaluator and helper roles in every pod's TF_CONFIG, as Kubeflow's operator does.
    pub list_all_roles: Option<bool>,
    #[serde(flatten)]
    pub flat: FlatRunPolicy,
}
