//! PaddleJob.

pub mod v1;

use crate::model::environment::texts;
use crate::model::framework;
use crate::{
    Coupling, Diagnostics, Framework, Job, Kind, PodProfile, Profile, RestartPolicy, Role, RoleProfile, RunPolicy,
    ScriptProfile, VariableValue, spec::openapi,
};
use serde::Deserialize;

pub(crate) static PROFILE: Profile = Profile {
    kind: "PaddleJob",
    plural: "paddlejobs",
    versions: &["v1"],
    api_version: Kind::API_VERSION,
    is_opt_in: true,
    framework: "paddle",
    controller: "paddlejob-controller",
    replicas_field: "paddleReplicaSpecs",
    roles: &[
        RoleProfile {
            is_single: false,
            ..RoleProfile::chief("Master")
        },
        RoleProfile::worker("Worker"),
    ],
    allows_helpers: false,
    kai_roles: None,
    container: "paddle",
    port_name: "master",
    port: 36543,
    restart_policy: RestartPolicy::OnFailure,
    success_policy: None,
    shares_environment: true,
    scalable: true,
    autoscaled: false,
    implies_run_policy: false,
    pods: PodProfile::PLAIN,
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile {
        launcher: &["python", "-m", "paddle.distributed.launch"],
        ..ScriptProfile::PLAIN
    },
    spec_schema: openapi::structural::<v1::PaddleJobSpec>,
    read_framework: framework::read::<Paddle>,
};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Paddle {
    elastic_policy: Option<v1::ElasticPolicy>,
}

/// Whether this replica serves the rendezvous.
fn is_lead(job: &Job, role: &Role, index: u32) -> bool {
    index == 0 && job.deciding_role().is_some_and(|lead| lead.name == role.name)
}

impl Framework for Paddle {
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)> {
        let lead = job.deciding_role().unwrap_or(role);
        // Paddle's launcher serves the rendezvous only if it is given its own address.
        let host = if is_lead(job, role, index) {
            "$(POD_IP_DUMMY)".into()
        } else {
            job.short_host(lead, 0)
        };
        let mut variables = vec![
            ("PADDLE_JOB_ID", job.name.clone()),
            ("PADDLE_NNODES", job.total_replicas().to_string()),
            ("PADDLE_MASTER", format!("{host}:{}", lead.port)),
        ];
        if job.chief().is_some() {
            let name = if role.profile.is_chief {
                "PADDLE_SERVER_NUM"
            } else {
                "PADDLE_TRAINER_NUM"
            };
            variables.push((name, "1".into()));
        }
        let own_address =
            is_lead(job, role, index).then_some(("POD_IP_DUMMY", VariableValue::PodField("status.podIP")));
        own_address.into_iter().chain(texts(variables)).collect()
    }

    /// Masters are parameter servers. A job without a Master uses collective training.
    fn coupling(&self, job: &Job) -> Coupling {
        if job.chief().is_some() {
            Coupling::Independent
        } else {
            Coupling::Coupled
        }
    }

    fn validate(&self, _: &Job, diagnostics: &mut Diagnostics) {
        if self.elastic_policy.is_some() {
            diagnostics.warn(
                "spec.elasticPolicy",
                "has no effect in a PaddleJob, as under Kubeflow; remove it",
            );
        }
    }
}
