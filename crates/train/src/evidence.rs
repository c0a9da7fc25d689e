//! Reads the logs and stacks that the operator has kept in a job's ConfigMap.

use crate::cluster::{Cluster, plain};
use crate::job::StoredJob;
use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use tfjob_stacks::Report;

pub async fn text(cluster: &Cluster, job: &StoredJob, key: Option<&String>) -> anyhow::Result<Option<String>> {
    let Some((name, key)) = job.status.evidence.as_ref().zip(key) else {
        return Ok(None);
    };
    let config_map = cluster.api::<ConfigMap>().get(name).await.map_err(plain);
    let config_map = config_map.context("cannot read the kept logs")?;
    Ok(config_map.data.and_then(|mut texts| texts.remove(key)))
}

pub async fn stacks(cluster: &Cluster, job: &StoredJob, key: &String) -> anyhow::Result<Report> {
    let json = text(cluster, job, Some(key)).await?.unwrap_or_default();
    serde_json::from_str(&json).with_context(|| format!("the kept stacks, {key}, are missing or have been edited"))
}
