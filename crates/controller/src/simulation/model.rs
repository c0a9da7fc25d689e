//! An API server with one job, whose watches lag until they are told to deliver.

use super::history::{History, Ranks, Trouble};
use super::oracle::Oracle;
use crate::cluster::{Cluster, LogPart, LogQuery, Request};
use crate::error::ApiError;
use crate::event::Event;
use crate::fakes::{self, EPOCH, FakePod};
use crate::gang::kueue::FLAVOR;
use crate::object::Object;
use crate::observe::{JobMeta, PodEvent};
use crate::resource::Resource;
use crate::time::Moment;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;
use tfjob_api::json::entries;
use tfjob_api::status::State;
use tfjob_api::{Kind, labels};
use tfjob_stacks::PodStacks;
use tfjob_supervisor::protocol::{Activity, Order};

pub const NAMESPACE: &str = "ml";
pub const JOB_UID: &str = "job-uid";

pub struct Model {
    pub now: Moment,
    pub version: u64,
    pub kind: Kind,
    pub job: Value,
    pub pods: BTreeMap<String, FakePod>,
    /// Children other than pods, each with its UID.
    pub child_objects: BTreeMap<(Resource, String), (String, Value)>,
    pub nodes: BTreeMap<String, Value>,
    pub dead_nodes: BTreeSet<&'static str>,
    pub pods_that_lost_power: BTreeSet<String>,
    pub skews: [i64; 3],
    /// Whether the pods have a volume with a limit.
    pub has_limit: bool,
    pub ranks: Ranks,
    /// The UIDs of the pods whose present run has lost a peer.
    pub stranded: BTreeSet<String>,
    /// The last log line of each pod's most recently ended run, by the pod's UID.
    pub last_words: BTreeMap<String, &'static str>,
    /// The resource whose creations are rejected, and the HTTP status code of the error.
    pub refusing: Option<(Resource, u16)>,
    /// The kubelet's events about deleted pods, by UID.
    old_events: BTreeMap<String, Vec<PodEvent>>,
    /// Every object as a list would return it.
    pub stored: BTreeMap<(Resource, String), Object>,
    /// Each watch's undelivered events, and whether they are deletions.
    pub watches: BTreeMap<Resource, VecDeque<(Object, bool)>>,
    /// The trouble to inject, and how many more requests are served before it.
    pub trouble: Option<(u8, Trouble)>,
    pub has_crashed: bool,
    pub is_queued: bool,
    /// Whether anyone but the controller has deleted a Workload.
    pub has_lost_workload: bool,
    pub requests: u32,
    pub oracle: Oracle,
}

impl Model {
    pub fn new(
        History {
            kind,
            job,
            ranks,
            skews,
            is_queued,
            ..
        }: &History,
    ) -> Self {
        let mut model = Self {
            now: EPOCH,
            version: 0,
            kind: *kind,
            job: job.clone(),
            pods: BTreeMap::new(),
            child_objects: BTreeMap::new(),
            nodes: BTreeMap::new(),
            dead_nodes: BTreeSet::new(),
            pods_that_lost_power: BTreeSet::new(),
            skews: *skews,
            has_limit: job["spec"][kind.profile().replicas_field]["Worker"]["template"]["spec"]["volumes"].is_array(),
            ranks: *ranks,
            stranded: BTreeSet::new(),
            last_words: BTreeMap::new(),
            refusing: None,
            old_events: BTreeMap::new(),
            stored: BTreeMap::new(),
            watches: BTreeMap::new(),
            trouble: None,
            has_crashed: false,
            is_queued: *is_queued,
            has_lost_workload: false,
            requests: 0,
            oracle: Oracle::new(*kind, job),
        };
        model.job["metadata"]["namespace"] = NAMESPACE.into();
        if *is_queued {
            model.job["metadata"]["labels"] = json!({labels::KUEUE_QUEUE: "team"});
        }
        model.edit_spec(|_| {});
        model
    }

    pub fn edit_spec(&mut self, edit: impl FnOnce(&mut Value)) {
        edit(&mut self.job["spec"]);
        self.job["metadata"]["generation"] = self.version.into();
        self.publish(Resource::job(self.kind), "j");
    }

    /// Stores an object that has changed, and tells its watch.
    pub fn publish(&mut self, resource: Resource, name: &str) -> Object {
        self.version += 1;
        let key = (resource, name.to_owned());
        let object = match resource {
            _ if resource.job_kind().is_some() => fakes::read(&self.job, JOB_UID, self.version),
            Resource::POD => fakes::read(&self.pods[name].object, &self.pods[name].uid, self.version),
            Resource::NODE => fakes::read(&self.nodes[name], name, self.version),
            _ => fakes::read(&self.child_objects[&key].1, &self.child_objects[&key].0, self.version),
        };
        self.watches
            .entry(resource)
            .or_default()
            .push_back((object.clone(), false));
        self.stored.insert(key, object.clone());
        object
    }

    pub fn remove(&mut self, resource: Resource, name: &str) {
        let key = (resource, name.to_owned());
        let mut object = self.stored.remove(&key).unwrap();
        self.version += 1;
        object.metadata.resource_version = self.version.to_string();
        self.watches.entry(resource).or_default().push_back((object, true));
        self.child_objects.remove(&key);
        if resource == Resource::POD {
            let pod = self.pods.remove(name).unwrap();
            self.old_events.insert(pod.uid, pod.events);
        }
    }

    /// Removes the label that the watch selects by. The watch reports the pod as deleted, with its old contents.
    pub fn unlabel(&mut self, name: &str) {
        let before = self.publish(Resource::POD, name);
        *self.watches.entry(Resource::POD).or_default().back_mut().unwrap() = (before, true);
        self.stored
            .get_mut(&(Resource::POD, name.into()))
            .unwrap()
            .metadata
            .labels
            .remove(labels::OPERATOR_NAME);
    }

    /// Deletes a pod gracefully. As in Kubernetes, a pod that has already stopped is removed at once.
    pub fn delete_pod(&mut self, name: &str) {
        let pod = self.pods.get_mut(name).unwrap();
        pod.delete(self.now);
        let has_stopped = pod.has_stopped();
        self.publish(Resource::POD, name);
        if has_stopped {
            self.remove(Resource::POD, name);
        }
    }

    fn receive<T>(&mut self, serve: impl FnOnce(&mut Self) -> Result<T, ApiError>) -> Result<T, ApiError> {
        let trouble = self
            .trouble
            .take_if(|(after, _)| *after == 0)
            .map(|(_, trouble)| trouble);
        self.trouble.iter_mut().for_each(|(after, _)| *after -= 1);
        self.has_crashed |= trouble == Some(Trouble::Crash);
        self.requests += 1;
        match trouble {
            _ if self.has_crashed => Err(ApiError::new(0, "never sent")),
            Some(Trouble::AnswerLost) => serve(self).and(Err(ApiError::new(504, "timed out"))),
            Some(_) => Err(ApiError::new(403, "exceeded quota")),
            None => serve(self),
        }
    }

    /// Checks a deletion that the controller has asked for. Kueue may take back the quota of pods that outlive their job.
    fn check_clean_pod_policy(&mut self, name: &str) {
        let has_ended = self.oracle.status.state().is_some_and(State::is_final);
        let keeps_all = self.job["spec"]["runPolicy"]["cleanPodPolicy"] == "None";
        let is_allowed = !has_ended || !keeps_all || self.is_queued || self.pods[name].is_deleting();
        self.oracle.require(is_allowed, "cleanPodPolicy None keeps every pod");
    }

    fn apply(&mut self, resource: Resource, request: Request) -> Result<Object, ApiError> {
        let get = |name: &str| {
            self.stored
                .get(&(resource, name.to_owned()))
                .ok_or(ApiError::new(404, "not found"))
        };
        match request {
            Request::SetKeys { data, .. } => {
                self.oracle.saved_logs.extend(entries(data).map(|(key, _)| key.clone()));
                Ok(Object::default())
            }
            Request::Get { name } => get(name).cloned(),
            Request::Create(object) => {
                let name = object["metadata"]["name"].as_str().unwrap().to_owned();
                let uid = format!("uid-{}", self.version);
                if let Some((_, code)) = self.refusing.filter(|(refused, _)| *refused == resource) {
                    return Err(ApiError::new(
                        code,
                        if code == 403 {
                            "exceeded quota: all"
                        } else {
                            "is invalid"
                        },
                    ));
                } else if get(&name).is_ok() {
                    return Err(ApiError::new(409, "already exists"));
                } else if resource == Resource::POD {
                    let mut pod = FakePod::new(object, uid, self.now);
                    self.schedule(&mut pod);
                    self.oracle.on_create(&pod, self.pods.values());
                    self.check_new_pod(&pod);
                    self.pods.insert(name.clone(), pod);
                } else {
                    self.child_objects.insert((resource, name.clone()), (uid, object));
                }
                Ok(self.publish(resource, &name))
            }
            Request::Merge { name, patch } if resource == Resource::POD => {
                if get(name)?.metadata.uid != patch["metadata"]["uid"] {
                    return Err(ApiError::new(409, "has another UID"));
                }
                json_patch::merge(&mut self.pods.get_mut(name).unwrap().object, patch);
                Ok(self.publish(resource, name))
            }
            Request::Merge { name, patch } => {
                get(name)?;
                let held = &mut self.child_objects.get_mut(&(resource, name.into())).unwrap().1;
                held["spec"] = patch["spec"].clone();
                held["metadata"]["labels"] = patch["metadata"]["labels"].clone();
                Ok(self.publish(resource, name))
            }
            Request::MergeStatus { name, patch } => {
                if patch["metadata"]["resourceVersion"] != get(name)?.metadata.resource_version {
                    return Err(ApiError::new(409, "has been modified"));
                }
                json_patch::merge(
                    &mut self.child_objects.get_mut(&(resource, name.into())).unwrap().1["status"],
                    &patch["status"],
                );
                Ok(self.publish(resource, name))
            }
            Request::WriteStatus { name, version, status } => {
                if get(name)?.metadata.version() != version {
                    return Err(ApiError::new(409, "has been modified"));
                }
                self.oracle.on_status(status, &self.job["spec"], self.now - EPOCH);
                self.job["status"] = json!(status);
                Ok(self.publish(resource, name))
            }
            Request::Delete { name, uid, force } => {
                match resource {
                    _ if get(name)?.metadata.uid != uid => return Err(ApiError::new(409, "has another UID")),
                    Resource::POD if !force => {
                        self.check_clean_pod_policy(name);
                        self.delete_pod(name)
                    }
                    _ => self.remove(resource, name),
                }
                Ok(Object::default())
            }
            Request::DeleteLabelled { .. } => {
                let all = self.stored.iter().filter(|((held, _), _)| *held == resource);
                // The server's own cache lags too.
                let cached = all
                    .map(|(_, object)| object)
                    .filter(|object| object.metadata.version() + 4 < self.version);
                let items = Vec::from_iter(cached.cloned());
                items.iter().for_each(|item| self.remove(resource, &item.metadata.name));
                Ok(Object {
                    items: Some(items),
                    ..Object::default()
                })
            }
        }
    }
}

impl Cluster for Mutex<Model> {
    async fn send_within(
        &self,
        _: Duration,
        resource: Resource,
        _: &str,
        request: Request<'_>,
    ) -> Result<Object, ApiError> {
        let answer = self.lock().receive(|model| model.apply(resource, request));
        self.lock().check_quota();
        // A watch may report a write before its answer arrives.
        let mut is_first_poll = true;
        std::future::poll_fn(|context| {
            context.waker().wake_by_ref();
            if std::mem::take(&mut is_first_poll) {
                Poll::Pending
            } else {
                Poll::Ready(())
            }
        })
        .await;
        answer
    }

    async fn pod_events(&self, _: &str, uid: &str) -> Result<Vec<PodEvent>, ApiError> {
        self.lock().receive(|model| {
            let present = model.pods.values().find(|pod| pod.uid == uid).map(|pod| &pod.events);
            Ok(present.or(model.old_events.get(uid)).cloned().unwrap_or_default())
        })
    }

    async fn read_shared(&self, resource: Resource, name: Option<&str>) -> Result<Arc<Value>, ApiError> {
        self.lock().receive(|_| match name {
            Some(name) if resource == FLAVOR => Ok(json!({"spec": {"nodeLabels": {"pool": name}}}).into()),
            Some(_) => Err(ApiError::new(404, "not found")),
            None => Ok(Arc::default()),
        })
    }

    async fn read_log(&self, _: &str, query: LogQuery<'_>) -> Result<String, ApiError> {
        self.lock().receive(|model| {
            let pod = model.pods.get(query.pod).ok_or(ApiError::new(404, "not found"))?;
            if model.dead_nodes.contains(pod.node()) {
                return Err(ApiError::new(500, "no route to host"));
            }
            let last_words = model.last_words.get(&pod.uid).copied();
            Ok(match query.part {
                LogPart::End { is_previous: false, .. } if pod.has_program() => "step 1",
                LogPart::End { .. } => last_words.unwrap_or_default(),
                LogPart::LastLine { .. } => "",
            }
            .into())
        })
    }

    async fn read_output(&self, uid: &str) -> Option<String> {
        let model = self.lock();
        let pod = model
            .pods
            .values()
            .find(|pod| pod.uid == uid && pod.can_be_reached() && !model.dead_nodes.contains(pod.node()))?;
        let last_words = model.last_words.get(uid).filter(|_| !pod.has_program());
        Some(last_words.copied().unwrap_or("step 1").into())
    }

    /// No program of the model ever hangs.
    fn last_activity(&self, _: &str) -> Option<(Activity, u32)> {
        let activity = Activity {
            silent_for: 0,
            working_for: Some(0),
        };
        Some((activity, 0))
    }

    async fn read_stacks(&self, uid: &str) -> Result<PodStacks, String> {
        panic!("the stacks of {uid} are taken, although its job is healthy")
    }

    fn send_order(&self, uid: &str, order: Order) {
        let model = &mut *self.lock();
        // The controller may die between two orders.
        model.has_crashed |= model
            .trouble
            .take_if(|trouble| *trouble == (0, Trouble::Crash))
            .is_some();
        model
            .trouble
            .iter_mut()
            .for_each(|(after, _)| *after = after.saturating_sub(1));
        let pod = model.pods.values_mut().find(|pod| pod.uid == uid && !model.has_crashed);
        if let Some(supervisor) = pod
            .and_then(|pod| pod.supervisor.as_mut())
            .filter(|supervisor| supervisor.is_connected())
        {
            supervisor.receive(order);
        }
    }

    fn record_event(&self, _: &JobMeta, _: Event) {}
}
