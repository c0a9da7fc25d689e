//! The commands and their flags.

use clap::{Args, Parser, Subcommand, ValueEnum};
use jiff::SignedDuration;
use std::{num::NonZeroU32, path::PathBuf, time::Duration};
use tfjob_api::{Kind, Quantity};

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

#[derive(Args, Default)]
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
    /// List jobs of every kind
    #[command(visible_alias = "ls")]
    List(List),
    /// Print a job's logs
    Logs(Logs),
    /// Explain why a job failed or waits, and what to try next
    Why(Why),
    /// Wait until a job ends
    #[command(after_help = EXIT_CODES)]
    Wait(Wait),
    /// Make a new job from an old one, with changes
    #[command(after_help = EXIT_CODES)]
    Rerun(Rerun),
    /// Stop a job's pods, and keep the job
    Suspend { job: String },
    /// Start a suspended job again
    Resume { job: String },
    /// Delete jobs, with their pods and evidence
    Delete {
        #[arg(required = true, value_name = "JOB")]
        jobs: Vec<String>,
    },
    #[command(hide = true)]
    Complete { words: Vec<String> },
}

#[derive(Args)]
pub struct Run {
    /// A script, or a small folder, to ship and run
    #[arg(required_unless_present = "filename", requires = "image")]
    pub script: Option<PathBuf>,
    /// A manifest with one job, or - for standard input
    #[arg(long, short, value_name = "FILE", conflicts_with_all = ["script", "entry", "kind"])]
    pub filename: Option<PathBuf>,
    /// The file to run, within the folder [default: train.py, main.py, or its only Python file]
    #[arg(long, value_name = "FILE")]
    pub entry: Option<PathBuf>,
    /// The kind of job: pytorch, tensorflow, jax and so on
    #[arg(long, value_parser = kind, default_value = Kind::FOR_SCRIPTS.profile().framework)]
    pub kind: Kind,
    #[command(flatten)]
    pub submission: Submission,
}

#[derive(Args)]
pub struct Rerun {
    pub job: String,
    #[command(flatten)]
    pub submission: Submission,
}

#[derive(Args)]
pub struct Submission {
    /// The new job's name [default: made up]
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
    #[command(flatten)]
    pub changes: Changes,
}

#[derive(Args, Default)]
#[command(next_help_heading = "The job")]
pub struct Changes {
    /// The image, which must have the framework
    #[arg(long)]
    pub image: Option<String>,
    /// How many pods train [default for a script: 1]
    #[arg(long, value_name = "COUNT")]
    pub workers: Option<NonZeroU32>,
    /// GPUs for each pod
    #[arg(long, value_name = "COUNT")]
    pub gpus: Option<u32>,
    /// The resource that a GPU is [default: the job's, else nvidia.com/gpu]
    #[arg(long, value_name = "NAME", requires = "gpus")]
    pub gpu_resource: Option<String>,
    /// Processes in each pod, under torchrun [default: one for each GPU, else 1]
    #[arg(long, value_name = "COUNT")]
    pub processes: Option<NonZeroU32>,
    /// CPUs to reserve for each pod, such as 4 or 500m
    #[arg(long, value_name = "QUANTITY", value_parser = quantity)]
    pub cpu: Option<String>,
    /// Memory to reserve for each pod, and its limit, such as 16Gi
    #[arg(long, value_name = "QUANTITY", value_parser = quantity)]
    pub memory: Option<String>,
    /// A variable; NAME alone takes its value from here. May be repeated
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = variable)]
    pub env: Vec<(String, String)>,
    /// A Secret whose keys become variables. May be repeated
    #[arg(long, value_name = "NAME")]
    pub secret: Vec<String>,
    /// A PersistentVolumeClaim to mount. May be repeated
    #[arg(long, value_name = "CLAIM:/PATH[:ro]", value_parser = volume)]
    pub volume: Vec<Volume>,
    /// A Kueue queue
    #[arg(long, value_name = "NAME")]
    pub queue: Option<String>,
    /// How many failures are retried [default for a script: 3]
    #[arg(long, value_name = "COUNT")]
    pub retries: Option<u32>,
    /// Treat the job as hung after this long with no log line, such as 20m
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub stall_timeout: Option<Duration>,
    /// The program's arguments
    #[arg(last = true)]
    pub args: Vec<String>,
}

#[derive(Clone)]
pub struct Volume {
    pub claim: String,
    pub path: String,
    pub is_read_only: bool,
}

#[derive(Args, Default)]
pub struct List {
    /// In every namespace
    #[arg(long, short = 'A')]
    pub all_namespaces: bool,
    /// Only jobs with these labels
    #[arg(long, short = 'l')]
    pub selector: Option<String>,
    #[arg(long, short, value_name = "FORMAT")]
    pub output: Option<Format>,
}

#[derive(Args, Default)]
pub struct Logs {
    pub job: String,
    /// Go on through restarts, until the job ends
    #[arg(long, short)]
    pub follow: bool,
    /// Every replica, and not just the one that decides the outcome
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
    /// The kept logs of this attempt's faults; the first is 0
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["follow", "all", "role", "index", "container", "tail"])]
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
pub struct Wait {
    pub job: String,
    /// Give up after this long, such as 90s or 2h30m [default: never]
    #[arg(long, value_name = "TIME", value_parser = duration)]
    pub timeout: Option<Duration>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Json,
    Yaml,
}

/// Parses a kind from a name that kubectl accepts, or from the name of its framework.
pub fn kind(text: &str) -> Result<Kind, String> {
    let name = text.to_lowercase();
    let name = name.trim_end_matches(Kind::GROUP).trim_end_matches('.');
    let named = Kind::all().find(|kind| [kind.profile().plural, kind.profile().framework].contains(&name));
    named.map_or_else(|| name.parse(), Ok)
}

fn duration(text: &str) -> Result<Duration, &'static str> {
    if let Ok(seconds) = text.parse() {
        return Ok(Duration::from_secs(seconds));
    }
    let duration = text
        .parse::<SignedDuration>()
        .ok()
        .and_then(|duration| duration.try_into().ok());
    duration.ok_or("write a time such as 90s, 20m or 2h30m")
}

fn quantity(text: &str) -> Result<String, String> {
    Quantity::from_json(&text.into())
        .map(|_| text.into())
        .map_err(|error| format!("it {error}"))
}

fn variable(text: &str) -> Result<(String, String), String> {
    match text.split_once('=') {
        Some(("", _)) => Err("write NAME=VALUE".into()),
        Some((name, value)) => Ok((name.into(), value.into())),
        None => Ok((
            text.into(),
            std::env::var(text).map_err(|_| format!("{text} is not set here; write {text}=VALUE"))?,
        )),
    }
}

fn volume(text: &str) -> Result<Volume, &'static str> {
    let mount = text.strip_suffix(":ro");
    match mount.unwrap_or(text).split_once(':') {
        Some((claim, path))
            if !claim.is_empty() && !claim.contains('/') && path.starts_with('/') && !path.contains(':') =>
        {
            Ok(Volume {
                claim: claim.into(),
                path: path.into(),
                is_read_only: mount.is_some(),
            })
        }
        _ => Err("write the name of a PersistentVolumeClaim and where to mount it, such as data:/data"),
    }
}
