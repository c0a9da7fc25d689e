//! The commands and their flags.

mod values;

pub use values::{Axis, Volume, kind};

use crate::code::Filters;
use crate::facts::usage::Grouping;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::{num::NonZeroU32, path::PathBuf, time::Duration};
use tfjob_api::Kind;
use values::{
    Words, axis, command, count, duration, gpus, label, memory, quantity, sample_time, since, size, time_limit,
    variable, volume,
};

const EXIT_CODES: &str = "Exit codes: 0 the job succeeded, 1 it failed, 2 the command could not be carried out, \
    3 the timeout passed, 4 the job was deleted, 130 interrupted";

/// Run, follow and diagnose training jobs. A JOB is NAME, or KIND/NAME where two kinds have that name.
#[derive(Parser)]
#[command(name = "kubectl-train", bin_name = "kubectl train", version)]
pub struct Cli {
    #[command(flatten)]
    pub connection: Connection,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Cluster")]
pub struct Connection {
    /// The namespace [default: the context's]
    #[arg(long, short, global = true, value_name = "NAME")]
    pub namespace: Option<String>,
    /// A context in the kubeconfig
    #[arg(long, global = true, value_name = "NAME")]
    pub context: Option<String>,
    /// A kubeconfig file [default: KUBECONFIG, then ~/.kube/config, then the pod's account]
    #[arg(long, global = true, value_name = "FILE")]
    pub kubeconfig: Option<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Run a script, a folder or a manifest, and follow it to its end
    #[command(after_help = EXIT_CODES)]
    Run(Run),
    /// Copy what a script has written to a folder on this machine
    Pull(Pull),
    /// List the volume claims that hold scripts' outputs
    Outputs,
    /// Open a shell, or run a command, in a running job's pod
    Shell(Shell),
    /// List jobs of every kind
    #[command(visible_alias = "ls")]
    List(List),
    /// Show who holds GPUs now, and how many GPU-hours the stored jobs have used
    Usage(Usage),
    /// Open a web page with the jobs, their curves and logs, and the cluster's use
    Ui(Ui),
    /// Print a job's logs
    Logs(Logs),
    /// Explain why a job failed or waits, and what to try next
    Why(Why),
    /// Show where each rank of a job is, to find one that hangs or is slow
    Stacks(Stacks),
    /// Wait until jobs end
    #[command(after_help = EXIT_CODES)]
    Wait(Wait),
    /// Make a new job from an old one, with changes
    #[command(after_help = EXIT_CODES)]
    Rerun(Rerun),
    /// Stop a job's pods, and keep the job
    Suspend { job: String },
    /// Start a suspended job again
    Resume { job: String },
    /// Delete jobs, with their pods and saved logs. Outputs that have not been pulled are kept
    Delete(Delete),
    /// Take over the running jobs of mpi-operator, without restarting them. For admins, once
    TakeOver(TakeOver),
    #[command(hide = true)]
    OidcToken,
    #[command(hide = true)]
    Complete { words: Vec<String> },
}

#[derive(Args)]
pub struct Run {
    /// A script or a folder, to ship and run
    #[arg(required_unless_present = "filename", requires = "image")]
    pub script: Option<PathBuf>,
    /// A manifest with one job, or - for standard input
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["script", "kind"])]
    pub filename: Option<PathBuf>,
    /// The kind of job: pytorch, tensorflow, jax and so on
    #[arg(long, value_parser = kind, default_value = Kind::FOR_SCRIPTS.profile().framework)]
    pub kind: Kind,
    #[command(flatten)]
    pub submission: Submission,
}

#[derive(Args)]
pub struct Rerun {
    pub job: String,
    /// A script or a folder to ship, in place of the old job's code
    #[arg(long, value_name = "DIR")]
    pub code: Option<PathBuf>,
    #[command(flatten)]
    pub submission: Submission,
}

#[derive(Args)]
pub struct Submission {
    /// The new job's name [default: a generated one]
    #[arg(long)]
    pub name: Option<String>,
    /// Return as soon as the job is submitted
    #[arg(long, short)]
    pub detach: bool,
    /// Print the manifest, and submit nothing
    #[arg(long)]
    pub dry_run: bool,
    /// The form of that manifest [default: yaml]
    #[arg(long, short, value_name = "FORMAT", requires = "dry_run")]
    pub output: Option<Format>,
    /// Submit a job for each value, or each combination if repeated. A value replaces {NAME} after -- or in -e, or is
    /// else added as --NAME=VALUE
    #[arg(long, value_name = "NAME=VALUE,VALUE", value_parser = axis, allow_hyphen_values = true)]
    pub sweep: Vec<Axis>,
    #[command(flatten)]
    pub script: ScriptFlags,
    #[command(flatten)]
    pub changes: Changes,
}

/// The flags that only a job with shipped code can use.
#[derive(Args, Default)]
#[command(next_help_heading = "The code and its outputs")]
pub struct ScriptFlags {
    /// The file to run, within the folder [default: train.py, main.py, or its only Python file]
    #[arg(long, value_name = "FILE")]
    pub entry: Option<PathBuf>,
    /// The whole command, such as 'python -m pkg.train' or 'accelerate launch train.py'
    #[arg(long, value_parser = command, conflicts_with = "entry")]
    pub command: Option<Words>,
    /// Packages to install with pip before the program starts
    #[arg(long, value_name = "FILE")]
    pub requirements: Option<PathBuf>,
    #[command(flatten)]
    pub filters: Filters,
    /// The size of the volume for the working folder [default: 20Gi]
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub outputs_size: Option<String>,
    /// Its StorageClass [default: the cluster's default]
    #[arg(long, value_name = "NAME")]
    pub outputs_class: Option<String>,
    /// Use no volume, and lose what the program writes in its working folder
    #[arg(long, conflicts_with_all = ["outputs_size", "outputs_class"])]
    pub no_outputs: bool,
}

impl ScriptFlags {
    pub fn changes_program(&self) -> bool {
        self.entry.is_some() || self.command.is_some() || self.requirements.is_some()
    }

    pub fn has_filters(&self) -> bool {
        !self.filters.exclude.is_empty() || !self.filters.include.is_empty()
    }

    pub fn changes_outputs(&self) -> bool {
        self.outputs_size.is_some() || self.outputs_class.is_some() || self.no_outputs
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "The job")]
pub struct Changes {
    /// The image, which must have the framework
    #[arg(long)]
    pub image: Option<String>,
    /// How many pods train [default for a script: 1]
    #[arg(long, value_name = "COUNT", value_parser = count)]
    pub workers: Option<NonZeroU32>,
    /// GPUs for each pod
    #[arg(long, value_name = "COUNT", value_parser = gpus)]
    pub gpus: Option<u32>,
    /// The name of the GPU resource [default: the job's, else nvidia.com/gpu]
    #[arg(long, value_name = "NAME", requires = "gpus")]
    pub gpu_resource: Option<String>,
    /// Processes in each pod, under torchrun [default: one for each GPU, else 1]
    #[arg(long, value_name = "COUNT", value_parser = count)]
    pub processes: Option<NonZeroU32>,
    /// CPUs to reserve for each pod, such as 4 or 500m
    #[arg(long, value_name = "QUANTITY", value_parser = quantity)]
    pub cpu: Option<String>,
    /// Memory to reserve for each pod, and its limit, such as 16Gi
    #[arg(long, value_name = "QUANTITY", value_parser = memory)]
    pub memory: Option<String>,
    /// Local disk to reserve for each pod, and its limit, such as 50Gi
    #[arg(long, value_name = "SIZE", value_parser = size)]
    pub disk: Option<String>,
    /// A label that the nodes must have. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = label, value_delimiter = ',')]
    pub node_selector: Vec<(String, String)>,
    /// An environment variable; NAME alone takes its value from your shell. May be repeated
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// A file of NAME=VALUE lines, which are passed through a Secret. May be repeated
    #[arg(long, value_name = "FILE")]
    pub env_file: Vec<PathBuf>,
    /// A Secret whose keys become variables. May be repeated
    #[arg(long, value_name = "NAME")]
    pub secret: Vec<String>,
    /// A PersistentVolumeClaim, or a folder of one, to mount. May be repeated
    #[arg(long, value_name = "CLAIM[/FOLDER]:/PATH[:ro]", value_parser = volume)]
    pub volume: Vec<Volume>,
    /// A Kueue queue
    #[arg(long, value_name = "NAME")]
    pub queue: Option<String>,
    /// How many failures are retried [default for a script: 3]
    #[arg(long, value_name = "COUNT")]
    pub retries: Option<u32>,
    /// Treat the job as hung after this long with no output, such as 20m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub stall_timeout: Option<Duration>,
    /// Fail the job once it has run for this long, such as 12h
    #[arg(long, value_name = "TIME", value_parser = time_limit)]
    pub time_limit: Option<Duration>,
    /// How long the program has to stop after SIGTERM, such as 5m [default for a script: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub grace: Option<Duration>,
    /// A label for the job. May be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = label, value_delimiter = ',')]
    pub label: Vec<(String, String)>,
    /// Keep the program from reporting its progress
    #[arg(long)]
    pub no_progress: bool,
    /// Run the program without a supervisor, so that each restart gets new pods and no stack can be taken
    #[arg(long)]
    pub no_supervisor: bool,
    /// The program's arguments, in place of any that the job had
    #[arg(last = true)]
    pub args: Vec<String>,
}

#[derive(Args, Default)]
pub struct JobScope {
    /// In every namespace
    #[arg(long, short = 'A')]
    pub all_namespaces: bool,
    /// Only jobs with these labels
    #[arg(long, short = 'l')]
    pub selector: Option<String>,
}

#[derive(Args)]
pub struct List {
    #[command(flatten)]
    pub jobs: JobScope,
    /// Leave out the jobs that ended longer ago than this, such as 12h or 7d
    #[arg(long, value_name = "TIME", value_parser = since)]
    pub since: Option<Duration>,
    /// Show the last value of a metric, such as loss. May be repeated
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    pub metric: Vec<String>,
    /// Sort by a metric, or by name, state, user, progress, age, duration or gpu-hours. With a - before it, the highest is first
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    pub sort: Option<String>,
    /// Print the jobs as JSON or YAML, in place of the table
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Args)]
pub struct Usage {
    #[command(flatten)]
    pub jobs: JobScope,
    /// What each row stands for
    #[arg(long, default_value = "user")]
    pub by: Grouping,
    /// Print the sums as data
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Args)]
pub struct TakeOver {
    #[command(flatten)]
    pub jobs: JobScope,
}

#[derive(Args)]
pub struct Ui {
    /// Begin with the jobs of every namespace
    #[arg(long, short = 'A')]
    pub all_namespaces: bool,
    /// The port on 127.0.0.1 [default: any free one]
    #[arg(long)]
    pub port: Option<u16>,
    /// Only print the page's address
    #[arg(long)]
    pub no_browser: bool,
}

#[derive(Args, Default)]
pub struct Logs {
    pub job: String,
    /// Keep printing new lines, through restarts, until the job ends
    #[arg(long, short)]
    pub follow: bool,
    /// Every replica, and not just the one that decides the outcome. With --attempt, the lines after the cause too
    #[arg(long, conflicts_with_all = ["role", "index"])]
    pub all: bool,
    /// The replicas of this role
    #[arg(long)]
    pub role: Option<String>,
    /// The replica with this index [default role: the workers]
    #[arg(long)]
    pub index: Option<u32>,
    /// Another container than the main one
    #[arg(long, short, value_name = "NAME")]
    pub container: Option<String>,
    /// Start this many lines from the end
    #[arg(long, value_name = "COUNT")]
    pub tail: Option<u32>,
    /// Print the saved logs of this attempt's faults; the first attempt is 0
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["follow", "role", "index", "container", "tail"])]
    pub attempt: Option<u32>,
}

#[derive(Args)]
pub struct Why {
    pub job: String,
    /// Print the job's status instead
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Args)]
pub struct Stacks {
    pub job: String,
    /// Watch the ranks for this long, such as 30s, and name any that the others wait for
    #[arg(long, value_name = "TIME", value_parser = sample_time)]
    pub sample: Option<Duration>,
    /// Print the stacks that were saved when this attempt hung; the first attempt is 0
    #[arg(long, value_name = "NUMBER", conflicts_with = "sample")]
    pub attempt: Option<u32>,
    /// Print every group's whole stack, and not only the odd ones'
    #[arg(long, conflicts_with = "sample")]
    pub all: bool,
    /// Print the whole result as data
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Args)]
pub struct Jobs {
    #[arg(required_unless_present = "selector", value_name = "JOB")]
    pub names: Vec<String>,
    /// Every job with these labels
    #[arg(long, short = 'l', conflicts_with = "names", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    pub selector: Option<String>,
}

#[derive(Args)]
pub struct Delete {
    #[command(flatten)]
    pub jobs: Jobs,
    /// Delete their outputs too, pulled or not. It also takes a job that is gone, or the name of a claim
    #[arg(long)]
    pub outputs: bool,
}

#[derive(Args)]
pub struct Pull {
    /// A job, even one that has been deleted, or the name of its claim
    pub job: String,
    /// Where to put the files [default: ./JOB]
    #[arg(value_name = "DIR")]
    pub folder: Option<PathBuf>,
    /// Replace files in DIR that differ
    #[arg(long)]
    pub force: bool,
}

#[derive(Args)]
pub struct Shell {
    pub job: String,
    /// The replica's role [default: that of rank 0, or with --index the workers]
    #[arg(long)]
    pub role: Option<String>,
    /// The replica's index
    #[arg(long)]
    pub index: Option<u32>,
    /// A command to run, in place of a shell
    #[arg(trailing_var_arg = true)]
    pub command: Vec<String>,
}

#[derive(Args)]
pub struct Wait {
    #[command(flatten)]
    pub jobs: Jobs,
    /// Give up after this long, such as 90s or 2h30m [default: never]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Yaml,
}

impl Connection {
    /// The flags that give kubectl, or this program, the same cluster.
    pub fn arguments(&self) -> Vec<String> {
        let kubeconfig = self
            .kubeconfig
            .iter()
            .map(|path| format!("--kubeconfig={}", path.display()));
        kubeconfig
            .chain(self.context.iter().map(|name| format!("--context={name}")))
            .collect()
    }
}
