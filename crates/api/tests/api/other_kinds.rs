use super::*;
use tfjob_api::{Settings, Source, admission};

/// The variables of a role's last replica.
fn variables(kind: Kind, roles: &str, patch: &str, role: &str) -> String {
    let job = admission::read(kind, &manifest(kind, roles, patch), &Settings::default()).unwrap();
    let set = job.set_named(role).unwrap();
    let shown = job
        .variables(set, set.count - 1, 0)
        .into_iter()
        .map(|variable| match variable.source {
            Source::Text(value) => format!("{}={value}", variable.name),
            source => format!("{}={source:?}", variable.name),
        });
    Vec::from_iter(shown).join(" ").replace(" PYTHONUNBUFFERED=1", "")
}

fn faults(kind: Kind, roles: &str, patch: &str) -> String {
    let faults = admission::judge(kind, &manifest(kind, roles, patch), None, &Settings::default());
    Vec::from_iter(faults.iter().map(|fault| format!("{:?} {fault}", fault.severity))).join("\n")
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
    assert!(faults(Kind::JAXJob, "", "").contains("has no Worker replica"));
    assert!(faults(Kind::JAXJob, "Master=1 Worker=1", "").contains("is not a role of a JAXJob; write Worker"));
    assert!(faults(Kind::JAXJob, "Worker=1", "runPolicy: {managedBy: me}").contains("managedBy"));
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
    assert!(faults(Kind::XGBoostJob, "Worker=2", "").contains("has no Master replica"));
    assert!(faults(Kind::XGBoostJob, "Master=2", "").contains("a job has one Master"));
    let mut large = manifest(Kind::XGBoostJob, "Master=1 Worker=4999", "");
    large["metadata"]["name"] = "a".repeat(40).into();
    let faults = admission::judge(Kind::XGBoostJob, &large, None, &Settings::default());
    assert!(faults[0].message.starts_with("WORKER_ADDRS would take"), "{faults:?}");
}
