//! Measures what one tenant's jobs can do to an operator that all tenants share.

use crate::stage::{Batch, NAMESPACE, Stage, collection_of, names};
use crate::statistics::{Figures, LAUNCH};
use crate::tally::Tally;
use jiff::Timestamp;
use serde_json::Value;
use std::time::{Duration, Instant};
use tfjob_api::labels::JOB_NAME;
use tfjob_e2e::api::path;
use tfjob_e2e::space::Space;
use tfjob_e2e::stall::Stall;
use tfjob_e2e::{eventually, in_parallel, jobs, kubelet};

const MEGABYTE: usize = 1_000_000;
const MODEL: &str = "the-model";
const DEADLINE_SECONDS: i64 = 3;

pub fn stuck(stage: &Stage, count: usize) -> Figures {
    let space = Space::new(&stage.shell, "stuck");
    let _stall = Stall::new(&space);
    in_parallel(&names("job", count), |name| {
        space.submit(&jobs::tfjob(name, "PS=1 Worker=4", ""))
    });
    let elsewhere = stage.launch_one("elsewhere", "PS=1 Worker=4");

    space.submit(&jobs::tfjob(
        "hurried",
        "Worker=1",
        &format!("runPolicy: {{activeDeadlineSeconds: {DEADLINE_SECONDS}}}"),
    ));
    let failed = space.await_state("tfjobs/hurried", "Failed DeadlineExceeded");
    let started: Timestamp = failed["status"]["startTime"].as_str().unwrap().parse().unwrap();
    let lateness = Timestamp::now().duration_since(started).as_secs_f64() - DEADLINE_SECONDS as f64;

    let says_why = |job: &&Value| {
        job["status"]["message"]
            .as_str()
            .is_some_and(|message| message.contains("webhook"))
    };
    eventually("every stuck job says why", || {
        space.list("tfjobs").values().filter(says_why).count() == count
    });
    vec![
        ("a launch elsewhere, s", elsewhere),
        ("a deadline's lateness, s", lateness),
        ("peak memory, MiB", stage.peak_mib().unwrap()),
    ]
}

pub fn failures(stage: &Stage, count: usize) -> Figures {
    let (kept, took) = kubelet::fail_together(&Space::new(&stage.shell, "failures"), count);
    vec![
        ("jobs that lost their cause or log", (count - kept) as f64),
        ("until all have failed, s", took.as_secs_f64()),
        ("peak memory, MiB", stage.peak_mib().unwrap()),
    ]
}

pub fn heavy(stage: &mut Stage, replicas: usize) -> Figures {
    let pods = Tally::of_names(&stage.api, "pods", &format!("{JOB_NAME}%3Dheavy"));
    let start = Instant::now();
    submit(
        stage,
        &jobs::padded(jobs::tfjob("heavy", &format!("Worker={replicas}"), ""), MEGABYTE),
    );
    pods.await_count(|pods| pods == replicas);
    let launch = start.elapsed().as_secs_f64();
    [vec![("until all pods exist, s", launch)], restart(stage)].concat()
}

pub fn verbose(stage: &mut Stage, count: usize) -> Figures {
    let job = |name: &str| jobs::with_variables(jobs::tfjob(name, "Worker=32", ""), 2000);
    let names = names("job", count);
    if stage.is_client() {
        let model = stage.batch_of(vec![job(MODEL)]);
        return time_pods(stage, count * 32, |stage| create_copies(stage, &model, &names));
    }
    stage.stop();
    in_parallel(&names, |name| submit(stage, &job(name)));
    time_pods(stage, count * 32, Stage::resume)
}

/// Measures time, CPU and memory from the call of `begin` until `count` pods exist besides the warm-up job's.
fn time_pods(stage: &mut Stage, count: usize, begin: impl FnOnce(&mut Stage)) -> Figures {
    let pods = Tally::of_names(&stage.api, "pods", "");
    let cpu = stage.cpu_used();
    let start = Instant::now();
    begin(stage);
    pods.await_count(|pods| pods > count);
    let mut figures = vec![(LAUNCH, start.elapsed().as_secs_f64())];
    figures.extend(stage.cpu_used_since(&cpu));
    figures.extend(stage.peak_mib().map(|peak| ("peak memory, MiB", peak)));
    figures
}

/// Creates the model's pods and Services under each job's name. Building all the copies first would take gigabytes.
fn create_copies(stage: &Stage, model: &Batch, names: &[String]) {
    let texts = Vec::from_iter(model.children.iter().map(Value::to_string));
    let copies = Vec::from_iter(names.iter().flat_map(|name| texts.iter().map(move |text| (name, text))));
    in_parallel(&copies, |(name, text)| {
        let child: Value = serde_json::from_str(&text.replace(MODEL, name)).unwrap();
        stage.api.write("POST", &collection_of(&child), &child);
    });
}

pub fn parked(stage: &mut Stage, count: usize) -> Figures {
    in_parallel(&names("job", count), |name| {
        submit(
            stage,
            &jobs::padded(jobs::tfjob(name, "Worker=1", "runPolicy: {suspend: true}"), MEGABYTE),
        )
    });
    Tally::of_jobs(&stage.api, "Suspended").await_count(|suspended| suspended == count);
    restart(stage)
}

fn submit(stage: &Stage, job: &Value) {
    stage.api.write("POST", &path(NAMESPACE, "tfjobs"), job);
}

/// Restarts the controller. Returns its peak memory before and after, and how long it then takes to start a job.
fn restart(stage: &mut Stage) -> Figures {
    stage.await_quiet(Duration::from_secs(3));
    let before = stage.peak_mib().unwrap();
    stage.stop();
    stage.resume();
    let seconds = stage.launch_one("new", "Worker=1");
    stage.await_quiet(Duration::from_secs(3));
    vec![
        ("peak memory, MiB", before),
        ("a launch after a restart, s", seconds),
        ("peak memory after it, MiB", stage.peak_mib().unwrap()),
    ]
}
