//! Keeps a small copy of the collections that the page shows, with one list and then a watch for each.
//!
//! kube's own watcher does not say when it has reconnected, and decodes whole objects.

use super::problem::Problem;
use crate::cluster::{Cluster, collection};
use crate::list::pages;
use futures::{AsyncBufReadExt, TryStreamExt};
use kube::api::{ApiResource, WatchParams};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

/// A collection is dropped once the page has not asked for it for this long.
const TTL: Duration = Duration::from_secs(90);
/// The API server ends each watch after this long. One that lasts much longer has lost its connection.
const WATCH_SECONDS: u32 = 30;
const WATCH_TIMEOUT: Duration = Duration::from_secs(WATCH_SECONDS as u64 + 15);
const LIST_TIMEOUT: Duration = Duration::from_secs(120);
const RETRY: Duration = Duration::from_secs(2);
/// An API server that has just started may forbid everything for a moment.
const FORBIDDEN_TIMEOUT: Duration = Duration::from_secs(20);
/// How long a request waits for a first list, before it answers that the list is loading.
const PATIENCE: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Source {
    pub resource: ApiResource,
    pub namespace: Option<String>,
    pub selector: Option<String>,
}

pub struct Mirrors<T> {
    client: kube::Client,
    all: Arc<Mutex<HashMap<Source, Arc<Mirror<T>>>>>,
}

struct Mirror<T> {
    /// The objects by their UID. It is None unless a list has been read.
    objects: Mutex<Option<HashMap<String, Arc<T>>>>,
    problem: watch::Sender<Option<Problem>>,
    last_used: Mutex<Instant>,
}

/// The objects as they were last seen, and why that may be out of date.
pub struct Snapshot<T> {
    pub objects: Vec<Arc<T>>,
    pub problem: Option<Problem>,
}

#[derive(Deserialize)]
struct Event<'a> {
    #[serde(rename = "type")]
    type_: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Object {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Identity {
    uid: String,
    resource_version: String,
}

fn identity(text: &str) -> serde_json::Result<Identity> {
    Ok(serde_json::from_str::<Object>(text)?.metadata)
}

/// Makes what is kept of an object from its JSON.
pub trait Read<T>: Fn(&str) -> serde_json::Result<T> + Send + Sync + 'static {}
impl<T, F: Fn(&str) -> serde_json::Result<T> + Send + Sync + 'static> Read<T> for F {}

impl<T: Send + Sync + 'static> Mirrors<T> {
    pub fn new(cluster: &Cluster) -> Self {
        Self {
            client: cluster.client.clone(),
            all: Arc::default(),
        }
    }

    /// Begins to mirror the collection, unless that has begun. It fails if there is nothing to show.
    pub async fn snapshot(&self, source: Source, read: impl Read<T>) -> Result<Snapshot<T>, Problem> {
        let begin = || self.begin(source.clone(), read);
        let mirror = self.all.lock().entry(source.clone()).or_insert_with(begin).clone();
        *mirror.last_used.lock() = Instant::now();
        let is_loaded = |problem: &Option<Problem>| !matches!(problem, Some(Problem::Loading));
        let _ = timeout(PATIENCE, mirror.problem.subscribe().wait_for(is_loaded)).await;
        let problem = mirror.problem.borrow().clone();
        match &*mirror.objects.lock() {
            Some(objects) => Ok(Snapshot {
                objects: objects.values().cloned().collect(),
                problem,
            }),
            None => Err(problem.unwrap_or(Problem::Loading)),
        }
    }

    fn begin(&self, source: Source, read: impl Read<T>) -> Arc<Mirror<T>> {
        let mirror = Arc::new(Mirror {
            objects: Mutex::default(),
            problem: watch::Sender::new(Some(Problem::Loading)),
            last_used: Mutex::new(Instant::now()),
        });
        let (client, all, own) = (self.client.clone(), self.all.clone(), mirror.clone());
        tokio::spawn(async move {
            let unused = async {
                while own.last_used.lock().elapsed() < TTL {
                    sleep(TTL / 4).await;
                }
            };
            tokio::select! {
                () = own.keep_current(&client, &source, &read) => {}
                () = unused => drop(all.lock().remove(&source)),
            }
        });
        mirror
    }
}

impl<T> Mirror<T> {
    async fn keep_current(&self, client: &kube::Client, source: &Source, read: &impl Read<T>) {
        let mut forbidden_since = None;
        loop {
            let Err(mut problem) = self.list_and_watch(client, source, read).await;
            let mut pause = RETRY;
            if let Problem::Forbidden(message) = &problem {
                let since = *forbidden_since.get_or_insert_with(Instant::now);
                let mut objects = self.objects.lock();
                if objects.is_some() && since.elapsed() < FORBIDDEN_TIMEOUT {
                    problem = Problem::Disconnected(message.clone());
                } else {
                    (*objects, pause) = (None, RETRY * 5);
                }
            } else {
                forbidden_since = None;
            }
            self.problem.send_replace(Some(problem));
            sleep(pause).await;
        }
    }

    async fn list_and_watch(
        &self,
        client: &kube::Client,
        source: &Source,
        read: &impl Read<T>,
    ) -> Result<Infallible, Problem> {
        let requests = collection(&source.resource, source.namespace.as_deref());
        let mut params = WatchParams::default().timeout(WATCH_SECONDS);
        params.label_selector.clone_from(&source.selector);
        loop {
            let mut listed = HashMap::new();
            let take = |text: &str| Ok(_ = listed.insert(identity(text)?.uid, Arc::new(read(text)?)));
            let listing = timeout(
                LIST_TIMEOUT,
                pages::read(client, &requests, source.selector.as_deref(), take),
            );
            let mut version = Some(listing.await.map_err(|_| Problem::no_answer())??);
            *self.objects.lock() = Some(listed);
            self.problem.send_replace(None);
            while let Some(known) = version {
                let request = requests.watch(&params, &known).map_err(kube::Error::BuildRequest)?;
                let watching = timeout(WATCH_TIMEOUT, self.watch(client, request, known, read));
                version = watching.await.map_err(|_| Problem::no_answer())??;
                // A server that ends each watch at once must not be asked in a tight loop.
                sleep(RETRY / 10).await;
            }
        }
    }

    /// Returns the version to go on from, or None if the collection must be listed again.
    async fn watch(
        &self,
        client: &kube::Client,
        request: http::Request<Vec<u8>>,
        mut version: String,
        read: &impl Read<T>,
    ) -> Result<Option<String>, Problem> {
        let mut lines = std::pin::pin!(client.request_stream(request).await?.lines());
        // After a broken line or connection, the next watch shows whether the cluster is still there.
        while let Ok(Some(line)) = lines.try_next().await
            && let Ok(Event { type_, object }) = serde_json::from_str(&line)
        {
            if type_ == "ERROR" {
                return Ok(None);
            }
            let Identity { uid, resource_version } = identity(object.get()).map_err(kube::Error::SerdeError)?;
            version = resource_version;
            let mut objects = self.objects.lock();
            let objects = objects.get_or_insert_default();
            match type_ {
                "ADDED" | "MODIFIED" => {
                    _ = objects.insert(uid, Arc::new(read(object.get()).map_err(kube::Error::SerdeError)?))
                }
                "DELETED" => _ = objects.remove(&uid),
                _ => {}
            }
        }
        Ok(Some(version))
    }
}
