//! How the exits that supervisors report, or hide for a while, are ordered and judged.

use super::in_place::{LOST_PEER, ROLES, SPREAD, ddp, view};
use super::*;
use crate::fakes::FakePod;

#[test]
fn rules_causes_history_and_logs_are_the_same_as_without_supervisors() {
    let rules = json!({"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}, {"action": "Ignore", "onExitCodes": {"operator": "In", "values": [75]}}]});
    let (error, lost) = (Log("worker-0", "KeyError: 'label'"), Log("master-0", LOST_PEER));
    let stories: [&[Step]; 8] = [
        &[error, Exit("worker-0", 1), Recover],
        &[Exit("worker-0", 42), Wait(70)],
        &[Exit("worker-0", 75), Recover, Exit("worker-1", 75), Recover],
        &[error, lost, Exit("master-0", 1), Plan, Exit("worker-0", 1), Recover],
        &[
            error,
            Exit("worker-0", 1),
            Recover,
            Wait(700),
            Log("worker-1", "OSError: full"),
            Exit("worker-1", 1),
            Wait(70),
        ],
        &[Exit("worker-0", 137), lost, Exit("master-0", 1), Recover],
        &[Exit("worker-0", 0), Exit("worker-1", 0), Plan, Exit("master-0", 0)],
        &[Exit("master-0", 0), Wait(5), Exit("worker-0", 3), Wait(5)],
    ];
    for steps in stories {
        let run_policy = json!({"backoffLimit": 1, "podFailurePolicy": rules, "cleanPodPolicy": "Running"});
        let mut plain = Scene::admitted(Kind::PyTorchJob, ROLES, policy(run_policy.clone()));
        plain.play(&SPREAD);
        let [plain, supervised] = [plain, ddp(run_policy)].map(|mut scene| {
            scene.play(steps).play(&[Wait(10)]);
            let history = scene.status.history.iter();
            let history = Vec::from_iter(history.map(|fault| {
                json!([
                    fault.attempt,
                    fault.pod,
                    fault.exit_code,
                    fault.reason,
                    fault.cause,
                    fault.charged,
                    fault.log
                ])
            }));
            json!([
                scene.summary(),
                history,
                scene.saved_logs,
                scene.remains(),
                scene.status.replica_statuses
            ])
        });
        assert_eq!(supervised, plain, "{steps:?}");
    }
}

#[test]
fn the_trainer_that_failed_first_is_named_though_its_report_comes_second() {
    let (lost, crash) = (Log("master-0", LOST_PEER), Exit("master-0", 1));
    for (steps, reason) in [
        (
            &[
                lost,
                crash,
                Wait(1),
                Log("worker-0", "step 7"),
                Exit("worker-0", 139),
                Recover,
            ][..],
            "Error",
        ),
        (
            &[
                CutOff("worker-0"),
                Plan,
                lost,
                crash,
                Wait(3),
                Exit("worker-0", 137),
                Recover,
            ],
            "OOMKilled",
        ),
    ] {
        let mut scene = ddp(json!({}));
        let history = &scene.play(steps).status.history;
        assert_eq!(
            Vec::from_iter(history.iter().map(|fault| (&*fault.pod, &*fault.reason))),
            [("j-worker-0", reason)]
        );
    }
}

#[test]
fn an_exit_that_no_controller_heard_of_is_dated_by_the_program_and_not_by_its_pod() {
    let (success, crash) = (Exit("master-0", 0), Exit("worker-0", 1));
    for (first, pod, second, expected) in [
        (success, "master-0", crash, "Succeeded Completed"),
        (crash, "worker-0", success, "Running restarts=1"),
    ] {
        let mut scene = ddp(json!({}));
        scene.play(&[
            Miss(100),
            first,
            Miss(20),
            second,
            Miss(40),
            GiveUp(pod),
            Takeover,
            Recover,
            Wait(10),
        ]);
        assert_eq!(scene.summary(), expected);
    }
}

#[test]
fn an_exit_with_0_while_the_kubelet_stops_a_peer_is_no_success() {
    let mut scene = ddp(json!({}));
    scene.change("worker-0", FakePod::signal);
    scene.play(&[Wait(10), Exit("master-0", 0), Wait(10)]);
    scene.play(&[
        MainExit("worker-0", 0),
        Wait(1),
        Target("worker-0", "TerminationByKubelet"),
        Reject("worker-0", "Evicted"),
        Recover,
    ]);
    assert_eq!(view(&scene), "Running disruptions=1 [1 1 1] new=1");
}

#[test]
fn a_success_waits_for_the_crash_that_a_silent_supervisor_may_be_hiding() {
    let hidden_crash = [
        Exit("worker-0", 1),
        Wait(10),
        Exit("master-0", 0),
        Wait(50),
        GiveUp("worker-0"),
        Recover,
    ];
    let no_crash = [Exit("master-0", 0), Wait(70)];
    for was_heard in [false, true] {
        for (steps, expected) in [
            (&hidden_crash[..], "Running restarts=1"),
            (&no_crash, "Succeeded Completed"),
        ] {
            let mut scene = ddp(json!({}));
            scene.play(&[CutOff("worker-0"), if was_heard { Plan } else { Takeover }, Wait(100)]);
            assert_eq!(scene.play(steps).summary(), expected, "{was_heard}");
        }
    }
}

#[test]
fn a_crash_waits_for_the_earlier_one_of_a_supervisor_that_is_blocked_from_its_start() {
    let rules = json!({"rules": [{"action": "FailJob", "onExitCodes": {"operator": "In", "values": [42]}}]});
    let mut scene = ddp(json!({"podFailurePolicy": rules}));
    scene.play(&[CutOff("worker-0"), Takeover, Wait(10), Exit("worker-0", 42), Wait(10)]);
    scene.play(&[Exit("master-0", 1), Wait(40), GiveUp("worker-0"), Wait(70)]);
    assert_eq!(scene.summary(), "Failed PodFailurePolicy");
}

#[test]
fn a_users_signal_delays_a_restart_by_seconds_however_long_the_grace_is() {
    let mut scene = ddp(json!({}));
    scene.change("worker-0", |pod, now| {
        pod.object["spec"]["terminationGracePeriodSeconds"] = 3600.into();
        pod.signal(now);
    });
    scene.play(&[Takeover, Wait(10), Exit("master-0", 1), Wait(35), Recover, Recover]);
    assert_eq!(view(&scene), "Running restarts=1 [1 1 1] new=1");
}

#[test]
fn an_eviction_is_not_dated_by_a_signal_that_the_program_has_long_outlived() {
    let mut scene = ddp(json!({}));
    scene.change("worker-0", FakePod::signal);
    scene.play(&[Wait(1000), Exit("master-0", 0), Miss(20)]);
    scene.play(&[
        Target("worker-0", "TerminationByKubelet"),
        Reject("worker-0", "Evicted"),
        Wait(10),
    ]);
    assert_eq!(scene.summary(), "Succeeded Completed");
}
