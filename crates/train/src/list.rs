//! `kubectl train list`.

use crate::claims::Claims;
use crate::cli::List;
use crate::cluster::{Cluster, FORBIDDEN, code, plain};
use crate::job::StoredJob;
use crate::screen;
use futures::future::join_all;
use kube::api::{Api, ListParams};
use serde_json::json;
use tfjob_api::{Kind, text};

const PAGE: u32 = 250;

pub async fn run(cluster: &Cluster, flags: List) -> anyhow::Result<()> {
    let jobs = fetch(cluster, &flags).await?;
    if let Some(format) = flags.output {
        let items = Vec::from_iter(jobs.into_iter().map(|job| job.object));
        return screen::objects(&[json!({"apiVersion": "v1", "kind": "List", "items": items})], format);
    }
    if jobs.is_empty() {
        screen::eprint(&format!("There are no jobs in {}.", scope(cluster, &flags)));
        return Ok(());
    }
    let claims = Claims::read(cluster, &jobs).await;
    let titles = "NAMESPACE NAME KIND STATE READY GPUS PROGRESS LEFT RESTARTS AGE REASON".split(' ');
    let rows = [Vec::from_iter(titles.map(String::from))]
        .into_iter()
        .chain(jobs.iter().map(|job| row(job, &claims)));
    Ok(screen::table(
        rows.map(|mut row| row.split_off(usize::from(!flags.all_namespaces))),
    )?)
}

fn scope(cluster: &Cluster, flags: &List) -> String {
    if flags.all_namespaces {
        "all namespaces".into()
    } else {
        format!("namespace {}", cluster.namespace)
    }
}

/// Lists the jobs, by namespace and then oldest first, so that the newest is printed next to the prompt.
pub async fn fetch(cluster: &Cluster, flags: &List) -> anyhow::Result<Vec<StoredJob>> {
    let answers = join_all(cluster.kinds.iter().map(|kind| of_kind(cluster, *kind, flags))).await;
    let mut jobs = Vec::new();
    let mut forbidden = Vec::new();
    for (kind, answer) in cluster.kinds.iter().zip(answers) {
        match answer {
            Ok(found) => jobs.extend(found),
            Err(error) if code(&error) == Some(FORBIDDEN) => forbidden.push(kind),
            Err(error) => return Err(plain(error)),
        }
    }
    anyhow::ensure!(
        forbidden.len() < cluster.kinds.len(),
        "you have no permission to list jobs in {}",
        scope(cluster, flags)
    );
    for kind in forbidden {
        screen::eprint(&format!("warning: you have no permission to list {kind}s"));
    }
    jobs.sort_by_cached_key(|job| (job.namespace().to_owned(), -job.age_seconds(), job.name().to_owned()));
    Ok(jobs)
}

async fn of_kind(cluster: &Cluster, kind: Kind, flags: &List) -> kube::Result<Vec<StoredJob>> {
    let api = if flags.all_namespaces {
        Api::all_with(cluster.client.clone(), &kind.resource())
    } else {
        cluster.jobs(kind)
    };
    let mut params = ListParams {
        label_selector: flags.selector.clone(),
        ..ListParams::default().limit(PAGE)
    };
    let mut jobs = Vec::new();
    loop {
        let page = api.list(&params).await?;
        jobs.extend(page.items.into_iter().map(|object| StoredJob::new(kind, json!(object))));
        params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
        if params.continue_token.is_none() {
            return Ok(jobs);
        }
    }
}

fn row(job: &StoredJob, claims: &Claims) -> Vec<String> {
    let status = &job.status;
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    vec![
        job.namespace().into(),
        job.name().into(),
        job.kind.to_string(),
        job.state().into(),
        or_dash(status.ready.clone()),
        or_dash(
            job.gpus()
                .zip(claims.gpus_of(job))
                .map(|(own, claimed)| own.saturating_add(claimed).to_string()),
        ),
        or_dash(status.progress.clone()),
        or_dash(status.time_left.clone()),
        status.restarts.unwrap_or(0).to_string(),
        text::duration(job.age_seconds()),
        status.reason.clone().map(String::from).unwrap_or_default(),
    ]
}
