//! The PyTorchJob spec in `kubeflow.org/v1`.

use crate::{FlatRunPolicy, ReplicaSpec, RunPolicy, SchedulerName, SuccessPolicy};
use k8s_openapi::api::autoscaling::v2::MetricSpec;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;

/// A distributed PyTorch training run.
#[derive(JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PyTorchJobSpec {
    /// The replicas of each role: Master (one at most) and Worker.
    pub pytorch_replica_specs: BTreeMap<String, ReplicaSpec>,
    /// How the job is run, retried and cleaned up.
    #[serde(default)]
    pub run_policy: RunPolicy,
    /// The scheduler of every pod whose template names none. Naming a gang scheduler turns on gang scheduling.
    pub scheduler_name: Option<SchedulerName>,
    /// Which replicas must succeed for the job to succeed. By default a Master decides. A job with no Master needs
    /// every worker, or any one worker if it is elastic. For such a job, ChiefWorker needs only worker 0, and
    /// AllWorkers needs every worker. ChiefAndWorkers needs the Master and every worker.
    pub success_policy: Option<SuccessPolicy>,
    /// How many processes torchrun starts in each pod: a number, auto (the default), cpu or gpu.
    /// With no accelerator, auto and cpu mean the CPU limit, if there is one.
    pub nproc_per_node: Option<String>,
    /// Lets the number of workers change while the job runs.
    pub elastic_policy: Option<ElasticPolicy>,
    #[serde(flatten)]
    pub flat: FlatRunPolicy,
}

/// Settings for torchrun's elastic mode.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ElasticPolicy {
    /// The fewest workers that can train. Defaults to maxReplicas, or else to the job's total replicas.
    pub min_replicas: Option<i32>,
    /// The most workers that can train. Defaults to minReplicas, or else to the job's total replicas.
    pub max_replicas: Option<i32>,
    /// The rendezvous backend: c10d (the default), etcd or etcd-v2.
    pub rdzv_backend: Option<String>,
    /// The rendezvous host. Defaults to worker 0.
    pub rdzv_host: Option<String>,
    /// The rendezvous port. Defaults to the Worker's pytorchjob-port.
    pub rdzv_port: Option<i32>,
    /// The rendezvous id.
    pub rdzv_id: Option<String>,
    /// Further rendezvous settings.
    #[serde(default)]
    pub rdzv_conf: Vec<RendezvousSetting>,
    /// Whether to run torchrun with --standalone.
    pub standalone: Option<bool>,
    /// Deprecated: use spec.nprocPerNode.
    pub n_proc_per_node: Option<i32>,
    /// How many times torchrun may restart its processes within a pod.
    pub max_restarts: Option<i32>,
    /// If any metric is listed, the job gets a HorizontalPodAutoscaler. See `kubectl explain hpa.spec.metrics`.
    #[serde(default)]
    #[schemars(with = "Vec<MetricSpec>")]
    pub metrics: Vec<Value>,
}

/// One rendezvous setting.
#[derive(Debug, Deserialize, JsonSchema)]
pub struct RendezvousSetting {
    /// The setting's name.
    #[serde(default)]
    pub key: String,
    /// The setting's value.
    #[serde(default)]
    pub value: String,
}
