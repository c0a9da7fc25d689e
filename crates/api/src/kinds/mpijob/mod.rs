//! MPIJob. Its workers idle, and its launcher starts the ranks in them: in `v1` by exec, and in `v2beta1` over ssh.

mod checks;
mod command;
mod convert;
mod environment;
mod files;
mod pod;
pub mod v1;
pub mod v2beta1;

use crate::json::{entries, items};
use crate::model::environment::texts;
use crate::spec::choices::chosen;
use crate::{
    Agent, CleanPodPolicy, Coupling, Diagnostic, Diagnostics, ExecAccount, Framework, Job, Kind, Outline, PodProfile,
    Profile, RestartPolicy, Role, RoleProfile, RunPolicy, ScriptProfile, ServiceMode, VariableValue,
    spec::{self, openapi},
};
use command::Command;
use serde::Deserialize;
use serde_json::Value;
use std::collections::BTreeMap;
use v2beta1::{Implementation, LauncherCreationPolicy};

const LAUNCHER: RoleProfile = RoleProfile {
    is_required: true,
    is_indexed: false,
    awaits_workers: true,
    ..RoleProfile::chief("Launcher")
};
const WORKER: RoleProfile = RoleProfile {
    is_worker: true,
    is_host: true,
    default_count: 0,
    ..RoleProfile::server("Worker")
};
const PODS: PodProfile = PodProfile {
    has_free_container_name: true,
    has_files: true,
    ..PodProfile::PLAIN
};
const REPLICAS_FIELD: &str = "mpiReplicaSpecs";
/// The default `backoffLimit` of a batch/v1 Job, because Kubeflow runs a v2beta1 launcher as such a Job.
const V2BETA1_RETRIES: i32 = 6;

const BASE: Profile = Profile {
    kind: "MPIJob",
    plural: "mpijobs",
    versions: &["v1"],
    api_version: Kind::API_VERSION,
    is_opt_in: true,
    framework: "mpi",
    controller: "mpijob-controller",
    replicas_field: REPLICAS_FIELD,
    roles: &[LAUNCHER, WORKER],
    allows_helpers: false,
    kai_roles: Some(&["Launcher", "Worker"]),
    container: "mpi",
    port_name: "",
    port: 0,
    restart_policy: RestartPolicy::Never,
    success_policy: None,
    shares_environment: false,
    scalable: true,
    autoscaled: false,
    implies_run_policy: true,
    pods: PodProfile {
        // The launcher reaches its workers through the API server.
        needs_services: false,
        uses_exec: true,
        ..PODS
    },
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile {
        first_role: Some(LAUNCHER.name),
        processes_field: Some("slotsPerWorker"),
        has_numeric_processes: true,
        ..ScriptProfile::PLAIN
    },
    spec_schema: openapi::structural::<v1::MPIJobSpec>,
    read_framework: |spec| Mpi::read(RemoteShell::Exec, spec),
};

pub(crate) static V1: Profile = BASE;

pub(crate) static V2BETA1: Profile = Profile {
    versions: &["v2beta1"],
    api_version: "kubeflow.org/v2beta1",
    controller: "mpi-operator",
    roles: &[
        RoleProfile {
            retries_by_default: true,
            was_batch_job: true,
            ..LAUNCHER
        },
        WORKER,
    ],
    pods: PodProfile { uses_ssh: true, ..PODS },
    manager: "kubeflow.org/mpi-operator",
    spec_schema: openapi::structural::<v2beta1::MPIJobSpec>,
    read_framework: |spec| Mpi::read(RemoteShell::Ssh, spec),
    ..BASE
};

/// How the launcher starts programs in the workers' pods.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RemoteShell {
    /// The launcher goes through the API server, as `kubectl exec` does.
    Exec,
    Ssh,
}

/// The fields of both versions.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Fields {
    slots_per_worker: Option<i32>,
    main_container: Option<String>,
    mpi_implementation: Option<Implementation>,
    ssh_auth_mount_path: Option<String>,
    run_launcher_as_worker: Option<bool>,
    launcher_creation_policy: Option<LauncherCreationPolicy>,
}

/// An MPIJob's settings. They include facts about the launcher's template, because the planner sees no templates.
#[derive(Debug)]
struct Mpi {
    shell: RemoteShell,
    fields: Fields,
    launcher_has_gpu: bool,
    command: Command,
    /// Whether the launcher's template names a ServiceAccount, or turns off `automountServiceAccountToken`.
    chooses_account: bool,
}

impl Mpi {
    fn read(shell: RemoteShell, spec: &Value) -> Result<Box<dyn Framework>, Diagnostic> {
        let mut roles = entries(&spec[REPLICAS_FIELD]);
        let launcher = roles.find(|(key, _)| key.eq_ignore_ascii_case(LAUNCHER.name));
        let pod = launcher.map_or(&Value::Null, |(_, role)| &role["template"]["spec"]);
        let containers = items(&pod["containers"]);
        let mut limits = containers
            .iter()
            .filter_map(|container| container["resources"]["limits"].as_object())
            .flatten();
        let names_account = |field: &str| pod[field].as_str().is_some_and(|name| !name.is_empty());
        Ok(Box::new(Self {
            shell,
            fields: spec::decode("spec", spec)?,
            launcher_has_gpu: limits.any(|(resource, amount)| resource.contains("gpu") && is_positive(amount)),
            command: Command::read(containers),
            chooses_account: names_account("serviceAccountName")
                || names_account("serviceAccount")
                || pod["automountServiceAccountToken"] == false,
        }))
    }

    fn slots(&self) -> i32 {
        self.fields.slots_per_worker.unwrap_or(1)
    }

    fn implementation(&self) -> Implementation {
        chosen(&self.fields.mpi_implementation).unwrap_or(Implementation::OpenMPI)
    }

    fn launcher_runs_ranks(&self) -> bool {
        match self.shell {
            RemoteShell::Exec => self.launcher_has_gpu,
            RemoteShell::Ssh => self.fields.run_launcher_as_worker == Some(true),
        }
    }

    /// The workers' container in which ranks are started by exec.
    fn exec_container<'a>(&'a self, workers: &'a Role) -> &'a str {
        let written = self.fields.main_container.as_deref();
        written.filter(|name| !name.is_empty()).unwrap_or(&workers.main)
    }
}

fn is_positive(amount: &Value) -> bool {
    crate::Quantity::from_json(amount).is_ok_and(|amount| amount > crate::Quantity::default())
}

impl Framework for Mpi {
    fn environment(&self, job: &Job, role: &Role, _: u32) -> Vec<(&'static str, VariableValue)> {
        texts(environment::of(self, job, role))
    }

    /// mpirun exits when it loses a worker.
    fn coupling(&self, _: &Job) -> Coupling {
        if self.command.is_elastic {
            Coupling::Independent
        } else {
            Coupling::Coupled
        }
    }

    fn fewest_trainers(&self, job: &Outline) -> u32 {
        let least = job.policy.scheduling().min_available;
        match least {
            Some(pods) if job.coupling != Coupling::Coupled => pods.max(2).unsigned_abs().min(job.trainer_count()),
            _ => job.trainer_count(),
        }
    }

    fn is_overridable(&self, _: &Job, _: &str) -> bool {
        true
    }

    fn tolerates_failed_workers(&self) -> bool {
        self.command.is_elastic
    }

    fn is_resizable(&self, role: &Role) -> bool {
        role.profile.is_worker
    }

    fn imply_policy(&self, policy: &mut RunPolicy) {
        // Workers never exit by themselves.
        policy.clean_pod_policy.get_or_insert(CleanPodPolicy::Running);
        if self.shell == RemoteShell::Ssh {
            policy.backoff_limit.get_or_insert(V2BETA1_RETRIES);
            // Users' scripts rely on the host names that one Service per job gives.
            policy.services = Some(ServiceMode::PerJob);
        }
    }

    fn customize_pod(&self, job: &Job, role: &Role, index: u32, secret: &str, pod: &mut Value) {
        pod::customize(self, job, role, index, secret, pod);
    }

    fn files(&self, job: &Outline, running: &[u32]) -> BTreeMap<&'static str, String> {
        files::of(self, job, running)
    }

    fn exec_account(&self, job: &Outline) -> Option<ExecAccount> {
        // Other pods may share an account that the template names, so the exec rights go to a separate account.
        let suffix = if self.chooses_account { "exec" } else { "launcher" };
        // An image that delivers kubectl also watches the workers, and uses the pod's own ServiceAccount to do so.
        let lists_pods = matches!(*job.agent, Agent::Kubectl { .. });
        (self.shell == RemoteShell::Exec).then(|| ExecAccount {
            name: format!("{}-{suffix}", job.name),
            // A pod that ran as a new account would lack the pull secrets of the namespace's default account.
            needs_token: self.chooses_account || !lists_pods,
            lists_pods,
        })
    }

    fn creates_chief_late(&self) -> bool {
        self.fields.launcher_creation_policy == Some(LauncherCreationPolicy::WaitForWorkersReady)
    }

    fn rewrite_for_other_version(&self, job: &Job, spec: &mut Value) -> Vec<Diagnostic> {
        convert::rewrite(self, job, spec)
    }

    fn validate(&self, job: &Job, diagnostics: &mut Diagnostics) {
        checks::check(self, job, diagnostics);
    }
}
