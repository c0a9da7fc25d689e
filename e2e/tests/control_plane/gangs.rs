//! The objects that the controller creates for gang schedulers. No real scheduler runs here.

use super::*;

/// Installs the scheduler's real CRD from `TFJOB_CRDS`, or else a stand-in that accepts any object.
fn install_crd(shell: &Shell, file: &str, group: &str, version: &str) {
    let stand_in = yaml(&format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
          metadata: {{name: podgroups.{group}, annotations: {{api-approved.kubernetes.io: unapproved}}}},
          spec: {{group: {group}, scope: Namespaced, names: {{kind: PodGroup, plural: podgroups}},
            versions: [{{name: {version}, served: true, storage: true,
              schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}}}]}}}}"
    ));
    let real = std::env::var("TFJOB_CRDS").map(|folder| std::fs::read_to_string(format!("{folder}/{file}")).unwrap());
    shell.run_with("kubectl create -f -", &real.unwrap_or(stand_in.to_string()));
}

fn gang(scheduler: &str, scheduling: &str) -> Value {
    let fields = format!("schedulerName: {scheduler}, runPolicy: {{schedulingPolicy: {{{scheduling}}}}}");
    with_pod(
        tfjob("a", "PS=1 Worker=2", &fields),
        "",
        "resources: {limits: {cpu: 0.5, memory: 1Gi}}",
    )
}

#[test]
fn volcanos_crd_may_come_late_and_pods_wait_for_its_admission() {
    let space = space("volcano");
    let group = "podgroups.scheduling.volcano.sh/a";
    space.submit(&gang("volcano", "queue: research, priorityClass: high"));
    space.await_reason("tfjobs/a", "MissingCRD");
    install_crd(
        &space.shell,
        "volcano-podgroup.yaml",
        "scheduling.volcano.sh",
        "v1beta1",
    );
    let resources = json!({"cpu": "1500m", "memory": "3Gi"});
    assert_eq!(
        space.await_object(group)["spec"],
        json!({"minMember": 3, "minResources": resources, "queue": "research", "priorityClassName": "high"})
    );
    space.await_reason("tfjobs/a", "Queued");
    assert_eq!(space.list("pods").len(), 0);

    space.patch(group, json!({"status": {"phase": "Inqueue"}}));
    space
        .await_names("pods", "a-ps-0 a-worker-0 a-worker-1")
        .keys()
        .for_each(|pod| space.report(pod, None));
    space.await_state("tfjobs/a", "Running");
    space.report("a-worker-1", Some(0));
    assert_eq!(
        space.await_that(group, |group| group["spec"]["minMember"] == 2)["status"]["phase"],
        "Inqueue"
    );
    space.report("a-worker-0", Some(0));
    space.await_names("podgroups.scheduling.volcano.sh", "");
}

#[test]
fn coscheduling_gets_its_pods_at_once() {
    let space = space("coscheduling");
    install_crd(
        &space.shell,
        "coscheduling-podgroup.yaml",
        "scheduling.x-k8s.io",
        "v1alpha1",
    );
    space.submit(&gang(
        "scheduler-plugins-scheduler",
        "minAvailable: 2, scheduleTimeoutSeconds: 9",
    ));
    assert_eq!(
        space.await_object("pods/a-worker-1")["metadata"]["labels"]["scheduling.x-k8s.io/pod-group"],
        "a"
    );
    assert_eq!(
        space.get("podgroups.scheduling.x-k8s.io/a")["spec"],
        json!({"minMember": 2, "minResources": {"cpu": "1", "memory": "2Gi"}, "scheduleTimeoutSeconds": 9})
    );
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_names("podgroups.scheduling.x-k8s.io", "");
}

#[test]
fn a_disruption_budget_is_named_after_and_controlled_by_the_job() {
    let space = space("budget");
    space.submit(&gang("kube-batchd", ""));
    let budget = space.await_object("poddisruptionbudgets/a");
    let owner = &budget["metadata"]["ownerReferences"][0];
    assert_eq!(
        json!([budget["spec"]["minAvailable"], owner["kind"], owner["controller"]]),
        json!([3, "TFJob", true])
    );
    space.report("a-ps-0", Some(1));
    space.await_state("tfjobs/a", "Failed ReplicaFailed");
    space.await_names("poddisruptionbudgets", "");
}

#[test]
fn a_job_that_names_a_queue_which_nothing_drives_is_warned() {
    let space = space("unheld");
    let job = tfjob_e2e::jobs::labelled(tfjob("a", "Worker=1", ""), json!({"kueue.x-k8s.io/queue-name": "team"}));
    let output = space
        .shell
        .run_with("kubectl -n unheld create -f - 2>&1", &job.to_string());
    assert!(output.contains("If not, it runs without a quota"), "{output}");
    space.report("a-worker-0", None);
    await_event(&space, "NotQueued");
}
