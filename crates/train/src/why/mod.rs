//! `kubectl train why` shows a job's state, faults, replicas and next steps on one screen.

mod advice;
mod time_spent;

pub use advice::missing_module;

use crate::cli::Format;
use crate::cluster::{Cluster, plain};
use crate::job::{StoredJob, seconds_since};
use crate::{evidence, screen, stacks};
use k8s_openapi::api::core::v1::Pod;
use kube::api::ListParams;
use std::collections::BTreeMap;
use tfjob_api::{labels, text};

const MAX_NODES: usize = 8;
const MAX_REPLICAS_IN_A_ROW: usize = 4;
const MAX_CAUSE: usize = 100;
const MAX_GROUPS: usize = 5;

pub async fn run(cluster: &Cluster, job: &StoredJob, format: Option<Format>) -> anyhow::Result<()> {
    if let Some(format) = format {
        return screen::objects(&[job.object["status"].clone()], format);
    }
    screen::print(&format!("{job} {}", job.status_line()))?;
    if let Some(progress) = progress(job) {
        screen::print(&progress)?;
    }
    if !job.status.history.is_empty() {
        screen::heading("Faults")?;
        screen::table(timeline(job))?;
    }
    kept_stacks(cluster, job).await?;
    screen::heading("Replicas")?;
    match cluster
        .api::<Pod>()
        .list(&ListParams::default().labels(&job.pod_selector()))
        .await
    {
        Ok(pods) => {
            screen::table(map(job, &pods.items))?;
            if let Some(note) = pods
                .iter()
                .filter(|pod| job.owns(pod))
                .find_map(crate::submit::note_from_preparation)
            {
                screen::print(note)?;
            }
        }
        Err(error) => screen::print(&format!("unknown: {}", plain(error)))?,
    }
    if let Some(line) = time_spent::describe(job) {
        screen::heading("Time")?;
        screen::print(&line)?;
    }
    screen::heading("Next")?;
    Ok(screen::print(&advice::of(job).join("\n"))?)
}

/// Prints the stacks of the present silence, or else of the latest fault if that was a hang.
async fn kept_stacks(cluster: &Cluster, job: &StoredJob) -> std::io::Result<()> {
    let of_silence = job.status.silence.as_ref().and_then(|silence| {
        let length = text::duration(seconds_since(silence.since.as_ref()?.0));
        Some((
            format!("Silent for {length}. Stacks when that was noticed"),
            silence.stacks.as_ref()?,
        ))
    });
    let of_hang = job.status.history.last().and_then(|fault| {
        Some((
            format!("Stacks when attempt {} hung", fault.attempt),
            fault.stacks.as_ref()?,
        ))
    });
    let Some((title, key)) = of_silence.or(of_hang) else {
        return Ok(());
    };
    screen::heading(&title)?;
    match evidence::stacks(cluster, job, key).await {
        Ok(report) => stacks::table(&report, MAX_GROUPS),
        Err(error) => screen::print(&format!("unknown: {error:#}")),
    }
}

fn progress(job: &StoredJob) -> Option<String> {
    let report = job.status.trainer_status.as_ref()?;
    let mut parts = Vec::from_iter(job.status.progress.clone());
    parts.extend(job.status.time_left.as_ref().map(|time| format!("{time} left")));
    parts.extend(
        report
            .metrics
            .iter()
            .take(4)
            .map(|metric| format!("{} {}", metric.name, metric.value)),
    );
    Some(format!("Progress: {}", parts.join(", ")))
}

fn replica<'a>(job: &StoredJob, pod: &'a str) -> &'a str {
    pod.strip_prefix(job.name()).unwrap_or(pod).trim_start_matches('-')
}

fn timeline(job: &StoredJob) -> Vec<Vec<String>> {
    let mut rows = vec![Vec::from_iter(
        "ATTEMPT WHEN REPLICA NODE EXIT COST CAUSE".split(' ').map(String::from),
    )];
    for fault in &job.status.history {
        // The rest of a hang's cause tells of the other ranks, which the stacks show better.
        let cause = fault.cause.split(", while ").next().filter(|_| fault.line.is_some());
        let cause = match (fault.reason.as_str(), cause.unwrap_or(&fault.cause)) {
            (reason, "") => reason.to_owned(),
            ("Error", cause) => cause.to_owned(),
            (reason, cause) => format!("{reason}: {cause}"),
        };
        let mut cause = if fault.line.is_some() {
            cause
        } else {
            text::head(&cause, MAX_CAUSE)
        };
        if let Some(pod) = &fault.killed_before_stopping {
            cause += &format!(" ({} was killed before it had stopped)", replica(job, pod));
        }
        rows.push(vec![
            fault.attempt.to_string(),
            fault.time.as_ref().map_or("-".into(), |time| {
                format!("{} ago", text::duration(seconds_since(time.0)))
            }),
            if fault.pod.is_empty() {
                "-"
            } else {
                replica(job, &fault.pod)
            }
            .into(),
            fault.node.clone().unwrap_or("-".into()),
            fault.exit_code.map_or("-".into(), |code| code.to_string()),
            if fault.charged { "charged" } else { "free" }.into(),
            cause,
        ]);
    }
    rows
}

/// A row for each node. Nodes with a replica that is neither Running nor Succeeded come first.
fn map(job: &StoredJob, pods: &[Pod]) -> Vec<Vec<String>> {
    let mut nodes = BTreeMap::<_, Vec<_>>::new();
    for pod in pods.iter().filter(|pod| job.owns(pod)) {
        let node = pod
            .spec
            .as_ref()
            .and_then(|spec| spec.node_name.as_deref())
            .unwrap_or("(no node)");
        let state = pod_state(job, pod);
        let is_well = ["Running", "Succeeded"].contains(&state.as_str());
        nodes.entry(node).or_default().push((
            is_well,
            format!(
                "{} {state}",
                replica(job, pod.metadata.name.as_deref().unwrap_or_default())
            ),
        ));
    }
    let mut nodes = Vec::from_iter(nodes);
    nodes.iter_mut().for_each(|(_, replicas)| replicas.sort());
    nodes.sort_by_key(|(_, replicas)| replicas.iter().all(|(is_well, _)| *is_well));
    let mut rows = Vec::new();
    for (node, replicas) in nodes.iter().take(MAX_NODES) {
        let mut shown = Vec::from_iter(
            replicas
                .iter()
                .take(MAX_REPLICAS_IN_A_ROW)
                .map(|(_, text)| text.clone()),
        );
        if replicas.len() > shown.len() {
            shown.push(format!("and {} more", replicas.len() - shown.len()));
        }
        rows.push(vec![node.to_string(), shown.join(", ")]);
    }
    match nodes.len() {
        0 => rows.push(vec!["no pods".into()]),
        count if count > MAX_NODES => rows.push(vec![format!("{} more nodes", count - MAX_NODES)]),
        _ => {}
    }
    if !job.status.avoided_nodes.is_empty() {
        rows.push(vec!["avoided".into(), job.status.avoided_nodes.join(", ")]);
    }
    rows
}

/// A supervisor keeps its pod running after the program has ended, so only the job's status may show the result.
fn result_of(job: &StoredJob, pod: &Pod) -> Option<&'static str> {
    let label = |key| pod.metadata.labels.as_ref()?.get(key);
    let (role, index) = (
        label(labels::REPLICA_TYPE)?,
        label(labels::REPLICA_INDEX)?.parse().ok()?,
    );
    let ledger = &job.status.ledger;
    [("Succeeded", &ledger.succeeded), ("Failed", &ledger.failed)]
        .into_iter()
        .find_map(|(result, replicas)| {
            let (_, indices) = replicas.iter().find(|(name, _)| name.eq_ignore_ascii_case(role))?;
            indices.0.contains(&index).then_some(result)
        })
}

fn pod_state(job: &StoredJob, pod: &Pod) -> String {
    if pod.metadata.deletion_timestamp.is_some() {
        return "Stopping".into();
    }
    if let Some(result) = result_of(job, pod) {
        return result.into();
    }
    let status = pod.status.clone().unwrap_or_default();
    let waiting = status
        .container_statuses
        .into_iter()
        .flatten()
        .find_map(|container| container.state?.waiting?.reason);
    waiting.or(status.phase).unwrap_or_default()
}
