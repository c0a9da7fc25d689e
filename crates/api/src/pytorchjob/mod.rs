//! PyTorchJob, and what it adds to the shared engine.

pub mod v1;

use crate::job::SharedSpec;
use crate::{Faults, Framework, Job, Kind, Profile, ReplicaSet, RestartPolicy, Role, WorkerRule, text};
use serde_json::{Value, json};
use v1::ElasticPolicy;

pub(crate) static PROFILE: Profile = Profile {
    kind: "PyTorchJob",
    plural: "pytorchjobs",
    versions: &["v1"],
    framework: "pytorch",
    controller: "pytorchjob-controller",
    replicas_field: "pytorchReplicaSpecs",
    roles: &[Role::Master, Role::Worker],
    allows_helpers: false,
    container: "pytorch",
    port_name: "pytorchjob-port",
    port: 23456,
    restart_policy: RestartPolicy::OnFailure,
    success_policy: None,
    shares_environment: true,
    scalable: true,
};

#[derive(Debug)]
struct PyTorch {
    nproc_per_node: Option<String>,
    elastic: Option<ElasticPolicy>,
}

pub(crate) fn split(spec: v1::PyTorchJobSpec) -> (SharedSpec, Box<dyn Framework>) {
    let v1::PyTorchJobSpec { run_policy, flat, scheduler_name, success_policy, .. } = spec;
    let nproc_per_node = spec.nproc_per_node.filter(|nproc| !nproc.is_empty());
    let replica_specs = spec.pytorch_replica_specs;
    let shared = SharedSpec { replica_specs, run_policy, flat, scheduler_name, success_policy };
    (shared, Box::new(PyTorch { nproc_per_node, elastic: spec.elastic_policy }))
}

/// As in Kubeflow, a replica's own Service is named without its namespace.
fn first_host(job: &Job, set: &ReplicaSet) -> String {
    if job.policy.has_one_service() { job.host(set, 0) } else { job.replica_name(set, 0) }
}

impl ElasticPolicy {
    fn bounds(&self, workers: &ReplicaSet) -> (i64, i64) {
        let or_workers = |bound: Option<i32>| bound.map_or(workers.count.into(), i64::from);
        (or_workers(self.min_replicas.or(self.max_replicas)), or_workers(self.max_replicas.or(self.min_replicas)))
    }

    fn environment(&self, job: &Job, workers: &ReplicaSet) -> impl Iterator<Item = (&'static str, String)> {
        let host = self.rdzv_host.clone().unwrap_or_else(|| first_host(job, workers));
        let (min, max) = self.bounds(workers);
        let settings: Vec<_> = self.rdzv_conf.iter().map(|entry| format!("{}={}", entry.key, entry.value)).collect();
        let variables = [
            ("PET_RDZV_ENDPOINT", Some(format!("{host}:{}", self.rdzv_port.unwrap_or(workers.port.into())))),
            ("PET_RDZV_BACKEND", Some(self.rdzv_backend.clone().unwrap_or_else(|| "c10d".into()))),
            ("PET_NNODES", Some(format!("{min}:{max}"))),
            ("PET_MAX_RESTARTS", self.max_restarts.map(|count| count.to_string())),
            ("PET_RDZV_ID", self.rdzv_id.clone()),
            ("PET_RDZV_CONF", (!settings.is_empty()).then(|| settings.join(","))),
            // torchrun reads this as an integer, and stops at the empty string that Kubeflow sets.
            ("PET_STANDALONE", (self.standalone == Some(true)).then(|| "1".into())),
        ];
        variables.into_iter().filter_map(|(name, value)| Some((name, value?)))
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        let path = |field: &str| format!("spec.elasticPolicy.{field}");
        let Some(workers) = job.set(&Role::Worker) else {
            return faults.unbuildable("spec.elasticPolicy", "needs a Worker role; add one, or remove the policy");
        };
        for (field, value, least) in [
            ("minReplicas", self.min_replicas, 1),
            ("maxReplicas", self.max_replicas, self.min_replicas.unwrap_or(1).max(1)),
            ("maxRestarts", self.max_restarts, 0),
            ("nProcPerNode", self.n_proc_per_node, 1),
            ("rdzvPort", self.rdzv_port, 1),
        ] {
            if let Some(value) = value.filter(|value| *value < least) {
                faults.refuse(path(field), format!("is {value}; write {least} or more"));
            }
        }
        let (min, max) = self.bounds(workers);
        if min <= max && !(min..=max).contains(&job.total_replicas().into()) {
            let message =
                format!("the job has {} replicas, but torchrun trains with {min} to {max}", job.total_replicas());
            faults.warn(job.path(workers) + ".replicas", message);
        }
        if !self.metrics.is_empty() && workers.key != Role::Worker.as_str() {
            faults.refuse(job.path(workers), "an autoscaler finds only the exact key Worker; write that");
        }
    }
}

impl Framework for PyTorch {
    fn environment(&self, job: &Job, set: &ReplicaSet, index: u32) -> Vec<(&'static str, String)> {
        let mut variables = vec![("PYTHONUNBUFFERED", "1".to_owned())];
        if let Some(master) = job.chief() {
            let processes = self.nproc_per_node.as_ref().and_then(|nproc| nproc.parse::<u32>().ok()).unwrap_or(1);
            let rank = index + u32::from(set.role != Role::Master);
            variables.extend(["MASTER_PORT", "PET_MASTER_PORT"].map(|name| (name, master.port.to_string())));
            variables.extend(["MASTER_ADDR", "PET_MASTER_ADDR"].map(|name| (name, first_host(job, master))));
            variables.push(("WORLD_SIZE", (u64::from(job.total_replicas()) * u64::from(processes)).to_string()));
            variables.extend(["RANK", "PET_NODE_RANK"].map(|name| (name, rank.to_string())));
        }
        let deprecated = self.elastic.as_ref().and_then(|elastic| Some(elastic.n_proc_per_node?.to_string()));
        variables.push(("PET_NPROC_PER_NODE", self.nproc_per_node.clone().or(deprecated).unwrap_or("auto".into())));
        match self.elastic.as_ref().zip(job.set(&Role::Worker)) {
            Some((elastic, workers)) => variables.extend(elastic.environment(job, workers)),
            None => variables.push(("PET_NNODES", job.total_replicas().to_string())),
        }
        variables
    }

    fn worker_rule(&self) -> WorkerRule {
        if self.elastic.is_some() { WorkerRule::Any } else { WorkerRule::All }
    }

    fn autoscaler(&self, job: &Job) -> Option<Value> {
        let elastic = self.elastic.as_ref().filter(|elastic| !elastic.metrics.is_empty())?;
        let (min, max) = elastic.bounds(job.set(&Role::Worker)?);
        let target = json!({"apiVersion": Kind::API_VERSION, "kind": PROFILE.kind, "name": job.name});
        Some(json!({"scaleTargetRef": target, "minReplicas": min, "maxReplicas": max, "metrics": elastic.metrics}))
    }

    fn validate(&self, job: &Job, faults: &mut Faults) {
        for set in job.sets.iter().filter(|set| set.count == 0) {
            faults.refuse(job.path(set) + ".replicas", "must be at least 1; remove the role if it is not wanted");
        }
        if let Some(nproc) = &self.nproc_per_node
            && !["auto", "cpu", "gpu", "xpu"].contains(&nproc.as_str())
            && !nproc.parse::<u32>().is_ok_and(|count| count > 0)
        {
            let message = format!("is {}; torchrun expects a number above 0, auto, cpu or gpu", text::quoted(nproc));
            faults.warn("spec.nprocPerNode", message);
        }
        let Some(elastic) = &self.elastic else { return };
        elastic.validate(job, faults);
        let deprecated = "spec.elasticPolicy.nProcPerNode";
        match (elastic.n_proc_per_node, &self.nproc_per_node) {
            (Some(count), Some(_)) => {
                faults.refuse(deprecated, format!("is {count}, but spec.nprocPerNode is set too; keep only the latter"))
            }
            (Some(_), None) => faults.warn(deprecated, "is deprecated; write spec.nprocPerNode"),
            (None, _) => {}
        }
    }
}
