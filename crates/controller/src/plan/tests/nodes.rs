//! Tests jobs that have pods on an unreachable node.

use super::*;

const W0: &str = "worker-0";
const W1: &str = "worker-1";
const FAR: Step = Place(W1, "far", 0);
const LOST: Step = Silence("far");

/// Each case must hold with the watch on nodes, and without it.
fn check_both(run_policy: Value, cases: &[Case]) {
    for ((title, roles, steps, expected), watches) in cases.iter().flat_map(|case| [(case, true), (case, false)]) {
        let mut scene = Scene::running(Kind::TFJob, roles, policy(run_policy.clone()));
        scene.watches_nodes = watches;
        scene.restart_controller();
        assert_eq!(
            scene.play(&[FAR]).play(steps).summary(),
            *expected,
            "{title}, watching: {watches}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn a_silent_node_is_reported_and_its_pods_are_replaced_only_if_the_job_asks() {
    check_both(json!({}), &[
        ("silent", "Worker=2", &[LOST, Wait(3600)], "Running NodeUnreachable"),
        ("then evicted", "Worker=2", &[LOST, Wait(300), Delete(W1), Wait(3600)], "Restarting NodeUnreachable disruptions=1"),
        ("suspended", "Worker=2", &[LOST, Suspend(true), Wait(3600)], "Suspended NodeUnreachable"),
    ]);
    check_both(json!({"lostNodeSeconds": 20, "backoffLimit": 0}), &[
        ("early", "Worker=2", &[LOST, Wait(19)], "Running NodeUnreachable"),
        ("given up", "Worker=2", &[LOST, Wait(30), Start(W1)], "Running disruptions=1"),
        ("under a new leader", "Worker=2", &[LOST, Wait(10), Takeover, Wait(30), Start(W1)], "Running disruptions=1"),
        ("suspended", "Worker=2", &[LOST, Suspend(true), Plan, Gone(W0), Wait(20)], "Suspended Suspended"),
    ]);
}

#[test]
fn the_message_names_the_node_and_its_pods_even_if_they_never_started() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=3", json!({}));
    scene.watches_nodes = true;
    scene.restart_controller();
    scene.play(&[Plan, FAR, Place("worker-2", "far", 0), LOST]);
    let message = scene.message();
    assert!(
        message.starts_with("node far has been unreachable") && message.contains("j-worker-1, j-worker-2"),
        "{message}"
    );
    assert_eq!(scene.count_events("NodeUnreachable"), 1);
}

#[test]
fn a_pod_out_of_reach_is_active_until_its_deletion_is_due() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=2", json!({}));
    let mut active = |steps: &[Step]| scene.play(steps).status.replica_statuses["Worker"].active;
    assert_eq!(active(&[FAR, LOST, Suspend(true), Wait(29)]), 2);
    // The count changes after 30 s, and is written a second later.
    assert_eq!(active(&[Wait(2)]), 1, "a kubelet that is in touch speaks for itself");
}

#[test]
#[rustfmt::skip]
fn peers_that_crash_because_a_node_died_cost_nothing() {
    check_both(json!({"restartScope": "Job", "lostNodeSeconds": 10}), &[
        ("the count waits", "Worker=2", &[Exit(W0, 1), Wait(40)], "Restarting PodsStopping"),
        ("a power cut", "Worker=2", &[Exit(W0, 1), Wait(45), LOST, Wait(10), Recover], "Running disruptions=1"),
        ("a reboot", "Worker=2", &[Exit(W0, 1), Wait(9), Takeover, Reboot(W1), Recover], "Running disruptions=1"),
        ("a crash after the silence", "Worker=2", &[LOST, Wait(5), Exit(W0, 1), Wait(5), Recover], "Running disruptions=1"),
        ("a real crash", "Worker=2", &[Exit(W0, 1), Wait(1), Exit(W1, 143), Recover], "Running restarts=1"),
    ]);
    check_both(json!({"restartScope": "Job", "backoffLimit": 0}), &[
        ("a failure waits", "Worker=2", &[Exit(W0, 1), Wait(59)], "Running CheckingPeers"),
        ("but not for ever", "Worker=2", &[Exit(W0, 1), Wait(60)], "Failed BackoffLimitExceeded"),
        ("nor once the peers have exited", "Worker=2", &[Exit(W0, 1), Wait(1), Exit(W1, 1)], "Failed BackoffLimitExceeded"),
        ("a reboot excuses it", "Worker=2:ExitCode", &[Exit(W0, 1), Wait(30), Reboot(W1), Recover], "Running disruptions=1"),
        ("and so does silence", "Worker=2", &[Exit(W0, 1), Wait(50), LOST], "Restarting NodeUnreachable disruptions=1"),
    ]);
}
