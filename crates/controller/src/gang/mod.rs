//! Gang schedulers, one to a module. Each says which object it needs, what it adds to pods, and whether pods may start.
//! Kueue says the same, but it is a queue, so a job may use both Kueue and a gang scheduler.

pub mod budget;
pub mod coscheduling;
mod kai;
pub mod kueue;
mod size;
pub mod volcano;
pub mod yunikorn;

use crate::child_type::{Blueprint, ChildType};
use crate::observe::ChildObject;
use serde_json::{Map, Value};
use tfjob_api::{GangKind, Job, Outline, Role};

pub static ALL: [&Gang; 5] = [
    &volcano::GANG,
    &coscheduling::GANG,
    &budget::GANG,
    &kai::GANG,
    &yunikorn::GANG,
];

pub struct Gang {
    pub kind: GangKind,
    /// The object that describes the gang. It is None if the scheduler needs none, or creates its own.
    pub object: Option<ChildType>,
    pub mark_pod: fn(&Blueprint<Job>, &Role, &mut PodMetadata),
    /// Returns why no pod may start yet, given the gang's object if that exists.
    pub why_queued: fn(&Outline, Option<&ChildObject>) -> Option<String>,
    /// The longest that a replacement pod may be delayed, if the scheduler evicts a gang that lacks a pod for too long.
    pub max_backoff_seconds: Option<i64>,
}

pub struct PodMetadata {
    pub labels: Map<String, Value>,
    pub annotations: Map<String, Value>,
}

pub fn of(job: &Outline) -> Option<&'static Gang> {
    ALL.into_iter().find(|gang| Some(gang.kind) == job.gang)
}

/// The priority class in the job's `schedulingPolicy`, or else that of the first template that has one.
fn priority_class(job: &Outline) -> Option<&str> {
    let written = job.policy.scheduling().priority_class.as_deref();
    let of_templates = job
        .roles
        .iter()
        .filter_map(|role| role.template_summary.priority_class.as_deref());
    written.into_iter().chain(of_templates).find(|class| !class.is_empty())
}

impl PodMetadata {
    /// Labels the pod with the queue in the job's `schedulingPolicy`, unless the pod's template already has that label.
    fn add_queue(&mut self, job: &Outline, label: &str) {
        let queue = job.policy.scheduling().queue.as_deref();
        if let Some(queue) = queue.filter(|queue| !queue.is_empty()) {
            self.labels.entry(label).or_insert(queue.into());
        }
    }
}
