//! The replicas of one role of a job.

use crate::json::items;
use crate::spec::choices::chosen;
use crate::spec::template::TemplateSummary;
use crate::{Kind, PodTemplate, ReplicaSpec, RestartPolicy, RoleProfile, text};

/// The replicas of one role.
#[derive(Debug)]
pub struct Role {
    /// The role as status spells it.
    pub name: String,
    pub profile: &'static RoleProfile,
    /// The role as the spec spells it.
    pub key: String,
    /// The role in lower case, as in names and labels.
    pub label: String,
    pub count: u32,
    pub restart_policy: RestartPolicy,
    pub template_summary: TemplateSummary,
    /// The name of the main container.
    pub main: String,
    /// The port on which peers reach these replicas.
    pub port: u16,
    /// The role's index among the job's roles.
    pub(super) position: usize,
}

impl Role {
    /// Splits a role's spec into its template and the rest.
    pub(super) fn read(
        kind: Kind,
        position: usize,
        key: String,
        spec: ReplicaSpec,
        has_v2_defaults: bool,
    ) -> (Self, PodTemplate) {
        let profile = kind.profile();
        let template = spec.template.unwrap_or_default();
        let ports = template
            .container(profile.container)
            .map_or(&[][..], |main| items(&main["ports"]));
        let declared = ports.iter().find(|port| port["name"] == profile.port_name);
        let declared = declared.and_then(|port| u16::try_from(port["containerPort"].as_u64()?).ok());
        let known = profile.role(&key);
        let preferred = template.metadata()["annotations"][crate::labels::DEFAULT_CONTAINER].as_str();
        let main = profile.main_container(template.containers(), preferred.filter(|_| has_v2_defaults));
        let role_profile = known.unwrap_or(&RoleProfile::HELPER);
        let role = Self {
            name: known.map_or(key.as_str(), |known| known.name).to_owned(),
            profile: role_profile,

            label: key.to_ascii_lowercase(),
            key,
            count: spec
                .replicas
                .map_or(role_profile.default_count, |count| count.max(0).unsigned_abs()),
            restart_policy: chosen(&spec.restart_policy)
                .unwrap_or_else(|| profile.default_restart_policy(role_profile)),
            main: text::head(main, 256),
            port: declared.unwrap_or(profile.port),
            template_summary: template.summary(),
            position,
        };
        (role, template)
    }
}
