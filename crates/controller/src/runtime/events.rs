//! A Kubernetes event that waits to be sent.

use crate::event::Event;
use crate::observe::JobMeta;
use crate::time::stamp;
use jiff::Timestamp;
use serde_json::{Value, json};
use tfjob_api::{Kind, text};

pub struct PendingEvent {
    kind: Kind,
    pub namespace: String,
    pub name: String,
    uid: String,
    event: Event,
    pub time: Timestamp,
}

impl PendingEvent {
    pub fn new(job: &JobMeta, mut event: Event) -> Self {
        event.message = text::head(&event.message, text::MAX_MESSAGE);
        Self {
            kind: job.kind,
            namespace: job.namespace.clone(),
            name: job.name.clone(),
            uid: job.uid.clone(),
            event,
            time: Timestamp::now(),
        }
    }

    pub fn to_object(&self) -> Value {
        let Self {
            kind,
            namespace,
            name,
            uid,
            event,
            time,
        } = self;
        let profile = kind.profile();
        let happened = stamp(time.as_second());
        json!({
            "metadata": {"name": format!("{name}.{:x}", time.as_nanosecond())},
            "involvedObject": {"apiVersion": kind.api_version(), "kind": profile.kind, "namespace": namespace, "name": name, "uid": uid},
            "type": if event.is_warning { "Warning" } else { "Normal" },
            "reason": event.reason,
            "message": event.message,
            "source": {"component": profile.controller},
            "reportingComponent": profile.controller,
            "firstTimestamp": happened,
            "lastTimestamp": happened,
            "count": 1,
        })
    }
}
