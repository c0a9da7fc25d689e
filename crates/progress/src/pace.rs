//! Estimates the time that is left from the steps in successive reports.
//!
//! Hugging Face's `Trainer` divides this attempt's time by the steps of all attempts. After it resumes from a
//! checkpoint, its own estimate is therefore far too small.

use std::time::Instant;
use tfjob_api::status::TrainerStatus;

/// The first report of a run.
#[derive(Clone, Copy, Debug)]
struct Start {
    time: Instant,
    step: f64,
}

#[derive(Debug, Default)]
pub struct Pace {
    start: Option<Start>,
    latest_step: f64,
}

impl Pace {
    /// Replaces the program's estimate in a report that counts steps. The first such report of a run gets no estimate.
    pub fn estimate(&mut self, report: &mut TrainerStatus, now: Instant) {
        let (Some(step), Some(total)) = (metric(report, "current_step"), metric(report, "total_steps")) else {
            // Each run begins with a report that has no steps.
            self.start = None;
            return;
        };
        if step < std::mem::replace(&mut self.latest_step, step) {
            self.start = None;
        }
        let start = *self.start.get_or_insert(Start { time: now, step });
        let seconds_a_step = now.duration_since(start.time).as_secs_f64() / (step - start.step);
        report.estimated_remaining_seconds =
            (step > start.step).then(|| ((total - step).max(0.) * seconds_a_step).round() as i32);
    }
}

fn metric(report: &TrainerStatus, name: &str) -> Option<f64> {
    let metric = report.metrics.iter().find(|metric| metric.name == name)?;
    metric.number().filter(|value| value.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;
    use std::time::Duration;

    #[test]
    fn the_estimate_follows_the_steps_of_this_run_alone() {
        let begun = Instant::now();
        let mut pace = Pace::default();
        let mut left = |seconds: u64, step: Option<u32>| {
            let mut metrics = vec![json!({"name": "total_steps", "value": "10000"})];
            metrics.extend(step.map(|step| json!({"name": "current_step", "value": step.to_string()})));
            let body = json!({"trainerStatus": {"estimatedRemainingSeconds": 58, "metrics": metrics}});
            let mut report = crate::report::read(body.to_string().as_bytes()).unwrap();
            pace.estimate(&mut report, begun + Duration::from_secs(seconds));
            report.estimated_remaining_seconds
        };
        assert_eq!(
            [left(0, Some(5000)), left(60, Some(5060))],
            [None, Some(4940)],
            "resumed at step 5000"
        );
        assert_eq!(
            [left(900, Some(5001)), left(910, Some(5006))],
            [None, Some(9988)],
            "resumed again"
        );
        assert_eq!(
            left(2000, None),
            Some(58),
            "with no steps, the program's own word stands"
        );
        assert_eq!([left(2001, Some(6000)), left(2011, Some(6010))], [None, Some(3990)]);
    }
}
