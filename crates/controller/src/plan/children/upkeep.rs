//! The children other than pods: which to create, update and delete, by their types' descriptors.

use crate::child_type::{Blueprint, ChildType, Lifetime, Scope};
use crate::children::{self, Child, spec_hash};
use crate::observe::ChildObject;
use crate::plan::children::groups;
use crate::plan::{Action, Pass};
use crate::replica::Replica;
use serde_json::json;
use std::collections::HashSet;
use tfjob_api::labels;

/// Of those that exist, the ones that are not already going.
fn held<'a>(pass: &Pass<'a>, type_: &'a ChildType) -> impl Iterator<Item = &'a ChildObject> + use<'a> {
    let name = (type_.name)(pass.job, &pass.observed.meta);
    let all = pass.child_objects(type_.resource).filter(|object| !object.deleting);
    // Others make such objects too, and name the job as their owner.
    all.filter(move |object| type_.lifetime == Lifetime::Pods || object.name == name)
}

fn types_besides_pods() -> impl Iterator<Item = &'static ChildType> {
    children::types().filter(|type_| matches!(type_.lifetime, Lifetime::Run | Lifetime::Pods | Lifetime::Job))
}

fn scope(pass: &Pass, type_: &ChildType) -> Option<Scope> {
    if type_.is_third_party && groups::inherited(pass).is_some() {
        None
    } else {
        (type_.scope)(pass.job)
    }
}

/// The children that are missing, given the replicas that have a live pod or are about to get one.
pub fn missing(pass: &Pass, replicas: &[Replica], limit: usize) -> Vec<Child> {
    let job = pass.job;
    let mut missing = Vec::new();
    for type_ in types_besides_pods().filter(|type_| type_.lifetime != Lifetime::Pods || !replicas.is_empty()) {
        let mut names = pass.child_objects(type_.resource).map(|object| &object.name);
        let child = Child { type_, replica: None };
        match scope(pass, type_) {
            Some(Scope::Job) => {
                let wanted = child.name(job, &pass.observed.meta);
                if !names.any(|name| *name == wanted) {
                    missing.push(child);
                }
            }
            Some(Scope::Replica) => {
                let mut served: HashSet<_> = names.filter_map(|name| Replica::named(job, name)).collect();
                let unserved = replicas.iter().filter(|replica| served.insert(**replica)).take(limit);
                missing.extend(unserved.map(|replica| Child {
                    type_,
                    replica: Some(*replica),
                }));
            }
            None => {}
        }
    }
    missing
}

/// The children that may be missing, for all that the controller can tell.
pub fn unwatched(pass: &Pass) -> impl Iterator<Item = Child> {
    let types = children::types().filter(|type_| !type_.is_watched() && (type_.scope)(pass.job).is_some());
    types.map(|type_| Child { type_, replica: None })
}

/// Updates the children that are out of date, and deletes those that the spec no longer calls for.
pub fn follow_spec(pass: &mut Pass) {
    let job = pass.job;
    for type_ in types_besides_pods() {
        for object in held(pass, type_) {
            let replica = match type_.lifetime {
                Lifetime::Pods => Replica::named(job, &object.name),
                _ => None,
            };
            let child = Child { type_, replica };
            if scope(pass, type_).is_none() || object.name != child.name(job, &pass.observed.meta) {
                pass.delete(object.resource, &object.name, &object.uid);
            } else {
                update(pass, child, object);
            }
        }
    }
}

fn update(pass: &mut Pass, child: Child, held: &ChildObject) {
    let Some(patcher) = child.type_.patch else { return };
    let wanted = child.wanted_contents(&Blueprint {
        job: pass.job,
        owner: &pass.observed.meta,
        ledger: pass.ledger(),
        additions: &pass.plan.additions,
    });
    let Some(spec) = wanted else { return };
    if held
        .spec_hash
        .as_ref()
        .is_some_and(|label| spec_hash::matches(label, &spec))
    {
        return;
    }
    let labels = json!({labels::SPEC_HASH: spec_hash::of(&spec)});
    pass.plan.actions.push(match patcher(spec, held) {
        Ok(spec) => {
            let patch = json!({"metadata": {"labels": labels}, child.type_.contents: spec});
            Action::Update {
                resource: held.resource,
                name: held.name.clone(),
                patch,
            }
        }
        // One that cannot be read is made anew.
        Err(_) => Action::Delete {
            resource: held.resource,
            name: held.name.clone(),
            uid: held.uid.clone(),
            force: false,
        },
    });
}

/// Deletes the children whose time is over.
pub fn release(pass: &mut Pass, lifetime: Lifetime) {
    for type_ in children::types().filter(|type_| type_.lifetime == lifetime) {
        let all = Vec::from_iter(held(pass, type_));
        if all.len() > 1 && all.iter().all(|object| object.is_selectable) {
            let uids = all.iter().map(|object| object.uid.clone()).collect();
            pass.plan.actions.push(Action::DeleteAll {
                resource: type_.resource,
                uids,
            });
        } else {
            for object in all {
                pass.delete(object.resource, &object.name, &object.uid);
            }
        }
    }
}
