//! Keeps the cache in step with one resource: a paged list, then a watch from its version.
//!
//! kube's watcher does not reveal a list's version, which the cache needs to tell a deletion from its own newer write.

use super::client::ApiClient;
use super::health::Health;
use super::list::Pages;
use super::requests::collection;
use crate::cache::Key;
use crate::children;
use crate::error::ApiError;
use crate::object::Object;
use crate::reconcile::Reconciler;
use crate::resource::Resource;
use futures::{AsyncBufReadExt, FutureExt, TryStreamExt};
use kube::api::WatchParams;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{collections::HashSet, sync::Arc, time::Duration};
use tfjob_api::{Kind, labels};
use tokio::sync::{mpsc, oneshot};
use tokio::time::{sleep, timeout};

/// The API server promises no bookmarks, but it does end a watch on time. A longer silence means a dead connection.
const WATCH_SECONDS: u32 = 45;
const SILENCE: Duration = Duration::from_secs(60);
const MAX_RETRY: Duration = Duration::from_secs(8);
const CRD_POLL: Duration = Duration::from_secs(60);
/// How long start-up waits for the first list of a resource that is not essential.
const FIRST_LIST: Duration = Duration::from_secs(10);
const GONE: u16 = 410;

/// The API server shows older resource versions than it did before, as after a restore of etcd. Nothing in the cache
/// can be trusted.
#[derive(Debug)]
pub struct VersionsWentBack;

/// What all watches share.
#[derive(Clone)]
pub struct Context {
    pub reconciler: Arc<Reconciler<ApiClient>>,
    pub changed: mpsc::UnboundedSender<Key>,
    pub health: Health,
    /// Whether the controller serves other namespaces, which must not suffer if it has no rights in this one.
    pub is_one_of_several: bool,
    /// Whether the work queue has started. Until then no job is woken, because the queue starts with all of them.
    pub is_working: Arc<AtomicBool>,
}

pub struct Watch {
    context: Context,
    resource: Resource,
    /// The namespace to watch. An empty string means all namespaces.
    namespace: Arc<str>,
    request: kube::core::Request,
    selector: Option<String>,
    /// The version to watch from. It is None while the resource cannot be listed, as when its CRD is missing.
    pub(super) version: Option<String>,
    is_filled: bool,
    /// The work queue waits for the first list until this sender is dropped.
    awaited: Option<oneshot::Sender<()>>,
    /// The error that was logged last. A successful list clears it.
    last_error: Option<String>,
}

#[derive(Deserialize)]
struct Change<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watch {
    pub fn new(context: Context, resource: Resource, kinds: &[Kind], namespace: Option<&str>) -> Self {
        let operators: Vec<_> = kinds.iter().map(|kind| kind.profile().controller).collect();
        // Kubeflow's PodGroups have no labels, and must be found to be released.
        let is_labelled = children::type_of(resource).is_some_and(|type_| !type_.is_third_party);
        let selector = is_labelled.then(|| format!("{} in ({})", labels::OPERATOR_NAME, operators.join(",")));
        let request = collection(resource, if resource == Resource::NODE { None } else { namespace });
        let namespace = namespace.unwrap_or_default().into();
        context.health.note_contact(resource, &namespace);
        // An earlier watch, from before the cache was dropped, may have been failing.
        let failing = &context.reconciler.metrics.watch_failing;
        let _ = failing.remove_label_values(&[resource.api_version, resource.plural, &namespace]);
        Self {
            context,
            resource,
            namespace,
            request,
            selector,
            version: None,
            is_filled: false,
            awaited: None,
            last_error: None,
        }
    }

    /// Whether every job needs this resource. Any other concerns only some jobs, and must not hold up the rest.
    fn is_essential(&self) -> bool {
        [Resource::POD, Resource::SERVICE].contains(&self.resource)
    }

    /// Returns a future that ends when the work queue no longer has to wait for this resource.
    pub fn first_list(&mut self) -> impl Future<Output = ()> + use<> {
        let (awaited, ended) = oneshot::channel();
        self.awaited = Some(awaited);
        let patience = if self.is_essential() { Duration::MAX } else { FIRST_LIST };
        timeout(patience, ended).map(drop)
    }

    /// Lists and then watches the resource. It returns only if resource versions go back.
    pub async fn run(mut self) -> VersionsWentBack {
        match self.fill().await {
            Ok(()) => self.follow().await,
            Err(went_back) => went_back,
        }
    }

    /// Lists the resource, however long that takes.
    pub async fn fill(&mut self) -> Result<(), VersionsWentBack> {
        let mut delay = Duration::ZERO;
        self.version = loop {
            match self.list().await {
                Ok(version) => {
                    self.report_error(None);
                    break Some(version?);
                }
                Err(error) if self.can_do_without(&error) => {
                    self.report_error(None);
                    self.forget_all();
                    self.note_contact();
                    break None;
                }
                Err(error) => {
                    if error.code == ApiError::NOT_FOUND && self.resource.job_kind().is_some() {
                        self.forget_all();
                    }
                    self.back_off(&mut delay, &error).await;
                }
            }
        };
        self.awaited = None;
        if !std::mem::replace(&mut self.is_filled, true) {
            // Jobs may have been planned without this list.
            let keys = self.context.reconciler.cache.lock().keys();
            self.wake(keys);
        }
        Ok(())
    }

    fn forget_all(&self) {
        let mut cache = self.context.reconciler.cache.lock();
        self.wake(cache.list_ended(self.resource, &HashSet::new(), None));
    }

    fn can_do_without(&self, error: &ApiError) -> bool {
        if self.resource == Resource::NODE && error.code == ApiError::FORBIDDEN {
            tracing::warn!(%error, "cannot list nodes, so a lost node will show only in pods that were ready");
            return true;
        }
        // Kubernetes has ResourceClaims from 1.34.
        let is_optional = self.resource == Resource::CLAIM
            || children::type_of(self.resource).is_some_and(|type_| type_.is_third_party);
        is_optional && error.code == ApiError::NOT_FOUND
    }

    /// Does the part of [`Self::run`] that comes after the cache is filled.
    pub async fn follow(mut self) -> VersionsWentBack {
        let mut delay = Duration::ZERO;
        loop {
            if self.version.is_none() {
                let _ = timeout(CRD_POLL, self.context.reconciler.cluster.crd_appeared.notified()).await;
            } else {
                match self.watch().await {
                    Ok(()) => {
                        delay = Duration::ZERO;
                        sleep(Duration::from_millis(100)).await;
                        continue;
                    }
                    Err(error) if error.code == GONE => {}
                    Err(error) => self.back_off(&mut delay, &error).await,
                }
            }
            // Every break is followed by a list, since a restored server accepts a watch from a version that it has not
            // reached, and then stays silent.
            if let Err(went_back) = self.fill().await {
                return went_back;
            }
        }
    }

    /// Reports in the log and the metrics that the resource cannot be watched, or that it can be watched again.
    fn report_error(&mut self, error: Option<&ApiError>) {
        let last_error = error.map(ApiError::to_string);
        if last_error == self.last_error {
            return;
        }
        self.last_error = last_error;
        let Resource {
            api_version,
            plural: resource,
            ..
        } = self.resource;
        let namespace = &*self.namespace;
        let failing = &self.context.reconciler.metrics.watch_failing;
        failing
            .with_label_values(&[api_version, resource, namespace])
            .set(error.is_some().into());
        match error {
            Some(error) if error.code == ApiError::NOT_FOUND => {
                tracing::warn!(
                    api_version,
                    resource,
                    "its CRD is missing; jobs of other kinds keep running, and this kind starts once its CRD is installed"
                )
            }
            Some(error) => tracing::warn!(resource, namespace, code = error.code, %error, "cannot watch; will retry"),
            None => tracing::info!(resource, namespace, "can watch again"),
        }
    }

    async fn back_off(&mut self, delay: &mut Duration, error: &ApiError) {
        self.report_error(Some(error));
        if !self.is_essential() {
            self.awaited = None;
        }
        // A failed liveness probe would interrupt every job that is served. Deleting a namespace deletes the
        // controller's Role there, which no restart would mend.
        let is_namespace_at_fault = error.code == ApiError::FORBIDDEN || !self.is_filled;
        if !self.is_essential() || (self.context.is_one_of_several && is_namespace_at_fault) {
            self.note_contact();
        }
        *delay = (*delay * 2).clamp(Duration::from_millis(250), MAX_RETRY);
        sleep(*delay).await;
    }

    /// Lists the resource into the cache, and returns the list's version.
    async fn list(&self) -> Result<Result<String, VersionsWentBack>, ApiError> {
        let Reconciler { cluster, cache, .. } = &*self.context.reconciler;
        let seen_before = cache.lock().highest_version(self.resource);
        let mut pages = Pages::new(cluster, self.resource, &self.request, self.selector.clone());
        let mut listed = HashSet::new();
        let mut version = String::new();
        while let Some(page) = pages.next().await? {
            self.note_contact();
            version = page.metadata.resource_version.unwrap_or_default();
            if version.parse().is_ok_and(|version: u64| version < seen_before) {
                return Ok(Err(VersionsWentBack));
            }
            for object in page.items {
                let mut cache = cache.lock();
                if cache.is_older_than_cached(self.resource, &object, seen_before) {
                    return Ok(Err(VersionsWentBack));
                }
                listed.insert(object.metadata.uid.clone());
                self.wake(cache.listed(self.resource, object));
            }
        }
        self.wake(cache.lock().list_ended(self.resource, &listed, version.parse().ok()));
        Ok(Ok(version))
    }

    async fn watch(&mut self) -> Result<(), ApiError> {
        let params = WatchParams {
            label_selector: self.selector.clone(),
            timeout: Some(WATCH_SECONDS),
            ..WatchParams::default()
        };
        let request = self.request.watch(&params, self.version.as_deref().unwrap_or_default());
        let opening = self
            .context
            .reconciler
            .cluster
            .kube
            .request_stream(request.map_err(ApiError::unanswered)?);
        let silent = |_| ApiError::unanswered("the API server has gone silent");
        let stream = timeout(SILENCE, opening).await.map_err(silent)??;
        let mut lines = std::pin::pin!(stream.lines());
        loop {
            let line = timeout(SILENCE, lines.try_next()).await.map_err(silent)?;
            let Some(line) = line.map_err(ApiError::unanswered)? else {
                break;
            };
            self.handle_event(&line)?;
            self.note_contact();
        }
        self.note_contact();
        Ok(())
    }

    fn handle_event(&mut self, line: &str) -> Result<(), ApiError> {
        let change: Change = serde_json::from_str(line).map_err(ApiError::unanswered)?;
        if change.r#type == "ERROR" {
            let status: kube::core::Status = serde_json::from_str(change.object.get()).map_err(ApiError::unanswered)?;
            return Err(ApiError::new(status.code, status.message));
        }
        let object: Object = serde_json::from_str(change.object.get()).map_err(ApiError::unanswered)?;
        self.version = Some(object.metadata.resource_version.clone());
        let is_deleted = change.r#type == "DELETED";
        let reconciler = &self.context.reconciler;
        if is_deleted && let Some(kind) = self.resource.job_kind() {
            reconciler.metrics.count_deletion(kind, &object.metadata.namespace);
        }
        if change.r#type == "BOOKMARK" {
            return Ok(());
        }
        let mut cache = reconciler.cache.lock();
        let mut keys = cache.watched(self.resource, object, is_deleted);
        if change.r#type == "ADDED" {
            // One pass at the end of a batch handles all the children that the batch created.
            keys.retain(|key| cache.entry(key).is_none_or(|entry| entry.pending_batch.is_none()));
        }
        self.wake(keys);
        Ok(())
    }

    fn note_contact(&self) {
        self.context.health.note_contact(self.resource, &self.namespace);
    }

    fn wake(&self, keys: Vec<Key>) {
        if !self.context.is_working.load(Ordering::Relaxed) {
            return;
        }
        for key in keys {
            // The queue is gone only when the controller is stopping.
            let _ = self.context.changed.send(key);
        }
    }
}
