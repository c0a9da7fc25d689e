//! Restarts of supervised jobs.

use super::*;
use crate::fakes;
use crate::resource::Resource;
use tfjob_api::status::Reason;

pub(super) const ROLES: &str = "Master=1:OnFailure Worker=2:OnFailure";
pub(super) const LOST_PEER: &str = "RuntimeError: Connection closed by peer";
pub(super) const SPREAD: [Step; 3] = [
    Place("master-0", "a", 0),
    Place("worker-0", "b", 0),
    Place("worker-1", "c", 0),
];

fn scene(kind: Kind, roles: &str, run_policy: Value) -> Scene {
    let mut spec = fakes::spec(kind, roles, policy(run_policy));
    fakes::supervise(kind, &mut spec);
    Scene::admitted(kind, roles, spec)
}

/// A PyTorchJob with each of its three pods on a node of its own.
pub(super) fn ddp(run_policy: Value) -> Scene {
    let mut scene = scene(Kind::PyTorchJob, ROLES, run_policy);
    scene.play(&SPREAD);
    scene
}

/// The summary, then the attempt of each pod's program, and then how many pods were made beyond the first three.
pub(super) fn view(scene: &Scene) -> String {
    let programs = scene.pods.values().map(|pod| match () {
        _ if pod.is_deleting() => "deleted".into(),
        _ if pod.is_stopping() => "stopping".into(),
        _ if pod.has_program() => pod.program_attempt().to_string(),
        _ if pod.is_running() => "idle".into(),
        _ if pod.has_stopped() => "ended".into(),
        _ => "pending".into(),
    });
    format!(
        "{} [{}] new={}",
        scene.summary(),
        Vec::from_iter(programs).join(" "),
        scene.pods_created - 3
    )
}

fn check_ddp(cases: &[(&str, &[Step], &str)]) {
    for (title, steps, expected) in cases {
        assert_eq!(view(ddp(json!({})).play(steps)), *expected, "{title}");
    }
}

fn event<'a>(scene: &'a Scene, reason: &str) -> &'a str {
    let found = scene.events.iter().rfind(|event| event.reason == reason);
    &found.unwrap_or_else(|| panic!("there is no event {reason}")).message
}

#[test]
fn a_crash_restarts_every_program_and_replaces_no_pod() {
    let crash = Exit("worker-0", 1);
    check_ddp(&[
        (
            "all are told to stop",
            &[crash],
            "Restarting PodsStopping [stopping idle stopping] new=0",
        ),
        (
            "none starts until all have stopped",
            &[crash, Plan, Exit("master-0", 0), Wait(20)],
            "Restarting PodsStopping [idle idle stopping] new=0",
        ),
        (
            "the first retry has no back-off",
            &[crash, Plan, Exit("master-0", 0), Exit("worker-1", 1)],
            "Running restarts=1 [1 1 1] new=0",
        ),
        (
            "the second has",
            &[
                crash,
                Recover,
                Exit("worker-1", 1),
                Plan,
                Exit("master-0", 0),
                Exit("worker-0", 0),
                Wait(2),
            ],
            "Restarting BackingOff restarts=2 [idle idle idle] new=0",
        ),
        (
            "a node that is avoided, and is used all the same",
            &[
                crash,
                Recover,
                Wait(700),
                crash,
                Recover,
                Place("worker-0", "b", 0),
                Wait(700),
                crash,
                Recover,
            ],
            "Running restarts=3 [3 3 3] new=1",
        ),
        (
            "a rank that has finished runs again",
            &[Exit("worker-1", 0), Wait(60), crash, Recover],
            "Running restarts=1 [1 1 1] new=0",
        ),
        (
            "even if its pod has been deleted",
            &[
                Exit("worker-1", 0),
                Plan,
                Delete("worker-1"),
                Plan,
                Gone("worker-1"),
                Plan,
                crash,
                Recover,
            ],
            "Running restarts=1 [1 1 1] new=1",
        ),
    ]);
}

#[test]
fn a_pod_that_is_lost_is_replaced_alone() {
    let eviction = [Target("worker-0", "EvictionByEvictionAPI"), Delete("worker-0")];
    check_ddp(&[
        (
            "the others stop at once",
            &eviction,
            "Restarting PodsStopping disruptions=1 [stopping deleted stopping] new=0",
        ),
        (
            "and wait for it",
            &[
                Delete("worker-0"),
                Plan,
                Exit("master-0", 0),
                Exit("worker-1", 0),
                Gone("worker-0"),
            ],
            "Restarting Starting disruptions=1 [idle pending idle] new=1",
        ),
        (
            "an eviction",
            &[eviction[0], eviction[1], Recover],
            "Running disruptions=1 [1 1 1] new=1",
        ),
        (
            "a reboot",
            &[Reboot("worker-0"), Recover],
            "Running disruptions=1 [1 1 1] new=1",
        ),
        (
            "a memory kill takes the supervisor too",
            &[Exit("worker-0", 137), Recover],
            "Running restarts=1 [1 1 1] new=1",
        ),
        (
            "a loss at the barrier is no new fault",
            &[Delete("worker-0"), Plan, Delete("master-0"), Recover],
            "Running disruptions=1 [1 1 1] new=2",
        ),
        (
            "a replacement that the kubelet refuses is one",
            &[
                Delete("worker-0"),
                Plan,
                Exit("master-0", 0),
                Exit("worker-1", 0),
                Gone("worker-0"),
                Plan,
                Reject("worker-0", "OutOfcpu"),
                Recover,
            ],
            "Running disruptions=2 [2 2 2] new=2",
        ),
        (
            "a node that dies is blamed for its peers' crashes",
            &[
                CutOff("worker-1"),
                Log("master-0", LOST_PEER),
                Exit("master-0", 1),
                Wait(45),
                Silence("c"),
                Plan,
                Gone("worker-1"),
                Recover,
            ],
            "Running disruptions=1 [1 1 1] new=1",
        ),
    ]);
}

#[test]
fn pods_that_wait_too_long_are_released_and_status_says_what_they_wait_for() {
    let mut scene = ddp(json!({}));
    scene.play(&[
        Delete("worker-0"),
        Plan,
        Exit("master-0", 0),
        Exit("worker-1", 0),
        Gone("worker-0"),
    ]);
    scene.change("worker-0", |pod, _| {
        pod.object["status"]["conditions"] = json!([{"type": "PodScheduled", "status": "False", "message": "no GPU"}]);
    });
    assert_eq!(
        view(scene.play(&[Wait(329)])),
        "Restarting Unschedulable disruptions=1 [idle pending idle] new=1"
    );
    assert_eq!(
        scene.message(),
        "the other pods keep their nodes, and wait for a new j-worker-0 until 2027-01-15T08:05:30Z; pod j-worker-0: no GPU"
    );
    assert_eq!(
        view(scene.play(&[Wait(1)])),
        "Restarting PodsStopping disruptions=1 [deleted deleted deleted] new=1"
    );
    assert!(event(&scene, "NotInPlace").contains("have waited 330 s for pod j-worker-0"));
    assert_eq!(view(scene.play(&[Recover])), "Running disruptions=1 [1 1 1] new=4");
}

#[test]
fn it_falls_back_to_new_pods_and_says_why() {
    let crash = Exit("worker-0", 1);
    let cases: [(&[Step], &str, &str, &str); 8] = [
        (
            &[
                Delete("worker-0"),
                Recover,
                Delete("worker-0"),
                Recover,
                Delete("worker-0"),
                Recover,
                crash,
                Recover,
            ],
            "Running restarts=1 disruptions=3 [4 4 4] new=6",
            "NotInPlace",
            "more than three faults",
        ),
        (
            &[crash, Recover, Wait(700), crash, Recover],
            "Running restarts=2 [2 2 2] new=1",
            "RestartingInPlace",
            "Those on node b are replaced",
        ),
        (
            &[crash, Plan, Stuck("worker-1"), Recover],
            "Running restarts=1 [1 1 1] new=1",
            "AvoidingNode",
            "to c, because a process there cannot be killed",
        ),
        (
            &[crash, Plan, CutOff("worker-1"), Wait(20), Recover],
            "Running restarts=1 [1 1 1] new=1",
            "PodOutdated",
            "j-worker-1 has a supervisor that no longer answers",
        ),
        (
            &[
                CutOff("worker-0"),
                CutOff("worker-1"),
                Takeover,
                Wait(65),
                crash,
                GiveUp("worker-0"),
                Recover,
            ],
            "Running restarts=1 [1 1 1] new=3",
            "NotInPlace",
            "j-worker-0 has never reached the controller",
        ),
        (
            &[Image("Worker", "new"), crash, Recover],
            "Running restarts=1 [1 1 1] new=3",
            "NotInPlace",
            "template of pod j-worker-0 has changed",
        ),
        (
            &[crash, Plan, Image("Worker", "new"), Recover],
            "Running restarts=1 [1 1 1] new=3",
            "NotInPlace",
            "template of pod j-worker-0 has changed",
        ),
        (
            &[Scale("Worker", 1), crash, Recover],
            "Running restarts=1 [1 1] new=2",
            "NotInPlace",
            "number of replicas has changed",
        ),
    ];
    for (steps, expected, reason, because) in cases {
        let mut scene = ddp(json!({}));
        assert_eq!(view(scene.play(steps)), expected, "{because}");
        assert!(event(&scene, reason).contains(because), "{}", event(&scene, reason));
    }
}

#[test]
fn a_supervisor_that_misses_its_order_to_start_is_no_success() {
    let mut late = ddp(json!({}));
    late.play(&[Exit("worker-0", 1), Plan, Exit("master-0", 0), Plan]);
    late.change("worker-1", |pod, now| pod.exit(0, now));
    late.reconcile();
    late.play(&[CutOff("master-0"), GiveUp("master-0"), Recover]);
    assert_eq!(view(&late), "Running restarts=1 disruptions=1 [2 2 2] new=1");
    assert_eq!(late.status.history[1].reason, "SupervisorEnded");
}

#[test]
fn the_controller_may_be_replaced_at_each_step_of_a_restart() {
    for (fault, expected) in [
        (Exit("worker-0", 1), "Running restarts=1 [1 1 1] new=0"),
        (Delete("worker-0"), "Running disruptions=1 [1 1 1] new=1"),
    ] {
        for passes in 0..12 {
            let mut scene = ddp(json!({}));
            scene
                .logs
                .insert("j-worker-0".into(), ("KeyError: 'label'".into(), scene.now));
            scene.step(fault);
            for _ in 0..passes {
                scene.reconcile();
                scene.end_what_is_stopping();
            }
            assert_eq!(
                view(scene.play(&[Takeover, Recover, Recover, Wait(10)])),
                expected,
                "after {passes} passes"
            );
            assert_eq!(scene.status.history.len(), 1);
        }
    }
}

#[test]
fn a_sidecar_that_the_kubelet_would_not_start_again_brings_new_pods() {
    let sidecar = json!({"name": "uploader", "image": "a"});
    let main = json!({"name": "pytorch", "image": "a"});
    let native = json!({"name": "uploader", "image": "a", "restartPolicy": "Always"});
    for (pod, expected) in [
        (
            json!({"containers": [main, sidecar]}),
            "Running restarts=1 [1 1 1] new=3",
        ),
        (
            json!({"containers": [main], "initContainers": [native]}),
            "Running restarts=1 [1 1 1] new=0",
        ),
    ] {
        let extra = json!({"pytorchReplicaSpecs": {"Master": {"template": {"spec": pod}}}});
        let mut spec = fakes::spec(Kind::PyTorchJob, ROLES, extra);
        fakes::supervise(Kind::PyTorchJob, &mut spec);
        let mut scene = Scene::admitted(Kind::PyTorchJob, ROLES, spec);
        assert_eq!(view(scene.play(&[Exit("worker-0", 1), Recover])), expected);
        assert!(scene.pods_created == 3 || event(&scene, "NotInPlace").contains("j-master-0 has a second container"));
    }
}

#[test]
fn a_job_whose_spec_has_become_invalid_does_not_keep_idle_pods() {
    for is_at_barrier in [false, true] {
        let mut scene = ddp(json!({}));
        scene.step(Exit("worker-0", 1));
        if is_at_barrier {
            scene.play(&[]);
        }
        let roles = &mut scene.spec["pytorchReplicaSpecs"];
        roles["no_such_role"] = roles["Worker"].clone();
        scene.play(&[Recover, Recover, Recover]);
        assert_eq!(
            (scene.status.reason.clone(), scene.pods.len()),
            (Some(Reason::InvalidSpec), 0)
        );
    }
}

#[test]
fn when_the_job_ends_each_pod_ends_with_its_programs_code_and_is_kept() {
    for (last, summary) in [(0, "Succeeded Completed"), (3, "Failed BackoffLimitExceeded")] {
        let mut scene = ddp(json!({"backoffLimit": 0, "cleanPodPolicy": "Running", "sidecarGraceSeconds": 0}));
        scene.play(&[Exit("worker-0", 0), Exit("worker-1", 0), Wait(100)]);
        assert_eq!(view(&scene), "Running [0 idle idle] new=0");
        scene.play(&[Exit("master-0", last), Wait(70)]);
        assert_eq!(view(&scene), format!("{summary} [ended ended ended] new=0"));
        assert_eq!(
            scene.pods.get_mut("master-0").unwrap().main()["state"]["terminated"]["exitCode"],
            last
        );
    }
}

#[test]
fn a_hang_restarts_in_place_and_the_next_attempt_gets_its_own_time() {
    let mut scene = ddp(json!({"stallTimeoutSeconds": 100}));
    scene.play(&[
        Log("master-0", "step"),
        Log("worker-0", "step"),
        Log("worker-1", "step"),
        Wait(101),
        Recover,
    ]);
    assert_eq!(view(scene.play(&[Wait(90)])), "Running restarts=1 [1 1 1] new=0");
    assert_eq!(
        view(scene.play(&[Wait(20), Recover])),
        "Running restarts=2 [2 2 2] new=0"
    );
}

#[test]
fn an_evaluator_gets_a_new_pod_once_the_old_programs_have_stopped() {
    let mut scene = scene(
        Kind::TFJob,
        "Evaluator=1:OnFailure Worker=2",
        json!({"restartScope": "Job"}),
    );
    assert_eq!(
        view(scene.play(&[Exit("worker-0", 1)])),
        "Restarting PodsStopping restarts=1 [deleted idle stopping] new=0"
    );
    assert_eq!(view(scene.play(&[Recover])), "Running restarts=1 [1 1 1] new=1");
    assert_eq!(
        view(scene.play(&[Exit("evaluator-0", 1), Recover])),
        "Running restarts=2 [1 1 1] new=2"
    );
}

#[test]
fn a_program_that_had_to_be_killed_is_named() {
    let mut scene = ddp(json!({}));
    scene.play(&[Exit("worker-0", 1), Plan, Stuck("master-0"), Recover]);
    assert_eq!(
        scene.status.history[0].killed_before_stopping.as_deref(),
        Some("j-master-0")
    );
}

#[test]
fn a_job_that_is_suspended_at_the_barrier_resumes_in_new_pods() {
    let mut scene = ddp(json!({}));
    scene.play(&[Exit("worker-0", 1), Plan, Suspend(true), Recover]);
    assert!(scene.pods.is_empty() && scene.child_objects.keys().all(|key| key.0 != Resource::SERVICE));
    assert_eq!(
        view(scene.play(&[Suspend(false), Recover])),
        "Running restarts=1 [2 2 2] new=3"
    );
}
