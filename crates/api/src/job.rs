//! What a spec means: one shape for every kind, version and spelling, with absent values filled in.

use crate::policy::chosen;
use crate::template::items;
use crate::{
    Fault, FlatRunPolicy, Framework, GangKind, Kind, PodTemplate, ReplicaSpec, RestartPolicy, Role, RunPolicy,
    SchedulerName, Settings, Severity, SuccessPolicy, WorkerRule, labels, validate,
};
use serde_json::Value;
use std::collections::BTreeMap;

/// The fields that every kind's spec has.
pub(crate) struct SharedSpec {
    pub replica_specs: BTreeMap<String, ReplicaSpec>,
    pub run_policy: RunPolicy,
    pub flat: FlatRunPolicy,
    pub scheduler_name: Option<SchedulerName>,
    pub success_policy: Option<SuccessPolicy>,
}

#[derive(Debug)]
#[non_exhaustive]
pub struct Job {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// Sorted by role.
    pub sets: Vec<ReplicaSet>,
    /// With the flat fields merged in.
    pub policy: RunPolicy,
    pub scheduler: SchedulerName,
    /// The object that the operator makes for the scheduler.
    pub gang: Option<GangKind>,
    pub success_policy: Option<SuccessPolicy>,
    pub framework: Box<dyn Framework>,
    /// Everything that is wrong with the job's name and spec.
    pub faults: Vec<Fault>,
    cluster_domain: Option<String>,
}

/// The replicas of one role.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReplicaSet {
    pub role: Role,
    /// The role as the spec spells it.
    pub key: String,
    /// The role in lower case, as in names and labels.
    pub label: String,
    pub count: u32,
    pub restart_policy: RestartPolicy,
    pub template: PodTemplate,
    /// The port on which peers reach these replicas.
    pub port: u16,
}

impl Job {
    /// Reads and validates a spec. The error is a value of the wrong type; other faults are in [`Job::faults`].
    pub fn read(kind: Kind, namespace: &str, name: &str, spec: &Value, settings: &Settings) -> Result<Self, Fault> {
        let (shared, framework) = kind.decode(spec)?;
        let mut policy = shared.run_policy;
        let conflicts = shared.flat.merge_into(&mut policy);
        let sets = shared.replica_specs.into_iter().map(|(key, spec)| ReplicaSet::new(kind, key, spec));
        let mut sets: Vec<_> = sets.collect();
        sets.sort_by(|a, b| a.role.cmp(&b.role));
        let scheduler = (shared.scheduler_name.filter(|name| !name.as_str().is_empty()))
            .unwrap_or_else(|| settings.scheduler_for(sets.iter().map(|set| &set.template.0)));
        let own_group = sets.iter().any(ReplicaSet::names_pod_group);
        let mut job = Self {
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            gang: settings.gang_schedulers.get(&scheduler).copied().filter(|_| !own_group),
            sets,
            policy,
            scheduler,
            success_policy: chosen(&shared.success_policy),
            framework,
            faults: conflicts,
            cluster_domain: settings.cluster_domain.clone(),
        };
        job.faults.extend(validate::job(&job, spec, settings));
        Ok(job)
    }

    /// The first reason why no pods can be built.
    pub fn unbuildable(&self) -> Option<&Fault> {
        self.faults.iter().find(|fault| fault.severity == Severity::Unbuildable)
    }

    pub fn set(&self, role: &Role) -> Option<&ReplicaSet> {
        self.sets.iter().find(|set| set.role == *role)
    }

    pub fn chief(&self) -> Option<&ReplicaSet> {
        self.sets.iter().find(|set| set.role.is_chief() && set.count > 0)
    }

    /// The role whose replicas decide the job's success: the chief, else the workers.
    pub fn deciding_set(&self) -> Option<&ReplicaSet> {
        self.chief().or(self.set(&Role::Worker).filter(|set| set.count > 0))
    }

    /// Which replicas of the deciding role must succeed.
    pub fn deciding_rule(&self) -> WorkerRule {
        match self.success_policy {
            _ if self.chief().is_some() => WorkerRule::All,
            Some(SuccessPolicy::ChiefWorker) => WorkerRule::First,
            Some(SuccessPolicy::AllWorkers) => WorkerRule::All,
            _ => self.framework.worker_rule(),
        }
    }

    pub fn total_replicas(&self) -> u32 {
        self.sets.iter().fold(0, |total, set| total.saturating_add(set.count))
    }

    /// The name of a replica's pod, and of its Service.
    pub fn replica_name(&self, set: &ReplicaSet, index: u32) -> String {
        format!("{}-{}-{index}", self.name, set.label)
    }

    /// A replica's DNS name.
    pub fn host(&self, set: &ReplicaSet, index: u32) -> String {
        let mut host = self.replica_name(set, index);
        let subdomain = self.policy.has_one_service().then_some(self.name.as_str());
        for part in [subdomain, Some(&self.namespace), Some("svc"), self.cluster_domain.as_deref()].iter().flatten() {
            host.extend([".", part]);
        }
        host
    }

    /// The field path of the replica map.
    pub(crate) fn sets_path(&self) -> String {
        format!("spec.{}", self.kind.profile().replicas_field)
    }

    pub(crate) fn path(&self, set: &ReplicaSet) -> String {
        format!("{}.{}", self.sets_path(), set.key)
    }
}

impl ReplicaSet {
    fn new(kind: Kind, key: String, spec: ReplicaSpec) -> Self {
        let profile = kind.profile();
        let template = spec.template.unwrap_or_default();
        let ports = template.container(profile.container).map_or(&[][..], |main| items(&main["ports"]));
        let declared = ports.iter().find(|port| port["name"] == profile.port_name);
        let declared = declared.and_then(|port| u16::try_from(port["containerPort"].as_u64()?).ok());
        Self {
            role: Role::from_key(&key),
            label: key.to_ascii_lowercase(),
            key,
            count: spec.replicas.map_or(1, |count| count.max(0).unsigned_abs()),
            restart_policy: chosen(&spec.restart_policy).unwrap_or_else(|| profile.restart_policy.clone()),
            port: declared.unwrap_or(profile.port),
            template,
        }
    }

    fn names_pod_group(&self) -> bool {
        let metadata = self.template.metadata();
        metadata["annotations"][labels::VOLCANO_GROUP].is_string()
            || metadata["labels"][labels::COSCHEDULING_GROUP].is_string()
    }
}
