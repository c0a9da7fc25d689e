//! The events that tell which children were created and deleted.

use crate::children;
use crate::error::ApiError;
use crate::event::Event;
use crate::plan::Action;
use crate::resource::Resource;
use std::collections::BTreeMap;

const NAMES_SHOWN: usize = 5;

pub fn of_creations(resource: Resource, names: Vec<String>) -> Option<Event> {
    let is_news = records_events(resource) && !names.is_empty();
    is_news.then(|| {
        event(
            "SuccessfulCreate",
            resource,
            format!("Created {}", list(resource, names)),
        )
    })
}

/// Returns one event for each type that was deleted, and one for the first deletion that failed.
pub fn of_deletions(outcomes: &[(&Action, Result<(), ApiError>)], are_pods_announced: bool) -> Vec<Event> {
    let mut events = Vec::<Event>::new();
    let mut deleted = BTreeMap::<_, Vec<_>>::new();
    for outcome in outcomes {
        match outcome {
            (Action::Delete { resource, name, .. }, Ok(())) if records_events(*resource) => {
                deleted.entry(*resource).or_default().push(name.clone())
            }
            (Action::DeleteAll { resource, uids }, Ok(())) if records_events(*resource) => {
                let message = format!("Deleted {} {}", uids.len(), resource.plural);
                events.push(event("SuccessfulDelete", *resource, message));
            }
            (Action::Delete { resource, .. }, Err(error))
                if !error.is_outdated() && !events.iter().any(|event| event.is_warning) =>
            {
                events.push(Event {
                    is_warning: true,
                    ..event("FailedDelete", *resource, error.message.clone())
                });
            }
            _ => {}
        }
    }
    if are_pods_announced {
        deleted.remove(&Resource::POD);
    }
    for (resource, names) in deleted {
        events.push(event(
            "SuccessfulDelete",
            resource,
            format!("Deleted {}", list(resource, names)),
        ));
    }
    events
}

fn records_events(resource: Resource) -> bool {
    children::type_of(resource).is_none_or(|type_| type_.records_events)
}

fn event(what: &str, resource: Resource, message: String) -> Event {
    let subject = children::type_of(resource).map_or("Job", |type_| type_.event_name);
    Event::normal(format!("{what}{subject}"), message)
}

/// Formats a list of names, such as `pods: a, b and 3 more`.
fn list(resource: Resource, mut names: Vec<String>) -> String {
    let noun = if names.len() == 1 {
        resource.kind.to_lowercase()
    } else {
        resource.plural.into()
    };
    names.sort();
    let more = match names.len().saturating_sub(NAMES_SHOWN) {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    names.truncate(NAMES_SHOWN);
    format!("{noun}: {}{more}", names.join(", "))
}
