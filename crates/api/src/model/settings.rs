//! The choices that a cluster's admin makes for every job.

use crate::model::gang::{self, GangKind};
use crate::model::progress;
use crate::{NameWait, PodTemplate, RunPolicy, SchedulerName};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// For jobs that name no scheduler, themselves or in their templates.
    pub default_scheduler: SchedulerName,
    pub gang_schedulers: BTreeMap<SchedulerName, GangKind>,
    /// Stored in each new job that leaves these fields out.
    pub default_run_policy: RunPolicy,
    /// How pods wait for the name of a peer that they need at once. None means that they do not.
    pub name_wait: Option<NameWait>,
    /// Follows `.svc` in replicas' addresses.
    pub cluster_domain: Option<String>,
    /// Whether the controller may read pods' logs, and keep their ends in ConfigMaps.
    pub reads_logs: bool,
    /// Whether the controller makes Kueue's Workloads itself, and does not leave that to Kueue's own integrations.
    pub kueue_native: bool,
    /// None means that jobs cannot report progress.
    pub progress_server: Option<Arc<progress::Server>>,
    pub agent: Arc<Agent>,
}

/// Where a launcher gets the program with which it execs into its workers.
#[derive(Clone, Debug, PartialEq)]
pub enum Agent {
    /// The operator's own binary, from this image.
    Operator { image: String },
    /// An image that copies kubectl, as Kubeflow's does.
    Kubectl { image: String },
}

impl Agent {
    pub const DEFAULT_IMAGE: &str = concat!("tfjob-operator:", env!("CARGO_PKG_VERSION"));
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            default_scheduler: SchedulerName::default(),
            gang_schedulers: gang::usual_schedulers(),
            default_run_policy: RunPolicy::default(),

            name_wait: None,
            cluster_domain: None,
            reads_logs: false,
            kueue_native: false,
            progress_server: None,
            agent: Arc::new(Agent::Operator {
                image: Agent::DEFAULT_IMAGE.into(),
            }),
        }
    }
}

impl Settings {
    /// Kubeflow's `--gang-scheduler-name`: the default scheduler, which is Volcano or else runs coscheduling.
    pub fn use_gang_scheduler(&mut self, name: &str) {
        if name.is_empty() {
            return;
        }
        let (name, kind) = gang::named_by_flag(name);
        self.default_scheduler = name.clone();
        self.gang_schedulers.entry(name).or_insert(kind);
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
