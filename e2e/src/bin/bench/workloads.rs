//! The workloads that the benchmark measures.

use crate::contender::Contender;
use crate::kubelets::Fault;
use crate::stage::{Batch, NAMESPACE, Stage, WARM_UP, collection_of, names};
use crate::statistics::{CPU, Figures, LAUNCH, MEMORY, REQUESTS, median};
use crate::tally::Tally;
use crate::{kubelets, ports, recovery, reviews, supervisors, tenants};
use jiff::Timestamp;
use serde_json::json;
use std::time::{Duration, Instant};
use tfjob_api::labels::{JOB_NAME, REPLICA_TYPE};
use tfjob_e2e::api::path;
use tfjob_e2e::{in_parallel, jobs};

const FIVE_PODS: &str = "PS=1 Worker=4";
const ROLES: [&str; 5] = ["ps-0", "worker-0", "worker-1", "worker-2", "worker-3"];
/// The delay between one pod of a job and the next, as when their nodes pull images at different speeds.
const SPREAD: Duration = Duration::from_millis(1500);
/// A delay that is longer than the operator ever postpones a status.
const TRICKLE: Duration = Duration::from_secs(12);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Workload {
    /// 200 jobs of 1 PS and 4 workers, run to success and cleaned up
    Many,
    /// 200 such jobs, whose pods start and end 1.5 s apart
    Spread,
    /// 200 such jobs, whose pods start and end 12 s apart
    Trickle,
    /// From one failed worker until all 500 pods of its job have been made again
    Recovery,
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
    /// Those 2,000 jobs, with 200 in each of ten namespaces
    Teams,
    /// A cold start with 10,000 finished jobs and 10,000 live pods
    Cold,
    /// A 5-pod job, and a deadline, beside 100 jobs whose pod webhook never answers
    Stuck,
    /// One job of 250 replicas with a template of 1 MB, and then a restart
    Heavy,
    /// 64 jobs of 32 replicas with 2,000 variables each, waiting at the start
    Verbose,
    /// 260 suspended jobs of 1 MB, and then a restart
    Parked,
    /// 160 reviews of very large jobs at once
    Flood,
    /// 5-pod jobs beside 2,000 connections that send progress reports of 25 KB, with one pod's token
    Reports,
    /// 5-pod jobs beside 19,000 silent connections to the progress port
    Silent,
    /// 200 jobs of 8 workers fail together, and a log takes 0.1 s to read
    Failures,
    /// One trivial program on a real kubelet, and its crash
    Restart1,
    /// 16 trivial programs on a real kubelet, and the crash of one
    Restart16,
    /// 64 such programs
    Restart64,
    /// Two ranks of DistributedDataParallel on a real kubelet, and the crash of one
    RestartDdp,
    /// Those two ranks, and the eviction of one
    EvictDdp,
    /// 2,000 supervisors on loopback, and the crash of one program
    Supervisors,
    /// 2 GB of output through one supervisor
    Output,
}

impl Workload {
    /// Whether other operators run it too.
    pub fn is_compared(self) -> bool {
        matches!(
            self,
            Self::Many | Self::Spread | Self::Trickle | Self::Wide | Self::Crowded | Self::RestartDdp | Self::EvictDdp
        )
    }

    /// Whether it runs on a node, which needs root or sudo.
    pub fn has_kubelet(self) -> bool {
        matches!(
            self,
            Self::Restart1 | Self::Restart16 | Self::Restart64 | Self::RestartDdp | Self::EvictDdp
        )
    }

    /// Whether the clients run this workload too.
    pub fn has_yardstick(self) -> bool {
        matches!(
            self,
            Self::Many | Self::Wide | Self::Crowded | Self::Tenfold | Self::Teams | Self::Recovery | Self::Verbose
        )
    }

    /// Runs the workload once. `scale` multiplies the number of jobs, replicas or reviews of a tenant's workload.
    pub fn run(self, contender: &Contender, scale: f64) -> Figures {
        match self {
            Self::Restart1 => kubelets::trivial_programs(contender, 1),
            Self::Restart16 => kubelets::trivial_programs(contender, 16),
            Self::Restart64 => kubelets::trivial_programs(contender, 64),
            Self::RestartDdp => kubelets::ddp(contender, Fault::Crash),
            Self::EvictDdp => kubelets::ddp(contender, Fault::Eviction),
            Self::Output => supervisors::output(),
            _ => self.run_on_control_plane(contender, scale),
        }
    }

    fn run_on_control_plane(self, contender: &Contender, scale: f64) -> Figures {
        let scaled = |count: f64| (count * scale).ceil() as usize;
        let mut stage = Stage::new(contender);
        if !matches!(self, Self::Admission | Self::Flood) {
            stage.shell.install_crds();
            stage.start();
        }
        match self {
            Self::Many => whole_lives(&stage, 200, Duration::ZERO),
            Self::Spread => whole_lives(&stage, 200, SPREAD),
            Self::Trickle => whole_lives(&stage, 200, TRICKLE),
            Self::Recovery => recovery::restart(&stage),
            Self::Tenfold => whole_lives(&stage, 2000, Duration::ZERO),
            Self::Teams => {
                stage.add_teams(10);
                whole_lives(&stage, 2000, Duration::ZERO)
            }
            Self::Wide => wide(&stage),
            Self::Crowded => crowded(&stage),
            Self::Fair => fair(&stage),
            Self::Admission => reviews::usual(&stage),
            Self::Cold => cold(&mut stage),
            Self::Stuck => tenants::stuck(&stage, scaled(100.)),
            Self::Heavy => tenants::heavy(&mut stage, scaled(250.)),
            Self::Verbose => tenants::verbose(&mut stage, scaled(64.)),
            Self::Parked => tenants::parked(&mut stage, scaled(260.)),
            Self::Flood => reviews::flood(&stage, scaled(160.)),
            Self::Reports => ports::reports(&mut stage, scaled(2000.)),
            Self::Silent => ports::silent(&mut stage, scaled(19_000.)),
            Self::Failures => tenants::failures(&stage, scaled(200.)),
            Self::Supervisors => supervisors::restart(&mut stage, scaled(2000.)),
            Self::Restart1 | Self::Restart16 | Self::Restart64 | Self::RestartDdp | Self::EvictDdp | Self::Output => {
                unreachable!()
            }
        }
    }
}

/// Submits a batch, and returns the time and CPU used until its children exist. The warm-up job's pod is not counted.
fn launch_all(stage: &Stage, batch: &Batch) -> Figures {
    let before = stage.cpu_used();
    let seconds = stage.launch(batch, &format!("{JOB_NAME},{JOB_NAME}!%3D{WARM_UP}"));
    [vec![(LAUNCH, seconds)], stage.cpu_used_since(&before)].concat()
}

/// Stands in for the kubelets of the batch's pods whose names have one of these suffixes.
fn report(stage: &Stage, batch: &Batch, endings: &[&str], exit: Option<i32>) {
    let mut statuses = Vec::new();
    for pod in batch.children.iter().filter(|child| child["kind"] == "Pod") {
        let name = pod["metadata"]["name"].as_str().unwrap();
        if endings.iter().any(|ending| name.ends_with(ending)) {
            statuses.push(format!("{}/{name}/status", collection_of(pod)));
        }
    }
    in_parallel(&statuses, |status| {
        // Clean-up may have deleted the pod already.
        let _ = stage.api.send("PATCH", status, &jobs::pod_status(exit));
    });
}

fn run_all(stage: &Stage, batch: &Batch, count: usize) {
    report(stage, batch, &ROLES, None);
    Tally::of_jobs(&stage.api, "Running").await_count(|running| running >= count);
}

/// Writes the statuses of all these pods at once or, with a `gap`, of one pod of each job at a time.
fn report_each(stage: &Stage, batch: &Batch, pods: &[&str], exit: Option<i32>, gap: Duration) {
    if gap.is_zero() {
        return report(stage, batch, pods, exit);
    }
    for pod in pods {
        let next = Instant::now() + gap;
        report(stage, batch, &[pod], exit);
        std::thread::sleep(next.saturating_duration_since(Instant::now()));
    }
}

fn whole_lives(stage: &Stage, count: usize, gap: Duration) -> Figures {
    let batch = stage.batch(&names("job", count), FIVE_PODS);
    let requests = stage.requests().len();
    let cpu = stage.cpu_seconds();
    let start = Instant::now();
    let launch = launch_all(stage, &batch);
    let Some(cpu) = cpu else { return launch };
    let servers = Tally::of_names(&stage.api, "pods", &format!("{REPLICA_TYPE}%3Dps"));
    servers.await_count(|servers| servers == count);
    report_each(stage, &batch, &ROLES, None, gap);
    Tally::of_jobs(&stage.api, "Running").await_count(|running| running >= count);
    report_each(stage, &batch, &ROLES[1..], Some(0), gap);
    Tally::of_jobs(&stage.api, "Succeeded").await_count(|succeeded| succeeded == count);
    servers.await_count(|servers| servers == 0);
    let whole = start.elapsed().as_secs_f64();
    stage.await_quiet(Duration::from_secs(3));
    let sent = stage.requests().split_off(requests);
    let for_each_job = |part: &str| sent.iter().filter(|request| request.contains(part)).count() as f64 / count as f64;
    let life = vec![
        ("until cleaned up, s", whole),
        (REQUESTS, for_each_job("")),
        ("of those, events", for_each_job("events")),
        (
            "of those, status writes",
            for_each_job("patch tfjobs") + for_each_job("update tfjobs"),
        ),
        (CPU, stage.cpu_seconds().unwrap() - cpu),
        (MEMORY, stage.peak_mib().unwrap()),
    ];
    [launch, life].concat()
}

fn wide(stage: &Stage) -> Figures {
    let batch = stage.batch(&["wide".into()], "Worker=500");
    launch_all(stage, &batch)
}

/// Submits small jobs one at a time, and returns the median seconds until a job's pods and Services exist.
fn small_jobs(stage: &Stage, prefix: &str) -> f64 {
    let launch = |name: &String| {
        // Each job finds the cluster at rest, and a client's rate limit recovered.
        std::thread::sleep(Duration::from_millis(400));
        stage.launch_one(name, FIVE_PODS)
    };
    median(&mut Vec::from_iter(names(prefix, 11).iter().map(launch)))
}

fn crowded(stage: &Stage) -> Figures {
    small_jobs(stage, "alone");
    let alone = stage.peak_mib();
    let spec = jobs::pod_specs(&mut jobs::tfjob("any", "Worker=1", ""))
        .next()
        .unwrap()
        .take();
    in_parallel(&names("unrelated", 5000), |name| {
        stage.api.write(
            "POST",
            &path(NAMESPACE, "pods"),
            &json!({"metadata": {"name": name}, "spec": spec}),
        );
    });
    std::thread::sleep(Duration::from_secs(2));
    let launch = (LAUNCH, small_jobs(stage, "crowded"));
    let memory = alone
        .zip(stage.peak_mib())
        .map(|(alone, now)| [("peak memory before, MiB", alone), (MEMORY, now)]);
    [launch].into_iter().chain(memory.into_iter().flatten()).collect()
}

fn fair(stage: &Stage) -> Figures {
    let large = Tally::of_names(&stage.api, "pods", &format!("{JOB_NAME}%3Dlarge"));
    let small = stage.batch(&["small".into()], FIVE_PODS);
    stage.api.write(
        "POST",
        &path(NAMESPACE, "tfjobs"),
        &jobs::tfjob("large", "Worker=2000", ""),
    );
    large.await_count(|pods| pods >= 300);
    let start = Timestamp::now();
    let seconds = stage.launch(&small, &format!("{JOB_NAME}%3Dsmall"));
    large.await_count(|pods| pods == 2000);
    // The large job's pods make the server's watches lag, so the small job's pods exist before they are seen.
    let stored = stage.last_pod_created("small").duration_since(start).as_secs_f64();
    vec![
        (LAUNCH, seconds),
        ("until stored, s", stored),
        (MEMORY, stage.peak_mib().unwrap()),
    ]
}

fn cold(stage: &mut Stage) -> Figures {
    let jobs = path(NAMESPACE, "tfjobs");
    let live = stage.batch(&names("live", 2000), FIVE_PODS);
    launch_all(stage, &live);
    run_all(stage, &live, 2000);
    // The finished jobs are copies of one that really ran.
    let model = stage.batch(&["model".into()], FIVE_PODS);
    stage.launch(&model, &format!("{JOB_NAME}%3Dmodel"));
    report(stage, &model, &ROLES[1..], Some(0));
    stage.await_quiet(Duration::from_secs(11));
    stage.stop();
    let finished = stage.api.get(&format!("{jobs}/model"));
    assert_eq!(jobs::summary(&finished), "Succeeded Completed");
    in_parallel(&names("finished", 10_000), |name| {
        let mut copy = finished.clone();
        copy["metadata"] = json!({"name": name});
        stage.api.write("POST", &jobs, &copy);
        stage.api.write(
            "PATCH",
            &format!("{jobs}/{name}/status"),
            &json!({"status": finished["status"]}),
        );
    });

    let writes = |stage: &Stage| {
        stage
            .requests()
            .iter()
            .filter(|request| !request.starts_with("list") && !request.starts_with("get"))
            .count()
    };
    let before = writes(stage);
    stage.resume();
    stage.await_quiet(Duration::from_secs(10));
    let idle_writes = writes(stage) - before;
    vec![
        ("CPU to start, s", stage.cpu_seconds().unwrap()),
        ("writes when idle", idle_writes as f64),
        (LAUNCH, small_jobs(stage, "new")),
        (MEMORY, stage.peak_mib().unwrap()),
    ]
}
