//! The data of the view that compares runs.

use super::Shared;
use super::jobs::{id, metric_names};
use super::problem::{Answer, Problem};
use crate::facts::order::{Order, is_higher_better};
use crate::facts::{arguments, curves};
use crate::job;
use axum::Json;
use axum::extract::{Query, State};
use futures::future::join_all;
use serde::Deserialize;
use serde_json::{Value, json};
use std::collections::BTreeSet;

/// Each run takes two requests whenever the view is refreshed.
const MAX_RUNS: usize = 32;
const MAX_ARGUMENTS: usize = 12;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Choice {
    /// The jobs' IDs, with commas between them.
    jobs: String,
    /// A sweep, as `NAMESPACE/NAME`.
    sweep: String,
    metric: Option<String>,
    /// Whether a higher value of the metric is the better one.
    descending: Option<bool>,
}

pub async fn compare(State(app): Shared, Query(choice): Query<Choice>) -> Answer {
    let wanted = BTreeSet::from_iter(choice.jobs.split(','));
    let names = wanted.iter().copied().chain([choice.sweep.as_str()]);
    let (mut objects, mut problem) = (Vec::new(), None);
    for namespace in BTreeSet::from_iter(names.filter_map(|name| Some(name.split_once('/')?.0))) {
        let snapshot = app.summaries(namespace).await?;
        objects.extend(snapshot.objects);
        problem = problem.or(snapshot.problem);
    }
    let mut runs = Vec::from_iter(objects.iter().map(|job| &**job).filter(|job| {
        let sweep = job.sweep.as_deref().map(|name| (job.namespace.as_str(), name));
        wanted.contains(id(job).as_str()) || (sweep.is_some() && sweep == choice.sweep.split_once('/'))
    }));
    let metrics = metric_names(&runs);
    let metric = choice.metric.as_ref().or(metrics.first().copied()).map(String::as_str);
    let differing = Vec::from_iter(arguments::differing(&runs).into_iter().take(MAX_ARGUMENTS));
    runs.sort_by_key(|job| &job.name);
    // A run keeps its colour when its rank changes.
    let by_name = Vec::from_iter(runs.iter().map(|job| id(job)));
    let descending = choice.descending.unwrap_or(metric.is_some_and(is_higher_better));
    let (order, now) = (Order::by_metric(metric.unwrap_or_default(), descending), job::now());
    runs.sort_by(|one, other| order.compare(one, other, now));
    runs.truncate(MAX_RUNS);

    let curve_of = async |id: String| {
        let (cluster, job) = app.find(&id).await?;
        let curves = curves::read(&cluster, &job).await?;
        Ok::<_, Problem>(curves.into_iter().find(|curve| Some(curve.name.as_str()) == metric))
    };
    let curves = join_all(runs.iter().map(|job| curve_of(id(job)))).await;
    let mut rows = app.rows(&runs, metric).await;
    for ((row, job), curve) in rows.iter_mut().zip(&runs).zip(curves) {
        row["colour"] = by_name.iter().position(|known| row["id"] == *known).into();
        row["values"] = Value::from_iter(differing.iter().map(|name| job.arguments.get(name)));
        match curve {
            Ok(curve) => row["curve"] = json!(curve),
            Err(Problem::Missing(_)) => {}
            Err(failure @ Problem::Disconnected(_)) => return Err(failure),
            Err(failure) => problem = problem.or(Some(failure)),
        }
    }
    Ok(Json(json!({
        "problem": problem,
        "runs": rows,
        "total": by_name.len(),
        "metric": metric,
        "descending": descending,
        "metrics": metrics,
        "arguments": differing,
    })))
}
