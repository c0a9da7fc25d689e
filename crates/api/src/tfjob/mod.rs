//! TFJob: its two API versions, and what it adds to the shared engine.

mod tf_config;
pub mod v1;
pub mod v1alpha2;

use crate::job::SharedSpec;
use crate::template::items;
use crate::{Faults, Framework, Job, Profile, ReplicaSet, RestartPolicy, Role, SuccessPolicy, WorkerRule};

pub(crate) static PROFILE: Profile = Profile {
    kind: "TFJob",
    plural: "tfjobs",
    versions: &["v1", "v1alpha2"],
    framework: "tensorflow",
    controller: "tfjob-controller",
    replicas_field: "tfReplicaSpecs",
    roles: &Role::KNOWN,
    allows_helpers: true,
    container: "tensorflow",
    port_name: "tfjob-port",
    port: 2222,
    restart_policy: RestartPolicy::Never,
    success_policy: Some(SuccessPolicy::ChiefWorker),
    shares_environment: false,
    scalable: false,
};

/// Linux starts no process with an environment string over 128 KiB, counting its name, `=` and NUL.
const MAX_TF_CONFIG: usize = 128 * 1024 - "TF_CONFIG=\0".len();

#[derive(Debug)]
struct TensorFlow {
    dynamic_workers: bool,
    list_all_roles: bool,
}

pub(crate) fn split(spec: v1::TFJobSpec) -> (SharedSpec, Box<dyn Framework>) {
    let v1::TFJobSpec { tf_replica_specs: replica_specs, run_policy, flat, scheduler_name, success_policy, .. } = spec;
    let framework = TensorFlow {
        dynamic_workers: spec.enable_dynamic_worker == Some(true),
        list_all_roles: spec.list_all_roles == Some(true),
    };
    (SharedSpec { replica_specs, run_policy, flat, scheduler_name, success_policy }, Box::new(framework))
}

impl Framework for TensorFlow {
    fn environment(&self, job: &Job, set: &ReplicaSet, index: u32) -> Vec<(&'static str, String)> {
        Vec::from_iter(self.tf_config(job, set, index).map(|config| ("TF_CONFIG", config)))
    }

    fn worker_rule(&self) -> WorkerRule {
        WorkerRule::First
    }

    fn spares_failed_workers(&self) -> bool {
        self.dynamic_workers
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        let mut largest = 0;
        for set in job.sets.iter().filter(|set| set.count > 0) {
            if set.role == Role::Master {
                faults.warn(job.path(set), "TensorFlow 2's strategies do not accept Master; name the role Chief");
            }
            let Some(config) = self.tf_config(job, set, set.count - 1) else { continue };
            largest = largest.max(config.len());
            let main = set.template.container(PROFILE.container);
            if main.is_some_and(|main| items(&main["env"]).iter().any(|variable| variable["name"] == "TF_CONFIG")) {
                faults.warn(job.path(set) + ".template", "sets TF_CONFIG, which the operator overrides; remove it");
            }
        }
        if largest > MAX_TF_CONFIG {
            let advice = "use fewer replicas, or a shorter job name or namespace";
            let message = format!("TF_CONFIG would take {largest} bytes, and Linux allows {MAX_TF_CONFIG}; {advice}");
            faults.unbuildable(job.sets_path(), message);
        }
    }
}
