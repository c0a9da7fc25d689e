//! Tests what each gang scheduler gets and when a stuck gang restarts, and also the autoscaler.

use super::*;
use crate::children::autoscaler::RESOURCE as Autoscaler;
use crate::gang::budget::RESOURCE as DisruptionBudget;
use crate::gang::coscheduling::POD_GROUP as CoschedulingGroup;
use crate::gang::volcano::POD_GROUP as VolcanoGroup;
use crate::resource::Resource;

fn scene(scheduler: &str, scheduling: Value) -> Scene {
    let asks = |resources| json!({"template": {"spec": {"containers": [{"name": "tensorflow", "image": "i", "resources": resources}]}}});
    let roles = json!({"PS": asks(json!({"requests": {"cpu": 0.5}})), "Worker": asks(json!({"requests": {"cpu": 1}, "limits": {"gpu": 1}}))});
    let run_policy = json!({"schedulingPolicy": scheduling, "startupDeadlineSeconds": 60});
    let spec = json!({"schedulerName": scheduler, "tfReplicaSpecs": roles, "runPolicy": run_policy});
    let mut scene = Scene::new(Kind::TFJob, "PS=1 Worker=3", spec);
    scene.play(&[]);
    scene
}

fn companions(scene: &Scene) -> Vec<(Resource, Value)> {
    let companions = scene
        .child_objects
        .iter()
        .filter(|((resource, _), _)| *resource != Resource::SERVICE);
    companions
        .map(|((resource, _), object)| (*resource, object["spec"].clone()))
        .collect()
}

fn set_phase(scene: &mut Scene, phase: &str) {
    scene.change_object(VolcanoGroup, "j", |group| group["status"] = json!({"phase": phase}));
}

#[test]
#[rustfmt::skip]
fn the_schedulers_name_picks_the_object() {
    let all = json!({"cpu": "3500m", "gpu": "3"});
    let plugins = "scheduler-plugins-scheduler";
    let selector = json!({"matchLabels": crate::replica::selector(&scene("", json!({})).job(), None)});
    let full = json!({"queue": "ml", "priorityClass": "high", "scheduleTimeoutSeconds": 9, "minResources": {"cpu": 2}});
    for (scheduler, scheduling, expected) in [
        ("default-scheduler", full.clone(), None),
        ("volcano", json!({}), Some((VolcanoGroup, json!({"minMember": 4, "minResources": all, "queue": "default"})))),
        ("volcano", full.clone(), Some((VolcanoGroup, json!({"minMember": 4, "minResources": {"cpu": "2"}, "queue": "ml", "priorityClassName": "high"})))),
        (plugins, full, Some((CoschedulingGroup, json!({"minMember": 4, "minResources": {"cpu": "2"}, "scheduleTimeoutSeconds": 9})))),
        (plugins, json!({"minAvailable": 2}), Some((CoschedulingGroup, json!({"minMember": 2, "minResources": {"cpu": "1500m", "gpu": "1"}})))),
        ("kube-batchd", json!({}), Some((DisruptionBudget, json!({"minAvailable": 4, "selector": selector})))),
    ] {
        let scene = scene(scheduler, scheduling);
        assert_eq!(companions(&scene), Vec::from_iter(expected), "{scheduler}");
        assert_eq!(scene.pods_created, if scheduler == "volcano" { 0 } else { 4 });
    }
}

#[test]
fn a_lone_pod_gets_no_budget_and_a_template_may_name_its_own_group() {
    let own = json!({"Worker": {"template": {"metadata": {"annotations": {"scheduling.k8s.io/group-name": "mine"}}}}});
    for spec in [
        json!({"schedulerName": "kube-batchd"}),
        json!({"schedulerName": "volcano", "tfReplicaSpecs": own}),
    ] {
        let scene = Scene::running(Kind::TFJob, "Worker=1", spec);
        assert_eq!((companions(&scene), scene.summary()), (vec![], "Running".into()));
    }
}

#[test]
fn volcano_holds_back_creation_and_nothing_else() {
    let mut scene = scene("volcano", json!({}));
    set_phase(&mut scene, "Pending");
    let queued = scene.play(&[]).status.clone();
    assert_eq!((scene.summary(), &queued.start_time), ("Created Queued".into(), &None));
    assert_eq!(scene.play(&[Wait(3600)]).status, queued);
    set_phase(&mut scene, "Inqueue");
    assert_eq!(scene.play(&[Recover]).summary(), "Running");
    set_phase(&mut scene, "Pending");
    assert_eq!(scene.play(&[Exit("worker-0", 0)]).summary(), "Succeeded Completed");
    assert_eq!((companions(&scene), scene.count_events("JobTerminated")), (vec![], 1));
}

#[test]
fn a_gang_follows_what_has_yet_to_run() {
    let mut scene = scene("scheduler-plugins-scheduler", json!({}));
    let mut gang_after = |steps: &[Step]| json!(companions(scene.play(steps)).first().map(|gang| &gang.1));
    assert_eq!(
        gang_after(&[Recover, Exit("worker-2", 0)]),
        json!({"minMember": 3, "minResources": {"cpu": "2500m", "gpu": "2"}})
    );
    assert_eq!(gang_after(&[Scale("Worker", 5)])["minMember"], 5);
    assert_eq!(gang_after(&[Suspend(true)]), Value::Null);
}

#[test]
fn an_autoscaler_lives_while_an_elastic_job_with_metrics_runs() {
    let spec = json!({"elasticPolicy": {"maxReplicas": 4, "minReplicas": 1, "metrics": [{"type": "Resource"}]}});
    let mut scene = Scene::running(Kind::PyTorchJob, "Worker=2", spec);
    let target = json!({"apiVersion": "kubeflow.org/v1", "kind": "PyTorchJob", "name": "j"});
    let wanted =
        json!({"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 4, "metrics": [{"type": "Resource"}]});
    assert_eq!(companions(&scene), [(Autoscaler, wanted)]);
    assert_eq!(companions(scene.play(&[Suspend(true)])).len(), 0);
    assert_eq!(companions(scene.play(&[Suspend(false), Recover])).len(), 1);
    let metrics = std::mem::replace(&mut scene.spec["elasticPolicy"]["metrics"], json!([]));
    assert_eq!(companions(scene.play(&[])).len(), 0);
    scene.spec["elasticPolicy"]["metrics"] = metrics;
    assert_eq!(companions(scene.play(&[Plan, Exit("worker-1", 0)])).len(), 0);
}

#[test]
fn an_oversized_gang_stays_created_until_it_is_patched() {
    let mut scene = scene("volcano", json!({"minAvailable": 10}));
    assert_eq!(
        (scene.summary(), &companions(&scene)[0].1["minMember"]),
        ("Created Queued".into(), &json!(10))
    );
    scene.spec["runPolicy"]["schedulingPolicy"]["minAvailable"] = 2.into();
    assert_eq!(companions(scene.play(&[]))[0].1["minMember"], 2);
    set_phase(&mut scene, "Inqueue");
    assert_eq!(
        scene.play(&[Recover, Exit("worker-0", 0)]).summary(),
        "Succeeded Completed"
    );
}

#[test]
fn a_group_that_cannot_be_written_hides_no_outcome() {
    let mut scene = scene("scheduler-plugins-scheduler", json!({}));
    scene.play(&[Recover]).remove(CoschedulingGroup, "j");
    let error = crate::error::ApiError::new(403, "forbidden");
    scene.create_errors.insert((CoschedulingGroup, "j".into()), error);
    assert_eq!(scene.play(&[]).summary(), "Running CreateRefused");
    assert_eq!(scene.play(&[Exit("worker-0", 0)]).summary(), "Succeeded Completed");
}

#[test]
fn volcanos_group_takes_the_templates_queue_and_class_unless_the_policy_has_its_own() {
    let template = json!({"metadata": {"annotations": {"scheduling.volcano.sh/queue-name": "ml"}}, "spec": {"schedulerName": "volcano", "priorityClassName": "high"}});
    for (scheduling, expected) in [
        (json!({}), ["ml", "high"]),
        (json!({"queue": "own", "priorityClass": "low"}), ["own", "low"]),
    ] {
        let spec = json!({"tfReplicaSpecs": {"Worker": {"template": template}}, "runPolicy": {"schedulingPolicy": scheduling}});
        let mut scene = Scene::new(Kind::TFJob, "Worker=2", spec);
        let (_, group) = companions(scene.play(&[])).remove(0);
        assert_eq!([&group["queue"], &group["priorityClassName"]], expected);
    }
}

#[test]
fn pods_that_volcano_has_grouped_by_itself_get_no_second_group_while_any_lives() {
    let group_of = |scene: &Scene, pod: &str| {
        scene.pods[pod].object["metadata"]["annotations"]["scheduling.k8s.io/group-name"].clone()
    };
    let mut scene = Scene::running(Kind::TFJob, "Worker=2:ExitCode", json!({}));
    for pod in ["worker-0", "worker-1"] {
        scene.change(pod, |pod, _| {
            pod.object["metadata"]["annotations"] = json!({"scheduling.k8s.io/group-name": "podgroup-1"})
        });
    }
    scene.spec["schedulerName"] = "volcano".into();
    scene.play(&[Exit("worker-1", 137), Recover]);
    assert_eq!(
        (companions(&scene), group_of(&scene, "worker-1")),
        (vec![], json!("podgroup-1"))
    );

    scene.play(&[Suspend(true), Recover, Suspend(false)]);
    set_phase(&mut scene, "Inqueue");
    assert_eq!(group_of(scene.play(&[]), "worker-1"), "j");
}

#[test]
fn kai_gets_a_queue_and_each_replacement_within_its_patience() {
    let spec = json!({"schedulerName": "kai-scheduler", "runPolicy": {"schedulingPolicy": {"queue": "ml"}}});
    let mut scene = Scene::running(Kind::TFJob, "Worker=2:ExitCode", spec);
    scene.play(&[Exit("worker-1", 137), Recover].repeat(10));
    assert_eq!(scene.status.ledger.backoff.as_ref().unwrap().seconds, 20);
    assert!(
        companions(&scene).is_empty()
            && scene.pods["worker-1"].object["metadata"]["labels"]["kai.scheduler/queue"] == "ml"
    );
}

fn placeholder_labels(role: &str) -> Value {
    json!({"training.kubeflow.org/placeholder-job": "job", "training.kubeflow.org/placeholder-role": role})
}

#[test]
fn yunikorn_gets_task_groups_and_a_new_application_for_each_attempt() {
    let mut scene = scene(
        "yunikorn",
        json!({"queue": "root.ml", "minAvailable": 3, "scheduleTimeoutSeconds": 9}),
    );
    let mark = |scene: &Scene, map: &str, key: &str| {
        scene.pods["worker-0"].object["metadata"][map][format!("yunikorn.apache.org/{key}")].clone()
    };
    let groups: Value = serde_json::from_str(mark(&scene, "annotations", "task-groups").as_str().unwrap()).unwrap();
    assert_eq!(
        groups,
        json!([
            {"name": "ps", "minMember": 1, "minResource": {"cpu": "500m"}, "labels": placeholder_labels("ps")},
            {"name": "worker", "minMember": 2, "minResource": {"cpu": "1", "gpu": "1"}, "labels": placeholder_labels("worker")},
        ])
    );
    assert_eq!(
        ["task-group-name", "schedulingPolicyParameters"].map(|key| mark(&scene, "annotations", key)),
        ["worker", "placeholderTimeoutInSeconds=9 gangSchedulingStyle=Hard"]
    );
    assert_eq!(
        ["queue", "app-id"].map(|key| mark(&scene, "labels", key)),
        ["root.ml", "job-0"]
    );
    scene.play(&[Suspend(true), Recover, Suspend(false)]);
    assert_eq!(mark(&scene, "labels", "app-id"), "job-1");
}

#[test]
fn a_gang_that_yunikorn_gives_up_tries_again_as_a_new_application() {
    let mut scene = scene("yunikorn", json!({}));
    let pods = ["ps-0", "worker-0", "worker-1", "worker-2"];
    scene
        .play(&pods.map(|pod| Reject(pod, "ResourceReservationTimeout")))
        .play(&[Recover]);
    assert_eq!(scene.summary(), "Running disruptions=1");
    assert_eq!(
        scene.pods["ps-0"].object["metadata"]["labels"]["yunikorn.apache.org/app-id"],
        "job-1"
    );
}

#[test]
fn yunikorns_placeholders_have_the_pods_overhead_and_are_placed_among_themselves_as_the_pods_are() {
    let near = json!({"labelSelector": {"matchLabels": {"app": "a", "training.kubeflow.org/job-name": "j"}}});
    let external = json!({"labelSelector": {"matchLabels": {"app": "b"}}});
    let template = json!({
        "metadata": {
            "labels": {"app": "a", "served": "yes"},
            "annotations": {"yunikorn.apache.org/schedulingPolicyParameters": "gangSchedulingStyle=Soft"},
        },
        "spec": {"runtimeClassName": "kata", "topologySpreadConstraints": [near, external]},
    });
    let spec = json!({"schedulerName": "yunikorn", "tfReplicaSpecs": {"Worker": {"template": template}}});
    let mut scene = Scene::new(Kind::TFJob, "Worker=2", spec);
    let class = (crate::gang::yunikorn::RUNTIME_CLASS, Some("kata".into()));
    scene
        .shared
        .insert(class, json!({"overhead": {"podFixed": {"cpu": "250m"}}}));
    let annotations = &scene.play(&[]).pods["worker-0"].object["metadata"]["annotations"];
    let groups: Value = serde_json::from_str(annotations["yunikorn.apache.org/task-groups"].as_str().unwrap()).unwrap();
    let own = json!({
        "matchLabels": {"training.kubeflow.org/placeholder-job": "job"},
        "matchExpressions": [{"key": "training.kubeflow.org/placeholder-role", "operator": "In", "values": ["worker"]}],
    });
    assert_eq!(
        groups[0]["topologySpreadConstraints"],
        json!([{"labelSelector": own}, external])
    );
    assert_eq!(groups[0]["minResource"], json!({"cpu": "250m"}));
    assert_eq!(
        annotations["yunikorn.apache.org/schedulingPolicyParameters"],
        "gangSchedulingStyle=Soft"
    );
}

#[test]
#[rustfmt::skip]
fn a_gang_restarts_only_if_kai_would_never_place_a_trainers_replacement() {
    let replace = |pod| [Delete(pod), Plan, Gone(pod), Wait(30)];
    let finish = [Exit("worker-2", 0)];
    for (title, least, steps, restarts) in [
        ("none has finished", None, replace("worker-1").to_vec(), 0),
        ("one has finished", None, [&finish[..], &replace("worker-1")].concat(), 1),
        ("one finishes while the replacement waits", None, [&replace("worker-1")[..], &[Unbind("worker-1")], &finish].concat(), 1),
        ("enough are left", Some(3), [&finish[..], &replace("worker-1")].concat(), 0),
        ("only a helper is lost", None, [&finish[..], &replace("board-0")].concat(), 0),
    ] {
        let policy = json!({"restartScope": "Replica", "schedulingPolicy": {"minAvailable": least}});
        let mut scene = Scene::running(Kind::TFJob, "Worker=3 Board=1", json!({"schedulerName": "kai-scheduler", "runPolicy": policy}));
        scene.play(&steps).play(&[Recover]);
        assert_eq!((scene.count_events("GangRestarted"), scene.summary()), (restarts, "Running disruptions=1".into()), "{title}");
        assert!(restarts == 0 || scene.pods.values().filter(|pod| pod.is_running()).count() == 4, "{title}");
    }
}

#[test]
fn a_gang_that_volcano_has_queued_again_gives_up_the_room_that_it_holds() {
    for (is_running, left) in [(false, "services=2"), (true, "worker-0 services=2")] {
        let mut scene = Scene::new(Kind::TFJob, "Worker=2", json!({"schedulerName": "volcano"}));
        set_phase(scene.play(&[]), "Inqueue");
        scene.play(&[]);
        if is_running {
            scene.play(&[Start("worker-0")]);
        }
        set_phase(&mut scene, "Pending");
        assert_eq!(
            scene.play(&[Delete("worker-1"), Plan, Gone("worker-1")]).remains(),
            left
        );
        set_phase(&mut scene, "Inqueue");
        assert_eq!(scene.play(&[Recover]).summary(), "Running disruptions=1");
    }
}
