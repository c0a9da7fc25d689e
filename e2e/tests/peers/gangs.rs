use super::*;

/// Each pod of the large job fits a node, but not all of them at once. It then waits for `reason`, and the
/// scheduler says in an event that CPU is short.
fn runs_a_gang_and_holds_one_that_does_not_fit(space: &Space, scheduler: &str, reason: &str) {
    let gang = |name, roles, cpu| {
        requesting(
            job(Kind::TFJob, name, roles, "idle", &format!("schedulerName: {scheduler}")),
            cpu,
        )
    };
    space.submit(&gang("small", "Worker=3", "10m"));
    space.await_that("tfjobs/small", |job| job["status"]["ready"] == "3/3");
    space.delete("pods/small-worker-1");
    space.await_that("tfjobs/small", |job| {
        job["status"]["disruptions"] == 1 && job["status"]["ready"] == "3/3"
    });

    let nodes = space.api.get("/api/v1/nodes");
    let cores = nodes["items"].as_array().unwrap().iter().map(|node| {
        tfjob_api::Quantity::from_json(&node["status"]["capacity"]["cpu"])
            .unwrap()
            .whole_units()
    });
    let roles = format!("Worker={}", 2 * cores.sum::<i64>() + 1);
    space.submit(&gang("large", &roles, "500m"));
    eventually("the scheduler has found no room", || {
        let events = space.list("events");
        let says_so = |event: &Value| event["message"].as_str().is_some_and(|message| message.contains("cpu"));
        space.get("tfjobs/large")["status"]["reason"] == reason && events.values().any(says_so)
    });
    let placed = space.list("pods?labelSelector=training.kubeflow.org/job-name=large&fieldSelector=spec.nodeName!=");
    assert_eq!(placed.len(), 0);
    space.patch(
        "tfjobs/large",
        json!({"spec": {"tfReplicaSpecs": {"Worker": {"replicas": 1}}}}),
    );
    space.await_state("tfjobs/large", "Running");
}

#[test]
fn coscheduling() {
    if has_crd("podgroups.scheduling.x-k8s.io", "coscheduling") {
        runs_a_gang_and_holds_one_that_does_not_fit(
            &Space::new(&SHELL, "peers-coscheduling"),
            "scheduler-plugins-scheduler",
            "Unschedulable",
        );
    }
}

#[test]
fn volcano() {
    if !has_crd("queues.scheduling.volcano.sh", "Volcano") {
        return;
    }
    let space = Space::new(&SHELL, "peers-volcano");
    runs_a_gang_and_holds_one_that_does_not_fit(&space, "volcano", "Queued");
    space.await_names("podgroups.scheduling.volcano.sh", "large small");
}
