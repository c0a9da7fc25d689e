//! The choices that a cluster's admin makes for every job.

use crate::{PodTemplate, RunPolicy, SchedulerName};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The object that tells a scheduler which pods form a gang.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GangKind {
    Volcano,
    Coscheduling,
    PodDisruptionBudget,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// For jobs that name no scheduler, themselves or in their templates.
    pub default_scheduler: SchedulerName,
    pub gang_schedulers: BTreeMap<SchedulerName, GangKind>,
    /// Stored in each new job that leaves these fields out.
    pub default_run_policy: RunPolicy,
    /// Follows `.svc` in replicas' addresses.
    pub cluster_domain: Option<String>,
}

impl Default for Settings {
    fn default() -> Self {
        let gang_schedulers = [
            ("volcano".into(), GangKind::Volcano),
            ("scheduler-plugins-scheduler".into(), GangKind::Coscheduling),
            ("kube-batchd".into(), GangKind::PodDisruptionBudget),
        ];
        Self {
            default_scheduler: SchedulerName::default(),
            gang_schedulers: gang_schedulers.into(),
            default_run_policy: RunPolicy::default(),
            cluster_domain: None,
        }
    }
}

impl Settings {
    /// Kubeflow's `--gang-scheduler-name`: the default scheduler, which is Volcano or else runs coscheduling.
    pub fn use_gang_scheduler(&mut self, name: &str) {
        let (name, kind) = match name {
            "" => return,
            _ if name.eq_ignore_ascii_case("volcano") => ("volcano", GangKind::Volcano),
            _ => (name, GangKind::Coscheduling),
        };
        self.default_scheduler = name.into();
        self.gang_schedulers.entry(name.into()).or_insert(kind);
    }

    /// The scheduler of a job that names none itself.
    pub(crate) fn scheduler_for<'a>(&self, templates: impl Iterator<Item = &'a serde_json::Value>) -> SchedulerName {
        let named: BTreeSet<_> = templates.filter_map(PodTemplate::scheduler_of).collect();
        match named.first() {
            Some(only) if named.len() == 1 => (*only).into(),
            _ => self.default_scheduler.clone(),
        }
    }
}
