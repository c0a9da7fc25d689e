//! The choices that a cluster's admin makes for every job.

use crate::model::gang::{self, GangKind};
use crate::model::progress;
use crate::{NameWait, RunPolicy, SchedulerName, SupervisorServer};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// The scheduler of a job that names none, either in its spec or in its templates.
    pub default_scheduler: SchedulerName,
    pub gang_schedulers: BTreeMap<SchedulerName, GangKind>,
    /// The run policy fields that are stored in each new job that leaves them out.
    pub default_run_policy: RunPolicy,
    /// How pods wait for their chief's name to resolve. None means that they do not wait.
    pub name_wait: Option<NameWait>,
    /// The domain that follows `.svc` in replicas' addresses.
    pub cluster_domain: Option<String>,
    /// Whether the controller may read pods' logs, and save their last lines in ConfigMaps.
    pub reads_logs: bool,
    /// Whether the controller makes Kueue's Workloads itself, and does not leave that to Kueue's own integrations.
    pub kueue_native: bool,
    /// The server to which jobs report progress. None means that they cannot report it.
    pub progress_server: Option<Arc<progress::Server>>,
    /// The server that supervisors call. None means that no job is supervised.
    pub supervisor_server: Option<Arc<SupervisorServer>>,
    /// Whether the controller has such a server. Admission knows no more of it than this.
    pub has_supervisors: bool,
    /// How long a supervised job must be silent before its status says so.
    pub silence_seconds: i64,
    pub agent: Arc<Agent>,
    /// The operator's own image. Admission gives it to each init container that runs the operator's binary.
    pub own_image: String,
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
            supervisor_server: None,
            has_supervisors: true,
            silence_seconds: Self::SILENCE_SECONDS,
            agent: Arc::new(Agent::Operator {
                image: Agent::DEFAULT_IMAGE.into(),
            }),
            own_image: Agent::DEFAULT_IMAGE.into(),
        }
    }
}

impl Settings {
    /// By default, NCCL gives up on a collective after this long too.
    pub const SILENCE_SECONDS: i64 = 600;

    /// Applies Kubeflow's `--gang-scheduler-name`, which sets the default scheduler. `volcano` means Volcano, and any
    /// other name that is not a known gang scheduler means coscheduling.
    pub fn use_gang_scheduler(&mut self, name: &str) {
        if name.is_empty() {
            return;
        }
        let (name, kind) = if name.eq_ignore_ascii_case("volcano") {
            ("volcano", GangKind::Volcano)
        } else {
            (name, GangKind::Coscheduling)
        };
        self.default_scheduler = name.into();
        self.gang_schedulers.entry(name.into()).or_insert(kind);
    }

    /// The scheduler of a job with no `spec.schedulerName`: the only one that its templates name, or else the default.
    pub(crate) fn scheduler_for<'a>(&self, templates: impl Iterator<Item = &'a serde_json::Value>) -> SchedulerName {
        let names = templates.filter_map(|template| template["spec"]["schedulerName"].as_str());
        let named = BTreeSet::from_iter(names.filter(|name| !name.is_empty()));
        match named.first() {
            Some(only) if named.len() == 1 => (*only).into(),
            _ => self.default_scheduler.clone(),
        }
    }
}
