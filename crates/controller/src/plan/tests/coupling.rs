//! Tests what one fault costs a job that sets no `restartScope`, and whose trainers are coupled or may be.

use super::*;

const M0: &str = "master-0";
const W0: &str = "worker-0";
const W1: &str = "worker-1";
const W2: &str = "worker-2";
const EVICTION: &str = "EvictionByEvictionAPI";
const LOST_PEER: &str = "Traceback (most recent call last):\n  File \"a.py\", line 9\nRuntimeError: Connection closed by peer [10.0.0.7]:41";
const BUG: &str = "Traceback (most recent call last):\n  File \"a.py\", line 9\nKeyError: 'label'";

fn with_pods(scene: &Scene) -> String {
    format!("{} pods={}", scene.summary(), scene.pods_created)
}

fn limit(retries: u32) -> Value {
    policy(json!({"backoffLimit": retries}))
}

#[test]
#[rustfmt::skip]
fn coupled_trainers_restart_together_and_their_restart_policy_still_judges_their_own_errors() {
    for (kind, shape) in [
        (Kind::PyTorchJob, "Master=1:# Worker=2:#"),
        (Kind::XGBoostJob, "Master=1:# Worker=2:#"),
        (Kind::JAXJob, "Worker=3:#"),
        (Kind::PaddleJob, "Worker=3:#"),
    ] {
        let [never, retrying] = &["Never", "OnFailure"].map(|policy| shape.replace('#', policy));
        let free = "Running disruptions=1 pods=6";
        for roles in [never, retrying] {
            check_admitted(kind, limit(0), with_pods, &[
                ("the peers hang", roles, &[Target(W1, EVICTION), Delete(W1), Recover], free),
                ("the peers crash", roles, &[Target(W1, EVICTION), Delete(W1), Exit(W0, 1), Recover], free),
                ("they crash before a reboot is known", roles, &[Place(W1, "far", 0), Exit(W0, 1), Wait(40), Reboot(W1), Recover], free),
            ]);
        }
        check_admitted(kind, limit(2), with_pods, &[
            ("one crash is one retry", retrying, &[Exit(W1, 1), Exit(W0, 1), Recover], "Running restarts=1 pods=6"),
            ("Never means never", never, &[Exit(W1, 1), Wait(60)], "Failed ReplicaFailed pods=3"),
        ]);
    }
}

#[test]
fn the_history_names_the_eviction_and_not_the_master_that_crashed() {
    let mut scene = Scene::admitted(Kind::PyTorchJob, "Master=1:OnFailure Worker=2:OnFailure", limit(1));
    scene.play(&[
        Log(M0, LOST_PEER),
        Exit(M0, 1),
        Target(W1, EVICTION),
        Delete(W1),
        Recover,
        Exit(M0, 0),
    ]);
    assert_eq!(scene.summary(), "Succeeded Completed disruptions=1");
    let history = json!(scene.status.history);
    assert_eq!(
        (&history[0]["pod"], &history[0]["reason"], &history[1]),
        (&json!("j-worker-1"), &json!(EVICTION), &Value::Null)
    );
}

#[test]
#[rustfmt::skip]
fn workers_that_may_be_shards_restart_together_only_once_a_crash_shows_that_they_are_not() {
    for kind in [Kind::TFJob, Kind::PyTorchJob] {
        for roles in ["Worker=3:Never", "Worker=3:OnFailure"] {
            check_admitted(kind, limit(0), with_pods, &[
                ("running shards go on", roles, &[Delete(W1), Recover, Wait(600)], "Running disruptions=1 pods=4"),
                ("a finished one is not run again", roles, &[Exit(W2, 0), Plan, Delete(W1), Recover], "Running disruptions=1 pods=4"),
                ("a peer crashes", roles, &[Delete(W1), Plan, Log(W0, LOST_PEER), Exit(W0, 1), Recover], "Running disruptions=1 pods=6"),
                ("it says nothing that we know", roles, &[Delete(W1), Plan, Log(W0, "oh"), Exit(W0, 1), Recover], "Running disruptions=1 pods=6"),
                ("that is too little to run finished work again", roles, &[Exit(W2, 0), Plan, Delete(W1), Plan, Log(W0, "oh"), Exit(W0, 1), Recover], if roles.ends_with("Never") { "Running disruptions=1 pods=5" } else { "Running disruptions=1 pods=4" }),
                ("it times out ten minutes on", roles, &[Delete(W1), Recover, Wait(600), Log(W0, LOST_PEER), Exit(W0, 1), Recover], "Running disruptions=1 pods=7"),
                ("the next fault waits for no crash", roles, &[Delete(W1), Plan, Log(W0, LOST_PEER), Exit(W0, 1), Recover, Delete(W2), Recover], "Running disruptions=2 pods=9"),
            ]);
        }
        check_admitted(kind, json!({}), with_pods, &[
            ("a later bug is the shard's own", "Worker=3", &[Delete(W1), Recover, Wait(90), Log(W0, BUG), Exit(W0, 1), Wait(60)], "Failed ReplicaFailed disruptions=1 pods=4"),
            ("shards that each lose a connection stay apart", "Worker=3:OnFailure", &[Log(W0, LOST_PEER), Exit(W0, 1), Recover, Wait(600), Log(W1, LOST_PEER), Exit(W1, 1), Recover, Wait(60)], "Running restarts=2 pods=3"),
            ("shards with one bug stay apart", "Worker=3:OnFailure", &[Log(W0, BUG), Log(W1, BUG), Exit(W0, 1), Exit(W1, 1), Recover], "Running restarts=2 pods=3"),
        ]);
    }
}

#[test]
#[rustfmt::skip]
fn a_stored_job_keeps_its_scope_and_still_counts_one_fault_once() {
    let roles = "Master=1:OnFailure Worker=3:OnFailure";
    let peers_crash = [Exit(M0, 1), Plan, Exit(W0, 1), Miss(1), Exit(W2, 1), Recover];
    for spec in [json!({"backoffLimit": 1}), json!({"backoffLimit": 1, "restartScope": "Replica"})] {
        check_view(Kind::PyTorchJob, policy(spec), with_pods, &[
            ("an eviction", roles, &[&[Delete(W1), Plan][..], &peers_crash].concat(), "Running disruptions=1 pods=5"),
            ("a crash", roles, &[&[Exit(W1, 137), Miss(1)][..], &peers_crash].concat(), "Running restarts=1 pods=4"),
            ("a node that falls silent after an eviction", roles, &[Delete(W1), Recover, Exit(M0, 1), Recover, Wait(600), Place(W1, "far", 0), Silence("far"), Exit(M0, 1), Plan, Start(M0), Wait(90)], "Running NodeUnreachable disruptions=1 pods=5"),
            ("each peer is excused once", roles, &[Delete(W1), Recover, Exit(M0, 1), Recover, Exit(M0, 1), Recover], "Running restarts=1 disruptions=1 pods=5"),
        ]);
    }
    check_view(Kind::PyTorchJob, json!({}), with_pods, &[
        ("a replica that has returned excuses no later bug", roles, &[Delete(W1), Recover, Wait(600), Exit(W0, 1), Miss(40), Exit(W1, 1), Recover], "Running restarts=2 disruptions=1 pods=5"),
        ("under Never the peer gets a new pod", "Master=1 Worker=2", &[Delete(W1), Plan, Exit(M0, 1), Recover], "Running disruptions=1 pods=5"),
    ]);
    check_admitted(Kind::PyTorchJob, policy(json!({"restartScope": "Replica"})), with_pods, &[
        ("a new job can ask for the same", roles, &[Delete(W1), Recover], "Running disruptions=1 pods=5"),
    ]);
}

#[test]
fn a_new_size_gives_every_trainer_a_new_pod() {
    let mut scene = Scene::admitted(Kind::PyTorchJob, "Master=1 Worker=1", json!({}));
    scene.play(&[Scale("Worker", 3), Recover]);
    assert_eq!(Vec::from_iter(scene.pods.values().map(|pod| pod.attempt())), [1; 4]);
    assert_eq!(scene.summary(), "Running disruptions=1");
}

#[test]
fn a_node_that_answers_is_not_lost() {
    let crash = [Place(W0, "far", 0), Log("launcher", BUG), Exit("launcher", 1)];
    for (worker_log, seconds) in [(&[Log(W0, "")][..], 5), (&[], 60)] {
        let mut scene = Scene::admitted(Kind::MPIJob, "Launcher=1 Worker=1", json!({}));
        scene.play(worker_log).play(&crash);
        assert_eq!(scene.play(&[Wait(seconds - 1)]).summary(), "Running CheckingPeers");
        assert_eq!(scene.play(&[Wait(1)]).summary(), "Failed ReplicaFailed");
    }
}

#[test]
fn the_history_says_when_a_program_was_killed_before_it_had_stopped() {
    for (code, was_killed) in [(137, json!("j-worker-0")), (143, Value::Null), (0, Value::Null)] {
        let mut scene = Scene::admitted(Kind::TFJob, "Worker=1", json!({}));
        scene.play(&[Target(W0, EVICTION), Delete(W0), Wait(30)]);
        scene.change(W0, |pod, now| {
            pod.exit(code, now);
            pod.object["status"]["containerStatuses"][0]["state"]["terminated"]["reason"] = "Error".into();
        });
        scene.play(&[Recover]);
        assert_eq!(
            json!(scene.status.history)[0]["killedBeforeStopping"],
            was_killed,
            "{code}"
        );
    }
}

#[test]
fn a_trainer_that_times_out_is_excused_only_while_the_cluster_holds_its_peer_up() {
    let wrong_image = json!([{"name": "pytorch", "state": {"waiting": {"reason": "ImagePullBackOff"}}}]);
    for (containers, expected) in [(json!([]), [0, 1]), (wrong_image, [1, 0])] {
        let mut scene = Scene::admitted(Kind::PyTorchJob, "Master=1:OnFailure Worker=1:OnFailure", limit(1));
        scene.change(W0, |pod, _| {
            pod.object["status"] = json!({"phase": "Pending", "containerStatuses": containers});
        });
        scene.play(&[Takeover, Wait(900), Log(M0, LOST_PEER), Exit(M0, 1), Recover]);
        let status = &scene.status;
        assert_eq!([status.restarts, status.disruptions], expected.map(Some));
    }
}

#[test]
fn letting_workers_come_and_go_restarts_none_of_them() {
    let mut scene = Scene::admitted(Kind::TFJob, "PS=1 Worker=2", json!({}));
    scene.spec["enableDynamicWorker"] = true.into();
    scene.play(&[Plan, Scale("Worker", 3), Recover, Wait(1)]);
    assert_eq!(with_pods(&scene), "Running pods=4");
}

#[test]
fn an_eviction_soon_after_a_crash_is_the_last_failure_and_a_crash_that_it_excuses_has_an_event() {
    let mut scene = Scene::admitted(Kind::TFJob, "Worker=3:OnFailure", json!({}));
    scene.play(&[Log(W1, BUG), Exit(W1, 1), Recover, Delete(W0), Plan]);
    scene.play(&[Log(W2, BUG), Exit(W2, 1), Plan]);
    assert_eq!(json!(scene.status.last_failure)["pod"], "j-worker-0");
    let exit = scene.events.iter().rfind(|event| event.reason == "ExitedWithCode");
    let message = &exit.unwrap().message;
    assert!(
        message.contains("j-worker-2") && message.ends_with("uses no retry"),
        "{message}"
    );
}
