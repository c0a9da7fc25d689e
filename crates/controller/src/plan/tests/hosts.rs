//! Tests MPIJobs, whose launcher starts programs in its workers.

use super::*;
use crate::resource::Resource;
use tfjob_api::labels;

const BOTH: [Kind; 2] = [Kind::MPIJob, Kind::MPIJobV2beta1];

fn elastic(run_policy: Value) -> Value {
    let main =
        json!({"name": "horovod", "image": "i", "args": ["--host-discovery-script", "/etc/mpi/discover_hosts.sh"]});
    json!({"runPolicy": run_policy, "mpiReplicaSpecs": {"Launcher": {"template": {"spec": {"containers": [main]}}}}})
}

fn child<'a>(scene: &'a Scene, kind: &str) -> &'a Value {
    let mut others = scene.child_objects.iter();
    others
        .find(|((resource, _), _)| resource.kind == kind)
        .map_or(&Value::Null, |(_, object)| object)
}

fn may_start(scene: &Scene) -> bool {
    scene.pods["launcher"].object["metadata"]["annotations"][labels::WORKERS].is_string()
}

/// The pods that the launcher may exec into.
fn reach(scene: &Scene) -> String {
    let rules = child(scene, "Role")["rules"].as_array().into_iter().flatten();
    let names = rules
        .filter(|rule| rule["resources"][0] == "pods/exec")
        .map(|rule| rule["resourceNames"].to_string());
    String::from_iter(names).replace(['"', '[', ']'], "")
}

#[test]
#[rustfmt::skip]
fn the_launcher_decides_and_a_lost_worker_is_one_free_fault() {
    let roles = "Launcher=1 Worker=2";
    let retrying = "Launcher=1:OnFailure Worker=2";
    for kind in BOTH {
        check(kind, json!({}), &[
            ("success", roles, &[Exit("launcher", 0)], "Succeeded Completed"),
            ("Never means never", roles, &[Exit("launcher", 1)], "Failed ReplicaFailed"),
            ("a worker's own failure", retrying, &[Exit("worker-0", 137)], "Failed ReplicaFailed"),
            ("a retry", retrying, &[Exit("launcher", 1), Recover], "Running restarts=1"),
            ("mpirun dies with its worker", roles, &[Delete("worker-1"), Exit("launcher", 1), Recover], "Running disruptions=1"),
            ("or after it", roles, &[Delete("worker-1"), Plan, Exit("launcher", 1), Recover], "Running disruptions=1"),
            ("a lost launcher", roles, &[Delete("launcher"), Recover], "Running disruptions=1"),
            ("a new size", roles, &[Scale("Worker", 3), Recover], "Running disruptions=1"),
            ("no workers", "Launcher=1", &[Exit("launcher", 0)], "Succeeded Completed"),
        ]);
        check(kind, policy(json!({"restartScope": "Job"})), &[
            ("the author's own scope retries", roles, &[Exit("launcher", 1), Recover], "Running restarts=1"),
        ]);
        let mut scene = Scene::running(kind, roles, json!({}));
        assert_eq!(scene.play(&[Exit("launcher", 0)]).remains(), "launcher services=0");
    }
}

#[test]
fn only_v2beta1_limits_retries_by_itself() {
    for (kind, expected) in BOTH
        .into_iter()
        .zip(["Running restarts=7", "Failed BackoffLimitExceeded restarts=6"])
    {
        let mut scene = Scene::running(kind, "Launcher=1:OnFailure Worker=1", json!({}));
        (0..7).for_each(|_| _ = scene.play(&[Exit("launcher", 1), Recover]));
        assert_eq!(scene.summary(), expected);
    }
}

#[test]
fn the_launcher_waits_in_its_pod_until_every_worker_is_ready() {
    for kind in BOTH {
        let mut scene = Scene::new(kind, "Launcher=1 Worker=2", json!({}));
        scene.play(&[Plan, Start("worker-0")]);
        assert_eq!(
            (scene.summary(), may_start(&scene)),
            ("Created WaitingForWorkers".into(), false)
        );
        assert!(may_start(scene.play(&[Start("worker-1")])));
    }
}

#[test]
fn the_launcher_is_told_only_once_its_files_and_rights_are_in_place() {
    let mut scene = Scene::new(Kind::MPIJob, "Launcher=1 Worker=1", json!({}));
    scene.play(&[]).change("worker-0", |pod, _| pod.start());
    let updated = scene.plan().actions.into_iter().filter_map(|action| match action {
        crate::plan::Action::Update { resource, .. } => Some(resource.kind),
        _ => None,
    });
    assert_eq!(Vec::from_iter(updated), ["Role", "ConfigMap"]);
}

#[test]
fn a_launcher_is_created_late_only_outside_a_gang() {
    for (scheduler, is_late) in [("default-scheduler", true), ("scheduler-plugins-scheduler", false)] {
        let spec = json!({"launcherCreationPolicy": "WaitForWorkersReady", "schedulerName": scheduler});
        let mut scene = Scene::new(Kind::MPIJobV2beta1, "Launcher=1 Worker=1", spec);
        assert_eq!(scene.play(&[]).pods.contains_key("launcher"), !is_late);
        assert!(may_start(scene.play(&[Start("worker-0")])));
    }
}

#[test]
fn an_elastic_launcher_goes_on_and_follows_the_workers_that_run() {
    let mut scene = Scene::new(
        Kind::MPIJob,
        "Launcher=1 Worker=3",
        elastic(json!({"schedulingPolicy": {"minAvailable": 3}})),
    );
    let discovered = |scene: &Scene| child(scene, "ConfigMap")["data"]["discover_hosts.sh"].clone();
    assert!(may_start(scene.play(&[Plan, Start("worker-0"), Start("worker-2")])));
    assert_eq!(discovered(&scene), "#!/bin/sh\necho j-worker-0:1\necho j-worker-2:1\n");
    let launcher = scene.play(&[Recover]).pods["launcher"].uid.clone();
    scene.play(&[Delete("worker-0")]);
    assert_eq!(discovered(&scene), "#!/bin/sh\necho j-worker-1:1\necho j-worker-2:1\n");
    assert_eq!(reach(&scene), "j-worker-1,j-worker-2");
    scene.play(&[Scale("Worker", 4), Recover]);
    assert_eq!(reach(&scene), "j-worker-0,j-worker-1,j-worker-2,j-worker-3");
    assert_eq!(
        (scene.summary(), &scene.pods["launcher"].uid),
        ("Running disruptions=1".into(), &launcher)
    );
}

#[test]
#[rustfmt::skip]
fn the_launchers_role_names_only_workers_that_run() {
    check_view(Kind::MPIJob, json!({}), reach, &[
        ("running", "Launcher=1 Worker=2", &[], "j-worker-0,j-worker-1"),
        ("no rule, and not an empty one", "Launcher=1", &[], ""),
        ("restarting", "Launcher=1 Worker=2", &[Delete("worker-0")], ""),
        ("suspended", "Launcher=1 Worker=2", &[Suspend(true)], ""),
        ("ended", "Launcher=1 Worker=2", &[Exit("launcher", 0)], ""),
    ]);
    assert_eq!(child(&Scene::running(Kind::MPIJob, "Launcher=1", json!({})), "Role")["rules"], json!([]));
}

#[test]
fn no_second_launcher_is_made_for_a_job_that_mpi_operator_started() {
    let mut scene = Scene::running(Kind::MPIJobV2beta1, "Launcher=1 Worker=1", json!({}));
    let mut launcher = scene.pods.remove("launcher").unwrap();
    scene.status = Default::default();
    scene.change("worker-0", |pod, _| {
        json_patch::merge(
            &mut pod.object,
            &json!({"metadata": {"labels": {labels::ATTEMPT: null}}}),
        )
    });
    scene.play(&[Takeover]);
    assert_eq!(
        (scene.summary(), scene.pods.len()),
        ("Created HandOverNeeded".into(), 1)
    );

    launcher.object["metadata"]["name"] = "j-launcher-x7k2p".into();
    scene.pods.insert("launcher-x7k2p".into(), launcher);
    assert_eq!(
        (scene.play(&[Takeover]).summary(), scene.pods.len()),
        ("Running".into(), 2)
    );
    assert_eq!(
        scene.play(&[Exit("launcher-x7k2p", 0)]).summary(),
        "Succeeded Completed"
    );
}

#[test]
fn hosts_are_named_as_kubeflow_names_them() {
    let gpu = json!({"containers": [{"name": "a", "image": "i", "resources": {"limits": {"nvidia.com/gpu": 1}}}]});
    for (kind, fields, expected) in [
        (Kind::MPIJob, json!({"slotsPerWorker": 4}), "j-worker-0 slots=4\n"),
        (
            Kind::MPIJob,
            json!({"mpiReplicaSpecs": {"Launcher": {"template": {"spec": gpu}}}}),
            "j-launcher slots=1\nj-worker-0 slots=1\n",
        ),
        (Kind::MPIJobV2beta1, json!({}), "j-worker-0.j.ml.svc slots=1\n"),
        (
            Kind::MPIJobV2beta1,
            json!({"mpiImplementation": "Intel", "runLauncherAsWorker": true}),
            "j-launcher.j.ml.svc:1\nj-worker-0.j.ml.svc:1\n",
        ),
    ] {
        let scene = Scene::running(kind, "Launcher=1 Worker=1", fields);
        assert_eq!(
            scene.child_objects[&(Resource::CONFIG_MAP, "j-config".into())]["data"]["hostfile"],
            expected
        );
    }
}

#[test]
fn a_template_that_mounts_the_key_by_kubeflows_name_gets_the_jobs_own() {
    let pod = json!({"volumes": [{"name": "mine", "secret": {"secretName": "j-ssh"}}]});
    let spec = json!({"mpiReplicaSpecs": {"Launcher": {"template": {"spec": pod}}}});
    let scene = Scene::running(Kind::MPIJobV2beta1, "Launcher=1", spec);
    let volume = &scene.pods["launcher"].object["spec"]["volumes"][0];
    assert_eq!(
        volume["secret"]["secretName"],
        child(&scene, "Secret")["metadata"]["name"]
    );
}

#[test]
fn a_worker_that_exits_with_0_before_the_launcher_has_ended_is_named() {
    for kind in BOTH {
        let mut scene = Scene::new(kind, "Launcher=1 Worker=2", json!({}));
        scene.play(&[
            Plan,
            Start("worker-0"),
            Exit("worker-0", 0),
            Start("worker-1"),
            Wait(60),
        ]);
        let message = scene.message();
        assert!(
            message.contains("j-worker-0") && message.contains("keep running"),
            "{message}"
        );
        assert_eq!(scene.summary(), "Failed ReplicaFailed");
    }
}
