//! A whole job: its outline and its pod templates.

use super::gang;
use crate::json::items;
use crate::spec::choices::chosen;
use crate::spec::{self, Policies};
use crate::{Coupling, Diagnostic, Kind, Outline, PodTemplate, RestartScope, Role, RunPolicy, Settings, Supervision};
use serde_json::Value;
use std::ops::Deref;

/// A decoded job with its templates. Only validation and building pods need these. Other rules take the [`Outline`].
#[derive(Debug)]
pub struct Job {
    pub outline: Outline,
    /// Everything that is wrong with the job's name and spec.
    pub diagnostics: Vec<Diagnostic>,
    /// One template for each of the outline's roles, in the same order.
    templates: Vec<PodTemplate>,
}

impl Deref for Job {
    type Target = Outline;

    fn deref(&self) -> &Outline {
        &self.outline
    }
}

impl Job {
    /// Decodes a spec, but does not validate it. It fails if a value has the wrong type or a required field is missing.
    pub(crate) fn decode(
        kind: Kind,
        namespace: &str,
        name: &str,
        has_v2_defaults: bool,
        spec: &Value,
        settings: &Settings,
    ) -> Result<Self, Diagnostic> {
        let profile = kind.profile();
        let policies: Policies = spec::decode("spec", spec)?;
        let mut policy = policies.run_policy;
        let conflicts = policies.flat.merge_into(&mut policy);
        policy
            .managed_by
            .take_if(|manager| *manager == profile.manager && manager != RunPolicy::OPERATOR);

        let mut replica_specs = Vec::from_iter(spec::replica_specs(spec, profile.replicas_field)?);
        replica_specs.sort_by_key(|(key, _)| profile.position_of(key).unwrap_or(usize::MAX));
        let (roles, templates): (Vec<_>, Vec<_>) = replica_specs
            .into_iter()
            .enumerate()
            .map(|(position, (key, spec))| Role::read(kind, position, key, spec, has_v2_defaults))
            .unzip();

        let scheduler = match policies.scheduler_name {
            Some(name) if !name.as_str().is_empty() => name,
            _ => settings.scheduler_for(templates.iter().map(|template| &template.0)),
        };
        let has_own_group = templates.iter().any(gang::names_own_group);
        let framework = (profile.read_framework)(spec)?;
        framework.imply_policy(&mut policy);
        let outline = Outline {
            kind,
            namespace: namespace.to_owned(),
            name: name.to_owned(),
            roles,
            policy,
            gang: settings
                .gang_schedulers
                .get(&scheduler)
                .copied()
                .filter(|_| !has_own_group),
            scheduler,
            success_policy: chosen(&policies.success_policy),
            framework,
            coupling: Coupling::Independent,
            unbuildable: None,
            name_wait: settings.name_wait.clone(),
            supervision: Supervision::Off,
            reads_logs: settings.reads_logs,
            silence_seconds: settings.silence_seconds,
            kueue_native: settings.kueue_native,
            progress_server: settings.progress_server.clone(),
            agent: settings.agent.clone(),
            cluster_domain: settings.cluster_domain.clone(),
            has_v2_defaults,
        };
        let mut job = Self {
            outline,
            diagnostics: conflicts,
            templates,
        };
        job.outline.coupling = job.read_coupling();
        job.outline.supervision = Supervision::of(&job, settings);
        Ok(job)
    }

    /// The pod template of one of this job's roles.
    pub fn template(&self, role: &Role) -> &PodTemplate {
        &self.templates[role.position]
    }

    /// The role's main container, or null if its template lacks one.
    pub fn main_container(&self, role: &Role) -> &Value {
        self.template(role).container(&role.main).unwrap_or(&Value::Null)
    }

    /// A variable that the template itself sets in that container.
    pub(crate) fn own_variable(&self, role: &Role, name: &str) -> Option<&Value> {
        let variables = items(&self.main_container(role)["env"]);
        variables.iter().find(|variable| variable["name"] == name)
    }

    fn read_coupling(&self) -> Coupling {
        match chosen(&self.policy.restart_scope) {
            Some(RestartScope::Job) => Coupling::Coupled,
            Some(_) => Coupling::Independent,
            // A chief that starts programs in its workers restarts with them under every version of the defaults.
            None if self.chief().is_some_and(|chief| chief.profile.awaits_workers) => self.framework.coupling(self),
            None if self.has_v2_defaults && self.trainer_count() > 1 => self.framework.coupling(self),
            None => Coupling::Independent,
        }
    }
}
