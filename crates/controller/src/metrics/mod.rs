//! The controller's metrics. Job counters move only after the status that they count has been stored.

mod job_gauges;

pub use job_gauges::GaugeEntry;

use crate::observe::Observed;
use crate::plan::{Plan, Recovery, seconds_of_recovery};
use jiff::Timestamp;
use job_gauges::{Entry, JobGauges};
use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
};
use tfjob_api::{Kind, Outline, status::State};

/// The buckets of the histograms of waiting times, in seconds.
const WAITS: [f64; 12] = [1., 2., 5., 10., 30., 60., 120., 300., 600., 1800., 3600., 14400.];

#[derive(Clone)]
pub struct Metrics {
    created: IntCounterVec,
    deleted: IntCounterVec,
    successful: IntCounterVec,
    failed: IntCounterVec,
    restarted: IntCounterVec,
    job_gauges: JobGauges,
    time_to_running: HistogramVec,
    time_to_recover: HistogramVec,
    retries_by_reason: IntCounterVec,
    retries: IntCounterVec,
    pub reconcile_seconds: Histogram,
    pub reconcile_errors: IntCounter,
    pub queue_depth: IntGauge,
    pub requests: IntCounterVec,
    pub leader: IntGauge,
    pub supervisors: IntGauge,
    pub watch_contact: IntGaugeVec,
    pub watch_failing: IntGaugeVec,
    pub cache_resets: IntCounter,
}

impl Metrics {
    pub fn new(registry: &Registry) -> prometheus::Result<Self> {
        fn add<T: Collector + Clone + 'static>(
            registry: &Registry,
            metric: prometheus::Result<T>,
        ) -> prometheus::Result<T> {
            let metric = metric?;
            registry.register(Box::new(metric.clone())).map(|()| metric)
        }
        let counters =
            |name: &str, help: &str, labels: &[&str]| add(registry, IntCounterVec::new(Opts::new(name, help), labels));
        let gauges = |name, help, labels: &[&str]| add(registry, IntGaugeVec::new(Opts::new(name, help), labels));
        let counter = |name: &str, help: &str| add(registry, IntCounter::new(name, help));
        let gauge = |name: &str, help: &str| add(registry, IntGauge::new(name, help));
        let waits = |name, help| {
            let options = HistogramOpts::new(name, help).buckets(WAITS.into());
            add(registry, HistogramVec::new(options, &["framework"]))
        };
        let kubeflow = |what: &str, help| {
            let name = format!("training_operator_jobs_{what}_total");
            counters(&name, help, &["job_namespace", "framework"])
        };
        let reconcile = HistogramOpts::new(
            "tfjob_operator_reconcile_duration_seconds",
            "Time of one pass over one job, with its requests other than creations.",
        );
        Ok(Self {
            created: kubeflow("created", "Jobs created.")?,
            deleted: kubeflow("deleted", "Jobs deleted, by anyone.")?,
            successful: kubeflow("successful", "Jobs that succeeded.")?,
            failed: kubeflow("failed", "Jobs that failed.")?,
            restarted: kubeflow("restarted", "Times that a job began to replace pods.")?,
            job_gauges: add(registry, JobGauges::new())?,
            time_to_running: waits(
                "tfjob_operator_time_to_running_seconds",
                "Time from a job's creation until it first runs.",
            )?,
            time_to_recover: waits(
                "tfjob_operator_time_to_recover_seconds",
                "Time from a fault until the job runs again.",
            )?,
            retries_by_reason: counters(
                "tfjob_operator_restarts_by_reason_total",
                "Retries, by the reason of the fault.",
                &["job_namespace", "kind", "reason"],
            )?,
            retries: counters(
                "tfjob_operator_restarts_total",
                "Retries, by cause.",
                &["framework", "cause"],
            )?,
            reconcile_seconds: add(registry, Histogram::with_opts(reconcile))?,
            reconcile_errors: counter(
                "tfjob_operator_reconcile_errors_total",
                "Passes that ended in an error.",
            )?,
            supervisors: gauge(
                "tfjob_operator_supervisors",
                "Supervisors that are connected to the leader.",
            )?,
            queue_depth: gauge("tfjob_operator_queue_depth", "Jobs that wait for a pass.")?,
            requests: counters(
                "tfjob_operator_api_requests_total",
                "Requests to the API server.",
                &["method", "resource", "code"],
            )?,
            watch_contact: gauges(
                "tfjob_operator_watch_contact_timestamp_seconds",
                "When each of the leader's watches last heard from the API server.",
                &["api_version", "resource"],
            )?,
            watch_failing: gauges(
                "tfjob_operator_watch_failing",
                "1 while the leader cannot list or watch a resource, as when its CRD or a right is missing.",
                &["api_version", "resource", "job_namespace"],
            )?,
            cache_resets: counter(
                "tfjob_operator_cache_resets_total",
                "Times that resource versions went backwards, so that everything was listed again.",
            )?,
            leader: gauge("tfjob_operator_leader", "1 while this replica is the one that acts.")?,
        })
    }

    /// Counts the changes in the plan's status, once that status has been stored.
    pub fn count(&self, before: &Observed, plan: &Plan, now: Timestamp) {
        let framework = before.meta.kind.profile().framework;
        let labels = [before.meta.namespace.as_str(), framework];
        let old = before.status.state();
        let new = plan.status.state();
        if old.is_none() {
            self.created.with_label_values(&labels).inc();
        }
        match new {
            _ if old == new => {}
            Some(State::Succeeded) => self.successful.with_label_values(&labels).inc(),
            Some(State::Failed) => self.failed.with_label_values(&labels).inc(),
            Some(State::Running) if old == Some(State::Created) && before.status.ledger.attempt() == 0 => {
                let seconds = now.as_duration().as_secs_f64() - before.meta.created as f64;
                self.time_to_running
                    .with_label_values(&[framework])
                    .observe(seconds.max(0.));
            }
            _ => {}
        }
        if let Some(seconds) = seconds_of_recovery(&before.status, &plan.status) {
            self.time_to_recover
                .with_label_values(&[framework])
                .observe(seconds as f64);
        }
        if plan.replaces_pods {
            self.restarted.with_label_values(&labels).inc();
        }
        for (recovery, count) in &plan.recoveries {
            let cause = match recovery {
                Recovery::Container => "container",
                Recovery::Replica => "replica",
                Recovery::Job => "job",
                Recovery::Disruption => "disruption",
            };
            self.retries
                .with_label_values(&[framework, cause])
                .inc_by(count.unsigned_abs().into());
            let reason = plan.status.last_failure.as_ref().map_or("", |failure| &failure.reason);
            self.retries_by_reason
                .with_label_values(&[&before.meta.namespace, before.meta.kind.profile().kind, reason])
                .inc_by(count.unsigned_abs().into());
        }
    }

    pub fn count_deletion(&self, kind: Kind, namespace: &str) {
        self.deleted
            .with_label_values(&[namespace, kind.profile().framework])
            .inc();
    }

    /// Keeps a job's entry in the gauges up to date.
    pub fn gauge_entry(&self, gauge_entry: &mut Option<GaugeEntry>, job: &Outline, observed: &Observed, plan: &Plan) {
        match Entry::of(job, observed, &plan.status) {
            Some(entry) => gauge_entry.get_or_insert_with(|| self.job_gauges.register()).set(entry),
            None => *gauge_entry = None,
        }
    }
}
