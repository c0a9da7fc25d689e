//! The verdict on a whole manifest, as the webhook and the command line give it.

use crate::{Fault, FlatRunPolicy, Job, Kind, RunPolicy, Settings, Severity, labels};
use serde_json::Value;

/// Every refusal and warning for `object`. An update, which has an `old` object, is judged only on what it changes.
pub fn judge(kind: Kind, object: &Value, old: Option<&Value>, settings: &Settings) -> Vec<Fault> {
    if old.is_some_and(|old| old["spec"] == object["spec"] && is_queued(old) == is_queued(object)) {
        return Vec::new();
    }
    let mut found = faults(kind, object, settings);
    if let Some(old) = old.filter(|_| !found.is_empty()) {
        let known = faults(kind, old, settings);
        found.retain(|fault| !known.contains(fault));
    }
    found
}

/// Reads a manifest as a [`Job`]. A generated name ends in `xxxxx`, and a missing namespace is `default`.
pub fn read(kind: Kind, object: &Value, settings: &Settings) -> Result<Job, Fault> {
    let text = |field: &str| object["metadata"][field].as_str().filter(|text| !text.is_empty());
    let generated = text("generateName").map(|prefix| format!("{}xxxxx", &prefix[..prefix.floor_char_boundary(58)]));
    let name = text("name").or(generated.as_deref()).unwrap_or_default();
    Job::read(kind, text("namespace").unwrap_or("default"), name, &object["spec"], settings)
}

/// Rewrites a v1alpha2 or flat v1 manifest as current v1. Nothing else in it changes.
pub fn convert(object: &mut Value) -> Result<(), Fault> {
    let Some(Value::Object(spec)) = object.get_mut("spec") else {
        return Err(Fault::refused("spec", "is missing, or is not a map"));
    };
    let unreadable = |error: serde_json::Error| Fault::refused("spec", error.to_string());
    let flat: FlatRunPolicy = serde::Deserialize::deserialize(&*spec).map_err(unreadable)?;
    let mut nested = spec.get("runPolicy").and_then(Value::as_object).cloned().unwrap_or_default();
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
    object["apiVersion"] = Kind::API_VERSION.into();
    Ok(())
}

fn is_queued(object: &Value) -> bool {
    object["metadata"]["labels"][labels::KUEUE_QUEUE].is_string()
}

fn faults(kind: Kind, object: &Value, settings: &Settings) -> Vec<Fault> {
    let mut job = match read(kind, object, settings) {
        Ok(job) => job,
        Err(fault) => return vec![fault],
    };
    let mut found = std::mem::take(&mut job.faults);
    if is_queued(object) {
        for set in job.sets.iter().take(crate::MAX_ROLES) {
            let advice = match &set.role {
                role if role.is_helper() => "run it outside the job".to_owned(),
                role if role.as_str() != set.key => format!("write {role}"),
                _ => continue,
            };
            let message = format!("Kueue does not see this key, so its pods would escape the queue's quota; {advice}");
            found.push(Fault::refused(job.path(set), message));
        }
    }
    let is_alpha = object["apiVersion"] == "kubeflow.org/v1alpha2"
        || object["metadata"]["annotations"][labels::SUBMITTED_AS] == "v1alpha2";
    for field in FlatRunPolicy::FIELDS.into_iter().filter(|field| !is_alpha && !object["spec"][field].is_null()) {
        let message = format!("is deprecated here; move it to spec.runPolicy.{field}");
        found.push(Fault::new(Severity::Warning, format!("spec.{field}"), message));
    }
    found
}
