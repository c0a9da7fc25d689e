//! One job, its children, and what the last pass over it learned.

use super::job::StoredJob;
use crate::children;
use crate::metrics::GaugeEntry;
use crate::object::Object;
use crate::observe::{
    ActivityCheck, ChildObject, CreateError, FailureLogs, Holder, Lookup, PendingBatch, Pod, SandboxWarning,
    StallCheck, TakenStacks, UnlabelledChild,
};
use crate::resource::Resource;
use std::collections::BTreeMap;
use std::sync::Arc;
use tfjob_api::{Kind, Settings, status::PodGeneration};
use tokio_util::sync::DropGuard;

#[derive(Default)]
pub struct JobEntry {
    pub job: Option<StoredJob>,
    pub pods: BTreeMap<Arc<str>, Arc<Pod>>,
    pub child_objects: BTreeMap<Arc<str>, Arc<ChildObject>>,
    pub unconfirmed: Vec<(Resource, String)>,
    pub unlabelled: Vec<UnlabelledChild>,
    pub pending_batch: Option<PendingBatch>,
    /// This guard is held while the pending batch is wanted. Once it is dropped, the batch stops waiting for its turn,
    /// or sends no more requests.
    pub batch_guard: Option<DropGuard>,
    /// Whether the API server has rejected a status write because the job is too large.
    pub is_too_large: bool,
    pub create_errors: Vec<CreateError>,
    pub sandbox_warning: Option<Box<SandboxWarning>>,
    pub failure_logs: Option<Arc<FailureLogs>>,
    pub stall_check: Option<Arc<StallCheck>>,
    pub activity: Option<Arc<ActivityCheck>>,
    pub stacks: Option<Arc<TakenStacks>>,
    pub lookups: Vec<Arc<Lookup>>,
    /// When a postponed status write falls due.
    pub write_due: Option<jiff::Timestamp>,
    pub gauge_entry: Option<GaugeEntry>,
}

impl JobEntry {
    pub(super) fn uids(&self) -> impl Iterator<Item = &str> {
        let job = self.job.iter().map(|job| job.meta.uid.as_str());
        job.chain(self.pods.keys().chain(self.child_objects.keys()).map(Arc::as_ref))
    }

    pub(super) fn version_of(&self, resource: Resource, uid: &str) -> Option<u64> {
        if resource == Resource::POD {
            return self.pods.get(uid).map(|pod| pod.version);
        }
        match self.job.as_ref().map(|job| &job.meta).filter(|meta| meta.uid == uid) {
            Some(meta) => (Resource::job(meta.kind) == resource).then_some(meta.version),
            None => self
                .child_objects
                .get(uid)
                .filter(|child| child.resource == resource)
                .map(|child| child.version),
        }
    }

    pub(super) fn put_job(&mut self, kind: Kind, object: Object, settings: &Settings) {
        if let Some(held) = &self.job {
            if held.meta.version >= object.metadata.version() {
                return;
            }
            if held.meta.generation != object.metadata.generation {
                // The new spec may fix what was wrong.
                self.create_errors.clear();
                self.is_too_large = false;
                self.stall_check = None;
                self.activity = None;
            }
        }
        self.job = Some(StoredJob::new(kind, object, self.job.take(), settings));
    }

    /// Stores a child, and returns true, unless the entry already holds this version or a newer one.
    pub(super) fn put_child(&mut self, kind: Kind, resource: Resource, uid: Arc<str>, object: Object) -> bool {
        if self
            .version_of(resource, &uid)
            .is_some_and(|held| held >= object.metadata.version())
        {
            return false;
        }
        if resource == Resource::POD {
            let pod = Pod::read(
                &object,
                &Pod::main_container(kind, &object),
                self.pods.get(&uid).map(Arc::as_ref),
            );
            self.pods.insert(uid, pod.into());
        } else {
            let type_ = children::type_of(resource);
            let is_updated = type_.is_some_and(|type_| type_.patch.is_some());
            let mut child = ChildObject::read(resource, object);
            let is_status_read = is_updated || type_.is_some_and(|type_| type_.is_third_party);
            child.spec = child.spec.filter(|_| is_updated);
            child.status = child.status.filter(|_| is_status_read);
            child.deleting |= self.child_objects.get(&uid).is_some_and(|previous| previous.deleting);
            self.child_objects.insert(uid, child.into());
        }
        true
    }

    pub(super) fn remove(&mut self, resource: Resource, uid: &str) {
        if resource.job_kind().is_some() {
            self.job = None;
            self.gauge_entry = None;
        }
        self.child_objects.remove(uid);
        // The cache has the only record of how a deleted pod ended, so the pod stays until a plan has accounted for it.
        match self.pod_mut(uid) {
            Some(pod) if pod.deleting || pod.gone => pod.mark_gone(),
            Some(pod) => pod.is_unlisted = true,
            None => {}
        }
        if self.job.is_none() {
            self.pods.retain(|_, pod| !pod.gone && !pod.is_unlisted);
        }
    }

    pub fn pod_mut(&mut self, uid: &str) -> Option<&mut Pod> {
        self.pods.get_mut(uid).map(Arc::make_mut)
    }

    /// Records which of the job's children, if any, has this name. Any other unlisted pod of that name is `gone`.
    pub fn conclude_search(&mut self, resource: Resource, name: &str, found_uid: Option<&str>) {
        self.unconfirmed
            .retain(|unconfirmed| unconfirmed.0 != resource || unconfirmed.1 != name);
        if found_uid.is_some() {
            self.create_errors
                .retain(|create_error| create_error.resource != resource || create_error.name != name);
        }
        for pod in self.pods.values_mut() {
            if resource == Resource::POD && pod.name == name && pod.is_unlisted && found_uid != Some(&pod.uid) {
                Arc::make_mut(pod).mark_gone();
            }
        }
    }

    /// Records which other job's child has a name that this job needs.
    pub fn note_holder(&mut self, resource: Resource, name: &str, holder: Option<Holder>) {
        let mut create_errors = self.create_errors.iter_mut();
        if let Some(create_error) =
            create_errors.find(|create_error| create_error.resource == resource && create_error.name == name)
        {
            create_error.holder = holder;
        }
    }

    /// Records that a pod was deleted while no controller was watching, unless the watch has shown the pod meanwhile.
    pub fn note_vanished(&mut self, name: &str, generation: PodGeneration) {
        if let Some(job) = &self.job
            && self.pods.values().all(|pod| pod.name != name)
        {
            let uid = format!("{name}@{}", job.meta.version);
            self.pods
                .insert(uid.as_str().into(), Pod::vanished(name, uid, generation).into());
        }
    }

    /// Records that the API server has accepted a deletion, so that it is not sent twice.
    pub fn mark_deleting(&mut self, uid: &str, forced: bool) {
        if let Some(pod) = self.pod_mut(uid) {
            pod.deleting = true;
            pod.is_force_deleted |= forced;
        } else if let Some(child) = self.child_objects.get_mut(uid) {
            Arc::make_mut(child).deleting = true;
        } else if let Some(job) = self.job.as_mut().filter(|job| job.meta.uid == uid) {
            Arc::make_mut(&mut job.meta).deleting = true;
        }
    }

    pub fn mark_unselectable(&mut self, uid: &str) {
        if let Some(child) = self.child_objects.get_mut(uid) {
            Arc::make_mut(child).is_selectable = false;
        }
    }

    /// Drops the deleted pods that the job's status has accounted for.
    pub fn forget(&mut self, departed: &[String]) {
        for uid in departed {
            if self.pods.get(uid.as_str()).is_some_and(|pod| pod.gone) {
                self.pods.remove(uid.as_str());
            }
        }
        // An emptied map keeps its memory, so it is replaced with a new one.
        if self.child_objects.is_empty() {
            self.child_objects = BTreeMap::new();
        }
        self.create_errors.shrink_to_fit();
        if self.pods.is_empty() {
            self.pods = BTreeMap::new();
        }
    }
}
