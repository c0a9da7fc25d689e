//! Tests what pods and Services are built with, and that every accepted job can run to its end.

use super::*;
use proptest::prelude::*;
use proptest::{
    option,
    sample::select,
    test_runner::{RngSeed, TestRunner},
};
use std::cell::RefCell;
use tfjob_api::labels;

fn rendered(kind: Kind, roles: &str, spec: Value) -> Vec<Value> {
    crate::render(&Scene::new(kind, roles, spec).job()).collect()
}

fn worker(template: Value) -> Value {
    json!({"tfReplicaSpecs": {"Worker": {"template": template}}})
}

#[test]
fn a_pod_is_its_template_with_kubeflows_labels_and_an_owner() {
    let main = json!({"name": "tensorflow", "image": "i", "resources": {"limits": {"cpu": 0.5, "gpu": null}}});
    let metadata = json!({"name": "x", "labels": {"team": "a", labels::JOB_NAME: "x"}, "annotations": {"a": "b"}, "finalizers": ["f"]});
    let mut spec =
        worker(json!({"metadata": metadata, "spec": {"containers": [main], "restartPolicy": "Always", "newField": 1}}));
    spec["schedulerName"] = "mine".into();
    let hash = tfjob_api::digest(&spec["tfReplicaSpecs"]["Worker"]["template"]);
    let [service, pod] = rendered(Kind::TFJob, "Worker=1:ExitCode", spec).try_into().unwrap();

    let selector = json!({
        "training.kubeflow.org/operator-name": "tfjob-controller",
        "training.kubeflow.org/job-name": "j",
        "training.kubeflow.org/replica-type": "worker",
        "training.kubeflow.org/replica-index": "0",
    });
    let port = json!({"name": "tfjob-port", "port": 2222, "protocol": "TCP"});
    assert_eq!(
        service["spec"],
        json!({"clusterIP": "None", "publishNotReadyAddresses": true, "selector": selector, "ports": [port]})
    );
    let mut labels =
        json!({"team": "a", "training.kubeflow.org/job-role": "master", "training.kubeflow.org/attempt": "0"});
    json_patch::merge(&mut labels, &selector);
    labels[labels::TEMPLATE_HASH] = hash.into();
    let owner = json!({
        "apiVersion": "kubeflow.org/v1", "kind": "TFJob", "name": "j", "uid": "assigned-on-submission",
        "controller": true, "blockOwnerDeletion": true,
    });
    assert_eq!(
        pod["metadata"],
        json!({"name": "j-worker-0", "namespace": "ml", "labels": labels, "annotations": {"a": "b"}, "finalizers": ["f"], "ownerReferences": [owner]})
    );
    let main = json!({
        "name": "tensorflow", "image": "i", "resources": {"limits": {"cpu": 0.5}},
        "ports": [{"name": "tfjob-port", "containerPort": 2222}], "terminationMessagePolicy": "FallbackToLogsOnError",
        "env": [{"name": "PYTHONUNBUFFERED", "value": "1"}],
    });
    assert_eq!(
        pod["spec"],
        json!({"containers": [main], "restartPolicy": "Never", "schedulerName": "mine", "newField": 1})
    );
}

#[test]
fn the_kubelet_restarts_only_where_the_operator_has_no_say() {
    for (run_policy, expected) in [
        (json!({}), ["Never", "Always", "OnFailure", "Never"]),
        (json!({"restartScope": "Job"}), ["Never"; 4]),
        (json!({"podFailurePolicy": {"rules": []}}), ["Never"; 4]),
    ] {
        let all = rendered(
            Kind::TFJob,
            "Chief=1:ExitCode PS=1:Always Worker=1:OnFailure Evaluator=1",
            policy(run_policy),
        );
        assert_eq!(
            Vec::from_iter(all[4..].iter().map(|pod| pod["spec"]["restartPolicy"].clone())),
            expected
        );
        let masters = all
            .iter()
            .filter(|object| object["metadata"]["labels"][labels::JOB_ROLE] == "master");
        assert_eq!(
            Vec::from_iter(masters.map(|pod| &pod["metadata"]["name"])),
            ["j-chief-0"]
        );
    }
}

#[test]
fn a_services_ports_are_named_distinct_and_keep_their_protocol() {
    for (declared, expected) in [
        (json!([{"name": "tfjob-port", "containerPort": 7}]), "tfjob-port:7/TCP"),
        (json!([{"containerPort": 2222}]), "tfjob-port:2222/TCP"),
        (json!([{"name": "grpc", "containerPort": 2222}]), "grpc:2222/TCP"),
        (
            json!([{"containerPort": 53, "protocol": "UDP"}]),
            "udp-53:53/UDP tfjob-port:2222/TCP",
        ),
    ] {
        let spec = worker(json!({"spec": {"containers": [{"name": "tensorflow", "image": "i", "ports": declared}]}}));
        let service = rendered(Kind::TFJob, "Worker=1", spec).remove(0);
        let ports = service["spec"]["ports"].as_array().unwrap().iter();
        let ports =
            ports.map(|port| format!("{}:{}/{}", port["name"], port["port"], port["protocol"]).replace('"', ""));
        assert_eq!(Vec::from_iter(ports).join(" "), expected);
    }
}

#[test]
fn pods_are_marked_for_their_gang_and_addressed_through_one_service() {
    let marks = |scheduler| {
        let all = rendered(
            Kind::PyTorchJob,
            "Master=1",
            json!({"schedulerName": scheduler, "runPolicy": {"services": "PerJob"}}),
        );
        let [_, service, pod] = all.try_into().unwrap();
        assert_eq!(
            [
                &service["metadata"]["name"],
                &pod["spec"]["subdomain"],
                &pod["spec"]["hostname"]
            ],
            ["j", "j", "j-master-0"]
        );
        assert!(pod["spec"]["initContainers"].is_null());
        json!([
            pod["metadata"]["annotations"],
            pod["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"]
        ])
    };
    assert_eq!(
        marks("volcano"),
        json!([{"scheduling.k8s.io/group-name": "j", "volcano.sh/task-spec": "master"}, null])
    );
    assert_eq!(marks("scheduler-plugins-scheduler"), json!([null, "j"]));
}

#[test]
fn a_templates_own_scheduler_and_restart_policy_are_announced() {
    let mut spec = worker(json!({"spec": {"schedulerName": "other", "restartPolicy": "Always"}}));
    spec["schedulerName"] = "mine".into();
    assert_eq!(
        rendered(Kind::TFJob, "Worker=1", spec.clone())[1]["spec"]["schedulerName"],
        "other"
    );
    let scene = Scene::running(Kind::TFJob, "Worker=1", spec);
    assert_eq!(
        ["SetPodTemplateSchedulerName", "SetPodTemplateRestartPolicy"].map(|reason| scene.count_events(reason)),
        [1, 1]
    );
}

#[test]
fn only_pytorch_shares_its_environment_with_other_containers() {
    for (kind, expected) in [(Kind::TFJob, [false, true]), (Kind::PyTorchJob, [true, true])] {
        let containers = json!([{"name": "proxy", "image": "i"}, {"name": kind.profile().container, "image": "i"}]);
        let spec =
            json!({kind.profile().replicas_field: {"Worker": {"template": {"spec": {"containers": containers}}}}});
        let pod = rendered(kind, "Worker=2", spec).pop().unwrap();
        assert_eq!(
            [0, 1].map(|position| pod["spec"]["containers"][position]["env"].is_array()),
            expected
        );
    }
}

#[test]
fn the_operators_variables_come_first_and_once_in_init_containers_too() {
    let own = json!([
        {"name": "DIR", "value": "/out/$(RANK)"}, {"name": "RANK", "value": "9"}, {"name": "TF_CONFIG", "value": "9"},
        {"name": "PYTHONUNBUFFERED", "value": "0"},
    ]);
    for (kind, wiring) in [(Kind::TFJob, "TF_CONFIG"), (Kind::PyTorchJob, "RANK")] {
        let container = |name| json!([{"name": name, "image": "i", "env": own}]);
        let pod = json!({"initContainers": container("fetch"), "containers": container(kind.profile().container)});
        let spec = json!({kind.profile().replicas_field: {"Worker": {"template": {"spec": pod}}}});
        let pod = rendered(kind, "Master=1 Worker=1", spec).pop().unwrap();
        for list in ["initContainers", "containers"] {
            let env = pod["spec"][list][0]["env"].as_array().unwrap();
            let values = |name| Vec::from_iter(env.iter().filter(|entry| entry["name"] == name).map(|e| &e["value"]));
            let position = |name| env.iter().position(|entry| entry["name"] == name).unwrap();
            assert_eq!(values("PYTHONUNBUFFERED"), ["0"]);
            assert!(matches!(values(wiring)[..], [ours] if ours != "9"), "{env:?}");
            assert!(position(wiring) < position("DIR"));
        }
    }
}

#[test]
fn a_pod_on_the_hosts_network_still_resolves_its_peers() {
    for (pod, expected) in [
        (json!({"hostNetwork": true}), json!("ClusterFirstWithHostNet")),
        (json!({"hostNetwork": true, "dnsPolicy": "Default"}), json!("Default")),
        (json!({"hostNetwork": false}), Value::Null),
    ] {
        assert_eq!(
            rendered(Kind::TFJob, "Worker=1", worker(json!({"spec": pod})))[1]["spec"]["dnsPolicy"],
            expected
        );
    }
}

/// Generates roles such as `Master=1:Never Worker=2:`. Most are the kind's own, and some are unknown to it.
fn roles_of(kind: Kind) -> impl Strategy<Value = (Kind, String)> {
    let own = kind.profile().roles.iter().filter(|role| !role.is_worker);
    let optional = String::from_iter(own.map(|role| format!("({}=[0111]:(Never|OnFailure|ExitCode|) )?", role.name)));
    let pattern = format!("{optional}(||||||board=1: |Wroker=1: )(Worker|WORKER)=[0-3]:(Never|ExitCode|)");
    prop::string::string_regex(&pattern)
        .unwrap()
        .prop_map(move |roles| (kind, roles))
}

#[test]
fn every_accepted_job_can_be_planned_to_its_end() {
    let cases = (
        select(Kind::ALL).prop_flat_map(roles_of),
        "|kube-batchd|scheduler-plugins-scheduler|mine",
        "|ChiefWorker|AllWorkers|ChiefAndWorkers",
        prop::array::uniform5(option::of(select(vec![0, 1, 9, i32::MAX]))),
        option::of(select(vec![9, i64::MAX])),
        any::<[bool; 4]>(),
    );
    let accepted = RefCell::new(Vec::new());
    let config = ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    let result = TestRunner::new(config).run(&cases, |((kind, roles), scheduler, success, numbers, deadline, switches)| {
        let [ttl, grace, limit, members, bound] = numbers;
        let spec = json!({
            "schedulerName": scheduler, "successPolicy": success, "ttlSecondsAfterFinished": ttl,
            "enableDynamicWorker": switches[0], "elasticPolicy": switches[1].then(|| json!({"maxReplicas": bound, "rdzvConf": []})),
            "runPolicy": {
                "cleanPodGraceSeconds": grace, "backoffLimit": limit, "schedulingPolicy": {"minAvailable": members},
                "activeDeadlineSeconds": deadline, "startupDeadlineSeconds": deadline, "forceDeleteAfterSeconds": deadline,
                "lostNodeSeconds": deadline, "sidecarGraceSeconds": deadline,
                "services": switches[2].then_some("PerJob"), "restartScope": switches[3].then_some("Job"),
            },
        });
        let mut scene = Scene::new(kind, &roles, spec);
        scene.apply_defaults();
        if scene.job().diagnostics.iter().any(|diagnostic| diagnostic.refuses()) {
            return Ok(());
        }
        accepted.borrow_mut().push(kind);
        prop_assert_eq!(scene.play(&[Recover]).summary(), "Running");
        prop_assert_eq!(scene.pods_created, scene.job().total_replicas() as usize);
        for name in Vec::from_iter(scene.pods.keys().cloned()) {
            scene.change(&name, |pod, now| _ = (pod.exit(0, now), pod.conclude()));
        }
        prop_assert_eq!(scene.play(&[Wait(999)]).summary(), "Succeeded Completed");
        Ok(())
    });
    result.unwrap();
    // A job that admission refuses passes the test trivially, so enough jobs must have been accepted.
    for kind in Kind::all() {
        let count = accepted.borrow().iter().filter(|accepted| **accepted == kind).count();
        assert!(count >= 20, "only {count} jobs of kind {kind:?} were accepted");
    }
}
