//! The tests of native mode need Kueue's own integrations off, and a `waitForPodsReady` timeout under a minute.

mod enforcement;
mod life_cycle;

use super::*;
use tfjob_e2e::jobs::{condition, labelled};

/// The component that creates Workloads for TFJobs on the cluster.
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
    /// Creates the queue. If the cluster is not set up as the test needs, this prints why and returns `None`.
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
        let mut job = requesting(
            job(
                Kind::TFJob,
                name,
                "Worker=2",
                script,
                "successPolicy: AllWorkers, runPolicy: {backoffLimit: 0}",
            ),
            "100m",
        );
        if self.space.supervises {
            job["spec"]["runPolicy"]["restartScope"] = "Job".into();
        }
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

    fn await_lack_of_quota(&self, name: &str) {
        self.space.await_that(&format!("tfjobs/{name}"), |job| {
            job["status"]["message"]
                .as_str()
                .is_some_and(|message| message.contains("insufficient unused quota"))
        });
    }

    fn workload(&self, job: &str) -> Value {
        let is_its = |workload: &Value| workload["metadata"]["ownerReferences"][0]["name"] == job;
        self.space.until("its Workload", || {
            self.space.list("workloads").into_values().find(is_its)
        })
    }

    /// Checks a preemption. The preempted job counts to 20, and continues from its checkpoint.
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
