//! Measures the webhook, by calling it as the API server does.

use crate::stage::Stage;
use crate::statistics::{Figures, median};
use serde_json::{Value, json};
use std::sync::Mutex;
use std::time::Instant;
use tfjob_e2e::api::Api;
use tfjob_e2e::{in_parallel, jobs, local};

/// The chart's memory limit for the webhook.
const MEMORY_CAP: usize = 256 << 20;

fn start_webhook(stage: &Stage) -> (local::Component, Api) {
    let port = local::reserve_port();
    local::install(&stage.shell, "tfjob", "", port);
    let webhook = local::Component::webhook(&stage.shell, "tfjob", port);
    webhook.await_ready();
    stage.shell.run(&format!(
        "prlimit --pid {} --data={MEMORY_CAP}",
        webhook.process.child.id()
    ));
    let bundle = stage
        .api
        .get("/api/v1/namespaces/tfjob-system/secrets/tfjob-operator-webhook")["data"]["ca.crt"]
        .take();
    (
        webhook,
        Api::direct(port, "tfjob-operator-webhook.tfjob-system.svc", &bundle, "none"),
    )
}

/// Sends `count` large reviews at once. Each is of an update, and so holds its job twice.
/// Half of the jobs have one long string, and the others also have many JSON values.
pub fn flood(stage: &Stage, count: usize) -> Figures {
    let (webhook, client) = start_webhook(stage);
    let long = jobs::padded(jobs::tfjob("a", "Worker=1", ""), 1_100_000);
    let dense = jobs::with_variables(jobs::padded(jobs::tfjob("a", "Worker=1", ""), 600_000), 16_000);
    let reviews = [long, dense].map(|job| {
        let edited = jobs::merged(job.clone(), &json!({"spec": {"runPolicy": {"suspend": true}}}));
        json!({"request": {"uid": "1", "kind": {"version": "v1", "kind": "TFJob"}, "object": edited, "oldObject": job}})
    });
    let start = Instant::now();
    std::thread::scope(|scope| {
        for review in reviews.iter().cycle().take(count) {
            scope.spawn(|| {
                assert!(
                    client
                        .send("POST", "/validate", review)
                        .unwrap()
                        .contains(r#""allowed":true"#)
                )
            });
        }
    });
    vec![
        ("until all are answered, s", start.elapsed().as_secs_f64()),
        ("peak memory, MiB", webhook.process.peak_mib()),
    ]
}

/// Times the reviews of an ordinary job, both at the client and in the webhook.
pub fn usual(stage: &Stage) -> Figures {
    let (webhook, client) = start_webhook(stage);

    let job: Value = jobs::yaml(
        stage
            .shell
            .run("cat docs/examples/parameter-server.yaml")
            .split("\n---\n")
            .next()
            .unwrap(),
    );
    let review = json!({"request": {"uid": "1", "kind": {"version": "v1", "kind": "TFJob"}, "object": job}});
    let times = Mutex::new(Vec::new());
    in_parallel(&["/mutate", "/validate"].repeat(10_000), |hook| {
        let start = Instant::now();
        assert!(
            client
                .send("POST", hook, &review)
                .unwrap()
                .contains(r#""allowed":true"#)
        );
        times.lock().unwrap().push(start.elapsed().as_secs_f64() * 1000.);
    });
    let mut times = times.into_inner().unwrap();
    vec![
        ("median at the client, ms", median(&mut times)),
        ("p99 at the client, ms", times[times.len() * 99 / 100]),
        (
            "p99 in the webhook, at most, ms",
            p99_bucket(&webhook.metrics(), times.len()) * 1000.,
        ),
    ]
}

/// The lowest bucket bound in the webhook's own histogram that 99% of the reviews stayed under.
fn p99_bucket(metrics: &str, reviews: usize) -> f64 {
    let buckets = metrics.lines().filter_map(|line| {
        let labels = line.strip_prefix("tfjob_operator_admission_duration_seconds_bucket")?;
        let (bound, count) = labels.split_once("le=\"")?.1.split_once("\"} ")?;
        Some((bound.parse::<f64>().ok()?, count.parse::<usize>().ok()?))
    });
    let buckets = Vec::from_iter(buckets);
    let within = |bound| {
        buckets
            .iter()
            .filter(|bucket| bucket.0 == bound)
            .map(|bucket| bucket.1)
            .sum::<usize>()
    };
    buckets
        .iter()
        .map(|bucket| bucket.0)
        .find(|bound| within(*bound) * 100 >= reviews * 99)
        .unwrap()
}
