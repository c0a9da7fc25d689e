use super::*;
use tfjob_api::{Role, Settings, admission};

fn environment(job: &Value, role: &str, index: u32, settings: &Settings) -> String {
    let job = admission::read(job["kind"].as_str().unwrap().parse().unwrap(), job, settings).unwrap();
    let variables = job.framework.environment(&job, job.set(&Role::from_key(role)).unwrap(), index);
    Vec::from_iter(variables.iter().map(|(name, value)| format!("{name}={value}"))).join(" ")
}

#[test]
fn tf_config_is_kubeflows_to_the_byte() {
    let (job, mut settings) = (manifest(Kind::TFJob, "PS=1 Worker=2", ""), Settings::default());
    let expected = r#"TF_CONFIG={"cluster":{"ps":["j-ps-0.ml.svc:2222"],"worker":["j-worker-0.ml.svc:2222","j-worker-1.ml.svc:2222"]},"task":{"type":"worker","index":1},"environment":"cloud"}"#;
    assert_eq!(environment(&job, "Worker", 1, &settings), expected);
    settings.cluster_domain = Some("corp.local".into());
    assert_eq!(environment(&job, "Worker", 1, &settings), expected.replace(".svc", ".svc.corp.local"));
    assert_eq!(environment(&manifest(Kind::TFJob, "Worker=1 PS=0 Board=1", ""), "Worker", 0, &settings), "");
}

#[test]
#[rustfmt::skip]
fn each_role_is_told_of_the_peers_that_it_needs() {
    let (roles, dynamic) = ("Chief=1 PS=2 Worker=2", "enableDynamicWorker: true");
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
        let found = environment(&manifest(Kind::PyTorchJob, roles, patch), "Worker", 1, &Settings::default());
        assert_eq!(found, format!("PYTHONUNBUFFERED=1 {expected}"));
    }
}
