//! A fresh control plane with one contender on it.

use crate::contender::{Contender, Driver};
use crate::statistics::Figures;
use crate::tally::Tally;
use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::{Value, json};
use std::time::{Duration, Instant};
use tfjob_api::labels::JOB_NAME;
use tfjob_e2e::shell::{Process, Shell};
use tfjob_e2e::{api::Api, api::path, eventually, in_parallel, jobs};

/// The namespace of the jobs, unless a workload spreads them over teams' namespaces.
pub const NAMESPACE: &str = "default";
/// The name of the first job, which shows that a contender works.
pub const WARM_UP: &str = "warm-up";

pub fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|number| format!("{prefix}-{number}")).collect()
}

/// The path of the collection that an object belongs in.
pub fn collection_of(object: &Value) -> String {
    let plural = object["kind"].as_str().unwrap().to_lowercase() + "s";
    path(object["metadata"]["namespace"].as_str().unwrap(), &plural)
}

pub struct Stage {
    pub shell: Shell,
    pub api: Api,
    /// The namespaces to which a batch's jobs are assigned in turn.
    namespaces: Vec<String>,
    contender: Contender,
    // Fields are dropped in order, so the operator stops before its cluster does.
    operator: Option<Process>,
    _cluster: Process,
}

/// Some jobs, and the pods and Services that must result from them.
pub struct Batch {
    jobs: Vec<Value>,
    pub children: Vec<Value>,
}

impl Stage {
    pub fn new(contender: &Contender) -> Self {
        let (shell, cluster) = Shell::throwaway("bench");
        let api = Api::from_kubeconfig(&shell.state.join("admin.kubeconfig"));
        Self {
            shell,
            api,
            namespaces: vec![NAMESPACE.into()],
            contender: contender.clone(),
            operator: None,
            _cluster: cluster,
        }
    }

    /// Starts the contender, and returns once it has started the warm-up job and stopped sending requests.
    pub fn start(&mut self) {
        self.resume();
        // The API server holds back writes for a CRD's first five seconds.
        std::thread::sleep(Duration::from_secs(5));
        self.submit(&self.batch(&[WARM_UP.into()], "Worker=1"));
        eventually("the contender works", || {
            !self
                .api
                .get(&format!("{}/{WARM_UP}-worker-0", path(NAMESPACE, "pods")))
                .is_null()
        });
        self.await_quiet(Duration::from_secs(1));
    }

    pub fn resume(&mut self) {
        if let Driver::Command(command) = &self.contender.driver {
            self.operator = Some(self.shell.start("operator", "audited", command));
        }
    }

    /// Starts the contender again, with more flags.
    pub fn restart_with(&mut self, flags: &str) {
        self.stop();
        if let Driver::Command(command) = &mut self.contender.driver {
            *command += &format!(" {flags}");
        }
        self.resume();
    }

    pub fn stop(&mut self) {
        self.operator = None;
    }

    /// Gives each team a namespace, for the batches that follow.
    pub fn add_teams(&mut self, count: usize) {
        self.namespaces = names("team", count);
        for name in &self.namespaces {
            self.api
                .write("POST", "/api/v1/namespaces", &json!({"metadata": {"name": name}}));
            let account = format!("{}/default", path(name, "serviceaccounts"));
            eventually("the namespace takes pods", || !self.api.get(&account).is_null());
        }
    }

    /// Whether the benchmark creates the pods itself, with no operator.
    pub fn is_client(&self) -> bool {
        matches!(self.contender.driver, Driver::BareClient | Driver::FairClient)
    }

    pub fn batch(&self, names: &[String], roles: &str) -> Batch {
        self.batch_with(names, roles, self.contender.run_policy)
    }

    pub fn batch_with(&self, names: &[String], roles: &str, run_policy: &str) -> Batch {
        let fields = format!("runPolicy: {{cleanPodPolicy: Running, {run_policy}}}");
        self.batch_of(names.iter().map(|name| jobs::tfjob(name, roles, &fields)).collect())
    }

    pub fn batch_of(&self, mut jobs: Vec<Value>) -> Batch {
        for (job, namespace) in jobs.iter_mut().zip(self.namespaces.iter().cycle()) {
            job["metadata"]["namespace"] = namespace.as_str().into();
        }
        let rendered = self.shell.run_with(
            "tfjob-operator render -o json -",
            &String::from_iter(jobs.iter().map(Value::to_string)),
        );
        let mut children = Vec::from_iter(
            serde_json::Deserializer::from_str(&rendered)
                .into_iter::<Value>()
                .flatten(),
        );
        children
            .iter_mut()
            .for_each(|child| child["metadata"]["ownerReferences"] = Value::Null);
        Batch { jobs, children }
    }

    pub fn submit(&self, batch: &Batch) {
        let create = |object: &Value| self.api.write("POST", &collection_of(object), object);
        match self.contender.driver {
            Driver::BareClient => in_parallel(&batch.children, create),
            Driver::FairClient => {
                in_parallel(&batch.jobs, |job| {
                    create(job);
                    self.write_first_status(job);
                });
                in_parallel(&batch.children, create);
            }
            Driver::Command(_) | Driver::Chart => in_parallel(&batch.jobs, create),
        }
    }

    /// Writes the least that a first status can hold.
    fn write_first_status(&self, job: &Value) {
        let now = Time(Timestamp::now());
        let created = json!({"type": "Created", "status": "True", "lastTransitionTime": now});
        let status = json!({"status": {"conditions": [created], "startTime": now}});
        let name = job["metadata"]["name"].as_str().unwrap();
        self.api
            .write("PATCH", &format!("{}/{name}/status", collection_of(job)), &status);
    }

    /// Submits a batch, and returns the seconds until all its pods and Services exist. `selector` must match them.
    pub fn launch(&self, batch: &Batch, selector: &str) -> f64 {
        let tallies = ["Pod", "Service"].map(|kind| {
            let wanted = batch.children.iter().filter(|child| child["kind"] == kind).count();
            (
                Tally::of_names(&self.api, &format!("{}s", kind.to_lowercase()), selector),
                wanted,
            )
        });
        let start = Instant::now();
        self.submit(batch);
        tallies
            .iter()
            .for_each(|(tally, wanted)| tally.await_count(|count| count >= *wanted));
        start.elapsed().as_secs_f64()
    }

    pub fn launch_one(&self, name: &str, roles: &str) -> f64 {
        self.launch(&self.batch(&[name.into()], roles), &format!("{JOB_NAME}%3D{name}"))
    }

    /// What `pick` takes from each of the contender's entries in the audit log.
    fn audited<T>(&self, pick: impl Fn(Value) -> Option<T>) -> Vec<T> {
        let log = self.shell.read("audit.jsonl");
        let entries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        entries
            .filter(|entry| entry["user"]["username"] == "audited")
            .filter_map(pick)
            .collect()
    }

    /// The contender's requests so far, such as `create pods`, apart from watches and its Lease.
    pub fn requests(&self) -> Vec<String> {
        self.audited(|entry| {
            let verb = entry["verb"].as_str()?;
            let resource = entry["objectRef"]["resource"].as_str().unwrap_or_default();
            (verb != "watch" && resource != "leases").then(|| format!("{verb} {resource}"))
        })
    }

    /// When the API server answered the creation of a job's last pod.
    pub fn last_pod_created(&self, job: &str) -> Timestamp {
        let times = self.audited(|entry| {
            let object = &entry["objectRef"];
            let is_its_pod = object["resource"] == "pods" && object["name"].as_str()?.starts_with(job);
            if !is_its_pod || entry["verb"] != "create" {
                return None;
            }
            entry["stageTimestamp"].as_str()?.parse().ok()
        });
        times.into_iter().max().unwrap()
    }

    pub fn await_quiet(&self, period: Duration) {
        let mut count = self.requests().len();
        eventually("the contender goes quiet", || {
            std::thread::sleep(period);
            let now = self.requests().len();
            std::mem::replace(&mut count, now) == now
        });
    }

    /// The CPU time that each process has used so far.
    pub fn cpu_used(&self) -> Figures {
        let mut used = vec![
            ("API server CPU, s", self.cpu_seconds_of("apiserver")),
            ("etcd CPU, s", self.cpu_seconds_of("etcd")),
            ("controller manager CPU, s", self.cpu_seconds_of("controller-manager")),
        ];
        used.extend(self.cpu_seconds().map(|seconds| ("CPU to launch, s", seconds)));
        used
    }

    /// The CPU time of each process since `cpu_used` returned `before`. A process that started later counts from zero.
    pub fn cpu_used_since(&self, before: &Figures) -> Figures {
        let mut used = self.cpu_used();
        for ((_, now), (_, before)) in used.iter_mut().zip(before) {
            *now -= before;
        }
        used
    }

    fn cpu_seconds_of(&self, process: &str) -> f64 {
        cpu_seconds(self.shell.read(&format!("{process}.pid")).trim().parse().unwrap())
    }

    pub fn cpu_seconds(&self) -> Option<f64> {
        Some(cpu_seconds(self.operator.as_ref()?.child.id()))
    }

    pub fn peak_mib(&self) -> Option<f64> {
        self.operator.as_ref().map(Process::peak_mib)
    }
}

fn cpu_seconds(pid: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
    let ticks = stat.rsplit(") ").next().unwrap().split(' ').skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.
}
