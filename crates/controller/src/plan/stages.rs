//! The order in which a plan's actions are carried out, and what is said about them.

use super::{Action, Plan};
use crate::child_type::Blueprint;
use crate::children;
use crate::cluster::Event;
use crate::error::ApiError;
use crate::resource::Resource;
use std::collections::BTreeMap;

const NAMES_SHOWN: usize = 5;

/// How many requests one job has in flight. Beyond this the API server gets no faster.
pub const PARALLEL: usize = 16;

/// Actions that may run side by side.
pub struct Stage {
    pub actions: Vec<Action>,
    /// Whether a failure ends this stage and the later ones.
    pub stops_at_failure: bool,
    /// Whether another event tells of the pods that this stage deletes.
    mentions_pod_deletions: bool,
}

pub type Outcome<'a> = (&'a Action, Result<(), ApiError>);

impl Plan {
    /// All that is not a creation. It is done within the pass.
    pub fn changes(&self) -> Stage {
        let actions = self
            .actions
            .iter()
            .filter(|action| !matches!(action, Action::Create(_)));
        Stage {
            actions: actions.cloned().collect(),
            stops_at_failure: false,
            mentions_pod_deletions: self.mentions_pod_deletions,
        }
    }

    /// The creations, one type after another, since each needs the earlier ones. Admission can make them very slow, so
    /// they go on beside later passes.
    pub fn creations(&self) -> Vec<Stage> {
        let mut stages = Vec::new();
        for type_ in children::types() {
            let creates_it =
                |action: &&Action| matches!(action, Action::Create(child) if child.resource() == type_.resource);
            let actions = Vec::from_iter(self.actions.iter().filter(creates_it).cloned());
            if !actions.is_empty() {
                stages.push(Stage {
                    actions,
                    stops_at_failure: true,
                    mentions_pod_deletions: false,
                });
            }
        }
        stages
    }
}

impl Stage {
    /// The first failure after which the next pass must wait.
    pub fn verdict(&self, outcomes: &[Outcome]) -> Result<(), ApiError> {
        for (action, outcome) in outcomes {
            match (action, outcome) {
                // The next plan sees the refusal, and sets its own timer.
                (Action::Create(_), _) | (_, Ok(())) => {}
                // An update that meets nothing leaves the cache as it was, so the same plan would follow at once.
                (Action::Update { .. } | Action::UpdateStatus { .. }, Err(error)) => return Err(error.clone()),
                (_, Err(error)) if error.is_outdated() => {}
                (_, Err(error)) => return Err(error.clone()),
            }
        }
        Ok(())
    }

    /// One event for each type that was created or deleted, and one for the first deletion that failed.
    pub fn events(&self, Blueprint { job, owner, .. }: &Blueprint, outcomes: &[Outcome]) -> Vec<Event> {
        let mut events = Vec::new();
        let mut done = BTreeMap::<_, Vec<_>>::new();
        for outcome in outcomes {
            match outcome {
                (Action::Create(child), Ok(())) if child.type_.is_watched() => done
                    .entry(("Create", child.resource()))
                    .or_default()
                    .push(child.name(job, owner)),
                (Action::Delete { resource, name, .. }, Ok(())) => {
                    done.entry(("Delete", *resource)).or_default().push(name.clone())
                }
                (Action::DeleteAll { resource, uids }, Ok(())) if is_announced(*resource) => {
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
        done.retain(|(_, resource), _| is_announced(*resource));
        if self.mentions_pod_deletions {
            done.remove(&("Delete", Resource::POD));
        }
        for ((verb, resource), names) in done {
            events.push(event(
                &format!("Successful{verb}"),
                resource,
                format!("{verb}d {}", list(resource, names)),
            ));
        }
        events
    }
}

fn is_announced(resource: Resource) -> bool {
    children::type_of(resource).is_none_or(|type_| type_.is_announced)
}

fn event(what: &str, resource: Resource, message: String) -> Event {
    let subject = children::type_of(resource).map_or("Job", |type_| type_.event_name);
    Event {
        is_warning: false,
        reason: format!("{what}{subject}"),
        message,
    }
}

/// Such as `pods: a, b and 3 more`.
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
