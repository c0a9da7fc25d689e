//! Converts an MPIJob's spec between `v1` and `v2beta1`, and keeps its meaning.

use super::{Implementation, Mpi, REPLICAS_FIELD, RemoteShell, V2BETA1, V2BETA1_RETRIES};
use crate::json::items;
use crate::{Diagnostic, Diagnostics, Job};
use serde_json::Value;

pub(super) fn rewrite(mpi: &Mpi, job: &Job, spec: &mut Value) -> Vec<Diagnostic> {
    let mut diagnostics = Diagnostics::default();
    // The versions have different defaults.
    if let Some(launcher) = job.chief() {
        spec[REPLICAS_FIELD][&launcher.key]["restartPolicy"] = launcher.restart_policy.to_string().into();
    }
    if job
        .policy
        .managed_by
        .as_deref()
        .is_none_or(|manager| V2BETA1.is_own_manager(manager))
    {
        remove(spec.get_mut("runPolicy"), "managedBy");
    }
    match mpi.shell {
        RemoteShell::Exec => to_ssh(mpi, job, spec, &mut diagnostics),
        RemoteShell::Ssh => to_exec(mpi, job, spec, &mut diagnostics),
    }
    diagnostics.into_vec()
}

fn to_ssh(mpi: &Mpi, job: &Job, spec: &mut Value, diagnostics: &mut Diagnostics) {
    diagnostics.warn(
        "apiVersion",
        "v2beta1 works over ssh: the image must have ssh and /usr/sbin/sshd with host keys, check neither host keys nor file modes, \
         and put MPI on the PATH of a login. For MPICH or Intel MPI, set spec.mpiImplementation",
    );
    remove(Some(spec), "mainContainer");
    if mpi.launcher_runs_ranks() {
        spec["runLauncherAsWorker"] = true.into();
    }
    let Some(workers) = job.workers() else { return };
    if workers.count == 0 {
        return remove(spec.get_mut(REPLICAS_FIELD), &workers.key);
    }
    let containers = job.template(workers).containers();
    let main = containers
        .iter()
        .position(|container| container["name"] == workers.main)
        .unwrap_or(0);
    let path = format!("{}.template.spec.containers[{main}]", job.path(workers));
    if mpi.exec_container(workers) != workers.main {
        diagnostics.warn(
            &path,
            format!(
                "ranks now run where sshd does; put container {} first",
                mpi.exec_container(workers)
            ),
        );
    }
    if items(&job.template(workers).spec()["containers"][main]["command"]).is_empty() {
        // v1 ignores `args` without a `command`, but v2beta1 would run them in place of sshd.
        remove(
            spec[REPLICAS_FIELD][&workers.key].pointer_mut(&format!("/template/spec/containers/{main}")),
            "args",
        );
    } else {
        diagnostics.warn(
            path + ".command",
            "must now start sshd; remove it, or end it with `exec /usr/sbin/sshd -De`",
        );
    }
}

fn to_exec(mpi: &Mpi, job: &Job, spec: &mut Value, diagnostics: &mut Diagnostics) {
    diagnostics.warn("apiVersion", "v1 works by exec: the image must have /bin/sh and sleep, and needs no sshd. Hosts are bare pod names, which do not resolve");
    if mpi.implementation() != Implementation::OpenMPI {
        diagnostics.warn(
            "spec.mpiImplementation",
            "is dropped; give mpirun `-iface eth0`, so that workers call back to the launcher's address",
        );
    }
    if mpi.launcher_runs_ranks() != mpi.launcher_has_gpu {
        diagnostics.warn(
            "spec.runLauncherAsWorker",
            "does not exist in v1, where the launcher runs ranks only if it has a GPU",
        );
    }
    if job.policy.backoff_limit == Some(V2BETA1_RETRIES) {
        spec["runPolicy"]["backoffLimit"] = V2BETA1_RETRIES.into();
    }
    for field in [
        "mpiImplementation",
        "sshAuthMountPath",
        "runLauncherAsWorker",
        "launcherCreationPolicy",
    ] {
        remove(Some(spec), field);
    }
}

fn remove(map: Option<&mut Value>, field: &str) {
    if let Some(Value::Object(fields)) = map {
        fields.remove(field);
    }
}
