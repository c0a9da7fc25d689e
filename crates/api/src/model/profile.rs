//! The fixed data of a kind: its names, its defaults and its roles.

use crate::{Diagnostic, Framework, RestartPolicy, RunPolicy, SuccessPolicy};
use serde_json::Value;

#[derive(Debug)]
pub struct Profile {
    pub kind: &'static str,
    pub plural: &'static str,
    /// The served API versions. The first is stored.
    pub versions: &'static [&'static str],
    /// The group, and the version that is stored.
    pub api_version: &'static str,
    /// Whether the kind is off unless an admin enables it. An upgrade must not take over another operator's CRD.
    pub is_opt_in: bool,
    /// The `framework` label of metrics.
    pub framework: &'static str,
    /// The operator-name label, and the source of events.
    pub controller: &'static str,
    /// The field of the spec that maps roles to replicas.
    pub replicas_field: &'static str,
    /// The kind's roles, in the order in which their pods are created.
    pub roles: &'static [RoleProfile],
    /// Whether a role that the kind does not list runs as a helper.
    pub allows_helpers: bool,
    /// The role keys that KAI needs in order to count the job's pods. None if KAI does not know the kind.
    pub kai_roles: Option<&'static [&'static str]>,
    /// The name of the main container, whose exit is the replica's result. See [`Profile::main_container`].
    pub container: &'static str,
    /// The name of the port on which peers reach a pod. It is empty for a kind whose pods get no port.
    pub port_name: &'static str,
    pub port: u16,
    pub restart_policy: RestartPolicy,
    /// The success policy that is stored in a new job that sets none.
    pub success_policy: Option<SuccessPolicy>,
    /// Whether the framework's variables are set in every container, and not only in the main one.
    pub shares_environment: bool,
    /// Whether the kind has a scale subresource, over its workers.
    pub scalable: bool,
    /// Whether its jobs may get an autoscaler.
    pub autoscaled: bool,
    /// Whether a job's shape may imply a `restartScope` or `services` other than the usual one.
    pub implies_run_policy: bool,
    pub pods: PodProfile,
    /// The `managedBy` value of Kubeflow's operator for this kind. This operator treats the value as its own.
    pub manager: &'static str,
    pub script: ScriptProfile,
    pub(crate) spec_schema: fn() -> Value,
    /// Reads the fields of a spec that only this kind has.
    pub(crate) read_framework: fn(&Value) -> Result<Box<dyn Framework>, Diagnostic>,
}

/// What a kind's pods need, and which other objects a job gets for them.
#[derive(Clone, Copy, Debug)]
pub struct PodProfile {
    /// Whether the main container may have any name. If not, it must have the name in [`Profile::container`].
    pub has_free_container_name: bool,
    /// Whether pods reach each other by name, and so need Services even if the job asks for none.
    pub needs_services: bool,
    /// Whether a job gets a ConfigMap with [`Framework::files`].
    pub has_files: bool,
    /// Whether a job gets an account that may exec into its workers.
    pub uses_exec: bool,
    /// Whether a job gets an ssh key.
    pub uses_ssh: bool,
}

impl PodProfile {
    pub(crate) const PLAIN: Self = Self {
        has_free_container_name: false,
        needs_services: true,
        has_files: false,
        uses_exec: false,
        uses_ssh: false,
    };
}

/// How a job of this kind is made from a Python script.
#[derive(Clone, Copy, Debug)]
pub struct ScriptProfile {
    /// The command that comes before the script. In a kind whose workers idle, it is the command of each rank.
    pub launcher: &'static [&'static str],
    /// Whether the launcher reads `$$` in the script's arguments as `$`.
    pub expands_dollars: bool,
    /// The role of the first pod, if it is not a worker.
    pub first_role: Option<&'static str>,
    /// The field of the spec that says how many processes a pod runs.
    pub processes_field: Option<&'static str>,
    /// Whether `processes_field` is a number rather than a string.
    pub(crate) has_numeric_processes: bool,
}

impl ScriptProfile {
    /// A value for `processes_field`.
    pub fn processes(&self, count: u32) -> Value {
        if self.has_numeric_processes {
            count.into()
        } else {
            count.to_string().into()
        }
    }

    pub(crate) const PLAIN: Self = Self {
        launcher: &["python"],
        expands_dollars: false,
        first_role: None,
        processes_field: None,
        has_numeric_processes: false,
    };
}

/// The properties of a role. The engine looks at these, and never at the role's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RoleProfile {
    /// The spelling used in status.
    pub name: &'static str,
    /// Whether this role's success is the job's success.
    pub is_chief: bool,
    /// Whether this is the role that scales, and that decides the success of a job with no chief.
    pub is_worker: bool,
    /// Whether the other replicas depend on this role to make progress.
    pub is_trainer: bool,
    /// Whether this role serves the other replicas, and never exits by itself.
    pub is_server: bool,
    /// Whether the kind does not list this role. The job continues if a helper fails.
    pub is_helper: bool,
    /// Whether a job may have only one replica of this role.
    pub is_single: bool,
    /// Whether every job must have this role.
    pub is_required: bool,
    /// The init container in which this role's pods wait until the chief's name resolves.
    pub awaits_chief_in: Option<&'static str>,
    /// Whether this role's program starts only once the workers are ready.
    pub awaits_workers: bool,
    /// Whether this role's pods idle, while the chief starts programs in them.
    pub is_host: bool,
    /// Whether the names of this role's pods end in an index.
    pub is_indexed: bool,
    /// The number of replicas if the spec does not set one.
    pub default_count: u32,
    /// Whether this role's restart policy defaults to OnFailure, whatever the kind's default is.
    pub retries_by_default: bool,
    /// Whether Kubeflow's operator runs this role as a batch/v1 Job. A job that it started does not own that pod.
    pub was_batch_job: bool,
}

impl RoleProfile {
    /// The profile of any role that a kind does not list.
    pub(crate) const HELPER: Self = Self {
        is_server: true,
        is_helper: true,
        ..Self::independent("")
    };

    /// A role that must not fail, but that nothing depends on.
    pub(crate) const fn independent(name: &'static str) -> Self {
        Self {
            name,
            is_chief: false,
            is_worker: false,
            is_trainer: false,
            is_server: false,
            is_helper: false,
            is_single: false,
            is_required: false,
            awaits_chief_in: None,
            awaits_workers: false,
            is_host: false,
            is_indexed: true,
            default_count: 1,
            retries_by_default: false,
            was_batch_job: false,
        }
    }

    pub(crate) const fn chief(name: &'static str) -> Self {
        Self {
            is_chief: true,
            is_trainer: true,
            is_single: true,
            ..Self::independent(name)
        }
    }

    pub(crate) const fn worker(name: &'static str) -> Self {
        Self {
            is_worker: true,
            is_trainer: true,
            ..Self::independent(name)
        }
    }

    pub(crate) const fn server(name: &'static str) -> Self {
        Self {
            is_server: true,
            is_trainer: true,
            ..Self::independent(name)
        }
    }
}

impl Profile {
    /// Whether the kind's workers idle, while its chief starts programs in them.
    pub fn has_hosts(&self) -> bool {
        self.roles.iter().any(|role| role.is_host)
    }

    /// The role that a key names, in any letter case.
    pub fn role(&self, key: &str) -> Option<&'static RoleProfile> {
        Some(&self.roles[self.position_of(key)?])
    }

    /// The index, among the kind's roles, of the role that a key names.
    pub(crate) fn position_of(&self, key: &str) -> Option<usize> {
        self.roles.iter().position(|role| role.name.eq_ignore_ascii_case(key))
    }

    /// The name of the main container among `containers`. A kind that allows any name takes the `preferred` container,
    /// or else the first.
    pub fn main_container<'a>(&self, containers: &'a [Value], preferred: Option<&str>) -> &'a str {
        let named = containers
            .iter()
            .find(|container| preferred.is_some_and(|name| container["name"] == name));
        match named.or(containers.first()).and_then(|main| main["name"].as_str()) {
            Some(name) if self.pods.has_free_container_name => name,
            _ => self.container,
        }
    }

    pub(crate) fn default_restart_policy(&self, role: &RoleProfile) -> RestartPolicy {
        if role.retries_by_default {
            RestartPolicy::OnFailure
        } else {
            self.restart_policy.clone()
        }
    }

    /// Whether a `managedBy` value means this operator.
    pub(crate) fn is_own_manager(&self, manager: &str) -> bool {
        manager == self.manager || manager == RunPolicy::OPERATOR
    }

    /// The name of the role that scales.
    pub fn worker_role(&self) -> &'static str {
        self.roles
            .iter()
            .find(|role| role.is_worker)
            .map_or("", |role| role.name)
    }
}
