//! TFJob, and what it adds to the shared engine.

mod tf_config;
pub mod v1;

use crate::model::environment::texts;
use crate::model::framework;
use crate::spec::openapi;
use crate::{
    Coupling, Diagnostics, Framework, Job, Kind, Outline, PodProfile, Profile, RestartPolicy, Role, RoleProfile,
    RunPolicy, ScriptProfile, SuccessPolicy, VariableValue, WorkerRule,
};
use serde::Deserialize;

pub(crate) static PROFILE: Profile = Profile {
    kind: "TFJob",
    plural: "tfjobs",
    versions: &["v1", "v1alpha2"],
    api_version: Kind::API_VERSION,
    is_opt_in: false,
    framework: "tensorflow",
    controller: "tfjob-controller",
    replicas_field: "tfReplicaSpecs",
    roles: &[
        RoleProfile::chief("Chief"),
        RoleProfile::chief("Master"),
        RoleProfile::server("PS"),
        RoleProfile::worker("Worker"),
        RoleProfile::independent("Evaluator"),
    ],
    allows_helpers: true,
    kai_roles: Some(&[]),
    container: "tensorflow",
    port_name: "tfjob-port",
    port: 2222,
    restart_policy: RestartPolicy::Never,
    success_policy: Some(SuccessPolicy::ChiefWorker),
    shares_environment: false,
    scalable: false,
    autoscaled: false,
    implies_run_policy: false,
    pods: PodProfile::PLAIN,
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile::PLAIN,
    spec_schema: openapi::structural::<v1::TFJobSpec>,
    read_framework: framework::read::<TensorFlow>,
};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct TensorFlow {
    enable_dynamic_worker: Option<bool>,
    list_all_roles: Option<bool>,
}

impl TensorFlow {
    fn has_dynamic_workers(&self) -> bool {
        self.enable_dynamic_worker == Some(true)
    }
}

impl Framework for TensorFlow {
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)> {
        texts(self.tf_config(job, role, index).map(|config| ("TF_CONFIG", config)))
    }

    fn coupling(&self, job: &Job) -> Coupling {
        if self.has_dynamic_workers() || job.trainer_roles().any(|role| role.profile.is_server) {
            Coupling::Independent
        } else {
            Coupling::Unknown
        }
    }

    fn fewest_trainers(&self, job: &Outline) -> u32 {
        let dynamic = job.workers().filter(|_| self.has_dynamic_workers());
        job.trainer_count() - dynamic.map_or(0, |workers| workers.count.saturating_sub(1))
    }

    fn worker_rule(&self) -> WorkerRule {
        WorkerRule::First
    }

    fn tolerates_failed_workers(&self) -> bool {
        self.has_dynamic_workers()
    }

    fn is_resizable(&self, role: &Role) -> bool {
        self.has_dynamic_workers() && role.profile.is_worker
    }

    fn validate(&self, job: &Job, diagnostics: &mut Diagnostics) {
        if let Some(master) = job.role("Master").filter(|master| master.count > 0) {
            diagnostics.warn(
                job.path(master),
                "TensorFlow 2's strategies do not accept Master; name the role Chief",
            );
        }
    }
}
