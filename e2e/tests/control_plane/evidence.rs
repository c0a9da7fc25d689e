//! Failure logs, when a kubelet never answers or many jobs fail at once.

use super::*;
use std::net::TcpListener;

#[test]
fn a_kubelet_that_never_answers_holds_up_no_outcome_and_proves_no_hang() {
    let space = space("mute-kubelet");
    let kubelet = TcpListener::bind("127.0.0.1:0").unwrap();
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": kubelet.local_addr().unwrap().port()}},
    });
    space.api.write(
        "POST",
        "/api/v1/nodes",
        &json!({"metadata": {"name": "mute"}, "status": status}),
    );
    space.submit(&with_pod(
        tfjob("a", "Worker=1", "runPolicy: {stallTimeoutSeconds: 1}"),
        "nodeName: mute",
        "",
    ));
    space.report("a-worker-0", None);
    assert!(await_event(&space, "FailedStallCheck").ends_with("no answer came in time"));
    space.await_state("tfjobs/a", "Running");

    space.patch(
        "tfjobs/a",
        json!({"spec": {"runPolicy": {"stallTimeoutSeconds": null}}}),
    );
    space.await_that("tfjobs/a", |job| job["status"]["observedGeneration"] == 2);
    let start = std::time::Instant::now();
    space.report("a-worker-0", Some(1));
    let failed = space.await_state("tfjobs/a", "Failed ReplicaFailed");
    println!("the outcome came {:?} after the exit", start.elapsed());
    assert!(failed["status"]["history"][0]["exitCode"] == 1 && failed["status"]["evidence"].is_null());
    assert!(await_event(&space, "FailedReadLog").starts_with("could not read the log of pod a-worker-0"));
}

/// The operator gives up a read or a write of a log after two seconds, so no other test may load the API server.
#[test]
fn undisturbed_jobs_that_fail_together_all_keep_their_cause_and_log_but_never_in_a_users_config_map() {
    let space = space("slow-kubelet");
    assert_eq!(tfjob_e2e::kubelet::fail_together(&space, 40).0, 40);

    space.submit(&with_pod(tfjob("a", "Worker=1", ""), "nodeName: slow-kubelet", ""));
    space.report("a-worker-0", None);
    let name = format!(
        "a-evidence-{:.8}",
        space.get("tfjobs/a")["metadata"]["uid"].as_str().unwrap()
    );
    space.create(
        "configmaps",
        &json!({"metadata": {"name": name}, "data": {"mine": "yes"}}),
    );
    let before = space.get(&format!("configmaps/{name}"));
    space.report("a-worker-0", Some(1));
    let status = space.await_state("tfjobs/a", "Failed ReplicaFailed")["status"].take();
    assert!(status["evidence"].is_null() && status["lastFailure"]["message"] == "KeyError: 'label'");
    assert_eq!(space.get(&format!("configmaps/{name}")), before);
    assert!(await_event(&space, "FailedKeepLog").contains("may not be this job's own"));
}
