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
use futures::{AsyncBufReadExt, TryStreamExt};
use kube::api::WatchParams;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tfjob_api::{Kind, labels};
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

/// The API server promises no bookmarks, but it does end a watch on time. A longer silence means a dead connection.
const WATCH_SECONDS: u32 = 45;
const SILENCE: Duration = Duration::from_secs(60);
const MAX_RETRY: Duration = Duration::from_secs(8);
const CRD_POLL: Duration = Duration::from_secs(60);
const GONE: u16 = 410;

/// The API server shows older versions than it did before, as after a restore of etcd. Nothing in the cache can be trusted.
#[derive(Debug)]
pub struct WentBack;

/// What all watches share.
#[derive(Clone)]
pub struct Context {
    pub reconciler: Arc<Reconciler<ApiClient>>,
    pub changed: mpsc::UnboundedSender<Key>,
    pub health: Health,
    /// Whether the controller serves other namespaces, which must not suffer if it has no rights in this one.
    pub is_one_of_several: bool,
}

pub struct Watch {
    context: Context,
    resource: Resource,
    /// Empty for all.
    namespace: Arc<str>,
    request: kube::core::Request,
    selector: Option<String>,
    /// Where to watch from. None while the resource cannot be listed, as when its CRD is missing.
    pub(super) version: Option<String>,
    /// The first list wakes no job, because the queue starts with all of them.
    is_filled: bool,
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
        let is_labelled = children::type_of(resource).is_some_and(|type_| !type_.is_foreign);
        let selector = is_labelled.then(|| format!("{} in ({})", labels::OPERATOR_NAME, operators.join(",")));
        let request = collection(resource, if resource == Resource::NODE { None } else { namespace });
        let namespace = namespace.unwrap_or_default().into();
        context.health.note_contact(resource, &namespace);
        Self {
            context,
            resource,
            namespace,
            request,
            selector,
            version: None,
            is_filled: false,
        }
    }

    /// Lists the resource, however long that takes.
    pub async fn fill(&mut self) -> Result<(), WentBack> {
        let mut delay = Duration::ZERO;
        self.version = loop {
            match self.list().await {
                Ok(version) => break Some(version?),
                Err(error) if self.can_do_without(&error) => {
                    let keys = self
                        .context
                        .reconciler
                        .cache
                        .lock()
                        .list_ended(self.resource, &HashSet::new(), None);
                    self.wake(keys);
                    self.note_contact();
                    break None;
                }
                Err(error) => self.back_off(&mut delay, &error).await,
            }
        };
        self.is_filled = true;
        Ok(())
    }

    fn can_do_without(&self, error: &ApiError) -> bool {
        if self.resource == Resource::NODE && error.code == ApiError::FORBIDDEN {
            tracing::warn!(%error, "cannot list nodes, so a lost node will show only in pods that were ready");
            return true;
        }
        children::type_of(self.resource).is_some_and(|type_| type_.is_foreign) && error.code == ApiError::NOT_FOUND
    }

    /// Runs for ever, unless versions go back.
    pub async fn follow(mut self) -> WentBack {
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
            // After any break, since a restored server takes a watch from a version in its future and stays silent.
            if let Err(went_back) = self.fill().await {
                return went_back;
            }
        }
    }

    async fn back_off(&self, delay: &mut Duration, error: &ApiError) {
        tracing::warn!(resource = self.resource.plural, code = error.code, %error, "cannot watch; will retry");
        // Deleting a namespace deletes the controller's Role there, which no restart would mend.
        if self.context.is_one_of_several && error.code == ApiError::FORBIDDEN {
            self.note_contact();
        }
        *delay = (*delay * 2).clamp(Duration::from_millis(250), MAX_RETRY);
        sleep(*delay).await;
    }

    /// Returns the list's version.
    async fn list(&self) -> Result<Result<String, WentBack>, ApiError> {
        let Reconciler { cluster, cache, .. } = &*self.context.reconciler;
        let seen_before = cache.lock().highest_version(self.resource);
        let mut pages = Pages::new(cluster, self.resource, &self.request, self.selector.clone());
        let mut listed = HashSet::new();
        let mut version = String::new();
        while let Some(page) = pages.next().await? {
            self.note_contact();
            version = page.metadata.resource_version.unwrap_or_default();
            if version.parse().is_ok_and(|version: u64| version < seen_before) {
                return Ok(Err(WentBack));
            }
            for object in page.items {
                let mut cache = cache.lock();
                if cache.has_gone_back(self.resource, &object, seen_before) {
                    return Ok(Err(WentBack));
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
            self.take_in(&line)?;
            self.note_contact();
        }
        self.note_contact();
        Ok(())
    }

    fn take_in(&mut self, line: &str) -> Result<(), ApiError> {
        let change: Change = serde_json::from_str(line).map_err(ApiError::unanswered)?;
        if change.r#type == "ERROR" {
            let status: kube::core::Status = serde_json::from_str(change.object.get()).map_err(ApiError::unanswered)?;
            return Err(ApiError {
                code: status.code,
                message: status.message,
            });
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
            // One pass at the end of a launch takes in all that it created.
            keys.retain(|key| cache.family(key).is_none_or(|family| family.launching.is_none()));
        }
        self.wake(keys);
        Ok(())
    }

    fn note_contact(&self) {
        self.context.health.note_contact(self.resource, &self.namespace);
    }

    fn wake(&self, keys: Vec<Key>) {
        if !self.is_filled {
            return;
        }
        for key in keys {
            // The queue is gone only when the controller is stopping.
            let _ = self.context.changed.send(key);
        }
    }
}
