//! PyTorchJob, and what it adds to the shared engine.

mod launchers;
pub mod v1;

use crate::json::entries;
use crate::model::environment::texts;
use crate::model::framework;
use crate::{
    Coupling, Diagnostics, Framework, Job, Kind, Outline, PodProfile, Profile, Quantity, RestartPolicy, Role,
    RoleProfile, RunPolicy, ScriptProfile, VariableValue, WorkerRule,
};
use crate::{spec::openapi, text};
use serde::Deserialize;
use serde_json::{Value, json};
use v1::ElasticPolicy;

pub(crate) static PROFILE: Profile = Profile {
    kind: "PyTorchJob",
    plural: "pytorchjobs",
    versions: &["v1"],
    api_version: Kind::API_VERSION,
    is_opt_in: false,
    framework: "pytorch",
    controller: "pytorchjob-controller",
    replicas_field: "pytorchReplicaSpecs",
    roles: &[
        RoleProfile::chief("Master"),
        RoleProfile {
            awaits_chief_in: Some("init-pytorch"),
            ..RoleProfile::worker("Worker")
        },
    ],
    allows_helpers: false,
    kai_roles: Some(&[]),
    container: "pytorch",
    port_name: "pytorchjob-port",
    port: 23456,
    restart_policy: RestartPolicy::OnFailure,
    success_policy: None,
    shares_environment: true,
    scalable: true,
    autoscaled: true,
    implies_run_policy: false,
    pods: PodProfile::PLAIN,
    manager: RunPolicy::OPERATOR,
    script: ScriptProfile {
        // Without `--`, torchrun reads a script's argument such as `--n` as an abbreviation of one of its own flags.
        launcher: &["torchrun", "--"],
        expands_dollars: true,
        first_role: Some("Master"),
        processes_field: Some("nprocPerNode"),
        has_numeric_processes: false,
    },
    spec_schema: openapi::structural::<v1::PyTorchJobSpec>,
    read_framework: framework::read::<PyTorch>,
};

const PROCESSES: &str = "PET_NPROC_PER_NODE";

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct PyTorch {
    nproc_per_node: Option<String>,
    #[serde(rename = "elasticPolicy")]
    elastic: Option<ElasticPolicy>,
}

impl ElasticPolicy {
    /// The minimum and maximum number of replicas. Both are `present` if the policy sets neither.
    fn bounds(&self, present: u32) -> (i64, i64) {
        let or_present = |bound: Option<i32>| bound.map_or(present.into(), i64::from);
        (
            or_present(self.min_replicas.or(self.max_replicas)),
            or_present(self.max_replicas.or(self.min_replicas)),
        )
    }

    /// torchrun serves the rendezvous only if the endpoint is its own host name, or else if it is told to.
    fn must_be_told_to_host(&self, job: &Job, workers: &Role) -> bool {
        let pod = job.template(workers).spec();
        let has_other_name = job.policy.has_one_service()
            || pod["hostNetwork"] == true
            || pod["hostname"].is_string()
            || pod["hostnameOverride"].is_string();
        has_other_name
            && self.rdzv_host.is_none()
            && self.rdzv_backend.as_deref().is_none_or(|backend| backend == "c10d")
            && self.rdzv_conf.iter().all(|entry| entry.key != "is_host")
    }

    fn environment(
        &self,
        job: &Job,
        workers: &Role,
        is_first_worker: bool,
    ) -> impl Iterator<Item = (&'static str, String)> {
        let host = self.rdzv_host.clone().unwrap_or_else(|| job.short_host(workers, 0));
        let (min, max) = self.bounds(job.total_replicas());
        let mut settings: Vec<_> = self
            .rdzv_conf
            .iter()
            .map(|entry| format!("{}={}", entry.key, entry.value))
            .collect();
        if is_first_worker && self.must_be_told_to_host(job, workers) {
            settings.push("is_host=1".into());
        }
        let variables = [
            (
                "PET_RDZV_ENDPOINT",
                Some(format!("{host}:{}", self.rdzv_port.unwrap_or(workers.port.into()))),
            ),
            (
                "PET_RDZV_BACKEND",
                Some(self.rdzv_backend.clone().unwrap_or_else(|| "c10d".into())),
            ),
            ("PET_NNODES", Some(format!("{min}:{max}"))),
            ("PET_MAX_RESTARTS", self.max_restarts.map(|count| count.to_string())),
            ("PET_RDZV_ID", self.rdzv_id.clone()),
            ("PET_RDZV_CONF", (!settings.is_empty()).then(|| settings.join(","))),
            // torchrun reads this as an integer, and fails on the empty string that Kubeflow sets.
            ("PET_STANDALONE", (self.standalone == Some(true)).then(|| "1".into())),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    fn validate(&self, job: &Job, diagnostics: &mut Diagnostics) {
        let path = |field: &str| format!("spec.elasticPolicy.{field}");
        let Some(workers) = job.workers() else {
            return diagnostics.unbuildable(
                "spec.elasticPolicy",
                "needs a Worker role; add one, or remove the policy",
            );
        };
        for (field, value, least) in [
            ("minReplicas", self.min_replicas, 1),
            ("maxReplicas", self.max_replicas, self.min_replicas.unwrap_or(1).max(1)),
            ("maxRestarts", self.max_restarts, 0),
            ("nProcPerNode", self.n_proc_per_node, 1),
            ("rdzvPort", self.rdzv_port, 1),
        ] {
            if let Some(value) = value.filter(|value| *value < least) {
                diagnostics.refuse(path(field), format!("is {value}; write {least} or more"));
            }
        }
        let (min, max) = self.bounds(job.total_replicas());
        if min <= max && !(min..=max).contains(&job.total_replicas().into()) {
            let message = format!(
                "the job has {} replicas, but torchrun trains with {min} to {max}",
                job.total_replicas()
            );
            diagnostics.warn(job.path(workers) + ".replicas", message);
        }
        for (position, metric) in self.metrics.iter().enumerate() {
            for (source, details) in entries(metric) {
                for field in ["value", "averageValue"] {
                    let path = path(&format!("metrics[{position}].{source}.target.{field}"));
                    if let Some(value) = details["target"].get(field)
                        && let Err(error) = Quantity::from_json(value)
                    {
                        diagnostics.refuse(path, format!("{} {error}", text::shown(value)));
                    }
                }
            }
        }
        if !self.metrics.is_empty() && workers.key != workers.name {
            diagnostics.refuse(
                job.path(workers),
                "an autoscaler finds only the exact key Worker; write that",
            );
        }
    }
}

impl PyTorch {
    fn nproc_per_node(&self) -> Option<&str> {
        self.nproc_per_node.as_deref().filter(|nproc| !nproc.is_empty())
    }

    fn written_processes(&self) -> Option<String> {
        let deprecated = self.elastic.as_ref().and_then(|elastic| elastic.n_proc_per_node);
        self.nproc_per_node()
            .map(str::to_owned)
            .or(deprecated.map(|count| count.to_string()))
    }

    /// The processes per pod. With no GPU, torchrun would start one for each CPU of the node, whatever the CPU limit.
    fn processes(&self, job: &Job, role: &Role) -> String {
        let written = self.written_processes().unwrap_or("auto".into());
        match job.template(role).cpu_limit_without_devices(PROFILE.container) {
            Some(limit) if written == "auto" || written == "cpu" => limit.whole_units().max(1).to_string(),
            _ => written,
        }
    }
}

impl Framework for PyTorch {
    fn environment(&self, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, VariableValue)> {
        let mut variables = vec![("PYTHONUNBUFFERED", "1".to_owned())];
        if let Some(master) = job.chief() {
            let processes = self
                .nproc_per_node()
                .and_then(|nproc| nproc.parse::<u32>().ok())
                .unwrap_or(1);
            let rank = index + u32::from(!role.profile.is_chief);
            variables.extend(["MASTER_PORT", "PET_MASTER_PORT"].map(|name| (name, master.port.to_string())));
            variables.extend(["MASTER_ADDR", "PET_MASTER_ADDR"].map(|name| (name, job.short_host(master, 0))));
            variables.push((
                "WORLD_SIZE",
                (u64::from(job.total_replicas()) * u64::from(processes)).to_string(),
            ));
            variables.extend(["RANK", "PET_NODE_RANK"].map(|name| (name, rank.to_string())));
        }
        variables.push((PROCESSES, self.processes(job, role)));
        match self.elastic.as_ref().zip(job.workers()) {
            Some((elastic, workers)) => {
                variables.extend(elastic.environment(job, workers, role.profile.is_worker && index == 0))
            }
            None if launchers::is_standalone(job, role) => {}
            None => variables.push(("PET_NNODES", job.total_replicas().to_string())),
        }
        variables.extend(launchers::variables(self, job, role, index));
        texts(variables)
    }

    fn coupling(&self, job: &Job) -> Coupling {
        match (&self.elastic, job.chief()) {
            (Some(_), _) => Coupling::Independent,
            (None, Some(_)) => Coupling::Coupled,
            (None, None) if job.trainer_roles().all(|role| launchers::is_standalone(job, role)) => {
                Coupling::Independent
            }
            (None, None) => Coupling::Unknown,
        }
    }

    fn fewest_trainers(&self, job: &Outline) -> u32 {
        let all = job.trainer_count();
        let least = self
            .elastic
            .as_ref()
            .and_then(|elastic| u32::try_from(elastic.bounds(all).0).ok());
        least.map_or(all, |least| least.min(all))
    }

    fn worker_rule(&self) -> WorkerRule {
        if self.elastic.is_some() {
            WorkerRule::Any
        } else {
            WorkerRule::All
        }
    }

    fn is_overridable(&self, job: &Job, variable: &str) -> bool {
        (variable == PROCESSES && self.written_processes().is_none()) || launchers::is_overridable(self, job, variable)
    }

    fn is_resizable(&self, role: &Role) -> bool {
        self.elastic.is_some() && role.profile.is_worker
    }

    fn autoscaler(&self, job: &Outline) -> Option<Value> {
        let elastic = self.elastic.as_ref().filter(|elastic| !elastic.metrics.is_empty())?;
        let (min, max) = elastic.bounds(job.workers()?.count);
        let target = json!({"apiVersion": Kind::API_VERSION, "kind": PROFILE.kind, "name": job.name});
        Some(json!({"scaleTargetRef": target, "minReplicas": min, "maxReplicas": max, "metrics": elastic.metrics}))
    }

    fn validate(&self, job: &Job, diagnostics: &mut Diagnostics) {
        for role in job.roles.iter().filter(|role| role.count == 0) {
            diagnostics.refuse(
                job.path(role) + ".replicas",
                "must be at least 1; remove the role if it is not wanted",
            );
        }
        if let Some(nproc) = self.nproc_per_node()
            && !["auto", "cpu", "gpu", "xpu"].contains(&nproc)
            && !nproc.parse::<u32>().is_ok_and(|count| count > 0)
        {
            let message = format!(
                "is {}; torchrun expects a number above 0, auto, cpu or gpu",
                text::quoted(nproc)
            );
            diagnostics.warn("spec.nprocPerNode", message);
        }
        launchers::warn_of_separate_copies(job, diagnostics);
        let Some(elastic) = &self.elastic else { return };
        elastic.validate(job, diagnostics);
        let deprecated = "spec.elasticPolicy.nProcPerNode";
        match (elastic.n_proc_per_node, self.nproc_per_node()) {
            (Some(count), Some(_)) => diagnostics.refuse(
                deprecated,
                format!("is {count}, but spec.nprocPerNode is set too; keep only the latter"),
            ),
            (Some(_), None) => diagnostics.warn(deprecated, "is deprecated; write spec.nprocPerNode"),
            (None, _) => {}
        }
    }
}
