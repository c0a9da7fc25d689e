//! `kubeflow.org/v1`.

use crate::status::FullStatus;
use crate::{CommonSpec, ReplicaSpec};
use k8s_openapi::api::autoscaling::v2::MetricSpec;
use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// A distributed Paddle training run.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "kubeflow.org",
    version = "v1",
    kind = "PaddleJob",
    namespaced,
    status = "FullStatus"
)]
#[kube(derive = "PartialEq", derive = "Default", schema = "disabled")]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct PaddleJobSpec {
    /// The replicas of each role: Worker, and Master for parameter servers. With no Master, training is collective.
    pub paddle_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// Has no effect. It is accepted so that Kubeflow's manifests are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub elastic_policy: Option<ElasticPolicy>,
    #[serde(flatten)]
    pub common: CommonSpec,
}

/// Kubeflow's fields, which its operator does not use either.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ElasticPolicy {
    /// Has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub min_replicas: Option<i32>,
    /// Has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_replicas: Option<i32>,
    /// Has no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_restarts: Option<i32>,
    /// Has no effect.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Vec<MetricSpec>")]
    pub metrics: Vec<Value>,
}
