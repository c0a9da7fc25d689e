//! The tests of native mode need Kueue's own integrations off, and a `waitForPodsReady` timeout under a minute.

use super::*;
use tfjob_e2e::jobs::{condition, labelled};

/// What queues TFJobs on the cluster.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Driver {
    Nothing,
    Operator,
    Kueue,
}

/// A queue with room for one job of [`Queue::submit`], on the last node or anywhere in a topology.
struct Queue {
    space: Space,
    node: String,
}

impl Queue {
    /// None, and it says so, unless the cluster is set up as the test needs it.
    fn new(name: &str, needed: Driver, has_topology: bool) -> Option<Self> {
        if !has_crd("workloads.kueue.x-k8s.io", "Kueue") {
            return None;
        }
        let space = Space::new(&SHELL, name);
        let trial = space
            .try_submit(&queued(job(Kind::TFJob, "a", "Worker=1", "", ""), "none"), "dryRun=All")
            .unwrap();
        let is_native = SHELL
            .run("kubectl get deployments -A -l app.kubernetes.io/name=tfjob-operator -o yaml")
            .contains("--kueue-native");
        let driver = match (yaml(&trial)["spec"]["runPolicy"]["suspend"] == true, is_native) {
            (true, _) => Driver::Kueue,
            (false, true) => Driver::Operator,
            (false, false) => Driver::Nothing,
        };
        if driver != needed {
            let setting = match needed {
                Driver::Kueue => "on",
                Driver::Operator => "off, and the chart's kueue.native on",
                Driver::Nothing => "off, and the chart's kueue.native off",
            };
            println!("LEFT OUT: this test needs Kueue's TFJob integration {setting}");
            return None;
        }
        let node = SHELL.run("kubectl get nodes -o jsonpath='{.items[-1].metadata.name}'");
        let place = match has_topology {
            true => format!("nodeLabels: {{kubernetes.io/os: linux}}, topologyName: {name}"),
            false => format!("nodeLabels: {{kubernetes.io/hostname: {node}}}"),
        };
        let quota = format!(
            "[{{coveredResources: [cpu], flavors: [{{name: {name}, resources: [{{name: cpu, nominalQuota: 200m}}]}}]}}]"
        );
        for (kind, rest) in [
            (
                "Topology",
                "spec: {levels: [{nodeLabel: kubernetes.io/hostname}]}".to_owned(),
            ),
            (
                "ResourceFlavor",
                format!("spec: {{{place}, tolerations: [{{operator: Exists, effect: NoSchedule}}]}}"),
            ),
            ("WorkloadPriorityClass", "value: 1000".into()),
            (
                "ClusterQueue",
                format!(
                    "spec: {{namespaceSelector: {{}}, preemption: {{withinClusterQueue: LowerPriority}}, resourceGroups: {quota}}}"
                ),
            ),
            ("LocalQueue", format!("spec: {{clusterQueue: {name}}}")),
        ] {
            let object = yaml(&format!(
                "{{apiVersion: kueue.x-k8s.io/v1beta2, kind: {kind}, metadata: {{name: {name}}}, {rest}}}"
            ));
            SHELL.run_with(&format!("kubectl -n {name} apply -f -"), &object.to_string());
        }
        let claim = yaml(
            "{metadata: {name: checkpoints}, spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}}",
        );
        space.create("persistentvolumeclaims", &claim);
        Some(Self { space, node })
    }

    fn job(&self, name: &str, script: &str) -> Value {
        let job = requesting(
            job(
                Kind::TFJob,
                name,
                "Worker=2",
                script,
                "successPolicy: AllWorkers, runPolicy: {backoffLimit: 0}",
            ),
            "100m",
        );
        let volumes = "volumes: [{name: checkpoints, persistentVolumeClaim: {claimName: checkpoints}}]";
        queued(
            with_pod(
                job,
                volumes,
                "volumeMounts: [{name: checkpoints, mountPath: /checkpoints}]",
            ),
            &self.space.name,
        )
    }

    fn submit(&self, name: &str, script: &str) {
        self.space.submit(&self.job(name, script));
    }

    fn await_running(&self, name: &str) {
        self.space
            .await_that(&format!("tfjobs/{name}"), |job| job["status"]["ready"] == "2/2");
    }

    fn workload(&self, job: &str) -> Value {
        let is_its = |workload: &Value| workload["metadata"]["ownerReferences"][0]["name"] == job;
        self.space.until("its Workload", || {
            self.space.list("workloads").into_values().find(is_its)
        })
    }

    /// The victim counts to 20, and goes on from its checkpoint.
    fn preempts(&self, disturb: fn()) {
        let space = &self.space;
        let count = "n=$(cat /checkpoints/$HOSTNAME || echo 0); echo from $n
             while ((n < 20)); do echo $((++n)) >/checkpoints/$HOSTNAME; echo at $n; [ -e /checkpoints/go ] || ((n < 3)) || idle; done";
        self.submit("victim", count);
        (0..2).for_each(|index| _ = space.await_log(&format!("victim-worker-{index}"), "at 3"));
        space.submit(&labelled(
            self.job("urgent", "touch /checkpoints/go; sleep 5"),
            json!({"kueue.x-k8s.io/priority-class": space.name}),
        ));
        disturb();
        space.await_state("tfjobs/urgent", "Succeeded Completed");
        disturb();
        let done = space.await_state("tfjobs/victim", "Succeeded Completed");
        assert!(done["status"]["restarts"] == 0 && space.log("victim-worker-0").starts_with("from 3\n"));
        eventually("its Workload is finished", || {
            condition(&self.workload("victim"), "Finished")["status"] == "True"
        });
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let name = &self.space.name;
        let kinds = "clusterqueues,resourceflavors,topologies.kueue.x-k8s.io,workloadpriorityclasses";
        let _ = SHELL.try_with(&format!("kubectl delete {kinds} {name} --wait=false"), "");
    }
}

fn queued(job: Value, queue: &str) -> Value {
    labelled(job, json!({"kueue.x-k8s.io/queue-name": queue}))
}

fn operators_namespace() -> String {
    SHELL.run("kubectl get deployments -A -l app.kubernetes.io/name=tfjob-operator -o jsonpath='{.items[0].metadata.namespace}'")
}

/// On the local cluster it gets no chance to hand over.
fn kill_leader() {
    let namespace = operators_namespace();
    let holder = SHELL.run(&format!(
        "kubectl -n {namespace} get leases -o jsonpath='{{.items[0].spec.holderIdentity}}'"
    ));
    let pod = holder.split('_').next().unwrap();
    // It may be that no other has taken over since the last time.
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
    space.await_that("tfjobs/second", |job| {
        job["status"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("insufficient unused quota"))
    });
    let pods = space.await_names("pods", "first-worker-0 first-worker-1");

    // Nothing but time can show that it outlives waitForPodsReady.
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

/// It holds with or without the chart's `kueue.native`.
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
fn a_labelled_job_waits_beside_a_stock_kueue() {
    let Some(queue) = Queue::new("peers-stock", Driver::Nothing, false) else {
        return;
    };
    queue.submit("a", "idle");
    assert!(
        queue
            .space
            .await_reason("tfjobs/a", "QueueNotSetUp")
            .contains("kueue.native=true")
    );
    assert!(queue.space.list("pods").is_empty());
}

/// Runs kubectl as a user who has the `edit` role in the namespace.
fn as_author(space: &Space, arguments: &str, file: &Value) -> Result<String, String> {
    SHELL.try_with(
        &format!("kubectl -n {} --as author {arguments}", space.name),
        &file.to_string(),
    )
}

fn add_author(space: &Space) {
    space.kubectl("create rolebinding author --clusterrole edit --user author");
    eventually("the author has rights", || {
        as_author(space, "get tfjobs", &Value::Null).is_ok()
    });
}

#[test]
fn no_edit_by_its_author_frees_a_native_job_from_its_queue() {
    let Some(queue) = Queue::new("peers-edits", Driver::Operator, false) else {
        return;
    };
    let space = &queue.space;
    add_author(space);
    let default = json!({"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "LocalQueue", "metadata": {"name": "default"}, "spec": {"clusterQueue": space.name}});
    space.create("localqueues", &default);
    queue.submit("holder", "idle");
    queue.await_running("holder");

    let mut file = queue.job("a", "idle");
    file["metadata"] = json!({"name": "a"});
    as_author(space, "create -f -", &file).unwrap();
    let edits = [
        "replace -f -",
        "label tfjob a kueue.x-k8s.io/queue-name-",
        "label tfjob a kueue.x-k8s.io/queue-name= --overwrite",
        r#"patch tfjob a --type merge -p '{"spec": {"runPolicy": {"suspend": true}}}'"#,
        r#"patch tfjob a --type merge -p '{"metadata": {"labels": null, "annotations": null}, "spec": {"runPolicy": {"suspend": false}}}'"#,
    ];
    let try_all = || {
        let allowed = edits.map(|edit| as_author(space, edit, &file).is_ok());
        assert!(as_author(space, "delete workloads --all", &file).is_err());
        allowed
    };
    assert_eq!(try_all(), [true; 5]);

    let webhook = "deployments -l app.kubernetes.io/component=webhook,app.kubernetes.io/name=tfjob-operator";
    let scale = |count| {
        SHELL.run(&format!(
            "kubectl -n {} scale {webhook} --replicas {count}",
            operators_namespace()
        ))
    };
    let is_webhook_up = || space.try_submit(&queue.job("trial", ""), "dryRun=All").is_ok();
    scale(0);
    eventually("the webhook is down", || !is_webhook_up());
    let allowed = try_all();
    scale(2);
    assert_eq!(allowed, [false, false, false, true, false]);
    eventually("the webhook is up", is_webhook_up);

    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    space.await_that("tfjobs/a", |job| {
        job["status"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("insufficient unused quota"))
    });
    assert!(space.get("tfjobs/a")["status"]["startTime"].is_null());
    space.await_names("pods", "holder-worker-0 holder-worker-1");
    space.delete("tfjobs/holder");
    queue.await_running("a");
}

#[test]
fn a_job_must_name_a_queue_where_kueue_manages_all_jobs() {
    let Some(queue) = Queue::new("peers-managed", Driver::Operator, false) else {
        return;
    };
    if !SHELL
        .run("kubectl get validatingadmissionpolicies -o name")
        .contains("-needs-queue")
    {
        return println!("LEFT OUT: this test needs manageJobsWithoutQueueName, in Kueue and in the chart");
    }
    let space = &queue.space;
    add_author(space);
    let mut file = queue.job("a", "idle");
    for labels in [json!({}), json!({"kueue.x-k8s.io/queue-name": ""})] {
        file["metadata"]["labels"] = labels;
        assert!(
            as_author(space, "create -f -", &file)
                .unwrap_err()
                .contains("must name a Kueue queue")
        );
    }
    as_author(
        space,
        "create -f -",
        &merged(file.clone(), &json!({"spec": {"runPolicy": {"suspend": true}}})),
    )
    .unwrap();
    assert!(
        as_author(space, "replace -f -", &file)
            .unwrap_err()
            .contains("must name a Kueue queue")
    );
    assert!(space.list("pods").is_empty());
    as_author(space, "replace -f -", &queue.job("a", "idle")).unwrap();
    queue.await_running("a");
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
    // Nothing but time can show that it outlives waitForPodsReady.
    std::thread::sleep(std::time::Duration::from_secs(60));
    assert_eq!(queue.space.get("pods/a-worker-0")["metadata"]["uid"], worker);
    assert_eq!(condition(&queue.workload("a"), "PodsReady")["status"], "True");
}

#[test]
fn pods_that_outlive_a_native_job_hold_its_quota_and_can_be_preempted() {
    let Some(queue) = Queue::new("peers-leftover", Driver::Operator, false) else {
        return;
    };
    let space = &queue.space;
    let policy = json!({"spec": {"successPolicy": "", "runPolicy": {"cleanPodPolicy": "None"}}});
    space.submit(&merged(queue.job("a", "case $HOSTNAME in *-1) idle;; esac"), &policy));
    space.await_state("tfjobs/a", "Succeeded Completed");
    queue.submit("b", "idle");
    space.await_that("tfjobs/b", |job| {
        job["status"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("insufficient unused quota"))
    });
    space.kubectl(&format!("label tfjob b kueue.x-k8s.io/priority-class={}", space.name));
    queue.await_running("b");
    space.await_names("pods", "a-worker-0 b-worker-0 b-worker-1");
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
