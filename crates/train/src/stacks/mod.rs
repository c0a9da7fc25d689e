//! `kubectl train stacks` shows where a job's ranks are.

mod show;
mod take;

pub use show::table;

use crate::cli::Stacks;
use crate::cluster::Cluster;
use crate::job::StoredJob;
use crate::{evidence, screen};
use anyhow::Context;
use serde_json::{Value, json};
use tfjob_stacks::Report;

pub async fn run(cluster: &Cluster, job: &StoredJob, flags: Stacks) -> anyhow::Result<()> {
    let as_data = |mut report: Value, summary: String, format| {
        report["summary"] = summary.into();
        screen::objects(&[report], format)
    };
    if let Some(duration) = flags.sample {
        let report = take::sample(cluster, job, duration).await?;
        return match flags.output {
            Some(format) => as_data(json!(report), report.summary(), format),
            None => Ok(show::sample(&report)?),
        };
    }
    let report = if flags.attempt.is_some() || job.has_ended() {
        kept(cluster, job, flags.attempt).await?
    } else {
        take::stacks(cluster, job).await?
    };
    match flags.output {
        Some(format) => as_data(json!(report), report.summary(), format),
        None => Ok(show::report(&report, flags.all)?),
    }
}

/// Returns the stacks of this attempt's hang or silence, or else of the latest hang.
async fn kept(cluster: &Cluster, job: &StoredJob, wanted: Option<u32>) -> anyhow::Result<Report> {
    let silence = job.status.silence.as_ref().and_then(|silence| silence.stacks.as_ref());
    if let Some(key) = silence.filter(|_| wanted == Some(job.status.ledger.attempt())) {
        screen::eprint("The stacks that were kept when the job was found silent:");
        return evidence::stacks(cluster, job, key).await;
    }
    let history = job.status.history.iter();
    let hangs = Vec::from_iter(history.filter_map(|fault| Some((fault.attempt, fault.stacks.as_ref()?))));
    let found = hangs
        .iter()
        .rfind(|(attempt, _)| wanted.is_none_or(|wanted| wanted == *attempt));
    let (attempt, key) = found.with_context(|| {
        let attempts = Vec::from_iter(hangs.iter().map(|(attempt, _)| attempt.to_string())).join(", ");
        match wanted {
            Some(wanted) if !hangs.is_empty() => {
                format!("no stacks of attempt {wanted} have been kept; these attempts have some: {attempts}")
            }
            Some(_) => format!("no stacks of {job} have been kept; they are kept only when a supervised job hangs"),
            None => format!("{job} has ended, and no stacks of it have been kept"),
        }
    })?;
    screen::eprint(&format!("The stacks that were kept when attempt {attempt} hung:"));
    evidence::stacks(cluster, job, key).await
}
