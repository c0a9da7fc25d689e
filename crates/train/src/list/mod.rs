//! `kubectl train list`, and how other commands find their jobs.

mod abridged;
pub mod pages;
mod table;

pub use abridged::summary;

use crate::cli::{JobScope, Jobs, List};
use crate::cluster::{Cluster, FORBIDDEN, code, plain};
use crate::facts::{order::Order, summary::Summary};
use crate::job::{self, StoredJob};
use crate::resource_claims::Claims;
use crate::screen;
use futures::future::join_all;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use tfjob_api::{Kind, text};

pub async fn run(cluster: &Cluster, flags: List) -> anyhow::Result<()> {
    let read = |kind, text: &str| match flags.output {
        None => Ok((summary(kind, text)?, Value::Null)),
        Some(_) => whole(kind, text).map(|job| (Summary::of(&job), job.object)),
    };
    let mut jobs = fetch(cluster, &flags.jobs, read).await?;
    let now = job::now();
    if let Some(since) = flags.since {
        let time = now.saturating_sub_unsigned(since.as_secs());
        jobs.retain(|(job, _)| job.was_unfinished_at(time));
    }
    // The newest is printed next to the prompt.
    jobs.sort_by_cached_key(|(job, _)| (job.namespace.clone(), job.created, job.name.clone()));
    let order = flags.sort.as_deref().map(Order::new);
    if let Some(order) = &order {
        jobs.sort_by(|(one, _), (other, _)| order.compare(one, other, now));
    }
    let mut metrics = Vec::from_iter(flags.metric.iter().map(String::as_str));
    metrics.extend(
        order
            .and_then(|order| order.metric())
            .filter(|name| !metrics.contains(name)),
    );
    let (jobs, objects): (Vec<_>, Vec<_>) = jobs.into_iter().unzip();
    warn_of_unreported(&metrics, &jobs);

    if let Some(format) = flags.output {
        let mut list = json!({"apiVersion": "v1", "kind": "List"});
        list["items"] = objects.into();
        return screen::objects(&[list], format);
    }
    if jobs.is_empty() {
        let which = if flags.since.is_some() || flags.jobs.selector.is_some() {
            "such "
        } else {
            ""
        };
        screen::eprint(&format!("There are no {which}jobs in {}.", scope(cluster, &flags.jobs)));
        return Ok(());
    }
    let claims = Claims::read(cluster, jobs.iter().map(|job| &job.claimed)).await;
    Ok(table::print(&Vec::from_iter(&jobs), &flags, &metrics, &claims, now)?)
}

fn warn_of_unreported(wanted: &[&str], jobs: &[Summary]) {
    let reported = BTreeSet::from_iter(
        jobs.iter()
            .flat_map(|job| &job.metrics)
            .map(|metric| metric.name.as_str()),
    );
    for name in wanted
        .iter()
        .filter(|name| !jobs.is_empty() && jobs.iter().all(|job| job.metric(name).is_none()))
    {
        let advice = match text::closest(name, reported.iter().copied().chain(Order::COLUMNS)) {
            Some(meant) => format!("did you mean {meant}?"),
            None if reported.is_empty() => "they have reported no metrics at all".into(),
            None => format!("they have {}", screen::some_of(&Vec::from_iter(&reported), 20)),
        };
        screen::eprint(&format!("warning: none of these jobs has reported {name}; {advice}"));
    }
}

/// The jobs that the user has named, or chosen by their labels.
pub async fn chosen(cluster: &Cluster, jobs: &Jobs) -> anyhow::Result<Vec<StoredJob>> {
    let Some(selector) = &jobs.selector else {
        let mut found = Vec::new();
        for name in &jobs.names {
            found.push(cluster.find(name).await?);
        }
        return Ok(found);
    };
    let found = labelled(cluster, selector).await?;
    anyhow::ensure!(
        !found.is_empty(),
        "no job in namespace {} has the labels {selector}",
        cluster.namespace
    );
    Ok(found)
}

/// The oldest comes first.
pub async fn labelled(cluster: &Cluster, selector: &str) -> anyhow::Result<Vec<StoredJob>> {
    let scope = JobScope {
        selector: Some(selector.into()),
        ..JobScope::default()
    };
    let mut jobs = fetch(cluster, &scope, whole).await?;
    jobs.sort_by_cached_key(|job| (job.created(), job.name().to_owned()));
    Ok(jobs)
}

pub fn whole(kind: Kind, text: &str) -> serde_json::Result<StoredJob> {
    Ok(StoredJob::new(kind, serde_json::from_str(text)?))
}

pub fn scope(cluster: &Cluster, scope: &JobScope) -> String {
    if scope.all_namespaces {
        "all namespaces".into()
    } else {
        format!("namespace {}", cluster.namespace)
    }
}

/// Lists the jobs of every kind. Only what `read` makes of each job's JSON is held in memory.
pub async fn fetch<T>(
    cluster: &Cluster,
    wanted: &JobScope,
    read: impl Fn(Kind, &str) -> serde_json::Result<T>,
) -> anyhow::Result<Vec<T>> {
    let namespace = Some(cluster.namespace.as_str()).filter(|_| !wanted.all_namespaces);
    let of_kind = async |kind: &Kind| {
        let mut jobs = Vec::new();
        let collection = crate::cluster::collection(&kind.resource(), namespace);
        let take = |text: &str| read(*kind, text).map(|job| jobs.push(job));
        pages::read(&cluster.client, &collection, wanted.selector.as_deref(), take).await?;
        Ok(jobs)
    };
    let answers: Vec<kube::Result<_>> = join_all(cluster.kinds.iter().map(of_kind)).await;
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
        scope(cluster, wanted)
    );
    for kind in forbidden {
        screen::eprint(&format!("warning: you have no permission to list {kind}s"));
    }
    Ok(jobs)
}
