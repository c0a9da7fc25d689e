//! Tests pods that the kubelet kills or rejects, sidecars that crash, and pods that lose their label.

use super::*;

const W0: &str = "worker-0";

fn limited() -> Value {
    let volumes = json!([{"name": "data", "emptyDir": {"sizeLimit": "1Mi"}}]);
    json!({"tfReplicaSpecs": {"Worker": {"template": {"spec": {"volumes": volumes}}}}})
}

#[test]
#[rustfmt::skip]
fn a_kill_for_the_pods_own_fault_is_a_failure_whatever_the_code() {
    check(Kind::TFJob, limited(), &[
        ("exit 0", "Worker=1", &[ExceedLimit(W0, 0), Wait(2)], "Failed ReplicaFailed"),
        ("seen late", "Worker=1", &[ExceedLimit(W0, 0), Miss(60), Takeover, Wait(2)], "Failed ReplicaFailed"),
        ("exit 143", "Worker=1", &[ExceedLimit(W0, 143)], "Failed ReplicaFailed"),
        ("OnFailure gets a fresh pod", "Worker=1:OnFailure", &[ExceedLimit(W0, 0), Wait(2), Recover], "Running restarts=1"),
        ("the code is not the program's choice", "Worker=1:ExitCode", &[ExceedLimit(W0, 1), Recover], "Running restarts=1"),
        ("no kill", "Worker=1", &[Exit(W0, 0), Wait(2)], "Succeeded Completed"),
    ]);
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", limited());
    assert_eq!(
        scene.play(&[ExceedLimit(W0, 0), Wait(2)]).message(),
        r#"container tensorflow of pod j-worker-0 was stopped (Evicted): Usage of EmptyDir volume "data" exceeds the limit "1Mi"."#
    );
}

#[test]
fn events_that_cannot_be_read_prove_nothing() {
    let blind = |steps: &[Step]| {
        let mut scene = Scene::running(Kind::TFJob, "Worker=1", limited());
        scene.can_read_events = false;
        scene.play(steps);
        scene
    };
    let mut scene = blind(&[Exit(W0, 0), Wait(60)]);
    assert_eq!(scene.summary(), "Running ExitUnverified");
    scene.can_read_events = true;
    assert_eq!(scene.play(&[Wait(10)]).summary(), "Succeeded Completed");
    assert_eq!(blind(&[Exit(W0, 1), Wait(2)]).summary(), "Failed ReplicaFailed");
    assert_eq!(
        blind(&[Exit(W0, 0), Wait(2), Suspend(true), Recover]).summary(),
        "Suspended Suspended"
    );
}

#[test]
fn a_sidecars_crashes_are_not_the_replicas() {
    let containers = json!([{"name": "tensorflow", "image": "trainer"}, {"name": "proxy", "image": "proxy"}]);
    let spec =
        json!({"backoffLimit": 1, "tfReplicaSpecs": {"Worker": {"template": {"spec": {"containers": containers}}}}});
    let mut scene = Scene::running(Kind::TFJob, "Worker=1:OnFailure", spec);
    scene.change(W0, |pod, _| {
        pod.object["status"]["containerStatuses"][1]["restartCount"] = 9.into()
    });
    assert_eq!(scene.play(&[Wait(60)]).summary(), "Running");
}

#[test]
fn a_refusal_by_the_kubelet_is_explained_and_tried_ever_more_slowly() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
    for seconds in [1, 2, 4] {
        let message = scene
            .play(&[Reject(W0, "OutOfcpu"), Plan, Gone(W0)])
            .status
            .message
            .clone()
            .unwrap();
        assert!(
            message.starts_with("pod j-worker-0 was lost (OutOfcpu): no; "),
            "{message}"
        );
        assert!(message.ends_with(&format!("a delay of {seconds} s")), "{message}");
        scene.play(&[Recover]);
    }
}

#[test]
fn a_pod_that_loses_its_label_is_kept() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
    assert_eq!(scene.play(&[Unlabel(W0), Wait(60)]).summary(), "Running");
    assert_eq!(scene.play(&[Unlabel(W0), Takeover, Wait(60)]).summary(), "Running");
    assert_eq!(scene.pods_created, 1);
}
