//! What the watches and the controller's own writes have shown, grouped by job.
//!
//! The response to a write enters the cache at once, and resource versions keep a lagging watch from undoing it. So no
//! plan is ever made from a job or child older than the controller's own last write.

mod claims;
mod entry;
mod job;
mod nodes;
mod supervisors;
#[cfg(test)]
mod tests;

pub use entry::JobEntry;
pub use job::{RawJob, SpecSize};

use crate::object::Object;
use crate::observe::Rival;
use crate::observe::nodes::LostNodes;
use crate::resource::Resource;
use claims::Claims;
use nodes::Nodes;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use tfjob_api::Settings;

/// A job's namespace and UID. The namespace keeps a pod elsewhere from passing as the job's child.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Key(Arc<str>);

impl Key {
    pub fn new(namespace: &str, uid: &str) -> Self {
        Self(format!("{namespace}/{uid}").into())
    }

    pub fn namespace(&self) -> &str {
        self.0.split_once('/').map_or("", |(namespace, _)| namespace)
    }
}

#[derive(Default)]
pub struct Cache {
    entries: HashMap<Key, Box<JobEntry>>,
    /// The job of each child, by the child's UID.
    owners: HashMap<Arc<str>, Key>,
    /// The version up to which each watch has delivered everything.
    watermarks: HashMap<Resource, u64>,
    /// The highest version seen of each resource, whether in a list, a watch or a response.
    highest: HashMap<Resource, u64>,
    nodes: Nodes,
    claims: Claims,
    /// The jobs that wait for a quota or a name.
    rivals: HashMap<Key, Arc<Rival>>,
    settings: Arc<Settings>,
}

impl Cache {
    pub fn new(settings: Arc<Settings>) -> Self {
        Self {
            settings,
            ..Self::default()
        }
    }

    /// The highest version seen of this resource. A list that begins now must have at least this version.
    pub fn highest_version(&self, resource: Resource) -> u64 {
        self.highest.get(&resource).copied().unwrap_or(0)
    }

    /// Whether a list shows an older version of this object than the cache had seen before the list began.
    pub fn is_older_than_cached(&self, resource: Resource, object: &Object, seen_before: u64) -> bool {
        let metadata = &object.metadata;
        let own_key = Key::new(&metadata.namespace, &metadata.uid);
        let entry = self
            .entries
            .get(self.owners.get(metadata.uid.as_str()).unwrap_or(&own_key));
        let held = entry.and_then(|entry| entry.version_of(resource, &metadata.uid));
        held.is_some_and(|held| metadata.version() < held && held <= seen_before)
    }

    /// Whether a list of this resource has finished, or has shown that the resource's CRD is missing.
    pub fn has_listed(&self, resource: Resource) -> bool {
        self.watermarks.contains_key(&resource)
    }

    pub fn entry(&mut self, key: &Key) -> Option<&mut JobEntry> {
        self.entries.get_mut(key).map(Box::as_mut)
    }

    /// The unreachable nodes, or None until the nodes have been listed.
    pub fn lost_nodes(&self) -> Option<Arc<LostNodes>> {
        self.nodes.lost.clone()
    }

    /// The accelerators that a job's pods hold through ResourceClaims.
    pub fn claimed_accelerators(&self, key: &Key) -> usize {
        let pods = self.entries.get(key).into_iter().flat_map(|entry| entry.pods.values());
        self.claims
            .accelerators_of(pods.filter(|pod| pod.holds_resources()).map(|pod| &pod.uid))
    }

    /// The other jobs in this one's namespace that wait for a quota or a name.
    pub fn rivals_of(&self, key: &Key) -> Vec<Arc<Rival>> {
        let others = self
            .rivals
            .iter()
            .filter(|(other, _)| *other != key && other.namespace() == key.namespace());
        others.map(|(_, rival)| rival.clone()).collect()
    }

    /// Records what a job waits for, if anything.
    pub fn set_rival(&mut self, key: &Key, rival: Option<Rival>) {
        match rival.filter(|_| self.entries.get(key).is_some_and(|entry| entry.job.is_some())) {
            Some(rival) => self.rivals.insert(key.clone(), rival.into()),
            None => self.rivals.remove(key),
        };
    }

    /// Marks the pending batches in these namespaces as slow, and returns the jobs whose batches it changed.
    pub fn mark_batches_slow(&mut self, namespaces: &HashSet<String>) -> Vec<Key> {
        let mut keys = Vec::new();
        for (key, entry) in &mut self.entries {
            if let Some(batch) = entry
                .pending_batch
                .as_mut()
                .filter(|batch| !batch.is_slow && namespaces.contains(key.namespace()))
            {
                batch.is_slow = true;
                keys.push(key.clone());
            }
        }
        keys
    }

    /// Every job's key. Jobs with pods come first, since they are the ones that may need action.
    pub fn keys(&self) -> Vec<Key> {
        let mut entries = Vec::from_iter(&self.entries);
        entries.sort_by_key(|(_, entry)| entry.pods.is_empty());
        entries.into_iter().map(|(key, _)| key.clone()).collect()
    }

    /// Records a watch event, and returns the jobs that it affects.
    pub fn watched(&mut self, resource: Resource, object: Object, is_deleted: bool) -> Vec<Key> {
        if resource == Resource::NODE && is_deleted {
            let changed = self.nodes.remove(&object);
            return self.jobs_on(&changed);
        }
        if resource == Resource::CLAIM && is_deleted {
            let pods = self.claims.remove(&object.metadata.uid);
            return self.jobs_of(&pods);
        }
        let uid = object.metadata.uid.clone();
        let version = object.metadata.version();
        self.watermarks.insert(resource, version);
        let keys = self.listed(resource, object);
        if is_deleted {
            for key in &keys {
                self.remove(key, resource, &uid, version);
            }
        }
        keys
    }

    /// Records the response to a request, unless the watch has already passed its version.
    pub fn answered(&mut self, resource: Resource, object: Object) {
        if self
            .watermarks
            .get(&resource)
            .is_none_or(|watermark| object.metadata.version() > *watermark)
        {
            self.listed(resource, object);
        }
    }

    /// Records one item of a list, and returns the jobs that it affects.
    pub fn listed(&mut self, resource: Resource, object: Object) -> Vec<Key> {
        let highest = self.highest.entry(resource).or_default();
        *highest = object.metadata.version().max(*highest);
        if resource == Resource::NODE {
            let changed = self.nodes.put(&object);
            return self.jobs_on(&changed);
        }
        if resource == Resource::CLAIM {
            let pods = self.claims.put(&object);
            return self.jobs_of(&pods);
        }
        let Some(kind) = resource.job_kind() else {
            return self.put_child(resource, object);
        };
        let key = Key::new(&object.metadata.namespace, &object.metadata.uid);
        self.entries
            .entry(key.clone())
            .or_default()
            .put_job(kind, object, &self.settings);
        vec![key]
    }

    fn put_child(&mut self, resource: Resource, object: Object) -> Vec<Key> {
        let metadata = &object.metadata;
        let owner = metadata
            .job()
            .map(|(kind, uid)| (kind, Key::new(&metadata.namespace, uid)));
        let mut uid: Arc<str> = metadata.uid.as_str().into();
        let mut keys = Vec::new();
        if let Some((shared_uid, former)) = self.owners.get_key_value(&uid) {
            uid = shared_uid.clone();
            if owner.as_ref().is_none_or(|(_, key)| key != former) {
                let former = former.clone();
                self.remove(&former, resource, &uid, metadata.version());
                keys.push(former);
            }
        }
        let Some((kind, key)) = owner else { return keys };
        let slot = self.entries.entry(key);
        // All of a job's children share one copy of its key.
        let key = slot.key().clone();
        if slot.or_default().put_child(kind, resource, uid.clone(), object) {
            self.owners.insert(uid, key.clone());
        }
        keys.push(key);
        keys
    }

    /// Ends a list made at `version`, and removes every older object that the list lacked. `version` is None if the
    /// resource cannot be listed, as when its CRD is missing.
    pub fn list_ended(&mut self, resource: Resource, listed: &HashSet<String>, version: Option<u64>) -> Vec<Key> {
        if resource == Resource::NODE {
            let changed = self.nodes.list_ended(version.map(|_| listed));
            return self.jobs_on(&changed);
        }
        if resource == Resource::CLAIM {
            let pods = self.claims.list_ended(listed);
            return self.jobs_of(&pods);
        }
        self.watermarks.insert(resource, version.unwrap_or(0));
        let mut missing = Vec::new();
        for (key, entry) in &self.entries {
            let absent = entry
                .uids()
                .filter(|uid| entry.version_of(resource, uid).is_some() && !listed.contains(*uid));
            missing.extend(absent.map(|uid| (key.clone(), uid.to_owned())));
        }
        for (key, uid) in &missing {
            self.remove(key, resource, uid, version.unwrap_or(u64::MAX));
        }
        missing.into_iter().map(|(key, _)| key).collect()
    }

    fn jobs_of(&self, pod_uids: &[String]) -> Vec<Key> {
        pod_uids
            .iter()
            .filter_map(|uid| self.owners.get(uid.as_str()))
            .cloned()
            .collect()
    }

    fn jobs_on(&self, nodes: &HashSet<String>) -> Vec<Key> {
        if nodes.is_empty() {
            return Vec::new();
        }
        let is_there = |entry: &JobEntry| {
            entry
                .pods
                .values()
                .flat_map(|pod| &pod.node)
                .any(|node| nodes.contains(node))
        };
        self.entries
            .iter()
            .filter(|(_, entry)| is_there(entry))
            .map(|(key, _)| key.clone())
            .collect()
    }

    /// Removes an object, unless the cache holds a version newer than the one at which it was found missing.
    fn remove(&mut self, key: &Key, resource: Resource, uid: &str, version: u64) {
        let Some(entry) = self.entries.get_mut(key) else {
            return;
        };
        if entry.version_of(resource, uid).is_none_or(|held| held > version) {
            return;
        }
        self.owners.remove(uid);
        entry.remove(resource, uid);
        if entry.job.is_none() {
            self.rivals.remove(key);
        }
        if entry.uids().next().is_none() {
            self.entries.remove(key);
        }
    }
}
