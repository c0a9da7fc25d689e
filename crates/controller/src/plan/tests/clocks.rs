//! No wait may depend on the controller's clock agreeing with the API server's.

use super::*;

const W0: &str = "worker-0";

#[test]
#[rustfmt::skip]
fn a_controller_whose_clock_is_off_sees_no_false_success_and_misses_no_true_one() {
    let volumes = json!([{"name": "data", "emptyDir": {"sizeLimit": "1Mi"}}]);
    let limited = json!({"tfReplicaSpecs": {"Worker": {"template": {"spec": {"volumes": volumes}}}}});
    let named_late = [MainExit(W0, 0), Wait(1), Target(W0, "TerminationByKubelet"), Exit(W0, 0), Recover];
    for skew in [-3600, -30, 30, 3600] {
        for (spec, steps, expected) in [
            (json!({}), &named_late[..], "Running disruptions=1"),
            (limited.clone(), &[ExceedLimit(W0, 0), Wait(2)], "Failed ReplicaFailed"),
            (limited.clone(), &[Exit(W0, 0), Wait(2)], "Succeeded Completed"),
        ] {
            let mut scene = Scene::new(Kind::TFJob, "Worker=1", spec);
            scene.skew = skew;
            assert_eq!(scene.play(&[Recover]).play(steps).summary(), expected, "{skew}: {steps:?}");
        }
    }
}

#[test]
fn the_outcome_waits_for_a_report_that_may_be_held_back_and_for_no_other() {
    for (percent, age, seconds) in [(5, 1, 16), (5, 60, 0), (100, 1, 0)] {
        let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
        let report = json!({"progressPercentage": percent, "lastUpdatedTime": crate::time::stamp(scene.now)});
        scene.status.trainer_status = serde_json::from_value(report).unwrap();
        scene.play(&[Wait(age), Exit(W0, 0), Wait(60)]);
        let ended = crate::time::moment(scene.status.completion_time.as_ref().unwrap());
        assert_eq!(ended - (scene.now - 60), seconds, "{percent}% at {age} s");
    }
}
