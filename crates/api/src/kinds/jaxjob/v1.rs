//! `kubeflow.org/v1`.

use crate::status::FullStatus;
use crate::{CommonSpec, ReplicaSpec};
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A distributed JAX training run.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kubeflow.org",
    version = "v1",
    kind = "JAXJob",
    namespaced,
    status = "FullStatus"
)]
#[kube(derive = "PartialEq", derive = "Default", schema = "disabled")]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct JAXJobSpec {
    /// The replicas of the one role, Worker. Worker 0 is the coordinator.
    pub jax_replica_specs: BTreeMap<String, ReplicaSpec>,
    #[serde(flatten)]
    pub common: CommonSpec,
}
