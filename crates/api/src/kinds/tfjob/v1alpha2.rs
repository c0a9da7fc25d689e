//! `kubeflow.org/v1alpha2`, which is served but deprecated. Converting to [`v1`] and back loses nothing.

use super::v1;
use crate::status::JobStatus;
use crate::{CleanPodPolicy, FlatRunPolicy, ReplicaSpec, RunPolicy, SchedulerName, SuccessPolicy};
use kube::CustomResource;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// A TFJob as v1alpha2 spells it. Its counts are in [`JobStatus::tf_replica_statuses`].
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[kube(
    group = "kubeflow.org",
    version = "v1alpha2",
    kind = "TFJob",
    namespaced,
    status = "JobStatus"
)]
#[kube(derive = "PartialEq", derive = "Default", schema = "disabled")]
#[serde(rename_all = "camelCase")]
pub struct TFJobSpec {
    pub tf_replica_specs: BTreeMap<String, ReplicaSpec>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub clean_pod_policy: Option<CleanPodPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ttl_seconds_after_finished: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scheduler_name: Option<SchedulerName>,
    #[serde(flatten)]
    pub later: LaterFields,
}

/// The fields that came after v1alpha2. The API serves them in both versions, so that a write through either keeps them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LaterFields {
    #[serde(default)]
    pub run_policy: RunPolicy,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub active_deadline_seconds: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backoff_limit: Option<i32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub success_policy: Option<SuccessPolicy>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub enable_dynamic_worker: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub list_all_roles: Option<bool>,
}

impl From<TFJob> for v1::TFJob {
    fn from(TFJob { metadata, spec, status }: TFJob) -> Self {
        let spec = v1::TFJobSpec {
            tf_replica_specs: spec.tf_replica_specs,
            run_policy: spec.later.run_policy,
            scheduler_name: spec.scheduler_name,
            success_policy: spec.later.success_policy,
            enable_dynamic_worker: spec.later.enable_dynamic_worker,
            list_all_roles: spec.later.list_all_roles,
            flat: FlatRunPolicy {
                clean_pod_policy: spec.clean_pod_policy,
                ttl_seconds_after_finished: spec.ttl_seconds_after_finished,
                active_deadline_seconds: spec.later.active_deadline_seconds,
                backoff_limit: spec.later.backoff_limit,
            },
        };
        Self { metadata, spec, status }
    }
}

impl From<v1::TFJob> for TFJob {
    fn from(v1::TFJob { metadata, spec, status }: v1::TFJob) -> Self {
        let spec = TFJobSpec {
            tf_replica_specs: spec.tf_replica_specs,
            clean_pod_policy: spec.flat.clean_pod_policy,
            ttl_seconds_after_finished: spec.flat.ttl_seconds_after_finished,
            scheduler_name: spec.scheduler_name,
            later: LaterFields {
                run_policy: spec.run_policy,
                active_deadline_seconds: spec.flat.active_deadline_seconds,
                backoff_limit: spec.flat.backoff_limit,
                success_policy: spec.success_policy,
                enable_dynamic_worker: spec.enable_dynamic_worker,
                list_all_roles: spec.list_all_roles,
            },
        };
        Self { metadata, spec, status }
    }
}
