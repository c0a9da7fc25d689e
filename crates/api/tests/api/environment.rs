//! The environment variables of TFJobs and PyTorchJobs.

use super::*;
use tfjob_api::{Settings, admission};

fn environment(job: &Value, role: &str, index: u32, settings: &Settings) -> String {
    let job = admission::read(job["kind"].as_str().unwrap().parse().unwrap(), job, settings).unwrap();
    let variables = job.framework.environment(&job, job.role(role).unwrap(), index);
    let texts = variables
        .into_iter()
        .filter_map(|(name, value)| Some(format!("{name}={}", text_of(value)?)));
    Vec::from_iter(texts).join(" ")
}

#[test]
fn tf_config_is_kubeflows_to_the_byte() {
    let job = manifest(Kind::TFJob, "PS=1 Worker=2", "");
    let mut settings = Settings::default();
    let expected = r#"TF_CONFIG={"cluster":{"ps":["j-ps-0.ml.svc:2222"],"worker":["j-worker-0.ml.svc:2222","j-worker-1.ml.svc:2222"]},"task":{"type":"worker","index":1},"environment":"cloud"}"#;
    assert_eq!(environment(&job, "Worker", 1, &settings), expected);
    settings.cluster_domain = Some("corp.local".into());
    assert_eq!(
        environment(&job, "Worker", 1, &settings),
        expected.replace(".svc", ".svc.corp.local")
    );
    assert_eq!(
        environment(
            &manifest(Kind::TFJob, "Worker=1 PS=0 Board=1", ""),
            "Worker",
            0,
            &settings
        ),
        ""
    );
}

#[test]
#[rustfmt::skip]
fn each_role_is_told_of_the_peers_that_it_needs() {
    let roles = "Chief=1 PS=2 Worker=2";
    let dynamic = "enableDynamicWorker: true";
    let port = worker_pod("containers: [{name: tensorflow, ports: [{name: tfjob-port, containerPort: 7}]}]");
    for (roles, patch, role, index, cluster) in [
        ("Chief=1 Evaluator=1 Board=1", "", "Chief", 0, "{chief:[chief-0]}"),
        ("Chief=1 Evaluator=1 Board=1", "", "Evaluator", 0, "{chief:[chief-0],evaluator:[evaluator-0]}"),
        ("Chief=1 Evaluator=1 Board=1", "listAllRoles: true", "Chief", 0, "{board:[board-0],chief:[chief-0],evaluator:[evaluator-0]}"),
        ("Master=1 PS=0 Worker=1", &port, "Master", 0, "{master:[master-0],ps:[],worker:[worker-0.ml.svc:7]}"),
        ("Worker=2", "runPolicy: {services: PerJob}", "Worker", 0, "{worker:[worker-0.j,worker-1.j]}"),
        (roles, dynamic, "Chief", 0, "{chief:[chief-0],ps:[ps-0,ps-1],worker:[worker-0,worker-1]}"),
        (roles, dynamic, "Worker", 1, "{chief:[chief-0],ps:[ps-0,ps-1],worker:{1:worker-1}}"),
        (roles, dynamic, "PS", 1, "{chief:[chief-0],ps:[ps-0,ps-1],worker:{}}"),
        ("Worker=2", dynamic, "Worker", 1, "{worker:{1:worker-1}}"),
    ] {
        let variable = environment(&manifest(Kind::TFJob, roles, patch), role, index, &Settings::default());
        let config: Value = serde_json::from_str(&variable["TF_CONFIG=".len()..]).unwrap();
        assert_eq!(config["cluster"].to_string().replace("\"j-", "").replace(".ml.svc:2222", "").replace('"', ""), cluster);
        assert_eq!(config["task"], json!({"type": role.to_lowercase(), "index": index}));
    }
}

#[test]
fn pytorch_gets_kubeflows_variables() {
    let elastic = "elasticPolicy: {minReplicas: 1, maxReplicas: 4, rdzvBackend: etcd, rdzvHost: etcd, rdzvPort: 2379, \
        rdzvId: x, rdzvConf: [{key: a, value: b}, {key: c, value: d}], standalone: true, nProcPerNode: 8, maxRestarts: 3}";
    for (roles, patch, expected) in [
        (
            "Master=1 Worker=2",
            "nprocPerNode: '4'",
            "MASTER_PORT=23456 PET_MASTER_PORT=23456 MASTER_ADDR=j-master-0 PET_MASTER_ADDR=j-master-0 WORLD_SIZE=12 \
             RANK=2 PET_NODE_RANK=2 PET_NPROC_PER_NODE=4 PET_NNODES=3",
        ),
        ("Worker=2", "", "PET_NPROC_PER_NODE=auto PET_NNODES=2"),
        (
            "Worker=2",
            "elasticPolicy: {rdzvConf: []}",
            "PET_NPROC_PER_NODE=auto PET_RDZV_ENDPOINT=j-worker-0:23456 PET_RDZV_BACKEND=c10d PET_NNODES=2:2",
        ),
        (
            "Worker=2",
            elastic,
            "PET_NPROC_PER_NODE=8 PET_RDZV_ENDPOINT=etcd:2379 PET_RDZV_BACKEND=etcd PET_NNODES=1:4 PET_MAX_RESTARTS=3 \
             PET_RDZV_ID=x PET_RDZV_CONF=a=b,c=d PET_STANDALONE=1",
        ),
    ] {
        let found = environment(
            &manifest(Kind::PyTorchJob, roles, patch),
            "Worker",
            1,
            &Settings::default(),
        );
        assert_eq!(found, format!("PYTHONUNBUFFERED=1 {expected}"));
    }
}

fn pytorch_variable(roles: &str, patch: &str, name: &str) -> String {
    let all = environment(
        &manifest(Kind::PyTorchJob, roles, patch),
        "Worker",
        0,
        &Settings::default(),
    );
    all.split(' ')
        .find_map(|variable| variable.strip_prefix(name)?.strip_prefix('='))
        .unwrap()
        .to_owned()
}

#[test]
fn an_elastic_job_with_no_bounds_counts_its_master() {
    assert_eq!(
        pytorch_variable("Master=1 Worker=2", "elasticPolicy: {}", "PET_NNODES"),
        "3:3"
    );
}

#[test]
fn without_a_gpu_the_cpu_limit_sets_the_number_of_processes() {
    for (written, limits, expected) in [
        ("auto", "cpu: 2", "2"),
        ("cpu", "cpu: 2500m", "2"),
        ("auto", "cpu: 100m", "1"),
        ("auto", "memory: 1Gi", "auto"),
        ("auto", "cpu: 2, nvidia.com/gpu: 4", "auto"),
        ("gpu", "cpu: 2", "gpu"),
        ("'8'", "cpu: 2", "8"),
    ] {
        let pod = format!("spec: {{containers: [{{name: pytorch, image: i, resources: {{limits: {{{limits}}}}}}}]}}");
        let patch = format!("nprocPerNode: {written}, pytorchReplicaSpecs: {{Worker: {{template: {{{pod}}}}}}}");
        assert_eq!(
            pytorch_variable("Worker=1", &patch, "PET_NPROC_PER_NODE"),
            expected,
            "{written} {limits}"
        );
    }
}
