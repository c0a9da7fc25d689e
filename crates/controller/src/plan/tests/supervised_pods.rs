//! Which jobs get supervisors, and what their pods look like.

use super::*;
use crate::{children, fakes};
use tfjob_supervisor::Settings;

/// A job that asks for supervisors and restarts as a whole, with these fields in each pod and its main container.
fn scene(kind: Kind, roles: &str, pod: Value, main: Value) -> Scene {
    let mut scene = Scene::new(kind, roles, policy(json!({"restartScope": "Job"})));
    scene.settings.supervisor_server = fakes::supervisor_server();
    fakes::supervise(kind, &mut scene.spec);
    for role in scene.spec[kind.profile().replicas_field]
        .as_object_mut()
        .unwrap()
        .values_mut()
    {
        json_patch::merge(&mut role["template"]["spec"], &pod);
        json_patch::merge(&mut role["template"]["spec"]["containers"][0], &main);
    }
    scene
}

fn workers(pod: Value, main: Value) -> Scene {
    scene(Kind::TFJob, "Worker=2", pod, main)
}

fn first_pod(scene: &Scene) -> Value {
    let job = scene.job();
    children::render(&job).find(|child| child["kind"] == "Pod").unwrap()["spec"].take()
}

fn settings(pod: &Value) -> Settings {
    let last = pod["containers"][0]["env"].as_array().unwrap().last().unwrap();
    serde_json::from_str(last["value"].as_str().unwrap()).unwrap()
}

#[test]
fn the_command_is_wrapped_and_one_init_container_is_added() {
    let resources = json!({"requests": {"cpu": "2"}, "limits": {"memory": "1Gi", "nvidia.com/gpu": 1}});
    let pod = first_pod(&workers(
        json!({"terminationGracePeriodSeconds": 90}),
        json!({"args": ["$(A) b"], "resources": resources}),
    ));
    let main = &pod["containers"][0];
    assert_eq!(
        json!([main["command"], main["args"]]),
        json!([
            ["/var/run/tfjob-supervisor/bin/tfjob-supervisor", "run", "train"],
            ["$(A) b"]
        ])
    );
    let [installer] = &pod["initContainers"].as_array().unwrap()[..] else {
        panic!("{pod}")
    };
    assert_eq!(
        installer["resources"],
        json!({"requests": {"cpu": "2"}, "limits": {"memory": "1Gi"}})
    );
    assert_eq!((settings(&pod).grace_seconds, settings(&pod).awaits_order), (90, false));
}

#[test]
fn only_the_pods_own_shared_memory_is_cleared() {
    let mounts = json!({"volumeMounts": [{"name": "shm", "mountPath": "/dev/shm/"}]});
    let memory = json!([{"name": "shm", "emptyDir": {}}]);
    let sidecar =
        json!([{"name": "cache", "image": "a", "restartPolicy": "Always", "volumeMounts": mounts["volumeMounts"]}]);
    for (pod, main, is_cleared) in [
        (json!({}), json!({}), true),
        (json!({"volumes": memory}), mounts.clone(), true),
        (json!({"hostIPC": true}), json!({}), false),
        (
            json!({"initContainers": [{"name": "cache", "image": "a", "restartPolicy": "Always"}]}),
            json!({}),
            false,
        ),
        (
            json!({"volumes": [{"name": "shm", "hostPath": {"path": "/dev/shm"}}]}),
            mounts.clone(),
            false,
        ),
        (
            json!({"volumes": [{"name": "shm", "hostPath": {"path": "/dev"}}]}),
            json!({"volumeMounts": [{"name": "shm", "mountPath": "/dev"}]}),
            false,
        ),
        (
            json!({"volumes": memory, "initContainers": sidecar}),
            mounts.clone(),
            false,
        ),
    ] {
        assert_eq!(
            settings(&first_pod(&workers(pod.clone(), main)))
                .shared_memory
                .is_some(),
            is_cleared,
            "{pod}"
        );
    }
}

#[test]
fn a_job_that_would_behave_otherwise_in_place_gets_new_pods_and_says_why() {
    let check = json!({"exec": {"command": ["true"]}});
    let scratch = json!({"workingDir": "/work", "volumeMounts": [{"name": "work", "mountPath": "/work"}]});
    for (pod, main, because) in [
        (
            json!({}),
            json!({"args": ["--out=run-$(JOB_ATTEMPT)"]}),
            "$(JOB_ATTEMPT)",
        ),
        (
            json!({}),
            json!({"env": [{"name": "RUN", "value": "$(JOB_ATTEMPT)"}]}),
            "$(JOB_ATTEMPT)",
        ),
        (json!({}), json!({"livenessProbe": check}), "probe"),
        (json!({}), json!({"startupProbe": check}), "probe"),
        (json!({}), json!({"lifecycle": {"preStop": check}}), "hook"),
        (
            json!({"activeDeadlineSeconds": 900}),
            json!({}),
            "activeDeadlineSeconds",
        ),
        (
            json!({"volumes": [{"name": "work", "emptyDir": {}}]}),
            scratch,
            "working folder",
        ),
    ] {
        let mut scene = workers(pod, main);
        assert!(!settings(&first_pod(&scene)).takes_orders);
        scene.play(&[Recover, Exit("worker-0", 1), Recover]);
        assert_eq!(
            (scene.summary().as_str(), scene.pods_created),
            ("Running restarts=1", 4),
            "{because}"
        );
        let events = Vec::from_iter(scene.events.iter().filter(|event| event.reason == "NotInPlace"));
        assert!(
            events.len() == 2 && events.iter().all(|event| event.message.contains(because)),
            "{events:?}"
        );
    }
}

#[test]
fn a_job_that_cannot_be_supervised_runs_as_any_other_and_says_so_once() {
    let plain = || workers(json!({}), json!({}));
    let (mut without_server, mut trial) = (plain(), plain());
    without_server.settings.supervisor_server = None;
    trial.metadata["ownerReferences"] = json!([{"kind": "Trial", "uid": "t", "controller": true}]);
    for (mut scene, because) in [
        (without_server, "pull secret"),
        (trial, "Katib"),
        (workers(json!({}), json!({"command": null})), "no `command`"),
        (workers(json!({}), json!({"tty": true})), "terminal"),
    ] {
        scene.play(&[Recover, Exit("worker-0", 1), Recover]);
        assert_eq!(
            (scene.summary().as_str(), scene.pods_created),
            ("Running restarts=1", 4),
            "{because}"
        );
        assert!(
            scene
                .pods
                .values()
                .all(|pod| !pod.object.to_string().contains("supervisor"))
        );
        let events = Vec::from_iter(scene.events.iter().filter(|event| event.reason == "NotSupervised"));
        assert!(
            matches!(events[..], [event] if event.message.contains(because)),
            "{events:?}"
        );
    }
}

#[test]
fn every_pod_of_an_mpi_job_is_watched_whatever_command_the_operator_gives_it() {
    for (kind, program) in [(Kind::MPIJob, "/bin/sh"), (Kind::MPIJobV2beta1, "/usr/sbin/sshd")] {
        let mut scene = scene(kind, "Launcher=1 Worker=1", json!({}), json!({}));
        scene.spec["mpiReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["command"].take();
        let job = scene.job();
        let pods = Vec::from_iter(children::render(&job).filter(|child| child["kind"] == "Pod"));
        let programs = pods.iter().map(|pod| &pod["spec"]["containers"][0]["command"][2]);
        assert_eq!(Vec::from_iter(programs), ["train", program]);
        assert!(pods.iter().all(|pod| !settings(&pod["spec"]).takes_orders));
        assert_eq!(pods[0]["spec"]["initContainers"][0]["name"], "install-supervisor");
    }
}
