//! `kubectl train usage`.

use crate::cli;
use crate::cluster::Cluster;
use crate::facts::summary::shown_hours;
use crate::facts::usage::{self, Grouping, Usage};
use crate::resource_claims::Claims;
use crate::{job, list, screen};
use serde_json::json;

const TITLES: &str = "GPUS-HELD GPUS-IDLE GPUS-WANTED GPU-HOURS RUNNING WAITING JOBS";

pub async fn run(cluster: &Cluster, flags: cli::Usage) -> anyhow::Result<()> {
    let jobs = list::fetch(cluster, &flags.jobs, list::summary).await?;
    let claims = Claims::read(cluster, jobs.iter().map(|job| &job.claimed)).await;
    let (groups, mut total) = usage::sum(jobs.iter(), flags.by, &claims, job::now());
    total.name = "(total)".into();
    if let Some(format) = flags.output {
        return screen::objects(&[json!({"items": groups, "total": total})], format);
    }
    if jobs.is_empty() {
        screen::eprint(&format!("There are no jobs in {}.", list::scope(cluster, &flags.jobs)));
        return Ok(());
    }
    let first = match flags.by {
        Grouping::User => "USER",
        Grouping::Namespace => "NAMESPACE",
    };
    let rows = groups.iter().chain((groups.len() > 1).then_some(&total)).map(row);
    Ok(screen::table(
        [screen::titles(&format!("{first} {TITLES}"))].into_iter().chain(rows),
    )?)
}

fn row(usage: &Usage) -> Vec<String> {
    let mut cells = vec![usage.name.clone()];
    cells.extend([usage.gpus_held, usage.gpus_idle, usage.gpus_wanted].map(|count| count.to_string()));
    cells.push(shown_hours(usage.gpu_hours));
    cells.extend([usage.running_jobs, usage.waiting_jobs, usage.jobs].map(|count| count.to_string()));
    cells
}
