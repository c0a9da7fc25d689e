//! `kubeflow.org/v1`, which is the stored version. `v1alpha2` is served with the same schema.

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
    /// The scheduler of every pod whose template names none. Naming a gang scheduler makes the job a gang.
    pub scheduler_name: Option<SchedulerName>,
    /// ChiefWorker (the default): the job succeeds when its Chief or Master does, else worker 0.
    /// AllWorkers: when every worker does. A Chief or Master decides under either.
    /// ChiefAndWorkers: when the Chief or Master and every worker do.
    pub success_policy: Option<SuccessPolicy>,
    /// Workers may come and go: each knows only itself, the chief and the parameter servers.
    pub enable_dynamic_worker: Option<bool>,
    /// List the Evaluator and helper roles in every pod's TF_CONFIG, as Kubeflow's operator does.
    pub list_all_roles: Option<bool>,
    #[serde(flatten)]
    pub flat: FlatRunPolicy,
}
