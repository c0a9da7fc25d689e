//! Objects that belong to no namespace are read when they are needed, and not watched.

use super::{Action, Pass};
use crate::resource::Resource;
use serde_json::Value;

const FRESH_SECONDS: i64 = 30;
const RETRY_SECONDS: i64 = 10;

/// None until the answer has come. The error says what could not be read, and it is tried again.
pub fn read<'a>(pass: &mut Pass<'a>, resource: Resource, name: Option<String>) -> Result<Option<&'a Value>, String> {
    let known = pass
        .observed
        .lookups
        .iter()
        .find(|lookup| lookup.resource == resource && lookup.name == name);
    let (result, is_due) = match known.map(|known| (&known.answer, known.time)) {
        Some((Ok(object), time)) if pass.now < time + FRESH_SECONDS => (Ok(Some(object)), false),
        Some((Err(error), time)) => (
            Err(format!("cannot read a {}: {error}", resource.kind)),
            pass.has_reached(time + RETRY_SECONDS),
        ),
        _ => (Ok(None), true),
    };
    if is_due {
        pass.plan.actions.push(Action::Look { resource, name });
    }
    result
}
