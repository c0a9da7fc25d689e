//! Sorts a table of jobs.

use super::summary::Summary;
use std::cmp::Ordering;

/// A column or a metric to sort by, lowest first. With a `-` before it, the highest comes first.
pub struct Order<'a> {
    key: &'a str,
    is_metric: bool,
    is_descending: bool,
}

#[derive(PartialEq, PartialOrd)]
enum Key<'a> {
    Number(f64),
    Text(&'a str),
}

impl<'a> Order<'a> {
    pub const COLUMNS: [&'static str; 7] = ["name", "state", "user", "progress", "age", "duration", "gpu-hours"];

    pub fn new(written: &'a str) -> Self {
        let key = written.strip_prefix('-').unwrap_or(written);
        let column = Self::COLUMNS
            .into_iter()
            .find(|column| column.eq_ignore_ascii_case(key));
        Self {
            is_metric: column.is_none(),
            ..Self::by_metric(column.unwrap_or(key), written.starts_with('-'))
        }
    }

    pub fn by_metric(name: &'a str, is_descending: bool) -> Self {
        Self {
            key: name,
            is_metric: true,
            is_descending,
        }
    }

    pub fn metric(&self) -> Option<&'a str> {
        self.is_metric.then_some(self.key)
    }

    /// A job without a value comes last in either direction, and so does one that has diverged.
    pub fn compare(&self, one: &Summary, other: &Summary, now: i64) -> Ordering {
        match (self.key_of(one, now), self.key_of(other, now)) {
            (Some(one), Some(other)) if self.is_descending => other.partial_cmp(&one).unwrap_or(Ordering::Equal),
            (Some(one), Some(other)) => one.partial_cmp(&other).unwrap_or(Ordering::Equal),
            (one, other) => one.is_none().cmp(&other.is_none()),
        }
    }

    fn key_of<'b>(&self, job: &'b Summary, now: i64) -> Option<Key<'b>> {
        Some(match self.key {
            metric if self.is_metric => Key::Number(job.score(metric)?),
            "name" => Key::Text(&job.name),
            "state" => Key::Text(job.state),
            "user" => Key::Text(job.user.as_ref()?),
            "progress" => Key::Number(job.progress.as_ref()?.trim_end_matches('%').parse().ok()?),
            "age" => Key::Number((now - job.created) as f64),
            "duration" => Key::Number(job.duration(now)? as f64),
            _ => Key::Number(job.gpu_hours(now)?),
        })
    }
}

/// Guesses from a metric's name whether more of it is better.
pub fn is_higher_better(metric: &str) -> bool {
    const WORDS: [&str; 11] = [
        "acc",
        "auc",
        "auroc",
        "bleu",
        "f1",
        "iou",
        "precision",
        "recall",
        "reward",
        "rouge",
        "score",
    ];
    let name = metric.to_lowercase();
    !name.contains("loss") && WORDS.iter().any(|word| name.contains(word))
}
