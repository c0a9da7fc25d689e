//! The replicas of one role of a job.

use crate::spec::choices::chosen;
use crate::spec::template::items;
use crate::{Kind, PodTemplate, Quantity, ReplicaSpec, RestartPolicy, RoleProfile, text};
use std::{collections::BTreeMap, sync::OnceLock};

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
    pub template: PodTemplate,
    /// The name of the main container.
    pub main: String,
    /// The port on which peers reach these replicas.
    pub port: u16,
    template_hash: OnceLock<String>,
    demand_hash: OnceLock<String>,
    requests: OnceLock<BTreeMap<String, Quantity>>,
}

impl Role {
    pub(super) fn new(kind: Kind, key: String, spec: ReplicaSpec, has_current_defaults: bool) -> Self {
        let profile = kind.profile();
        let template = spec.template.unwrap_or_default();
        let ports = template
            .container(profile.container)
            .map_or(&[][..], |main| items(&main["ports"]));
        let declared = ports.iter().find(|port| port["name"] == profile.port_name);
        let declared = declared.and_then(|port| u16::try_from(port["containerPort"].as_u64()?).ok());
        let known = profile.role(&key);
        let preferred = template.metadata()["annotations"][crate::labels::DEFAULT_CONTAINER].as_str();
        let main = profile.main_container(template.containers(), preferred.filter(|_| has_current_defaults));
        let role = known.unwrap_or(&RoleProfile::HELPER);
        Self {
            name: known.map_or(key.as_str(), |role| role.name).to_owned(),
            profile: role,

            label: key.to_ascii_lowercase(),
            key,
            count: spec
                .replicas
                .map_or(role.default_count, |count| count.max(0).unsigned_abs()),
            restart_policy: chosen(&spec.restart_policy).unwrap_or_else(|| profile.default_restart_policy(role)),
            main: text::head(main, 256),
            port: declared.unwrap_or(profile.port),
            template,
            template_hash: OnceLock::new(),
            demand_hash: OnceLock::new(),
            requests: OnceLock::new(),
        }
    }

    /// What the scheduler reserves for one pod.
    pub fn requests(&self) -> &BTreeMap<String, Quantity> {
        self.requests.get_or_init(|| self.template.requests())
    }

    /// Changes when what one pod asks of a queue does: its resources, or where it may run.
    pub fn demand_hash(&self) -> &str {
        self.demand_hash.get_or_init(|| crate::digest(&self.template.demand()))
    }

    /// Tells whether a pod was made from this template.
    pub fn template_hash(&self) -> &str {
        self.template_hash.get_or_init(|| crate::digest(&self.template.0))
    }
}
