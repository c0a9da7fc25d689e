//! Outcomes and reasons that depend on what a real kubelet and scheduler report.

use super::*;

in_both_modes!(
    success_policies_and_failures_decide_the_outcome,
    an_evicted_program_that_exits_0_has_not_succeeded,
    a_sidecar_that_never_exits_cannot_hold_the_job,
    what_keeps_a_pod_from_starting_is_shown_and_clears,
);

fn success_policies_and_failures_decide_the_outcome(mode: Mode) {
    let (_guard, space) = mode.shared("outcomes");
    let script = "case $HOSTNAME in *-ps-*) idle;; *-worker-1) pass late;; *) pass early;; esac";
    for (name, policy) in [("first", "ChiefWorker"), ("all", "AllWorkers")] {
        let fields = format!("successPolicy: {policy}, schedulerName: default-scheduler");
        space.submit(&gated(&space, Kind::TFJob, name, "PS=1 Worker=2", script, &fields));
    }
    // A worker that has yet to start when the job ends gets no grace.
    space.await_that("tfjobs/first", |job| job["status"]["ready"] == "3/3");
    open(&space, "early");
    space.await_state("tfjobs/first", "Succeeded Completed");
    let all = space.await_that("tfjobs/all", |job| {
        job["status"]["replicaStatuses"]["Worker"]["succeeded"] == 1
    });
    assert!(all["status"]["completionTime"].is_null());
    assert_eq!(
        space.await_object("pods/first-ps-0")["metadata"]["deletionTimestamp"],
        Value::Null,
        "worker 1 has its grace"
    );
    open(&space, "late");
    space.await_state("tfjobs/all", "Succeeded Completed");
    space.await_names("pods", "all-worker-0 all-worker-1 first-worker-0 first-worker-1");

    for (name, roles, ending, restarts) in [
        ("never", "Worker=1", "Failed ReplicaFailed", 0),
        ("kubelet", "Worker=1:OnFailure", "Failed BackoffLimitExceeded", 1),
        ("operator", "Worker=1:ExitCode", "Failed BackoffLimitExceeded", 1),
    ] {
        space.submit(&job(
            Kind::TFJob,
            name,
            roles,
            "echo out of luck; exit 130",
            "backoffLimit: 1",
        ));
        let status = space.await_state(&format!("tfjobs/{name}"), ending)["status"].take();
        let failure = &status["lastFailure"];
        assert_eq!(
            json!([status["restarts"], failure["exitCode"], failure["message"]]),
            json!([restarts, 130, "out of luck"])
        );
    }
}

fn an_evicted_program_that_exits_0_has_not_succeeded(mode: Mode) {
    let (_guard, space) = mode.shared("eviction");
    space.submit(&job(
        Kind::TFJob,
        "a",
        "Worker=1",
        "trap 'exit 0' TERM; echo started; idle",
        "backoffLimit: 0",
    ));
    space.await_log("a-worker-0", "started");
    evict(&space, "a-worker-0");
    let status = await_recovery(&space, "tfjobs/a", 1)["status"].take();
    assert_eq!(
        json!([status["restarts"], status["lastFailure"]["reason"]]),
        json!([0, "EvictionByEvictionAPI"])
    );
}

fn a_sidecar_that_never_exits_cannot_hold_the_job(mode: Mode) {
    let (_guard, space) = mode.shared("sidecar");
    let mut job = job(Kind::TFJob, "a", "Worker=1", "true", "");
    let proxy = merged(
        pod_specs(&mut tfjob("a", "Worker=1", "")).next().unwrap()["containers"][0].take(),
        &json!({"name": "proxy"}),
    );
    pod_specs(&mut job).for_each(|spec| spec["containers"].as_array_mut().unwrap().push(proxy.clone()));
    space.submit(&job);
    space.await_state("tfjobs/a", "Running WaitingForSidecars");
    space.await_state("tfjobs/a", "Succeeded Completed");
    space.await_names("pods", "");
}

fn what_keeps_a_pod_from_starting_is_shown_and_clears(mode: Mode) {
    let (_guard, space) = mode.shared("reasons");
    let selector = format!("nodeSelector: {{{}: here}}", space.name);
    let cases = [
        (
            "image",
            "",
            "image: tfjob.test/typo:1",
            "ImagePullBackOff",
            "tfjob.test/typo:1",
        ),
        (
            "variable",
            "",
            "envFrom: [{secretRef: {name: keys}}]",
            "CreateContainerConfigError",
            "secret \"keys\" not found",
        ),
        ("node", &selector, "", "Unschedulable", "node affinity/selector"),
        (
            "volume",
            "volumes: [{name: v, secret: {secretName: keys}}]",
            "volumeMounts: [{name: v, mountPath: /v}]",
            "PodSetupFailed",
            "secret \"keys\" not found",
        ),
    ];
    cases
        .iter()
        .for_each(|(name, pod, container, ..)| space.submit(&with_pod(tfjob(name, "Worker=1", ""), pod, container)));
    for (name, _, _, reason, detail) in cases {
        let row = space.await_reason(&format!("tfjobs/{name}"), reason);
        assert!(row.contains(detail), "{row}");
    }
    space.kubectl("set image pod/image-worker-0 tensorflow=tfjob.test/shell:1");
    space.kubectl("create secret generic keys");
    space.kubectl(&format!("label node local {}=here", space.name));
    cases
        .iter()
        .for_each(|(name, ..)| drop(space.await_state(&format!("tfjobs/{name}"), "Running")));
    space.kubectl(&format!("label node local {}-", space.name));
}
