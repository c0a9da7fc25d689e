//! A job whose pods Volcano has put in a group of its own, as it does under Kubeflow, stays in that group for as long
//! as any of them lives. A second group would be empty, and yet reserve room in its queue.

use crate::plan::{Pass, ledger};
use tfjob_api::{GangKind, labels};

pub fn inherited<'a>(pass: &Pass<'a>) -> Option<&'a String> {
    if pass.job.gang != Some(GangKind::Volcano) {
        return None;
    }
    let pods = pass
        .present_pods()
        .filter(|pod| pod.is_live() && !ledger::is_retired(pass.ledger(), pod));
    pods.filter_map(|pod| pod.group.as_ref())
        .find(|group| **group != pass.job.name)
}

/// Has new pods join it.
pub fn guide(pass: &mut Pass) {
    let Some(group) = inherited(pass) else { return };
    for role in &pass.job.roles {
        let placement = pass.plan.additions.placements.entry(role.label.clone()).or_default();
        placement
            .annotations
            .insert(labels::VOLCANO_GROUP.into(), group.as_str().into());
    }
}
