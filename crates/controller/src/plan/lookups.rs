//! Objects that belong to no namespace are read when they are needed, and not watched.

use super::{Action, Pass};
use crate::error::ApiError;
use crate::observe::{Lookup, Observed};
use crate::plan::Question;
use crate::resource::Resource;
use serde_json::Value;

const FRESH_SECONDS: i64 = 30;
const RETRY_SECONDS: i64 = 10;

/// The latest answer, however old it is.
pub fn latest<'a>(observed: &'a Observed, resource: Resource, name: Option<&str>) -> Option<&'a Lookup> {
    let mut lookups = observed.lookups.iter().map(|lookup| &**lookup);
    lookups.find(|lookup| lookup.resource == resource && lookup.name.as_deref() == name)
}

/// None until the answer has come. The error says what could not be read, and it is tried again.
pub fn read<'a>(pass: &mut Pass<'a>, resource: Resource, name: Option<String>) -> Result<Option<&'a Value>, String> {
    pass.plan.uses_lookups = true;
    let known = latest(pass.observed, resource, name.as_deref());
    let (result, is_due) = match known.map(|known| (&known.answer, known.time)) {
        Some((Ok(object), time)) if pass.now < time + FRESH_SECONDS => (Ok(Some(&**object)), false),
        Some((Err(error), time)) => (
            Err(format!("cannot read a {}: {error}", resource.kind)),
            pass.has_reached(time + RETRY_SECONDS),
        ),
        _ => (Ok(None), true),
    };
    if is_due {
        pass.plan.actions.push(Action::Ask(Question::LookUp { resource, name }));
    }
    result
}

/// Whether the latest answer is that there is no such object.
pub fn is_absent(observed: &Observed, resource: Resource, name: Option<&str>) -> bool {
    let error = latest(observed, resource, name).and_then(|lookup| lookup.answer.as_ref().err());
    error.is_some_and(|error| error.code == ApiError::NOT_FOUND)
}
