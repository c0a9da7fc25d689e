//! A job without its pod templates.

use super::progress;
use crate::status::{JobStatus, Ledger, Reason, State};
use crate::{
    Agent, Coupling, Diagnostic, Framework, GangKind, Kind, NameWait, RestartPolicy, RestartScope, Role, RunPolicy,
    SchedulerName, SuccessPolicy, Supervision, WorkerRule,
};
use std::sync::Arc;

/// A decoded job without its pod templates. It is small, so the controller keeps one for every job.
#[derive(Debug)]
pub struct Outline {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// The job's roles, in the order in which its kind lists them. Helpers come last.
    pub roles: Vec<Role>,
    /// The run policy, including the flat fields and the values that the framework implies.
    pub policy: RunPolicy,

    pub scheduler: SchedulerName,
    /// How the scheduler is told about the gang. None if it is no gang scheduler, or a template names its own group.
    pub gang: Option<GangKind>,
    pub success_policy: Option<SuccessPolicy>,
    pub framework: Box<dyn Framework>,
    /// Whether the trainers restart together. `restartScope`, the defaults version and the framework decide that.
    pub coupling: Coupling,
    /// The first reason why no pods can be built, if there is one.
    pub unbuildable: Option<Diagnostic>,
    pub name_wait: Option<NameWait>,
    pub supervision: Supervision,
    /// Whether the controller may read the logs of the job's pods.
    pub reads_logs: bool,
    pub silence_seconds: i64,
    /// Whether the controller creates the job's Kueue Workload, if the job names a queue.
    pub kueue_native: bool,
    pub(crate) progress_server: Option<Arc<progress::Server>>,
    pub(crate) agent: Arc<Agent>,
    pub(crate) cluster_domain: Option<String>,
    /// Whether the job was created under version 2 of the defaults or later, and not by an earlier release or under Kubeflow.
    pub(crate) has_v2_defaults: bool,
}

impl Outline {
    /// Whether a trainer's fault restarts every replica. The ledger records whether past faults showed coupling.
    pub fn restarts_as_whole(&self, ledger: &Ledger) -> bool {
        self.coupling == Coupling::Coupled || (self.coupling == Coupling::Unknown && ledger.coupled)
    }

    /// Whether the spec asks that no replica ever be restarted because another one failed.
    pub fn restarts_replicas_alone(&self) -> bool {
        self.policy.restart_scope == Some(RestartScope::Replica)
    }

    /// The roles that have replicas on which the others depend.
    pub fn trainer_roles(&self) -> impl Iterator<Item = &Role> {
        self.roles
            .iter()
            .filter(|role| role.profile.is_trainer && role.count > 0)
    }

    pub fn trainer_count(&self) -> u32 {
        self.trainer_roles()
            .fold(0, |total, role| total.saturating_add(role.count))
    }

    /// How many trainers the job can lose and still train.
    pub fn spare_trainers(&self) -> u32 {
        self.trainer_count()
            .saturating_sub(self.framework.fewest_trainers(self))
    }

    /// Finds a role by its name as status spells it.
    pub fn role(&self, name: &str) -> Option<&Role> {
        self.roles.iter().find(|role| role.name == name)
    }

    pub fn chief(&self) -> Option<&Role> {
        self.roles.iter().find(|role| role.profile.is_chief && role.count > 0)
    }

    /// The worker role, even if it has no replicas.
    pub fn workers(&self) -> Option<&Role> {
        self.roles.iter().find(|role| role.profile.is_worker)
    }

    /// The workers, if the chief starts programs in them and so must wait until they are ready.
    pub fn awaited_workers(&self) -> Option<&Role> {
        self.workers()
            .filter(|_| self.chief().is_some_and(|chief| chief.profile.awaits_workers))
    }

    /// The role whose replicas decide the job's success: the chief, else the workers.
    pub fn deciding_role(&self) -> Option<&Role> {
        self.deciding_roles().next()
    }

    /// Every role that must succeed.
    pub fn deciding_roles(&self) -> impl Iterator<Item = &Role> {
        let chief = self.chief();
        let needs_workers = chief.is_none() || self.success_policy == Some(SuccessPolicy::ChiefAndWorkers);
        let workers = if needs_workers { self.workers() } else { None };
        chief.into_iter().chain(workers.filter(|role| role.count > 0))
    }

    /// Which replicas of each deciding role must succeed.
    pub fn deciding_rule(&self) -> WorkerRule {
        match self.success_policy {
            _ if self.chief().is_some() => WorkerRule::All,
            Some(SuccessPolicy::ChiefWorker) => WorkerRule::First,
            Some(SuccessPolicy::AllWorkers | SuccessPolicy::ChiefAndWorkers) => WorkerRule::All,
            _ => self.framework.worker_rule(),
        }
    }

    /// Whether a trainer's failure is retried even under `Never`, which an explicit `restartScope: Job` asks for.
    pub fn retries_any_trainer(&self) -> bool {
        self.policy.restart_scope == Some(RestartScope::Job)
    }

    /// Whether this role's own failures can never be retried, whatever the `backoffLimit`.
    pub fn never_retries(&self, role: &Role) -> bool {
        role.restart_policy == RestartPolicy::Never && !(role.profile.is_trainer && self.retries_any_trainer())
    }

    /// The name of the ConfigMap that holds [`Framework::files`].
    pub fn files_name(&self) -> String {
        format!("{}-config", self.name)
    }

    /// Whether the job trains. If it does not, any accelerators that it holds are idle.
    pub fn is_training(&self, status: &JobStatus) -> bool {
        let is_elastic = self.framework.tolerates_failed_workers() || self.framework.worker_rule() == WorkerRule::Any;
        status.state() == Some(State::Running)
            && match status.reason {
                None | Some(Reason::Silent) => true,
                Some(Reason::Unschedulable | Reason::QuotaExceeded) => is_elastic,
                Some(_) => false,
            }
    }

    pub fn total_replicas(&self) -> u32 {
        self.roles
            .iter()
            .fold(0, |total, role| total.saturating_add(role.count))
    }

    /// The name of a replica's pod, and of its Service.
    pub fn replica_name(&self, role: &Role, index: u32) -> String {
        if role.profile.is_indexed {
            format!("{}-{}-{index}", self.name, role.label)
        } else {
            format!("{}-{}", self.name, role.label)
        }
    }

    /// A replica's DNS name.
    pub fn host(&self, role: &Role, index: u32) -> String {
        let mut host = self.replica_name(role, index);
        let subdomain = self.policy.has_one_service().then_some(self.name.as_str());
        let domain = self.cluster_domain.as_deref();
        for part in [subdomain, Some(&self.namespace), Some("svc"), domain].iter().flatten() {
            host.extend([".", part]);
        }
        host
    }

    /// A replica's DNS name, in the short form that resolves within the job's namespace if there is one.
    pub fn short_host(&self, role: &Role, index: u32) -> String {
        if self.policy.has_one_service() {
            self.host(role, index)
        } else {
            self.replica_name(role, index)
        }
    }

    /// The field path of the replica map.
    pub(crate) fn roles_path(&self) -> String {
        format!("spec.{}", self.kind.profile().replicas_field)
    }

    pub(crate) fn path(&self, role: &Role) -> String {
        format!("{}.{}", self.roles_path(), role.key)
    }
}
