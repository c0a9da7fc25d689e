//! Finds and adopts the children that the watches do not show. Until that is done, nothing else is planned.
//!
//! The watches select by a label, which anyone can remove. So a pod counts as lost only once a request says so.

use crate::observe::UnlabelledChild;
use crate::plan::Question;
use crate::plan::{Action, Members, Pass, ledger};
use crate::replica::{Replica, selector};
use crate::resource::Resource;
use serde_json::json;
use std::collections::{BTreeSet, HashSet};
use tfjob_api::Outline;

pub fn actions(pass: &Pass, members: &Members) -> Vec<Action> {
    let observed = pass.observed;
    if !observed.unlabelled.is_empty() {
        return observed.unlabelled.iter().map(|child| adopt(pass.job, child)).collect();
    }
    let unlisted = pass
        .present_pods()
        .filter(|pod| pod.is_unlisted)
        .map(|pod| (Resource::POD, pod.name.clone()));
    let doubtful = BTreeSet::from_iter(unlisted.chain(observed.unconfirmed.iter().cloned()));
    if !doubtful.is_empty() {
        return doubtful
            .into_iter()
            .map(|(resource, name)| {
                Action::Ask(Question::Find {
                    resource,
                    name,
                    seen_in: None,
                })
            })
            .collect();
    }
    let seen_in = Some(pass.ledger().attempt);
    let absent = seen_but_absent(pass, members).into_iter();
    absent
        .map(|name| {
            Action::Ask(Question::Find {
                resource: Resource::POD,
                name,
                seen_in,
            })
        })
        .collect()
}

fn adopt(job: &Outline, UnlabelledChild { resource, name, uid }: &UnlabelledChild) -> Action {
    let replica = match *resource {
        Resource::POD | Resource::SERVICE => Replica::named(job, name),
        _ => None,
    };
    let patch = json!({"metadata": {"uid": uid, "labels": selector(job, replica)}});
    Action::Ask(Question::Adopt {
        resource: *resource,
        name: name.clone(),
        patch,
    })
}

/// The names of the pods that the ledger knows, and the cache does not.
fn seen_but_absent(pass: &Pass, members: &Members) -> Vec<String> {
    let job = pass.job;
    let ledger = pass.ledger();
    let mut absent = Vec::new();
    for (role, spec) in job.roles.iter().enumerate() {
        let seen = ledger
            .seen
            .get(&spec.name)
            .into_iter()
            .flat_map(|seen| seen.0.range(..spec.count));
        for replica in seen.map(|index| Replica { role, index: *index }) {
            if members.of(replica).is_none() && !ledger::is_done(ledger, job, replica) {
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
