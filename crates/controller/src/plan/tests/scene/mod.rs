//! One job on a small model of a cluster, with the real controller at work on it.

mod api_server;
mod controller;

use crate::cache::Cache;
use crate::error::ApiError;
use crate::event::Event;
use crate::fakes::{self, EPOCH, FakePod};
use crate::object::Object;
use crate::observe::JobMeta;
use crate::plan::Urgency;
use crate::resource::Resource;
use crate::time::{Moment, stamp};
use api_server::JOB_UID;
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc};
use tfjob_api::admission::{self, defaults};
use tfjob_api::status::JobStatus;
use tfjob_api::{Job, Kind, Settings, labels};
use tfjob_stacks::PodStacks;

/// One thing that happens in a test. Steps name pods without the job's name. The controller runs only at `Plan`,
/// `Wait`, `Recover` and the end of the steps.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Plan,
    /// Time passes, and the planner is woken when it asked to be.
    Wait(i64),
    /// Time passes, and the controller runs no pass.
    Miss(i64),
    /// A new controller takes over, and knows only what is in the cluster.
    Takeover,
    /// Programs that were told to stop do so, terminating pods are removed, the back-off passes, and every
    /// waiting pod starts.
    Recover,
    Start(&'static str),
    Exit(&'static str, i32),
    /// The main container exits, and the kubelet has yet to restart it or to give the pod a final phase.
    MainExit(&'static str, i32),
    /// The second container exits, with no restart and no final phase.
    SidecarStops(&'static str, i32),
    SidecarExit(&'static str, i32),
    InitExit(&'static str, i32),
    Delete(&'static str),
    /// The pod gets DisruptionTarget, with this reason.
    Target(&'static str, &'static str),
    /// The kubelet fails the pod, with this reason and no exit code.
    Reject(&'static str, &'static str),
    /// The kubelet evicts the pod for passing a volume's limit, and its program exits with this code.
    ExceedLimit(&'static str, i32),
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
    /// The pod's log is replaced with this text.
    Log(&'static str, &'static str),
    /// The pod's program writes something that does not end a line.
    Redraw(&'static str),
    /// The network drops the messages of the pod's supervisor, whose connection breaks.
    CutOff(&'static str),
    /// The pod's supervisor exits, because no controller has answered.
    GiveUp(&'static str),
    /// The pod's program ends, but one of its processes cannot be killed.
    Stuck(&'static str),
    Suspend(bool),
    Scale(&'static str, i32),
}

pub struct Scene {
    pub kind: Kind,
    pub metadata: Value,
    pub spec: Value,
    /// The status that is stored. A write that the controller has postponed is not in it yet.
    pub status: JobStatus,
    pub pods: BTreeMap<String, FakePod>,
    /// The children other than pods.
    pub child_objects: BTreeMap<(Resource, String), Value>,
    /// The objects that belong to no namespace, by type and name.
    pub shared: BTreeMap<(Resource, Option<String>), Value>,
    /// Each pod's log, and when it last grew. The log of a pod that is missing here cannot be read.
    pub logs: BTreeMap<String, (String, Moment)>,
    /// When each pod's program last wrote something that its log does not show.
    redraws: BTreeMap<String, Moment>,
    /// The stacks that each pod's supervisor gives. One that is missing here does not answer.
    pub stacks: BTreeMap<&'static str, PodStacks>,
    /// The data of the ConfigMap of saved logs.
    pub saved_logs: Value,
    pub events: Vec<Event>,
    /// When each node became unreachable.
    lost_nodes: BTreeMap<&'static str, Moment>,

    /// The time by the controller's clock, which is `skew` ahead of the API server's.
    pub now: Moment,
    pub skew: i64,
    pub settings: Settings,
    pub watches_nodes: bool,
    pub can_read_events: bool,
    pub can_list_workloads: bool,
    pub do_creations_hang: bool,
    /// Whether programs write straight to their containers' logs, as through `/proc/1/fd/1`.
    pub bypasses_supervisors: bool,
    /// The API server's answers to the creation of these children.
    pub create_errors: BTreeMap<(Resource, String), ApiError>,

    pub pods_created: usize,
    pub creations_refused: usize,
    pub log_reads: usize,
    pub stack_reads: usize,

    version: u64,
    published_job: Value,
    /// The changes that the controller has yet to hear of, and whether each is a deletion.
    watch_events: Vec<(Resource, Object, bool)>,
    cache: Cache,
    running_settings: Option<Arc<Settings>>,
    wake_at: Option<Moment>,
}

impl Scene {
    /// A job with no pods yet. It has no `defaults-version` annotation, as if an earlier release had stored it.
    pub fn new(kind: Kind, roles: &str, extra: Value) -> Self {
        Self {
            kind,
            metadata: json!({"name": "j", "namespace": "ml", "creationTimestamp": stamp(EPOCH)}),
            spec: fakes::spec(kind, roles, extra),
            status: JobStatus::default(),
            pods: BTreeMap::new(),
            child_objects: BTreeMap::new(),
            shared: BTreeMap::new(),
            logs: BTreeMap::new(),
            redraws: BTreeMap::new(),
            stacks: BTreeMap::new(),
            saved_logs: Value::Null,
            events: Vec::new(),
            lost_nodes: BTreeMap::new(),
            now: EPOCH,
            skew: 0,
            settings: Settings::default(),
            watches_nodes: false,
            can_read_events: true,
            can_list_workloads: true,
            do_creations_hang: false,
            bypasses_supervisors: false,
            create_errors: BTreeMap::new(),
            pods_created: 0,
            creations_refused: 0,
            log_reads: 0,
            stack_reads: 0,
            version: 0,
            published_job: Value::Null,
            watch_events: Vec::new(),
            cache: Cache::default(),
            running_settings: None,
            wake_at: None,
        }
    }

    /// A running job with no `defaults-version` annotation. Unless it is an MPIJob, it is not coupled by default.
    pub fn running(kind: Kind, roles: &str, extra: Value) -> Self {
        let mut scene = Self::new(kind, roles, extra);
        scene.play(&[Step::Recover]);
        scene
    }

    /// A running job with the webhook's defaults. The controller reads logs and watches nodes, as in a default install.
    pub fn admitted(kind: Kind, roles: &str, extra: Value) -> Self {
        let mut scene = Self::new(kind, roles, extra);
        scene.apply_defaults();
        scene.settings.reads_logs = true;
        scene.settings.supervisor_server = fakes::supervisor_server();
        scene.watches_nodes = true;
        scene.play(&[Step::Recover]);
        scene
    }

    pub fn apply_defaults(&mut self) {
        let mut job = self.job_object();
        defaults::on_create(self.kind, self.kind.version(), &mut job, &self.settings);
        (self.metadata, self.spec) = (job["metadata"].take(), job["spec"].take());
    }

    pub fn job(&self) -> Job {
        admission::read(self.kind, &self.job_object(), &self.settings).unwrap()
    }

    pub fn meta(&self) -> JobMeta {
        JobMeta::new(self.kind, fakes::read(&self.job_object(), JOB_UID, 0).metadata)
    }

    pub fn delete_job(&mut self) {
        self.metadata["deletionTimestamp"] = json!(stamp(self.now));
    }

    /// From now on, the API server refuses to create this pod.
    pub fn refuse(&mut self, pod: &str, code: u16, message: &str) {
        self.create_errors
            .insert((Resource::POD, format!("j-{pod}")), ApiError::new(code, message));
    }

    pub fn play(&mut self, steps: &[Step]) -> &mut Self {
        steps.iter().chain([&Step::Plan]).for_each(|step| self.step(*step));
        self
    }

    /// Returns the state, reason and counts, such as `Restarting BackingOff restarts=1`. Zeros are left out.
    pub fn summary(&self) -> String {
        let status = &self.status;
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
        self.status.message.as_deref().unwrap()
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
        self.publish(Resource::POD, &format!("j-{name}"), false);
    }

    /// Creates the object if it does not exist, as a child of the job.
    pub fn change_object(&mut self, resource: Resource, name: &str, change: impl FnOnce(&mut Value)) {
        let owner = json!({"kind": self.kind.to_string(), "uid": JOB_UID, "controller": true});
        let new = json!({"metadata": {"name": name, "namespace": "ml", "uid": name, "ownerReferences": [owner]}});
        change(self.child_objects.entry((resource, name.into())).or_insert(new));
        self.publish(resource, name, false);
    }

    pub fn step(&mut self, step: Step) {
        match step {
            Step::Plan => assert!((0..20).any(|_| !self.reconcile()), "the plan never becomes empty"),
            Step::Wait(seconds) => {
                let end = self.now + seconds;
                self.step(Step::Plan);
                while let Some(time) = self.wake_at.filter(|time| *time <= end) {
                    self.now = time;
                    self.step(Step::Plan);
                }
                self.now = end;
                // Whatever is due by now has been done on a timer that the controller set itself.
                let plan = self.plan();
                assert_eq!((plan.actions, plan.creations), (vec![], vec![]));
                let is_postponed = plan.urgency != Urgency::Now && self.wake_at.is_some();
                assert!(
                    plan.status == self.status || is_postponed,
                    "{:?} has not been written",
                    plan.status
                );
            }
            Step::Miss(seconds) => self.now += seconds,
            Step::Takeover => self.restart_controller(),
            Step::Recover => {
                self.step(Step::Plan);
                self.end_what_is_stopping();
                let backoff = self.status.ledger.backoff.as_ref();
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
            Step::ExceedLimit(name, code) => self.change(name, |pod, now| pod.exceed_limit(code, now)),
            Step::Reboot(name) => self.change(name, FakePod::reboot),
            Step::Place(name, node, skew) => self.change(name, |pod, _| {
                pod.object["spec"]["nodeName"] = node.into();
                pod.skew = skew;
            }),
            Step::Unbind(name) => self.change(name, |pod, _| pod.object["spec"]["nodeName"] = Value::Null),
            Step::Silence(node) => {
                self.lost_nodes.insert(node, self.now);
                self.publish_lost_node(node);
                let there = self.pods.iter().filter(|(_, pod)| pod.node() == node);
                for name in Vec::from_iter(there.map(|(name, _)| name.clone())) {
                    self.change(&name, FakePod::mark_silent);
                }
            }
            Step::Unlabel(name) => {
                self.publish(Resource::POD, &format!("j-{name}"), true);
                let own = &mut self.pods.get_mut(name).unwrap().object["metadata"]["labels"];
                json_patch::merge(own, &json!({labels::OPERATOR_NAME: null}));
            }
            Step::Image(role, image) => {
                let template = &mut self.spec[self.kind.profile().replicas_field][role]["template"];
                template["spec"]["containers"][0]["image"] = image.into();
            }
            Step::Log(name, text) => _ = self.logs.insert(format!("j-{name}"), (text.into(), self.now)),
            Step::Redraw(name) => _ = self.redraws.insert(format!("j-{name}"), self.now),
            Step::CutOff(name) => {
                let pod = self.pods.get_mut(name).unwrap();
                pod.supervisor.as_mut().unwrap().is_cut_off = true;
                pod.hang_up(&mut self.cache);
            }
            Step::GiveUp(name) => self.change(name, |pod, now| _ = (pod.give_up(now), pod.conclude())),
            Step::Stuck(name) => self.change(name, FakePod::get_stuck),
            Step::Gone(name) => self.remove_pod(name),
            Step::Suspend(suspend) => self.spec["runPolicy"]["suspend"] = suspend.into(),
            Step::Scale(role, count) => self.spec[self.kind.profile().replicas_field][role]["replicas"] = count.into(),
        }
    }

    pub fn end_what_is_stopping(&mut self) {
        self.each(FakePod::is_stopping, |scene, name| {
            scene.change(name, |pod, now| pod.exit(143, now))
        });
        self.each(FakePod::is_deleting, Self::remove_pod);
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

    fn remove_pod(&mut self, name: &str) {
        self.remove(Resource::POD, &format!("j-{name}"));
    }
}
