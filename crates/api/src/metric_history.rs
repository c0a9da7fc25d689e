//! The history of the metrics that a job has reported, in a size that does not grow with the job's length.
//!
//! Each point sums up the same number of reports. When there are too many points, neighbours are merged in pairs. A
//! point keeps the lowest and highest value beside the mean, so that a spike survives any amount of thinning.

use crate::status::Metric;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

/// The key of the history in its ConfigMap.
pub const KEY: &str = "history.json";
pub const MAX_POINTS: usize = 200;
pub const MAX_METRICS: usize = 32;
/// Only losses may take the last places, so that a late `eval_loss` is not crowded out.
const PLACES_FOR_LOSSES: usize = 8;
/// The metrics that count steps, in order of preference. They place a point, and are no curves themselves.
const STEP_NAMES: [&str; 3] = ["current_step", "global_step", "step"];
const OTHER_COUNTERS: [&str; 2] = ["total_steps", "current_epoch"];

/// The name of the ConfigMap with a job's history. Part of the UID sets it apart from an earlier job's.
pub fn config_map_name(job_name: &str, job_uid: &str) -> String {
    format!("{job_name}-metrics-{job_uid:.8}")
}

pub fn is_loss(name: &str) -> bool {
    name.to_lowercase().contains("loss")
}

/// A key that sorts `loss` first, then the other losses, and then the rest.
pub fn importance(name: &str) -> (bool, bool) {
    (name != "loss", !is_loss(name))
}

/// Whether a metric only says how far the training has come.
pub fn is_counter(name: &str) -> bool {
    STEP_NAMES.contains(&name) || OTHER_COUNTERS.contains(&name)
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MetricHistory {
    /// The number of reports at which a point is full.
    pub reports_per_point: u64,
    pub names: Vec<String>,
    pub points: Vec<Point>,
}

/// Consecutive reports. The time and the step are those of the last one.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point {
    /// Milliseconds since 1970.
    pub time: i64,
    pub step: Option<f64>,
    pub reports: u64,
    /// The metrics, in the order of [`MetricHistory::names`].
    pub values: Vec<Option<Values>>,
}

/// The values of one metric within a point. The mean and the extremes are those of the finite values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "StoredValues", into = "StoredValues")]
pub struct Values {
    pub mean: f32,
    pub lowest: f32,
    pub highest: f32,
    pub finite: u64,
    /// How many values were NaN or infinite.
    pub not_finite: u64,
}

/// A list takes a third of the room of a map.
type StoredValues = (f32, f32, f32, u64, u64);

impl From<StoredValues> for Values {
    fn from((mean, lowest, highest, finite, not_finite): StoredValues) -> Self {
        Self {
            mean,
            lowest,
            highest,
            finite,
            not_finite,
        }
    }
}

impl From<Values> for StoredValues {
    fn from(values: Values) -> Self {
        (
            values.mean,
            values.lowest,
            values.highest,
            values.finite,
            values.not_finite,
        )
    }
}

impl Values {
    fn of(value: f64) -> Self {
        if !value.is_finite() {
            return (0., 0., 0., 0, 1).into();
        }
        let value = (value as f32).clamp(f32::MIN, f32::MAX);
        (value, value, value, 1, 0).into()
    }

    fn merge(self, other: Self) -> Self {
        let mut merged = match (self.finite, other.finite) {
            (0, _) => other,
            (_, 0) => self,
            (own, others) => {
                let sum = f64::from(self.mean) * own as f64 + f64::from(other.mean) * others as f64;
                Self {
                    mean: (sum / (own as f64 + others as f64)) as f32,
                    lowest: self.lowest.min(other.lowest),
                    highest: self.highest.max(other.highest),
                    finite: own.saturating_add(others),
                    not_finite: 0,
                }
            }
        };
        merged.not_finite = self.not_finite.saturating_add(other.not_finite);
        merged
    }
}

impl Point {
    fn merge(&mut self, later: Point) {
        self.time = later.time;
        self.step = later.step.or(self.step);
        self.reports = self.reports.saturating_add(later.reports);
        self.values.resize(self.values.len().max(later.values.len()), None);
        for (own, later) in self.values.iter_mut().zip(later.values) {
            *own = own.iter().copied().chain(later).reduce(Values::merge);
        }
    }
}

impl MetricHistory {
    /// Adds a report, unless it has no number to draw.
    pub fn record(&mut self, time: i64, metrics: &[Metric]) {
        let number_named = |name: &&str| metrics.iter().find(|metric| metric.name == *name)?.number();
        let step = STEP_NAMES.iter().find_map(number_named).filter(|step| step.is_finite());
        let curves = metrics.iter().filter(|metric| !is_counter(&metric.name));
        let values = self.arrange(curves.filter_map(|metric| Some((&metric.name, Values::of(metric.number()?)))));
        if !values.is_empty() {
            self.push(Point {
                time,
                step,
                reports: 1,
                values,
            });
        }
    }

    /// Adds the points of a history that follows this one.
    pub fn append(&mut self, later: &MetricHistory) {
        for point in &later.points {
            let named = later.names.iter().zip(&point.values);
            let values = self.arrange(named.filter_map(|(name, values)| Some((name, (*values)?))));
            self.push(Point { values, ..*point });
        }
    }

    /// The points that have the metric at this position in `names`.
    pub fn curve(&self, position: usize) -> impl Iterator<Item = (&Point, Values)> {
        let points = self.points.iter();
        points.filter_map(move |point| Some((point, (*point.values.get(position)?)?)))
    }

    /// The latest step by this time, or else the first. Some reports have none, such as `Trainer`'s last.
    pub fn step_at(&self, time: i64) -> Option<f64> {
        let earlier = self.points.iter().rev().filter(|point| point.time <= time);
        earlier.chain(&self.points).find_map(|point| point.step)
    }

    /// Puts values in the order of `names`. A new name is added if there is room for it.
    fn arrange<'a>(&mut self, named: impl Iterator<Item = (&'a String, Values)>) -> Vec<Option<Values>> {
        let mut arranged = Vec::new();
        for (name, values) in named {
            let position = self.names.iter().position(|known| known == name);
            let position = position.unwrap_or(self.names.len());
            if position == self.names.len() {
                if position >= MAX_METRICS - if is_loss(name) { 0 } else { PLACES_FOR_LOSSES } {
                    continue;
                }
                self.names.push(name.clone());
            }
            arranged.resize(arranged.len().max(position + 1), None);
            arranged[position] = Some(values);
        }
        arranged
    }

    fn push(&mut self, point: Point) {
        self.reports_per_point = self.reports_per_point.max(1);
        self.fill(point);
        while self.points.len() > MAX_POINTS {
            self.reports_per_point = self.reports_per_point.saturating_mul(2);
            for point in std::mem::take(&mut self.points) {
                self.fill(point);
            }
            // Only a history that someone has edited can get here.
            if self.reports_per_point == u64::MAX {
                self.points.truncate(MAX_POINTS);
            }
        }
    }

    fn fill(&mut self, point: Point) {
        match self.points.last_mut() {
            Some(last) if last.reports < self.reports_per_point => last.merge(point),
            _ => self.points.push(point),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn metrics(pairs: &[(&str, f64)]) -> Vec<Metric> {
        let metric = |(name, value): &(&str, f64)| Metric {
            name: (*name).into(),
            value: value.to_string(),
        };
        pairs.iter().map(metric).collect()
    }

    /// The reports are stored a minute at a time, and now and then a new controller reads the stored text.
    #[test]
    fn a_week_of_reports_stays_small_and_even_and_keeps_a_spike_and_a_nan() {
        const WEEK: i64 = 7 * 24 * 3600;
        let (mut stored, mut unstored) = (MetricHistory::default(), MetricHistory::default());
        for second in 1..=WEEK {
            let loss = match second {
                400_001 => 90.,
                500_001 => f64::NAN,
                _ => 2. - second as f64 / WEEK as f64,
            };
            unstored.record(second * 1000, &metrics(&[("loss", loss), ("step", second as f64)]));
            if second % 60 == 0 {
                stored.append(&std::mem::take(&mut unstored));
            }
            if second % 3600 == 0 {
                let text = serde_json::to_string(&stored).unwrap();
                assert!(text.len() < 24 << 10, "{} bytes", text.len());
                stored = serde_json::from_str(&text).unwrap();
            }
        }
        assert_eq!(stored.names, ["loss"]);
        assert!((MAX_POINTS / 2..=MAX_POINTS).contains(&stored.points.len()));
        let (last, full) = stored.points.split_last().unwrap();
        assert!(full.iter().all(|point| point.reports == 4096) && last.step == Some(WEEK as f64));
        let steps_where = |holds: fn(Values) -> bool| {
            let points = stored.curve(0).filter(|(_, values)| holds(*values));
            Vec::from_iter(points.map(|(point, _)| point.step.unwrap()))
        };
        assert_eq!(steps_where(|values| values.highest == 90.), [98. * 4096.]);
        assert_eq!(steps_where(|values| values.not_finite == 1), [123. * 4096.]);
        assert_eq!(steps_where(|values| !(0.99..2.01).contains(&values.mean)), [0.; 0]);
    }

    #[test]
    fn the_largest_history_fits_in_a_config_map_and_has_room_for_a_late_loss() {
        let names = Vec::from_iter((0..256).map(|number| format!("{number:064}")));
        let losses = Vec::from_iter((0..20).map(|number| format!("loss-{number}")));
        let mut history = MetricHistory::default();
        for time in 0..MAX_POINTS as i64 * 8 {
            let names = names.iter().chain(losses.iter().filter(|_| time > 0));
            let pairs = Vec::from_iter(names.map(|name| (name.as_str(), -1.2345678e300 / (time % 3) as f64)));
            history.record(time, &metrics(&pairs));
        }
        assert_eq!(history.names.len(), MAX_METRICS);
        assert_eq!(history.names.iter().filter(|name| is_loss(name)).count(), 8);
        let text = serde_json::to_string(&history).unwrap();
        assert!(text.len() < 400 << 10);
        assert_eq!(serde_json::from_str::<MetricHistory>(&text).unwrap(), history);
    }

    #[test]
    fn a_report_with_only_counters_and_words_adds_no_point() {
        let mut report = metrics(&[("current_step", 3.), ("total_steps", 9.), ("phase", 0.)]);
        report[2].value = "warm-up".into();
        let mut history = MetricHistory::default();
        history.record(0, &report);
        assert_eq!(history, MetricHistory::default());
    }
}
