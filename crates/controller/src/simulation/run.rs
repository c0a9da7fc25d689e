//! Plays a history, then lets the faults stop and sees the job to its end.

use super::history::{History, Step};
use super::model::{JOB_UID, Model, NAMESPACE};
use crate::cache::{Cache, Key};
use crate::cluster::Resource;
use crate::fakes::FakePod;
use crate::metrics::Metrics;
use crate::reconcile::Reconciler;
use crate::time::{Moment, stamp};
use parking_lot::{Mutex, MutexGuard};
use serde_json::json;
use std::task::{Context, Poll, Waker};
use tfjob_api::{Job, Settings, status::State};

/// More passes than any calm job needs.
const PATIENCE: usize = 60;

struct Run {
    controller: Reconciler<Mutex<Model>>,
    /// When the queue would next plan the job. Only watches and the passes themselves set it.
    due: Option<Moment>,
}

/// Returns why the job ended, or the invariant that broke.
pub fn play(history: &History, metrics: &Metrics) -> Result<String, String> {
    let (cluster, settings) = (Mutex::new(Model::new(history)), Settings::default());
    let controller = Reconciler { cluster, cache: Mutex::default(), settings, metrics: metrics.clone() };
    let mut run = Run { controller, due: None };
    run.step(Step::Restart);
    history.steps.iter().for_each(|step| run.step(*step));
    run.calm_down();
    if run.model().job["spec"]["runPolicy"]["suspend"] == true {
        run.step(Step::Suspend(false));
        run.calm_down();
    }
    if !run.model().oracle.status.state().is_some_and(State::is_final) {
        run.model().oracle.on_rest();
        let trains = |pod: &FakePod| pod.is_running() && !pod.name().contains("-ps-");
        while let Some(name) = run.choose(0, trains) {
            run.exit(&name, 0, true);
        }
        run.calm_down();
    }
    let oracle = &mut run.model().oracle;
    oracle.require(oracle.status.state().is_some_and(State::is_final), "a job whose trainers finish ends");
    oracle.violation.take().map_or(Ok(oracle.status.reason.clone().unwrap_or_default()), Err)
}

impl Run {
    fn model(&self) -> MutexGuard<'_, Model> {
        self.controller.cluster.lock()
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Pass { trouble, watching } => {
                self.model().trouble = trouble;
                self.pass(watching);
                self.model().trouble = None;
                if std::mem::take(&mut self.model().has_crashed) {
                    self.step(Step::Restart);
                }
            }
            Step::Work => self.work(),
            Step::Deliver(resource, count) => self.wake_if(self.deliver(resource, count.into())),
            Step::Relist(resource) => self.wake_if(self.relist(resource)),
            Step::Restart => {
                *self.controller.cache.lock() = Cache::default();
                self.watched().for_each(|resource| _ = self.relist(resource));
                self.wake_if(true);
            }
            Step::Wait(seconds) => self.model().now += i64::from(seconds),
            Step::StartAll => {
                while let Some(name) = self.choose(0, FakePod::is_waiting) {
                    self.change(&name, |pod, _| pod.start());
                }
            }
            Step::Exit { pod, code, is_final } => {
                let running = self.choose(pod, |pod| pod.is_running() && !pod.is_deleting());
                running.inspect(|name| self.exit(name, code, is_final));
            }
            Step::Evict(pod) | Step::Delete(pod) | Step::Vanish(pod) => {
                self.choose(pod, |_| true).inspect(|name| self.disrupt(name, step));
            }
            Step::Stop { pod, code } => {
                _ = self.choose(pod, FakePod::is_deleting).inspect(|name| self.stop(name, code))
            }
            Step::Admit => {
                let mut model = self.model();
                let group = model.others.get_mut(&(Resource::VolcanoGroup, "j".into()));
                if let Some((_, group)) = group.filter(|(_, group)| group["status"].is_null()) {
                    group["status"] = json!({"phase": "Inqueue"});
                    model.publish(Resource::VolcanoGroup, "j");
                }
            }
            Step::Suspend(suspend) => {
                self.model().oracle.was_edited |= suspend;
                self.model().edit_spec(|spec| spec["runPolicy"]["suspend"] = suspend.into());
            }
            Step::Scale(workers) => {
                let mut model = self.model();
                let field = model.kind.profile().replicas_field;
                model.oracle.was_edited = true;
                model.oracle.on_scale(workers);
                model.edit_spec(|spec| spec[field]["Worker"]["replicas"] = workers.into());
            }
            Step::Touch => {
                let resource = Resource::Job(self.model().kind);
                self.model().publish(resource, "j");
            }
        }
    }

    fn choose(&self, number: u8, suits: impl Fn(&FakePod) -> bool) -> Option<String> {
        let model = self.model();
        let pods: Vec<_> = model.pods.values().filter(|pod| suits(pod)).collect();
        Some(pods[usize::from(number).checked_rem(pods.len())?].name().to_owned())
    }

    fn change(&self, name: &str, change: impl FnOnce(&mut FakePod, Moment)) {
        let model = &mut *self.model();
        change(model.pods.get_mut(name).unwrap(), model.now);
        model.publish(Resource::Pod, name);
    }

    fn exit(&self, name: &str, code: i32, is_final: bool) {
        self.change(name, |pod, now| {
            pod.exit(code, now);
            _ = is_final && pod.conclude();
        });
        let model = &mut *self.model();
        let is_server = name.contains("-ps-") && model.job["spec"]["tfReplicaSpecs"]["PS"]["restartPolicy"] == "Always";
        model.oracle.on_exit(&model.pods[name], code == 0 && !is_server);
    }

    fn disrupt(&self, name: &str, how: Step) {
        if matches!(how, Step::Evict(_)) {
            self.change(name, |pod, now| pod.mark_disrupted("EvictionByEvictionAPI", now));
        }
        let model = &mut *self.model();
        model.oracle.on_disruption(&model.pods[name]);
        if matches!(how, Step::Vanish(_)) { model.remove(Resource::Pod, name) } else { model.delete_pod(name) }
    }

    fn stop(&self, name: &str, code: i32) {
        self.change(name, |pod, now| {
            if pod.is_running() {
                pod.exit(code, now);
            }
            pod.conclude();
        });
        self.model().remove(Resource::Pod, name);
    }

    fn watched(&self) -> impl Iterator<Item = Resource> + use<> {
        Resource::CHILDREN.into_iter().chain([Resource::Job(self.model().kind)])
    }

    /// Returns whether the job was woken.
    fn deliver(&self, resource: Resource, count: usize) -> bool {
        let (mut model, mut cache) = (self.model(), self.controller.cache.lock());
        let Some(events) = model.watches.get_mut(&resource) else { return false };
        let events = events.drain(..count.min(events.len()));
        events.map(|(object, is_deleted)| cache.watched(resource, object, is_deleted).len()).sum::<usize>() > 0
    }

    fn deliver_all(&self) -> bool {
        self.watched().filter(|resource| self.deliver(*resource, usize::MAX)).count() > 0
    }

    fn relist(&self, resource: Resource) -> bool {
        let (mut model, mut cache) = (self.model(), self.controller.cache.lock());
        model.watches.remove(&resource);
        let objects = || model.stored.iter().filter(|((held, _), _)| *held == resource).map(|(_, object)| object);
        let woken: usize = objects().map(|object| cache.listed(resource, object.clone()).len()).sum();
        let uids = objects().map(|object| object.metadata.uid.clone()).collect();
        woken + cache.list_ended(resource, &uids, Some(model.version)).len() > 0
    }

    fn wake_if(&mut self, is_woken: bool) {
        if is_woken {
            self.due = Some(Moment::MIN);
        }
    }

    fn pass(&mut self, watching: bool) {
        let (key, now, mut is_woken) = (Key::new(NAMESPACE, JOB_UID), self.model().now, false);
        let mut pass = Box::pin(self.controller.reconcile(&key, stamp(now).0));
        let result = loop {
            match pass.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
                Poll::Ready(result) => break result,
                Poll::Pending => is_woken |= watching && self.deliver_all(),
            }
        };
        drop(pass);
        self.due = result.map_or(Some(now + 1), |next| next.at.map(|at| at.as_second()));
        self.wake_if(is_woken);
    }

    fn work(&mut self) {
        for _ in 0..PATIENCE {
            self.wake_if(self.deliver_all());
            if self.due.is_none_or(|due| due > self.model().now) {
                return;
            }
            self.pass(true);
        }
        self.model().oracle.require(false, "the controller does not spin");
    }

    /// The cluster behaves and time passes, until nothing is left to do.
    fn calm_down(&mut self) {
        let is_quiet = (0..PATIENCE).any(|_| {
            self.work();
            let version = self.model().version;
            while let Some(name) = self.choose(0, FakePod::is_deleting) {
                self.stop(&name, 0);
            }
            while let Some(name) = self.choose(0, |pod| !pod.has_stopped() && !pod.is_running() && !pod.is_waiting()) {
                self.change(&name, |pod, _| _ = pod.conclude());
            }
            [Step::Admit, Step::StartAll].into_iter().for_each(|step| self.step(step));
            let mut model = self.model();
            if model.version == version {
                model.now = self.due.unwrap_or(model.now).max(model.now);
            }
            model.version == version && self.due.is_none()
        });
        self.model().oracle.require(is_quiet, "once faults stop, the plan becomes empty");

        let requests = self.model().requests;
        [Step::Wait(1000), Step::Restart, Step::Work].into_iter().for_each(|step| self.step(step));
        let model = &mut *self.model();
        model.oracle.require(model.requests == requests && self.due.is_none(), "an empty plan stays empty");
        let is_as_wanted = is_as_wanted(model);
        model.oracle.require(is_as_wanted, "a job at rest has the children that it should");
    }
}

fn is_as_wanted(model: &Model) -> bool {
    let job = Job::read(model.kind, NAMESPACE, "j", &model.job["spec"], &Settings::default()).unwrap();
    let (status, running) = (&model.oracle.status, model.pods.values().filter(|pod| pod.is_running()).count());
    let has_service = |name: &str| model.others.contains_key(&(Resource::Service, name.into()));
    let count =
        |field: fn(&tfjob_api::status::ReplicaStatus) -> i32| status.replica_statuses.values().map(field).sum::<i32>();
    let is_tidy = match (status.state(), model.job["spec"]["runPolicy"]["cleanPodPolicy"].as_str()) {
        (Some(State::Suspended), _) => model.pods.is_empty() && model.others.is_empty(),
        (Some(State::Running), _) => {
            running + count(|role| role.succeeded) as usize == job.total_replicas() as usize
                && model.pods.values().all(|pod| !pod.is_running() || has_service(pod.name()) || has_service("j"))
        }
        (Some(State::Succeeded | State::Failed), Some("All")) => model.pods.is_empty() && model.others.is_empty(),
        (Some(State::Succeeded | State::Failed), Some("Running")) => running == 0 && model.others.is_empty(),
        (Some(State::Succeeded | State::Failed), _) => true,
        _ => false,
    };
    is_tidy && count(|role| role.active) as usize == running
}
