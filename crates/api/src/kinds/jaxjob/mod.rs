//! JAXJob.

pub mod v1;

use crate::model::environment::texts;
use crate::model::framework;
use crate::{
    Coupling, Framework, Job, Kind, PodProfile, Profile, RestartPolicy, Role, RoleProfile, RunPolicy, ScriptProfile,
    VariableValue, spec::openapi,
};
use serde::Deserialize;

pub(crate) static PROFILE: Profile = Profile {
    kind: "JAXJob",
    plural: "jaxjobs",
    versions: &["v1"],
    api_version: Kind::API_VERSION,
    is_opt_in: true,
    framework: "jax",
    controller: "jaxjob-controller",
    replicas_field: "jaxReplicaSpecs",
    roles: &[RoleProfile::worker("Worker")],
    allows_helpers: false,
    kai_roles: Some(&["Worker"]),
    container: "jax",
    port_name: "jaxjob-port",
    port: 6666,
    restart_policy: RestartPolicy::Never,
    success_policy: None,
    shares_environment: true,
    scalable: true,
    autoscaled: false,
    implies_run_policy: false,
    pods: PodProfile::PLAIN,
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile::PLAIN,
    spec_schema: openapi::structural::<v1::JAXJobSpec>,
    read_framework: framework::read::<Jax>,
};

#[derive(Debug, Deserialize)]
struct Jax {}

impl Framework for Jax {
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)> {
        let workers = job.workers().unwrap_or(role);
        texts([
            ("COORDINATOR_PORT", workers.port.to_string()),
            ("COORDINATOR_ADDRESS", job.short_host(workers, 0)),
            ("NUM_PROCESSES", workers.count.to_string()),
            ("PROCESS_ID", index.to_string()),
        ])
    }

    fn coupling(&self, _: &Job) -> Coupling {
        Coupling::Coupled
    }
}
