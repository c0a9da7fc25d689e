//! A Workload's life cycle, on a control plane of its own. The tests play Kueue's part; `peers` uses the real Kueue.

use super::*;
use tfjob_e2e::jobs::{condition, labelled};
use tfjob_e2e::shell::Process;

const QUEUE: &str = "kueue.x-k8s.io/queue-name";

/// The chart on a control plane of its own. The fields are dropped in this order.
struct Installation {
    shell: Shell,
    controller: Component,
    webhook: Option<Component>,
    _cluster: Process,
}

fn install(name: &str, values: &str) -> Installation {
    let (shell, _cluster) = Shell::throwaway(name);
    let port = local::reserve_port();
    local::install(&shell, "tfjob", values, port);
    let controller = Component::start(&shell, "tfjob", "controller", "");
    let webhook = Some(Component::webhook(&shell, "tfjob", port));
    shell.run("tfjob-operator wait --timeout 60");
    Installation {
        shell,
        controller,
        webhook,
        _cluster,
    }
}

fn install_kueue(shell: &Shell) {
    for (kind, plural, scope) in [
        ("Workload", "workloads", "Namespaced"),
        ("LocalQueue", "localqueues", "Namespaced"),
        ("ResourceFlavor", "resourceflavors", "Cluster"),
        ("WorkloadPriorityClass", "workloadpriorityclasses", "Cluster"),
    ] {
        let crd = format!(
            "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: {plural}.kueue.x-k8s.io}},
              spec: {{group: kueue.x-k8s.io, scope: {scope}, names: {{kind: {kind}, plural: {plural}}},
                versions: [{{name: v1beta2, served: true, storage: true, subresources: {{status: {{}}}},
                  schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
        );
        shell.run_with("kubectl create -f -", &yaml(&crd).to_string());
    }
    shell.run("await CRDs kubectl wait crd --all --for condition=Established");
    create(
        shell,
        "kind: ResourceFlavor, metadata: {name: spot}, spec: {nodeLabels: {pool: spot}, tolerations: [{key: spot, operator: Exists}]}",
    );
}

fn create(shell: &Shell, fields: &str) {
    shell.run_with(
        "kubectl create -f -",
        &yaml(&format!("{{apiVersion: kueue.x-k8s.io/v1beta2, {fields}}}")).to_string(),
    );
}

fn workload(space: &Space) -> Value {
    space.until("a Workload", || space.list("workloads").into_values().next())
}

fn await_workload(space: &Space, holds: impl Fn(&Value) -> bool) -> Value {
    space.until("the Workload to change", || Some(workload(space)).filter(&holds))
}

/// Sets conditions such as `Admitted=True/Admitted`, and other fields of status.
fn report(space: &Space, conditions: &str, mut status: Value) {
    let held = workload(space);
    let mut all = held["status"]["conditions"].as_array().cloned().unwrap_or_default();
    for words in conditions
        .split(' ')
        .map(|condition| Vec::from_iter(condition.split(['=', '/'])))
    {
        all.retain(|condition| condition["type"] != words[0]);
        all.push(json!({"type": words[0], "status": words[1], "reason": words[2], "message": format!("says {}", words[2]), "lastTransitionTime": "2026-01-01T00:00:00Z"}));
    }
    status["conditions"] = all.into();
    space.patch(
        &format!("workloads/{}/status", held["metadata"]["name"].as_str().unwrap()),
        json!({"status": status}),
    );
}

fn admit(space: &Space) {
    let sets = workload(space)["spec"]["podSets"].take();
    let assignments = Value::from_iter(
        sets.as_array()
            .unwrap()
            .iter()
            .map(|set| json!({"name": set["name"], "flavors": {"cpu": "spot"}, "topologyAssignment": {}})),
    );
    let check = json!({"name": "provision", "state": "Ready", "podSetUpdates": [{"name": "worker", "nodeSelector": {"batch": "7"}}]});
    let status =
        json!({"admission": {"clusterQueue": "all", "podSetAssignments": assignments}, "admissionChecks": [check]});
    report(
        space,
        "QuotaReserved=True/QuotaReserved Admitted=True/Admitted Evicted=False/QuotaReserved",
        status,
    );
}

#[test]
fn workloads_follow_their_jobs() {
    let values = "--set kueue.native=true,kueue.manageJobsWithoutQueueName=true,kueue.managedJobsNamespaceSelector.matchLabels.managed=yes";
    let mut native = install("kueue", values);
    install_kueue(&native.shell);
    std::thread::scope(|scope| {
        for (name, case) in [
            ("whole-life", whole_life as fn(&Space)),
            ("edits", edits),
            ("default-queue", default_queue),
            ("foreign", foreign),
            ("unreadable", unreadable),
            ("managed", managed),
        ] {
            let shell = &native.shell;
            scope.spawn(move || case(&Space::new(shell, name)));
        }
    });
    shared_lookups(&Space::new(&native.shell, "lookups"), &native.controller);
    lost_labels(&Space::new(&native.shell, "lost-labels"), || native.webhook = None);
}

#[test]
fn by_default_a_labelled_job_never_starts_unadmitted_where_kueue_is_installed() {
    let stock = install("stock", "");
    let space = Space::new(&stock.shell, "stock");
    let submit = |name| space.submit(&labelled(tfjob(name, "Worker=1", ""), json!({QUEUE: "team"})));
    submit("before");
    space.report("before-worker-0", None);
    space.await_state("tfjobs/before", "Running");

    install_kueue(&stock.shell);
    eventually("the API server lists Kueue", || {
        !space.api.get("/apis/kueue.x-k8s.io/v1beta2").is_null()
    });
    submit("a");
    assert!(
        space
            .await_reason("tfjobs/a", "QueueNotSetUp")
            .contains("kueue.native=true")
    );
    space.delete("pods/before-worker-0");
    space.await_that("tfjobs/before", |job| job["status"]["disruptions"] == 1);
    space.await_names("pods", "before-worker-0");

    add_foreign_workload(&space);
    space.await_state("tfjobs/a", "Created Queued");
    admit(&space);
    space.await_object("pods/a-worker-0");
}

fn whole_life(space: &Space) {
    let labels =
        json!({QUEUE: "team", "kueue.x-k8s.io/priority-class": "urgent", "kueue.x-k8s.io/max-exec-time-seconds": "90"});
    let mut job = labelled(
        tfjob(
            "a",
            "Worker=1 Board=1",
            "runPolicy: {backoffLimit: 0, startupDeadlineSeconds: 600}",
        ),
        labels,
    );
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"] =
        json!({"annotations": {"kueue.x-k8s.io/podset-required-topology": "rack"}});
    space.submit(&job);
    assert!(
        space
            .await_reason("tfjobs/a", "CreateRefused")
            .contains("\"urgent\" not found")
    );
    create(
        &space.shell,
        "kind: WorkloadPriorityClass, metadata: {name: urgent}, value: 7",
    );
    let made = workload(space);
    let spec = &made["spec"];
    assert_eq!(
        json!([
            spec["queueName"],
            spec["priority"],
            spec["maximumExecutionTimeSeconds"],
            spec["podSets"][0]["topologyRequest"]["required"],
            spec["podSets"][1]["name"],
            made["metadata"]["finalizers"]
        ]),
        json!(["team", 7, 90, "rack", "board", null])
    );

    report(space, "QuotaReserved=False/Pending", json!({}));
    let queued = space.await_that("tfjobs/a", |job| {
        job["status"]["message"] == "waiting in the Kueue queue team; says Pending"
    });
    assert!(
        queued["status"]["startTime"].is_null()
            && queued["status"]["ledger"]["dueTime"].is_null()
            && space.list("pods").is_empty()
    );
    admit(space);
    let pod = space.await_object("pods/a-worker-0");
    assert_eq!(
        json!([
            pod["spec"]["nodeSelector"],
            pod["spec"]["tolerations"][0]["key"],
            pod["spec"]["schedulingGates"],
            pod["metadata"]["labels"]["kueue.x-k8s.io/podset"]
        ]),
        json!([{"pool": "spot", "batch": "7"}, "spot", [{"name": "kueue.x-k8s.io/topology"}], "worker"])
    );
    let run = || {
        ["a-worker-0", "a-board-0"]
            .into_iter()
            .for_each(|pod| space.report(pod, None))
    };
    run();
    await_workload(space, |workload| condition(workload, "PodsReady")["status"] == "True");

    // A pod that is slow to stop keeps the quota.
    space.patch(
        "pods/a-worker-0",
        json!({"metadata": {"finalizers": ["tfjob.test/slow"]}}),
    );
    report(space, "Evicted=True/Preempted", json!({}));
    space.await_state("tfjobs/a", "Suspended Queued");
    space.await_names("pods", "a-worker-0");
    assert!(workload(space)["status"]["admission"].is_object());
    space.patch("pods/a-worker-0", json!({"metadata": {"finalizers": null}}));
    let released = await_workload(space, |workload| workload["status"]["admission"].is_null());
    assert_eq!(
        ["Admitted", "QuotaReserved", "Requeued", "PodsReady"].map(|type_| &condition(&released, type_)["status"]),
        ["False", "False", "True", "False"]
    );

    admit(space);
    run();
    space.await_state("tfjobs/a", "Running");
    space.report("a-worker-0", Some(0));
    assert_eq!(
        space.await_state("tfjobs/a", "Succeeded Completed")["status"]["restarts"],
        0
    );
    await_workload(space, |workload| {
        condition(workload, "Finished")["reason"] == "Succeeded"
    });
}

fn edits(space: &Space) {
    space.submit(&labelled(tfjob("a", "Worker=1", ""), json!({QUEUE: "team"})));
    admit(space);
    space.report("a-worker-0", None);
    space.await_state("tfjobs/a", "Running");
    space.patch(
        "tfjobs/a",
        json!({"spec": {"tfReplicaSpecs": {"Worker": {"replicas": 2}}}}),
    );
    await_workload(space, |workload| {
        workload["spec"]["podSets"][0]["count"] == 2 && workload["status"].is_null()
    });
    assert!(space.list("pods").is_empty());
    space.patch("tfjobs/a", json!({"metadata": {"labels": {QUEUE: "other"}}}));
    await_workload(space, |workload| workload["spec"]["queueName"] == "other");

    admit(space);
    space.await_names("pods", "a-worker-0 a-worker-1");
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_names("workloads", "");
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    workload(space);
    space.delete("tfjobs/a");
    space.await_names("workloads", "");
}

fn default_queue(space: &Space) {
    space.submit(&tfjob("before", "Worker=1", ""));
    space.await_object("pods/before-worker-0");
    create(
        &space.shell,
        "kind: LocalQueue, metadata: {name: default, namespace: default-queue}",
    );
    space.submit(&labelled(tfjob("after", "Worker=1", ""), json!({"team": "ml"})));
    assert_eq!(
        space.await_state("tfjobs/after", "Created Queued")["metadata"]["labels"],
        json!({"team": "ml", QUEUE: "default"})
    );
    assert_eq!(workload(space)["spec"]["queueName"], "default");
}

/// Creates a Workload for the job `a`, as Kueue's own integration would.
fn add_foreign_workload(space: &Space) {
    let uid = &space.get("tfjobs/a")["metadata"]["uid"];
    let owner = format!("{{apiVersion: kubeflow.org/v1, kind: TFJob, name: a, uid: {uid}, controller: true}}");
    let metadata = format!(
        "{{name: theirs, namespace: {}, ownerReferences: [{owner}]}}",
        space.name
    );
    create(
        &space.shell,
        &format!("kind: Workload, metadata: {metadata}, spec: {{podSets: []}}"),
    );
}

fn foreign(space: &Space) {
    space.submit(&labelled(
        tfjob("a", "Worker=1", "runPolicy: {suspend: true}"),
        json!({QUEUE: "team"}),
    ));
    space.await_state("tfjobs/a", "Suspended Suspended");
    add_foreign_workload(space);
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    space.await_state("tfjobs/a", "Suspended Queued");
    space.await_names("workloads", "theirs");
    admit(space);
    let theirs = workload(space);
    space.report("a-worker-0", None);
    await_event(space, "ForeignWorkload");
    space.report("a-worker-0", Some(0));
    space.await_state("tfjobs/a", "Succeeded Completed");
    assert_eq!(space.await_names("workloads", "theirs")["theirs"], theirs);
}

fn path_of_workload(space: &Space) -> String {
    format!("workloads/{}", workload(space)["metadata"]["name"].as_str().unwrap())
}

fn unreadable(space: &Space) {
    let job = tfjob("a", "Worker=2", "runPolicy: {restartScope: Replica}");
    space.submit(&labelled(job, json!({QUEUE: "team"})));
    admit(space);
    ["a-worker-0", "a-worker-1"]
        .into_iter()
        .for_each(|pod| space.report(pod, None));
    let survivor = space.list("pods")["a-worker-0"].clone();
    await_workload(space, |workload| condition(workload, "PodsReady")["status"] == "True");
    let status = path_of_workload(space) + "/status";
    space.patch(&status, json!({"status": {"admissionChecks": "garbled"}}));
    space.delete("pods/a-worker-1");
    assert!(space.await_reason("tfjobs/a", "Queued").contains("cannot be read"));
    space.patch(&status, json!({"status": {"admissionChecks": null}}));
    assert_eq!(
        space.await_names("pods", "a-worker-0 a-worker-1")["a-worker-0"],
        survivor
    );
}

fn managed(space: &Space) {
    space.submit(&tfjob("before", "Worker=1", ""));
    space.kubectl("label namespace managed managed=yes");
    let refusal = space.until("a refusal", || {
        space.try_submit(&tfjob("a", "Worker=1", ""), "dryRun=All").err()
    });
    assert!(refusal.contains("must name a Kueue queue"), "{refusal}");
    assert!(
        space
            .try_submit(&labelled(tfjob("a", "Worker=1", ""), json!({QUEUE: ""})), "")
            .is_err()
    );

    space.kubectl("annotate tfjob before note=yes");
    let suspend = |value: bool| {
        space.api.send(
            "PATCH",
            &space.path("tfjobs/before"),
            &json!({"spec": {"runPolicy": {"suspend": value}}}),
        )
    };
    assert!(suspend(true).is_ok() && suspend(false).is_err());
    space.kubectl(&format!("label tfjob before {QUEUE}=team"));
    suspend(false).unwrap();
    space.await_state("tfjobs/before", "Suspended Queued");
}

fn shared_lookups(space: &Space, controller: &Component) {
    let lists = || {
        let metrics = controller.metrics();
        let line = metrics
            .lines()
            .find(|line| line.contains(r#"resource="priorityclasses""#));
        line.unwrap().rsplit(' ').next().unwrap().parse::<u64>().unwrap()
    };
    let (before, start) = (lists(), std::time::Instant::now());
    let names = Vec::from_iter((0..100).map(|number| format!("job-{number}")));
    tfjob_e2e::in_parallel(&names, |name| {
        space.submit(&labelled(tfjob(name, "Worker=1", ""), json!({QUEUE: "team"})))
    });
    eventually("all are in their queue", || {
        space.list("workloads").len() == names.len()
    });
    assert!(lists() - before <= 1 + start.elapsed().as_secs() / 10);
}

fn lost_labels(space: &Space, stop_webhook: impl FnOnce()) {
    create(
        &space.shell,
        "kind: LocalQueue, metadata: {name: default, namespace: lost-labels}",
    );
    // Without its submitter, the file would be refused for that too while the webhook is down.
    let submitter = json!({"metadata": {"annotations": {tfjob_api::labels::SUBMITTED_BY: "admin"}}});
    let file = tfjob_e2e::jobs::merged(tfjob("a", "Worker=1", ""), &submitter).to_string();
    let send = |verb: &str| {
        space
            .shell
            .try_with(&format!("kubectl -n lost-labels {verb} -f -"), &file)
    };
    send("create").unwrap();
    let uid = workload(space)["metadata"]["uid"].take();
    send("replace").unwrap();
    assert_eq!(space.get("tfjobs/a")["metadata"]["labels"][QUEUE], "default");

    stop_webhook();
    assert!(send("replace").unwrap_err().contains("cannot leave its queue"));
    // The controller does not rely on the admission policy that has just refused the edit.
    space.kubectl("delete validatingadmissionpolicybinding tfjob-operator-keeps-queue");
    eventually("the label can be dropped", || send("replace").is_ok());
    space.await_that("tfjobs/a", |job| job["status"]["ledger"]["queue"]["workloadUid"] == uid);
    space.patch(&path_of_workload(space), json!({"metadata": {"labels": null}}));
    report(space, "QuotaReserved=False/Full", json!({}));
    space.await_that("tfjobs/a", |job| {
        job["status"]["message"] == "waiting in the Kueue queue default; says Full"
    });
    assert!(space.list("pods").is_empty() && workload(space)["metadata"]["uid"] == uid);
    admit(space);
    assert_eq!(
        space.await_object("pods/a-worker-0")["spec"]["nodeSelector"]["pool"],
        "spot"
    );
}
