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
    pub const COLUMNS: [&'static str; 6] = ["name", "state", "user", "age", "duration", "gpu-hours"];

    pub fn new(written: &'a str) -> Self {
        let key = written.strip_prefix('-').unwrap_or(written);
        Self {
            is_metric: !Self::COLUMNS.contains(&key),
            ..Self::by_metric(key, written.starts_with('-'))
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
            "age" => Key::Number((now - job.created) as f64),
            "duration" => Key::Number(job.duration(now)? as f64),
            _ => Key::Number(job.gpu_hours(now)?),
        })
    }
}
