//! The data of the views that cover many jobs. The plugin filters and sorts, so that the page holds only what it shows.

use super::mirror::{Snapshot, Source};
use super::problem::{Answer, Problem};
use super::{App, Shared};
use crate::facts::arguments;
use crate::facts::order::Order;
use crate::facts::summary::{Summary, shown_hours, shown_value};
use crate::facts::usage::{self, Grouping};
use crate::resource_claims::Claims;
use crate::{job, list};
use axum::Json;
use axum::extract::{Query, State};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use tfjob_api::{Kind, metric_history, text};

/// Stands for every namespace in a request.
const EVERYWHERE: &str = "*";
const PAGE: usize = 100;
const MAX_CHOICES: usize = 200;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Filters {
    namespace: String,
    search: String,
    state: String,
    user: String,
    /// Seconds, as in `list --since`.
    since: Option<u32>,
    sort: String,
    metric: Option<String>,
    page: usize,
    by: Grouping,
}

impl App {
    /// The jobs of every kind that the user may list, newest first.
    pub(super) async fn summaries(&self, namespace: &str) -> Result<Snapshot<Summary>, Problem> {
        let namespace = match namespace {
            EVERYWHERE => None,
            name => Some(self.cluster_in(name)?.namespace),
        };
        let of_kind = |&kind: &Kind| {
            let source = Source {
                resource: kind.resource(),
                namespace: namespace.clone(),
                selector: None,
            };
            self.jobs.snapshot(source, move |text: &str| list::summary(kind, text))
        };
        let mut all = Snapshot {
            objects: Vec::new(),
            problem: None,
        };
        let mut forbidden = Vec::new();
        for (kind, snapshot) in self
            .cluster
            .kinds
            .iter()
            .zip(join_all(self.cluster.kinds.iter().map(of_kind)).await)
        {
            match snapshot {
                Ok(snapshot) => {
                    all.objects.extend(snapshot.objects);
                    all.problem = all.problem.or(snapshot.problem);
                }
                Err(Problem::Forbidden(_) | Problem::Missing(_)) => forbidden.push(format!("{kind}s")),
                Err(problem) => return Err(problem),
            }
        }
        let refusal = |what: &str| {
            let place = namespace
                .as_ref()
                .map_or("all namespaces".into(), |name| format!("namespace {name}"));
            Problem::Forbidden(format!("You have no permission to list {what} in {place}."))
        };
        if forbidden.len() == self.cluster.kinds.len() {
            return Err(refusal("jobs"));
        }
        all.problem = all
            .problem
            .or((!forbidden.is_empty()).then(|| refusal(&forbidden.join(", "))));
        let newest_first = |one: &Summary, other: &Summary| {
            (Reverse(one.created), &one.name, &one.namespace).cmp(&(
                Reverse(other.created),
                &other.name,
                &other.namespace,
            ))
        };
        all.objects.sort_by(|one, other| newest_first(one, other));
        Ok(all)
    }

    pub(super) async fn rows(&self, jobs: &[&Summary], metric: Option<&str>) -> Vec<Value> {
        let claims = Claims::read(&self.cluster, jobs.iter().map(|job| &job.claimed)).await;
        let now = job::now();
        let row = |job: &&Summary| {
            json!({
                "id": id(job),
                "namespace": job.namespace,
                "name": job.name,
                "kind": job.kind.to_string(),
                "user": job.user,
                "sweep": job.sweep,
                "state": job.state,
                "reason": job.reason,
                "cause": job.cause,
                "isWaiting": usage::is_waiting(job),
                "ready": job.ready,
                "progress": job.progress,
                "timeLeft": job.time_left,
                "restarts": job.restarts,
                "gpus": job.gpus(&claims),
                "held": job.held(),
                "idle": usage::idle(job),
                "gpuHours": job.gpu_hours(now).map(shown_hours),
                "age": text::duration((now - job.created).max(0)),
                "duration": job.duration(now).map(text::duration),
                "metric": metric.and_then(|name| job.metric(name)).map(shown_value),
            })
        };
        jobs.iter().map(row).collect()
    }
}

/// How the page names a job: `NAMESPACE/KIND/NAME`.
pub fn id(job: &Summary) -> String {
    format!(
        "{}/{}/{}",
        job.namespace,
        job.kind.profile().kind.to_lowercase(),
        job.name
    )
}

/// The four states that the page filters by.
fn state_group(job: &Summary) -> &'static str {
    match job.has_ended {
        true => job.state,
        false if job.is_training => "Running",
        false => "Waiting",
    }
}

impl Filters {
    /// Applies every filter but that of the state, whose counts the page shows.
    fn admit(&self, job: &Summary, words: &[String], now: i64) -> bool {
        let has_words = || {
            let others = [&job.user, &job.reason, &job.cause].map(|text| text.as_deref().unwrap_or_default());
            let text = format!("{} {} {}", id(job), job.state, others.join(" ")).to_lowercase();
            words.iter().all(|word| text.contains(word) || job.arguments.has(word))
        };
        (self.user.is_empty() || job.user.as_ref() == Some(&self.user))
            && self
                .since
                .is_none_or(|seconds| job.was_unfinished_at(now - i64::from(seconds)))
            && (words.is_empty() || has_words())
    }
}

fn choices<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    BTreeSet::from_iter(names).into_iter().take(MAX_CHOICES).collect()
}

/// The metrics that these jobs have reported, with the losses first.
pub fn metric_names<'a>(jobs: &[&'a Summary]) -> Vec<&'a String> {
    let names = jobs.iter().flat_map(|job| &job.metrics).map(|metric| &metric.name);
    let mut names = Vec::from_iter(BTreeSet::from_iter(
        names.filter(|name| !metric_history::is_counter(name)),
    ));
    names.sort_by_key(|name| metric_history::importance(name));
    names.truncate(MAX_CHOICES);
    names
}

pub async fn table(State(app): Shared, Query(filters): Query<Filters>) -> Answer {
    let Snapshot { objects, problem } = app.summaries(&filters.namespace).await?;
    let all = Vec::from_iter(objects.iter().map(|job| &**job));
    let now = job::now();
    let words = Vec::from_iter(filters.search.split_whitespace().map(str::to_lowercase));
    let mut jobs = Vec::from_iter(all.iter().copied().filter(|job| filters.admit(job, &words, now)));
    let mut counts = BTreeMap::<_, usize>::new();
    jobs.iter()
        .for_each(|job| *counts.entry(state_group(job)).or_default() += 1);
    jobs.retain(|job| filters.state.is_empty() || state_group(job) == filters.state);
    let order = Order::new(&filters.sort);
    jobs.sort_by(|one, other| order.compare(one, other, now));

    let metrics = metric_names(&all);
    let metric = filters.metric.as_ref().or(metrics.first().copied());
    let page = filters.page.min(jobs.len().saturating_sub(1) / PAGE);
    let shown = jobs.chunks(PAGE).nth(page).unwrap_or_default();
    let mut rows = app.rows(shown, metric.map(String::as_str)).await;
    for (row, line) in rows.iter_mut().zip(arguments::lines(shown, all.iter().copied())) {
        row["arguments"] = line.into();
    }
    Ok(Json(json!({
        "problem": problem,
        "rows": rows,
        "total": all.len(),
        "matching": jobs.len(),
        "page": page,
        "pageSize": PAGE,
        "counts": counts,
        "metric": metric,
        "metrics": metrics,
        "users": choices(all.iter().filter_map(|job| job.user.as_ref())),
        "namespaces": choices(all.iter().map(|job| &job.namespace)),
    })))
}

/// Covers every namespace if the user may see them all, and else the one that the page names.
pub async fn cluster(State(app): Shared, Query(filters): Query<Filters>) -> Answer {
    let (namespace, Snapshot { objects, problem }) = match app.summaries(EVERYWHERE).await {
        Err(Problem::Forbidden(_)) => (Some(&filters.namespace), app.summaries(&filters.namespace).await?),
        everywhere => (None, everywhere?),
    };
    let all = || objects.iter().map(|job| &**job);
    let mut holders = Vec::from_iter(all().filter(|job| job.held() > 0));
    holders.sort_by_key(|job| Reverse((usage::idle(job), job.held())));
    let waiting = Vec::from_iter(all().rev().filter(|job| usage::is_waiting(job)));
    let claims = Claims::read(&app.cluster, waiting.iter().map(|job| &job.claimed)).await;
    let (groups, total) = usage::sum(all(), filters.by, &claims, job::now());
    let with_hours = |usage: &usage::Usage| {
        let mut sums = json!(usage);
        sums["gpuHours"] = shown_hours(usage.gpu_hours).into();
        sums
    };
    Ok(Json(json!({
        "problem": problem,
        "onlyNamespace": namespace,
        "groups": Vec::from_iter(groups.iter().map(with_hours)),
        "total": with_hours(&total),
        "holderCount": holders.len(),
        "holders": app.rows(&holders[..holders.len().min(PAGE)], None).await,
        "waiting": app.rows(&waiting[..waiting.len().min(PAGE)], None).await,
    })))
}
