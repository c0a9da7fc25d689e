//! A job's life cycle, from its creation to its clean-up.

use super::*;

#[test]
fn a_job_runs_ends_and_is_cleaned_up() {
    let space = space("spine");
    space.submit(&tfjob(
        "a",
        "PS=1 Worker=2",
        "schedulerName: mine, runPolicy: {cleanPodPolicy: Running}",
    ));
    let names = "a-ps-0 a-worker-0 a-worker-1";
    let uid = space.get("tfjobs/a")["metadata"]["uid"].take();
    for (name, pod) in space.await_names("pods", names) {
        assert_eq!(
            (
                &pod["spec"]["schedulerName"],
                &pod["metadata"]["ownerReferences"][0]["uid"]
            ),
            (&json!("mine"), &uid)
        );
        space.report(&name, None);
    }
    space.delete("services/a-ps-0");
    space.await_names("services", names);
    space.await_that("tfjobs/a", |job| job["status"]["ready"] == "3/3");
    let table = space.kubectl("get tfjobs");
    assert_eq!(
        Vec::from_iter(table.split_whitespace())[..10],
        [
            "NAME", "STATE", "READY", "RESTARTS", "REASON", "AGE", "a", "Running", "3/3", "0"
        ]
    );

    space.report("a-worker-0", Some(0));
    space.await_state("tfjobs/a", "Succeeded Completed");
    space.await_names("pods", "a-worker-0");
    space.await_names("services", "");
    // The Services are selected from the API server's cache, since a read from etcd scans the whole namespace.
    let selection = format!(r"{}\u0026resourceVersion=0", uid.as_str().unwrap());
    eventually("one request deletes the Services", || {
        space
            .shell
            .read("audit.jsonl")
            .lines()
            .any(|line| line.contains(&selection) && line.contains(r#""code":200"#))
    });
    space.await_that("events?fieldSelector=source=tfjob-controller", |events| {
        let events = events["items"].as_array().unwrap();
        let with = |reason| Vec::from_iter(events.iter().filter(|event| event["reason"] == reason));
        let mentions_cleanup = |message: &str| message.ends_with("(cleanPodPolicy deletes 2 pods)");
        with("SuccessfulCreatePod").len() == 1
            && with("SuccessfulDeletePod").is_empty()
            && matches!(with("TFJobSucceeded")[..], [end] if end["message"].as_str().is_some_and(mentions_cleanup))
    });
}

#[test]
fn deadlines_and_ttls_fire_on_a_quiet_cluster() {
    let space = space("timers");
    space.submit(&tfjob("late", "Worker=1", "activeDeadlineSeconds: 2"));
    space.submit(&tfjob(
        "brief",
        "Worker=1",
        "activeDeadlineSeconds: 1, ttlSecondsAfterFinished: 2",
    ));
    space.await_state("tfjobs/late", "Failed DeadlineExceeded");
    space.await_names("tfjobs", "late");
    space.await_names("pods", "");
}

#[test]
fn a_job_deleted_in_mid_launch_leaves_nothing() {
    let space = space("deleted");
    space.submit(&tfjob("a", "Worker=120", ""));
    space.await_object("pods/a-worker-9");
    space.delete("tfjobs/a");
    space.await_names("pods", "");
    space.await_names("services", "");
    space.submit(&tfjob("a", "Worker=1", ""));
    space.await_names("pods", "a-worker-0");
}

#[test]
fn a_job_that_cannot_be_decoded_disturbs_no_other() {
    let space = space("undecodable");
    let mut broken = tfjob("broken", "Worker=1", "");
    broken["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["overhead"]["cpu"] =
        (0..140).fold(json!(1), |inner, _| json!([inner]));
    smuggle(&space, &broken);
    space.submit(&tfjob("sound", "Worker=1", ""));
    space.await_names("pods", "sound-worker-0");
    eventually("the broken job is marked", || {
        space.kubectl("get tfjob broken").contains("InvalidSpec")
    });
}

#[test]
fn a_child_with_an_older_kubeflows_labels_is_adopted() {
    let space = space("adoption");
    space.submit(&tfjob("a", "Worker=1", "runPolicy: {suspend: true}"));
    space.await_state("tfjobs/a", "Suspended Suspended");
    let uid = space.get("tfjobs/a")["metadata"]["uid"].take();
    let owner = json!({"apiVersion": "kubeflow.org/v1", "kind": "TFJob", "name": "a", "uid": uid, "controller": true});
    let metadata = json!({"name": "a-worker-0", "labels": {"job-name": "a"}, "ownerReferences": [owner]});
    space.create(
        "pods",
        &json!({"metadata": metadata, "spec": {"containers": [{"name": "tensorflow", "image": "old"}]}}),
    );
    space.create(
        "services",
        &json!({"metadata": metadata, "spec": {"clusterIP": "None"}}),
    );
    space.report("a-worker-0", None);
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    space.await_state("tfjobs/a", "Running");
    assert_eq!(space.get("pods/a-worker-0")["spec"]["containers"][0]["image"], "old");
}

#[test]
fn an_elastic_job_is_scaled_through_its_subresource_and_has_an_autoscaler() {
    let space = space("elastic");
    let metric = "{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}";
    let policy = format!("elasticPolicy: {{minReplicas: 1, maxReplicas: 3, metrics: [{metric}]}}");
    space.submit(&job(Kind::PyTorchJob, "a", "Worker=1", "", &policy));
    assert_eq!(
        space.await_object("horizontalpodautoscalers/a")["spec"]["scaleTargetRef"]["kind"],
        "PyTorchJob"
    );
    space.kubectl("scale pytorchjob a --replicas 3");
    space.await_names("pods", "a-worker-0 a-worker-1 a-worker-2");
    let selector = space.get("pytorchjobs/a/scale")["status"]["selector"].take();
    assert_eq!(
        space
            .kubectl(&format!("get pods -o name -l {}", selector.as_str().unwrap()))
            .lines()
            .count(),
        3
    );
    space.patch("pytorchjobs/a", json!({"spec": {"elasticPolicy": {"maxReplicas": 4}}}));
    space.await_that("horizontalpodautoscalers/a", |autoscaler| {
        autoscaler["spec"]["maxReplicas"] == 4
    });
    space.patch("pytorchjobs/a", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_names("horizontalpodautoscalers", "");
}

#[test]
fn a_small_job_does_not_wait_for_a_large_one() {
    let space = space("fairness");
    space.submit(&tfjob(
        "large",
        "Worker=1000",
        "enableDynamicWorker: true, runPolicy: {services: PerJob}",
    ));
    space.await_object("pods/large-worker-20");
    space.submit(&tfjob("small", "Worker=2", ""));
    let version = |pod| {
        space.await_object(pod)["metadata"]["resourceVersion"]
            .as_str()
            .unwrap()
            .parse::<u64>()
            .unwrap()
    };
    assert!(version("pods/small-worker-1") < version("pods/large-worker-999"));
}

#[test]
fn a_pod_on_a_lost_node_is_force_deleted_if_the_job_asks() {
    let space = space("lost-node");
    let job = tfjob("a", "Worker=1", "runPolicy: {forceDeleteAfterSeconds: 1}");
    space.submit(&with_pod(job, "nodeName: lost, terminationGracePeriodSeconds: 1", ""));
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
    space.delete("pods/a-worker-0");
    space.await_that("pods/a-worker-0", |pod| pod["status"]["phase"] == "Pending");
    assert_eq!(space.get("tfjobs/a")["status"]["disruptions"], 1);
}

/// All local nodes share this machine's clock, so the test reports for a kubelet whose clock is behind.
#[test]
fn an_eviction_on_a_node_whose_clock_is_behind_is_no_success() {
    let space = space("skew");
    let mut job = with_pod(tfjob("a", "Worker=1", ""), "nodeName: slow", "");
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"] = json!({"finalizers": ["example.com/hold"]});
    space.submit(&job);
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");

    let earlier = format!("{:.0}", jiff::Timestamp::now() - jiff::SignedDuration::from_secs(3));
    let target = json!({"type": "DisruptionTarget", "status": "True", "reason": "EvictionByEvictionAPI"});
    let mut report = tfjob_e2e::jobs::pod_status(Some(0));
    report["status"]["containerStatuses"][0]["state"]["terminated"]["finishedAt"] = earlier.into();
    report["status"]["conditions"] = json!([target]);
    report["status"]["conditions"][0]["lastTransitionTime"] = format!("{:.0}", jiff::Timestamp::now()).into();
    space.patch("pods/a-worker-0/status", report);
    let job = space.await_that("tfjobs/a", |job| tfjob_e2e::jobs::summary(job) != "Running");
    assert_eq!(job["status"]["disruptions"], 1, "{job:#}");
    space.delete("tfjobs/a");
    space.patch("pods/a-worker-0", json!({"metadata": {"finalizers": null}}));
}
