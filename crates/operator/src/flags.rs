//! Flags that several commands share.

use anyhow::Context;
use clap::Args;
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde::Deserialize;
use serde_json::{Value, json};
use std::{collections::BTreeMap, path::PathBuf, sync::Arc};
use tfjob_api::admission::schema::Schema;
use tfjob_api::{Agent, GangKind, Kind, RunPolicy, SchedulerName, Settings, admission};

#[derive(Args)]
#[command(next_help_heading = "Job settings")]
pub struct JobSettings {
    /// The scheduler of jobs that name none
    #[arg(long, value_name = "NAME", default_value = "default-scheduler")]
    default_scheduler_name: String,
    /// Make this the default scheduler, and a gang scheduler: Volcano if so named, else coscheduling
    #[arg(long, value_name = "NAME")]
    gang_scheduler_name: Option<String>,
    /// Which type of gang each scheduler uses, such as {"volcano":"Volcano"}; replaces the built-in map
    #[arg(long, value_name = "JSON", value_parser = gang_schedulers)]
    gang_schedulers: Option<BTreeMap<SchedulerName, GangKind>>,
    /// runPolicy fields for new jobs that leave them out, such as {"backoffLimit":3}
    #[arg(long, value_name = "JSON", value_parser = run_policy)]
    default_run_policy: Option<RunPolicy>,
    /// The cluster's DNS domain, such as cluster.local, to add after .svc in replicas' addresses
    #[arg(long, value_name = "DOMAIN", env = "CUSTOM_CLUSTER_DOMAIN")]
    cluster_domain: Option<String>,
    /// Make a Kueue Workload for each job that has a queue, in place of Kueue's own integrations
    #[arg(long)]
    kueue_native: bool,
    /// Tell admission that the controller has no --supervisor-service
    #[arg(long)]
    no_supervisors: bool,
    /// This operator's image, which prepares scripts' working folders and gives launchers their exec agent
    #[arg(long, value_name = "IMAGE", default_value = Agent::DEFAULT_IMAGE)]
    agent_image: String,
    /// Give launchers kubectl instead, from an image that copies it to /opt/kube
    #[arg(long, value_name = "IMAGE")]
    mpi_kubectl_delivery_image: Option<String>,
}

impl From<JobSettings> for Settings {
    fn from(flags: JobSettings) -> Self {
        let usual = Settings::default();
        let mut settings = Settings {
            gang_schedulers: flags.gang_schedulers.unwrap_or(usual.gang_schedulers),
            default_run_policy: flags.default_run_policy.unwrap_or_default(),
            cluster_domain: flags.cluster_domain.filter(|domain| !domain.is_empty()),
            kueue_native: flags.kueue_native,
            has_supervisors: !flags.no_supervisors,
            own_image: flags.agent_image.clone(),
            agent: Arc::new(match flags.mpi_kubectl_delivery_image {
                Some(image) => Agent::Kubectl { image },
                None => Agent::Operator {
                    image: flags.agent_image,
                },
            }),
            ..usual
        };
        if !flags.default_scheduler_name.is_empty() {
            settings.default_scheduler = flags.default_scheduler_name.as_str().into();
        }
        settings.use_gang_scheduler(&flags.gang_scheduler_name.unwrap_or_default());
        settings
    }
}

fn gang_schedulers(text: &str) -> serde_json::Result<BTreeMap<SchedulerName, GangKind>> {
    serde_json::from_str(text)
}

/// Parses and validates the default run policy. A bad one would get every job refused, so it stops the process instead.
fn run_policy(text: &str) -> anyhow::Result<RunPolicy> {
    // All kinds have the same run policy.
    let kind = Kind::ALL[0];
    let mut job = minimal_job(kind);
    job["spec"]["runPolicy"] = serde_json::from_str(text)?;
    let mut diagnostics = Schema::of(kind).check(&mut job);
    diagnostics.extend(admission::judge(kind, &job, None, &Settings::default()));
    // Which containers exist depends on the job.
    if let Some(diagnostic) = diagnostics
        .into_iter()
        .find(|diagnostic| diagnostic.refuses() && !diagnostic.path.ends_with(".containerName"))
    {
        return Err(diagnostic.into());
    }
    Ok(RunPolicy::deserialize(&job["spec"]["runPolicy"])?)
}

/// The smallest job that admission accepts.
pub fn minimal_job(kind: Kind) -> Value {
    let profile = kind.profile();
    let template = json!({"spec": {"containers": [{"name": profile.container, "image": "none"}]}});
    let required = profile.roles.iter().find(|role| role.is_required);
    let role = required.map_or(profile.worker_role(), |role| role.name);
    json!({
        "apiVersion": kind.api_version(),
        "kind": profile.kind,
        "metadata": {"generateName": "dry-run-"},
        "spec": {profile.replicas_field: {role: {"template": template}}},
    })
}

#[derive(Args)]
pub struct Kinds {
    #[arg(help = kinds_help())]
    #[arg(
        long = "enable-scheme",
        visible_alias = "kind",
        value_name = "KIND",
        value_delimiter = ','
    )]
    named: Vec<Kind>,
}

impl Kinds {
    pub fn chosen(&self) -> anyhow::Result<Vec<Kind>> {
        if self.named.is_empty() {
            return Ok(Kind::defaults());
        }
        for kind in &self.named {
            let count = kind.same_named().filter(|other| self.named.contains(other)).count();
            anyhow::ensure!(
                count == 1,
                "the versions of {kind} share the name of one CRD, so choose one"
            );
        }
        Ok(Kind::all().filter(|kind| self.named.contains(kind)).collect())
    }
}

fn kinds_help() -> String {
    let defaults = Vec::from_iter(Kind::defaults().iter().map(Kind::to_string)).join(",");
    let names = Vec::from_iter(Kind::all().map(Kind::full_name)).join(", ");
    format!("{names}, in any letter case; may be repeated [default: {defaults}]")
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
            return kube::Config::infer()
                .await
                .context("cannot find a cluster; set KUBECONFIG or --kubeconfig");
        };
        Ok(kube::Config::from_custom_kubeconfig(Kubeconfig::read_from(path)?, &KubeConfigOptions::default()).await?)
    }
}
