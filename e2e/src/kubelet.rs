//! Many jobs that fail at once, on a node whose kubelet is slow to serve each log.

use crate::jobs::{pod_status, tfjob, with_pod};
use crate::space::Space;
use crate::{eventually, in_parallel};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use serde_json::{Value, json};
use std::sync::Arc;
use std::time::{Duration, Instant};
use tfjob_serving::{Limits, Port};

const DELAY: Duration = Duration::from_millis(100);
const CAUSE: &str = "KeyError: 'label'";
const WORKERS: usize = 8;

/// Adds a node, named after the namespace, whose kubelet answers every log request with the same Python traceback.
fn add_slow_node(space: &Space) {
    let issued = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
    let key = CertifiedKey::from_der(
        vec![issued.cert.into()],
        issued.signing_key.into(),
        &tfjob_serving::cryptography(),
    );
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let status = json!({
        "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
        "daemonEndpoints": {"kubeletEndpoint": {"Port": listener.local_addr().unwrap().port()}},
    });
    let log = async || {
        tokio::time::sleep(DELAY).await;
        format!("Traceback (most recent call last):\n  File \"a.py\", line 1, in <module>\n{CAUSE}\n")
    };
    let port = Port {
        name: "kubelet",
        listener,
        certificate: Some(Arc::new(SingleCertAndKey::from(key.unwrap()))),
        limits: Limits {
            connections: 1024,
            idle: Duration::from_secs(120),
            buffer_bytes: 16 << 10,
        },
        routes: axum::Router::new().fallback(log),
    };
    drop(port.serve(std::future::pending()).unwrap());
    space.api.write(
        "POST",
        "/api/v1/nodes",
        &json!({"metadata": {"name": space.name}, "status": status}),
    );
}

/// Fails `count` jobs at once. Returns how many have both a cause and a saved log, and the time until all had failed.
pub fn fail_together(space: &Space, count: usize) -> (usize, Duration) {
    add_slow_node(space);
    let names = Vec::from_iter((0..count).map(|number| format!("job-{number}")));
    let place = format!("nodeName: {}", space.name);
    in_parallel(&names, |name| {
        space.submit(&with_pod(tfjob(name, &format!("Worker={WORKERS}"), ""), &place, ""))
    });
    in_parallel(&names, |name| {
        (0..WORKERS).for_each(|index| space.report(&format!("{name}-worker-{index}"), None));
    });
    let all = |holds: fn(&Value) -> bool| space.list("tfjobs").values().all(holds);
    eventually("all jobs run", || all(|job| job["status"]["ready"] == "8/8"));

    let start = Instant::now();
    in_parallel(&names, |name| {
        space.patch(&format!("pods/{name}-worker-0/status"), pod_status(Some(1)))
    });
    eventually("all jobs have failed", || {
        all(|job| job["status"]["completionTime"].is_string())
    });
    let took = start.elapsed();
    let logs = space.list("configmaps");
    let has_both = |job: &&Value| {
        let log = job["status"]["evidence"].as_str().and_then(|name| logs.get(name));
        job["status"]["lastFailure"]["message"] == CAUSE
            && log.is_some_and(|log| log["data"].to_string().contains(CAUSE))
    };
    (space.list("tfjobs").values().filter(has_both).count(), took)
}
