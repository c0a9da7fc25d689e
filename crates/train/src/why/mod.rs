//! `kubectl train why` shows a job's state, faults, loss, replicas and next steps on one screen.

mod chart;

use crate::cli::Format;
use crate::cluster::{Cluster, plain};
use crate::facts::replicas::{self, PodFacts};
use crate::facts::{advice, curves, faults, summary, time_spent};
use crate::job::StoredJob;
use crate::{evidence, screen, stacks};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use std::io;
use tfjob_api::{metric_history, text};

const MAX_NODES: usize = 8;
const MAX_REPLICAS_IN_A_ROW: usize = 4;
const MAX_CAUSE: usize = 100;
const MAX_GROUPS: usize = 5;
const MAX_METRICS: usize = 4;

pub async fn run(cluster: &Cluster, job: &StoredJob, format: Option<Format>) -> anyhow::Result<()> {
    if let Some(format) = format {
        return screen::objects(&[job.object["status"].clone()], format);
    }
    screen::print(&format!("{job} {}", job.status_line()))?;
    if job.status.trainer_status.is_some() {
        screen::print(&progress(job))?;
        loss(cluster, job).await?;
    }
    if !job.status.history.is_empty() {
        screen::heading("Faults")?;
        screen::table(timeline(job))?;
    }
    if let Some(kept) = faults::kept_stacks(job).iter().find(|kept| kept.is_current) {
        screen::heading(&kept.title)?;
        match evidence::stacks(cluster, job, kept.key).await {
            Ok(report) => stacks::table(&report, MAX_GROUPS)?,
            Err(error) => screen::print(&format!("unknown: {error:#}"))?,
        }
    }
    screen::heading("Replicas")?;
    let params = ListParams::default().labels(&job.pod_selector());
    match cluster.api::<Pod>().list(&params).await {
        Ok(pods) => {
            let pods = Vec::from_iter(pods.into_iter().map(PodFacts::of));
            screen::table(map(job, &pods))?;
            if let Some(note) = replicas::note(job, pods.iter()) {
                screen::print(note)?;
            }
        }
        Err(error) => screen::print(&format!("unknown: {}", plain(error)))?,
    }
    if !job.status.avoided_nodes.is_empty() && !job.has_ended() {
        let nodes = job.status.avoided_nodes.join(", ");
        screen::print(&format!("New pods avoid {nodes} if they can."))?;
    }
    if let Some(spent) = time_spent::of(job) {
        screen::heading("Time")?;
        let phases = spent.phases.map(|phase| format!("{} {}", phase.name, phase.length));
        screen::print(&format!("{}\n{}", phases.join(", "), spent.note.unwrap_or_default()))?;
    }
    screen::heading("Next")?;
    Ok(screen::print(&crate::hints::complete(&advice::of(job).join("\n")))?)
}

fn progress(job: &StoredJob) -> String {
    let mut parts = Vec::from_iter(job.status.progress.clone());
    parts.extend(job.status.time_left.as_ref().map(|time| format!("{time} left")));
    let mut metrics = Vec::from_iter(job.status.last_metrics().cloned());
    let divergence = summary::divergence(&metrics);
    metrics.sort_by_key(|metric| metric_history::importance(&metric.name));
    let shown = metrics.iter().take(MAX_METRICS);
    parts.extend(shown.map(|metric| format!("{} {}", metric.name, summary::shown_value(metric))));
    let remark = divergence.map(|remark| format!("The training has {remark}."));
    format!("Progress: {}\n{}", parts.join(", "), remark.unwrap_or_default())
}

/// Draws the loss, or else the first metric, and remarks on any metric that has been NaN.
async fn loss(cluster: &Cluster, job: &StoredJob) -> io::Result<()> {
    let curves = match curves::read(cluster, job).await {
        Ok(curves) => curves,
        Err(error) => return screen::print(&format!("The history of its metrics is unknown: {error:#}")),
    };
    if let Some((name, chart)) = curves.iter().find_map(|curve| Some((&curve.name, chart::draw(curve)?))) {
        screen::heading(&format!("The curve of {}", text::head(name, MAX_CAUSE)))?;
        screen::print(&chart)?;
    }
    let remarks = curves.iter().filter_map(|curve| curve.remark.as_deref());
    remarks.take(MAX_METRICS).try_for_each(screen::print)
}

fn timeline(job: &StoredJob) -> Vec<Vec<String>> {
    let titles = ["ATTEMPT", "WHEN", "REPLICA", "NODE", "EXIT", "USES A RETRY", "CAUSE"];
    let mut rows = vec![titles.map(String::from).into()];
    for fault in faults::of(job) {
        let mut cause = if fault.names_line {
            fault.cause
        } else {
            text::head(&fault.cause, MAX_CAUSE)
        };
        if let Some(replica) = fault.killed {
            cause += &format!(" ({replica} was killed before it had stopped)");
        }
        rows.push(vec![
            fault.attempt.to_string(),
            screen::or_dash(fault.when),
            screen::or_dash(fault.replica),
            screen::or_dash(fault.node),
            screen::or_dash(fault.exit_code),
            fault.uses_retry.into(),
            cause,
        ]);
    }
    rows
}

/// A row for each node.
fn map(job: &StoredJob, pods: &[PodFacts]) -> Vec<Vec<String>> {
    let nodes = replicas::map(job, pods.iter());
    let mut rows = Vec::new();
    for node in nodes.iter().take(MAX_NODES) {
        let replicas = node
            .replicas
            .iter()
            .map(|replica| format!("{} {}", replica.name, replica.state));
        let shown = screen::some_of(&Vec::from_iter(replicas), MAX_REPLICAS_IN_A_ROW);
        rows.push(vec![node.name.into(), shown]);
    }
    match nodes.len() {
        0 => rows.push(vec!["no pods".into()]),
        count if count > MAX_NODES => rows.push(vec![format!("{} more nodes", count - MAX_NODES)]),
        _ => {}
    }
    rows
}
