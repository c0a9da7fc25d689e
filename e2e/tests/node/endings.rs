//! The cases in which a real kubelet's report makes it easy to misjudge why a container exited.

use super::*;

in_both_modes!(
    a_program_that_is_killed_for_its_own_fault_has_failed_though_it_exits_0,
    a_pod_that_the_kubelet_refuses_is_tried_again_for_free,
    what_happens_while_no_controller_runs_is_not_misread,
    a_running_pod_that_loses_its_label_is_kept,
    a_sidecar_that_crashes_again_and_again_costs_no_retry,
    a_worker_that_fails_after_the_master_has_succeeded_is_counted,
    a_command_that_is_not_in_the_image_is_a_start_error,
    coupled_trainers_end_and_are_counted_by_the_same_rules,
);

/// A script that exits with 0 when it is told to stop.
const POLITE: &str = "trap 'exit 0' TERM; echo started; idle";

fn a_program_that_is_killed_for_its_own_fault_has_failed_though_it_exits_0(mode: Mode) {
    let (_guard, space) = mode.shared("kills");
    let volume = "volumes: [{name: data, emptyDir: {sizeLimit: 1Mi}}]";
    let mount = "volumeMounts: [{name: data, mountPath: /data}]";
    let greedy = format!("printf '%3000000s' x >/data/file; {POLITE}");
    let probe = "livenessProbe: {exec: {command: [sh, -c, exit 1]}, initialDelaySeconds: 2, failureThreshold: 1}";
    let cases = [
        ("volume", greedy.as_str(), volume, mount, r#"exceeds the limit "1Mi""#),
        ("probe", POLITE, "", probe, "Liveness probe failed"),
        (
            "deadline",
            POLITE,
            "activeDeadlineSeconds: 5",
            "",
            "longer than the specified deadline",
        ),
    ];
    for (name, script, pod, container, _) in cases {
        space.submit(&with_pod(
            job(Kind::TFJob, name, "Worker=1", script, ""),
            pod,
            container,
        ));
    }
    space.submit(&with_pod(
        job(Kind::TFJob, "modest", "Worker=1", "echo >/data/file", ""),
        volume,
        mount,
    ));
    for (name, .., cause) in cases {
        let status = space.await_state(&format!("tfjobs/{name}"), "Failed ReplicaFailed")["status"].take();
        assert!(status["message"].as_str().unwrap().contains(cause), "{status:#}");
        assert_eq!(status["lastFailure"]["container"], "tensorflow");
    }
    space.await_state("tfjobs/modest", "Succeeded Completed");
}

fn a_pod_that_the_kubelet_refuses_is_tried_again_for_free(mode: Mode) {
    let (_guard, space) = mode.shared("refusal");
    space.submit(&with_pod(
        tfjob("a", "Worker=1:Never", ""),
        "nodeName: local",
        "resources: {requests: {cpu: 500}}",
    ));
    let job = space.await_that("tfjobs/a", |job| {
        job["status"]["disruptions"].as_i64() >= Some(3) && summary(job) == "Restarting BackingOff"
    });
    let status = &job["status"];
    assert!(
        status["message"]
            .as_str()
            .unwrap()
            .contains("(OutOfcpu): Pod was rejected"),
        "{status:#}"
    );
    assert!(
        status["ledger"]["backoff"]["seconds"].as_i64() >= Some(2) && status["restarts"] == 0,
        "{status:#}"
    );
}

fn what_happens_while_no_controller_runs_is_not_misread(mode: Mode) {
    let (_guard, space) = mode.take("unwatched", &[Need::Operator]);
    let mut held = job(Kind::TFJob, "held", "Worker=1", POLITE, "");
    held["spec"]["tfReplicaSpecs"]["Worker"]["template"]["metadata"] = json!({"finalizers": ["example.com/hold"]});
    space.submit(&held);
    space.submit(&tfjob("unlabelled", "Worker=1", ""));
    space.await_log("held-worker-0", "started");
    space.await_state("tfjobs/held", "Running");
    space.await_state("tfjobs/unlabelled", "Running");

    let controller = "kubectl -n tfjob-system scale deployment tfjob-operator-controller --replicas";
    SHELL.run(&format!(
        "{controller} 0; kubectl -n tfjob-system wait pods -l app.kubernetes.io/component=controller --for delete"
    ));
    space.delete("pods/held-worker-0");
    space.kubectl("label pod unlabelled-worker-0 training.kubeflow.org/operator-name-");
    space.await_that("pods/held-worker-0", |pod| {
        pod["status"]["phase"] == "Succeeded" && pod["metadata"]["deletionGracePeriodSeconds"] == 0
    });
    SHELL.run(&format!("{controller} 2"));

    assert_eq!(
        retries(&space.await_state("tfjobs/held", "Restarting PodsStopping")),
        [0, 1]
    );
    space.await_names(
        "pods?labelSelector=training.kubeflow.org/operator-name",
        "held-worker-0 unlabelled-worker-0",
    );
    assert_eq!(retries(&space.await_state("tfjobs/unlabelled", "Running")), [0, 0]);
    space.delete("tfjobs/held");
    space.patch("pods/held-worker-0", json!({"metadata": {"finalizers": null}}));
    availability::await_rollout(&space);
}

fn a_running_pod_that_loses_its_label_is_kept(mode: Mode) {
    let (_guard, space) = mode.shared("label");
    space.submit(&gated(&space, Kind::TFJob, "a", "Worker=1", "pass end", ""));
    space.await_state("tfjobs/a", "Running");
    let before = fingerprints(&space);
    space.kubectl("label pod a-worker-0 training.kubeflow.org/operator-name-");
    space.await_names("pods?labelSelector=training.kubeflow.org/operator-name", "a-worker-0");
    open(&space, "end");
    assert_eq!(retries(&space.await_state("tfjobs/a", "Succeeded Completed")), [0, 0]);
    assert_eq!(fingerprints(&space), before);
}

fn a_sidecar_that_crashes_again_and_again_costs_no_retry(mode: Mode) {
    let (_guard, space) = mode.shared("crashing-sidecar");
    let fields = "runPolicy: {backoffLimit: 1, sidecarGraceSeconds: 1}";
    let mut job = gated(&space, Kind::TFJob, "a", "Worker=1:OnFailure", "pass end", fields);
    let proxy = json!({"name": "proxy", "image": "tfjob.test/shell:1", "command": ["sh", "-c", "exit 1"]});
    pod_specs(&mut job).for_each(|spec| spec["containers"].as_array_mut().unwrap().push(proxy.clone()));
    space.submit(&job);
    // Container statuses are sorted by name, so the proxy's is first.
    space.await_that("pods/a-worker-0", |pod| {
        pod["status"]["containerStatuses"][0]["restartCount"].as_i64() >= Some(2)
    });
    open(&space, "end");
    assert_eq!(retries(&space.await_state("tfjobs/a", "Succeeded Completed")), [0, 0]);
}

fn a_worker_that_fails_after_the_master_has_succeeded_is_counted(mode: Mode) {
    let (_guard, space) = mode.shared("late-failure");
    let script = "case $HOSTNAME in *-master-*) pass first;; *) pass second; exit 1;; esac";
    for (name, fields) in [("lenient", ""), ("strict", "successPolicy: ChiefAndWorkers")] {
        space.submit(&gated(
            &space,
            Kind::PyTorchJob,
            name,
            "Master=1:Never Worker=1:Never",
            script,
            fields,
        ));
        space.await_that(&format!("pytorchjobs/{name}"), |job| job["status"]["ready"] == "2/2");
    }
    open(&space, "first");
    space.await_state("pytorchjobs/lenient", "Succeeded Completed");
    space.await_that("pytorchjobs/strict", |job| {
        job["status"]["replicaStatuses"]["Master"]["succeeded"] == 1
    });
    open(&space, "second");
    let job = space.await_that("pytorchjobs/lenient", |job| {
        job["status"]["replicaStatuses"]["Worker"]["failed"] == 1
    });
    assert_eq!(summary(&job), "Succeeded Completed");
    space.await_state("pytorchjobs/strict", "Failed ReplicaFailed");
}

fn a_command_that_is_not_in_the_image_is_a_start_error(mode: Mode) {
    let (_guard, space) = mode.shared("start-error");
    space.submit(&with_pod(tfjob("a", "Worker=1", ""), "", "command: [pyhton]"));
    let job = space.await_state("tfjobs/a", "Failed ReplicaFailed");
    let failure = &job["status"]["lastFailure"];
    assert_eq!(
        json!([failure["exitCode"], failure["reason"]]),
        json!([128, "StartError"])
    );
    assert!(
        message(&job).contains(r#""pyhton": executable file not found"#),
        "{job:#}"
    );
}

/// Supervisors hold the pods of such jobs, so most of these exits never show in a pod's status.
fn coupled_trainers_end_and_are_counted_by_the_same_rules(mode: Mode) {
    let (_guard, space) = mode.shared("coupled-endings");
    let rules = "podFailurePolicy: {rules: [{action: Ignore, onExitCodes: {operator: In, values: [75]}}]}";
    let memory = "resources: {limits: {memory: 64Mi}}";
    let (succeeded, failed) = ("Succeeded Completed", "Failed ReplicaFailed");
    let cases = [
        (
            "bug",
            "ExitCode",
            "echo 'KeyError: 1'; exit 3",
            failed,
            json!([3, "Error", "KeyError: 1", true]),
        ),
        (
            "signal",
            "ExitCode",
            "echo step; exit 139",
            succeeded,
            json!([139, "Error", "it was killed by SIGSEGV; its last lines: step", true]),
        ),
        (
            "ignored",
            "Never",
            "echo busy >/dev/termination-log; exit 75",
            succeeded,
            json!([75, "Error", "busy", false]),
        ),
        (
            "memory",
            "OnFailure",
            "printf -v data %0200000000d 0",
            succeeded,
            json!([137, "OOMKilled", "it exceeded its memory limit of 64Mi", true]),
        ),
    ];
    for (name, policy, fault, ..) in &cases {
        let script = format!(
            "case $HOSTNAME-$JOB_ATTEMPT in *-master-0-0) trap 'exit 0' TERM; : >/gate/{name}; idle;; *-0) pass {name}; {fault};; esac"
        );
        let (roles, fields) = (
            format!("Master=1:{policy} Worker=1:{policy}"),
            format!("runPolicy: {{{rules}}}"),
        );
        space.submit(&with_pod(
            gated(&space, Kind::PyTorchJob, name, &roles, &script, &fields),
            "",
            memory,
        ));
    }
    for (name, _, _, state, expected) in cases {
        let job = space.await_state(&format!("pytorchjobs/{name}"), state);
        let [fault] = &job["status"]["history"].as_array().unwrap()[..] else {
            panic!("{job:#}")
        };
        assert_eq!(
            json!([fault["exitCode"], fault["reason"], fault["cause"], fault["charged"]]),
            expected
        );
        assert_eq!(fault["pod"], format!("{name}-worker-0"));
        let is_charged = fault["charged"] == true;
        assert_eq!(
            retries(&job),
            [is_charged && state == succeeded, !is_charged].map(i64::from),
            "{name}"
        );
    }
}
