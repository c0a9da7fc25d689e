//! An API server with one job, whose watches lag until they are told to deliver.

use super::history::{History, Trouble};
use super::oracle::Oracle;
use crate::cluster::{ApiError, Cluster, Event, Request, Resource};
use crate::fakes::{self, EPOCH, FakePod};
use crate::object::Object;
use crate::observed::Header;
use crate::time::Moment;
use parking_lot::Mutex;
use serde_json::{Value, json};
use std::collections::{BTreeMap, VecDeque};
use std::task::Poll;
use tfjob_api::Kind;

pub const NAMESPACE: &str = "ml";
pub const JOB_UID: &str = "job-uid";

pub struct Model {
    pub now: Moment,
    pub version: u64,
    pub kind: Kind,
    pub job: Value,
    pub pods: BTreeMap<String, FakePod>,
    /// Children other than pods, each with its UID.
    pub others: BTreeMap<(Resource, String), (String, Value)>,
    /// Every object as a list would return it.
    pub stored: BTreeMap<(Resource, String), Object>,
    /// Each watch's undelivered events, and whether they are deletions.
    pub watches: BTreeMap<Resource, VecDeque<(Object, bool)>>,
    /// Strikes after this many more requests.
    pub trouble: Option<(u8, Trouble)>,
    pub has_crashed: bool,
    pub requests: u32,
    pub oracle: Oracle,
}

fn error(code: u16, message: &str) -> ApiError {
    ApiError { code, message: message.into() }
}

impl Model {
    pub fn new(History { kind, spec, .. }: &History) -> Self {
        let mut model = Self {
            now: EPOCH,
            version: 0,
            kind: *kind,
            job: json!({"metadata": {"name": "j", "namespace": NAMESPACE}, "spec": spec}),
            pods: BTreeMap::new(),
            others: BTreeMap::new(),
            stored: BTreeMap::new(),
            watches: BTreeMap::new(),
            trouble: None,
            has_crashed: false,
            requests: 0,
            oracle: Oracle::new(spec),
        };
        model.edit_spec(|_| {});
        model
    }

    pub fn edit_spec(&mut self, edit: impl FnOnce(&mut Value)) {
        edit(&mut self.job["spec"]);
        self.job["metadata"]["generation"] = self.version.into();
        self.publish(Resource::Job(self.kind), "j");
    }

    /// Stores an object that has changed, and tells its watch.
    pub fn publish(&mut self, resource: Resource, name: &str) -> Object {
        self.version += 1;
        let key = (resource, name.to_owned());
        let object = match resource {
            Resource::Job(_) => fakes::read(&self.job, JOB_UID, self.version),
            Resource::Pod => fakes::read(&self.pods[name].object, &self.pods[name].uid, self.version),
            _ => fakes::read(&self.others[&key].1, &self.others[&key].0, self.version),
        };
        self.watches.entry(resource).or_default().push_back((object.clone(), false));
        self.stored.insert(key, object.clone());
        object
    }

    pub fn remove(&mut self, resource: Resource, name: &str) {
        let key = (resource, name.to_owned());
        let mut object = self.stored.remove(&key).unwrap();
        self.version += 1;
        object.metadata.resource_version = self.version.to_string();
        self.watches.entry(resource).or_default().push_back((object, true));
        if resource == Resource::Pod { drop(self.pods.remove(name)) } else { drop(self.others.remove(&key)) }
    }

    /// As in Kubernetes, a pod that has stopped goes at once.
    pub fn delete_pod(&mut self, name: &str) {
        let pod = self.pods.get_mut(name).unwrap();
        pod.delete(self.now);
        let has_stopped = pod.has_stopped();
        self.publish(Resource::Pod, name);
        if has_stopped {
            self.remove(Resource::Pod, name);
        }
    }

    fn receive(&mut self, resource: Resource, request: Request) -> Result<Object, ApiError> {
        let trouble = self.trouble.take_if(|(after, _)| *after == 0).map(|(_, trouble)| trouble);
        self.trouble.iter_mut().for_each(|(after, _)| *after -= 1);
        self.has_crashed |= trouble == Some(Trouble::Crash);
        self.requests += 1;
        match trouble {
            _ if self.has_crashed => Err(error(0, "never sent")),
            Some(Trouble::AnswerLost) => self.apply(resource, request).and(Err(error(504, "timed out"))),
            Some(_) => Err(error(403, "exceeded quota")),
            None => self.apply(resource, request),
        }
    }

    fn apply(&mut self, resource: Resource, request: Request) -> Result<Object, ApiError> {
        let get = |name: &str| self.stored.get(&(resource, name.to_owned())).ok_or(error(404, "not found"));
        match request {
            Request::Get { name } => get(name).cloned(),
            Request::Create(object) => {
                let (name, uid) =
                    (object["metadata"]["name"].as_str().unwrap().to_owned(), format!("uid-{}", self.version));
                if get(&name).is_ok() {
                    return Err(error(409, "already exists"));
                } else if resource == Resource::Pod {
                    let pod = FakePod::new(object, uid, self.now);
                    self.oracle.on_create(&pod, self.pods.values());
                    self.pods.insert(name.clone(), pod);
                } else {
                    self.others.insert((resource, name.clone()), (uid, object));
                }
                Ok(self.publish(resource, &name))
            }
            Request::Merge { name, patch } => {
                get(name)?;
                let held = &mut self.others.get_mut(&(resource, name.into())).unwrap().1;
                (held["spec"], held["metadata"]["labels"]) =
                    (patch["spec"].clone(), patch["metadata"]["labels"].clone());
                Ok(self.publish(resource, name))
            }
            Request::WriteStatus { name, version, status } => {
                if get(name)?.metadata.version() != version {
                    return Err(error(409, "has been modified"));
                }
                self.oracle.on_status(status);
                self.job["status"] = json!(status);
                Ok(self.publish(resource, name))
            }
            Request::Delete { name, uid, .. } => {
                match resource {
                    _ if get(name)?.metadata.uid != uid => return Err(error(409, "has another UID")),
                    Resource::Pod => self.delete_pod(name),
                    _ => self.remove(resource, name),
                }
                Ok(Object::default())
            }
            Request::DeleteLabelled { .. } => {
                let all = self.stored.iter().filter(|((held, _), _)| *held == resource);
                // The server's own cache lags too.
                let cached =
                    all.map(|(_, object)| object).filter(|object| object.metadata.version() + 4 < self.version);
                let items = Vec::from_iter(cached.cloned());
                items.iter().for_each(|item| self.remove(resource, &item.metadata.name));
                Ok(Object { items: Some(items), ..Object::default() })
            }
        }
    }
}

impl Cluster for Mutex<Model> {
    async fn send(&self, resource: Resource, _: &str, request: Request<'_>) -> Result<Object, ApiError> {
        let answer = self.lock().receive(resource, request);
        // A watch may report a write before its answer arrives.
        let mut is_first_poll = true;
        std::future::poll_fn(|context| {
            context.waker().wake_by_ref();
            if std::mem::take(&mut is_first_poll) { Poll::Pending } else { Poll::Ready(()) }
        })
        .await;
        answer
    }

    async fn latest_warning(&self, _: &str, _: &str) -> Result<Option<String>, ApiError> {
        Ok(None)
    }

    fn announce(&self, _: &Header, _: Event) {}
}
