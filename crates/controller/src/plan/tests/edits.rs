//! Tests which pods are replaced when a job is edited, or when the master that they wait for has finished.

use super::*;
use tfjob_api::NameWait;

#[test]
fn only_a_pod_that_never_started_is_replaced_when_its_template_changes() {
    let mut scene = Scene::new(Kind::TFJob, "PS=1 Worker=2", json!({"backoffLimit": 0}));
    scene.play(&[Plan, Start("worker-0"), Image("Worker", "fixed")]);
    assert_eq!(scene.remains(), "ps-0 worker-0 services=3");
    assert_eq!(scene.play(&[Recover, Wait(1)]).summary(), "Running");
    assert_eq!(scene.pods_created, 4);
}

#[test]
fn a_pod_from_another_operator_is_not_taken_for_outdated() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=1", json!({}));
    scene
        .play(&[])
        .change("worker-0", |pod, _| pod.object["metadata"]["labels"] = json!({}));
    assert_eq!(scene.play(&[Image("Worker", "other")]).remains(), "worker-0 services=1");
}

#[test]
#[rustfmt::skip]
fn a_new_size_is_one_free_restart_of_a_job_that_restarts_as_a_whole() {
    let view = |scene: &Scene| format!("{} created={}", scene.summary(), scene.pods_created);
    check_view(Kind::TFJob, policy(json!({"restartScope": "Job", "backoffLimit": 0})), view, &[
        ("out", "Worker=2", &[Scale("Worker", 3), Recover], "Running disruptions=1 created=5"),
        ("in", "Worker=2", &[Scale("Worker", 1), Takeover, Recover], "Running disruptions=1 created=3"),
        ("twice in one restart", "Worker=2", &[Scale("Worker", 3), Plan, Scale("Worker", 4), Recover], "Running disruptions=1 created=6"),
        ("while suspended", "Worker=2", &[Suspend(true), Recover, Scale("Worker", 3), Plan, Suspend(false), Recover], "Running created=5"),
        ("no trainer", "Worker=2 Board=1", &[Scale("Board", 2), Recover, Wait(1)], "Running created=4"),
    ]);
}

fn waiting_for_master(extra: Value) -> Scene {
    let mut scene = Scene::new(Kind::PyTorchJob, "Master=1 Worker=1", extra);
    scene.settings.name_wait = Some(NameWait::Operator {
        image: "operator".into(),
        tries: None,
    });
    scene.play(&[]).change("worker-0", |pod, _| {
        pod.object["status"]["initContainerStatuses"][0]["state"] = json!({"running": {}});
    });
    scene
}

#[test]
fn a_worker_says_that_it_waits_for_its_master() {
    let mut scene = waiting_for_master(json!({}));
    assert_eq!(scene.play(&[Wait(1)]).summary(), "Created WaitingForMaster");
    assert_eq!(
        scene.message(),
        "pod j-worker-0 waits for the name j-master-0 to resolve"
    );
    assert_eq!(scene.pods["master-0"].object["spec"]["initContainers"], json!([]));
}

#[test]
fn a_worker_does_not_wait_for_a_master_that_has_finished() {
    let mut scene = waiting_for_master(json!({"successPolicy": "ChiefAndWorkers"}));
    assert_eq!(
        scene.play(&[Start("master-0"), Exit("master-0", 0), Recover]).summary(),
        "Running"
    );
    assert_eq!(scene.pods["worker-0"].object["spec"]["initContainers"], json!([]));
}
