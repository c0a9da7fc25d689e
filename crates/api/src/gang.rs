//! Which schedulers take a job's pods as a gang.

use crate::{PodTemplate, SchedulerName, labels};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How a scheduler is told which pods form a gang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GangKind {
    Volcano,
    Coscheduling,
    PodDisruptionBudget,
    #[serde(rename = "KAI")]
    Kai,
    YuniKorn,
}

/// The names that these schedulers have unless an admin chose others.
pub(crate) fn usual_schedulers() -> BTreeMap<SchedulerName, GangKind> {
    BTreeMap::from([
        ("volcano".into(), GangKind::Volcano),
        ("scheduler-plugins-scheduler".into(), GangKind::Coscheduling),
        ("kube-batchd".into(), GangKind::PodDisruptionBudget),
        ("kai-scheduler".into(), GangKind::Kai),
        ("yunikorn".into(), GangKind::YuniKorn),
    ])
}

/// What Kubeflow's `--gang-scheduler-name` means.
pub(crate) fn named_by_flag(name: &str) -> (SchedulerName, GangKind) {
    if name.eq_ignore_ascii_case("volcano") {
        ("volcano".into(), GangKind::Volcano)
    } else {
        (name.into(), GangKind::Coscheduling)
    }
}

/// Whether the template puts its pods in a group that someone else makes.
pub(crate) fn names_own_group(template: &PodTemplate) -> bool {
    let metadata = template.metadata();
    metadata["annotations"][labels::VOLCANO_GROUP].is_string()
        || metadata["annotations"][labels::YUNIKORN_GROUP].is_string()
        || metadata["labels"][labels::COSCHEDULING_GROUP].is_string()
}
