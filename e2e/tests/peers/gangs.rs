//! Jobs under real gang schedulers.

use super::*;

fn gang(kind: Kind, name: &str, roles: &str, script: &str, fields: &str) -> Value {
    requesting(job(kind, name, roles, script, fields), "10m")
}

/// A TFJob whose pods each fit a node, but not all of them at once.
fn too_large(space: &Space, name: &str, fields: &str) -> Value {
    let nodes = space.api.get("/api/v1/nodes");
    let cores = nodes["items"].as_array().unwrap().iter().map(|node| {
        tfjob_api::Quantity::from_json(&node["status"]["capacity"]["cpu"])
            .unwrap()
            .whole_units()
    });
    let roles = format!("Worker={}", 2 * cores.sum::<i64>() + 1);
    requesting(gang(Kind::TFJob, name, &roles, "idle", fields), "500m")
}

fn placed_pods(space: &Space, job: &str) -> usize {
    let selectors = format!("labelSelector=training.kubeflow.org/job-name={job}&fieldSelector=spec.nodeName!=");
    space.list(&format!("pods?{selectors}")).len()
}

fn await_ready(space: &Space, job: &str, ready: &str, disruptions: i64) {
    space.await_that(job, |job| {
        job["status"]["ready"] == ready && job["status"]["disruptions"] == disruptions
    });
}

/// Runs a small job, and checks that a large one waits with `reason` while the scheduler's event says `complaint`.
fn runs_a_gang_and_holds_one_that_does_not_fit(space: &Space, fields: &str, reason: &str, complaint: &str) {
    space.submit(&gang(Kind::TFJob, "small", "Worker=3", "idle", fields));
    await_ready(space, "tfjobs/small", "3/3", 0);
    space.delete("pods/small-worker-1");
    await_ready(space, "tfjobs/small", "3/3", 1);

    space.submit(&too_large(space, "large", fields));
    eventually("the scheduler has found no room", || {
        let events = space.list("events");
        let says_so = |event: &Value| {
            event["message"]
                .as_str()
                .is_some_and(|message| message.contains(complaint))
        };
        space.get("tfjobs/large")["status"]["reason"] == reason && events.values().any(says_so)
    });
    assert_eq!(placed_pods(space, "large"), 0);
    space.patch(
        "tfjobs/large",
        json!({"spec": {"tfReplicaSpecs": {"Worker": {"replicas": 1}}}}),
    );
    space.await_state("tfjobs/large", "Running");
}

#[test]
fn coscheduling() {
    if has_crd("podgroups.scheduling.x-k8s.io", "coscheduling") {
        runs_a_gang_and_holds_one_that_does_not_fit(
            &Space::new(&SHELL, "peers-coscheduling"),
            "schedulerName: scheduler-plugins-scheduler",
            "Unschedulable",
            "cpu",
        );
    }
}

#[test]
fn volcano() {
    if !has_crd("queues.scheduling.volcano.sh", "Volcano") {
        return;
    }
    let space = Space::new(&SHELL, "peers-volcano");
    runs_a_gang_and_holds_one_that_does_not_fit(&space, "schedulerName: volcano", "Queued", "cpu");
    space.await_names("podgroups.scheduling.volcano.sh", "large small");

    // The queue has room for this job only if its PodGroup and its pods are not both counted.
    let queue = "{apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: peers}, spec: {parent: root, weight: 1, capability: {cpu: 500m}}}";
    SHELL.run_with("kubectl apply -f -", &yaml(queue).to_string());
    let fields = "schedulerName: volcano, runPolicy: {schedulingPolicy: {queue: peers}}";
    let mut slow = requesting(gang(Kind::TFJob, "slow", "Worker=2", "idle", fields), "200m");
    for pod in pod_specs(&mut slow) {
        let wait = json!({"name": "wait", "command": ["sh", "-c", "trap exit TERM; sleep 20 & wait"]});
        pod["initContainers"] = json!([merged(pod["containers"][0].clone(), &wait)]);
    }
    space.submit(&slow);
    eventually("its pods are placed", || placed_pods(&space, "slow") == 2);
    space.delete("pods/slow-worker-0");
    await_ready(&space, "tfjobs/slow", "2/2", 1);
}

#[test]
fn kai() {
    if !has_crd("queues.scheduling.run.ai", "KAI") {
        return;
    }
    let unlimited = "{quota: -1, limit: -1, overQuotaWeight: 1}";
    for (name, parent) in [("peers-parent", "null"), ("peers", "peers-parent")] {
        let spec = format!(
            "{{parentQueue: {parent}, resources: {{cpu: {unlimited}, gpu: {unlimited}, memory: {unlimited}}}}}"
        );
        let queue =
            format!("{{apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {{name: {name}}}, spec: {spec}}}");
        SHELL.run_with("kubectl apply -f -", &yaml(&queue).to_string());
    }
    let space = Space::new(&SHELL, "peers-kai");
    let fields = "schedulerName: kai-scheduler, runPolicy: {schedulingPolicy: {queue: peers}}";
    runs_a_gang_and_holds_one_that_does_not_fit(&space, fields, "Unschedulable", "CPU");

    // KAI cannot count the pods of the first two jobs by itself.
    for (kind, roles, ready) in [
        (Kind::TFJob, "Worker=2 PS=0", "2/2"),
        (Kind::TFJob, "Chief=1 Worker=0", "1/1"),
        (Kind::PyTorchJob, "Master=1 Worker=2", "3/3"),
    ] {
        let name = format!("of-{}", &ready[..1]);
        space.submit(&gang(kind, &name, roles, "idle", fields));
        await_ready(&space, &format!("{}/{name}", kind.profile().plural), ready, 0);
    }
    space.delete("pods/of-3-worker-1");
    await_ready(&space, "pytorchjobs/of-3", "3/3", 1);

    let script = "case $HOSTNAME in *-2) ;; *) idle;; esac";
    space.submit(&gang(Kind::TFJob, "early", "Worker=3", script, fields));
    space.await_that("tfjobs/early", |job| {
        job["status"]["replicaStatuses"]["Worker"]["succeeded"] == 1
    });
    space.delete("pods/early-worker-1");
    await_ready(&space, "tfjobs/early", "2/3", 1);
}

#[test]
fn yunikorn() {
    // YuniKorn has no CRD, so the test looks for its ConfigMaps.
    if !SHELL.run("kubectl get configmaps -A -o name").contains("/yunikorn-") {
        return println!("LEFT OUT: this cluster has no YuniKorn");
    }
    let space = Space::new(&SHELL, "peers-yunikorn");
    let fields = "schedulerName: yunikorn";
    runs_a_gang_and_holds_one_that_does_not_fit(&space, fields, "Starting", "waiting for");
    space.delete("tfjobs");

    let hurried = "schedulerName: yunikorn, runPolicy: {schedulingPolicy: {scheduleTimeoutSeconds: 5}}";
    space.submit(&too_large(&space, "late", hurried));
    space.await_that("tfjobs/late", |job| {
        assert_eq!(placed_pods(&space, "late"), 0);
        job["status"]["disruptions"].as_i64() >= Some(2) && job["status"]["restarts"] == 0
    });
    space.delete("tfjobs/late");

    for (name, rule, nodes) in [("near", "podAffinity", 1), ("apart", "podAntiAffinity", 2)] {
        let own = format!(
            "{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{training.kubeflow.org/job-name: {name}}}}}}}"
        );
        let pod = format!(
            "tolerations: [{{key: spare}}], affinity: {{{rule}: {{requiredDuringSchedulingIgnoredDuringExecution: [{own}]}}}}"
        );
        space.submit(&with_pod(gang(Kind::TFJob, name, "Worker=2", "idle", fields), &pod, ""));
        await_ready(&space, &format!("tfjobs/{name}"), "2/2", 0);
        let node = |index| space.get(&format!("pods/{name}-worker-{index}"))["spec"]["nodeName"].take();
        assert_eq!(1 + usize::from(node(0) != node(1)), nodes);
    }

    let class = "{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: peers}, handler: runc, overhead: {podFixed: {cpu: 20m}}}";
    SHELL.run_with("kubectl apply -f -", &yaml(class).to_string());
    space.submit(&with_pod(
        gang(Kind::TFJob, "heavy", "Worker=2", "idle", fields),
        "runtimeClassName: peers",
        "",
    ));
    eventually("its pods are placed", || placed_pods(&space, "heavy") == 2);
    let groups = space.get("pods/heavy-worker-0")["metadata"]["annotations"]["yunikorn.apache.org/task-groups"].take();
    assert!(groups.as_str().unwrap().contains(r#""cpu":"30m""#), "{groups}");
}
