//! Rewrites a manifest in another API version.

use super::manifest::read;
use crate::{Diagnostic, FlatRunPolicy, Kind, RunPolicy, Settings};
use serde_json::Value;

/// Rewrites a v1alpha2 or flat v1 manifest as current v1. Nothing else in it changes.
pub fn convert(object: &mut Value) -> Result<(), Diagnostic> {
    let Some(Value::Object(spec)) = object.get_mut("spec") else {
        return Err(Diagnostic::refused("spec", "is missing, or is not a map"));
    };
    let unreadable = |error: serde_json::Error| Diagnostic::refused("spec", error.to_string());
    let flat: FlatRunPolicy = serde::Deserialize::deserialize(&*spec).map_err(unreadable)?;
    let mut nested = spec
        .get("runPolicy")
        .and_then(Value::as_object)
        .cloned()
        .unwrap_or_default();
    let mut policy: RunPolicy = serde::Deserialize::deserialize(&nested).map_err(unreadable)?;
    if let Some(conflict) = flat.merge_into(&mut policy).into_iter().next() {
        return Err(conflict);
    }
    let merged = serde_json::json!(policy);
    for field in FlatRunPolicy::FIELDS {
        spec.remove(field);
        nested.extend(merged.get(field).map(|value| (field.to_owned(), value.clone())));
    }
    if !nested.is_empty() {
        spec.insert("runPolicy".into(), nested.into());
    }
    let text = |field: &str| object[field].as_str().unwrap_or_default();
    let kind = Kind::of(text("apiVersion"), text("kind"));
    object["apiVersion"] = kind.map_or(Kind::API_VERSION, Kind::api_version).into();
    Ok(())
}

/// Rewrites a manifest as `to`, another version of the same kind. The warnings say what its author must still do.
pub fn convert_to_version(from: Kind, to: Kind, object: &mut Value) -> Result<Vec<Diagnostic>, Diagnostic> {
    convert(object)?;
    let job = read(from, object, &Settings::default())?;
    if from == to {
        return Ok(Vec::new());
    }
    object["apiVersion"] = to.api_version().into();
    Ok(job.framework.rewrite_for_other_version(&job, &mut object["spec"]))
}
