//! Tests `status.timeSpent`.

use super::*;

#[test]
fn every_second_of_a_jobs_life_is_counted_once() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=1:ExitCode", policy(json!({"suspend": true})));
    scene.play(&[Wait(100), Suspend(false), Wait(20), Start("worker-0"), Wait(300)]);
    let running = scene.status.clone();
    assert_eq!(scene.play(&[Wait(700)]).status, running);
    scene.play(&[Exit("worker-0", 137), Recover, Wait(50), Exit("worker-0", 0), Wait(9)]);
    assert_eq!(
        json!(scene.status.time_spent),
        json!({"queuedSeconds": 100, "startingSeconds": 20, "runningSeconds": 1050, "recoveringSeconds": 2, "recoveries": 1})
    );
}

#[test]
fn a_job_from_before_the_accounts_is_not_written_for_them() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
    scene.status.time_spent = None;
    assert_eq!(scene.plan().status, scene.status);
}
