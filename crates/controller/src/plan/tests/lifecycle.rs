//! Tests a job's status, suspension, scaling and batches of creations.

use super::*;
use crate::fakes::FakePod;
use crate::plan::Urgency;
use crate::time::Moment;

fn conditions(scene: &Scene) -> String {
    let conditions = scene.status.conditions.iter();
    Vec::from_iter(conditions.map(|c| format!("{}={}/{}", c.type_, c.status, &c.reason[5..]))).join(" ")
}

#[test]
#[rustfmt::skip]
fn the_true_state_comes_last() {
    let roles = "Worker=2:ExitCode";
    let stop = Exit("worker-1", 137);
    check_view(Kind::TFJob, json!({}), conditions, &[
        ("running", roles, &[], "Created=True/Created Running=True/Running"),
        ("succeeded", roles, &[Exit("worker-0", 0)], "Created=True/Created Running=False/Succeeded Succeeded=True/Succeeded"),
        ("restarting", roles, &[stop], "Created=True/Created Restarting=True/Restarting"),
        ("recovered", roles, &[stop, Recover], "Created=True/Created Running=True/Running"),
        ("failed while restarting", roles, &[stop, Wait(31), Exit("worker-0", 1)], "Created=True/Created Failed=True/Failed"),
        ("suspended while restarting", roles, &[stop, Plan, Suspend(true)], "Created=True/Created Suspended=True/Suspended"),
        ("resumed", roles, &[Suspend(true), Plan, Suspend(false)], "Running=False/Suspended Suspended=False/Resumed Created=True/Created"),
    ]);
}

#[test]
fn only_running_pods_are_active_and_progress_may_be_written_later() {
    let mut scene = Scene::new(Kind::TFJob, "ps=2 Worker=4", json!({}));
    let view = |scene: &Scene| json!([scene.summary(), scene.status.ready, scene.status.replica_statuses]);
    assert_eq!(
        view(scene.play(&[])),
        json!(["Created Starting", "0/6", {"PS": {}, "Worker": {}}])
    );
    assert_eq!(
        scene.remains(),
        "ps-0 ps-1 worker-0 worker-1 worker-2 worker-3 services=6"
    );
    scene.status.ledger.seen.clear();
    assert_eq!(scene.plan().urgency, Urgency::Later);
    scene.change("ps-0", |pod, _| pod.start());
    assert_eq!(scene.plan().urgency, Urgency::Later);
    scene.change("worker-1", |pod, _| pod.start());
    assert_eq!(scene.plan().urgency, Urgency::Now);
    scene.play(&[Start("worker-2"), Exit("worker-2", 0)]);
    assert_eq!(
        view(&scene),
        json!(["Running Starting", "2/6", {"PS": {"active": 1}, "Worker": {"active": 1, "succeeded": 1}}])
    );
    assert_eq!(scene.plan().urgency, Urgency::Unchanged);
}

#[test]
fn counts_wait_while_pods_start_or_end_one_by_one_but_not_after_the_last() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=3", json!({}));
    scene.play(&[Plan, Start("worker-0")]);
    let urgency_after = |scene: &mut Scene, pod, change: fn(&mut FakePod, Moment)| {
        scene.change(pod, change);
        let urgency = scene.plan().urgency;
        scene.play(&[]);
        urgency
    };
    let start = |pod: &mut FakePod, _| pod.start();
    let succeed = |pod: &mut FakePod, now| {
        pod.exit(0, now);
        pod.conclude();
    };
    let urgencies = [
        urgency_after(&mut scene, "worker-1", start),
        urgency_after(&mut scene, "worker-2", start),
        urgency_after(&mut scene, "worker-0", succeed),
        urgency_after(&mut scene, "worker-1", succeed),
        urgency_after(&mut scene, "worker-2", succeed),
    ];
    use Urgency::{Later, Now, Soon};
    assert_eq!(urgencies, [Later, Soon, Now, Later, Soon]);
}

#[test]
fn a_job_that_is_created_suspended_gets_nothing() {
    let mut scene = Scene::new(
        Kind::TFJob,
        "Worker=2",
        json!({"schedulerName": "volcano", "runPolicy": {"suspend": true}}),
    );
    assert_eq!(
        conditions(scene.play(&[Wait(99)])),
        "Created=True/Created Suspended=True/Suspended"
    );
    assert_eq!(
        (scene.pods_created, scene.child_objects.len(), &scene.status.start_time),
        (0, 0, &None)
    );
}

#[test]
fn resuming_waits_for_the_old_pods_and_uses_the_new_template() {
    let mut scene = Scene::running(
        Kind::TFJob,
        "Worker=3",
        json!({"backoffLimit": 0, "cleanPodPolicy": "None"}),
    );
    let started = scene.status.start_time.clone();
    let active = |scene: &Scene| scene.status.replica_statuses["Worker"].active;
    scene.play(&[Exit("worker-2", 0), Wait(9), Suspend(true)]);
    assert_eq!(
        (scene.summary(), scene.remains(), active(&scene)),
        ("Suspended PodsStopping".into(), "services=0".into(), 2)
    );
    assert_eq!(scene.status.start_time, started);

    scene.spec["tfReplicaSpecs"]["Worker"]["template"]["metadata"]["labels"]["flavor"] = "spot".into();
    scene.play(&[Exit("worker-0", 0), Gone("worker-0"), Suspend(false), Wait(9)]);
    assert_eq!(
        (scene.summary(), scene.pods_created, active(&scene)),
        ("Created PodsStopping".into(), 3, 1)
    );
    scene.play(&[Exit("worker-1", 143), Recover]);
    assert_eq!(
        (scene.summary(), scene.remains()),
        ("Running".into(), "worker-0 worker-1 services=2".into())
    );
    assert_eq!(scene.pods["worker-0"].object["metadata"]["labels"]["flavor"], "spot");
    assert!(scene.status.start_time > started);
    assert_eq!(
        [scene.count_events("TFJobSuspended"), scene.count_events("TFJobResumed")],
        [1, 1]
    );
}

#[test]
#[rustfmt::skip]
fn scaling_is_no_failure_and_stays_in_range() {
    check_view(Kind::TFJob, json!({"backoffLimit": 0, "enableDynamicWorker": true}), |scene| format!("{}: {}", scene.summary(), scene.remains()), &[
        ("out", "Worker=1", &[Scale("Worker", 3), Recover, Wait(1)], "Running: worker-0 worker-1 worker-2 services=3"),
        ("in", "Worker=3", &[Scale("Worker", 1), Plan, Gone("worker-1"), Plan, Exit("worker-2", 143)], "Running: worker-0 services=1"),
        ("in and out at once", "Worker=2", &[Scale("Worker", 1), Plan, Scale("Worker", 2), Recover, Wait(1)], "Running: worker-0 worker-1 services=2"),
        ("no replicas", "PS=0 Worker=1", &[Wait(9)], "Running: worker-0 services=1"),
        ("to no decider", "Worker=1", &[Scale("Worker", 0)], "Running InvalidSpec: worker-0 services=1"),
        ("past the limit", "Worker=1", &[Scale("Worker", i32::MAX)], "Running InvalidSpec: worker-0 services=1"),
        ("a deleted success", "Worker=2", &[Exit("worker-1", 0), Wait(1), Gone("worker-1"), Takeover, Wait(9)], "Running: worker-0 services=2"),
    ]);
    let mut scene = Scene::running(Kind::TFJob, "PS=1 Worker=1", json!({}));
    scene.spec["tfReplicaSpecs"].as_object_mut().unwrap().remove("PS");
    assert_eq!(scene.play(&[Recover, Wait(1)]).remains(), "worker-0 services=1");
    assert_eq!(json!(scene.status.replica_statuses), json!({"Worker": {"active": 1}}));
}

#[test]
fn labels_cannot_confuse_which_replica_a_pod_is() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=2", json!({}));
    for (name, index) in [("worker-0", "-1"), ("worker-1", "2000000000")] {
        scene.change(name, |pod, _| {
            pod.object["metadata"]["labels"][tfjob_api::labels::REPLICA_INDEX] = index.into()
        });
    }
    assert_eq!(
        (scene.plan().urgency, scene.plan().actions, scene.plan().creations),
        (Urgency::Unchanged, vec![], vec![])
    );
}

#[test]
fn a_job_that_is_managed_elsewhere_or_being_deleted_is_left_alone() {
    for (manager, deleting, acts) in [
        ("kueue.x-k8s.io/multikueue", false, false),
        ("kubeflow.org/training-operator", true, false),
        ("kubeflow.org/training-operator", false, true),
    ] {
        let mut scene = Scene::new(Kind::TFJob, "Worker=1", policy(json!({"managedBy": manager})));
        if deleting {
            scene.delete_job();
        }
        let plan = scene.plan();
        assert_eq!(
            (
                plan.urgency != Urgency::Unchanged,
                plan.actions.len() + plan.creations.len() > 0
            ),
            (acts, acts),
            "{manager}"
        );
    }
}

#[test]
fn a_stored_job_that_cannot_be_built_fails_only_if_nothing_runs() {
    assert_eq!(
        Scene::new(Kind::TFJob, "PS=1", json!({})).play(&[]).summary(),
        "Failed InvalidSpec"
    );
    assert_eq!(
        Scene::running(Kind::TFJob, "Worker=1", json!({"successPolicy": "Most"})).summary(),
        "Running"
    );
}

#[test]
fn batches_start_small_and_grow() {
    let mut scene = Scene::new(Kind::TFJob, "Worker=400", json!({}));
    assert_eq!(scene.plan().creations.len(), 2 * 8);
    assert_eq!((scene.play(&[]).pods_created, scene.child_objects.len()), (400, 400));
}

#[test]
fn a_job_with_live_pods_goes_to_the_front_unless_it_takes_a_full_batch() {
    use crate::cluster::LinePosition::{Back, Front};
    let mut scene = Scene::new(Kind::TFJob, "Worker=700", json!({}));
    for (pods, place) in [
        (0, Back),
        (8, Front),
        (32, Front),
        (128, Back),
        (384, Back),
        (640, Front),
    ] {
        assert_eq!((scene.pods_created, scene.plan().position), (pods, place));
        scene.reconcile();
    }
}

#[test]
fn a_conditions_times_follow_its_own_changes() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1:OnFailure", json!({}));
    let start = scene.now;
    let mut times_after = |steps: &[Step]| {
        let conditions = &scene.play(steps).status.conditions;
        let running = conditions
            .iter()
            .find(|condition| condition.type_ == "Running")
            .unwrap();
        [&running.last_transition_time, &running.last_update_time]
            .map(|time| time.as_ref().unwrap().0.as_second() - start)
    };
    assert_eq!(times_after(&[Wait(10)]), [0, 0]);
    assert_eq!(times_after(&[Exit("worker-0", 1)]), [0, 10]);
    assert_eq!(
        times_after(&[Wait(10), Start("worker-0"), Exit("worker-0", 0)]),
        [20, 20]
    );
}

#[test]
fn a_job_that_ended_before_states_could_be_selected_gets_its_state_and_nothing_else() {
    let mut scene = Scene::running(Kind::TFJob, "Worker=1", json!({}));
    let finished = scene.play(&[Exit("worker-0", 0)]).status.clone();
    assert_eq!(finished.selectable_state.as_deref(), Some("Succeeded"));
    scene.status.selectable_state = None;
    assert_eq!(scene.play(&[Wait(100)]).status, finished);
}
