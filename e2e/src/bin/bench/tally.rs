//! Counts objects through a watch, so that waiting puts no load on the API server.

use futures::{AsyncBufReadExt, TryStreamExt};
use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use tfjob_e2e::api::{Api, RUNTIME, path};
use tokio::task::AbortHandle;

/// Where everything is measured.
pub const NAMESPACE: &str = "default";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1";
const PATIENCE: Duration = Duration::from_secs(900);

pub struct Tally {
    names: Arc<(Mutex<HashSet<String>>, Condvar)>,
    watch: AbortHandle,
}

impl Tally {
    /// The objects that a label selector picks.
    pub fn of_names(api: &Api, plural: &str, selector: &str) -> Self {
        Self::start(api, plural, selector, METADATA, String::new())
    }

    /// Of those pods, the ones that are being deleted.
    pub fn of_deletions(api: &Api, selector: &str) -> Self {
        Self::start(api, "pods", selector, METADATA, r#""deletionTimestamp""#.into())
    }

    /// The jobs that have been in a state.
    pub fn of_jobs(api: &Api, state: &str) -> Self {
        Self::start(api, "tfjobs", "", "application/json", format!(r#""type":"{state}""#))
    }

    fn start(api: &Api, plural: &str, selector: &str, accept: &'static str, text: String) -> Self {
        let uri = format!(
            "{}?watch=1&resourceVersion=0&labelSelector={selector}",
            path(NAMESPACE, plural)
        );
        let client = api.0.clone();
        let names = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
        let shared = names.clone();
        let (opened, is_open) = std::sync::mpsc::channel();
        let watch = RUNTIME.spawn(async move {
            // The server drops a watch that falls behind, and a new one starts with all that exists.
            loop {
                let request = http::Request::get(&uri)
                    .header("accept", accept)
                    .body(Vec::new())
                    .unwrap();
                let mut lines = Box::pin(client.request_stream(request).await.unwrap().lines());
                let _ = opened.send(());
                while let Ok(Some(line)) = lines.try_next().await {
                    let Some(name) = line.split(r#""name":""#).nth(1).and_then(|rest| rest.split('"').next()) else {
                        continue;
                    };
                    let mut names = shared.0.lock().unwrap();
                    if line.starts_with(r#"{"type":"DELETED""#) {
                        names.remove(name);
                    } else if line.contains(&text) {
                        names.insert(name.to_owned());
                    }
                    shared.1.notify_all();
                }
                shared.0.lock().unwrap().clear();
            }
        });
        is_open.recv().unwrap();
        Self {
            names,
            watch: watch.abort_handle(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.names.0.lock().unwrap().contains(name)
    }

    #[track_caller]
    pub fn await_count(&self, suffices: impl Fn(usize) -> bool) {
        let (names, changed) = &*self.names;
        let (names, wait) = changed
            .wait_timeout_while(names.lock().unwrap(), PATIENCE, |names| !suffices(names.len()))
            .unwrap();
        assert!(!wait.timed_out(), "the count stopped at {}", names.len());
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.watch.abort();
    }
}
