//! What the watches and the controller's own writes have shown, grouped by job.
//!
//! The answer to a write goes in at once, and versions keep a lagging watch from undoing it. So no plan is ever made
//! from a job or child older than the controller's own last write.

use crate::cluster::Resource;
use crate::metrics::Tally;
use crate::object::Object;
use crate::observed::{Diagnosis, Header, Other, Pod, Refusal};
use serde_json::value::RawValue;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use tfjob_api::Job;

/// A job's namespace and UID. The namespace keeps a pod elsewhere from passing as the job's child.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(Arc<str>);

impl Key {
    pub fn new(namespace: &str, uid: &str) -> Self {
        Self(format!("{namespace}/{uid}").into())
    }
}

/// A job, its children, and what the last pass over it learned.
#[derive(Default)]
pub struct Family {
    pub job: Option<StoredJob>,
    pub pods: BTreeMap<Arc<str>, Arc<Pod>>,
    pub others: BTreeMap<Arc<str>, Arc<Other>>,
    pub refusal: Option<Box<Refusal>>,
    pub diagnosis: Option<Box<Diagnosis>>,
    /// Children whose creation may or may not have happened.
    pub unsure: Vec<(Resource, String)>,
    /// When a postponed status write falls due.
    pub write_due: Option<jiff::Timestamp>,
    pub tally: Option<Tally>,
}

/// Raw JSON is a tenth the size of its decoded form, and most jobs in a cluster are finished.
pub struct StoredJob {
    pub header: Arc<Header>,
    pub spec: Option<Box<RawValue>>,
    pub status: Option<Box<RawValue>>,
    /// Kept while the job has live pods.
    pub decoded: Option<Arc<Job>>,
}

#[derive(Default)]
pub struct Cache {
    families: HashMap<Key, Box<Family>>,
    /// The job of each child, by the child's UID.
    owners: HashMap<Arc<str>, Key>,
    /// The version up to which each watch has delivered everything.
    watermarks: HashMap<Resource, u64>,
}

impl Cache {
    pub fn family(&mut self, key: &Key) -> Option<&mut Family> {
        self.families.get_mut(key).map(Box::as_mut)
    }

    /// Every job's key, those with children first: they are the ones that may need something.
    pub fn keys(&self) -> Vec<Key> {
        let mut keys: Vec<_> =
            self.families.iter().map(|(key, family)| (family.pods.is_empty(), key.clone())).collect();
        keys.sort_by_key(|(is_idle, _)| *is_idle);
        keys.into_iter().map(|(_, key)| key).collect()
    }

    /// Takes in a watch event, and returns the jobs that it concerns.
    pub fn watched(&mut self, resource: Resource, object: Object, is_deleted: bool) -> Vec<Key> {
        let (uid, version) = (object.metadata.uid.clone(), object.metadata.version());
        self.watermarks.insert(resource, version);
        let keys = self.listed(resource, object);
        if is_deleted {
            keys.iter().for_each(|key| self.remove(key, resource, &uid, version));
        }
        keys
    }

    /// Takes in the answer to a request, unless the watch has already gone past it.
    pub fn answered(&mut self, resource: Resource, object: Object) {
        if self.watermarks.get(&resource).is_none_or(|watermark| object.metadata.version() > *watermark) {
            self.listed(resource, object);
        }
    }

    /// Takes in one item of a list, and returns the jobs that it concerns.
    pub fn listed(&mut self, resource: Resource, object: Object) -> Vec<Key> {
        let (metadata, version) = (&object.metadata, object.metadata.version());
        if let Resource::Job(kind) = resource {
            let key = Key::new(&metadata.namespace, &metadata.uid);
            let header = Header::new(kind, object.metadata);
            self.families.entry(key.clone()).or_default().put_job(header, object.spec, object.status);
            return vec![key];
        }
        let owner = metadata.job().map(|(kind, uid)| (kind, Key::new(&metadata.namespace, uid)));
        let known = self.owners.get_key_value(metadata.uid.as_str()).map(|(uid, key)| (uid.clone(), key.clone()));
        let mut keys = Vec::new();
        if let Some((uid, former)) = known.as_ref().filter(|(_, key)| Some(key) != owner.as_ref().map(|owner| &owner.1))
        {
            self.remove(former, resource, uid, version);
            keys.push(former.clone());
        }
        let Some((kind, key)) = owner else { return keys };
        let uid = known.map_or_else(|| metadata.uid.as_str().into(), |(uid, _)| uid);
        let family = self.families.entry(key.clone());
        let key = family.key().clone();
        let family = family.or_default();
        if family.version_of(resource, &uid).is_none_or(|held| held < version) {
            self.owners.insert(uid.clone(), key.clone());
            if resource == Resource::Pod {
                let pod = Pod::read(&object, kind.profile().container, family.pods.get(&uid).map(Arc::as_ref));
                family.pods.insert(uid, pod.into());
            } else {
                let mut other = Other::read(resource, &object);
                other.deleting |= family.others.get(&uid).is_some_and(|previous| previous.deleting);
                family.others.insert(uid, other.into());
            }
        }
        keys.push(key);
        keys
    }

    /// Ends a list made at `version`: whatever is older and was not in it has been deleted. A resource whose CRD is
    /// missing has no version.
    pub fn list_ended(&mut self, resource: Resource, listed: &HashSet<String>, version: Option<u64>) -> Vec<Key> {
        self.watermarks.insert(resource, version.unwrap_or(0));
        let version = version.unwrap_or(u64::MAX);
        let mut missing = Vec::new();
        for (key, family) in &self.families {
            let job = family.job.iter().map(|job| job.header.uid.as_str());
            let uids = job.chain(family.pods.keys().chain(family.others.keys()).map(Arc::as_ref));
            let absent = uids.filter(|uid| family.version_of(resource, uid).is_some() && !listed.contains(*uid));
            missing.extend(absent.map(|uid| (key.clone(), uid.to_owned())));
        }
        missing.iter().for_each(|(key, uid)| self.remove(key, resource, uid, version));
        missing.into_iter().map(|(key, _)| key).collect()
    }

    fn remove(&mut self, key: &Key, resource: Resource, uid: &str, version: u64) {
        let Some(family) = self.families.get_mut(key) else { return };
        if family.version_of(resource, uid).is_none_or(|held| held > version) {
            return;
        }
        self.owners.remove(uid);
        match resource {
            Resource::Job(_) => (family.job, family.tally) = (None, None),
            // A deleted pod takes the evidence with it, so it stays until a plan has accounted for it.
            Resource::Pod => family.pods.get_mut(uid).into_iter().for_each(|pod| Arc::make_mut(pod).depart()),
            _ => drop(family.others.remove(uid)),
        }
        if family.job.is_none() {
            family.pods.retain(|_, pod| !pod.gone);
            if family.pods.is_empty() && family.others.is_empty() {
                self.families.remove(key);
            }
        }
    }
}

impl Family {
    fn version_of(&self, resource: Resource, uid: &str) -> Option<u64> {
        match resource {
            Resource::Job(kind) => {
                let header = &self.job.as_ref()?.header;
                (header.kind == kind && header.uid == uid).then_some(header.version)
            }
            Resource::Pod => self.pods.get(uid).map(|pod| pod.version),
            _ => self.others.get(uid).filter(|other| other.resource == resource).map(|other| other.version),
        }
    }

    fn put_job(&mut self, mut header: Header, spec: Option<Box<RawValue>>, status: Option<Box<RawValue>>) {
        let mut decoded = None;
        if let Some(held) = &mut self.job {
            if held.header.version >= header.version {
                return;
            }
            header.deleting |= held.header.deleting;
            if held.header.generation == header.generation {
                decoded = held.decoded.take();
            } else {
                // The new spec may be the cure.
                self.refusal = None;
            }
        }
        self.job = Some(StoredJob { header: header.into(), spec, status, decoded });
    }

    /// Records that the API server has accepted a deletion, so that it is not sent twice.
    pub fn mark_deleting(&mut self, uid: &str, forced: bool) {
        if let Some(pod) = self.pods.get_mut(uid).map(Arc::make_mut) {
            pod.deleting = true;
            pod.deletion_due = pod.deletion_due.filter(|_| !forced);
        } else if let Some(other) = self.others.get_mut(uid) {
            Arc::make_mut(other).deleting = true;
        } else if let Some(job) = self.job.as_mut().filter(|job| job.header.uid == uid) {
            Arc::make_mut(&mut job.header).deleting = true;
        }
    }

    pub fn mark_unselectable(&mut self, uid: &str) {
        if let Some(other) = self.others.get_mut(uid) {
            Arc::make_mut(other).is_selectable = false;
        }
    }

    /// Drops departed pods that status has accounted for, and whatever only a job with live pods needs.
    pub fn forget(&mut self, departed: &[String]) {
        for uid in departed {
            if self.pods.get(uid.as_str()).is_some_and(|pod| pod.gone) {
                self.pods.remove(uid.as_str());
            }
        }
        // An emptied map keeps its storage.
        if self.others.is_empty() {
            self.others = BTreeMap::new();
        }
        if self.pods.is_empty() {
            self.pods = BTreeMap::new();
        }
        if let Some(job) = self.job.as_mut().filter(|_| self.pods.values().all(|pod| !pod.is_live())) {
            job.decoded = None;
        }
    }
}
