//! What an MPIJob adds to its pods. Volumes have Kubeflow's names, since users' own containers mount them.

use super::files::{self, AGENT_FOLDER, DISCOVERY, FOLDER, TOKEN_FOLDER};
use super::{Implementation, Mpi, RemoteShell};
use crate::json::{append_by_key, append_once, items, items_mut};
use crate::model::helper_container;
use crate::{Agent, Framework, Job, Role, labels, outputs};
use serde_json::{Value, json};

const FILES: &str = "mpi-job-config";
const AGENT: &str = "mpi-job-kubectl";
const GATE: &str = "mpi-job-workers";
const GATE_FOLDER: &str = "/var/run/mpi-workers";
const USUAL_TOKEN_FOLDER: &str = "/var/run/secrets/kubernetes.io/serviceaccount";
const KEYS: &str = "ssh-auth";
const ROOT_SSH_FOLDER: &str = "/root/.ssh";
const ORIGINAL_KEYS: &str = "/var/run/mpi-ssh";
/// Where DeepSpeed's launcher looks by default. If it finds nothing, it trains on the launcher alone.
const DEEPSPEEDS_HOSTFILE: &str = "/job/hostfile";
/// Unlike `sleep` as process 1, a shell stops when it is asked to, and reaps the daemons that have ended.
const IDLE: &str = "trap 'exit 143' TERM; while :; do sleep 3600 & wait $!; done";

pub(super) fn customize(mpi: &Mpi, job: &Job, role: &Role, index: u32, secret: &str, pod: &mut Value) {
    let spec = &mut pod["spec"];
    let Some(main) = items(&spec["containers"])
        .iter()
        .position(|container| container["name"] == role.main)
    else {
        return;
    };
    let files = json!({"name": FILES, "configMap": {"name": job.files_name(), "defaultMode": 0o555}});
    mount(spec, main, files, FOLDER);
    match mpi.shell {
        RemoteShell::Exec if role.profile.is_chief => set_up_exec(mpi, job, secret, spec, main),
        RemoteShell::Exec => idle(&mut spec["containers"][main]),
        RemoteShell::Ssh => set_up_ssh(mpi, job, role, secret, spec, main),
    }
    if role.profile.is_chief && job.workers().is_some_and(|workers| workers.count > 0) {
        await_workers(mpi, spec, main);
    }
    if mpi.shell == RemoteShell::Ssh {
        let marks = &mut pod["metadata"]["labels"];
        marks[labels::JOB_ROLE] = role.label.as_str().into();
        // Kueue's integration expects the launcher to be rank 0. In the operator's Workloads, each role counts from 0.
        if role.profile.is_worker && mpi.launcher_runs_ranks() && !job.kueue_native {
            marks[labels::REPLICA_INDEX] = (index + 1).to_string().into();
        }
    }
}

fn idle(main: &mut Value) {
    if items(&main["command"]).is_empty() {
        main["command"] = json!(["/bin/sh", "-c", IDLE]);
        main["args"] = Value::Null;
    }
}

fn set_up_exec(mpi: &Mpi, job: &Job, secret: &str, spec: &mut Value, main: usize) {
    let token = json!({"name": "mpi-job-token", "secret": {"secretName": secret}});
    match mpi.exec_account(job) {
        Some(account) if !account.needs_token => spec["serviceAccountName"] = account.name.into(),
        _ if mpi.chooses_account => mount(spec, main, token, TOKEN_FOLDER),
        // The token replaces the default account's token, so that any client in the launcher can exec.
        _ => mount(spec, main, token, USUAL_TOKEN_FOLDER),
    }
    mount(spec, main, json!({"name": AGENT, "emptyDir": {}}), AGENT_FOLDER);

    let (Agent::Operator { image } | Agent::Kubectl { image }) = &*job.agent;
    let mut delivery = helper_container::with_resources_of(&spec["containers"][main], "kubectl-delivery", image);
    delivery["volumeMounts"] =
        json!([{"name": AGENT, "mountPath": AGENT_FOLDER}, {"name": FILES, "mountPath": FOLDER}]);
    if let Agent::Operator { .. } = *job.agent {
        delivery["command"] = json!([outputs::BINARY, "copy-self", format!("{AGENT_FOLDER}/kubectl")]);
        delivery["securityContext"] = helper_container::restricted(spec, &spec["containers"][main]);
    } else {
        delivery["env"] =
            json!([{"name": "TARGET_DIR", "value": AGENT_FOLDER}, {"name": "NAMESPACE", "value": job.namespace}]);
    }
    append_by_key(spec, "initContainers", "name", delivery);
}

fn set_up_ssh(mpi: &Mpi, job: &Job, role: &Role, secret: &str, spec: &mut Value, main: usize) {
    // A template may mount the ssh Secret itself, under the name that Kubeflow gives that Secret.
    for volume in items_mut(spec, "volumes") {
        if volume["secret"]["secretName"] == format!("{}-ssh", job.name) {
            volume["secret"]["secretName"] = secret.into();
        }
    }
    let written = mpi.fields.ssh_auth_mount_path.as_deref();
    let folder = written.filter(|path| !path.is_empty()).unwrap_or(ROOT_SSH_FOLDER);
    // Root owns the files. ssh requires a key to be private to its owner, but a non-root user must be able to read it.
    let mode = (folder == ROOT_SSH_FOLDER).then_some(0o600);
    let keys = json!([
        {"key": "ssh-privatekey", "path": "id_rsa"},
        {"key": "ssh-publickey", "path": "id_rsa.pub"},
        {"key": "ssh-publickey", "path": "authorized_keys"},
    ]);
    let volume = json!({"name": KEYS, "secret": {"secretName": secret, "defaultMode": mode, "items": keys}});
    if mode.is_some() && !spec["securityContext"]["fsGroup"].is_null() {
        copy_keys(spec, main, volume);
    } else {
        mount(spec, main, volume, folder);
    }
    if role.profile.is_chief
        && mpi.implementation() == Implementation::OpenMPI
        && mpi.command.needs_deepspeeds_hostfile()
    {
        let hostfile = json!({"name": FILES, "mountPath": DEEPSPEEDS_HOSTFILE, "subPath": files::HOSTFILE});
        let mounts = items(&spec["containers"][main]["volumeMounts"]);
        if mounts.iter().all(|mount| mount["mountPath"] != "/job") {
            append_by_key(&mut spec["containers"][main], "volumeMounts", "mountPath", hostfile);
        }
    }

    // MPICH and Intel MPI call back to the launcher's bare host name.
    let domain = job.cluster_domain.as_deref().unwrap_or("cluster.local");
    let search = json!(format!("{}.{}.svc.{domain}", job.name, job.namespace));
    append_once(&mut spec["dnsConfig"], "searches", search);

    let main = &mut spec["containers"][main];
    if role.profile.is_worker && items(&main["command"]).is_empty() && items(&main["args"]).is_empty() {
        main["command"] = json!(["/usr/sbin/sshd", "-De"]);
    }
}

/// Makes a private copy of the keys. With an `fsGroup`, a Secret's files are group-readable, so ssh ignores the key.
fn copy_keys(spec: &mut Value, main: usize, keys: Value) {
    let mounts = items(&spec["containers"][main]["volumeMounts"]);
    let is_users_own = mounts.iter().any(|mount| mount["mountPath"] == ROOT_SSH_FOLDER);
    append_by_key(spec, "volumes", "name", keys);
    if is_users_own {
        return;
    }
    let copy = "ssh-auth-copy";
    mount(
        spec,
        main,
        json!({"name": copy, "emptyDir": {"medium": "Memory"}}),
        ROOT_SSH_FOLDER,
    );
    let mut copier = with_main_image(&spec["containers"][main], "copy-ssh-key");
    copier["volumeMounts"] =
        json!([{"name": KEYS, "mountPath": ORIGINAL_KEYS}, {"name": copy, "mountPath": ROOT_SSH_FOLDER}]);
    let script = format!(
        r#"umask 077; cd {ORIGINAL_KEYS} && for file in *; do cat "$file" >"{ROOT_SSH_FOLDER}/$file" || exit; done"#
    );
    copier["command"] = json!(["/bin/sh", "-c", script]);
    append_by_key(spec, "initContainers", "name", copier);
}

fn with_main_image(main: &Value, name: &str) -> Value {
    let mut container = helper_container::with_resources_of(main, name, main["image"].as_str().unwrap_or_default());
    for field in ["imagePullPolicy", "securityContext"] {
        container[field] = main[field].clone();
    }
    container
}

/// Adds the init container that waits for the workers. It runs the launcher's own image, so that the image is pulled
/// during the wait, and so that ssh has the settings that mpirun will use.
fn await_workers(mpi: &Mpi, spec: &mut Value, main: usize) {
    let field = json!({"fieldPath": format!("metadata.annotations['{}']", labels::WORKERS)});
    append_by_key(
        spec,
        "volumes",
        "name",
        json!({"name": GATE, "downwardAPI": {"items": [{"path": "ready", "fieldRef": field}]}}),
    );
    let main = &spec["containers"][main];
    let mut waiter = with_main_image(main, "await-workers");
    for field in ["volumeMounts", "env", "envFrom"] {
        waiter[field] = main[field].clone();
    }
    append_by_key(
        &mut waiter,
        "volumeMounts",
        "mountPath",
        json!({"name": GATE, "mountPath": GATE_FOLDER}),
    );
    // Kubernetes would read `$(...)` as a variable.
    let script = include_str!("await_workers.sh").replace('$', "$$");
    let mut command = vec![
        "/bin/sh".into(),
        "-c".into(),
        script,
        "await-workers".into(),
        format!("{GATE_FOLDER}/ready"),
    ];
    if mpi.shell == RemoteShell::Ssh {
        command.push(files::path(DISCOVERY));
    }
    waiter["command"] = command.into();
    append_by_key(spec, "initContainers", "name", waiter);
}

/// Mounts a volume in the main container. `main` is that container's index.
fn mount(spec: &mut Value, main: usize, volume: Value, path: &str) {
    append_by_key(
        &mut spec["containers"][main],
        "volumeMounts",
        "mountPath",
        json!({"name": volume["name"], "mountPath": path}),
    );
    append_by_key(spec, "volumes", "name", volume);
}
