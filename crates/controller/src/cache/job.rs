//! What is kept of a job. A template may take a megabyte, and planning needs next to nothing of it.

use crate::object::{Object, decode};
use crate::observed::Header;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::sync::Arc;
use tfjob_api::{Fault, Job, Kind, Settings, Severity, labels, size};

/// A spec up to this size is kept until its job has started, which saves the request to read it again.
const MAX_KEPT_BYTES: usize = 8 << 10;

pub struct StoredJob {
    /// Without the annotations that planning does not read.
    pub header: Arc<Header>,
    /// Raw JSON is a tenth the size of its decoded form, and most jobs in a cluster are finished.
    pub status: Option<Box<RawValue>>,
    pub outline: Option<Arc<Job>>,
    pub size: SpecSize,
    pub source: Option<Arc<Source>>,
}

/// All of a job that its children are built from.
pub struct Source {
    pub header: Header,
    spec: Option<Box<RawValue>>,
}

/// In bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpecSize {
    pub text: usize,
    pub decoded: usize,
}

impl StoredJob {
    /// `earlier` is what was kept of an earlier version.
    pub fn new(kind: Kind, mut object: Object, earlier: Option<StoredJob>, settings: &Settings) -> Self {
        let status = object.status.take();
        let source = Source::new(kind, object);
        let mut header = source.header.with_only(labels::SUBMITTED_AS);
        header.deleting |= earlier.as_ref().is_some_and(|earlier| earlier.header.deleting);
        let is_new_or_edited = earlier.is_some() || status.is_none();
        if let Some(same) = earlier.filter(|earlier| earlier.header.generation == header.generation) {
            return Self {
                header: header.into(),
                status,
                ..same
            };
        }

        let text = source.spec.as_ref().map_or("", |spec| spec.get());
        let size = SpecSize {
            text: text.len(),
            decoded: size::decoded_bytes(text),
        };
        let annotations: usize = source
            .header
            .annotations
            .iter()
            .map(|(key, value)| key.len() + value.len())
            .sum();
        let outline = source.read(settings).map(|job| Arc::new(job.into_outline()));
        let is_kept = is_new_or_edited && size.text + annotations <= MAX_KEPT_BYTES;
        Self {
            header: header.into(),
            status,
            outline,
            size,
            source: is_kept.then(|| Arc::new(source)),
        }
    }
}

impl Source {
    pub fn new(kind: Kind, object: Object) -> Self {
        Self {
            header: Header::new(kind, object.metadata),
            spec: object.spec,
        }
    }

    /// A spec that cannot be decoded reads as a job with no replicas and that one fault.
    pub fn read(&self, settings: &Settings) -> Option<Job> {
        let header = &self.header;
        let defaults_version = header.annotations.get(labels::DEFAULTS_VERSION).map(String::as_str);
        let read = |spec: &Value| {
            Job::read(
                header.kind,
                &header.namespace,
                &header.name,
                defaults_version,
                spec,
                settings,
            )
        };
        let (fault, policy) = match decode::<Value>(&self.spec) {
            Ok(spec) => match read(&spec) {
                Ok(job) => return Some(job),
                Err(fault) => (fault, spec["runPolicy"].clone()),
            },
            Err(error) => (
                Fault::new(Severity::Unbuildable, "spec", format!("cannot be read: {error}")),
                Value::Null,
            ),
        };
        let policy = json!({"managedBy": policy["managedBy"].as_str(), "suspend": policy["suspend"].as_bool()});
        let mut job = read(&json!({header.kind.profile().replicas_field: {}, "runPolicy": policy})).ok()?;
        job.faults = vec![fault];
        Some(job)
    }
}
