//! After the API server has refused to create a child, one such child is tried again on a timer. The others like it
//! wait, and so do the children that need them.

use super::changes::Changes;
use crate::children::{self, Child};
use crate::event::Event;
use crate::observe::CreateError;
use crate::plan::judge::create_errors;
use crate::plan::pass::{Pass, Why};
use crate::resource::Resource;
use std::collections::HashSet;

/// Leaves in `wanted` the children that may be sent now, and returns why the others wait.
pub fn filter_after_create_error(pass: &Pass, wanted: &mut Vec<Child>, changes: &mut Changes) -> Option<Why> {
    let mut why = None;
    let mut retries = Vec::new();
    let order = |resource| children::types().position(|type_| type_.resource == resource);
    let mut errors = Vec::from_iter(&pass.observed.create_errors);
    errors.sort_by_key(|error| (order(error.resource), error.replica));
    for error in errors {
        let refused = || {
            wanted
                .iter()
                .filter(|child| error.is_about(child.resource(), child.replica))
        };
        let Some(first) = refused().next().copied() else {
            continue;
        };
        let due = error.time + error.delay;
        changes.follow_up.timers.push(due);
        if pass.now >= due {
            retries.push(first);
        }
        let replicas = HashSet::<_>::from_iter(refused().map(|child| child.replica));
        let blocks_all = blocks_every_replica(pass, error);
        let refused_order = order(error.resource);
        wanted.retain(|child| {
            order(child.resource()) < refused_order || !(blocks_all || replicas.contains(&child.replica))
        });
        why = why.or_else(|| Some(announce(pass, error, first, changes)));
    }
    wanted.extend(retries);
    why
}

fn blocks_every_replica(pass: &Pass, error: &CreateError) -> bool {
    let Some(replica) = error.replica else { return true };
    // A job that began with another job's Service in place of its own would talk to that job's pod.
    let lacks_address = error.resource != Resource::POD && pass.ledger().seen.is_empty();
    lacks_address || (pass.restarts_as_whole() && replica.role(pass.job).profile.is_trainer)
}

fn announce(pass: &Pass, error: &CreateError, child: Child, changes: &mut Changes) -> Why {
    let (reason, message) = create_errors::explain(pass.job, error);
    let event = format!("FailedCreate{}", child.type_.event_name);
    let is_news = pass.observed.status.reason.as_ref() != Some(&reason);
    if is_news && changes.events.iter().all(|known| known.reason != event) {
        changes.events.push(Event::warning(event, &message));
    }
    (reason, message)
}
