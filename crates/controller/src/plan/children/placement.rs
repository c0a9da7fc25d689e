//! Gathers what new pods must carry so that they land in the right place.

use super::changes::Changes;
use super::enqueue;
use crate::child_type::Placement;
use crate::gang::kueue::{self, Status};
use crate::gang::yunikorn;
use crate::plan::kueue_state::{self, KueueState};
use crate::plan::lookups;
use crate::plan::pass::{Pass, Why, starting};
use serde::Deserialize;
use std::collections::BTreeMap;
use tfjob_api::json::entries;
use tfjob_api::status::Reason;
use tfjob_api::{GangKind, Quantity, labels};

/// Returns why no pod can be created yet, if a lookup has still to be answered or has failed.
pub fn prepare(pass: &Pass, changes: &mut Changes) -> Option<Why> {
    changes.additions.avoided_nodes = pass.record.avoided_nodes.clone();
    let why = add_kueue_flavors(pass, changes).or_else(|| add_yunikorn_overheads(pass, changes));
    if let Some(group) = pass.inherited_group() {
        for role in &pass.job.roles {
            let placement = changes.additions.placements.entry(role.label.clone()).or_default();
            placement
                .annotations
                .insert(labels::VOLCANO_GROUP.into(), group.as_str().into());
        }
    }
    why
}

/// Kueue's admission names flavors, and each flavor has node labels and tolerations.
fn add_kueue_flavors(pass: &Pass, changes: &mut Changes) -> Option<Why> {
    let workload = match pass.kueue {
        KueueState::Admitted(workload) => workload,
        KueueState::Unknown { .. } => return Some(enqueue::wait_in_queue(pass, changes)),
        _ => return None,
    };
    let status = Status::of(workload).ok()?;
    let mut flavors = BTreeMap::new();
    let mut why = None;
    for name in kueue::flavors(&status) {
        let found = lookups::read(pass, &mut changes.follow_up, kueue::FLAVOR, Some(name.clone()));
        match found.map(|found| found.map(|flavor| Option::<Placement>::deserialize(&flavor["spec"]))) {
            Ok(Some(Ok(placement))) => _ = flavors.insert(name.clone(), placement.unwrap_or_default()),
            Ok(Some(Err(error))) => {
                why = Some((
                    Reason::CreateRefused,
                    format!("cannot read ResourceFlavor {name}: {error}"),
                ))
            }
            Ok(None) => why = Some(starting()),
            Err(message) => why = Some((Reason::CreateRefused, message)),
        }
    }
    let queue = kueue_state::queue_name(pass.job, pass.observed).unwrap_or_default();
    changes.additions.placements = kueue::placements(&status, &workload.name, queue, &flavors);
    why
}

/// YuniKorn's placeholders must be as large as the pods, including what a RuntimeClass adds to those.
fn add_yunikorn_overheads(pass: &Pass, changes: &mut Changes) -> Option<Why> {
    if pass.job.gang != Some(GangKind::YuniKorn) {
        return None;
    }
    let mut why = None;
    for role in &pass.job.roles {
        let Some(class) = role.template_summary.runtime_class.clone() else {
            continue;
        };
        match lookups::read(pass, &mut changes.follow_up, yunikorn::RUNTIME_CLASS, Some(class)) {
            Ok(Some(class)) => {
                let amounts = entries(&class["overhead"]["podFixed"]);
                let read = |(name, amount): (&String, _)| Some((name.clone(), Quantity::from_json(amount).ok()?));
                changes
                    .additions
                    .overheads
                    .insert(role.label.clone(), amounts.filter_map(read).collect());
            }
            Ok(None) => why = Some(starting()),
            // A class that cannot be read may well add nothing.
            Err(_) => {}
        }
    }
    why
}
