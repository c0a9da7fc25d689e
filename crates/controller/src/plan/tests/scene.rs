//! One job, and just enough of a cluster to show it to the planner again and again.

use crate::children::Child;
use crate::cluster::{Event, Resource};
use crate::fakes::{self, EPOCH, FakePod};
use crate::object::Metadata;
use crate::observed::{Header, Observed, Other, Pod};
use crate::plan::{self, Action, Plan};
use crate::time::Moment;
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};
use tfjob_api::{Job, Kind, Settings, status::JobStatus};

/// Pods are named without the job's name. The planner sees nothing until `Plan`, `Wait` or the end of the steps.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Plan,
    /// Time passes, and the planner is woken when it asked to be.
    Wait(i64),
    /// Time passes with no controller running.
    Miss(i64),
    /// A new controller knows only what is in the cluster.
    Takeover,
    /// Terminating pods go, delays pass, and every pod runs.
    Recover,
    Start(&'static str),
    Exit(&'static str, i32),
    /// An exit that the kubelet has neither answered with a restart nor with a final phase.
    MainExit(&'static str, i32),
    /// The same, of the second container.
    SidecarStops(&'static str, i32),
    SidecarExit(&'static str, i32),
    InitExit(&'static str, i32),
    Delete(&'static str),
    /// The pod gets DisruptionTarget, with this reason.
    Target(&'static str, &'static str),
    /// The kubelet fails the pod, with this reason and no exit code.
    Reject(&'static str, &'static str),
    Gone(&'static str),
    Suspend(bool),
    Scale(&'static str, i32),
}

pub struct Scene {
    pub spec: Value,
    pub observed: Observed,
    pub pods: BTreeMap<String, FakePod>,
    /// The children other than pods, as they were built.
    pub others: BTreeMap<(Resource, String), Value>,
    pub now: Moment,
    pub events: Vec<Event>,
    pub pods_created: usize,
    wake_at: Option<Moment>,
}

impl Scene {
    pub fn new(kind: Kind, roles: &str, extra: Value) -> Self {
        let metadata = Metadata { name: "j".into(), namespace: "ml".into(), uid: "job".into(), ..Metadata::default() };
        let (header, status) = (Header::new(kind, metadata).into(), JobStatus::default());
        let observed =
            Observed { header, status, pods: Vec::new(), others: Vec::new(), refusal: None, diagnosis: None };
        let (spec, pods, others) = (fakes::spec(kind, roles, extra), BTreeMap::new(), BTreeMap::new());
        Self { spec, observed, pods, others, now: EPOCH, events: Vec::new(), pods_created: 0, wake_at: None }
    }

    pub fn running(kind: Kind, roles: &str, extra: Value) -> Self {
        let mut scene = Self::new(kind, roles, extra);
        scene.play(&[Step::Recover]);
        scene
    }

    pub fn job(&self) -> Job {
        Job::read(self.observed.header.kind, "ml", "j", &self.spec, &Settings::default()).unwrap()
    }

    /// The next plan, which is not carried out.
    pub fn plan(&self) -> Plan {
        plan::plan(&self.job(), &self.observed, self.now)
    }

    pub fn play(&mut self, steps: &[Step]) -> &mut Self {
        steps.iter().chain([&Step::Plan]).for_each(|step| self.step(*step));
        self
    }

    /// Such as `Restarting BackingOff restarts=1`. Zeros are left out.
    pub fn summary(&self) -> String {
        let status = &self.observed.status;
        let counts = [("restarts", status.restarts), ("disruptions", status.disruptions)];
        let counts =
            counts.into_iter().filter_map(|(name, count)| Some(format!("{name}={}", count.filter(|n| *n > 0)?)));
        let state = status.conditions.last().map(|condition| condition.type_.clone());
        Vec::from_iter(state.into_iter().chain(status.reason.clone()).chain(counts)).join(" ")
    }

    /// The pods that nobody has deleted, and how many Services there are.
    pub fn remains(&self) -> String {
        let pods = self.pods.iter().filter(|(_, pod)| !pod.is_deleting()).map(|(name, _)| format!("{name} "));
        let services = self.others.keys().filter(|(resource, _)| *resource == Resource::Service).count();
        format!("{}services={services}", String::from_iter(pods))
    }

    pub fn count_events(&self, reason: &str) -> usize {
        self.events.iter().filter(|event| event.reason == reason).count()
    }

    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut FakePod, Moment)) {
        let pod = self.pods.get_mut(name).unwrap_or_else(|| panic!("there is no pod {name}"));
        change(pod, self.now);
        let previous =
            self.observed.pods.iter().position(|held| held.uid == pod.uid).map(|at| self.observed.pods.remove(at));
        let main = self.observed.header.kind.profile().container;
        self.observed.pods.push(Pod::read(&fakes::read(&pod.object, &pod.uid, 1), main, previous.as_deref()).into());
    }

    pub fn change_other(&mut self, resource: Resource, name: &str, change: impl FnOnce(&mut Value)) {
        let object = self.others.entry((resource, name.into())).or_default();
        change(object);
        let other = Other::read(resource, &fakes::read(object, &format!("{resource:?}/{name}"), 1));
        self.observed.others.retain(|held| held.uid != other.uid);
        self.observed.others.push(other.into());
    }

    fn step(&mut self, step: Step) {
        match step {
            Step::Plan => assert!((0..20).any(|_| !self.carry_out()), "the plan never becomes empty"),
            Step::Wait(seconds) => {
                let end = self.now + seconds;
                self.step(Step::Plan);
                while let Some(time) = self.wake_at.filter(|time| *time <= end) {
                    self.now = time;
                    self.step(Step::Plan);
                }
                self.now = end;
                // Whatever is due by now has been done on a timer that the planner set itself.
                assert_eq!((self.plan().status, self.plan().actions), (self.observed.status.clone(), vec![]));
            }
            Step::Miss(seconds) => self.now += seconds,
            Step::Takeover => {
                self.observed.pods.clear();
                self.each(|_| true, |scene, name| scene.change(name, |_, _| {}));
            }
            Step::Recover => {
                self.step(Step::Plan);
                self.each(FakePod::is_deleting, Self::remove);
                let backoff = self.observed.status.ledger.backoff.as_ref();
                self.step(Step::Wait(backoff.map_or(0, |backoff| backoff.until.0.as_second() - self.now).max(0)));
                self.each(FakePod::is_waiting, |scene, name| scene.change(name, |pod, _| pod.start()));
                self.step(Step::Plan);
            }
            Step::Start(name) => self.change(name, |pod, _| pod.start()),
            Step::MainExit(name, code) => self.change(name, |pod, now| pod.kill(code, now)),
            Step::SidecarStops(name, code) => self.change(name, |pod, now| pod.exit_sidecar(code, now)),
            Step::Exit(name, code) => self.change(name, |pod, now| _ = (pod.exit(code, now), pod.conclude())),
            Step::SidecarExit(name, code) => {
                self.change(name, |pod, now| _ = (pod.exit_sidecar(code, now), pod.conclude()))
            }
            Step::InitExit(name, code) => self.change(name, |pod, now| pod.fail_init(code, now)),
            Step::Delete(name) => self.change(name, FakePod::delete),
            Step::Target(name, reason) => self.change(name, |pod, now| pod.mark_disrupted(reason, now)),
            Step::Reject(name, reason) => self.change(name, |pod, _| {
                (pod.object["status"]["phase"], pod.object["status"]["reason"]) = ("Failed".into(), reason.into());
            }),
            Step::Gone(name) => self.remove(name),
            Step::Suspend(suspend) => self.spec["runPolicy"]["suspend"] = suspend.into(),
            Step::Scale(role, count) => {
                self.spec[self.observed.header.kind.profile().replicas_field][role]["replicas"] = count.into()
            }
        }
    }

    fn each(&mut self, suits: fn(&FakePod) -> bool, act: impl Fn(&mut Self, &str)) {
        let names: Vec<_> = self.pods.iter().filter(|(_, pod)| suits(pod)).map(|(name, _)| name.clone()).collect();
        names.iter().for_each(|name| act(self, name));
    }

    fn remove(&mut self, name: &str) {
        let uid = self.pods.remove(name).unwrap().uid;
        self.observed.pods.iter_mut().filter(|pod| pod.uid == uid).for_each(|pod| Arc::make_mut(pod).depart());
    }

    /// Returns whether the plan changed anything.
    fn carry_out(&mut self) -> bool {
        let (job, plan) = (self.job(), self.plan());
        let is_news = plan.status != self.observed.status || !plan.actions.is_empty() || !plan.forget.is_empty();
        (self.observed.status, self.wake_at) = (plan.status, plan.wake_at);
        self.events.extend(plan.events);
        self.observed.pods.retain(|pod| !plan.forget.contains(&pod.uid));
        for action in plan.actions {
            match action {
                Action::Create(child) => self.create(&job, &child),
                Action::Update { resource, patch } => {
                    self.change_other(resource, "j", |held| json_patch::merge(held, &patch))
                }
                Action::Delete { resource: Resource::Pod, name, force: true, .. } => self.remove(&name[2..]),
                Action::Delete { resource: Resource::Pod, name, .. } => self.change(&name[2..], FakePod::delete),
                Action::Delete { resource: Resource::Job(_), .. } => {
                    Arc::make_mut(&mut self.observed.header).deleting = true
                }
                Action::Delete { uid, .. } => self.delete_others(&[uid]),
                Action::DeleteServices { uids } => self.delete_others(&uids),
                Action::Diagnose { .. } => panic!("only a test can answer a diagnosis"),
            }
        }
        is_news
    }

    fn create(&mut self, job: &Job, child: &Child) {
        let (name, built) = (child.name(job), child.build(job, &self.observed.header));
        if child.resource() != Resource::Pod {
            return self.change_other(child.resource(), &name, |held| *held = built);
        }
        self.pods_created += 1;
        let pod = FakePod::new(built, format!("pod-{}", self.pods_created), self.now);
        assert!(self.pods.insert(name[2..].into(), pod).is_none(), "{name} is created twice");
        self.change(&name[2..], |_, _| {});
    }

    fn delete_others(&mut self, uids: &[String]) {
        self.observed.others.retain(|other| !uids.contains(&other.uid));
        self.others.retain(|(resource, name), _| !uids.contains(&format!("{resource:?}/{name}")));
    }
}
