//! Reads the ends of failed pods' logs, which the operator saves in a ConfigMap.

use crate::cluster::{Cluster, plain};
use crate::job::StoredJob;
use crate::screen::{self, Prefix};
use anyhow::{Context, bail};
use k8s_openapi::api::core::v1::ConfigMap;
use tfjob_api::status::PastFault;

pub async fn saved_log(cluster: &Cluster, job: &StoredJob, fault: &PastFault) -> anyhow::Result<Option<String>> {
    let Some((name, key)) = job.status.evidence.as_ref().zip(fault.log.as_ref()) else {
        return Ok(None);
    };
    let config_map = cluster
        .api::<ConfigMap>()
        .get(name)
        .await
        .map_err(plain)
        .context("cannot read the kept logs")?;
    Ok(config_map.data.and_then(|mut logs| logs.remove(key)))
}

pub fn heading(fault: &PastFault) -> String {
    format!("The end of the log of {}, in attempt {}:", fault.pod, fault.attempt)
}

pub async fn print(prefix: &Prefix, log: &str) -> std::io::Result<()> {
    for line in log.lines() {
        prefix.print(line.as_bytes()).await?;
    }
    Ok(())
}

pub async fn print_attempt(cluster: &Cluster, job: &StoredJob, attempt: u32) -> anyhow::Result<()> {
    let mut any = false;
    for fault in job.status.history.iter().filter(|fault| fault.attempt == attempt) {
        if let Some(log) = saved_log(cluster, job, fault).await? {
            screen::eprint(&heading(fault));
            print(&Prefix::default(), &log).await?;
            any = true;
        }
    }
    let mut kept = Vec::from_iter(
        job.status
            .history
            .iter()
            .filter(|fault| fault.log.is_some())
            .map(|fault| fault.attempt.to_string()),
    );
    kept.dedup();
    match (any, kept.is_empty()) {
        (true, _) => Ok(()),
        (false, true) => bail!("no log of {job} has been kept; a log is kept only for a fault that the history lists"),
        (false, false) => bail!(
            "no log of attempt {attempt} has been kept; there are those of {}",
            kept.join(", ")
        ),
    }
}
