//! Delivers events in the background, behind the requests that move jobs along.

use super::client::{ApiClient, collection};
use crate::cluster::Event;
use crate::observed::Header;
use crate::reconcile::Reconciler;
use crate::time::stamp;
use futures::StreamExt;
use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde_json::json;
use std::{sync::Arc, time::Duration};
use tfjob_api::{Kind, text};
use tokio::sync::mpsc;

/// Events beyond this many are dropped. Status, not events, is the record.
pub const BACKLOG: usize = 8192;
const MAX_DELAY: SignedDuration = SignedDuration::from_secs(10);
const PARALLEL: usize = 4;

pub struct Pending {
    kind: Kind,
    namespace: String,
    name: String,
    uid: String,
    event: Event,
    time: Timestamp,
}

impl Pending {
    pub fn new(job: &Header, event: Event) -> Self {
        let (namespace, name, uid) = (job.namespace.clone(), job.name.clone(), job.uid.clone());
        Self { kind: job.kind, namespace, name, uid, event, time: Timestamp::now() }
    }
}

pub async fn deliver(reconciler: Arc<Reconciler<ApiClient>>, mut pending: mpsc::Receiver<Pending>) {
    let events = futures::stream::poll_fn(move |context| pending.poll_recv(context));
    events.for_each_concurrent(PARALLEL, |event| send(&reconciler.cluster, event)).await;
}

async fn send(client: &ApiClient, Pending { kind, namespace, name, uid, event, time }: Pending) {
    while client.throttle.is_busy() && time.duration_until(Timestamp::now()) < MAX_DELAY {
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    let (profile, happened) = (kind.profile(), stamp(time.as_second()));
    let body = json!({
        "metadata": {"name": format!("{name}.{:x}", time.as_nanosecond())},
        "involvedObject": {"apiVersion": Kind::API_VERSION, "kind": profile.kind, "namespace": namespace, "name": name, "uid": uid},
        "type": if event.is_warning { "Warning" } else { "Normal" },
        "reason": event.reason,
        "message": text::head(&event.message, text::MAX_MESSAGE),
        "source": {"component": profile.controller},
        "reportingComponent": profile.controller,
        "firstTimestamp": happened,
        "lastTimestamp": happened,
        "count": 1,
    });
    let path = collection("v1", "events", Some(&namespace));
    let _turn = client.throttle.turn().await;
    if let Err(error) =
        client.call::<IgnoredAny>(http::Method::POST, "events", path, Some(("application/json", &body))).await
    {
        tracing::debug!(namespace, name, code = error.code, "cannot record an event");
    }
}
