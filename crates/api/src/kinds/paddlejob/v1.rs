//! The PaddleJob spec in `kubeflow.org/v1`.

use crate::{CommonSpec, ReplicaSpec};
use k8s_openapi::api::autoscaling::v2::MetricSpec;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// A distributed Paddle training run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PaddleJobSpec {
    /// The replicas of each role: Worker, and Master for parameter servers. With no Master, training is collective.
    pub paddle_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// This field has no effect. It exists so that manifests written for Kubeflow are accepted.
    pub elastic_policy: Option<ElasticPolicy>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

/// Kubeflow's fields, which its operator does not use either.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticPolicy {
    /// This field has no effect.
    pub min_replicas: Option<i32>,
    /// This field has no effect.
    pub max_replicas: Option<i32>,
    /// This field has no effect.
    pub max_restarts: Option<i32>,
    /// This field has no effect.
    #[serde(default)]
    #[schemars(with = "Vec<MetricSpec>")]
    pub metrics: Vec<Value>,
}
