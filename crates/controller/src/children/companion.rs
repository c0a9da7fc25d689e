//! The objects that are named after a job and follow its spec: its gang object and its autoscaler.

use super::{pod::drop_nulls, selector};
use crate::cluster::Resource;
use crate::observed::Header;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use tfjob_api::{GangKind, Job, Quantity, ReplicaSet, labels, status::Ledger};

#[derive(Clone, Debug, PartialEq)]
pub struct Companion {
    pub resource: Resource,
    /// Null stands for a field that must be absent.
    pub spec: Value,
}

impl Companion {
    /// The gang is what has yet to run: a scheduler must not wait for replicas that will never come back.
    pub fn gang(job: &Job, ledger: &Ledger) -> Option<Self> {
        let kind = job.gang?;
        let remaining = |set: &ReplicaSet| {
            let done =
                [&ledger.succeeded, &ledger.failed].map(|done| done.get(set.role.as_str()).map_or(0, |d| d.0.len()));
            set.count.saturating_sub((done[0] + done[1]) as u32)
        };
        let (total, left) = (job.total_replicas(), job.sets.iter().map(remaining).sum::<u32>());
        let policy = job.policy.scheduling_policy.clone().unwrap_or_default();
        let wanted = policy.min_available.map_or(total, |count| count.max(0).unsigned_abs());
        let members = wanted.saturating_sub(total - left).max(1);

        let (mut resources, mut uncounted) = (BTreeMap::<String, Quantity>::new(), members);
        for set in &job.sets {
            let count = remaining(set).min(uncounted);
            uncounted -= count;
            for (resource, amount) in set.template.requests().into_iter().filter(|_| count > 0) {
                *resources.entry(resource).or_default() += amount * count;
            }
        }
        if let Some(written) = &policy.min_resources {
            let amounts =
                written.iter().map(|(name, amount)| (name.clone(), Quantity::from_json(amount).unwrap_or_default()));
            resources = amounts.collect();
        }
        let resources = (!resources.is_empty()).then_some(resources);

        let (resource, spec) = match kind {
            GangKind::Volcano => (
                Resource::VolcanoGroup,
                json!({
                    "minMember": members,
                    "minResources": resources,
                    "queue": policy.queue.filter(|queue| !queue.is_empty()).unwrap_or("default".into()),
                    "priorityClassName": policy.priority_class,
                }),
            ),
            GangKind::Coscheduling => (
                Resource::CoschedulingGroup,
                json!({"minMember": members, "minResources": resources, "scheduleTimeoutSeconds": policy.schedule_timeout_seconds}),
            ),
            GangKind::PodDisruptionBudget if total >= 2 => (
                Resource::DisruptionBudget,
                json!({"minAvailable": left.max(1), "selector": {"matchLabels": selector(job, None)}}),
            ),
            _ => return None,
        };
        Some(Self { resource, spec })
    }

    pub fn autoscaler(job: &Job) -> Option<Self> {
        job.framework.autoscaler(job).map(|spec| Self { resource: Resource::Autoscaler, spec })
    }

    /// Stored as a label. Comparing specs would mistake the server's defaults for changes.
    pub fn hash(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.spec.to_string().hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }

    pub(super) fn build(&self, job: &Job, owner: &Header) -> Value {
        let mut object = json!({"metadata": {"labels": selector(job, None)}, "spec": self.spec});
        object["metadata"]["labels"][labels::SPEC_HASH] = self.hash().into();
        if self.resource.is_optional() && !owner.annotations.is_empty() {
            object["metadata"]["annotations"] = json!(owner.annotations);
        }
        drop_nulls(&mut object);
        object
    }

    /// A merge patch that brings an existing object up to date. It leaves alone the status, which Volcano keeps in
    /// the same object, and the queue, which Volcano may have chosen.
    pub fn patch(&self, held_resources: &[String]) -> Value {
        let mut spec = self.spec.clone();
        if let Some(spec) = spec.as_object_mut() {
            spec.remove("queue");
        }
        if let Some(resources) = spec.get_mut("minResources").and_then(Value::as_object_mut) {
            for name in held_resources {
                resources.entry(name).or_insert(Value::Null);
            }
        }
        json!({"metadata": {"labels": {labels::SPEC_HASH: self.hash()}}, "spec": spec})
    }
}
