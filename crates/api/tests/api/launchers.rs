//! The variables and warnings for torchrun, Accelerate, Lightning and DeepSpeed in a PyTorchJob.

use super::*;
use tfjob_api::{Settings, VariableValue, admission};

const GPU: &str = "resources: {limits: {nvidia.com/gpu: 1}}";
const GPUS: &str = "resources: {limits: {nvidia.com/gpu: 8}}";

/// A patch that gives the workers' pod and their container these fields.
fn workers(pod: &str, container: &str) -> String {
    let containers = format!("containers: [{{name: pytorch, image: i, {container}}}]");
    format!("pytorchReplicaSpecs: {{Worker: {{template: {{spec: {{{containers}, {pod}}}}}}}}}")
}

/// The variables that the last worker gets in a new job, but not in a job from an earlier release.
fn additions(roles: &str, patch: &str) -> String {
    let variables = |job: &Value| {
        let job = admission::read(Kind::PyTorchJob, job, &Settings::default()).unwrap();
        let workers = job.workers().unwrap();
        job.variables(workers, workers.count - 1, 0)
    };
    let old = variables(&manifest(Kind::PyTorchJob, roles, patch));
    let mut new = variables(&admitted(Kind::PyTorchJob, roles, patch));
    new.retain(|variable| variable.name != "JOB_ATTEMPT" && old.iter().all(|known| known.name != variable.name));
    assert!(new.iter().all(|variable| variable.is_overridable), "{new:?}");
    let texts = new.iter().map(|variable| match &variable.value {
        VariableValue::Text(value) => format!("{}={value}", variable.name),
        other => panic!("{other:?}"),
    });
    Vec::from_iter(texts).join(" ")
}

#[test]
#[rustfmt::skip]
fn launchers_are_wired_into_one_group() {
    let with_master = "Master=1 Worker=2";
    for (roles, patch, expected) in [
        (with_master, workers("", ""), "NODE_RANK=2 LOCAL_RANK=0 ACCELERATE_USE_CPU=true"),
        (with_master, workers("", GPU), "NODE_RANK=2 LOCAL_RANK=0"),
        (with_master, workers("runtimeClassName: shared", ""), "NODE_RANK=2 LOCAL_RANK=0"),
        (with_master, workers("nodeSelector: {pool: GPU-1}", ""), "NODE_RANK=2 LOCAL_RANK=0"),
        (with_master, workers("", GPUS), "NODE_RANK=2"),
        (with_master, workers("resourceClaims: [{name: a}]", "resources: {claims: [{name: a}]}"), "NODE_RANK=2"),
        ("Worker=2", workers("", GPU), "PET_MASTER_ADDR=j-worker-0 PET_MASTER_PORT=23456 PET_NODE_RANK=1"),
        ("Worker=2", workers("", "command: [sh, -c, 'torchrun --nnodes=1 a.py']"), ""),
        ("Worker=2", workers("", "command: [torchrun, --standalone, a.py]"), ""),
        ("Worker=2", workers("", "env: [{name: PET_NNODES, value: '1'}]"), ""),
        ("Worker=2", workers("", GPU) + ", elasticPolicy: {}", "TORCH_DISABLE_SHARE_RDZV_TCP_STORE=1"),
        ("Worker=1", workers("", ""), ""),
    ] {
        assert_eq!(additions(roles, &patch), expected, "{roles} {patch}");
    }
}

#[test]
fn torchrun_gives_its_ranks_the_pods_grace() {
    let job = admitted(
        Kind::PyTorchJob,
        "Worker=1",
        &workers("terminationGracePeriodSeconds: 120", ""),
    );
    let job = admission::read(Kind::PyTorchJob, &job, &Settings::default()).unwrap();
    let variables = job.variables(&job.roles[0], 0, 0);
    let timeout = variables
        .iter()
        .find(|variable| variable.name == "TORCH_ELASTIC_SHUTDOWN_TIMEOUT")
        .unwrap();
    assert_eq!(
        (&timeout.value, timeout.is_overridable),
        (&VariableValue::Text("120".into()), true)
    );
}

#[test]
#[rustfmt::skip]
fn admission_says_which_launchers_cannot_be_wired() {
    let with_master = "Master=1 Worker=1";
    for (roles, container, expected) in [
        (with_master, "command: [accelerate, launch, a.py]", Some("has no --num_machines")),
        (with_master, "command: [sh, -c, 'cd /a && accelerate launch --num_machines=2 a.py']", None),
        (with_master, "command: [deepspeed, a.py]", Some("DeepSpeed's launcher")),
        (with_master, "command: [torchrun, a.py, --deepspeed, ds.json]", None),
        (with_master, "command: [torchrun, --nnodes, '1', a.py]", Some("there is one node")),
        (with_master, &format!("command: [python3, a.py], {GPUS}"), Some("one process for several GPUs")),
        (with_master, &format!("command: [python3, a.py], {GPU}"), None),
        (with_master, &format!("command: [python, -m, torch.distributed.run, a.py], {GPUS}"), None),
        ("Worker=2", "command: [/usr/bin/python, a.py]", Some("with no Master")),
        ("Worker=1", "command: [accelerate, launch, a.py]", None),
    ] {
        let job = admitted(Kind::PyTorchJob, roles, &workers("", container));
        match (&admission::judge(Kind::PyTorchJob, &job, None, &Settings::default())[..], expected) {
            ([], None) => {}
            ([only], Some(words)) if !only.refuses() && only.message.contains(words) => {}
            (found, _) => panic!("{roles} {container}: {found:?}"),
        }
    }
}
