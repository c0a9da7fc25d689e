//! Plays a history, then stops the faults and runs the job to its end.

use super::expectation::{Expectation, TrueEnding};
use super::history::{History, NODES, Step};
use super::model::{JOB_UID, Model, NAMESPACE};
use crate::cache::{Cache, Key};
use crate::child_type::Lifetime;
use crate::children;
use crate::fakes::{self, FakePod};
use crate::gang::volcano;
use crate::metrics::Metrics;
use crate::object::Object;
use crate::reconcile::Reconciler;
use crate::resource::Resource;
use crate::time::{Moment, stamp};
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;
use std::task::{Context, Poll, Waker};
use tfjob_api::{Kind, Settings, admission, labels, status::State};

/// A running job always has a timer for noticing silence. It is put beyond this, and ignored, so that the job can settle.
const NEVER: i64 = 1 << 30;
/// This is more passes than any job needs while no faults occur.
const PATIENCE: usize = 60;
/// How soon the queue plans a job again after a request has failed.
const RETRY_SECONDS: u16 = 1;

pub struct Run {
    pub controller: Reconciler<Mutex<Model>>,
    pub expectation: Expectation,
    /// Whether any peer has crashed in the current episode.
    pub have_peers_crashed: bool,
    watches_nodes: bool,
    /// How far the controller's clock is ahead of the API server's.
    skew: i64,
    /// The batch of creations that has yet to run.
    batch: Option<crate::batch::CreateBatch>,
    /// When the queue would next plan the job. Only watches and the passes themselves set this time.
    due: Option<Moment>,
    /// Whether a request of the latest pass failed, so that the controller has yet to catch up.
    awaits_retry: bool,
}

/// Returns why the job ended, or the invariant that broke.
pub fn play(history: &History, metrics: &Metrics) -> Result<String, String> {
    let cluster = Mutex::new(Model::new(history));
    let settings = Settings {
        kueue_native: history.is_queued,
        reads_logs: history.has_all_rights,
        supervisor_server: fakes::supervisor_server(),
        silence_seconds: 2 * NEVER,
        ..Settings::default()
    };
    let controller = Reconciler::new(cluster, settings, metrics.clone());
    let mut run = Run {
        controller,
        expectation: Expectation::default(),
        have_peers_crashed: false,
        watches_nodes: history.has_all_rights,
        skew: history.controller_skew,
        due: None,
        awaits_retry: false,
        batch: None,
    };
    run.step(Step::Restart);
    if matches!(history.steps.first(), Some(Step::Episode { .. })) {
        run.calm_down();
    }
    history.steps.iter().for_each(|step| run.step(*step));
    NODES.into_iter().for_each(|node| run.step(Step::PowerOn(node)));
    run.step(Step::Refuse(None));
    for supervisor in run.model().pods.values_mut().flat_map(|pod| &mut pod.supervisor) {
        supervisor.is_cut_off = false;
    }
    if run.awaits_retry {
        run.step(Step::Wait(RETRY_SECONDS));
    }
    run.calm_down();
    if run.model().job["spec"]["runPolicy"]["suspend"] == true {
        run.step(Step::Suspend(false));
        run.calm_down();
    }
    if !run.model().oracle.status.state().is_some_and(State::is_final) {
        run.model().finish_work();
        run.calm_down();
    }
    let oracle = &mut run.model().oracle;
    oracle.require(
        oracle.status.state().is_some_and(State::is_final),
        "a job whose trainers finish ends",
    );
    oracle.violation.take().map_or(
        Ok(oracle.status.reason.clone().map(String::from).unwrap_or_default()),
        Err,
    )
}

impl Run {
    pub fn model(&self) -> MutexGuard<'_, Model> {
        self.controller.cluster.lock()
    }

    pub fn step(&mut self, step: Step) {
        match step {
            Step::Pass { trouble, watching } => {
                self.model().trouble = trouble;
                self.pass(watching);
                self.finish_batch(watching);
                self.model().trouble = None;
                if std::mem::take(&mut self.model().has_crashed) {
                    self.step(Step::Restart);
                }
            }
            Step::PassWithSlowBatch => self.pass(true),
            Step::Work => self.work(),
            Step::Deliver(Resource::NODE, _) | Step::Relist(Resource::NODE) if !self.watches_nodes => {}
            Step::Deliver(resource, count) => self.wake_if(self.deliver(resource, count.into())),
            Step::Relist(resource) => self.wake_if(self.relist(resource)),
            Step::Restart => {
                *self.controller.cache.lock() = Cache::new(self.controller.settings.clone());
                self.batch = None;
                for supervisor in self.model().pods.values_mut().flat_map(|pod| &mut pod.supervisor) {
                    supervisor.lose_controller();
                }
                self.watched().for_each(|resource| _ = self.relist(resource));
                self.wake_if(true);
            }
            Step::Wait(seconds) => self.model().now += i64::from(seconds),
            Step::StartAll => {
                while let Some(name) = self.choose(0, FakePod::is_waiting) {
                    self.model().change(&name, |pod, _| pod.start());
                    self.model().check_start(&name);
                }
            }
            Step::Exit { pod, code, is_final } => self.with_working(pod, |model, name| {
                if code != 0 || !model.is_stranded(&model.pods[name]) {
                    model.exit(name, code, is_final)
                }
            }),
            Step::PeerCrash(pod) => _ = self.model().crash_stranded(pod),
            Step::Refuse(resource) => self.model().refusing = resource.map(|resource| (resource, 403)),
            Step::Evict(pod) | Step::Delete(pod) => {
                if let Some(name) = self.choose(pod, |_| true) {
                    self.disrupt(&name, matches!(step, Step::Evict(_)));
                }
            }
            Step::Vanish(pod) => {
                if let Some(name) = self.choose(pod, |_| true) {
                    self.model().tell(&name, TrueEnding::Disrupted);
                    self.model().remove(Resource::POD, &name);
                }
            }
            Step::Stop {
                pod,
                code,
                has_finalizer,
            } => {
                if let Some(name) = self.choose(pod, FakePod::is_deleting) {
                    self.model().stop(&name, code, has_finalizer);
                }
            }
            Step::ExceedLimit { pod, code } => self.with_working(pod, |model, name| {
                if model.has_limit {
                    model.exceed_limit(name, code);
                }
            }),
            Step::Pressure(pod) => self.with_working(pod, |model, name| {
                model.relieve_pressure(name);
                model.report_eviction(name);
            }),
            Step::Reject(pod) => {
                if let Some(name) = self.choose(pod, |pod| {
                    pod.is_waiting() && pod.object["status"]["phase"] == "Pending"
                }) {
                    self.model().reject(&name);
                }
            }
            Step::SidecarCrash(pod) => self.with_working(pod, Model::crash_sidecar),
            Step::PowerOff(node) => self.model().power_off(node),
            Step::Notice(node) => self.model().notice(node),
            Step::PowerOn(node) => self.model().power_on(node),
            Step::EditTemplate => {
                let mut model = self.model();
                let field = model.kind.profile().replicas_field;
                let image = format!("trainer:{}", model.version);
                model.oracle.was_edited = true;
                model.edit_spec(|spec| {
                    spec[field]["Worker"]["template"]["spec"]["containers"][0]["image"] = image.into()
                });
            }
            Step::Episode {
                pod,
                fault,
                is_watched,
                are_peers_first,
            } => self.play_episode(pod, fault, is_watched, are_peers_first),
            Step::Supervisor(pod, mishap) => self.wake_if(self.befall(pod, mishap)),
            Step::Preempt => self.model().preempt_workload(),
            Step::Relabel(queue) => self.model().relabel(queue),
            Step::UnlabelWorkload => self.model().unlabel_workload(),
            Step::DeleteWorkload => self.model().delete_workload(),
            Step::Admit => {
                let mut model = self.model();
                model.admit_workload();
                let group = model.child_objects.get_mut(&(volcano::POD_GROUP, "j".into()));
                if let Some((_, group)) = group.filter(|(_, group)| group["status"].is_null()) {
                    group["status"] = json!({"phase": "Inqueue"});
                    model.publish(volcano::POD_GROUP, "j");
                }
            }
            Step::Suspend(suspend) => {
                self.model().oracle.was_edited |= suspend;
                self.model()
                    .edit_spec(|spec| spec["runPolicy"]["suspend"] = suspend.into());
            }
            Step::Scale(workers) => {
                let model = &mut *self.model();
                let field = model.kind.profile().replicas_field;
                model.oracle.was_edited = true;
                model.edit_spec(|spec| spec[field]["Worker"]["replicas"] = workers.into());
                model.oracle.on_scale(workers, &model.job);
            }
            Step::Touch => {
                let resource = Resource::job(self.model().kind);
                self.model().publish(resource, "j");
            }
        }
    }

    pub fn choose(&self, number: u8, suits: impl Fn(&FakePod) -> bool) -> Option<String> {
        self.model().choose(number, suits)
    }

    /// Acts on one of the running pods, if there is any.
    fn with_working(&self, number: u8, act: impl FnOnce(&mut Model, &str)) {
        let mut model = self.model();
        if let Some(name) = model.choose_working(number) {
            act(&mut model, &name);
        }
    }

    pub fn disrupt(&self, name: &str, is_eviction: bool) {
        let mut model = self.model();
        model.tell(name, TrueEnding::Disrupted);
        if is_eviction {
            model.change(name, |pod, now| pod.mark_disrupted("EvictionByEvictionAPI", now));
        }
        model.delete_pod(name);
    }

    fn watched(&self) -> impl Iterator<Item = Resource> + use<> {
        let nodes = self.watches_nodes.then_some(Resource::NODE);
        children::types()
            .filter(|type_| type_.is_watched())
            .map(|type_| type_.resource)
            .chain([Resource::job(self.model().kind)])
            .chain(nodes)
    }

    /// Delivers up to `count` watch events to the cache. Returns whether the job was woken.
    fn deliver(&self, resource: Resource, count: usize) -> bool {
        let mut model = self.model();
        let mut cache = self.controller.cache.lock();
        let Some(events) = model.watches.get_mut(&resource) else {
            return false;
        };
        let events = events.drain(..count.min(events.len()));
        events
            .map(|(object, is_deleted)| cache.watched(resource, object, is_deleted).len())
            .sum::<usize>()
            > 0
    }

    fn deliver_all(&self) -> bool {
        let has_heard = self.exchange_all();
        let woken = self.watched().filter(|resource| self.deliver(*resource, usize::MAX));
        woken.count() > 0 || has_heard
    }

    fn relist(&self, resource: Resource) -> bool {
        let mut model = self.model();
        let mut cache = self.controller.cache.lock();
        model.watches.remove(&resource);
        let is_selected =
            |object: &&Object| resource != Resource::POD || object.metadata.labels.contains_key(labels::OPERATOR_NAME);
        let objects = || {
            model
                .stored
                .iter()
                .filter(|((held, _), _)| *held == resource)
                .map(|(_, object)| object)
                .filter(is_selected)
        };
        let woken: usize = objects()
            .map(|object| cache.listed(resource, object.clone()).len())
            .sum();
        let uids = objects().map(|object| object.metadata.uid.clone()).collect();
        woken + cache.list_ended(resource, &uids, Some(model.version)).len() > 0
    }

    fn wake_if(&mut self, is_woken: bool) {
        if is_woken {
            self.due = Some(Moment::MIN);
        }
    }

    /// Polls a future to its end. With `watching`, watches deliver between its requests. Also returns whether a watch
    /// woke the job.
    fn drive<T>(&self, future: impl Future<Output = T>, watching: bool) -> (T, bool) {
        let mut future = std::pin::pin!(future);
        let mut is_woken = false;
        loop {
            match future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(output) => return (output, is_woken),
                Poll::Pending => is_woken |= watching && self.deliver_all(),
            }
        }
    }

    fn pass(&mut self, watching: bool) {
        let now = self.model().now;
        let (next, is_woken) = self.drive(
            self.controller
                .reconcile(&Key::new(NAMESPACE, JOB_UID), stamp(now + self.skew).0),
            watching,
        );
        self.awaits_retry = next.has_failed;
        self.due = if next.has_failed {
            Some(now + i64::from(RETRY_SECONDS))
        } else {
            next.at
                .map(|at| at.as_second() - self.skew)
                .filter(|due| *due < now + NEVER)
        };
        self.wake_if(is_woken);
        if next.batch.is_some() {
            self.batch = next.batch;
        }
    }

    fn finish_batch(&mut self, watching: bool) {
        let Some(batch) = self.batch.take() else { return };
        let now = stamp(self.model().now + self.skew).0;
        let _ = self.drive(self.controller.run_batch(&batch, now), watching);
        self.controller.end_batch(&batch.key);
        self.wake_if(true);
    }

    fn work(&mut self) {
        for _ in 0..PATIENCE {
            self.finish_batch(true);
            self.wake_if(self.deliver_all());
            if self.due.is_none_or(|due| due > self.model().now) {
                return;
            }
            self.pass(true);
        }
        self.model().oracle.require(false, "the controller does not spin");
    }

    /// Lets time pass with no new faults, until nothing is left to do.
    pub fn calm_down(&mut self) {
        let is_quiet = (0..PATIENCE).any(|_| {
            self.work();
            while self.model().crash_stranded(0) {
                self.work();
            }
            let version = self.model().version;
            while self.model().finish_stopping(0, 0) {}
            while let Some(name) = self.choose(0, FakePod::is_deleting) {
                self.model().stop(&name, 0, false);
            }
            while let Some(name) = self.choose(0, |pod| pod.is_halted() && !pod.has_stopped()) {
                self.model().enforce_deadline(&name);
            }
            self.model().check_restarts_after_end();
            while let Some(name) = self.choose(0, |pod| {
                !pod.is_halted() && !pod.has_stopped() && !pod.is_running() && !pod.is_waiting()
            }) {
                self.model().change(&name, |pod, _| _ = pod.conclude());
            }
            [Step::Admit, Step::StartAll]
                .into_iter()
                .for_each(|step| self.step(step));
            let mut model = self.model();
            if model.version == version {
                model.now = self.due.unwrap_or(model.now).max(model.now);
            }
            model.version == version && self.due.is_none()
        });
        self.model()
            .oracle
            .require(is_quiet, "once faults stop, the plan becomes empty");

        let requests = self.model().requests;
        [Step::Wait(1000), Step::Restart, Step::Work]
            .into_iter()
            .for_each(|step| self.step(step));
        let model = &mut *self.model();
        model.oracle.require(
            model.requests == requests && self.due.is_none(),
            "an empty plan stays empty",
        );
        let is_as_wanted = is_as_wanted(model);
        model
            .oracle
            .require(is_as_wanted, "a job at rest has the children that it should");
    }
}

fn is_as_wanted(model: &Model) -> bool {
    let job = admission::read_spec(
        model.kind,
        NAMESPACE,
        "j",
        None,
        &model.job["spec"],
        &Settings::default(),
    )
    .unwrap();
    let status = &model.oracle.status;
    let running = model.pods.values().filter(|pod| pod.has_program()).count();
    let has_service = |name: &str| model.child_objects.contains_key(&(Resource::SERVICE, name.into()));
    let count =
        |field: fn(&tfjob_api::status::ReplicaStatus) -> i32| status.replica_statuses.values().map(field).sum::<i32>();
    let outlives_run = |resource| {
        matches!(
            children::type_of(resource).unwrap().lifetime,
            Lifetime::Queue | Lifetime::Job | Lifetime::Unwatched
        )
    };
    let has_no_others = model.child_objects.keys().all(|(resource, _)| outlives_run(*resource));
    let needs_no_service = model.kind == Kind::MPIJob && job.policy.services.is_none();
    let is_tidy = match (
        status.state(),
        model.job["spec"]["runPolicy"]["cleanPodPolicy"].as_str(),
    ) {
        (Some(State::Suspended), _) => model.pods.is_empty() && has_no_others,
        (Some(State::Running), _) => {
            running + count(|role| role.succeeded) as usize == job.total_replicas() as usize
                && model
                    .pods
                    .values()
                    .all(|pod| !pod.is_running() || has_service(pod.name()) || has_service("j") || needs_no_service)
        }
        (Some(State::Succeeded | State::Failed), Some("All")) => model.pods.is_empty() && has_no_others,
        (Some(State::Succeeded | State::Failed), Some("Running")) => running == 0 && has_no_others,
        (Some(State::Succeeded | State::Failed), _) => {
            model.pods.values().all(|pod| pod.has_program() || !pod.is_running())
        }
        _ => false,
    };
    is_tidy
        && model.is_quota_right(status.state() == Some(State::Running))
        && count(|role| role.active) as usize == running
}
