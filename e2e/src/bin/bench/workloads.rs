//! What is measured.

use crate::Contender;
use crate::stage::{Batch, NAMESPACE, Stage, WARM_UP};
use crate::tally::Tally;
use jiff::Timestamp;
use serde_json::{Value, json};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use tfjob_api::labels::{JOB_NAME, REPLICA_TYPE};
use tfjob_e2e::api::{Api, path};
use tfjob_e2e::{in_parallel, jobs, local};

const FIVE_PODS: &str = "PS=1 Worker=4";
pub const LAUNCH: &str = "launch, s";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Workload {
    /// 200 jobs of 1 PS and 4 workers, run to success and cleaned up
    Many,
    /// One job of 500 workers
    Wide,
    /// A 5-pod job beside 5,000 unrelated pods
    Crowded,
    /// A 5-pod job while a 2,000-worker job launches
    Fair,
    /// Admission, 16 clients at once
    Admission,
    /// 2,000 jobs of 1 PS and 4 workers, run to success and cleaned up
    Tenfold,
    /// A cold start with 10,000 finished jobs and 10,000 live pods
    Cold,
}

pub type Figures = Vec<(&'static str, f64)>;

impl Workload {
    /// Whether other operators run it too.
    pub fn is_compared(self) -> bool {
        matches!(self, Self::Many | Self::Wide | Self::Crowded)
    }

    pub fn run(self, contender: &Contender) -> Figures {
        let mut stage = Stage::new(contender);
        if self != Self::Admission {
            stage.install_crds();
            stage.start();
        }
        match self {
            Self::Many => whole_lives(&stage, 200),
            Self::Tenfold => whole_lives(&stage, 2000),
            Self::Wide => wide(&stage),
            Self::Crowded => crowded(&stage),
            Self::Fair => fair(&stage),
            Self::Admission => admission(&stage),
            Self::Cold => cold(&mut stage),
        }
    }
}

fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}-{number}")).collect()
}

fn launch_one(stage: &Stage, name: &str, roles: &str) -> f64 {
    stage.launch(&stage.batch(&[name.into()], roles), &format!("{JOB_NAME}%3D{name}"))
}

/// Launches a batch, and returns how long that took. It passes over the one pod of the warm-up.
fn launch_all(stage: &Stage, batch: &Batch) -> f64 {
    stage.launch(batch, &format!("{JOB_NAME},{JOB_NAME}!%3D{WARM_UP}"))
}

/// Stands in for the kubelets of the batch's pods whose names contain `part`.
fn report(stage: &Stage, batch: &Batch, part: &str, exit: Option<i32>) {
    let pods = batch.children.iter().filter(|child| child["kind"] == "Pod");
    let pods =
        Vec::from_iter(pods.filter_map(|pod| pod["metadata"]["name"].as_str()).filter(|name| name.contains(part)));
    in_parallel(&pods, |pod| {
        // Clean-up may have taken it already.
        let _ = stage.api.send("PATCH", &format!("{}/{pod}/status", path(NAMESPACE, "pods")), &jobs::pod_status(exit));
    });
}

fn run_all(stage: &Stage, batch: &Batch, count: usize) {
    report(stage, batch, "", None);
    Tally::of_jobs(&stage.api, "Running").await_count(|running| running >= count);
}

fn whole_lives(stage: &Stage, count: usize) -> Figures {
    let (batch, requests) = (stage.batch(&names("job", count), FIVE_PODS), stage.requests().len());
    let (cpu, start) = (stage.cpu_seconds(), Instant::now());
    let launch = (LAUNCH, launch_all(stage, &batch));
    let Some(cpu) = cpu else { return vec![launch] };
    let servers = Tally::of_names(&stage.api, "pods", &format!("{REPLICA_TYPE}%3Dps"));
    servers.await_count(|servers| servers == count);
    run_all(stage, &batch, count);
    report(stage, &batch, "-worker-", Some(0));
    Tally::of_jobs(&stage.api, "Succeeded").await_count(|succeeded| succeeded == count);
    servers.await_count(|servers| servers == 0);
    let whole = start.elapsed().as_secs_f64();
    stage.await_quiet(Duration::from_secs(3));
    vec![
        launch,
        ("until cleaned up, s", whole),
        ("requests a job", (stage.requests().len() - requests) as f64 / count as f64),
        ("CPU, s", stage.cpu_seconds().unwrap() - cpu),
        ("peak memory, MiB", stage.peak_mib().unwrap()),
    ]
}

fn wide(stage: &Stage) -> Figures {
    let batch = stage.batch(&["wide".into()], "Worker=500");
    let used = || {
        let mut cpu = vec![
            ("API server CPU, s", stage.cpu_seconds_of("apiserver")),
            ("controller manager CPU, s", stage.cpu_seconds_of("controller-manager")),
        ];
        cpu.extend(stage.cpu_seconds().map(|seconds| ("CPU, s", seconds)));
        cpu
    };
    let (before, launch, after) = (used(), launch_all(stage, &batch), used());
    let spent = before.into_iter().zip(after).map(|((figure, before), (_, after))| (figure, after - before));
    [(LAUNCH, launch)].into_iter().chain(spent).collect()
}

/// The median of some small jobs, one at a time.
fn small_jobs(stage: &Stage, prefix: &str) -> f64 {
    let launch = |name: &String| {
        // Each job finds the cluster at rest, and a client's rate limit recovered.
        std::thread::sleep(Duration::from_millis(400));
        launch_one(stage, name, FIVE_PODS)
    };
    crate::report::median(&mut Vec::from_iter(names(prefix, 11).iter().map(launch)))
}

fn crowded(stage: &Stage) -> Figures {
    small_jobs(stage, "alone");
    let alone = stage.peak_mib();
    let spec = jobs::pod_specs(&mut jobs::tfjob("any", "Worker=1", "")).next().unwrap().take();
    in_parallel(&names("unrelated", 5000), |name| {
        stage.api.write("POST", &path(NAMESPACE, "pods"), &json!({"metadata": {"name": name}, "spec": spec}));
    });
    std::thread::sleep(Duration::from_secs(2));
    let launch = (LAUNCH, small_jobs(stage, "crowded"));
    let memory =
        alone.zip(stage.peak_mib()).map(|(alone, now)| [("peak memory before, MiB", alone), ("peak memory, MiB", now)]);
    [launch].into_iter().chain(memory.into_iter().flatten()).collect()
}

fn fair(stage: &Stage) -> Figures {
    let (large, small) = (
        Tally::of_names(&stage.api, "pods", &format!("{JOB_NAME}%3Dlarge")),
        stage.batch(&["small".into()], FIVE_PODS),
    );
    stage.api.write("POST", &path(NAMESPACE, "tfjobs"), &jobs::tfjob("large", "Worker=2000", ""));
    large.await_count(|pods| pods >= 300);
    let (start, seconds) = (Timestamp::now(), stage.launch(&small, &format!("{JOB_NAME}%3Dsmall")));
    large.await_count(|pods| pods == 2000);
    // The large job's pods make the server's watches lag, so the small job's exist some time before they are seen.
    let stored = stage.last_pod_created("small").duration_since(start).as_secs_f64();
    vec![(LAUNCH, seconds), ("until stored, s", stored), ("peak memory, MiB", stage.peak_mib().unwrap())]
}

fn cold(stage: &mut Stage) -> Figures {
    let (jobs, live) = (path(NAMESPACE, "tfjobs"), stage.batch(&names("live", 2000), FIVE_PODS));
    launch_all(stage, &live);
    run_all(stage, &live, 2000);
    // The finished jobs are copies of one that really ran.
    let model = stage.batch(&["model".into()], FIVE_PODS);
    stage.launch(&model, &format!("{JOB_NAME}%3Dmodel"));
    report(stage, &model, "-worker-", Some(0));
    stage.await_quiet(Duration::from_secs(11));
    stage.stop();
    let finished = stage.api.get(&format!("{jobs}/model"));
    assert_eq!(jobs::summary(&finished), "Succeeded Completed");
    in_parallel(&names("finished", 10_000), |name| {
        let mut copy = finished.clone();
        copy["metadata"] = json!({"name": name});
        stage.api.write("POST", &jobs, &copy);
        stage.api.write("PATCH", &format!("{jobs}/{name}/status"), &json!({"status": finished["status"]}));
    });

    let writes =
        |stage: &Stage| stage.requests().iter().filter(|verb| !["list", "get"].contains(&verb.as_str())).count();
    let before = writes(stage);
    stage.resume();
    stage.await_quiet(Duration::from_secs(10));
    let idle_writes = writes(stage) - before;
    vec![
        ("CPU to start, s", stage.cpu_seconds().unwrap()),
        ("writes when idle", idle_writes as f64),
        (LAUNCH, small_jobs(stage, "new")),
        ("peak memory, MiB", stage.peak_mib().unwrap()),
    ]
}

/// Calls the webhook as the API server does, and times each review from both sides.
fn admission(stage: &Stage) -> Figures {
    let port = local::free_port();
    local::install(&stage.shell, "tfjob", "", port);
    let webhook = local::Component::webhook(&stage.shell, "tfjob", port);
    webhook.await_ready();
    let bundle =
        stage.api.get("/api/v1/namespaces/tfjob-system/secrets/tfjob-operator-webhook")["data"]["ca.crt"].take();
    let cluster = json!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": bundle, "tls-server-name": "tfjob-operator-webhook.tfjob-system.svc"});
    let config = json!({"current-context": "w", "clusters": [{"name": "w", "cluster": cluster}], "contexts": [{"name": "w", "context": {"cluster": "w"}}]});
    let file = stage.shell.state.join("direct.kubeconfig");
    std::fs::write(&file, config.to_string()).unwrap();

    let job: Value =
        jobs::yaml(stage.shell.run("cat docs/examples/parameter-server.yaml").split("\n---\n").next().unwrap());
    let review = json!({"request": {"uid": "1", "kind": {"version": "v1", "kind": "TFJob"}, "object": job}});
    let (client, times) = (Api::from_kubeconfig(&file), Mutex::new(Vec::new()));
    in_parallel(&["/mutate", "/validate"].repeat(10_000), |hook| {
        let start = Instant::now();
        assert!(client.send("POST", hook, &review).unwrap().contains(r#""allowed":true"#));
        times.lock().unwrap().push(start.elapsed().as_secs_f64() * 1000.);
    });
    let mut times = times.into_inner().unwrap();
    vec![
        ("median at the client, ms", crate::report::median(&mut times)),
        ("p99 at the client, ms", times[times.len() * 99 / 100]),
        ("p99 in the webhook, at most, ms", p99_bucket(&webhook.metrics(), times.len()) * 1000.),
    ]
}

/// The least bound in the webhook's own histogram that 99 in 100 reviews stayed under.
fn p99_bucket(metrics: &str, reviews: usize) -> f64 {
    let buckets = metrics.lines().filter_map(|line| {
        let labels = line.strip_prefix("tfjob_operator_admission_duration_seconds_bucket")?;
        let (bound, count) = labels.split_once("le=\"")?.1.split_once("\"} ")?;
        Some((bound.parse::<f64>().ok()?, count.parse::<usize>().ok()?))
    });
    let buckets = Vec::from_iter(buckets);
    let within = |bound| buckets.iter().filter(|bucket| bucket.0 == bound).map(|bucket| bucket.1).sum::<usize>();
    buckets.iter().map(|bucket| bucket.0).find(|bound| within(*bound) * 100 >= reviews * 99).unwrap()
}
