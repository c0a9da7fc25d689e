//! What a job remembers: who submitted it, and the metrics that it has reported.

use super::progress::{audience, client, submit};
use super::*;
use tfjob_api::labels::SUBMITTED_BY;
use tfjob_api::metric_history::{KEY, MetricHistory, config_map_name};
use tfjob_e2e::jobs::merged;
use tfjob_e2e::user::User;

#[test]
fn nobody_can_forge_or_change_a_jobs_submitter_even_while_the_webhook_is_away() {
    let space = space("submitter");
    let user = User::new(&space);
    let claiming = |name: Value| json!({"metadata": {"annotations": {SUBMITTED_BY: name}}});
    let submitter = |job: &str| space.get(job)["metadata"]["annotations"][SUBMITTED_BY].clone();
    let job = tfjob("a", "Worker=1", "runPolicy: {suspend: true}");
    user.write("plain.json", &job.to_string());
    user.write("forged.json", &merged(job, &claiming("another".into())).to_string());
    for command in ["create -f forged.json", "replace -f plain.json", "apply -f forged.json"] {
        eventually(command, || user.try_run(&format!("kubectl {command}")).0 == 0);
        assert_eq!(
            submitter("tfjobs/a"),
            "system:serviceaccount:submitter:author",
            "{command}"
        );
    }
    unguarded(&space, || {
        space.submit(&tfjob("older", "Worker=1", "runPolicy: {suspend: true}"));
        for (job, name) in [("a", json!("another")), ("a", Value::Null), ("older", json!("another"))] {
            let edit = space
                .api
                .send("PATCH", &space.path(&format!("tfjobs/{job}")), &claiming(name));
            assert!(edit.unwrap_err().contains("says who submitted the job"));
        }
        space.patch("tfjobs/a", json!({"metadata": {"labels": {"other": "edit"}}}));
    });
    space.patch("tfjobs/older", claiming("another".into()));
    assert_eq!(submitter("tfjobs/older"), Value::Null);
}

#[test]
fn every_report_reaches_the_history_even_those_just_before_a_failure() {
    let space = space("history");
    ["a", "silent"].into_iter().for_each(|name| submit(&space, name));
    let client = client(&space, "a-worker-0", &audience(&space, "a"));
    let path = format!("/apis/{}", audience(&space, "a"));
    let send = |name: &str, value: &str| {
        let report = json!({"trainerStatus": {"metrics": [{"name": name, "value": value}]}});
        client.send("POST", &path, &report).unwrap();
    };
    space.report("a-worker-0", None);
    send("loss", "3");
    space.await_that("tfjobs/a", |job| job["status"]["trainerStatus"].is_object());
    for (name, value) in [("loss", "2"), ("loss", "nan"), ("accuracy", "0.5")] {
        send(name, value);
    }
    space.report("a-worker-0", Some(1));
    let job = space.await_state("tfjobs/a", "Failed ReplicaFailed");
    assert_eq!(
        job["status"]["earlierMetrics"],
        json!([{"name": "loss", "value": "nan"}])
    );

    let name = config_map_name("a", job["metadata"]["uid"].as_str().unwrap());
    let history = space.until("four points", || {
        let history: MetricHistory =
            serde_json::from_str(space.get(&format!("configmaps/{name}"))["data"][KEY].as_str()?).unwrap();
        (history.points.len() == 4).then_some(history)
    });
    let losses = Vec::from_iter(history.curve(0).map(|(_, values)| (values.mean, values.not_finite)));
    assert_eq!(losses, [(3., 0), (2., 0), (0., 1)]);
    space.await_names("configmaps", &format!("{name} kube-root-ca.crt"));
}
