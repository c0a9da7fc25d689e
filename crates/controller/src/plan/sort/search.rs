//! Asks for what the watches do not show. Until the answers have come, nothing else is planned.

use super::members::Members;
use crate::gang::kueue;
use crate::observe::UnlabelledChild;
use crate::plan::action::Question;
use crate::plan::follow_up::{FollowUp, MustAsk, ask_first};
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::pass::Pass;
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::json;
use std::collections::{BTreeSet, HashSet};
use tfjob_api::Outline;

/// A job whose reason is `QueueNotSetUp` checks this often whether Kueue is still installed.
const RECHECK_SECONDS: i64 = 30;

/// The watches select by a label, which anyone can remove. So a pod counts as lost only once a request says so.
pub fn for_children(pass: &Pass, members: &Members) -> Result<(), MustAsk> {
    let observed = pass.observed;
    ask_first(observed.unlabelled.iter().map(|child| adopt(pass.job, child)))?;

    let unlisted = pass
        .present_pods()
        .filter(|pod| pod.is_unlisted)
        .map(|pod| (Resource::POD, pod.name.clone()));
    let doubtful = BTreeSet::from_iter(unlisted.chain(observed.unconfirmed.iter().cloned()));
    ask_first(doubtful.into_iter().map(|(resource, name)| Question::Find {
        resource,
        name,
        seen_in: None,
    }))?;

    let (resource, seen_in) = (Resource::POD, Some(pass.ledger().pod_generation()));
    ask_first(seen_but_absent(pass, members).into_iter().map(|name| Question::Find {
        resource,
        name,
        seen_in,
    }))
}

/// Asks whether Kueue is installed. A job that names a queue may start without a Workload only if it is not.
pub fn for_kueue(pass: &Pass) -> Result<FollowUp, MustAsk> {
    let job = pass.job;
    let mut follow_up = FollowUp::default();
    if job.kueue_native
        || job.policy.is_suspended()
        || kueue_state::has_started(pass.observed)
        || pass.stored_outcome().is_some()
    {
        return Ok(follow_up);
    }
    // An answer that there is no Kueue stands until the job has started, which may wait for a gang scheduler.
    follow_up.uses_lookups = true;
    if matches!(pass.kueue, KueueState::NotSetUp) {
        let resource = kueue::DISCOVERY;
        let known = pass.observed.lookup(resource, None);
        match known.map(|known| known.time + RECHECK_SECONDS) {
            Some(due) if pass.now < due => follow_up.timers.push(due),
            _ => ask_first([Question::LookUp { resource, name: None }])?,
        }
    }
    Ok(follow_up)
}

fn adopt(job: &Outline, UnlabelledChild { resource, name, uid }: &UnlabelledChild) -> Question {
    let replica = match *resource {
        Resource::POD | Resource::SERVICE => Replica::named(job, name),
        _ => None,
    };
    let patch = json!({"metadata": {"uid": uid, "labels": selector(job, replica)}});
    Question::Adopt {
        resource: *resource,
        name: name.clone(),
        patch,
    }
}

/// Returns the names of the pods that the ledger knows, and the cache does not.
fn seen_but_absent(pass: &Pass, members: &Members) -> Vec<String> {
    let job = pass.job;
    let mut absent = Vec::new();
    for (position, role) in job.roles.iter().enumerate() {
        let Some(seen) = pass.ledger().seen.get(&role.name) else {
            continue;
        };
        for &index in seen.0.range(..role.count) {
            let replica = Replica { role: position, index };
            if members.of(replica).is_none() && !pass.is_done(replica) {
                absent.push(replica.name(job));
            }
        }
    }
    if !absent.is_empty() {
        let taken: HashSet<_> = pass.observed.pods.iter().map(|pod| &pod.name).collect();
        absent.retain(|name| !taken.contains(name));
    }
    absent
}
