//! `kubectl train shell`. kubectl handles the terminal.

use crate::cli::{Connection, Shell};
use crate::cluster::{Cluster, plain};
use crate::job::{StoredJob, role_named};
use crate::submit::in_program_environment;
use crate::take_over::actual_pod_name;
use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1::Pod;
use std::io::IsTerminal;
use std::os::unix::process::CommandExt;

const BEST_SHELL: &str = "if command -v bash >/dev/null; then exec bash; else exec sh; fi";

/// Replaces this process with `kubectl exec`, and so returns only if it fails.
pub async fn run(cluster: &Cluster, connection: &Connection, stored: &StoredJob, flags: Shell) -> anyhow::Result<()> {
    ensure!(
        !stored.has_ended(),
        "{stored} has ended, so it has no pod to open a shell in"
    );
    let job = stored.spec()?;
    let role = match (&flags.role, flags.index) {
        (Some(wanted), _) => Some(role_named(stored, &job, wanted)?),
        (None, Some(_)) => job.workers().or(job.first_role()),
        (None, None) => job.first_role().or(job.deciding_role()),
    };
    let index = flags.index.unwrap_or(0);
    let role = role.with_context(|| format!("{stored} has no such replica"))?;
    let replicas = crate::screen::count(role.count.into(), &role.label);
    ensure!(index < role.count, "{stored} has {replicas}, counted from 0");
    let pods = cluster.api::<Pod>();
    let usual = job.replica_name(role, index);
    let name = actual_pod_name(&pods, stored, &usual).await.map_err(plain)?;
    let pod = pods.get_opt(&name).await.map_err(plain)?;
    let phase = pod.filter(|pod| stored.owns(pod)).and_then(|pod| pod.status?.phase);
    ensure!(
        phase.as_deref() == Some("Running"),
        "pod {name} is not running; the job is {}",
        stored.status_line()
    );

    let command = match flags.command {
        given if !given.is_empty() => given,
        _ => ["/bin/sh", "-c", BEST_SHELL].map(String::from).into(),
    };
    let has_terminal = std::io::stdin().is_terminal() && std::io::stdout().is_terminal();
    let mut kubectl = std::process::Command::new("kubectl");
    kubectl
        .args(connection.arguments())
        .args(["--namespace", &cluster.namespace]);
    kubectl.args([
        "exec",
        if has_terminal { "-it" } else { "-i" },
        &name,
        "--container",
        &role.main,
        "--",
    ]);
    Err(kubectl.args(in_program_environment(stored, command)).exec()).context("cannot run kubectl")
}
