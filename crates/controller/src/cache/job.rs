//! What the cache keeps of a job. A template may take a megabyte, and planning needs almost none of it.

use crate::object::{Object, decode};
use crate::observe::JobMeta;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use std::sync::Arc;
use tfjob_api::{Diagnostic, Job, Kind, Outline, Settings, Severity, Supervision, admission, labels, size};

/// A spec up to this size is kept until its job has started, which saves the request to read it again.
const MAX_KEPT_BYTES: usize = 8 << 10;

pub struct StoredJob {
    /// The job's metadata, without the annotations that planning does not read.
    pub meta: Arc<JobMeta>,
    /// The status as raw JSON, which is a tenth the size of its decoded form. Most jobs in a cluster are finished.
    pub status: Option<Box<RawValue>>,
    pub outline: Option<Arc<Outline>>,
    pub size: SpecSize,
    pub raw: Option<Arc<RawJob>>,
}

/// The parts of a job that its children are built from.
pub struct RawJob {
    pub meta: JobMeta,
    spec: Option<Box<RawValue>>,
}

/// The size of a job's spec in bytes, as JSON text and once decoded.
#[derive(Clone, Copy, Debug, Default)]
pub struct SpecSize {
    pub text: usize,
    pub decoded: usize,
}

impl StoredJob {
    /// Keeps what planning needs of `object`. `earlier` is what was kept of the job's previous version.
    pub fn new(kind: Kind, mut object: Object, earlier: Option<StoredJob>, settings: &Settings) -> Self {
        let status = object.status.take();
        let raw = RawJob::new(kind, object);
        let mut meta = raw.meta.with_only_annotation(labels::SUBMITTED_AS);
        meta.deleting |= earlier.as_ref().is_some_and(|earlier| earlier.meta.deleting);
        let is_new_or_edited = earlier.is_some() || status.is_none();
        if let Some(same) = earlier.filter(|earlier| earlier.meta.generation == meta.generation) {
            return Self {
                meta: meta.into(),
                status,
                ..same
            };
        }

        let text = raw.spec.as_ref().map_or("", |spec| spec.get());
        let size = SpecSize {
            text: text.len(),
            decoded: size::decoded_bytes(text),
        };
        let annotations: usize = raw
            .meta
            .annotations
            .iter()
            .map(|(key, value)| key.len() + value.len())
            .sum();
        let outline = raw.read(settings).map(|job| Arc::new(job.outline));
        let is_kept = is_new_or_edited && size.text + annotations <= MAX_KEPT_BYTES;
        Self {
            meta: meta.into(),
            status,
            outline,
            size,
            raw: is_kept.then(|| Arc::new(raw)),
        }
    }
}

impl RawJob {
    pub fn new(kind: Kind, object: Object) -> Self {
        Self {
            meta: JobMeta::new(kind, object.metadata),
            spec: object.spec,
        }
    }

    /// Decodes the job. A spec that cannot be decoded gives a job with no replicas, and a diagnostic that says why.
    pub fn read(&self, settings: &Settings) -> Option<Job> {
        let meta = &self.meta;
        let defaults_version = meta.annotations.get(labels::DEFAULTS_VERSION).map(String::as_str);
        let read = |spec: &Value| {
            admission::read_spec(meta.kind, &meta.namespace, &meta.name, defaults_version, spec, settings)
        };
        let (diagnostic, policy) = match decode::<Value>(&self.spec) {
            Ok(spec) => match read(&spec) {
                Ok(mut job) => {
                    if meta.is_katib_trial && matches!(job.supervision, Supervision::On { .. }) {
                        job.outline.supervision = Supervision::Impossible(Supervision::KATIB_TRIAL);
                    }
                    return Some(job);
                }
                Err(diagnostic) => (diagnostic, spec["runPolicy"].clone()),
            },
            Err(error) => (
                Diagnostic::new(Severity::Unbuildable, "spec", format!("cannot be read: {error}")),
                Value::Null,
            ),
        };
        let policy = json!({"managedBy": policy["managedBy"].as_str(), "suspend": policy["suspend"].as_bool()});
        let mut job = read(&json!({meta.kind.profile().replicas_field: {}, "runPolicy": policy})).ok()?;
        job.outline.unbuildable = Some(diagnostic);
        Some(job)
    }
}
