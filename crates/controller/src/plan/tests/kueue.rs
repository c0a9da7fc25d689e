//! Tests how a job waits for Kueue, and how its Workload is kept up to date.

use super::*;
use crate::gang::kueue::{self, WORKLOAD};
use tfjob_api::labels;

fn label(scene: &mut Scene, queue: Option<&str>) {
    json_patch::merge(&mut scene.metadata, &json!({"labels": {labels::KUEUE_QUEUE: queue}}));
}

fn install_kueue(scene: &mut Scene) {
    scene.shared.insert((kueue::DISCOVERY, None), json!({}));
}

fn labelled(kind: Kind, roles: &str, spec: Value, is_native: bool) -> Scene {
    let mut scene = Scene::new(kind, roles, spec);
    scene.settings.kueue_native = is_native;
    label(&mut scene, Some("team"));
    install_kueue(&mut scene);
    scene
}

/// A job in native mode whose pods have been created.
fn admitted(kind: Kind, roles: &str, spec: Value) -> Scene {
    let mut scene = labelled(kind, roles, spec, true);
    set_conditions(scene.play(&[]), &["Admitted"]);
    scene.play(&[]);
    scene
}

fn change_workload(scene: &mut Scene, change: impl FnOnce(&mut Value)) {
    let name = kueue::workload_name(&scene.meta());
    scene.change_object(WORKLOAD, &name, change);
}

fn set_conditions(scene: &mut Scene, types: &[&str]) {
    let condition = |type_| json!({"type": type_, "status": "True", "reason": "Preempted", "message": "", "lastTransitionTime": "2026-01-01T00:00:00Z"});
    let conditions = Value::from_iter(types.iter().map(condition));
    let admission = json!({"podSetAssignments": [{"name": "master"}, {"name": "worker"}]});
    change_workload(scene, |workload| {
        workload["status"] = json!({"conditions": conditions, "admission": admission})
    });
}

fn workload(scene: &Scene) -> Value {
    let name = kueue::workload_name(&scene.meta());
    scene.child_objects.get(&(WORKLOAD, name)).cloned().unwrap_or_default()
}

fn holds(scene: &Scene, type_: &str) -> bool {
    crate::fakes::holds(&workload(scene), type_)
}

#[test]
fn a_labelled_job_waits_beside_a_kueue_that_does_not_queue_it() {
    let mut scene = labelled(Kind::TFJob, "Worker=1", json!({}), false);
    assert_eq!(
        (scene.play(&[Wait(3600)]).summary(), scene.pods_created),
        ("Created QueueNotSetUp".into(), 0)
    );
    assert!(scene.message().contains("kueue.native=true"));
    scene.shared.clear();
    assert_eq!(scene.play(&[Wait(30), Recover]).summary(), "Running");
    assert_eq!((scene.count_events("NotQueued"), scene.cached().lookups.len()), (1, 0));

    // A job that has started keeps running after Kueue is installed, even through a fault, until it is suspended.
    install_kueue(&mut scene);
    scene.play(&[Takeover, Delete("worker-0"), Recover]);
    assert_eq!(scene.summary(), "Running disruptions=1");
    scene.play(&[Suspend(true), Recover, Suspend(false)]);
    assert_eq!(scene.summary(), "Suspended QueueNotSetUp disruptions=1");
    label(&mut scene, None);
    assert_eq!(scene.play(&[Recover]).summary(), "Running disruptions=1");
}

#[test]
fn a_job_starts_only_once_someone_elses_workload_is_admitted() {
    for is_native in [false, true] {
        let mut scene = labelled(Kind::TFJob, "Worker=1", json!({}), is_native);
        change_workload(&mut scene, |workload| {
            workload["metadata"]["labels"] = json!({"made-by": "them"})
        });
        assert_eq!(
            (scene.play(&[]).summary(), scene.pods_created),
            ("Created Queued".into(), 0)
        );
        set_conditions(&mut scene, &["Admitted"]);
        assert_eq!(scene.play(&[Recover]).summary(), "Running");
        assert!(!holds(&scene, "PodsReady"), "that is its maker's to write");
    }
}

#[test]
fn no_lost_label_frees_a_job_or_disturbs_it() {
    let unlabel_workload =
        |scene: &mut Scene| change_workload(scene, |workload| workload["metadata"]["labels"] = json!({}));
    let losses: [fn(&mut Scene); 3] = [
        |scene| label(scene, None),
        |scene| label(scene, Some("")),
        unlabel_workload,
    ];
    for lose in losses {
        let mut scene = labelled(Kind::TFJob, "Worker=1", json!({}), true);
        lose(scene.play(&[]));
        assert_eq!(
            (scene.play(&[Takeover]).summary(), scene.pods_created),
            ("Created Queued".into(), 0)
        );

        let mut scene = admitted(Kind::TFJob, "Worker=1", json!({}));
        lose(scene.play(&[Recover]));
        assert_eq!(
            (scene.play(&[Takeover]).summary(), scene.pods_created),
            ("Running".into(), 1)
        );
        scene.play(&[Suspend(true), Recover, Suspend(false), Recover]);
        assert_eq!((scene.summary(), scene.pods_created), ("Suspended Queued".into(), 1));
        assert_eq!(workload(&scene)["spec"]["queueName"], "team");
    }
}

#[test]
fn what_is_unknown_of_a_workload_stops_no_pod_and_starts_none() {
    let garble: fn(&mut Scene) =
        |scene| change_workload(scene, |workload| workload["status"] = json!({"conditions": 7}));
    let unlist = |scene: &mut Scene| {
        scene.can_list_workloads = false;
        scene.restart_controller();
    };
    for obscure in [garble, unlist] {
        let mut scene = labelled(Kind::TFJob, "Worker=2", json!({}), true);
        obscure(scene.play(&[]));
        assert_eq!(
            (scene.play(&[]).summary(), scene.pods_created),
            ("Created Queued".into(), 0)
        );

        let mut scene = admitted(
            Kind::TFJob,
            "Worker=2",
            json!({"runPolicy": {"restartScope": "Replica"}}),
        );
        obscure(scene.play(&[Recover]));
        assert_eq!(scene.play(&[Wait(3600)]).summary(), "Running");
        scene.play(&[Delete("worker-1"), Recover]);
        assert_eq!((scene.remains(), scene.pods_created), ("worker-0 services=2".into(), 2));
        assert!(scene.message().contains("cannot be"));
    }
}

#[test]
#[rustfmt::skip]
fn only_the_trainers_that_the_job_needs_count_as_its_pods_being_ready() {
    let elastic = json!({"elasticPolicy": {"minReplicas": 2, "maxReplicas": 3}});
    for (kind, roles, spec, steps, is_ready) in [
        (Kind::TFJob, "Worker=2 Board=1", json!({}), &[Start("worker-0"), Start("worker-1")][..], true),
        (Kind::TFJob, "Worker=2 Board=1", json!({}), &[Start("worker-0"), Start("board-0")], false),
        (Kind::TFJob, "Worker=2 Board=1", json!({}), &[Recover, Delete("board-0"), Plan, Gone("board-0"), Wait(60)], true),
        (Kind::TFJob, "Worker=2", json!({}), &[Recover, Exit("worker-1", 0)], true),
        (Kind::TFJob, "Worker=2", json!({}), &[Recover, Delete("worker-1"), Plan, Gone("worker-1"), Wait(60)], false),
        (Kind::PyTorchJob, "Worker=3", elastic.clone(), &[Start("worker-0"), Start("worker-1")], true),
        (Kind::PyTorchJob, "Worker=3", elastic, &[Start("worker-0")], false),
    ] {
        assert_eq!(holds(admitted(kind, roles, spec).play(steps), "PodsReady"), is_ready, "{roles}: {steps:?}");
    }
}

#[test]
fn pods_that_outlive_their_job_keep_its_quota_until_kueue_wants_it_back() {
    let mut scene = admitted(
        Kind::TFJob,
        "Chief=1 Worker=1",
        json!({"runPolicy": {"cleanPodPolicy": "None"}}),
    );
    scene.play(&[Recover, Exit("chief-0", 0), Wait(3600)]);
    assert_eq!(
        (scene.summary(), holds(&scene, "Finished")),
        ("Succeeded Completed".into(), false)
    );
    set_conditions(&mut scene, &["Admitted", "Evicted"]);
    assert!(!holds(scene.play(&[]), "Finished"));
    assert!(holds(scene.play(&[Gone("worker-0")]), "Finished") && scene.remains().starts_with("chief-0 services"));
}

#[test]
fn a_gated_job_joins_its_queue_when_the_last_gate_is_removed() {
    let mut scene = labelled(Kind::TFJob, "Worker=1", json!({}), true);
    scene.metadata["annotations"][labels::KUEUE_GATES] = "example.com/data".into();
    assert!(workload(scene.play(&[])).is_null() && scene.message().contains("example.com/data"));
    scene.metadata["annotations"] = json!({});
    assert!(workload(scene.play(&[])).is_object());
}

#[test]
fn the_priority_is_the_labels_then_kueues_default_then_the_pods() {
    let class = |name: &str, value| json!({"metadata": {"name": name}, "value": value});
    for (has_label, has_default, expected) in [(true, true, 3), (false, true, 2), (false, false, 1)] {
        let mut scene = labelled(Kind::TFJob, "Worker=1", json!({}), true);
        scene
            .shared
            .insert(kueue::pods_priority_source(&scene.job()), class("pods", 1));
        if has_default {
            scene.shared.insert(
                (kueue::WORKLOAD_PRIORITY_CLASS, Some("default".into())),
                class("default", 2),
            );
        }
        if has_label {
            scene.metadata["labels"][labels::KUEUE_PRIORITY] = "own".into();
            scene
                .shared
                .insert((kueue::WORKLOAD_PRIORITY_CLASS, Some("own".into())), class("own", 3));
        }
        assert_eq!(workload(scene.play(&[]))["spec"]["priority"], expected);
        assert!(scene.cached().lookups.is_empty());
    }
}

#[test]
fn grouped_roles_count_their_ranks_together_and_slices_reach_the_workload() {
    let annotations = json!({
        "kueue.x-k8s.io/podset-required-topology": "block",
        "kueue.x-k8s.io/podset-group-name": "all",
        "kueue.x-k8s.io/podset-slice-required-topology-constraints": r#"[{"topology": "rack", "size": 2}]"#,
    });
    let role = json!({"template": {"metadata": {"annotations": annotations}}});
    let scene = admitted(
        Kind::PyTorchJob,
        "Master=1 Worker=2",
        json!({"pytorchReplicaSpecs": {"Master": role, "Worker": role}}),
    );
    let ranks = scene
        .pods
        .values()
        .map(|pod| pod.object["metadata"]["labels"][labels::GROUP_INDEX].clone());
    assert_eq!(Value::from_iter(ranks), json!(["0", "1", "2"]));
    assert_eq!(
        workload(&scene)["spec"]["podSets"][1]["topologyRequest"],
        json!({
            "required": "block",
            "podSetGroupName": "all",
            "podIndexLabel": labels::GROUP_INDEX,
            "podsetSliceRequiredTopologyConstraints": [{"topology": "rack", "size": 2}],
        })
    );
}

#[test]
fn a_deleted_job_that_a_finalizer_keeps_can_still_be_preempted() {
    let mut scene = admitted(Kind::TFJob, "Worker=1", json!({}));
    scene.play(&[Recover]).delete_job();
    assert_eq!(scene.play(&[]).remains(), "worker-0 services=1");
    set_conditions(&mut scene, &["Admitted", "Evicted"]);
    assert!(scene.play(&[]).remains() == "services=1" && workload(&scene).is_object());
    assert!(workload(scene.play(&[Gone("worker-0")])).is_null());
}

#[test]
fn a_job_that_waits_for_volcano_asks_only_once_whether_kueue_is_installed() {
    let mut scene = labelled(Kind::TFJob, "Worker=1", json!({"schedulerName": "volcano"}), false);
    scene.shared.clear();
    assert_eq!(scene.play(&[Wait(3600)]).summary(), "Created Queued");
    assert_eq!(scene.cached().lookups[0].time, crate::fakes::EPOCH);
}
