//! Creates, updates and deletes the children other than pods, as each one's [`ChildType`] says.

use super::changes::Changes;
use crate::child_type::{Blueprint, ChildType, Lifetime, Scope};
use crate::children::{self, Child, spec_hash};
use crate::observe::ChildObject;
use crate::plan::action::Action;
use crate::plan::pass::Pass;
use crate::replica::Replica;
use serde_json::json;
use std::collections::HashSet;
use tfjob_api::labels;

/// Returns the children that are missing. `replicas` are those that have a live pod, or are about to get one.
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

/// Returns the children that no watch shows, and that may therefore be missing.
pub fn unwatched(pass: &Pass) -> impl Iterator<Item = Child> {
    let types = children::types().filter(|type_| !type_.is_watched() && (type_.scope)(pass.job).is_some());
    types.map(|type_| Child { type_, replica: None })
}

/// Updates the children that are out of date, and deletes those that the spec no longer calls for.
pub fn follow_spec(pass: &Pass, changes: &mut Changes) {
    let job = pass.job;
    for type_ in types_besides_pods() {
        for object in existing(pass, type_) {
            let replica = match type_.lifetime {
                Lifetime::Pods => Replica::named(job, &object.name),
                _ => None,
            };
            let child = Child { type_, replica };
            if scope(pass, type_).is_none() || object.name != child.name(job, &pass.observed.meta) {
                changes.delete_object(object);
            } else {
                update(pass, child, object, changes);
            }
        }
    }
}

/// Deletes the children that have this lifetime, now that it is over.
pub fn release(pass: &Pass, lifetime: Lifetime, changes: &mut Changes) {
    for type_ in children::types().filter(|type_| type_.lifetime == lifetime) {
        let all = Vec::from_iter(existing(pass, type_));
        if all.len() > 1 && all.iter().all(|object| object.is_selectable) {
            let uids = all.iter().map(|object| object.uid.clone()).collect();
            changes.actions.push(Action::DeleteAll {
                resource: type_.resource,
                uids,
            });
        } else {
            all.into_iter().for_each(|object| changes.delete_object(object));
        }
    }
}

fn update(pass: &Pass, child: Child, object: &ChildObject, changes: &mut Changes) {
    let Some(patcher) = child.type_.patch else { return };
    let blueprint = Blueprint {
        job: pass.job,
        owner: &pass.observed.meta,
        ledger: pass.ledger(),
        additions: &changes.additions,
    };
    let Some(wanted) = child.wanted_contents(&blueprint) else {
        return;
    };
    if object
        .spec_hash
        .as_ref()
        .is_some_and(|label| spec_hash::matches(label, &wanted))
    {
        return;
    }
    let labels = json!({labels::SPEC_HASH: spec_hash::of(&wanted)});
    match patcher(wanted, object) {
        Ok(contents) => changes.actions.push(Action::Update {
            resource: object.resource,
            name: object.name.clone(),
            patch: json!({"metadata": {"labels": labels}, child.type_.contents: contents}),
        }),
        // An object that cannot be read is deleted, and a later pass creates it again.
        Err(_) => changes.delete_object(object),
    }
}

/// Returns the job's children of this type, except those that are already being deleted.
fn existing<'a>(pass: &Pass<'a>, type_: &'a ChildType) -> impl Iterator<Item = &'a ChildObject> + use<'a> {
    let name = (type_.name)(pass.job, &pass.observed.meta);
    let all = pass.child_objects(type_.resource).filter(|object| !object.deleting);
    // Other controllers make such objects too, and name the job as their owner.
    all.filter(move |object| type_.lifetime == Lifetime::Pods || object.name == name)
}

fn types_besides_pods() -> impl Iterator<Item = &'static ChildType> {
    children::types().filter(|type_| matches!(type_.lifetime, Lifetime::Run | Lifetime::Pods | Lifetime::Job))
}

fn scope(pass: &Pass, type_: &ChildType) -> Option<Scope> {
    if type_.is_third_party && pass.inherited_group().is_some() {
        None
    } else {
        (type_.scope)(pass.job)
    }
}
