//! One job, and just enough of a cluster to show it to the planner again and again.

mod execution;

use crate::event::Event;
use crate::fakes::{self, EPOCH, FakePod};
use crate::object::Metadata;
use crate::observe::{ChildObject, JobMeta, Observed, Pod};
use crate::plan::{self, Plan};
use crate::resource::Resource;
use crate::time::Moment;
use serde_json::Value;
use std::{collections::BTreeMap, sync::Arc};
use tfjob_api::admission::defaults;
use tfjob_api::{Job, Kind, Settings, admission};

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
    /// The kubelet evicts the pod for passing a volume's limit, and its program exits with this code.
    PassLimit(&'static str, i32),
    Reboot(&'static str),
    /// The pod is on this node, whose clock is this far ahead.
    Place(&'static str, &'static str, i64),
    /// The pod has no node yet.
    Unbind(&'static str),
    /// The control plane calls this node unreachable.
    Silence(&'static str),
    /// The pod leaves the watch, but still exists.
    Unlabel(&'static str),
    Gone(&'static str),
    /// The role's main container gets this image.
    Image(&'static str, &'static str),
    /// The pod's log is now this.
    Log(&'static str, &'static str),
    Suspend(bool),
    Scale(&'static str, i32),
}

pub struct Scene {
    pub spec: Value,
    pub observed: Observed,
    pub pods: BTreeMap<String, FakePod>,
    /// The children other than pods, as they were built.
    pub child_objects: BTreeMap<(Resource, String), Value>,
    pub now: Moment,
    pub events: Vec<Event>,
    pub pods_created: usize,
    pub settings: Settings,
    /// None for a job that an earlier release stored.
    pub defaults_version: Option<&'static str>,
    /// How far the controller's clock is ahead of the API server's.
    pub skew: i64,
    pub can_read_events: bool,
    /// Each pod's log, and when it last grew. A pod that is missing here has one that cannot be read.
    pub logs: BTreeMap<String, (String, Moment)>,
    pub log_reads: usize,
    /// The ConfigMap of evidence.
    pub kept: Value,
    /// The objects that belong to no namespace, by type and name.
    pub shared: BTreeMap<(Resource, Option<String>), Value>,
    wake_at: Option<Moment>,
}

impl Scene {
    pub fn new(kind: Kind, roles: &str, extra: Value) -> Self {
        let metadata = Metadata {
            name: "j".into(),
            namespace: "ml".into(),
            uid: "job".into(),
            creation_timestamp: Some(crate::time::stamp(EPOCH)),
            ..Metadata::default()
        };
        let observed = Observed {
            meta: JobMeta::new(kind, metadata).into(),
            status: Default::default(),
            pods: Vec::new(),
            child_objects: Vec::new(),
            unconfirmed: Vec::new(),
            unlabelled: Vec::new(),
            pending_batch: None,
            create_errors: Vec::new(),
            rivals: Vec::new(),
            sandbox_warning: None,
            failure_logs: None,
            stall_check: None,
            lookups: Vec::new(),
            claimed_accelerators: 0,
            are_workloads_listed: true,
            lost_nodes: None,
        };
        Self {
            spec: fakes::spec(kind, roles, extra),
            observed,
            pods: BTreeMap::new(),
            child_objects: BTreeMap::new(),
            now: EPOCH,
            events: Vec::new(),
            pods_created: 0,
            settings: Settings::default(),
            defaults_version: None,
            skew: 0,
            can_read_events: true,
            logs: BTreeMap::new(),
            log_reads: 0,
            kept: Value::Null,
            shared: BTreeMap::new(),
            wake_at: None,
        }
    }

    pub fn running(kind: Kind, roles: &str, extra: Value) -> Self {
        let mut scene = Self::new(kind, roles, extra);
        scene.play(&[Step::Recover]);
        scene
    }

    /// A running job that this release has admitted, on a chart with no values set.
    pub fn admitted(kind: Kind, roles: &str, extra: Value) -> Self {
        let mut scene = Self::new(kind, roles, extra);
        let mut job = serde_json::json!({"metadata": {}, "spec": scene.spec});
        defaults::on_create(kind, kind.version(), &mut job, &scene.settings);
        scene.spec = job["spec"].take();
        scene.defaults_version = Some(tfjob_api::admission::DEFAULTS_VERSION);
        scene.settings.reads_logs = true;
        scene.observed.lost_nodes = Some(Default::default());
        scene.play(&[Step::Recover]);
        scene
    }

    pub fn job(&self) -> Job {
        admission::read_spec(
            self.observed.meta.kind,
            "ml",
            "j",
            self.defaults_version,
            &self.spec,
            &self.settings,
        )
        .unwrap()
    }

    /// The next plan, which is not carried out.
    pub fn plan(&self) -> Plan {
        let mut observed = self.observed.clone();
        notice(&mut observed, self.now);
        plan::plan(&self.job().outline, &observed, self.now)
    }

    pub fn play(&mut self, steps: &[Step]) -> &mut Self {
        steps.iter().chain([&Step::Plan]).for_each(|step| self.step(*step));
        self
    }

    /// Such as `Restarting BackingOff restarts=1`. Zeros are left out.
    pub fn summary(&self) -> String {
        let status = &self.observed.status;
        let counts = [("restarts", status.restarts), ("disruptions", status.disruptions)];
        let counts = counts
            .into_iter()
            .filter_map(|(name, count)| Some(format!("{name}={}", count.filter(|n| *n > 0)?)));
        let state = status.conditions.last().map(|condition| condition.type_.clone());
        Vec::from_iter(
            state
                .into_iter()
                .chain(status.reason.clone().map(String::from))
                .chain(counts),
        )
        .join(" ")
    }

    /// The pods that nobody has deleted, and how many Services there are.
    pub fn remains(&self) -> String {
        let pods = self
            .pods
            .iter()
            .filter(|(_, pod)| !pod.is_deleting())
            .map(|(name, _)| format!("{name} "));
        let services = self
            .child_objects
            .keys()
            .filter(|(resource, _)| *resource == Resource::SERVICE)
            .count();
        format!("{}services={services}", String::from_iter(pods))
    }

    pub fn message(&self) -> &str {
        self.observed.status.message.as_deref().unwrap()
    }

    pub fn count_events(&self, reason: &str) -> usize {
        self.events.iter().filter(|event| event.reason == reason).count()
    }

    pub fn change(&mut self, name: &str, change: impl FnOnce(&mut FakePod, Moment)) {
        let pod = self
            .pods
            .get_mut(name)
            .unwrap_or_else(|| panic!("there is no pod {name}"));
        pod.change(self.now - self.skew, change);
        let previous = self
            .observed
            .pods
            .iter()
            .position(|held| held.uid == pod.uid)
            .map(|at| self.observed.pods.remove(at));
        let object = fakes::read(&pod.object, &pod.uid, 1);
        let main = Pod::main_container(self.observed.meta.kind, &object);
        self.observed
            .pods
            .push(Pod::read(&object, &main, previous.as_deref()).into());
    }

    pub fn change_other(&mut self, resource: Resource, name: &str, change: impl FnOnce(&mut Value)) {
        let object = self.child_objects.entry((resource, name.into())).or_default();
        change(object);
        let other = ChildObject::read(resource, fakes::read(object, &format!("{resource:?}/{name}"), 1), true);
        self.observed.child_objects.retain(|held| held.uid != other.uid);
        self.observed.child_objects.push(other.into());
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
                assert_eq!(
                    (self.plan().status, self.plan().actions),
                    (self.observed.status.clone(), vec![])
                );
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
                self.step(Step::Wait(
                    backoff
                        .map_or(0, |backoff| backoff.until.0.as_second() - self.now)
                        .max(0),
                ));
                self.each(FakePod::is_waiting, |scene, name| {
                    scene.change(name, |pod, _| pod.start())
                });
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
            Step::Reject(name, reason) => self.change(name, |pod, _| pod.reject(reason, "no")),
            Step::PassLimit(name, code) => self.change(name, |pod, now| pod.pass_limit(code, now)),
            Step::Reboot(name) => self.change(name, FakePod::reboot),
            Step::Place(name, node, skew) => self.change(name, |pod, _| {
                pod.object["spec"]["nodeName"] = node.into();
                pod.skew = skew;
            }),
            Step::Unbind(name) => self.change(name, |pod, _| pod.object["spec"]["nodeName"] = Value::Null),
            Step::Silence(node) => {
                if let Some(lost) = &mut self.observed.lost_nodes {
                    Arc::make_mut(lost).insert(node.into(), self.now);
                }
                let there = self.pods.iter().filter(|(_, pod)| pod.node() == node);
                for name in Vec::from_iter(there.map(|(name, _)| name.clone())) {
                    self.change(&name, FakePod::mark_silent);
                }
            }
            Step::Unlabel(name) => {
                let uid = self.pods[name].uid.clone();
                self.observed_pod(&uid).is_unlisted = true;
            }
            Step::Image(role, image) => {
                let template = &mut self.spec[self.observed.meta.kind.profile().replicas_field][role]["template"];
                template["spec"]["containers"][0]["image"] = image.into();
            }
            Step::Log(name, text) => _ = self.logs.insert(format!("j-{name}"), (text.into(), self.now)),
            Step::Gone(name) => self.remove(name),
            Step::Suspend(suspend) => self.spec["runPolicy"]["suspend"] = suspend.into(),
            Step::Scale(role, count) => {
                self.spec[self.observed.meta.kind.profile().replicas_field][role]["replicas"] = count.into()
            }
        }
    }

    fn each(&mut self, suits: fn(&FakePod) -> bool, act: impl Fn(&mut Self, &str)) {
        let names: Vec<_> = self
            .pods
            .iter()
            .filter(|(_, pod)| suits(pod))
            .map(|(name, _)| name.clone())
            .collect();
        names.iter().for_each(|name| act(self, name));
    }

    fn remove(&mut self, name: &str) {
        let uid = self.pods.remove(name).unwrap().uid;
        self.observed_pod(&uid).depart();
    }

    fn observed_pod(&mut self, uid: &str) -> &mut Pod {
        Arc::make_mut(self.observed.pods.iter_mut().find(|pod| pod.uid == uid).unwrap())
    }
}

fn notice(observed: &mut Observed, now: Moment) {
    for pod in &mut observed.pods {
        Pod::notice(pod, observed.lost_nodes.as_deref(), now);
    }
}
