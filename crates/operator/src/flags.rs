//! Flags that several commands share.

use anyhow::Context;
use clap::Args;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::PathBuf};
use tfjob_api::{GangKind, Kind, RunPolicy, SchedulerName, Settings, admission, schema::Schema};

#[derive(Args)]
#[command(next_help_heading = "Job settings")]
pub struct JobSettings {
    /// The scheduler of jobs that name none
    #[arg(long, value_name = "NAME", default_value = "default-scheduler")]
    default_scheduler_name: String,
    /// Make this the default scheduler, and a gang scheduler: Volcano if so named, else coscheduling
    #[arg(long, value_name = "NAME")]
    gang_scheduler_name: Option<String>,
    /// Which gang object each scheduler gets, such as {"volcano":"Volcano"}; replaces the built-in map
    #[arg(long, value_name = "JSON", value_parser = gang_schedulers)]
    gang_schedulers: Option<BTreeMap<SchedulerName, GangKind>>,
    /// runPolicy fields for new jobs that leave them out, such as {"backoffLimit":3}
    #[arg(long, value_name = "JSON", value_parser = run_policy)]
    default_run_policy: Option<RunPolicy>,
    /// Follows .svc in replicas' addresses, such as cluster.local
    #[arg(long, value_name = "DOMAIN", env = "CUSTOM_CLUSTER_DOMAIN")]
    cluster_domain: Option<String>,
}

impl From<JobSettings> for Settings {
    fn from(flags: JobSettings) -> Self {
        let mut settings = Settings::default();
        if !flags.default_scheduler_name.is_empty() {
            settings.default_scheduler = flags.default_scheduler_name.as_str().into();
        }
        settings.gang_schedulers = flags.gang_schedulers.unwrap_or(settings.gang_schedulers);
        settings.use_gang_scheduler(&flags.gang_scheduler_name.unwrap_or_default());
        settings.default_run_policy = flags.default_run_policy.unwrap_or_default();
        settings.cluster_domain = flags.cluster_domain.filter(|domain| !domain.is_empty());
        settings
    }
}

fn gang_schedulers(text: &str) -> serde_json::Result<BTreeMap<SchedulerName, GangKind>> {
    serde_json::from_str(text)
}

/// A bad default would get every job refused, so it stops the process instead.
fn run_policy(text: &str) -> anyhow::Result<RunPolicy> {
    let mut job = minimal_job(Kind::TFJob);
    job["spec"]["runPolicy"] = serde_json::from_str(text)?;
    let mut faults = Schema::of(Kind::TFJob).check(&mut job);
    faults.extend(admission::judge(Kind::TFJob, &job, None, &Settings::default()));
    // Which containers exist depends on the job.
    match faults.into_iter().find(|fault| fault.refuses() && !fault.path.ends_with(".containerName")) {
        Some(fault) => Err(fault.into()),
        None => Ok(serde_json::from_value(job["spec"]["runPolicy"].take())?),
    }
}

/// The least that admission accepts.
pub fn minimal_job(kind: Kind) -> Value {
    let profile = kind.profile();
    let template = json!({"spec": {"containers": [{"name": profile.container, "image": "none"}]}});
    json!({
        "apiVersion": Kind::API_VERSION,
        "kind": profile.kind,
        "metadata": {"generateName": "dry-run-"},
        "spec": {profile.replicas_field: {"Worker": {"template": template}}},
    })
}

#[derive(Args)]
pub struct Kinds {
    /// A kind of job: tfjob or pytorchjob; may be repeated [default: both]
    #[arg(long = "enable-scheme", visible_alias = "kind", value_name = "KIND", value_delimiter = ',')]
    named: Vec<Kind>,
}

impl Kinds {
    pub fn chosen(&self) -> Vec<Kind> {
        Kind::ALL.into_iter().filter(|kind| self.named.is_empty() || self.named.contains(kind)).collect()
    }
}

#[derive(Args)]
pub struct Connection {
    /// A kubeconfig file [default: KUBECONFIG, then ~/.kube/config, then the pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl Connection {
    pub async fn config(&self) -> anyhow::Result<kube::Config> {
        let Some(path) = &self.kubeconfig else {
            return kube::Config::infer().await.context("cannot find a cluster; set KUBECONFIG or --kubeconfig");
        };
        Ok(kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await?)
    }
}
