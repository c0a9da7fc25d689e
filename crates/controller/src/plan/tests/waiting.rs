//! Tests what a job reports, and what it tries again, while its pods cannot be created or started.

use super::*;
use crate::resource::Resource;

fn refused(code: u16, message: &str) -> Scene {
    let mut scene = Scene::new(Kind::TFJob, "Worker=50", json!({"activeDeadlineSeconds": 60}));
    // A name that is in use blocks one pod. The API server gives any other error for every pod of the template.
    for index in 0..if code == 409 { 1 } else { 50 } {
        scene.refuse(&format!("worker-{index}"), code, message);
    }
    scene.play(&[]);
    scene
}

#[test]
fn the_one_pod_that_a_large_job_tries_again_goes_to_the_front() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=700", json!({}));
    while scene.pods_created < 128 {
        scene.reconcile();
    }
    scene.refuse("worker-128", 403, "exceeded quota");
    scene.play(&[]).now += 1;
    assert_eq!(scene.plan().position, crate::cluster::LinePosition::Front);
}

#[test]
fn a_refused_pod_is_reported() {
    for (code, answer, summary, message) in [
        (
            403,
            "exceeded quota: gpus",
            "Created QuotaExceeded",
            "exceeded quota: gpus",
        ),
        (
            409,
            "already exists",
            "Created NameInUse",
            "a Pod named j-worker-0 already exists",
        ),
        (
            403,
            "violates PodSecurity",
            "Created CreateRefused",
            "violates PodSecurity",
        ),
        (
            422,
            "volumeMounts[0].name: Not found",
            "Failed InvalidTemplate",
            "volumeMounts[0].name: Not found",
        ),
    ] {
        let scene = refused(code, answer);
        let counts = (scene.pods_created, scene.creations_refused);
        assert_eq!(scene.summary(), summary);
        assert_eq!(
            counts,
            if code == 409 { (49, 1) } else { (0, 8) },
            "only the first batch is tried"
        );
        assert!(
            scene.status.conditions.last().unwrap().message.contains(message),
            "{answer}"
        );
    }
}

#[test]
fn one_refused_pod_is_retried_on_a_timer_while_the_deadline_runs() {
    let mut scene = refused(403, "exceeded quota");
    assert_eq!(
        (scene.plan().wake_at, scene.count_events("FailedCreatePod")),
        (Some(scene.now + 1), 1)
    );
    scene.now += 1;
    assert_eq!(
        scene
            .plan()
            .creations
            .iter()
            .filter(|child| child.resource() == Resource::POD)
            .count(),
        1
    );
    scene.create_errors.clear();
    assert_eq!(scene.play(&[Recover]).summary(), "Running");
    assert_eq!(
        refused(403, "exceeded quota").play(&[Miss(60)]).summary(),
        "Failed DeadlineExceeded"
    );
}

#[test]
fn a_pods_own_trouble_is_relayed_once_and_clears() {
    let waiting = |reason| json!({"containerStatuses": [{"name": "tensorflow", "image": "typo", "state": {"waiting": {"reason": reason, "message": "no"}}}]});
    let unscheduled = json!({"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "no GPU"}]});
    for (status, reason, message) in [
        (
            waiting("ErrImagePull"),
            "ImagePullBackOff",
            "pod j-worker-0: cannot pull image typo: no",
        ),
        (
            waiting("CreateContainerConfigError"),
            "CreateContainerConfigError",
            "pod j-worker-0: no",
        ),
        (unscheduled, "Unschedulable", "pod j-worker-0: no GPU"),
    ] {
        for (ending, expected) in [
            (Start("worker-0"), "Running"),
            (Wait(60), "Failed StartupDeadlineExceeded"),
        ] {
            let mut scene = Scene::new(Kind::TFJob, "Worker=1", policy(json!({"startupDeadlineSeconds": 60})));
            scene.play(&[]).change("worker-0", |pod, _| {
                json_patch::merge(&mut pod.object["status"], &status)
            });
            assert_eq!(scene.play(&[Wait(9)]).summary(), format!("Created {reason}"));
            assert_eq!(
                (scene.status.message.as_deref(), scene.count_events(reason)),
                (Some(message), 1)
            );
            assert_eq!(scene.play(&[ending]).summary(), expected);
            assert!(scene.status.message.as_ref().is_none_or(|last| last.ends_with(message)));
        }
    }
}

#[test]
fn a_pod_with_no_sandbox_is_explained_by_the_kubelets_events() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=1", json!({}));
    scene.play(&[]).change("worker-0", |pod, now| {
        let bound = json!({"type": "PodScheduled", "status": "True", "lastTransitionTime": crate::time::stamp(now)});
        pod.object["status"]["conditions"] = json!([bound, {"type": "PodReadyToStartContainers", "status": "False"}]);
    });
    scene.change("worker-0", |pod, _| {
        let warning = json!({"type": "Warning", "reason": "FailedMount", "message": "no secret"});
        pod.events.push(serde_json::from_value(warning).unwrap());
    });
    assert_eq!(scene.play(&[Wait(9)]).summary(), "Created Starting");
    assert_eq!(scene.play(&[Wait(1)]).summary(), "Created PodSetupFailed");
    assert_eq!(scene.message(), "pod j-worker-0: no secret");
}

#[test]
fn creations_in_flight_hold_back_neither_the_deadline_nor_a_suspension() {
    let stuck = |steps: &[Step]| {
        let mut scene = Scene::new(Kind::TFJob, "Worker=2", json!({"activeDeadlineSeconds": 60}));
        scene.do_creations_hang = true;
        scene.play(&[]).cached().pending_batch.as_mut().unwrap().is_slow = true;
        scene.play(steps);
        (scene.summary(), scene.pods_created, scene.plan().cancels_batch)
    };
    assert_eq!(stuck(&[Wait(59)]), ("Created CreateSlow".into(), 0, false));
    assert_eq!(stuck(&[Wait(60)]), ("Failed DeadlineExceeded".into(), 0, true));
    assert_eq!(
        stuck(&[Plan, Suspend(true)]),
        ("Suspended PodsStopping".into(), 0, true)
    );
}
