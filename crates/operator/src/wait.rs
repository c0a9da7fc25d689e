//! Waits until a job can be submitted. Ready webhook pods are not enough: the API server must also reach them.

use crate::flags::{Connection, Kinds, minimal_job};
use anyhow::{Context, ensure};
use kube::api::{Api, DynamicObject, PostParams};
use std::{process::ExitCode, time::Duration};
use tfjob_api::Kind;
use tokio::time::{Instant, sleep, timeout};

/// This many dry runs must succeed in a row, since each may reach a different API server or webhook replica.
const STREAK: u32 = 3;

#[derive(clap::Args)]
pub struct Flags {
    /// Where to submit the dry runs [default: the current namespace]
    #[arg(long, value_name = "NAME")]
    namespace: Option<String>,
    /// How long to keep trying
    #[arg(long, value_name = "SECONDS", default_value_t = 240)]
    timeout: u32,
    #[command(flatten)]
    kinds: Kinds,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    let client = kube::Client::try_from(flags.connection.config().await?)?;
    let namespace = flags.namespace.unwrap_or_else(|| client.default_namespace().into());
    let deadline = Instant::now() + Duration::from_secs(flags.timeout.into());
    for kind in flags.kinds.chosen()? {
        let jobs = Api::namespaced_with(client.clone(), &namespace, &kind.resource());
        let mut streak = 0;
        while streak < STREAK {
            match dry_run(&jobs, kind).await {
                Ok(()) => streak += 1,
                Err(error) if Instant::now() >= deadline => {
                    return Err(error.context(format!("{kind}s are not admitted")));
                }
                Err(_) => {
                    streak = 0;
                    sleep(Duration::from_millis(250)).await;
                }
            }
        }
        println!("{kind}s are admitted");
    }
    Ok(ExitCode::SUCCESS)
}

async fn dry_run(jobs: &Api<DynamicObject>, kind: Kind) -> anyhow::Result<()> {
    let job = serde_json::from_value(minimal_job(kind))?;
    let params = PostParams {
        dry_run: true,
        field_manager: None,
    };
    match timeout(Duration::from_secs(15), jobs.create(&params, &job))
        .await
        .context("no answer")?
    {
        Ok(stored) => ensure!(
            stored.data["spec"]["schedulerName"].is_string(),
            "the webhook was not called"
        ),
        // The cluster's own rules may reject this job, but only after the defaulting webhook has answered.
        Err(kube::Error::Api(status)) if is_from_other_rules(&status.message) => {}
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

fn is_from_other_rules(refusal: &str) -> bool {
    ["denied", "exceeded quota"].iter().any(|by| refusal.contains(by)) && !refusal.contains(".training.kubeflow.org")
}
