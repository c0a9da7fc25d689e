//! Suggests what the user should try next.

use crate::job::StoredJob;
use tfjob_api::Role;
use tfjob_api::status::{Reason, State};

const MISSING_MODULE: (&str, &str) = (
    "No module named",
    "The image lacks that module: rerun with `--requirements FILE` to install it, or with another --image.",
);

/// Advice for the latest fault. Each key is a phrase in the fault's cause, or is the fault's reason.
const FOR_CAUSES: [(&str, &str); 15] = [
    (
        "coordinator_address should be defined",
        "JAX cannot find its peers by itself: call `jax.distributed.initialize(f\"{env['COORDINATOR_ADDRESS']}:{env['COORDINATOR_PORT']}\", int(env['NUM_PROCESSES']), int(env['PROCESS_ID']))`, where `env` is `os.environ`.",
    ),
    (
        "OOMKilled",
        "It needs more memory: rerun with a larger --memory, or use fewer data-loading workers.",
    ),
    (
        "CUDA out of memory",
        "The GPU is full: use a smaller batch, or accumulate gradients.",
    ),
    ("/dev/shm", "Mount an emptyDir with `medium: Memory` at /dev/shm."),
    ("shared memory", "Mount an emptyDir with `medium: Memory` at /dev/shm."),
    MISSING_MODULE,
    (
        "exec ./",
        "The image lacks the interpreter that the script's #! line names.",
    ),
    (
        "No space left on device",
        "If that is the working folder, rerun with a larger --outputs-size.",
    ),
    (
        "ephemeral",
        "The pod filled its local disk: rerun with a larger --disk.",
    ),
    (
        "executable file not found",
        "The image lacks that command: rerun with another --image.",
    ),
    (
        "FileNotFoundError",
        "A pod has only its image, the shipped code and its volumes: see --volume.",
    ),
    ("NCCL", "Rerun with `-e NCCL_DEBUG=INFO` to see what NCCL tried."),
    (
        "no trainer has logged a line",
        "Without a supervisor, only whole lines are a sign of life, and a progress bar is not. If the program was only slow, rerun with a longer --stall-timeout.",
    ),
    (
        "Stalled",
        "The cause says where the ranks were. If the program had not really hung, have it print a line now and then, or rerun with a longer --stall-timeout.",
    ),
    (
        "NodeUnreachable",
        "A node was lost, which is not your program's fault. Tell your admin if it recurs.",
    ),
];

/// The advice for a script that failed for want of a package.
pub fn missing_module(job: &StoredJob) -> Option<&'static str> {
    let (words, advice) = MISSING_MODULE;
    job.status.history.last()?.cause.contains(words).then_some(advice)
}

fn for_reason(reason: &Reason) -> Option<&'static str> {
    use Reason::*;
    Some(match reason {
        ImagePullBackOff | InvalidImageName => {
            "Check the image's name and tag, and that the namespace has a pull secret for it."
        }
        Unschedulable => "No node has room for a pod. Wait, or rerun with fewer --gpus, --cpu or --memory.",
        QuotaExceeded => "`kubectl describe resourcequota` shows what is used. Stop another job, or ask for less.",
        Queued => {
            "It starts when its queue admits it, which usually means when enough quota is free. If its pods together ask for more than the whole quota, it never starts: rerun it with less."
        }
        PodSetupFailed | CreateContainerConfigError => {
            "Create the volume, Secret or ConfigMap that the message names. The job then continues by itself."
        }
        QueueNotSetUp | CreateRefused | CreateSlow | MissingCRD | ExitUnverified => {
            "Something in the cluster's set-up is blocking the job. Show the message to your admin."
        }
        NodeUnreachable => "Wait for the node, or set runPolicy.lostNodeSeconds to replace its pods.",
        Silent => "It may have hung. Nothing stops a silent job unless it has a stall timeout.",
        NameInUse => "Wait until the old object has been deleted, or delete it yourself.",
        DeadlineExceeded => "Raise runPolicy.activeDeadlineSeconds, and resume from a checkpoint.",
        InvalidTemplate | InvalidSpec => "Correct the field that the message names.",
        _ => return None,
    })
}

fn unused_limit(stored: &StoredJob) -> Option<String> {
    let status = &stored.status;
    let job = stored
        .spec()
        .ok()
        .filter(|_| matches!(status.reason, Some(Reason::ReplicaFailed | Reason::Stalled)))?;
    let limit = job
        .policy
        .backoff_limit
        .filter(|limit| Some(*limit) > status.restarts)?;
    let has_failed = |role: &&Role| {
        status
            .replica_statuses
            .get(&role.name)
            .is_some_and(|counts| counts.failed > 0)
    };
    let role = job
        .roles
        .iter()
        .filter(has_failed)
        .find(|role| job.never_retries(role))?;
    Some(format!(
        "The {}'s restartPolicy is Never, so the job is not retried, although its backoffLimit is {limit}. To retry, make it OnFailure.",
        role.name
    ))
}

pub fn of(job: &StoredJob) -> Vec<String> {
    let status = &job.status;
    let lacks_volume = status.reason == Some(Reason::Unschedulable)
        && status
            .message
            .as_ref()
            .is_some_and(|message| message.to_lowercase().replace(' ', "").contains("persistentvolume"));
    let for_wait = match lacks_volume {
        true => Some("A volume claim is missing, or has no volume. `kubectl describe pvc` says why."),
        false => status.reason.as_ref().and_then(for_reason),
    };
    let mut lines = Vec::from_iter(for_wait.map(String::from));
    if status.state() != Some(State::Succeeded)
        && let Some(fault) = status.history.last()
    {
        let known = FOR_CAUSES
            .iter()
            .find(|(words, _)| fault.cause.contains(words) || fault.reason == *words);
        lines.extend(known.map(|(_, advice)| advice.to_string()));
    }
    let is_supervised = job.object["spec"]["runPolicy"]["supervise"] == true;
    if status.silence.is_some() || (is_supervised && status.state() == Some(State::Running)) {
        lines.push(format!("`kubectl train stacks {job}` shows where its ranks are now."));
    }
    if let Some(fault) = status.history.last().filter(|fault| fault.stacks.is_some()) {
        let attempt = fault.attempt;
        lines.push(format!(
            "`kubectl train stacks {job} --attempt {attempt}` prints the whole stacks of the hang."
        ));
    }
    lines.extend(unused_limit(job));
    if let Some(pod) = status
        .history
        .iter()
        .rev()
        .find_map(|fault| fault.killed_before_stopping.as_ref())
    {
        lines.push(format!(
            "Pod {pod} was killed before its program had stopped. If the program saves a checkpoint on SIGTERM, raise terminationGracePeriodSeconds, or a script's --grace."
        ));
    }
    if !status.stopped_replicas.is_empty() {
        lines.push(
            "Some replicas had not finished. If they had work left, raise runPolicy.cleanPodGraceSeconds, or choose a successPolicy that waits for them. Workers that never exit, as under ParameterServerStrategy, need neither."
                .into(),
        );
    }
    if let Some(fault) = status.history.iter().rfind(|fault| fault.log.is_some()) {
        lines.push(format!(
            "`kubectl train logs {job} --attempt {}` prints the end of the failed pod's log.",
            fault.attempt
        ));
    }
    if job.has_ended() && job.outputs_claim().is_some() {
        lines.push(format!("`kubectl train pull {job}` fetches what it wrote."));
    }
    lines.push(match status.state() {
        None => "If the job stays in this state, no operator is watching this namespace. Tell your admin.".into(),
        Some(State::Succeeded) => format!("`kubectl train logs {job}` prints its log."),
        Some(State::Failed) => format!("`kubectl train rerun {job}` runs it again, with any changes."),
        Some(State::Suspended) if !matches!(status.reason, Some(Reason::Queued | Reason::QueueNotSetUp)) => {
            format!("`kubectl train resume {job}` starts it, unless a queue is holding it.")
        }
        Some(_) => format!("`kubectl train logs -f {job}` follows it."),
    });
    lines
}
