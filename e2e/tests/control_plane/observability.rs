//! The operator's counters and logs.

use super::*;

#[test]
fn the_counters_are_exact_through_conflicts_and_promtool_accepts_the_metrics() {
    let space = space("counters");
    let names = Vec::from_iter((0..10).map(|number| format!("j{number}")));
    tfjob_e2e::in_parallel(&names, |name| {
        let job = format!("tfjobs/{name}");
        let pod = format!("{name}-worker-0");
        // Each label patch races with the status write that the preceding change causes.
        let interfere =
            |mark: &str| (0..3).for_each(|n| space.patch(&job, json!({"metadata": {"labels": {mark: n.to_string()}}})));
        space.submit(&tfjob(name, "Worker=1:ExitCode", ""));
        interfere("a");
        space.report(&pod, Some(137));
        interfere("b");
        space.await_that(&format!("pods/{pod}"), |pod| pod["status"]["phase"] == "Pending");
        space.report(&pod, None);
        space.await_state(&job, "Running");
        space.report(&pod, Some(i32::from(name.as_str() < "j3")));
        interfere("c");
        assert_eq!(
            space.await_that(&job, |job| job["status"]["completionTime"].is_string())["status"]["restarts"],
            1
        );
        space.delete(&job);
    });
    let line = |what, count| {
        format!("training_operator_jobs_{what}_total{{framework=\"tensorflow\",job_namespace=\"counters\"}} {count}\n")
    };
    eventually("every deletion is counted", || {
        OPERATOR.controller.metrics().contains(&line("deleted", 10))
    });
    let metrics = OPERATOR.controller.metrics() + &OPERATOR.webhook.metrics();
    for (what, count) in [("created", 10), ("restarted", 10), ("successful", 7), ("failed", 3)] {
        assert!(metrics.contains(&line(what, count)), "{what}\n{metrics}");
    }
    space.shell.run_with("promtool check metrics", &metrics);
    let announced = || space.list("events?fieldSelector=reason=TFJobSucceeded").len();
    eventually("each success is announced", || announced() >= 7);
    let log = space.shell.read("tfjob-operator-controller.log");
    let complaint = log
        .lines()
        .find(|line| line.contains("counters/") && !line.contains(r#""level":"INFO""#));
    assert_eq!((announced(), complaint), (7, None));

    let manual = space.shell.run("cat docs/reference/metrics.md");
    for name in metrics
        .lines()
        .filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next())
    {
        assert!(manual.contains(&format!("`{name}`")), "the manual does not list {name}");
    }
}

#[test]
fn logs_name_the_job_and_never_quote_it() {
    let space = space("logs");
    space.submit(&with_pod(
        tfjob("a", "Worker=1", ""),
        "",
        "env: [{name: KEY, value: hush-hush}]",
    ));
    let mut status = tfjob_e2e::jobs::pod_status(Some(1));
    status["status"]["containerStatuses"][0]["state"]["terminated"]["message"] = "hush-hush".into();
    space.await_object("pods/a-worker-0");
    space.patch("pods/a-worker-0/status", status);
    assert_eq!(
        space.await_state("tfjobs/a", "Failed ReplicaFailed")["status"]["lastFailure"]["message"],
        "hush-hush"
    );
    let log = || space.shell.read("tfjob-operator-controller.log") + &space.shell.read("tfjob-operator-webhook.log");
    let is_the_failure = |line: Value| line["state"] == "Failed" && line["span"]["job"] == "logs/a";
    eventually("the failure is logged", || {
        log()
            .lines()
            .filter_map(|line| serde_json::from_str(line).ok())
            .any(is_the_failure)
    });
    assert!(!log().contains("hush-hush"));
}
