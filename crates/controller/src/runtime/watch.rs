//! Keeps the cache in step with one resource: a paged list, then a watch from its version.
//!
//! kube's watcher does not reveal a list's version, which the cache needs to tell a deletion from its own newer write.

use super::Options;
use super::client::{ApiClient, collection};
use crate::cache::Key;
use crate::cluster::{ApiError, Resource};
use crate::object::Object;
use crate::reconcile::Reconciler;
use futures::{AsyncBufReadExt, TryStreamExt};
use kube::api::{ListParams, WatchParams};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::{collections::HashSet, sync::Arc, time::Duration};
use tfjob_api::labels;
use tokio::sync::mpsc;
use tokio::time::{sleep, timeout};

/// Small pages keep the peak of memory low.
const PAGE: u32 = 250;
const WATCH_SECONDS: u32 = 290;
/// The server sends a bookmark every minute, so a longer silence means a dead connection.
const SILENCE: Duration = Duration::from_secs(150);
const MAX_RETRY: Duration = Duration::from_secs(8);
const CRD_POLL: Duration = Duration::from_secs(60);
const GONE: u16 = 410;

pub struct Watch {
    reconciler: Arc<Reconciler<ApiClient>>,
    resource: Resource,
    request: kube::core::Request,
    selector: Option<String>,
    changed: mpsc::UnboundedSender<Key>,
    /// Where to watch from. None while the resource's CRD is missing.
    version: Option<String>,
    /// The first list wakes no job, because the queue starts with all of them.
    is_filled: bool,
}

#[derive(Deserialize)]
struct Page {
    metadata: kube::core::ListMeta,
    items: Vec<Object>,
}

#[derive(Deserialize)]
struct Change<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

impl Watch {
    pub fn new(
        reconciler: Arc<Reconciler<ApiClient>>,
        resource: Resource,
        options: &Options,
        changed: mpsc::UnboundedSender<Key>,
    ) -> Self {
        let names = resource.names();
        let operators: Vec<_> = options.kinds.iter().map(|kind| kind.profile().controller).collect();
        // Kubeflow's PodGroups have no labels, and must be found to be released.
        let is_labelled = !matches!(resource, Resource::Job(_)) && !resource.is_optional();
        let selector = is_labelled.then(|| format!("{} in ({})", labels::OPERATOR_NAME, operators.join(",")));
        let request =
            kube::core::Request::new(collection(names.api_version, names.plural, options.namespace.as_deref()));
        Self { reconciler, resource, request, selector, changed, version: None, is_filled: false }
    }

    /// Lists the resource, however long that takes.
    pub async fn fill(&mut self) {
        let mut delay = Duration::ZERO;
        loop {
            match self.list().await {
                Ok(version) => break self.version = Some(version),
                Err(error) if error.code == ApiError::NOT_FOUND && self.resource.is_optional() => {
                    let keys = self.reconciler.cache.lock().list_ended(self.resource, &HashSet::new(), None);
                    self.wake(keys);
                    break self.version = None;
                }
                Err(error) => self.back_off(&mut delay, &error).await,
            }
        }
        self.is_filled = true;
    }

    pub async fn follow(mut self) {
        let mut delay = Duration::ZERO;
        loop {
            let Some(version) = self.version.clone() else {
                let _ = timeout(CRD_POLL, self.reconciler.cluster.crd_appeared.notified()).await;
                self.fill().await;
                continue;
            };
            let result = self.watch(&version).await;
            if self.version.as_ref() != Some(&version) {
                delay = Duration::ZERO;
            }
            match result {
                Ok(()) => sleep(Duration::from_millis(100)).await,
                // 504 is a version from the server's future, as after a restore.
                Err(error) if [GONE, ApiError::NOT_FOUND, 504].contains(&error.code) => self.fill().await,
                Err(error) => self.back_off(&mut delay, &error).await,
            }
        }
    }

    async fn back_off(&self, delay: &mut Duration, error: &ApiError) {
        tracing::warn!(resource = self.resource.names().plural, code = error.code, %error, "cannot watch; will retry");
        *delay = (*delay * 2).clamp(Duration::from_millis(250), MAX_RETRY);
        sleep(*delay).await;
    }

    async fn list(&self) -> Result<String, ApiError> {
        let mut params =
            ListParams { label_selector: self.selector.clone(), limit: Some(PAGE), ..ListParams::default() };
        let mut listed = HashSet::new();
        loop {
            let path = self.request.list(&params).map_err(ApiError::unanswered)?.uri().to_string();
            let page: Page =
                self.reconciler.cluster.call(http::Method::GET, self.resource.names().plural, path, None).await?;
            let mut cache = self.reconciler.cache.lock();
            for object in page.items {
                listed.insert(object.metadata.uid.clone());
                self.wake(cache.listed(self.resource, object));
            }
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                let version = page.metadata.resource_version.unwrap_or_default();
                self.wake(cache.list_ended(self.resource, &listed, version.parse().ok()));
                return Ok(version);
            }
        }
    }

    async fn watch(&mut self, from: &str) -> Result<(), ApiError> {
        let params = WatchParams {
            label_selector: self.selector.clone(),
            timeout: Some(WATCH_SECONDS),
            ..WatchParams::default()
        };
        let request = self.request.watch(&params, from).map_err(ApiError::unanswered)?;
        let silent = |_| ApiError::unanswered("the API server has gone silent");
        let stream = timeout(SILENCE, self.reconciler.cluster.kube.request_stream(request)).await.map_err(silent)??;
        let mut lines = std::pin::pin!(stream.lines());
        while let Some(line) =
            timeout(SILENCE, lines.try_next()).await.map_err(silent)?.map_err(ApiError::unanswered)?
        {
            let change: Change = serde_json::from_str(&line).map_err(ApiError::unanswered)?;
            if change.r#type == "ERROR" {
                let status: kube::core::Status =
                    serde_json::from_str(change.object.get()).map_err(ApiError::unanswered)?;
                return Err(ApiError { code: status.code, message: status.message });
            }
            let object: Object = serde_json::from_str(change.object.get()).map_err(ApiError::unanswered)?;
            self.version = Some(object.metadata.resource_version.clone());
            if let (Resource::Job(kind), "DELETED") = (self.resource, change.r#type) {
                self.reconciler.metrics.count_deletion(kind, &object.metadata.namespace);
            }
            if change.r#type != "BOOKMARK" {
                let keys = self.reconciler.cache.lock().watched(self.resource, object, change.r#type == "DELETED");
                self.wake(keys);
            }
        }
        Ok(())
    }

    fn wake(&self, keys: Vec<Key>) {
        for key in keys.into_iter().filter(|_| self.is_filled) {
            // The queue is gone only when the controller is stopping.
            let _ = self.changed.send(key);
        }
    }
}
