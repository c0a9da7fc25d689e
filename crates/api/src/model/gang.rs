//! Which schedulers place a job's pods as a gang.

use crate::{Outline, PodTemplate, SchedulerName, labels};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// How a scheduler is told which pods form a gang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

/// Whether the template puts its pods in a pod group that the operator does not create.
pub(crate) fn names_own_group(template: &PodTemplate) -> bool {
    let metadata = template.metadata();
    metadata["annotations"][labels::VOLCANO_GROUP].is_string()
        || metadata["annotations"][labels::YUNIKORN_GROUP].is_string()
        || metadata["labels"][labels::COSCHEDULING_GROUP].is_string()
}

impl Outline {
    /// How many pods KAI must place at once. KAI counts from the spec, even if some replicas have finished.
    pub fn kai_minimum(&self) -> u32 {
        let written = self.policy.scheduling().min_available;
        written.map_or(self.total_replicas().saturating_sub(self.spare_trainers()), |count| {
            count.max(0).unsigned_abs()
        })
    }

    /// Whether KAI cannot count the job's pods, and would leave them pending for ever without `minAvailable`.
    pub(crate) fn needs_min_available(&self) -> bool {
        let lacks = |key: &&str| self.roles.iter().all(|role| role.key != *key);
        self.gang == Some(GangKind::Kai)
            && self
                .kind
                .profile()
                .kai_roles
                .is_some_and(|required| required.iter().any(lacks) || self.roles.iter().any(|role| role.count == 0))
    }
}
