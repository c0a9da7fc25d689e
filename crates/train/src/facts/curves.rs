//! The curves of the metrics that a job has reported.

use super::faults;
use crate::cluster::{Cluster, plain};
use crate::job::StoredJob;
use anyhow::Context;
use k8s_openapi::api::core::v1::ConfigMap;
use serde::Serialize;
use tfjob_api::metric_history::{self, MetricHistory};

#[derive(Serialize)]
pub struct Curve {
    pub name: String,
    pub points: Vec<Point>,
    /// It is set if a value was NaN or infinite.
    pub remark: Option<String>,
}

/// The mean and the extremes are None if the point has no finite value.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Point {
    /// The time since the job's first report.
    pub seconds: f64,
    pub step: Option<f64>,
    pub mean: Option<f32>,
    pub lowest: Option<f32>,
    pub highest: Option<f32>,
    pub has_nan: bool,
    /// Whether the job had a fault between the previous point and this one.
    pub follows_restart: bool,
}

/// Reads a job's curves. Losses come first.
pub async fn read(cluster: &Cluster, job: &StoredJob) -> anyhow::Result<Vec<Curve>> {
    let name = metric_history::config_map_name(job.name(), job.uid());
    let stored = cluster.api::<ConfigMap>().get_opt(&name).await.map_err(plain)?;
    let Some(text) = stored.and_then(|stored| stored.data?.remove(metric_history::KEY)) else {
        return Ok(Vec::new());
    };
    let history = serde_json::from_str(&text).with_context(|| format!("ConfigMap {name} has been edited"))?;
    Ok(of(job, &history))
}

pub fn of(job: &StoredJob, history: &MetricHistory) -> Vec<Curve> {
    let began = history.points.first().map_or(0, |point| point.time);
    let (retried, _) = faults::retried_and_fatal(job);
    let fault_times = Vec::from_iter(
        retried
            .iter()
            .filter_map(|fault| Some(fault.time.as_ref()?.0.as_millisecond())),
    );
    let curve = |(position, name): (usize, &String)| {
        let times = Vec::from_iter(history.curve(position).map(|(point, _)| point.time));
        let restarts = Vec::from_iter(fault_times.iter().filter_map(|fault| first_after(*fault, &times)));
        let points = Vec::from_iter(history.curve(position).enumerate().map(|(index, (point, values))| {
            let finite = |value| (values.finite > 0).then_some(value);
            Point {
                seconds: point.time.saturating_sub(began) as f64 / 1000.,
                step: point.step.or_else(|| history.step_at(point.time)),
                mean: finite(values.mean),
                lowest: finite(values.lowest),
                highest: finite(values.highest),
                has_nan: values.not_finite > 0,
                follows_restart: restarts.contains(&index),
            }
        }));
        Curve {
            remark: remark(name, &points),
            name: name.clone(),
            points,
        }
    };
    let mut curves = Vec::from_iter(history.names.iter().enumerate().map(curve));
    curves.sort_by_key(|curve| metric_history::importance(&curve.name));
    curves
}

/// The index of the first point after a fault. A fault's time is rounded down to a second, and a program can be back
/// within one, so this looks for the longest pause that touches that second.
fn first_after(fault: i64, times: &[i64]) -> Option<usize> {
    let touching = (1..times.len()).filter(|index| times[index - 1] < fault + 1000 && times[*index] >= fault);
    touching.max_by_key(|index| times[*index].saturating_sub(times[index - 1]))
}

fn remark(name: &str, points: &[Point]) -> Option<String> {
    let first = points.iter().find(|point| point.has_nan)?;
    let place = match first.step {
        Some(step) => format!("by step {step}"),
        None => format!(
            "{} after the first report",
            tfjob_api::text::duration(first.seconds as i64)
        ),
    };
    let since = if points.last()?.has_nan {
        ""
    } else {
        ", and has been a number again since"
    };
    Some(format!("{name} was NaN or infinite {place}{since}."))
}
