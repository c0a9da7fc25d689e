//! XGBoostJob.

pub mod v1;

use crate::model::environment::texts;
use crate::model::framework;
use crate::{
    Coupling, Framework, Job, Kind, PodProfile, Profile, RestartPolicy, Role, RoleProfile, RunPolicy, ScriptProfile,
    VariableValue, spec::openapi,
};
use serde::Deserialize;

pub(crate) static PROFILE: Profile = Profile {
    kind: "XGBoostJob",
    plural: "xgboostjobs",
    versions: &["v1"],
    api_version: Kind::API_VERSION,
    is_opt_in: true,
    framework: "xgboost",
    controller: "xgboostjob-controller",
    replicas_field: "xgbReplicaSpecs",
    roles: &[
        RoleProfile {
            is_required: true,
            ..RoleProfile::chief("Master")
        },
        RoleProfile {
            awaits_chief_in: Some("init-xgboost"),
            ..RoleProfile::worker("Worker")
        },
    ],
    allows_helpers: false,
    kai_roles: Some(&["Master", "Worker"]),
    container: "xgboost",
    port_name: "xgboostjob-port",
    port: 9999,
    restart_policy: RestartPolicy::Never,
    success_policy: None,
    shares_environment: true,
    scalable: false,
    autoscaled: false,
    implies_run_policy: false,
    pods: PodProfile::PLAIN,
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile {
        first_role: Some("Master"),
        ..ScriptProfile::PLAIN
    },
    spec_schema: openapi::structural::<v1::XGBoostJobSpec>,
    read_framework: framework::read::<XGBoost>,
};

#[derive(Debug, Deserialize)]
struct XGBoost {}

impl Framework for XGBoost {
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)> {
        let master = job.chief().unwrap_or(role);
        let rank = if role.profile.is_chief {
            index
        } else {
            master.count + index
        };
        let mut variables = vec![
            ("MASTER_PORT", master.port.to_string()),
            ("MASTER_ADDR", job.short_host(master, 0)),
            ("WORLD_SIZE", job.total_replicas().to_string()),
            ("RANK", rank.to_string()),
        ];
        // These two are for LightGBM, which runs as an XGBoostJob too.
        if let Some(workers) = job.workers().filter(|workers| workers.count > 0) {
            let hosts = Vec::from_iter((0..workers.count).map(|index| job.short_host(workers, index)));
            variables.push(("WORKER_PORT", workers.port.to_string()));
            variables.push(("WORKER_ADDRS", hosts.join(",")));
        }
        texts(variables)
    }

    fn coupling(&self, _: &Job) -> Coupling {
        Coupling::Coupled
    }
}
