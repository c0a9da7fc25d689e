//! Tests how a hung job is found, and how many requests that takes.

use super::*;
use tfjob_api::status::TrainerStatus;

fn watched(roles: &str, mut run_policy: Value) -> Scene {
    run_policy["stallTimeoutSeconds"] = 100.into();
    with_logs(roles, run_policy)
}

const BOTH_LOG: [Step; 2] = [Log("worker-0", "step"), Log("worker-1", "step")];

#[test]
fn a_hang_is_a_charged_failure_of_all_trainers() {
    for (roles, run_policy, expected) in [
        ("Worker=2:Never", json!({}), "Failed Stalled"),
        (
            "Worker=2:Never",
            json!({"restartScope": "Job"}),
            "Restarting PodsStopping restarts=1",
        ),
        ("Worker=2:OnFailure", json!({}), "Restarting PodsStopping restarts=1"),
        (
            "Worker=2:ExitCode",
            json!({"backoffLimit": 0}),
            "Failed BackoffLimitExceeded",
        ),
    ] {
        let mut scene = watched(roles, run_policy);
        assert_eq!(scene.play(&BOTH_LOG).play(&[Wait(99)]).summary(), "Running");
        assert_eq!(scene.play(&[Wait(1)]).summary(), expected);
        assert_eq!(scene.status.history[0].reason, "Stalled");
        assert_eq!(
            scene.saved_logs["fault-0.log"],
            "==> j-worker-0 <==\nstep==> j-worker-1 <==\nstep"
        );
    }
}

#[test]
fn what_is_no_silence() {
    let slow = [Wait(90), Log("worker-1", "step")].repeat(20);
    let by_turns = [Wait(90), Log("worker-1", "step"), Wait(90), Log("worker-0", "step")].repeat(10);
    for (title, steps) in [
        ("one trainer logs now and then", [&BOTH_LOG[..], &slow].concat()),
        ("they take turns", [&BOTH_LOG[..], &by_turns].concat()),
        ("a log cannot be read", vec![Log("worker-0", "step"), Wait(1000)]),
        (
            "a log has just been rotated",
            [&BOTH_LOG[..], &[Wait(99), Log("worker-0", ""), Wait(98)]].concat(),
        ),
        (
            "a trainer has yet to start",
            [&BOTH_LOG[..], &[Gone("worker-1"), Wait(1000)]].concat(),
        ),
    ] {
        let mut scene = watched("Worker=2:Never", json!({}));
        let summary = scene.play(&steps).summary();
        assert!(
            summary.starts_with("Running") || summary.starts_with("Restarting"),
            "{title}: {summary}"
        );
        assert_eq!(scene.count_events("Stalled"), 0, "{title}");
    }
}

#[test]
fn a_job_that_never_logs_is_found_after_twice_the_timeout() {
    let mut scene = watched("Worker=2:Never", json!({}));
    assert_eq!(
        scene
            .play(&[Log("worker-0", ""), Log("worker-1", ""), Wait(199)])
            .summary(),
        "Running"
    );
    assert_eq!(scene.play(&[Wait(1)]).summary(), "Failed Stalled");
}

#[test]
fn a_report_of_progress_is_a_sign_of_life() {
    let mut scene = watched("Worker=2:Never", json!({}));
    scene.play(&BOTH_LOG);
    for _ in 0..5 {
        let report = TrainerStatus {
            last_updated_time: Some(crate::time::stamp(scene.now)),
            ..TrainerStatus::default()
        };
        scene.status.trainer_status = Some(report);
        scene.play(&[Wait(110)]);
    }
    assert_eq!((scene.summary().as_str(), scene.log_reads), ("Running", 0));
    assert_eq!(scene.play(&[Wait(10)]).summary(), "Failed Stalled");
}

#[test]
fn a_healthy_job_of_any_size_costs_a_request_for_each_timeout_and_none_without_one() {
    for (run_policy, reads) in [(json!({"stallTimeoutSeconds": 100}), 10), (json!({}), 0)] {
        let mut scene = with_logs("Worker=30", run_policy);
        (0..3).for_each(|_| _ = scene.play(&[Recover]));
        scene.play(&[Log("worker-0", "step"), Wait(5)].repeat(200));
        assert_eq!((scene.summary().as_str(), scene.log_reads), ("Running", reads));
    }
}
