//! Tests restart policies, failure rules, the backoff limit and the delay before a retry.

use super::*;

const FAILED: &str = "Failed ReplicaFailed";
const EVICTION: &str = "EvictionByEvictionAPI";
const W0: &str = "worker-0";
const W1: &str = "worker-1";

#[test]
#[rustfmt::skip]
fn each_replica_is_judged_by_its_own_restart_policy() {
    check(Kind::TFJob, json!({}), &[
        ("Never", "Worker=1:Never", &[Exit(W0, 137)], FAILED),
        ("OnFailure is the kubelet's to restart", "Worker=1:OnFailure", &[Exit(W0, 1)], "Running CrashLoopBackOff restarts=1"),
        ("a restart is counted once", "Worker=1:OnFailure", &[Exit(W0, 1), Plan, Start(W0), Plan, Takeover], "Running restarts=1"),
        ("a restart seen only after the success", "Worker=2:OnFailure", &[Exit(W1, 1), Start(W1), Exit(W1, 0)], "Running restarts=1"),
        ("a crash that the kubelet does not explain", "Worker=1:OnFailure", &[MainExit(W0, 1), Wait(5)], "Running restarts=1"),
        ("OnFailure, exit 0", "Worker=1:OnFailure", &[Exit(W0, 0)], "Succeeded Completed"),
        ("Always, exit 1", "Worker=1:Always", &[Exit(W0, 1), Recover], "Running restarts=1"),
        ("ExitCode, permanent", "Worker=1:ExitCode", &[Exit(W0, 127)], FAILED),
        ("ExitCode, retryable", "Chief=1:ExitCode", &[Exit("chief-0", 128)], "Restarting BackingOff restarts=1"),
        ("the replacement runs", "Worker=1:ExitCode", &[Exit(W0, 130), Recover], "Running restarts=1"),
        ("a failed pod with no exit code", "Worker=1:OnFailure", &[Reject(W0, "DeadlineExceeded"), Recover], "Running restarts=1"),
        ("a restart hides no failure", "Chief=1:ExitCode Worker=1", &[Exit("chief-0", 137), Wait(31), Exit(W0, 1)], "Failed ReplicaFailed restarts=1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_backoff_limit_allows_that_many_retries_of_any_sort() {
    let spent = "Failed BackoffLimitExceeded restarts=2";
    check(Kind::TFJob, json!({"backoffLimit": 2}), &[
        ("the last retry gets to finish", "Worker=1:OnFailure", &[Exit(W0, 1), Recover, Exit(W0, 1), Recover, Exit(W0, 0)], "Succeeded Completed restarts=2"),
        ("one crash too many", "Worker=1:OnFailure", &[Exit(W0, 1), Recover, Exit(W0, 1), Recover, Exit(W0, 1)], spent),
        ("all seen at once", "Worker=1:OnFailure", &[Exit(W0, 1), Start(W0), Exit(W0, 1), Start(W0), Exit(W0, 1)], spent),
        ("one count for the job", "PS=1:Always Worker=1:ExitCode", &[Exit("ps-0", 1), Recover, Wait(31), Exit(W0, 137), Recover, Wait(31), Exit("ps-0", 1)], spent),
        ("it gives Never no retry", "Worker=1", &[Exit(W0, 1)], FAILED),
    ]);
    check(Kind::TFJob, json!({"backoffLimit": 0}), &[
        ("a success that is seen late stands", "Worker=1:OnFailure", &[Exit(W0, 1), Miss(9), Start(W0), Exit(W0, 0)], "Succeeded Completed"),
        ("zero", "Worker=1:OnFailure", &[Exit(W0, 1)], "Failed BackoffLimitExceeded"),
    ]);
}

#[test]
fn a_pod_that_always_runs_out_of_memory_gets_four_attempts_at_growing_delays() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1:ExitCode", json!({"backoffLimit": 3}));
    let mut delay = || {
        scene
            .play(&[Exit(W0, 137), Plan, Takeover, Recover])
            .status
            .ledger
            .backoff
            .clone()
    };
    assert_eq!(
        [delay(), delay(), delay()].map(|backoff| backoff.unwrap().seconds),
        [1, 2, 4]
    );
    scene.play(&[Exit(W0, 137), Plan, Gone(W0)]);
    assert_eq!(
        (scene.summary(), scene.pods_created),
        ("Failed BackoffLimitExceeded restarts=3".into(), 4)
    );
    let status = &scene.status;
    assert!(
        status
            .conditions
            .last()
            .unwrap()
            .message
            .ends_with("j-worker-0 exited with code 137 (OOMKilled): last words")
    );
    let time = crate::time::stamp(scene.now);
    assert_eq!(
        json!(status.last_failure),
        json!({"pod": "j-worker-0", "container": "tensorflow", "node": "node", "exitCode": 137, "reason": "OOMKilled", "message": "last words", "time": time})
    );
    assert_eq!(
        [
            scene.count_events("TFJobRestarting"),
            scene.count_events("ExitedWithCode")
        ],
        [3, 4]
    );
}

#[test]
fn the_delay_stops_at_five_minutes_and_ten_healthy_ones_reset_it() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1:ExitCode", json!({}));
    let mut delay = |healthy| {
        scene
            .play(&[Wait(healthy), Exit(W0, 137), Recover])
            .status
            .ledger
            .backoff
            .as_ref()
            .unwrap()
            .seconds
    };
    assert_eq!([0; 10].map(&mut delay), [1, 2, 4, 8, 16, 32, 64, 128, 256, 300]);
    assert_eq!([599, 600].map(delay), [300, 1]);
}

#[test]
fn init_containers_fail_and_count_as_the_main_one_does() {
    let init = json!({"template": {"spec": {"initContainers": [{"name": "fetch", "image": "fetch"}]}}});
    for (roles, steps, expected) in [
        (
            "Worker=1:OnFailure",
            &[InitExit(W0, 1), Plan, InitExit(W0, 1)][..],
            "Failed BackoffLimitExceeded restarts=1",
        ),
        ("Worker=1:ExitCode", &[InitExit(W0, 1)], FAILED),
        (
            "Worker=1:ExitCode",
            &[InitExit(W0, 137)],
            "Restarting BackingOff restarts=1",
        ),
    ] {
        let mut scene = Scene::new(
            Kind::TFJob,
            roles,
            json!({"backoffLimit": 1, "tfReplicaSpecs": {"Worker": init}}),
        );
        assert_eq!(scene.play(&[]).play(steps).summary(), expected, "{steps:?}");
    }
}

#[test]
#[rustfmt::skip]
fn disruptions_are_replaced_for_free() {
    let free = "Running disruptions=1";
    for roles in ["Worker=1:Never", "Worker=1:OnFailure", "Worker=1:ExitCode"] {
        check(Kind::TFJob, json!({"backoffLimit": 0}), &[
            ("deleted", roles, &[Delete(W0), Plan, Exit(W0, 137), Recover], free),
            ("evicted, exits 0 on SIGTERM", roles, &[Target(W0, EVICTION), Delete(W0), Exit(W0, 0), Recover], free),
            ("the same, seen late", roles, &[Target(W0, EVICTION), Delete(W0), Miss(2), Exit(W0, 0), Takeover, Recover], free),
            ("preempted", roles, &[Target(W0, "PreemptionByScheduler"), Delete(W0), Recover], free),
            ("node shutdown", roles, &[Target(W0, "TerminationByKubelet"), Reject(W0, "Terminated"), Recover], free),
            ("the kubelet names its eviction late", roles, &[MainExit(W0, 0), Wait(1), Target(W0, "TerminationByKubelet"), Exit(W0, 0), Recover], free),
            ("the same, after a kill", roles, &[MainExit(W0, 137), Wait(1), Target(W0, "TerminationByKubelet"), Reject(W0, "Evicted"), Recover], free),
            ("refused by the kubelet", roles, &[Reject(W0, "OutOfcpu"), Recover], free),
            ("an old kubelet's shutdown", roles, &[Reject(W0, "Shutdown"), Recover], free),
            ("a reboot", roles, &[Reboot(W0), Recover], free),
            ("a reboot, seen late", roles, &[Reboot(W0), Miss(9), Takeover, Recover], free),
            ("evicted on a node whose clock is behind", roles, &[Place(W0, "slow", -3), Target(W0, EVICTION), Delete(W0), Exit(W0, 0), Takeover, Recover], free),
            ("vanished", roles, &[Gone(W0), Recover], free),
            ("vanished unseen", roles, &[Gone(W0), Takeover, Recover], free),
            ("a disruption that never comes", roles, &[Target(W0, EVICTION), Wait(60)], "Running"),
            ("a lost node", roles, &[Delete(W0), Wait(3600)], "Restarting PodsStopping disruptions=1"),
        ]);
    }
    check(Kind::TFJob, policy(json!({"forceDeleteAfterSeconds": 10})), &[
        ("within its time", "Worker=1", &[Delete(W0), Wait(39)], "Restarting PodsStopping disruptions=1"),
        ("force-deleted", "Worker=1", &[Delete(W0), Wait(40), Start(W0)], free),
    ]);
}

#[test]
#[rustfmt::skip]
fn failure_rules_come_before_the_restart_policy() {
    let on = |action, operator, values: &[i32]| json!({"action": action, "onExitCodes": {"operator": operator, "values": values}});
    let disruptions = json!({"action": "Count", "onPodConditions": [{"type": "DisruptionTarget"}]});
    let rules = [on("Count", "In", &[1]), on("Ignore", "In", &[1, 75]), disruptions, on("FailJob", "NotIn", &[2, 137])];
    check(Kind::TFJob, policy(json!({"podFailurePolicy": {"rules": rules}})), &[
        ("the first match wins", "Worker=1", &[Exit(W0, 1)], "Restarting BackingOff restarts=1"),
        ("ignored", "Worker=1", &[Exit(W0, 75), Recover], "Running disruptions=1"),
        ("fatal", "Worker=1:OnFailure", &[Exit(W0, 42)], "Failed PodFailurePolicy"),
        ("a charged disruption", "Worker=1", &[Delete(W0), Recover], "Running restarts=1"),
        ("no match, Never", "Worker=1", &[Exit(W0, 2)], FAILED),
        ("no match, OnFailure gets a fresh pod", "Worker=1:OnFailure", &[Exit(W0, 2)], "Restarting BackingOff restarts=1"),
        ("exit 0 matches nothing", "Worker=1", &[Exit(W0, 0)], "Succeeded Completed"),
    ]);
}

#[test]
#[rustfmt::skip]
fn one_fault_restarts_the_whole_job_once() {
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        check(kind, policy(json!({"restartScope": "Job", "backoffLimit": 1})), &[
            ("peers fall with it", "Worker=3", &[Exit(W1, 137), Exit(W0, 1), Plan, Exit("worker-2", 1), Recover], "Running restarts=1"),
            ("a disruption makes it free", "Worker=2", &[Exit(W0, 1), Delete(W1), Recover], "Running disruptions=1"),
            ("the earliest exit is judged", "Worker=2:ExitCode", &[Exit(W1, 137), Miss(1), Exit(W0, 1), Recover], "Running restarts=1"),
            ("within a second, the kill is", "Worker=2:ExitCode", &[Exit(W0, 1), Exit(W1, 137), Recover], "Running restarts=1"),
            ("an open exit hides no disruption", "Worker=3:ExitCode", &[Gone("worker-2"), Exit(W0, 1), Miss(1), MainExit(W1, 1), Recover], "Running disruptions=1"),
            ("a permanent code", "Worker=2:ExitCode", &[Exit(W1, 1), Miss(1), Exit(W0, 137)], FAILED),
            ("an old pod's exit 0", "Worker=2", &[Exit(W1, 1), Plan, Exit(W0, 0), Recover], "Running restarts=1"),
            ("past the limit", "Worker=2", &[Exit(W1, 1), Recover, Exit(W1, 1)], "Failed BackoffLimitExceeded restarts=1"),
        ]);
    }
    check_view(Kind::TFJob, policy(json!({"restartScope": "Job"})), Scene::remains, &[
        ("an evaluator is retried alone", "Worker=2 Evaluator=1:OnFailure", &[Exit("evaluator-0", 1)], "worker-0 worker-1 services=3"),
    ]);
}

#[test]
fn all_ranks_stop_before_any_starts_again() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=8", policy(json!({"restartScope": "Job"})));
    scene.play(&[Exit("worker-5", 0), Plan, Exit("worker-3", 137), Miss(1), Exit(W0, 1)]);
    assert_eq!(
        (scene.summary(), scene.remains()),
        ("Restarting PodsStopping restarts=1".into(), "services=8".into())
    );
    assert_eq!(scene.status.last_failure.as_ref().unwrap().pod, "j-worker-3");
    assert_eq!(scene.play(&[Gone(W0), Gone("worker-3"), Wait(300)]).pods_created, 8);
    assert_eq!(
        Vec::from_iter(scene.play(&[Recover]).pods.values().map(|pod| pod.attempt())),
        [1; 8]
    );
}

#[test]
#[rustfmt::skip]
fn dynamic_workers_may_fail_while_success_is_possible() {
    check(Kind::TFJob, json!({"enableDynamicWorker": true}), &[
        ("one of two", "Chief=1 Worker=2", &[Exit(W1, 1), Wait(60)], "Running"),
        ("all of them", "Chief=1 Worker=2", &[Exit(W1, 1), Plan, Exit(W0, 1)], FAILED),
        ("the one that decides", "Worker=2", &[Exit(W0, 1)], FAILED),
        ("a permanent code", "Chief=1 Worker=2:ExitCode", &[Exit(W1, 1)], FAILED),
    ]);
    check(Kind::TFJob, json!({"enableDynamicWorker": true, "successPolicy": "AllWorkers"}), &[
        ("any, when all must succeed", "Worker=2", &[Exit(W1, 1)], FAILED),
    ]);
}

#[test]
fn a_failed_dynamic_worker_stays_failed_when_its_pod_is_gone() {
    let mut scene = Scene::running(Kind::TFJob, "Chief=1 Worker=2", json!({"enableDynamicWorker": true}));
    scene.play(&[Exit(W1, 1), Plan, Gone(W1), Wait(60)]);
    assert_eq!(scene.status.replica_statuses["Worker"].failed, 1);
    assert!(!scene.pods.contains_key(W1));
}

#[test]
fn an_eviction_that_waits_for_a_slow_sidecar_is_no_success() {
    let containers = json!([{"name": "tensorflow", "image": "trainer"}, {"name": "proxy", "image": "proxy"}]);
    let spec = json!({"tfReplicaSpecs": {"Worker": {"template": {"spec": {"containers": containers}}}}});
    for roles in ["Worker=1:Never", "Worker=1:OnFailure"] {
        let mut scene = Scene::running(Kind::TFJob, roles, spec.clone());
        // The kubelet reports nothing until it has stopped both containers.
        scene.pods.get_mut(W0).unwrap().kill(0, scene.now);
        scene.play(&[
            Miss(20),
            SidecarStops(W0, 143),
            Wait(1),
            Target(W0, "TerminationByKubelet"),
            Reject(W0, "Evicted"),
        ]);
        assert_eq!(scene.play(&[Recover]).summary(), "Running disruptions=1", "{roles}");
    }
}

#[test]
fn the_kubelets_reason_for_a_kill_is_kept() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
    let failure = scene
        .play(&[MainExit(W0, 137), Reject(W0, "Evicted")])
        .status
        .last_failure
        .clone()
        .unwrap();
    assert_eq!((failure.exit_code, failure.reason.as_str()), (Some(137), "Evicted"));
}
