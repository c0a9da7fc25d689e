//! Restarts in place, with real kubelets. `lost_nodes.rs` has those of real frameworks.

use super::*;

const SUPERVISED: &str = "runPolicy: {supervise: true, restartScope: Job}";
/// Each attempt says that it runs. It exits with 1 when its gate `crash` opens, and succeeds when `end` does.
const OBEDIENT: &str = r#"echo "attempt $JOB_ATTEMPT runs"
    until [ -e /gate/end ]; do [ -e /gate/crash-$HOSTNAME-$JOB_ATTEMPT ] && { echo "KeyError: $JOB_ATTEMPT"; exit 1; }; sleep 0.2; done"#;

fn await_attempt(space: &Space, pods: &[&str], attempt: u32) {
    pods.iter()
        .for_each(|pod| _ = space.await_log(pod, &format!("attempt {attempt} runs")));
}

fn events(space: &Space, reason: &str) -> String {
    let events = format!("events?fieldSelector=reason={reason}");
    space.until(reason, || {
        Some(
            space.list(&events).into_values().next()?["message"]
                .as_str()?
                .to_owned(),
        )
    })
}

#[test]
fn a_crash_replaces_no_pod_and_an_eviction_one_in_the_strictest_namespace() {
    let (_turn, space) = shared("in-place");
    space
        .shell
        .run("kubectl label namespace in-place pod-security.kubernetes.io/enforce=restricted");
    space.kubectl(
        "create quota all --hard pods=3,requests.cpu=30m,requests.memory=96Mi,limits.cpu=3,limits.memory=96Mi",
    );
    // The gates are in each pod's own folder, which a restart in place keeps.
    let script = format!("trap 'echo saving; exit 0' TERM; {OBEDIENT}");
    let pod = "securityContext: {runAsNonRoot: true, runAsUser: 1000, seccompProfile: {type: RuntimeDefault}}, volumes: [{name: gate, emptyDir: {}}]";
    let main = "securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}},
        resources: {requests: {cpu: 10m}, limits: {cpu: 1, memory: 32Mi}}, volumeMounts: [{name: gate, mountPath: /gate}]";
    space.submit(&with_pod(
        job(Kind::TFJob, "a", "Worker=3", &script, SUPERVISED),
        pod,
        main,
    ));
    let pods = ["a-worker-0", "a-worker-1", "a-worker-2"];
    let open = |pod: &str, gate: &str| space.kubectl(&format!("exec {pod} -- touch /gate/{gate}"));
    await_attempt(&space, &pods, 0);
    let before = fingerprints(&space);

    open("a-worker-1", "crash-a-worker-1-0");
    await_attempt(&space, &pods, 1);
    assert_eq!(fingerprints(&space), before);
    let log = space.await_log("a-worker-0", "attempt 1 begins");
    let mut lines = Vec::from_iter(log.lines());
    // The two streams of a log are not in any exact order.
    lines.sort();
    assert_eq!(
        lines,
        [
            "--- tfjob-supervisor: attempt 1 begins ---",
            "attempt 0 runs",
            "attempt 1 runs",
            "saving"
        ]
    );

    evict(&space, "a-worker-2");
    await_attempt(&space, &pods, 2);
    let after = fingerprints(&space);
    assert!(after[..2] == before[..2] && after[2] != before[2]);

    ["a-worker-2", "a-worker-1", "a-worker-0"].into_iter().for_each(|pod| {
        _ = space
            .shell
            .try_with(&format!("kubectl -n in-place exec {pod} -- touch /gate/end"), "")
    });
    let job = space.await_state("tfjobs/a", "Succeeded Completed");
    assert_eq!(retries(&job), [1, 1]);
    assert_eq!(kept_log(&space, &job, 0), "attempt 0 runs\nKeyError: 0\n");
    for pod in pods {
        space.await_that(&format!("pods/{pod}"), |pod| pod["status"]["phase"] == "Succeeded");
    }
}

#[test]
fn a_rank_that_has_finished_runs_again_and_a_memory_kill_replaces_only_its_pod() {
    let (_turn, space) = shared("in-place-memory");
    let script = r#"echo "attempt $JOB_ATTEMPT runs"; [ $HOSTNAME-$JOB_ATTEMPT != a-worker-1-0 ] || { pass grow; printf -v data %0200000000d 0; }"#;
    let fields = format!("successPolicy: AllWorkers, {SUPERVISED}");
    space.submit(&with_pod(
        gated(&space, Kind::TFJob, "a", "Worker=2", script, &fields),
        "",
        "resources: {limits: {memory: 64Mi}}",
    ));
    space.await_that("tfjobs/a", |job| {
        job["status"]["replicaStatuses"]["Worker"] == json!({"active": 1, "succeeded": 1})
    });
    let why = space.shell.run("kubectl train why a -n in-place-memory");
    assert!(why.contains("worker-0 Succeeded, worker-1 Running"), "{why}");
    let before = fingerprints(&space);
    open(&space, "grow");
    let job = space.await_state("tfjobs/a", "Succeeded Completed");
    assert_eq!(
        (retries(&job), &job["status"]["history"][0]["reason"]),
        ([1, 0], &json!("OOMKilled"))
    );
    await_attempt(&space, &["a-worker-0", "a-worker-1"], 1);
    let after = fingerprints(&space);
    assert!(after[0] == before[0] && after[1] != before[1]);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_process_of_another_user_ends_with_its_pod_and_is_not_taken_for_a_stuck_one() {
    let (_turn, space) = shared("in-place-other-user");
    let program = r#"
import os, sys, time
if os.environ["JOB_ATTEMPT"] == "0" and os.environ["HOSTNAME"] == "a-worker-1":
    reader, writer = os.pipe()
    if os.fork() == 0:
        os.setuid(1000)
        os.write(writer, b"x")
        time.sleep(1e6)
    os.read(reader, 1)
    sys.exit("KeyError: 0")
print("attempt", os.environ["JOB_ATTEMPT"], "runs", flush=True)
time.sleep(1e6)
"#;
    let mut job = with_pod(
        tfjob("a", "Worker=2", SUPERVISED),
        "",
        "image: 'tfjob.test/pytorch:1', securityContext: {capabilities: {drop: [KILL]}}",
    );
    pod_specs(&mut job).for_each(|pod| pod["containers"][0]["command"] = json!(["python", "-c", program]));
    space.submit(&job);
    await_attempt(&space, &["a-worker-0", "a-worker-1"], 1);
    let job = space.await_state("tfjobs/a", "Running");
    let status = &job["status"];
    assert_eq!(
        json!([
            retries(&job),
            status["history"][0]["cause"],
            status["avoidedNodes"],
            status["ledger"]["restartsInPlace"]
        ]),
        json!([[1, 0], "KeyError: 0", null, 1])
    );
}

/// Kueue preempts a job by suspending it, or by having the operator do the same.
#[test]
fn a_suspension_gives_each_program_its_sigterm_and_frees_every_pod() {
    let (_turn, space) = shared("in-place-suspended");
    let script = format!("trap 'echo >>/gate/saved-$JOB_ATTEMPT; exit 0' TERM; {OBEDIENT}");
    space.submit(&gated(&space, Kind::TFJob, "a", "Worker=2", &script, SUPERVISED));
    let pods = ["a-worker-0", "a-worker-1"];
    await_attempt(&space, &pods, 0);
    open(&space, "crash-a-worker-1-0");
    await_attempt(&space, &pods, 1);
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": true}}}));
    space.await_state("tfjobs/a", "Suspended Suspended");
    assert_eq!(SHELL.read("gate-in-place-suspended/saved-1"), "\n\n");
    space.patch("tfjobs/a", json!({"spec": {"runPolicy": {"suspend": false}}}));
    await_attempt(&space, &pods, 2);
    assert_eq!(retries(&space.await_state("tfjobs/a", "Running")), [1, 0]);
}

#[test]
fn no_probe_can_fail_for_a_program_that_was_stopped() {
    let (_turn, space) = shared("in-place-probes");
    let script = format!("trap 'rm /tmp/up; sleep 3; exit 0' TERM; touch /tmp/up; {OBEDIENT}");
    for (name, probe) in [("ready", "readinessProbe"), ("alive", "livenessProbe")] {
        let probe = format!(
            "{probe}: {{exec: {{command: [ls, /tmp/up]}}, initialDelaySeconds: 2, periodSeconds: 1, failureThreshold: 1, timeoutSeconds: 30}}"
        );
        space.submit(&with_pod(
            gated(&space, Kind::TFJob, name, "Worker=2", &script, SUPERVISED),
            "",
            &probe,
        ));
    }
    for (name, restarts_in_place) in [("ready", json!(1)), ("alive", Value::Null)] {
        let path = format!("tfjobs/{name}");
        space.await_that(&path, |job| job["status"]["ready"] == "2/2");
        open(&space, &format!("crash-{name}-worker-1-0"));
        await_attempt(&space, &[&format!("{name}-worker-0"), &format!("{name}-worker-1")], 1);
        let job = space.await_that(&path, |job| {
            summary(job) == "Running" && job["status"]["ready"] == "2/2"
        });
        assert_eq!(
            (retries(&job), &job["status"]["ledger"]["restartsInPlace"]),
            ([1, 0], &restarts_in_place)
        );
    }
    assert!(events(&space, "NotInPlace").contains("probe"));
}

#[test]
fn a_restart_survives_a_change_of_leader_before_the_fault_is_heard_and_at_the_barrier() {
    let (_turn, space) = exclusive("in-place-leader");
    let script = format!("trap 'pass stop; exit 0' TERM; {OBEDIENT}");
    space.submit(&with_pod(
        gated(&space, Kind::TFJob, "a", "Worker=2", &script, SUPERVISED),
        "terminationGracePeriodSeconds: 200",
        "",
    ));
    let pods = ["a-worker-0", "a-worker-1"];
    await_attempt(&space, &pods, 0);
    let before = fingerprints(&space);

    let controller = "kubectl -n tfjob-system scale deployment tfjob-operator-controller --replicas";
    SHELL.run(&format!(
        "{controller} 0; kubectl -n tfjob-system wait pods -l app.kubernetes.io/component=controller --for delete"
    ));
    open(&space, "crash-a-worker-1-0");
    space.await_log("a-worker-1", "KeyError");
    SHELL.run(&format!("{controller} 2"));
    space.await_state("tfjobs/a", "Restarting PodsStopping");
    SHELL.run("kubectl -n tfjob-system rollout restart deployment tfjob-operator-controller");
    SHELL.run("kubectl -n tfjob-system rollout status deployment tfjob-operator-controller");
    availability::await_rollout(&space);
    assert!(!space.log("a-worker-1").contains("attempt 1"));

    open(&space, "stop");
    await_attempt(&space, &pods, 1);
    let job = space.await_state("tfjobs/a", "Running");
    assert_eq!(
        (retries(&job), &job["status"]["history"][0]["cause"]),
        ([1, 0], &json!("KeyError: 0"))
    );
    assert_eq!(fingerprints(&space), before);
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn a_job_whose_supervisors_cannot_reach_the_controller_ends_rightly() {
    let (_turn, space) = exclusive("in-place-cut-off");
    SHELL.run("hack/cluster cut-off 10.244.0.0/16 10444");
    space.submit(&gated(&space, Kind::TFJob, "a", "Worker=2", OBEDIENT, SUPERVISED));
    let pods = ["a-worker-0", "a-worker-1"];
    await_attempt(&space, &pods, 0);
    open(&space, "crash-a-worker-1-0");
    await_attempt(&space, &pods, 1);
    open(&space, "end");
    let job = space.await_state("tfjobs/a", "Succeeded Completed");
    SHELL.run("hack/cluster reconnect");
    assert_eq!(
        (retries(&job), &job["status"]["history"][0]["exitCode"]),
        ([1, 0], &json!(1))
    );
    assert!(events(&space, "NotInPlace").contains("has never reached the controller"));
}
