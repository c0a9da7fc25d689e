//! Tests the active deadline and the start-up deadline.

use super::*;

#[test]
#[rustfmt::skip]
fn the_active_deadline_fires_on_time() {
    let roles = "PS=1 Worker=1";
    let late = "Failed DeadlineExceeded";
    let done = "Succeeded Completed";
    check(Kind::TFJob, json!({"activeDeadlineSeconds": 30}), &[
        ("early", roles, &[Wait(29)], "Running"),
        ("with no event to wake it", roles, &[Wait(30)], late),
        ("under a new leader", roles, &[Wait(10), Takeover, Wait(20)], late),
        ("finished in time, seen late", roles, &[Miss(29), Exit("worker-0", 0), Miss(60)], done),
        ("finished late, seen later", roles, &[Miss(31), Exit("worker-0", 0), Miss(60)], late),
        ("not while suspended", roles, &[Suspend(true), Recover, Wait(99)], "Suspended Suspended"),
        ("afresh on resuming", roles, &[Wait(20), Suspend(true), Recover, Wait(99), Suspend(false), Recover, Wait(29)], "Running"),
        ("and it fires again", roles, &[Suspend(true), Recover, Suspend(false), Recover, Wait(30)], late),
    ]);
    check(Kind::TFJob, json!({"activeDeadlineSeconds": 0}), &[("zero", roles, &[], late)]);
    check(Kind::TFJob, json!({"activeDeadlineSeconds": i64::MAX}), &[("huge", roles, &[Wait(1 << 30)], "Running")]);
    check(Kind::TFJob, json!({}), &[("unset", roles, &[Wait(1 << 30)], "Running")]);
}

#[test]
fn a_deadline_that_passes_after_success_changes_nothing() {
    let mut scene = Scene::running(Kind::TFJob, "PS=1 Worker=1", json!({"activeDeadlineSeconds": 30}));
    let status = scene.play(&[Exit("worker-0", 0)]).status.clone();
    assert_eq!(scene.play(&[Wait(60), Takeover]).status, status);
    assert_eq!(
        [scene.count_events("TFJobSucceeded"), scene.count_events("TFJobFailed")],
        [1, 0]
    );
}

#[test]
#[rustfmt::skip]
fn the_startup_deadline_covers_each_attempt() {
    let spec = policy(json!({"startupDeadlineSeconds": 60, "restartScope": "Job"}));
    let late = "Failed StartupDeadlineExceeded";
    let cases: [(&[Step], _); 4] = [
        (&[Start("worker-0"), Wait(59)], "Running Starting"),
        (&[Start("worker-0"), Wait(60)], late),
        (&[Recover, Wait(600)], "Running"),
        (&[Recover, Exit("worker-1", 1), Plan, Gone("worker-0"), Gone("worker-1"), Wait(62)], &format!("{late} restarts=1")),
    ];
    for (steps, expected) in cases {
        assert_eq!(Scene::new(Kind::TFJob, "Worker=2", spec.clone()).play(&[]).play(steps).summary(), expected, "{steps:?}");
    }
}

#[test]
fn an_edited_deadline_fires_at_its_new_time() {
    for seconds in [20, 90] {
        let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({"activeDeadlineSeconds": 30}));
        scene.play(&[Wait(10)]).spec["activeDeadlineSeconds"] = seconds.into();
        assert_eq!(scene.play(&[Wait(seconds - 11)]).summary(), "Running");
        assert_eq!(scene.play(&[Wait(1)]).summary(), "Failed DeadlineExceeded");
    }
}
