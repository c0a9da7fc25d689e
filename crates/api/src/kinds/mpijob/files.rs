//! The files in `/etc/mpi`. The scripts contain names of pods and containers, which validation limits to DNS labels.

use super::{Implementation, Mpi, RemoteShell};
use crate::{Outline, Role};
use serde_json::json;
use std::collections::BTreeMap;

pub(super) const FOLDER: &str = "/etc/mpi";
pub(super) const HOSTFILE: &str = "hostfile";
/// The hostfile in the format that MPICH and Intel MPI read.
pub(super) const HYDRA_HOSTFILE: &str = "hostfile.hydra";
pub(super) const DISCOVERY: &str = "discover_hosts.sh";
pub(super) const KUBEXEC: &str = "kubexec.sh";
const KUBECONFIG: &str = "kubeconfig";
pub(super) const AGENT_FOLDER: &str = "/opt/kube";
pub(super) const TOKEN_FOLDER: &str = "/var/run/mpi-exec";

pub(super) fn path(file: &str) -> String {
    format!("{FOLDER}/{file}")
}

pub(super) fn of(mpi: &Mpi, job: &Outline, running: &[u32]) -> BTreeMap<&'static str, String> {
    let slots = mpi.slots();
    let all = hosts(mpi, job, 0..job.workers().map_or(0, |workers| workers.count));
    let running = hosts(mpi, job, running.iter().copied());
    let for_open_mpi = lines(&all, "", &format!(" slots={slots}"));
    let for_hydra = lines(&all, "", &format!(":{slots}"));
    let discovery = |suffix: &str| format!("#!/bin/sh\n{}", lines(&running, "echo ", suffix));
    // Slot counts in the discovery script would override the launcher's own flag.
    let over_ssh = match mpi.command.needs_discovered_slots() {
        true => discovery(&format!(":{slots}")),
        false => discovery(""),
    };
    match (mpi.shell, mpi.implementation()) {
        (RemoteShell::Exec, _) => BTreeMap::from([
            (HOSTFILE, for_open_mpi),
            (HYDRA_HOSTFILE, for_hydra),
            (DISCOVERY, discovery(&format!(":{slots}"))),
            (KUBEXEC, kubexec(mpi, job)),
            (KUBECONFIG, kubeconfig(job)),
        ]),
        (RemoteShell::Ssh, Implementation::Intel | Implementation::MPICH) => {
            BTreeMap::from([(HOSTFILE, for_hydra), (DISCOVERY, over_ssh)])
        }
        (RemoteShell::Ssh, _) => BTreeMap::from([(HOSTFILE, for_open_mpi), (DISCOVERY, over_ssh)]),
    }
}

/// The host names of the workers with these indices. The launcher comes first if it runs ranks too.
fn hosts(mpi: &Mpi, job: &Outline, indices: impl Iterator<Item = u32>) -> Vec<String> {
    let host = |role: &Role, index| match mpi.shell {
        RemoteShell::Exec => job.replica_name(role, index),
        RemoteShell::Ssh => job.host(role, index),
    };
    let mut hosts = Vec::new();
    if mpi.launcher_runs_ranks() {
        hosts.extend(job.chief().map(|launcher| host(launcher, 0)));
    }
    if let Some(workers) = job.workers() {
        hosts.extend(indices.map(|index| host(workers, index)));
    }
    hosts
}

fn lines(hosts: &[String], prefix: &str, suffix: &str) -> String {
    hosts.iter().map(|host| format!("{prefix}{host}{suffix}\n")).collect()
}

/// The script that mpirun calls in place of rsh. It works with kubectl and with the operator's own agent.
fn kubexec(mpi: &Mpi, job: &Outline) -> String {
    let container = job.workers().map_or("", |workers| mpi.exec_container(workers));
    let kubeconfig = path(KUBECONFIG);
    format!(
        r#"#!/bin/sh
pod=$1
shift
unset KUBECONFIG
[ ! -e {TOKEN_FOLDER}/token ] || export KUBECONFIG={kubeconfig}
exec {AGENT_FOLDER}/kubectl exec "$pod" --container '{container}' -- /bin/sh -c "$*"
"#
    )
}

/// The kubeconfig for a launcher whose template chooses its own ServiceAccount.
fn kubeconfig(job: &Outline) -> String {
    let cluster =
        json!({"server": "https://kubernetes.default.svc", "certificate-authority": format!("{TOKEN_FOLDER}/ca.crt")});
    let file = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "job",
        "clusters": [{"name": "job", "cluster": cluster}],
        "users": [{"name": "job", "user": {"tokenFile": format!("{TOKEN_FOLDER}/token")}}],
        "contexts": [{"name": "job", "context": {"cluster": "job", "user": "job", "namespace": job.namespace}}],
    });
    file.to_string()
}
