//! What a spec means: one shape for every kind, version and spelling, with absent values filled in.

use crate::admission::defaults;
use crate::admission::validate;
use crate::model::gang;
use crate::model::progress;
use crate::spec::choices::chosen;
use crate::spec::{self, Policies};
use crate::status::Ledger;
use crate::{
    Agent, Coupling, Diagnostic, Framework, GangKind, Kind, NameWait, RestartPolicy, RestartScope, Role, RunPolicy,
    SchedulerName, Settings, Severity, SuccessPolicy, WorkerRule,
};
use serde_json::Value;
use std::sync::Arc;

#[derive(Debug)]
pub struct Job {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
    /// In the order of the kind's roles, and then the helpers.
    pub roles: Vec<Role>,
    /// With the flat fields merged in, and what the framework implies.
    pub policy: RunPolicy,

    pub scheduler: SchedulerName,
    /// The object that the operator makes for the scheduler.
    pub gang: Option<GangKind>,
    pub success_policy: Option<SuccessPolicy>,
    pub framework: Box<dyn Framework>,
    /// As its `restartScope` says, or else its shape.
    pub coupling: Coupling,
    /// Everything that is wrong with the job's name and spec.
    pub diagnostics: Vec<Diagnostic>,
    pub name_wait: Option<NameWait>,
    /// Whether the controller may read its pods' logs.
    pub reads_logs: bool,
    /// Whether the controller makes its Workload, should it name a queue.
    pub kueue_native: bool,
    pub(crate) progress_server: Option<Arc<progress::Server>>,
    pub(crate) agent: Arc<Agent>,
    pub(crate) cluster_domain: Option<String>,
    /// Whether it was created under [`defaults::VERSION`], and not by an earlier release or under Kubeflow.
    pub(crate) has_current_defaults: bool,
}

impl Job {
    /// Reads and validates a spec. The error is a value of the wrong type; other faults are in [`Job::diagnostics`].
    /// `defaults_version` is the job's annotation of that name.
    pub fn read(
        kind: Kind,
        namespace: &str,
        name: &str,
        defaults_version: Option<&str>,
        spec: &Value,
        settings: &Settings,
    ) -> Result<Self, Diagnostic> {
        let profile = kind.profile();
        let has_current_defaults = defaults_version == Some(defaults::VERSION);
        let policies: Policies = spec::decode("spec", spec)?;
        let mut policy = policies.run_policy;
        let conflicts = policies.flat.merge_into(&mut policy);

        policy
            .managed_by
            .take_if(|manager| *manager == profile.manager && manager != RunPolicy::OPERATOR);

        let replica_specs = spec::replica_specs(spec, profile.replicas_field)?;
        let mut roles = Vec::from_iter(
            replica_specs
                .into_iter()
                .map(|(key, spec)| Role::new(kind, key, spec, has_current_defaults)),
        );
        let position = |role: &Role| profile.roles.iter().position(|known| known == role.profile);
        roles.sort_by_key(|role| position(role).unwrap_or(usize::MAX));

        let scheduler = match policies.scheduler_name {
            Some(name) if !name.as_str().is_empty() => name,
            _ => settings.scheduler_for(roles.iter().map(|role| &role.template.0)),
        };
        let has_own_group = roles.iter().any(|role| gang::names_own_group(&role.template));

        let framework = (profile.read_framework)(spec)?;
        framework.imply_policy(&mut policy);
        let mut job = Self {
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            gang: if has_own_group {
                None
            } else {
                settings.gang_schedulers.get(&scheduler).copied()
            },
            roles,
            policy,
            name_wait: settings.name_wait.clone(),
            reads_logs: settings.reads_logs,
            kueue_native: settings.kueue_native,
            progress_server: settings.progress_server.clone(),
            scheduler,
            success_policy: chosen(&policies.success_policy),
            framework,
            coupling: Coupling::Independent,
            has_current_defaults,
            agent: settings.agent.clone(),
            diagnostics: conflicts,
            cluster_domain: settings.cluster_domain.clone(),
        };
        job.coupling = job.read_coupling();
        job.diagnostics.extend(validate::job(&job, spec, settings));
        Ok(job)
    }

    fn read_coupling(&self) -> Coupling {
        match chosen(&self.policy.restart_scope) {
            Some(RestartScope::Job) => Coupling::Coupled,
            Some(_) => Coupling::Independent,
            // A chief that starts programs in its workers has restarted with them under every version of the defaults.
            None if self.chief().is_some_and(|chief| chief.profile.awaits_workers) => self.framework.coupling(self),
            None if self.has_current_defaults && self.trainer_count() > 1 => self.framework.coupling(self),
            None => Coupling::Independent,
        }
    }

    /// Whether a trainer's fault restarts every replica. The ledger knows what the job's faults have shown so far.
    pub fn restarts_as_whole(&self, ledger: &Ledger) -> bool {
        self.coupling == Coupling::Coupled || (self.coupling == Coupling::Unknown && ledger.coupled)
    }

    /// Whether its author has asked that no replica ever be restarted for another's sake.
    pub fn keeps_replicas_apart(&self) -> bool {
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

    /// How many of its trainers the job can train without.
    pub fn spare_trainers(&self) -> u32 {
        self.trainer_count()
            .saturating_sub(self.framework.fewest_trainers(self))
    }

    /// The job without the bulk of its templates and faults. It serves to plan, but not to build children.
    pub fn into_outline(mut self) -> Self {
        for role in &mut self.roles {
            role.template_hash();
            if self.kueue_native {
                role.demand_hash();
            }
            role.requests();
            role.template = role.template.outline();
        }
        self.diagnostics = Vec::from_iter(self.unbuildable().cloned());
        self
    }

    /// The first reason why no pods can be built.
    pub fn unbuildable(&self) -> Option<&Diagnostic> {
        self.diagnostics
            .iter()
            .find(|diagnostic| diagnostic.severity == Severity::Unbuildable)
    }

    /// The replicas of a role, by its spelling in status.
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

    /// Whether a trainer's failure is retried even under `Never`, as the author's own `restartScope: Job` says.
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
        for part in [
            subdomain,
            Some(&self.namespace),
            Some("svc"),
            self.cluster_domain.as_deref(),
        ]
        .iter()
        .flatten()
        {
            host.extend([".", part]);
        }
        host
    }

    /// The same, as short as it can be within the job's namespace.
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
