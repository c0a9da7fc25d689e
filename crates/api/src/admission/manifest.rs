//! Reads a whole manifest as a job.

use crate::{Diagnostic, Job, Kind, Settings, labels};
use serde_json::Value;

/// Reads a manifest as a [`Job`]. A generated name ends in `xxxxx`, and a missing namespace is `default`.
pub fn read(kind: Kind, object: &Value, settings: &Settings) -> Result<Job, Diagnostic> {
    let text = |field: &str| object["metadata"][field].as_str().filter(|text| !text.is_empty());
    let generated = text("generateName").map(|prefix| format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)]));
    let name = text("name").or(generated.as_deref()).unwrap_or_default();
    Job::read(
        kind,
        text("namespace").unwrap_or("default"),
        name,
        object["metadata"]["annotations"][labels::DEFAULTS_VERSION].as_str(),
        &object["spec"],
        settings,
    )
}

pub(crate) fn is_queued(object: &Value) -> bool {
    object["metadata"]["labels"][labels::KUEUE_QUEUE].is_string()
}
