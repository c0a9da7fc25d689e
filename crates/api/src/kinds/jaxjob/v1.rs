//! The JAXJob spec in `kubeflow.org/v1`.

use crate::{CommonSpec, ReplicaSpec};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// A distributed JAX training run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JAXJobSpec {
    /// The replicas of the one role, Worker. Worker 0 is the coordinator.
    pub jax_replica_specs: BTreeMap<String, ReplicaSpec>,
    #[serde(flatten)]
    pub common: CommonSpec,
}
