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
    let warning = space.until("a warning", || {
        space
            .list("events?fieldSelector=reason=FailedStallCheck")
            .into_values()
            .next()
    });
    assert!(
        warning["message"].as_str().unwrap().ends_with("no answer came in time"),
        "{warning}"
    );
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
}
