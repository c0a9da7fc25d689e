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

#[test]
fn accelerators_are_counted_from_each_pods_placement_to_its_end_across_leaders() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=2", json!({}));
    scene.play(&[Plan, Wait(20)]);
    let before = scene.status.clone();
    for name in ["worker-0", "worker-1"] {
        let container = json!({"name": "tensorflow", "resources": {"limits": {"nvidia.com/gpu": "4"}}});
        scene.change(name, |pod, _| pod.object["spec"]["containers"] = json!([container]));
    }
    assert_eq!(scene.play(&[Wait(80)]).status, before, "holding alone causes no write");
    scene.play(&[Start("worker-0"), Start("worker-1"), Wait(200), Takeover, Wait(700)]);
    assert_eq!(scene.status.accelerators.as_ref().unwrap().held, 8);
    // The first exit changes only counts, so it is written, and counted, a second later.
    scene.play(&[Exit("worker-1", 0), Wait(50), Exit("worker-0", 0), Wait(999)]);
    assert_eq!(
        json!(scene.status.accelerators),
        json!({"seconds": 8 * 1000 + 4 * 51, "held": 0})
    );
}
