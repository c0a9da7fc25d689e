//! The tests of native mode need Kueue's own integrations off, and a `waitForPodsReady` timeout under a minute.

use super::*;
use tfjob_e2e::jobs::{condition, labelled};

/// A queue with room for one job of [`Queue::submit`], on the last node or anywhere in a topology.
struct Queue {
    space: Space,
    node: String,
}

impl Queue {
    /// None, and it says so, unless Kueue's own integration is as the test needs it.
    fn new(name: &str, is_integration_on: bool, has_topology: bool) -> Option<Self> {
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
        if (yaml(&trial)["spec"]["runPolicy"]["suspend"] == true) != is_integration_on
            || !(is_integration_on || is_native)
        {
            let needed = if is_integration_on {
                "on"
            } else {
                "off, and the chart's kueue.native on"
            };
            println!("LEFT OUT: this test needs Kueue's TFJob integration {needed}");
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

/// On the local cluster it gets no chance to hand over.
fn kill_leader() {
    let namespace = SHELL.run("kubectl get deployments -A -l app.kubernetes.io/name=tfjob-operator -o jsonpath='{.items[0].metadata.namespace}'");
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
    let Some(queue) = Queue::new(name, false, false) else {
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
    let Some(queue) = Queue::new("peers-topology", false, true) else {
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
    let Some(queue) = Queue::new("peers-late", false, false) else {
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
    let Some(queue) = Queue::new("peers-integration", true, false) else {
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
