//! The controller's metrics. Job counters move only after the status that they count has been stored.

use crate::observed::Observed;
use crate::plan::{Plan, Retry};
use jiff::Timestamp;
use prometheus::core::Collector;
use prometheus::{
    Histogram, HistogramOpts, HistogramVec, IntCounter, IntCounterVec, IntGauge, IntGaugeVec, Opts, Registry,
};
use tfjob_api::{Kind, status::State};

#[derive(Clone)]
pub struct Metrics {
    created: IntCounterVec,
    deleted: IntCounterVec,
    successful: IntCounterVec,
    failed: IntCounterVec,
    restarted: IntCounterVec,
    jobs: IntGaugeVec,
    time_to_running: HistogramVec,
    retries: IntCounterVec,
    pub reconcile_seconds: Histogram,
    pub reconcile_errors: IntCounter,
    pub queue_depth: IntGauge,
    pub requests: IntCounterVec,
    pub leader: IntGauge,
}

/// One job's place in the count of jobs by state, which it leaves when this is dropped.
pub struct Tally(State, IntGauge);

impl Drop for Tally {
    fn drop(&mut self) {
        self.1.dec();
    }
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
        let kubeflow = |what: &str, help| {
            counters(&format!("training_operator_jobs_{what}_total"), help, &["job_namespace", "framework"])
        };
        let start_up = HistogramOpts::new(
            "tfjob_operator_time_to_running_seconds",
            "Time from a job's creation until it first runs.",
        )
        .buckets(vec![1., 2., 5., 10., 30., 60., 120., 300., 600., 1800., 3600., 14400.]);
        let reconcile = HistogramOpts::new(
            "tfjob_operator_reconcile_duration_seconds",
            "Time of one pass over one job, with its requests.",
        );
        let jobs = Opts::new("tfjob_operator_jobs", "Jobs in each state. Only the leader reports them.");
        Ok(Self {
            created: kubeflow("created", "Jobs created.")?,
            deleted: kubeflow("deleted", "Jobs deleted, by anyone.")?,
            successful: kubeflow("successful", "Jobs that succeeded.")?,
            failed: kubeflow("failed", "Jobs that failed.")?,
            restarted: kubeflow("restarted", "Times that a job began to replace pods.")?,
            jobs: add(registry, IntGaugeVec::new(jobs, &["framework", "state"]))?,
            time_to_running: add(registry, HistogramVec::new(start_up, &["framework"]))?,
            retries: counters("tfjob_operator_restarts_total", "Retries, by cause.", &["framework", "cause"])?,
            reconcile_seconds: add(registry, Histogram::with_opts(reconcile))?,
            reconcile_errors: add(
                registry,
                IntCounter::new("tfjob_operator_reconcile_errors_total", "Passes that ended in an error."),
            )?,
            queue_depth: add(registry, IntGauge::new("tfjob_operator_queue_depth", "Jobs that wait for a pass."))?,
            requests: counters(
                "tfjob_operator_api_requests_total",
                "Requests to the API server.",
                &["method", "resource", "code"],
            )?,
            leader: add(
                registry,
                IntGauge::new("tfjob_operator_leader", "1 while this replica is the one that acts."),
            )?,
        })
    }

    /// Counts what the plan's status, now stored, has changed.
    pub fn count(&self, before: &Observed, plan: &Plan, now: Timestamp) {
        let framework = before.header.kind.profile().framework;
        let labels = [before.header.namespace.as_str(), framework];
        let (old, new) = (before.status.state(), plan.status.state());
        if old.is_none() {
            self.created.with_label_values(&labels).inc();
        }
        match new.filter(|_| old != new) {
            Some(State::Succeeded) => self.successful.with_label_values(&labels).inc(),
            Some(State::Failed) => self.failed.with_label_values(&labels).inc(),
            Some(State::Running) if old == Some(State::Created) && before.status.ledger.attempt == 0 => {
                let seconds = now.as_duration().as_secs_f64() - before.header.created as f64;
                self.time_to_running.with_label_values(&[framework]).observe(seconds.max(0.));
            }
            _ => {}
        }
        if plan.replaces_pods() {
            self.restarted.with_label_values(&labels).inc();
        }
        for (retry, count) in &plan.retries {
            let cause = match retry {
                Retry::Container => "container",
                Retry::Replica => "replica",
                Retry::Job => "job",
                Retry::Disruption => "disruption",
            };
            self.retries.with_label_values(&[framework, cause]).inc_by(count.unsigned_abs().into());
        }
    }

    pub fn count_deletion(&self, kind: Kind, namespace: &str) {
        self.deleted.with_label_values(&[namespace, kind.profile().framework]).inc();
    }

    pub fn tally(&self, tally: &mut Option<Tally>, kind: Kind, state: Option<State>) {
        if tally.as_ref().map(|tally| tally.0) != state {
            *tally = state.map(|state| {
                let gauge = self.jobs.with_label_values(&[kind.profile().framework, state.as_str()]);
                gauge.inc();
                Tally(state, gauge)
            });
        }
    }
}
