//! What a table of jobs says about each one.

use super::arguments::Arguments;
use super::faults;
use crate::job::{self, StoredJob};
use crate::resource_claims::{self, Claims, Sources};
use tfjob_api::status::{AcceleratorUse, JobPhase, Metric, Reason, State};
use tfjob_api::{Kind, labels, metric_history, text};

const MAX_CAUSE: usize = 300;

/// All that is kept of a job for a table. Thousands of whole jobs would take hundreds of megabytes.
///
/// Times are in seconds since 1970. Whatever grows with time is a method that takes `now`.
pub struct Summary {
    pub namespace: String,
    pub name: String,
    pub kind: Kind,
    pub user: Option<String>,
    pub sweep: Option<String>,
    pub state: &'static str,
    pub reason: Option<String>,
    /// Why the job failed, waits or needs a look, in the program's or the cluster's own words.
    pub cause: Option<String>,
    pub ready: Option<String>,
    pub progress: Option<String>,
    pub time_left: Option<String>,
    pub restarts: i32,
    pub created: i64,
    pub has_ended: bool,
    pub is_training: bool,
    pub arguments: Arguments,
    pub metrics: Vec<Metric>,
    pub claimed: Sources,
    /// Whether its pods are on their way up, and nothing such as a lack of room is holding them back.
    is_starting: bool,
    own_gpus: Option<i64>,
    accelerators: Option<AcceleratorUse>,
    ended: Option<i64>,
    stopwatch: Option<Stopwatch>,
}

/// The time for which a job has been under way, which leaves out its time in a queue or suspended.
struct Stopwatch {
    seconds: i64,
    running_since: Option<i64>,
}

impl Summary {
    pub fn of(job: &StoredJob) -> Self {
        let status = &job.status;
        let spec = job.spec().ok();
        let metrics = Vec::from_iter(status.last_metrics().cloned());
        let remarks = Vec::from_iter(cause(job).into_iter().chain(divergence(&metrics)));
        Self {
            namespace: job.namespace().into(),
            name: job.name().into(),
            kind: job.kind,
            user: job.annotation(labels::SUBMITTED_BY).map(short_user_name),
            sweep: job.object["metadata"]["labels"][labels::SWEEP].as_str().map(Into::into),
            state: job.state(),
            reason: status.reason.clone().map(String::from),
            cause: (!remarks.is_empty()).then(|| text::head(&remarks.join("; "), MAX_CAUSE)),
            ready: status.ready.clone(),
            progress: status.progress.clone(),
            time_left: status.time_left.clone(),
            restarts: status.restarts.unwrap_or(0),
            created: job.created(),
            has_ended: job.has_ended(),
            is_training: spec.as_ref().is_some_and(|spec| spec.is_training(status)),
            arguments: spec.as_ref().map(|spec| Arguments::of(job, spec)).unwrap_or_default(),
            metrics,
            claimed: spec.as_ref().map(resource_claims::sources).unwrap_or_default(),
            is_starting: status.reason.as_ref().is_some_and(Reason::is_start_up),
            own_gpus: spec.as_ref().map(job::gpus),
            accelerators: status.accelerators.clone(),
            ended: status.completion_time.as_ref().map(|time| time.0.as_second()),
            stopwatch: stopwatch(job),
        }
    }

    /// How many accelerators the job asks for, or None if that is unknown.
    pub fn gpus(&self, claims: &Claims) -> Option<i64> {
        Some(self.own_gpus?.saturating_add(claims.gpus_of(&self.claimed)?))
    }

    /// How many accelerators the job holds. A job that starts or trains holds its own, even if its status has yet to say so.
    pub fn held(&self) -> i64 {
        let own = self.own_gpus.unwrap_or(0);
        match &self.accelerators {
            Some(used) if self.is_starting => used.held.max(own),
            Some(used) => used.held,
            None if self.is_starting || self.is_training => own,
            None => 0,
        }
    }

    pub fn gpu_hours(&self, now: i64) -> Option<f64> {
        Some(self.accelerators.as_ref()?.seconds_at(now) as f64 / 3600.)
    }

    pub fn duration(&self, now: i64) -> Option<i64> {
        let stopwatch = self.stopwatch.as_ref()?;
        let so_far = stopwatch.running_since.map_or(0, |since| (now - since).max(0));
        Some(stopwatch.seconds.saturating_add(so_far)).filter(|seconds| *seconds > 0)
    }

    /// Whether the job had yet to end at this time.
    pub fn was_unfinished_at(&self, time: i64) -> bool {
        !self.has_ended || self.ended.unwrap_or(self.created) >= time
    }

    /// In a run of fewer than `logging_steps` steps, the only loss that `Trainer` reports is `train_loss`.
    pub fn metric(&self, name: &str) -> Option<&Metric> {
        let named = |name| self.metrics.iter().find(|metric| metric.name == name);
        named(name).or(named("train_loss").filter(|_| name == "loss"))
    }

    /// The metric's last value, if the job can be ranked by it. A mean loss may look good after the run has diverged.
    pub fn score(&self, name: &str) -> Option<f64> {
        let is_spoilt = metric_history::is_loss(name) && divergence(&self.metrics).is_some();
        self.metric(name)?
            .number()
            .filter(|value| value.is_finite() && !is_spoilt)
    }

    /// The runs that a job is compared with: its sweep, or else the jobs whose names were made from the same stem.
    pub fn family(&self) -> (&str, &str) {
        let name = self.sweep.as_deref().unwrap_or(job::without_suffix(&self.name));
        (&self.namespace, name)
    }
}

/// Shortens `system:serviceaccount:ml:ci` to `ml:ci`.
fn short_user_name(name: &str) -> String {
    name.strip_prefix("system:serviceaccount:").unwrap_or(name).into()
}

fn cause(job: &StoredJob) -> Option<String> {
    let (_, fatal) = faults::retried_and_fatal(job);
    match (job.status.state(), &job.status.reason, fatal) {
        (Some(State::Succeeded), ..) | (Some(State::Running), None, _) => None,
        (.., Some(fault)) => Some(faults::cause(fault)),
        // The job's name is beside its cause already.
        _ => job
            .message()
            .map(|message| message.replace(&format!("pod {}-", job.name()), "")),
    }
}

/// Remarks on a loss whose last value shows that the training has diverged.
pub fn divergence(metrics: &[Metric]) -> Option<String> {
    let mut losses = metrics.iter().filter(|metric| metric_history::is_loss(&metric.name));
    losses.find_map(|loss| match (loss.number()?, hidden_nan(loss, metrics)) {
        (_, Some(other)) => Some(format!("diverged: {} is NaN, and {} reads 0", other.name, loss.name)),
        (value, None) => (!value.is_finite()).then(|| format!("diverged: {} is {value}", loss.name)),
    })
}

/// Hugging Face's `Trainer` reports a NaN loss as 0, which would rank as the best. Its gradient norm gives it away.
fn hidden_nan<'a>(loss: &Metric, metrics: &'a [Metric]) -> Option<&'a Metric> {
    let is_suspect = metric_history::is_loss(&loss.name) && loss.number() == Some(0.);
    let mut others = metrics.iter().filter(|_| is_suspect);
    others.find(|other| other.number().is_some_and(f64::is_nan))
}

fn stopwatch(job: &StoredJob) -> Option<Stopwatch> {
    let status = &job.status;
    let Some(spent) = &status.time_spent else {
        let began = status.start_time.as_ref()?.0.as_second();
        let ended = status.completion_time.as_ref().map(|time| time.0.as_second());
        return Some(Stopwatch {
            seconds: ended.map_or(0, |ended| ended - began),
            running_since: ended.is_none().then_some(began),
        });
    };
    let since = spent.since.as_ref().filter(|_| spent.phase != Some(JobPhase::Queued));
    let under_way = [spent.starting_seconds, spent.running_seconds, spent.recovering_seconds];
    Some(Stopwatch {
        seconds: under_way.into_iter().fold(0, i64::saturating_add),
        running_since: since.map(|since| since.0.as_second()),
    })
}

/// Formats a number with four significant digits.
pub fn short_number(value: f64) -> String {
    let rounded: f64 = format!("{value:.3e}").parse().unwrap_or(value);
    match rounded.abs() {
        _ if value.fract() == 0. && value.abs() < 1e9 => value.to_string(),
        1e-3..1e6 => rounded.to_string(),
        _ => format!("{rounded:e}"),
    }
}

pub fn shown_value(metric: &Metric) -> String {
    metric.number().map_or_else(|| metric.value.clone(), short_number)
}

pub fn shown_hours(hours: f64) -> String {
    format!("{hours:.*}", if hours < 10. { 2 } else { 1 })
}
