//! Records who submitted a job. Unlike a default, this replaces what the manifest says, or it could be forged.

use crate::labels::SUBMITTED_BY;
use serde_json::{Value, json};

/// A new job gets the name of `requester`. An updated job keeps what `old` has, even if that is nothing.
pub fn record(object: &mut Value, old: Option<&Value>, requester: Option<&str>) {
    let submitter = old.map_or(requester, |old| old["metadata"]["annotations"][SUBMITTED_BY].as_str());
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else {
        return;
    };
    match (submitter, metadata.get_mut("annotations")) {
        (Some(name), Some(Value::Object(annotations))) => _ = annotations.insert(SUBMITTED_BY.into(), name.into()),
        (Some(name), None | Some(Value::Null)) => {
            _ = metadata.insert("annotations".into(), json!({SUBMITTED_BY: name}))
        }
        (None, Some(Value::Object(annotations))) => _ = annotations.remove(SUBMITTED_BY),
        _ => {}
    }
}
