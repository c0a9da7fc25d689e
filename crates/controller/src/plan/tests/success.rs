//! Tests which replicas decide a job's success, and when.

use super::*;

const DONE: &str = "Succeeded Completed";
const FAILED: &str = "Failed ReplicaFailed";

#[test]
#[rustfmt::skip]
fn the_chief_decides_or_else_worker_0() {
    check(Kind::TFJob, json!({}), &[
        ("all run", "Chief=1 PS=2 Worker=4", &[], "Running"),
        ("chief succeeds", "Chief=1 PS=1 Worker=2", &[Exit("chief-0", 0)], DONE),
        ("master succeeds", "Master=1 Worker=1", &[Exit("master-0", 0)], DONE),
        ("chief fails", "Chief=1 Worker=1", &[Exit("chief-0", 1)], FAILED),
        ("workers succeed under a chief", "Chief=1 Worker=2", &[Exit("worker-0", 0), Exit("worker-1", 0)], "Running"),
        ("a worker fails under a chief", "Chief=1 Worker=2", &[Exit("worker-1", 1)], FAILED),
        ("the only PS fails", "Chief=1 PS=1", &[Exit("ps-0", 1)], FAILED),
        ("the evaluator fails", "Worker=1 Evaluator=1", &[Exit("evaluator-0", 1)], FAILED),
        ("chief fails, workers succeed", "Chief=1 Worker=1", &[Exit("worker-0", 0), Exit("chief-0", 1)], FAILED),
        ("a lone worker succeeds", "Worker=1", &[Exit("worker-0", 0)], DONE),
        ("worker 0 succeeds", "PS=2 Worker=4", &[Exit("worker-0", 0)], DONE),
        ("the other half succeeds", "Worker=4", &[Exit("worker-2", 0), Exit("worker-3", 0)], "Running"),
        ("half succeed, half fail", "Worker=3", &[Exit("worker-1", 0), Exit("worker-2", 1)], FAILED),
        ("servers never decide", "PS=1 Worker=1 Evaluator=1", &[Exit("ps-0", 0), Exit("evaluator-0", 0)], "Running"),
        ("a chief with no replicas does not decide", "Chief=0 Worker=2", &[Exit("worker-0", 0)], DONE),
        ("helpers never decide", "Worker=1 Board=2", &[Exit("board-0", 0), Exit("board-1", 1)], "Running"),
        ("under Always no exit is a result", "Worker=1:Always", &[Exit("worker-0", 0), Recover], "Running restarts=1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn all_workers_needs_every_one() {
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        check(kind, json!({"successPolicy": "AllWorkers", "elasticPolicy": {}}), &[
            ("only worker 0", "Worker=2", &[Exit("worker-0", 0)], "Running"),
            ("all", "Worker=2", &[Exit("worker-0", 0), Plan, Exit("worker-1", 0)], DONE),
            ("one fails", "Worker=2", &[Exit("worker-0", 0), Exit("worker-1", 1)], FAILED),
            ("a master still decides", "Master=1 Worker=2", &[Exit("master-0", 0)], DONE),
            ("a success outlives its pod", "Worker=2", &[Exit("worker-0", 0), Wait(1), Gone("worker-0"), Takeover, Wait(60), Exit("worker-1", 0)], DONE),
            ("and is written at once if the pod is deleted", "Worker=2", &[Exit("worker-0", 0), Gone("worker-0"), Plan, Takeover, Wait(60), Exit("worker-1", 0)], DONE),
        ]);
        check(kind, json!({"successPolicy": "AllWorkers", "elasticPolicy": {}, "enableDynamicWorker": true}), &[
            ("a success that was scaled away does not count", "Worker=2", &[Exit("worker-1", 0), Plan, Scale("Worker", 1)], "Running"),
        ]);
    }
}

#[test]
fn pytorch_keeps_kubeflows_rules_unless_a_policy_is_set() {
    for (spec, finisher, expected) in [
        (json!({}), "worker-0", "Running"),
        (json!({"elasticPolicy": {}}), "worker-1", DONE),
        (json!({"successPolicy": "ChiefWorker"}), "worker-0", DONE),
        (
            json!({"successPolicy": "ChiefWorker", "elasticPolicy": {}}),
            "worker-1",
            "Running",
        ),
    ] {
        check(
            Kind::PyTorchJob,
            spec.clone(),
            &[(&spec.to_string(), "Worker=2", &[Exit(finisher, 0)], expected)],
        );
    }
}

#[test]
#[rustfmt::skip]
fn what_came_first_decides_and_then_nothing_changes() {
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        let roles = "Master=1 Worker=1";
        check(kind, json!({}), &[
            ("success first", roles, &[Exit("master-0", 0), Miss(1), Exit("worker-0", 1)], DONE),
            ("failure first", roles, &[Exit("worker-0", 1), Miss(1), Exit("master-0", 0)], FAILED),
            ("order unknown", roles, &[Exit("worker-0", 1), Exit("master-0", 0)], DONE),
            ("a failure after the end", roles, &[Exit("master-0", 0), Wait(5), Exit("worker-0", 1)], DONE),
            ("a success after the end", roles, &[Exit("worker-0", 1), Wait(5), Exit("master-0", 0)], FAILED),
            ("success seen with a suspension", roles, &[Exit("master-0", 0), Suspend(true)], DONE),
            ("suspended after the end", roles, &[Exit("master-0", 0), Plan, Suspend(true)], DONE),
            ("a deletion seen after the exit", roles, &[Exit("master-0", 0), Delete("master-0")], DONE),
            ("a deletion seen with the exit", roles, &[Exit("master-0", 0), Miss(1), Delete("master-0"), Takeover, Recover], "Running disruptions=1"),
            ("a slow clock does not put a failure first", roles, &[Place("worker-0", "slow", -90), Exit("master-0", 0), Miss(9), Exit("worker-0", 1)], DONE),
            ("nor a success", roles, &[Place("master-0", "slow", -90), Exit("worker-0", 1), Miss(9), Exit("master-0", 0)], FAILED),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn the_main_container_gives_the_result() {
    let containers = json!([{"name": "tensorflow", "image": "trainer"}, {"name": "proxy", "image": "proxy"}]);
    let spec = json!({"tfReplicaSpecs": {"Chief": {"template": {"spec": {"containers": containers}}}}});
    let roles = "Chief=1 Worker=1";
    let lingering = "Running WaitingForSidecars";
    check(Kind::TFJob, spec, &[
        ("a sidecar gets time", roles, &[Exit("chief-0", 0), Wait(29)], lingering),
        ("but cannot hold the job", roles, &[Exit("chief-0", 0), Wait(30)], DONE),
        ("it finishes early", roles, &[Exit("chief-0", 0), Wait(2), SidecarExit("chief-0", 0)], DONE),
        ("its failure is not the job's", roles, &[SidecarExit("chief-0", 1), Wait(9), Exit("chief-0", 0)], DONE),
        ("nothing changes the outcome meanwhile", roles, &[Exit("chief-0", 0), Wait(2), Exit("worker-0", 1), Suspend(true), Wait(30)], DONE),
        ("failures never wait", roles, &[Exit("chief-0", 1)], FAILED),
    ]);
}

#[test]
fn a_finished_job_whose_children_are_deleted_gets_no_new_ones() {
    let mut scene = Scene::running(Kind::TFJob, "PS=1 Worker=1", json!({}));
    let ended = scene.play(&[Exit("worker-0", 0)]).status.conditions.clone();
    scene.play(&[Gone("worker-0"), Gone("ps-0"), Wait(600), Takeover]);
    assert_eq!(
        (&scene.status.conditions, scene.remains()),
        (&ended, "services=0".into())
    );
    assert_eq!(scene.status.replica_statuses["Worker"].succeeded, 1);
}

#[test]
#[rustfmt::skip]
fn chief_and_workers_needs_them_all() {
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        check(kind, json!({"successPolicy": "ChiefAndWorkers"}), &[
            ("the master alone", "Master=1 Worker=2", &[Exit("master-0", 0), Exit("worker-0", 0), Wait(600)], "Running"),
            ("the workers alone", "Master=1 Worker=1", &[Exit("worker-0", 0)], "Running"),
            ("all", "Master=1 Worker=1", &[Exit("master-0", 0), Wait(9), Exit("worker-0", 0)], DONE),
            ("a worker fails last", "Master=1 Worker=1", &[Exit("master-0", 0), Wait(9), Exit("worker-0", 1)], FAILED),
            ("no chief", "Worker=2", &[Exit("worker-0", 0)], "Running"),
        ]);
    }
}

#[test]
fn the_job_sets_how_long_its_sidecars_get() {
    let containers = json!([{"name": "tensorflow", "image": "trainer"}, {"name": "collector", "image": "katib"}]);
    let mut spec = policy(json!({"sidecarGraceSeconds": 120}));
    spec["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"] = containers;
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", spec);
    assert_eq!(
        scene.play(&[Exit("worker-0", 0), Wait(119)]).summary(),
        "Running WaitingForSidecars"
    );
    assert_eq!(scene.play(&[Wait(1)]).summary(), DONE);
}

#[test]
fn results_after_the_end_are_counted() {
    let spec = policy(json!({"cleanPodPolicy": "Running", "cleanPodGraceSeconds": 60}));
    let mut scene = Scene::running(Kind::PyTorchJob, "Master=1 Worker=3", spec);
    scene.play(&[
        Exit("master-0", 0),
        Wait(10),
        Exit("worker-0", 1),
        Exit("worker-1", 0),
        Wait(60),
    ]);
    // The operator stops the last worker itself, so its exit counts as neither a success nor a failure.
    scene.play(&[Exit("worker-2", 143), Recover, Takeover]);
    let status = &scene.status;
    assert_eq!(scene.summary(), DONE);
    assert_eq!(
        [
            status.replica_statuses["Worker"].succeeded,
            status.replica_statuses["Worker"].failed
        ],
        [1, 1]
    );
    assert_eq!(status.last_failure.as_ref().unwrap().pod, "j-worker-0");
}
