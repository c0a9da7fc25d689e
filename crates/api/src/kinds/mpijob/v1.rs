//! `kubeflow.org/v1`, which is training-operator's.

use crate::status::FullStatus;
use crate::{CleanPodPolicy, CommonSpec, ReplicaSpec};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// An MPI run, whose launcher reaches its workers by exec.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kubeflow.org",
    version = "v1",
    kind = "MPIJob",
    namespaced,
    status = "FullStatus"
)]
#[kube(derive = "PartialEq", derive = "Default", schema = "disabled")]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct MPIJobSpec {
    /// The replicas of each role: one Launcher, and Worker. A pod's main container is the one that the
    /// annotation kubectl.kubernetes.io/default-container names, or else its first.
    pub mpi_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How many ranks the hostfile gives each worker. Defaults to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots_per_worker: Option<i32>,
    /// The workers' container in which ranks are started. Defaults to their main container.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub main_container: Option<String>,
    /// The older spelling of runPolicy.cleanPodPolicy.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_pod_policy: Option<CleanPodPolicy>,
    #[serde(flatten)]
    pub common: CommonSpec,
}
