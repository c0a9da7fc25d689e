//! The variables and validation of JAXJob, XGBoostJob and PaddleJob.

use super::*;
use tfjob_api::{Settings, VariableValue, admission};

/// The variables of a role's last replica.
fn variables(kind: Kind, roles: &str, patch: &str, role: &str) -> String {
    let job = admission::read(kind, &manifest(kind, roles, patch), &Settings::default()).unwrap();
    let role = job.role(role).unwrap();
    let shown = job
        .variables(role, role.count - 1, 0)
        .into_iter()
        .map(|variable| match variable.value {
            VariableValue::Text(value) => format!("{}={value}", variable.name),
            source => format!("{}={source:?}", variable.name),
        });
    let all = Vec::from_iter(shown).join(" ");
    assert!(all.contains(" PYTHONUNBUFFERED=1"), "{all}");
    all.replace(" PYTHONUNBUFFERED=1", "")
}

fn diagnostics(kind: Kind, roles: &str, patch: &str) -> String {
    let diagnostics = admission::judge(kind, &manifest(kind, roles, patch), None, &Settings::default());
    Vec::from_iter(
        diagnostics
            .iter()
            .map(|diagnostic| format!("{:?} {diagnostic}", diagnostic.severity)),
    )
    .join("\n")
}

#[test]
fn only_the_first_two_kinds_run_unasked() {
    assert_eq!(Kind::defaults(), [Kind::TFJob, Kind::PyTorchJob]);
}

#[test]
fn a_jaxjob_has_only_workers_and_the_first_coordinates() {
    assert_eq!(
        variables(Kind::JAXJob, "Worker=3", "", "Worker"),
        "COORDINATOR_PORT=6666 COORDINATOR_ADDRESS=j-worker-0 NUM_PROCESSES=3 PROCESS_ID=2"
    );
    let one_service = variables(Kind::JAXJob, "Worker=3", "runPolicy: {services: PerJob}", "Worker");
    assert!(
        one_service.contains("COORDINATOR_ADDRESS=j-worker-0.j.ml.svc "),
        "{one_service}"
    );
    assert!(diagnostics(Kind::JAXJob, "", "").contains("has no Worker replica"));
    assert!(diagnostics(Kind::JAXJob, "Master=1 Worker=1", "").contains("is not a role of a JAXJob; write Worker"));
    assert!(diagnostics(Kind::JAXJob, "Worker=1", "runPolicy: {managedBy: me}").contains("managedBy"));
}

#[test]
fn an_xgboostjob_has_one_master_and_lists_its_workers() {
    let master = "MASTER_PORT=9999 MASTER_ADDR=j-master-0";
    assert_eq!(
        variables(Kind::XGBoostJob, "Master=1", "", "Master"),
        format!("{master} WORLD_SIZE=1 RANK=0")
    );
    assert_eq!(
        variables(Kind::XGBoostJob, "Master=1 Worker=2", "", "Worker"),
        format!("{master} WORLD_SIZE=3 RANK=2 WORKER_PORT=9999 WORKER_ADDRS=j-worker-0,j-worker-1")
    );
    assert!(diagnostics(Kind::XGBoostJob, "Worker=2", "").contains("has no Master replica"));
    assert!(diagnostics(Kind::XGBoostJob, "Master=2", "").contains("a job has one Master"));
    let mut large = manifest(Kind::XGBoostJob, "Master=1 Worker=4999", "");
    large["metadata"]["name"] = "a".repeat(40).into();
    let diagnostics = admission::judge(Kind::XGBoostJob, &large, None, &Settings::default());
    assert!(
        diagnostics[0].message.starts_with("WORKER_ADDRS would take"),
        "{diagnostics:?}"
    );
}

#[test]
fn a_paddlejobs_lead_is_given_its_own_address() {
    let own = r#"POD_IP_DUMMY=PodField("status.podIP") "#;
    let common = "PADDLE_JOB_ID=j PADDLE_NNODES=";
    for (roles, role, expected) in [
        (
            "Worker=1",
            "Worker",
            format!("{own}{common}1 PADDLE_MASTER=$(POD_IP_DUMMY):36543"),
        ),
        (
            "Worker=2",
            "Worker",
            format!("{common}2 PADDLE_MASTER=j-worker-0:36543"),
        ),
        (
            "Master=1 Worker=1",
            "Master",
            format!("{own}{common}2 PADDLE_MASTER=$(POD_IP_DUMMY):36543 PADDLE_SERVER_NUM=1"),
        ),
        (
            "Master=2 Worker=1",
            "Master",
            format!("{common}3 PADDLE_MASTER=j-master-0:36543 PADDLE_SERVER_NUM=1"),
        ),
        (
            "Master=2 Worker=1",
            "Worker",
            format!("{common}3 PADDLE_MASTER=j-master-0:36543 PADDLE_TRAINER_NUM=1"),
        ),
    ] {
        assert_eq!(variables(Kind::PaddleJob, roles, "", role), expected);
        assert_eq!(diagnostics(Kind::PaddleJob, roles, ""), "");
    }
    assert!(diagnostics(Kind::PaddleJob, "", "").contains("has no Master or Worker replica"));
    assert!(
        diagnostics(Kind::PaddleJob, "Master=1", "elasticPolicy: {}")
            .starts_with("Warning spec.elasticPolicy: has no effect")
    );
}
