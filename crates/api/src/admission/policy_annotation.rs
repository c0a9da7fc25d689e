//! `runPolicy` fields in an annotation. Kubeflow's Python SDK drops unknown spec fields, but keeps annotations.

use super::schema::Schema;
use crate::{Diagnostic, Severity, labels, size};
use serde_json::{Map, Value};

fn path() -> String {
    format!("metadata.annotations[{}]", labels::RUN_POLICY)
}

fn text(job: &Value) -> Option<&str> {
    job["metadata"]["annotations"][labels::RUN_POLICY].as_str()
}

/// The fields in a job's annotation. The map is empty if the annotation has errors.
pub(crate) fn fields(job: &Value) -> Map<String, Value> {
    read(job).unwrap_or_default()
}

/// Checks the annotation itself, because the API server would silently prune a misspelt field from the spec.
pub(crate) fn diagnostics(job: &Value, old: Option<&Value>) -> Vec<Diagnostic> {
    match old {
        None => read(job).err().unwrap_or_default(),
        Some(old) if text(job).is_some() && text(job) != text(old) => {
            vec![Diagnostic::new(
                Severity::Warning,
                path(),
                "has an effect only when a job is created; edit spec.runPolicy",
            )]
        }
        Some(_) => Vec::new(),
    }
}

fn read(job: &Value) -> Result<Map<String, Value>, Vec<Diagnostic>> {
    let Some(text) = text(job) else { return Ok(Map::new()) };
    let refuse = |message: String| vec![Diagnostic::refused(path(), message)];
    if text.len() > size::MAX_POLICY_BYTES {
        return Err(refuse(format!(
            "is over the limit of {} KiB",
            size::MAX_POLICY_BYTES >> 10
        )));
    }
    let options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! { max_nodes: size::MAX_POLICY_BYTES, max_total_scalar_bytes: size::MAX_POLICY_BYTES },
    };
    let mut policy: Value = serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        refuse(format!(
            "is not valid YAML or JSON: {}",
            crate::text::head(&error.to_string(), 200)
        ))
    })?;
    if policy.is_null() {
        return Ok(Map::new());
    }
    let diagnostics = Schema::of_run_policy().check_at(&path(), &mut policy);
    match policy {
        Value::Object(fields) if diagnostics.is_empty() => Ok(fields),
        _ => Err(diagnostics),
    }
}
