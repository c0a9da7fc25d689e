//! The nodes that the control plane has lost touch with.

use super::wire::Condition;
use crate::object::{Object, decode};
use crate::time::Moment;
use serde::Deserialize;
use std::collections::BTreeMap;

/// The time at which each unreachable node was marked as unreachable, by node name.
pub type LostNodes = BTreeMap<String, Moment>;

pub fn unreachable_since(node: &Object) -> serde_json::Result<Option<Moment>> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Status {
        conditions: Vec<Condition>,
    }
    let status: Status = decode(&node.status)?;
    let unknown = status
        .conditions
        .iter()
        .find(|condition| condition.is("Ready", "Unknown"));
    Ok(unknown.and_then(Condition::since))
}
