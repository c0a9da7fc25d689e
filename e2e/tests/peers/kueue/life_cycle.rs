//! Queued jobs wait, are admitted, are placed and are preempted.

use super::*;

/// Kills the controller's leader. On the local cluster, the leader gets no chance to release its Lease.
fn kill_leader() {
    let namespace = operators_namespace();
    let holder = SHELL.run(&format!(
        "kubectl -n {namespace} get leases -o jsonpath='{{.items[0].spec.holderIdentity}}'"
    ));
    let pod = holder.split('_').next().unwrap();
    // This fails if no other replica has taken over since the last kill.
    let _ = SHELL.try_with(&format!("hack/cluster kill-pod {namespace} {pod}"), "");
    SHELL.run(&format!(
        "kubectl -n {namespace} delete pods --field-selector metadata.name={pod} --wait=false"
    ));
}

fn shares_a_quota(name: &str, disturb: fn()) {
    let Some(queue) = Queue::new(name, Driver::Operator, false) else {
        return;
    };
    let space = &queue.space;
    queue.submit("first", "idle");
    disturb();
    queue.await_running("first");
    assert!(
        space
            .list("pods")
            .values()
            .all(|pod| pod["spec"]["nodeName"] == queue.node && pod["spec"]["nodeSelector"].is_object())
    );
    let start = std::time::Instant::now();
    queue.submit("second", "true");
    queue.submit("third", "true");
    disturb();
    queue.await_lack_of_quota("second");
    let pods = space.await_names("pods", "first-worker-0 first-worker-1");

    // Only waiting can show that the job outlives Kueue's `waitForPodsReady` timeout.
    std::thread::sleep(std::time::Duration::from_secs(60).saturating_sub(start.elapsed()));
    assert_eq!(space.list("pods"), pods);
    assert_eq!(condition(&queue.workload("first"), "PodsReady")["status"], "True");

    space.delete("tfjobs/first");
    disturb();
    let mut turns = ["second", "third"].map(|name| {
        let status = space.await_state(&format!("tfjobs/{name}"), "Succeeded Completed")["status"].take();
        ["startTime", "completionTime"].map(|field| status[field].as_str().unwrap().to_owned())
    });
    turns.sort();
    assert!(turns[0][1] <= turns[1][0], "{turns:?}");
    queue.preempts(disturb);
}

#[test]
fn native_jobs_share_a_quota() {
    shares_a_quota("peers-native", || {});
}

#[test]
fn native_jobs_share_a_quota_while_the_leader_is_killed_at_each_step() {
    shares_a_quota("peers-native-killed", kill_leader);
}

#[test]
fn a_supervised_job_keeps_its_quota_through_a_restart_in_place_and_is_preempted() {
    let Some(mut queue) = Queue::new("peers-supervised", Driver::Operator, false) else {
        return;
    };
    queue.space.supervises = true;
    let space = &queue.space;
    queue.submit("first", "echo attempt $JOB_ATTEMPT runs; idle");
    queue.await_running("first");
    queue.submit("second", "true");
    queue.await_lack_of_quota("second");
    let uid = || space.get("pods/first-worker-0")["metadata"]["uid"].take();
    let before = uid();
    space.delete("pods/first-worker-1");
    (0..2).for_each(|index| _ = space.await_log(&format!("first-worker-{index}"), "attempt 1 runs"));
    assert_eq!(uid(), before);
    space.await_names("pods", "first-worker-0 first-worker-1");

    space.delete("tfjobs/first");
    space.await_state("tfjobs/second", "Succeeded Completed");
    queue.preempts(|| {});
}

#[test]
fn native_jobs_get_the_topology_that_they_require() {
    let Some(queue) = Queue::new("peers-topology", Driver::Operator, true) else {
        return;
    };
    let mut job = queue.job("a", "idle");
    let annotations = json!({"kueue.x-k8s.io/podset-required-topology": "kubernetes.io/hostname"});
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"] = json!({"annotations": annotations});
    queue.space.submit(&job);
    kill_leader();
    queue.await_running("a");
    let hosts = Vec::from_iter(
        queue
            .space
            .list("pods")
            .into_values()
            .map(|pod| pod["spec"]["nodeSelector"]["kubernetes.io/hostname"].clone()),
    );
    assert!(hosts[0].is_string() && hosts[0] == hosts[1], "{hosts:?}");
}

#[test]
fn native_jobs_that_never_start_are_evicted_and_queue_again() {
    let Some(queue) = Queue::new("peers-late", Driver::Operator, false) else {
        return;
    };
    queue
        .space
        .submit(&with_pod(queue.job("a", "idle"), "", "image: tfjob.test/typo:1"));
    queue.space.await_that("tfjobs/a", |job| {
        job["status"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("PodsReadyTimeout"))
    });
    queue
        .space
        .patch("tfjobs/a", json!({"spec": queue.job("a", "idle")["spec"]}));
    queue.await_running("a");
}

/// This test must pass with or without the chart's `kueue.native`.
#[test]
fn kueues_own_integration_is_left_to_drive() {
    let Some(queue) = Queue::new("peers-integration", Driver::Kueue, false) else {
        return;
    };
    queue.preempts(|| {});
    let workloads = queue.space.list("workloads");
    assert!(
        workloads.len() == 2
            && workloads
                .values()
                .all(|workload| workload["metadata"]["labels"][tfjob_api::labels::SPEC_HASH].is_null())
    );
}

#[test]
fn a_helper_that_cannot_start_does_not_get_a_native_job_evicted() {
    let Some(queue) = Queue::new("peers-helper", Driver::Operator, false) else {
        return;
    };
    let mut job = queue.job("a", "idle");
    let helper =
        yaml("{replicas: 1, template: {spec: {containers: [{name: tensorflow, image: 'tfjob.test/typo:1'}]}}}");
    job["spec"]["tfReplicaSpecs"]["Board"] = helper;
    queue.space.submit(&job);
    queue.space.await_state("tfjobs/a", "Running ImagePullBackOff");
    let worker = queue.space.get("pods/a-worker-0")["metadata"]["uid"].take();
    // Only waiting can show that the job outlives Kueue's `waitForPodsReady` timeout.
    std::thread::sleep(std::time::Duration::from_secs(60));
    assert_eq!(queue.space.get("pods/a-worker-0")["metadata"]["uid"], worker);
    assert_eq!(condition(&queue.workload("a"), "PodsReady")["status"], "True");
}

#[test]
fn a_native_job_waits_for_its_gates_and_its_grouped_roles_are_placed() {
    let Some(queue) = Queue::new("peers-gates", Driver::Operator, true) else {
        return;
    };
    let space = &queue.space;
    let gate = "kueue.x-k8s.io/admission-gated-by";
    let with_annotations = |job, role: &str, annotations: &str| {
        let template = json!({"metadata": {"annotations": yaml(annotations)}});
        merged(
            job,
            &json!({"spec": {"tfReplicaSpecs": {role: {"template": template}}}}),
        )
    };
    let mut grouped = queued(
        requesting(job(Kind::TFJob, "a", "Chief=1 Worker=2", "idle", ""), "10m"),
        &space.name,
    );
    for role in ["Chief", "Worker"] {
        let group =
            "{kueue.x-k8s.io/podset-required-topology: kubernetes.io/hostname, kueue.x-k8s.io/podset-group-name: all}";
        grouped = with_annotations(grouped, role, group);
    }
    grouped["metadata"]["annotations"] = json!({gate: "tfjob.test/data"});
    space.submit(&grouped);
    assert!(space.await_reason("tfjobs/a", "Queued").contains("tfjob.test/data"));
    space.kubectl(&format!("annotate tfjob a {gate}-"));
    space.await_that("tfjobs/a", |job| job["status"]["ready"] == "3/3");
    space.delete("tfjobs/a");

    let slices = r#"{kueue.x-k8s.io/podset-slice-required-topology-constraints: '[{"topology": "kubernetes.io/hostname", "size": 2}]'}"#;
    space.submit(&with_annotations(queue.job("b", "idle"), "Worker", slices));
    queue.await_running("b");
    let request = queue.workload("b")["spec"]["podSets"][0]["topologyRequest"].take();
    assert_eq!(request["podsetSliceRequiredTopologyConstraints"][0]["size"], 2);
}
