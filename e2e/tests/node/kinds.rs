//! The opt-in kinds: what their pods are told, what decides their outcome, and real training.

use super::*;

/// Runs two jobs whose pods check that they can resolve `lead`, and print `variables`. In the first, all but `last`
/// succeed, and then `last` decides. In the second, a worker fails.
fn check(kind: Kind, roles: &str, lead: &str, variables: &str, last: &str, expected: &[(&str, &str)]) {
    let (_guard, space) = shared(kind.profile().plural);
    let job = |name: &str| format!("{}/{name}", kind.profile().plural);
    let script = format!(
        "until getent hosts {lead} >/dev/null; do sleep 1; done; echo {variables}
         case $HOSTNAME in a-{last}) pass last;; *) pass others;; esac"
    );
    space.submit(&gated(&space, kind, "a", roles, &script, ""));
    for (pod, line) in expected {
        space.await_log(&format!("a-{pod}"), &format!("{line}\n"));
    }
    open(&space, "others");
    space.await_that(&job("a"), |job| {
        job["status"]["ready"]
            .as_str()
            .is_some_and(|ready| ready.starts_with("1/"))
    });
    space.await_state(&job("a"), "Running");
    open(&space, "last");
    assert_eq!(retries(&space.await_state(&job("a"), "Succeeded Completed")), [0, 0]);

    let script = "case $HOSTNAME in b-worker-1) exit 3;; esac; idle";
    space.submit(&gated(&space, kind, "b", roles, script, "runPolicy: {backoffLimit: 0}"));
    let failed = space.await_that(&job("b"), |job| job["status"]["completionTime"].is_string());
    assert!(
        summary(&failed).starts_with("Failed") && failed["status"]["lastFailure"]["exitCode"] == 3,
        "{failed:#}"
    );
}

/// Runs an example to success. Its program checks its own result, which no process could reach alone.
fn train(kind: Kind, example: &str, pods: [&str; 2]) {
    let (_turn, space) = training(example);
    submit_example(&space, example, |_| {});
    let job = space.await_state(&format!("{}/{example}", kind.profile().plural), "Succeeded Completed");
    assert_eq!(retries(&job), [0, 0]);
    for pod in pods {
        let log = space.await_log(&format!("{example}-{pod}"), "epoch 10 loss");
        assert_learned(&log);
        assert!(log.contains("on 2 processes"), "{log}");
    }
}

#[test]
fn a_jaxjob_needs_all_its_workers() {
    let variables = "$COORDINATOR_ADDRESS:$COORDINATOR_PORT $PROCESS_ID/$NUM_PROCESSES";
    let expected = [("worker-0", "a-worker-0:6666 0/2"), ("worker-1", "a-worker-0:6666 1/2")];
    check(
        Kind::JAXJob,
        "Worker=2",
        "$COORDINATOR_ADDRESS",
        variables,
        "worker-1",
        &expected,
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_jax_example_trains() {
    train(Kind::JAXJob, "jax", ["worker-0", "worker-1"]);
}

#[test]
fn an_xgboostjobs_master_decides() {
    let variables = "$MASTER_ADDR:$MASTER_PORT $WORKER_ADDRS $RANK/$WORLD_SIZE";
    let expected = [
        ("master-0", "a-master-0:9999 a-worker-0,a-worker-1 0/3"),
        ("worker-0", " 1/3"),
        ("worker-1", " 2/3"),
    ];
    check(
        Kind::XGBoostJob,
        "Master=1 Worker=2",
        "$MASTER_ADDR",
        variables,
        "master-0",
        &expected,
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_xgboost_example_trains() {
    train(Kind::XGBoostJob, "xgboost", ["master-0", "worker-0"]);
}

#[test]
fn a_paddlejob_needs_all_its_masters() {
    // The lead is given its own address, which starts with 10.
    let variables = "${PADDLE_MASTER%%.*} $PADDLE_NNODES s$PADDLE_SERVER_NUM t$PADDLE_TRAINER_NUM";
    let expected = [
        ("master-0", "10 4 s1 t"),
        ("master-1", "a-master-0:36543 4 s1 t"),
        ("worker-0", "a-master-0:36543 4 s t1"),
        ("worker-1", "a-master-0:36543 4 s t1"),
    ];
    check(
        Kind::PaddleJob,
        "Master=2 Worker=2",
        "a-master-0",
        variables,
        "master-1",
        &expected,
    );
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_paddle_example_trains() {
    train(Kind::PaddleJob, "paddle", ["worker-0", "worker-1"]);
}

#[test]
fn an_xgboostjobs_workers_wait_for_a_master_that_is_scheduled_late() {
    let (_turn, space) = shared("late-master");
    let script = "getent hosts $MASTER_ADDR || exit 1; echo found; idle";
    let mut job = job(Kind::XGBoostJob, "a", "Master=1:Never Worker=1:Never", script, "");
    job["spec"]["xgbReplicaSpecs"]["Master"]["template"]["spec"]["schedulingGates"] = json!([{"name": "late"}]);
    space.submit(&job);
    space.await_that("pods/a-worker-0", |pod| {
        pod["status"]["initContainerStatuses"][0]["state"]["running"].is_object()
    });
    space.patch("pods/a-master-0", json!({"spec": {"schedulingGates": null}}));
    space.await_log("a-worker-0", "found");
    assert_eq!(retries(&space.await_state("xgboostjobs/a", "Running")), [0, 0]);
}
