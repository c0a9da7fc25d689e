//! The MPIJob spec in `kubeflow.org/v1`, which comes from Kubeflow's training-operator.

use crate::{CleanPodPolicy, CommonSpec, ReplicaSpec};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// An MPI run, whose launcher reaches its workers by exec.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct MPIJobSpec {
    /// The replicas of each role: one Launcher, and Worker. A pod's main container is the one named by the annotation
    /// kubectl.kubernetes.io/default-container, or else its first container.
    pub mpi_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How many ranks the hostfile gives each worker. Defaults to 1.
    pub slots_per_worker: Option<i32>,
    /// The workers' container in which ranks are started. Defaults to their main container.
    pub main_container: Option<String>,
    /// The older spelling of runPolicy.cleanPodPolicy.
    pub clean_pod_policy: Option<CleanPodPolicy>,
    #[serde(flatten)]
    pub common: CommonSpec,
}
