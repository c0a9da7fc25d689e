//! Reads a manifest, or a stored spec, as a job.

use super::validate;
use crate::{Diagnostic, Job, Kind, Settings, Severity, labels};
use serde_json::Value;

/// The value of [`labels::DEFAULTS_VERSION`] in new jobs. In version 2, coupled trainers restart together, PyTorch's
/// launchers get more variables, and an MPIJob honours [`labels::DEFAULT_CONTAINER`].
pub const DEFAULTS_VERSION: &str = "2";

/// Reads a manifest as a [`Job`]. A generated name ends in `xxxxx`, and a missing namespace is `default`.
pub fn read(kind: Kind, object: &Value, settings: &Settings) -> Result<Job, Diagnostic> {
    let text = |field: &str| object["metadata"][field].as_str().filter(|text| !text.is_empty());
    let generated = text("generateName").map(|prefix| format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)]));
    let name = text("name").or(generated.as_deref()).unwrap_or_default();
    read_spec(
        kind,
        text("namespace").unwrap_or("default"),
        name,
        object["metadata"]["annotations"][labels::DEFAULTS_VERSION].as_str(),
        &object["spec"],
        settings,
    )
}

/// Decodes and validates a spec. It fails if the spec cannot be decoded, and puts every other diagnostic in the job.
/// `defaults_version` is the value of the job's [`labels::DEFAULTS_VERSION`] annotation.
pub fn read_spec(
    kind: Kind,
    namespace: &str,
    name: &str,
    defaults_version: Option<&str>,
    spec: &Value,
    settings: &Settings,
) -> Result<Job, Diagnostic> {
    let has_v2_defaults = defaults_version.and_then(|version| version.parse().ok()) >= Some(2_u32);
    let mut job = Job::decode(kind, namespace, name, has_v2_defaults, spec, settings)?;
    job.diagnostics.extend(validate::job(&job, spec, settings));
    job.outline.unbuildable = job
        .diagnostics
        .iter()
        .find(|diagnostic| diagnostic.severity == Severity::Unbuildable)
        .cloned();
    Ok(job)
}

pub(crate) fn is_queued(object: &Value) -> bool {
    object["metadata"]["labels"][labels::KUEUE_QUEUE].is_string()
}
