//! Tests clean-up after a job has ended, its grace periods, and the TTL.

use super::*;

const ROLES: &str = "Chief=1 PS=1 Evaluator=1";
const WIN: Step = Exit("chief-0", 0);

#[test]
fn each_policy_deletes_its_share_after_either_outcome() {
    let everything = "chief-0 evaluator-0 ps-0 services=3";
    let policies = [
        ("All", "services=0"),
        ("Running", "chief-0 services=0"),
        ("None", everything),
        ("none", everything),
        ("", everything),
    ];
    for ((policy, remains), code) in policies.into_iter().flat_map(|case| [(case, 0), (case, 1)]) {
        let cases = [(policy, ROLES, &[Exit("chief-0", code)][..], remains)];
        check_view(Kind::TFJob, json!({"cleanPodPolicy": policy}), Scene::remains, &cases);
    }
}

#[test]
#[rustfmt::skip]
fn the_grace_spares_work_after_a_success_and_logs_after_a_failure() {
    let spec = policy(json!({"cleanPodPolicy": "Running", "cleanPodGraceSeconds": 60, "backoffLimit": 0}));
    check_view(Kind::TFJob, spec, Scene::remains, &[
        ("the PS serves the evaluator", ROLES, &[WIN, Wait(59)], "chief-0 evaluator-0 ps-0 services=3"),
        ("time is up", ROLES, &[WIN, Wait(60)], "chief-0 services=0"),
        ("the evaluator finishes", ROLES, &[WIN, Wait(5), Exit("evaluator-0", 0)], "chief-0 evaluator-0 services=0"),
        ("nobody needs the PS or a helper", "Chief=1 PS=2 Board=1", &[WIN], "chief-0 services=0"),
        ("a crashing pod keeps its log", "Chief=1:OnFailure PS=1", &[Exit("chief-0", 1), Wait(59)], "chief-0 services=2"),
        ("but not for ever", "Chief=1:OnFailure PS=1", &[Exit("chief-0", 1), Wait(60)], "services=0"),
        ("a vanished pod's Service goes too", "Chief=1 PS=1", &[WIN, Gone("ps-0")], "chief-0 services=0"),
    ]);
}

#[test]
fn a_pod_that_never_started_is_not_left_to_start_later() {
    let spec = policy(json!({"cleanPodPolicy": "Running", "cleanPodGraceSeconds": 300}));
    let mut scene = Scene::new(Kind::TFJob, ROLES, spec);
    assert_eq!(
        scene.play(&[Plan, Start("chief-0"), WIN]).remains(),
        "chief-0 services=0"
    );
}

#[test]
fn counts_end_true() {
    for (code, chief) in [(0, json!({"succeeded": 1})), (1, json!({"failed": 1}))] {
        let mut scene = Scene::running(Kind::TFJob, "Chief=1 PS=1", json!({"cleanPodPolicy": "All"}));
        let counts = |scene: &Scene| json!(scene.status.replica_statuses);
        assert_eq!(
            counts(scene.play(&[Exit("chief-0", code)])),
            json!({"Chief": chief, "PS": {"active": 1}})
        );
        assert_eq!(
            counts(scene.play(&[Recover, Wait(1)])),
            json!({"Chief": chief, "PS": {}})
        );
    }
}

#[test]
#[rustfmt::skip]
fn the_ttl_runs_from_completion() {
    let spec = json!({"ttlSecondsAfterFinished": 60, "runPolicy": {"cleanPodPolicy": "Running", "cleanPodGraceSeconds": 300}});
    check_view(Kind::TFJob, spec, |scene| if scene.meta().deleting { "deleted" } else { "kept" }.into(), &[
        ("early", ROLES, &[Wait(99), WIN, Wait(59)], "kept"),
        ("on time, within the grace", ROLES, &[WIN, Wait(60)], "deleted"),
        ("after a failure", "Worker=1:ExitCode", &[Exit("worker-0", 1), Wait(60)], "deleted"),
        ("finished and then suspended", ROLES, &[WIN, Plan, Suspend(true), Wait(60)], "deleted"),
        ("suspended but not finished", ROLES, &[Suspend(true), Recover, Wait(600)], "kept"),
    ]);
}

#[test]
fn a_job_that_kubeflow_ended_without_a_completion_time_keeps_its_status_and_expires() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=1", json!({"ttlSecondsAfterFinished": 60}));
    let holds = |type_| json!({"type": type_, "status": "True", "lastTransitionTime": crate::time::stamp(scene.now)});
    let status =
        json!({"conditions": [holds("Restarting"), holds("Failed")], "replicaStatuses": {"Worker": {"failed": 1}}});
    scene.status = serde_json::from_value(status.clone()).unwrap();
    assert!(!scene.play(&[Wait(59)]).meta().deleting);
    assert!(scene.play(&[Wait(1)]).meta().deleting);
    assert_eq!((json!(scene.status), scene.pods_created), (status, 0));
}

#[test]
#[rustfmt::skip]
fn by_default_a_pod_at_work_is_spared_while_it_logs_for_up_to_an_hour() {
    let view = |scene: &Scene| format!("{} stopped={}", scene.remains(), json!(scene.status)["stoppedReplicas"]);
    let logs = Log("evaluator-0", "step");
    let busy_for = |seconds: usize| [&[logs, WIN][..], &[Wait(100), logs].repeat(seconds / 100)].concat();
    let spared = "chief-0 evaluator-0 ps-0 services=3 stopped=null";
    let stopped = r#"chief-0 services=0 stopped={"Evaluator":"0"}"#;
    check_admitted(Kind::TFJob, json!({}), view, &[
        ("silent, within the grace", ROLES, &[logs, WIN, Wait(299)], spared),
        ("silent, past it", ROLES, &[logs, WIN, Wait(300)], stopped),
        ("it logs", ROLES, &busy_for(3500), spared),
        ("it has fallen silent", ROLES, &[busy_for(1000), vec![Wait(300)]].concat(), stopped),
        ("the hour is up", ROLES, &busy_for(3600), stopped),
        ("it finishes", ROLES, &[busy_for(1000), vec![Exit("evaluator-0", 0)]].concat(), "chief-0 evaluator-0 services=0 stopped=null"),
        ("a log that cannot be read is no silence", ROLES, &[WIN, Wait(3599)], spared),
    ]);
    check_admitted(Kind::TFJob, policy(json!({"cleanPodGraceSeconds": 300})), view, &[
        ("a grace that is stated, or stored, is all", ROLES, &busy_for(300), stopped),
    ]);
}

#[test]
fn once_a_job_has_ended_the_kubelet_may_start_none_of_its_programs_again() {
    for run_policy in [
        json!({"backoffLimit": 0}),
        json!({"backoffLimit": 0, "cleanPodPolicy": "None"}),
    ] {
        let mut scene = Scene::admitted(Kind::TFJob, "Worker=1:OnFailure", policy(run_policy));
        scene.play(&[Exit("worker-0", 1)]);
        assert_eq!(scene.summary(), "Failed BackoffLimitExceeded");
        let pod = &scene.pods["worker-0"];
        assert!(!pod.is_deleting(), "its log stays");
        assert_eq!(pod.object["spec"]["activeDeadlineSeconds"], 1);
    }
}

#[test]
fn nor_a_program_whose_replica_was_scaled_away_as_the_job_ended() {
    let run_policy = policy(json!({"cleanPodPolicy": "None", "restartScope": "Replica"}));
    let mut scene = Scene::admitted(Kind::TFJob, "Worker=3:OnFailure", run_policy);
    scene.play(&[Scale("Worker", 2), Exit("worker-0", 0), Plan, Exit("worker-2", 1)]);
    assert_eq!(scene.summary(), "Succeeded Completed");
    let deadlines = ["worker-1", "worker-2"].map(|pod| &scene.pods[pod].object["spec"]["activeDeadlineSeconds"]);
    assert_eq!(json!(deadlines), json!([null, 1]));
}

#[test]
fn a_success_names_a_shard_that_was_lost_and_never_ran_again() {
    let mut scene = Scene::admitted(Kind::TFJob, "Worker=2", json!({}));
    scene.play(&[Delete("worker-1"), Plan, Gone("worker-1"), Exit("worker-0", 0)]);
    let status = json!(scene.status);
    assert_eq!(status["stoppedReplicas"], json!({"Worker": "1"}));
    assert_eq!(
        status["message"],
        "worker 0 succeeded; pod j-worker-1 had not finished, and will not run again"
    );
}
