//! What torchrun, Accelerate and Lightning need beyond Kubeflow's variables, so that a job's pods form one group.

use super::PyTorch;
use crate::spec::template::command_line;
use crate::{Diagnostics, Job, PodTemplate, Role};

const SHUTDOWN_TIMEOUT: &str = "TORCH_ELASTIC_SHUTDOWN_TIMEOUT";
const UNSHARED_STORE: &str = "TORCH_DISABLE_SHARE_RDZV_TCP_STORE";
const ACCELERATE_ON_CPU: &str = "ACCELERATE_USE_CPU";
const TORCHRUNS: [&str; 4] = [
    "torchrun",
    "torch.distributed.run",
    "torch.distributed.launch",
    "torchelastic.distributed.launch",
];

/// The words in the command line of a role's main container, including the words inside a shell script.
struct Command<'a>(Vec<&'a str>);

impl<'a> Command<'a> {
    fn of(job: &'a Job, role: &'a Role) -> Self {
        let is_separator = |c: char| c.is_whitespace() || "=;&|()\"'\\".contains(c);
        let words = command_line(job.main_container(role)).flat_map(|text| text.split(is_separator));
        Self(words.filter(|word| !word.is_empty()).collect())
    }

    fn runs(&self, programs: &[&str]) -> bool {
        self.0.iter().any(|word| programs.contains(&file_name(word)))
    }

    /// The flag `name` and the words after it. These launchers treat a dash and an underscore alike.
    fn flag(&self, name: &str) -> Option<&[&'a str]> {
        let position = self.0.iter().position(|word| word.replace('_', "-") == name)?;
        Some(&self.0[position..])
    }

    fn tells_torchrun_to_stay_in_pod(&self) -> bool {
        let has_one_node = matches!(self.flag("--nnodes"), Some([_, "1" | "1:1", ..]));
        self.runs(&TORCHRUNS) && (has_one_node || self.flag("--standalone").is_some())
    }

    fn runs_accelerate_launch(&self) -> bool {
        self.runs(&["accelerate.commands.launch", "accelerate-launch"])
            || (self.runs(&["accelerate"]) && self.0.contains(&"launch"))
    }

    fn runs_deepspeeds_launcher(&self) -> bool {
        self.0.first().is_some_and(|first| file_name(first) == "deepspeed")
    }

    fn is_plain_python(&self) -> bool {
        self.0
            .first()
            .is_some_and(|first| file_name(first).starts_with("python"))
            && !self.runs(&TORCHRUNS)
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Whether the job has only workers, and their template tells torchrun that each pod is a group of its own.
pub(super) fn is_standalone(job: &Job, role: &Role) -> bool {
    let has_one_node = job
        .own_variable(role, "PET_NNODES")
        .is_some_and(|variable| variable["value"] == "1");
    job.has_v2_defaults
        && job.chief().is_none()
        && (has_one_node || Command::of(job, role).tells_torchrun_to_stay_in_pod())
}

pub(super) fn variables(pytorch: &PyTorch, job: &Job, role: &Role, index: u32) -> Vec<(&'static str, String)> {
    let mut variables = Vec::new();
    let grace = job.template(role).spec()["terminationGracePeriodSeconds"].as_i64();
    // Unless it is told otherwise, torchrun waits only as long as Kubernetes does by default.
    if let Some(seconds) = grace.filter(|seconds| *seconds > PodTemplate::DEFAULT_GRACE_SECONDS.into()) {
        variables.push((SHUTDOWN_TIMEOUT, seconds.to_string()));
    }
    // In an older job, a new pod with the variables below would wait for a group that its peers never join.
    if !job.has_v2_defaults {
        return variables;
    }
    if pytorch.elastic.is_some() {
        // Otherwise a worker that joins late waits in vain for the address of torchrun's shared store.
        variables.push((UNSHARED_STORE, "1".into()));
    } else if job.total_replicas() == 1 || is_standalone(job, role) {
        return variables;
    } else if job.chief().is_some() {
        // Lightning reads this in place of RANK.
        variables.push(("NODE_RANK", (index + u32::from(!role.profile.is_chief)).to_string()));
        // Accelerate needs LOCAL_RANK to join a group, but Lightning then starts no process for a second GPU.
        let processes = pytorch.nproc_per_node().and_then(|count| count.parse::<u32>().ok());
        if processes.unwrap_or(1) == 1
            && job
                .template(role)
                .accelerators(&role.main)
                .is_some_and(|count| count <= 1)
        {
            variables.push(("LOCAL_RANK", "0".into()));
        }
    } else {
        variables.extend([
            ("PET_MASTER_ADDR", job.short_host(role, 0)),
            ("PET_MASTER_PORT", role.port.to_string()),
            ("PET_NODE_RANK", index.to_string()),
        ]);
    }
    if !job.template(role).may_use_accelerators() {
        // Accelerate forms a group of CPUs only if it is told to, even under torchrun.
        variables.push((ACCELERATE_ON_CPU, "true".into()));
    }
    variables
}

pub(super) fn is_overridable(pytorch: &PyTorch, job: &Job, variable: &str) -> bool {
    match variable {
        SHUTDOWN_TIMEOUT | UNSHARED_STORE | ACCELERATE_ON_CPU | "NODE_RANK" | "LOCAL_RANK" => true,
        "PET_MASTER_ADDR" | "PET_MASTER_PORT" | "PET_NODE_RANK" | "PET_NNODES" => {
            job.has_v2_defaults && job.chief().is_none() && pytorch.elastic.is_none()
        }
        _ => false,
    }
}

/// These are only warnings, because a script or a file in the image may do what the manifest does not show.
pub(super) fn warn_of_separate_copies(job: &Job, diagnostics: &mut Diagnostics) {
    if job.total_replicas() < 2 {
        return;
    }
    let first = job
        .trainer_roles()
        .find_map(|role| Some((role, why_separate(job, role)?)));
    if let Some((role, why)) = first {
        diagnostics.warn(job.path(role) + ".template.spec.containers", why);
    }
}

fn why_separate(job: &Job, role: &Role) -> Option<&'static str> {
    let command = Command::of(job, role);
    let has_master = job.chief().is_some();
    if command.runs_accelerate_launch() {
        matches!(command.flag("--num-machines"), None | Some([_, "1", ..])).then_some(
            "`accelerate launch` has no --num_machines above 1, so each pod trains a copy of its own, unless a config file says otherwise; run the script with torchrun",
        )
    } else if command.runs_deepspeeds_launcher() {
        command.flag("--no-ssh").is_none().then_some(
            "DeepSpeed's launcher does not find the other pods, so each trains a copy of its own; run the script with torchrun",
        )
    } else if command.tells_torchrun_to_stay_in_pod() {
        has_master.then_some(
            "torchrun is told that there is one node, so the pods form no group; remove --standalone and --nnodes",
        )
    } else if !command.is_plain_python() {
        None
    } else if !has_master {
        job.own_variable(role, "RANK").is_none().then_some(
            "with no Master, plain python gets no RANK, so each pod works alone; to train as one group, run the script with torchrun, or add a Master",
        )
    } else {
        (job.template(role).accelerators(&role.main) > Some(1)).then_some(
            "plain python is one process for several GPUs, so under Accelerate or Hugging Face's Trainer each pod trains a copy of its own; run such a script with torchrun",
        )
    }
}
