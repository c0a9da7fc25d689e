//! Objects that belong to no namespace, such as priority classes, are read when they are needed, and are not watched.

use super::action::Question;
use super::follow_up::FollowUp;
use super::pass::Pass;
use crate::resource::Resource;
use serde_json::Value;

const FRESH_SECONDS: i64 = 30;
const RETRY_SECONDS: i64 = 10;

/// Returns the object, or None until the answer has come. After an error the object is asked for again.
pub fn read<'a>(
    pass: &Pass<'a>,
    follow_up: &mut FollowUp,
    resource: Resource,
    name: Option<String>,
) -> Result<Option<&'a Value>, String> {
    follow_up.uses_lookups = true;
    let known = pass.observed.lookup(resource, name.as_deref());
    let (result, due) = match known.map(|known| (&known.answer, known.time)) {
        Some((Ok(object), time)) if pass.now < time + FRESH_SECONDS => return Ok(Some(object)),
        Some((Err(error), time)) => (
            Err(format!("cannot read a {}: {error}", resource.kind)),
            time + RETRY_SECONDS,
        ),
        _ => (Ok(None), pass.now),
    };
    follow_up.add(FollowUp::asking_at(due, pass.now, Question::LookUp { resource, name }));
    result
}
