//! Asks the supervisors of a job's pods for stacks, through `exec` and so with the user's own rights.

use crate::cluster::{Cluster, FORBIDDEN, code, plain};
use crate::job::StoredJob;
use crate::screen;
use anyhow::{anyhow, ensure};
use futures::{Stream, StreamExt, TryStreamExt, stream};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{AttachParams, ListParams};
use std::time::Duration;
use tfjob_api::{Settings, Supervision};
use tfjob_stacks::{Comparison, Location, PodSample, PodStacks, Report, SampleReport};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Each of these takes a connection to the API server.
const PARALLEL: usize = 128;
/// How long a pod may take, beyond the time that it samples for.
const PATIENCE: Duration = Duration::from_secs(15);
const MAX_ANSWER_BYTES: u64 = 1 << 20;

/// A pod's supervised container.
struct Target {
    location: Location,
    container: String,
    is_running: bool,
}

/// The error of an answer completes a sentence about its pod.
type Answer = (Location, Result<Vec<u8>, String>);

pub async fn stacks(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Report> {
    let mut answers = std::pin::pin!(ask_all(cluster, targets(cluster, job).await?, Duration::ZERO));
    let mut comparison = Comparison::new(job.kind.profile().has_hosts());
    while let Some((location, json)) = answers.try_next().await? {
        comparison.add(&location, json.and_then(|json| PodStacks::from_json(&json)));
    }
    let report = comparison.finish();
    ensure!(!report.groups.is_empty(), "{}", report.summary());
    Ok(report)
}

pub async fn sample(cluster: &Cluster, job: &StoredJob, duration: Duration) -> anyhow::Result<SampleReport> {
    let targets = targets(cluster, job).await?;
    let (pods, rounds) = (
        screen::count(targets.len() as u64, "pod"),
        targets.len().div_ceil(PARALLEL),
    );
    screen::eprint(&format!(
        "Sampling {pods} for {} s.",
        duration.as_secs() * rounds as u64
    ));
    let answers = ask_all(cluster, targets, duration)
        .map_ok(|(location, json)| (location, json.and_then(|json| PodSample::from_json(&json))));
    Ok(SampleReport::new(
        job.kind.profile().has_hosts(),
        answers.try_collect().await?,
    ))
}

async fn targets(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Vec<Target>> {
    let params = ListParams::default().labels(&job.pod_selector());
    let mut pods = cluster.api::<Pod>().list(&params).await.map_err(plain)?.items;
    pods.retain(|pod| job.owns(pod));
    let is_running = |pod: &Pod| pod.status.as_ref().and_then(|status| status.phase.as_deref()) == Some("Running");
    ensure!(
        pods.iter().any(is_running),
        "no pod of {job} is running; the job is {}",
        job.status_line()
    );
    let supervisor = Supervision::binary();
    let targets = Vec::from_iter(pods.iter().filter_map(|pod| {
        let spec = pod.spec.as_ref()?;
        let mut containers = spec.containers.iter();
        let main = containers.find(|container| container.command.iter().flatten().any(|word| *word == supervisor))?;
        Some(Target {
            location: Location {
                pod: pod.metadata.name.as_deref()?.into(),
                node: spec.node_name.as_deref().unwrap_or_default().into(),
            },
            container: main.name.clone(),
            is_running: is_running(pod),
        })
    }));
    ensure!(
        !targets.is_empty(),
        "the pods of {job} have no supervisor to take stacks{}",
        why_unsupervised(job)
    );
    Ok(targets)
}

fn why_unsupervised(job: &StoredJob) -> String {
    let spec = job.spec().ok();
    match spec.and_then(|spec| Supervision::why_unavailable(&spec, &job.object, &Settings::default())) {
        Some(because) => format!(", because {because}"),
        None if job.object["spec"]["runPolicy"]["supervise"] == true => format!("; `kubectl describe {job}` says why"),
        None => {
            "; submit it again with `supervise: true` in its runPolicy, or for a script without --no-supervisor".into()
        }
    }
}

fn ask_all(cluster: &Cluster, targets: Vec<Target>, duration: Duration) -> impl Stream<Item = anyhow::Result<Answer>> {
    let answers = stream::iter(targets).map(move |target| async move {
        let json = match tokio::time::timeout(duration + PATIENCE, ask(cluster, &target, duration)).await {
            Ok(answer) => answer?,
            Err(_) => Err("it did not answer in time".into()),
        };
        Ok((target.location, json))
    });
    answers.buffer_unordered(PARALLEL)
}

/// The outer error is one that every pod would give.
async fn ask(cluster: &Cluster, target: &Target, duration: Duration) -> anyhow::Result<Result<Vec<u8>, String>> {
    if !target.is_running {
        return Ok(Err("it is not running".into()));
    }
    let command = [Supervision::binary(), "stacks".into(), duration.as_secs().to_string()];
    let params = AttachParams::default().container(&target.container);
    let mut process = match cluster.api::<Pod>().exec(&target.location.pod, command, &params).await {
        Ok(process) => process,
        Err(error) if code(&error) == Some(FORBIDDEN) => {
            let namespace = &cluster.namespace;
            return Err(anyhow!(
                "you have no permission to exec into pods in namespace {namespace}, which stacks need"
            ));
        }
        Err(error) => return Ok(Err(format!("exec failed: {}", plain(error)))),
    };
    let (json, errors) = tokio::join!(read_all(process.stdout()), read_all(process.stderr()));
    Ok(match (json.is_empty(), String::from_utf8_lossy(&errors).trim()) {
        (false, _) => Ok(json),
        (true, "") => Err("its supervisor gave no answer".into()),
        (true, error) => Err(format!("it said: {error}")),
    })
}

async fn read_all(stream: Option<impl AsyncRead + Unpin>) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        let _ = stream.take(MAX_ANSWER_BYTES).read_to_end(&mut bytes).await;
    }
    bytes
}
