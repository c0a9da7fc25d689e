//! Metrics about the jobs that exist. They are computed at each scrape, so a series disappears with its jobs.

use crate::observe::{JobMeta, Observed};
use crate::time::{Moment, moment};
use parking_lot::Mutex;
use prometheus::core::{Collector, Desc};
use prometheus::proto::MetricFamily;
use prometheus::{CounterVec, IntGaugeVec, Opts};
use std::collections::HashMap;
use std::sync::Arc;
use tfjob_api::Outline;
use tfjob_api::status::{JobStatus, Reason, State};
use tokio::time::Instant;

/// What the metrics say of one job.
pub struct Entry {
    meta: Arc<JobMeta>,
    state: State,
    reason: Option<Reason>,
    is_running: bool,
    accelerators: i64,
    retries: i64,
    last_hang: Option<Moment>,
    is_silent: bool,
    /// The time up to which the job's accelerator-seconds have been counted.
    counted: Instant,
}

impl Entry {
    /// Returns None for a job that has no state.
    pub fn of(job: &Outline, observed: &Observed, status: &JobStatus) -> Option<Self> {
        let state = status.state()?;
        let reason = status.reason.clone();
        let hang = status.last_failure.as_ref().filter(|failure| failure.is_hang());
        Some(Self {
            meta: observed.meta.clone(),
            state,
            is_running: job.is_training(status),
            reason,
            accelerators: observed.held_accelerators(),
            retries: i64::from(status.restarts.unwrap_or(0)),
            last_hang: hang.and_then(|hang| hang.time.as_ref()).map(moment),
            is_silent: status.silence.is_some(),
            counted: Instant::now(),
        })
    }

    /// Whether the job should run and does not. Suspended and queued jobs wait by design, and may be very many.
    fn is_waiting(&self) -> bool {
        !self.is_running
            && !self.state.is_final()
            && self.state != State::Suspended
            && self.reason != Some(Reason::Queued)
    }

    fn holder(&self) -> [&str; 2] {
        [&self.meta.namespace, if self.is_running { "true" } else { "false" }]
    }
}

#[derive(Clone)]
pub struct JobGauges(Arc<Shared>);

struct Shared {
    entries: Mutex<Entries>,
    jobs: IntGaugeVec,
    accelerator_seconds: CounterVec,
    by_reason: IntGaugeVec,
    accelerators: IntGaugeVec,
    waiting: IntGaugeVec,
    retries: IntGaugeVec,
    last_hang: IntGaugeVec,
    silent: IntGaugeVec,
    idle_accelerators: IntGaugeVec,
}

#[derive(Default)]
struct Entries {
    by_number: HashMap<u64, Entry>,
    last_number: u64,
}

/// A handle to one job's entry in the gauges. Dropping it removes the entry.
pub struct GaugeEntry {
    job_gauges: JobGauges,
    number: u64,
}

impl GaugeEntry {
    pub fn set(&self, entry: Entry) {
        self.job_gauges.0.in_state(&entry).inc();
        let earlier = self.job_gauges.0.entries.lock().by_number.insert(self.number, entry);
        self.job_gauges.0.retire(earlier);
    }
}

impl Drop for GaugeEntry {
    fn drop(&mut self) {
        let last = self.job_gauges.0.entries.lock().by_number.remove(&self.number);
        self.job_gauges.0.retire(last);
    }
}

impl JobGauges {
    pub fn new() -> prometheus::Result<Self> {
        let gauge = |name: &str, help: &str, labels: &[&str]| {
            IntGaugeVec::new(Opts::new(format!("tfjob_operator_{name}"), help), labels)
        };
        let of_job = |name, help| gauge(name, help, &["job_namespace", "job_name", "kind"]);
        let holder = ["job_namespace", "running"];
        let seconds = Opts::new(
            "tfjob_operator_accelerator_seconds_total",
            "Time for which jobs' pods have held accelerators.",
        );
        Ok(Self(Arc::new(Shared {
            entries: Mutex::default(),
            jobs: gauge(
                "jobs",
                "Jobs in each state. Only the leader reports them.",
                &["framework", "state"],
            )?,
            accelerator_seconds: CounterVec::new(seconds, &holder)?,
            by_reason: gauge(
                "jobs_by_reason",
                "Jobs in each state, by why they wait or ended.",
                &["job_namespace", "kind", "state", "reason"],
            )?,
            accelerators: gauge("accelerators", "Accelerators that jobs' pods hold.", &holder)?,
            waiting: of_job("job_waiting", "1 for a job that should run and does not.")?,
            retries: of_job(
                "job_restarts",
                "The retries that an unfinished job has used, if it has used any.",
            )?,
            last_hang: of_job(
                "job_last_stall_timestamp_seconds",
                "When an unfinished job hung, if that was its latest fault.",
            )?,
            silent: of_job("job_silent", "1 for a running job that has long been silent.")?,
            idle_accelerators: of_job(
                "job_idle_accelerators",
                "Accelerators held by a job that is not running.",
            )?,
        })))
    }

    pub fn register(&self) -> GaugeEntry {
        let mut entries = self.0.entries.lock();
        entries.last_number += 1;
        GaugeEntry {
            job_gauges: self.clone(),
            number: entries.last_number,
        }
    }
}

impl Shared {
    fn in_state(&self, entry: &Entry) -> prometheus::IntGauge {
        self.jobs
            .with_label_values(&[entry.meta.kind.profile().framework, entry.state.as_str()])
    }

    fn retire(&self, entry: Option<Entry>) {
        if let Some(mut entry) = entry {
            self.in_state(&entry).dec();
            self.count_time(&mut entry);
        }
    }

    fn count_time(&self, entry: &mut Entry) {
        if entry.accelerators > 0 {
            let earlier = std::mem::replace(&mut entry.counted, Instant::now());
            let seconds = (entry.counted - earlier).as_secs_f64() * entry.accelerators as f64;
            self.accelerator_seconds
                .with_label_values(&entry.holder())
                .inc_by(seconds);
        }
    }

    fn show(&self, entry: &Entry) {
        let JobMeta {
            namespace, name, kind, ..
        } = &*entry.meta;
        let kind = kind.profile().kind;
        let reason = entry.reason.as_ref().map(Reason::to_string).unwrap_or_default();
        let job = [namespace, name, kind];
        self.by_reason
            .with_label_values(&[namespace, kind, entry.state.as_str(), &reason])
            .inc();
        if entry.accelerators > 0 {
            self.accelerators
                .with_label_values(&entry.holder())
                .add(entry.accelerators);
            if !entry.is_running {
                self.idle_accelerators.with_label_values(&job).set(entry.accelerators);
            }
        }
        if entry.state.is_final() {
            return;
        }
        if entry.is_waiting() {
            self.waiting.with_label_values(&job).set(1);
        }
        if entry.is_silent {
            self.silent.with_label_values(&job).set(1);
        }
        if entry.retries > 0 {
            self.retries.with_label_values(&job).set(entry.retries);
        }
        if let Some(time) = entry.last_hang {
            self.last_hang.with_label_values(&job).set(time);
        }
    }

    fn per_scrape(&self) -> [&IntGaugeVec; 7] {
        [
            &self.by_reason,
            &self.accelerators,
            &self.waiting,
            &self.retries,
            &self.last_hang,
            &self.silent,
            &self.idle_accelerators,
        ]
    }

    fn all(&self) -> impl Iterator<Item = &dyn Collector> {
        let lasting: [&dyn Collector; 2] = [&self.jobs, &self.accelerator_seconds];
        lasting
            .into_iter()
            .chain(self.per_scrape().map(|gauge| gauge as &dyn Collector))
    }
}

impl Collector for JobGauges {
    fn desc(&self) -> Vec<&Desc> {
        self.0.all().flat_map(Collector::desc).collect()
    }

    fn collect(&self) -> Vec<MetricFamily> {
        let mut entries = self.0.entries.lock();
        for entry in entries.by_number.values_mut() {
            self.0.count_time(entry);
            self.0.show(entry);
        }
        let entries = self.0.all().flat_map(Collector::collect).collect();
        self.0.per_scrape().into_iter().for_each(IntGaugeVec::reset);
        entries
    }
}
