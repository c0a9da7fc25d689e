//! Counts objects in all namespaces through a watch, so that waiting puts no load on the API server.

use futures::{AsyncBufReadExt, TryStreamExt};
use serde_json::Value;
use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;
use tfjob_e2e::api::{Api, RUNTIME, path_everywhere};
use tokio::task::AbortHandle;

const PATIENCE: Duration = Duration::from_secs(900);

/// The `Accept` headers that ask for one form of objects.
struct Accept {
    list: &'static str,
    watch: &'static str,
}

const METADATA: Accept = Accept {
    list: "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
    watch: "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
};
const WHOLE: Accept = Accept {
    list: "application/json",
    watch: "application/json",
};

pub struct Tally {
    names: Arc<(Mutex<HashSet<String>>, Condvar)>,
    watch: AbortHandle,
}

impl Tally {
    /// Counts the objects that a label selector matches.
    pub fn of_names(api: &Api, plural: &str, selector: &str) -> Self {
        Self::start(api, plural, selector, METADATA, String::new())
    }

    /// Counts the terminating pods that a label selector matches.
    pub fn of_deletions(api: &Api, selector: &str) -> Self {
        Self::start(api, "pods", selector, METADATA, r#""deletionTimestamp""#.into())
    }

    /// Counts the TFJobs that are or have been in a state.
    pub fn of_jobs(api: &Api, state: &str) -> Self {
        Self::start(api, "tfjobs", "", WHOLE, format!(r#""type":"{state}""#))
    }

    /// Counts the objects whose JSON, in the form that `accept` asks for, holds `text`.
    fn start(api: &Api, plural: &str, selector: &str, accept: Accept, text: String) -> Self {
        let selected = format!("{}?labelSelector={selector}", path_everywhere(plural));
        let get = move |query: &str, accept: &str| {
            http::Request::get(format!("{selected}&{query}"))
                .header("accept", accept)
                .body(Vec::new())
                .unwrap()
        };
        let client = api.0.clone();
        let names = Arc::new((Mutex::new(HashSet::new()), Condvar::new()));
        let shared = names.clone();
        let (opened, is_open) = std::sync::mpsc::channel();
        let watch = RUNTIME.spawn(async move {
            // The server drops a watch that falls behind. The old count is then kept until a list replaces it.
            loop {
                let list: Value = client.request(get("resourceVersion=0", accept.list)).await.unwrap();
                *shared.0.lock().unwrap() = names_in(&list, &text);
                shared.1.notify_all();

                let version = list["metadata"]["resourceVersion"].as_str().unwrap();
                let request = get(&format!("watch=1&resourceVersion={version}"), accept.watch);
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

fn names_in(list: &Value, text: &str) -> HashSet<String> {
    let items = list["items"].as_array().into_iter().flatten();
    items
        .filter(|item| item.to_string().contains(text))
        .map(|item| item["metadata"]["name"].as_str().unwrap().to_owned())
        .collect()
}

impl Drop for Tally {
    fn drop(&mut self) {
        self.watch.abort();
    }
}
