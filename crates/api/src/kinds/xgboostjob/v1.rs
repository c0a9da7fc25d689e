//! The XGBoostJob spec in `kubeflow.org/v1`.

use crate::{CommonSpec, ReplicaSpec};
use schemars::JsonSchema;
use std::collections::BTreeMap;

/// A distributed XGBoost training run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct XGBoostJobSpec {
    /// The replicas of each role: Master (exactly one) and Worker.
    pub xgb_replica_specs: BTreeMap<String, ReplicaSpec>,
    #[serde(flatten)]
    pub common: CommonSpec,
}
