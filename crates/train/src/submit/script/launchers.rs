//! Recognises the launcher that a command or a shell script starts, and what it needs to form one group.

use crate::code::Code;
use crate::job;
use crate::submit::changes::literal;
use anyhow::{Context, bail, ensure};
use tfjob_api::{Job, Kind};

const MPI_LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "horovodrun", "deepspeed"];
/// torchrun's and Accelerate's flags that say where the other pods are. The operator knows that, and the user cannot.
const GROUP_FLAGS: [&str; 12] = [
    "standalone",
    "nnodes",
    "node-rank",
    "master-addr",
    "master-port",
    "rdzv-endpoint",
    "rdzv-backend",
    "num-machines",
    "num-processes",
    "machine-rank",
    "main-process-ip",
    "main-process-port",
];

/// The program that a command starts.
#[derive(Clone, Copy, PartialEq)]
pub enum Launcher {
    Python,
    Torchrun,
    /// It holds how many words come before Accelerate's own flags.
    Accelerate(usize),
    Paddle,
    Mpi,
    Other,
}

pub fn escaped(words: &[String]) -> Vec<String> {
    words.iter().map(|word| literal(word)).collect()
}

/// The first word of a command that is neither a shell nor an option.
pub fn program_in(words: &[String]) -> Option<&String> {
    words
        .iter()
        .find(|word| !word.starts_with('-') && !["sh", "bash"].contains(&file_name(word)))
}

pub fn is_python(path: &str) -> bool {
    path.to_lowercase().ends_with(".py")
}

pub fn text_of<'a>(path: &str, code: &'a Code) -> &'a str {
    code.bytes(path.trim_start_matches("./"))
        .and_then(|bytes| str::from_utf8(bytes).ok())
        .unwrap_or_default()
}

/// The words of each command in a shell script, from its program on. This is only a rough reading.
fn commands_in(script: &str) -> Vec<Vec<String>> {
    let joined = script.replace("\\\n", " ");
    let lines = joined.lines().filter(|line| !line.trim_start().starts_with('#'));
    let is_prefix =
        |word: &&str| word.contains('=') || ["exec", "time", "env", "if", "then", "else", "do", "!"].contains(word);
    let commands = lines.flat_map(|line| line.split([';', '&', '|']));
    commands
        .map(|command| {
            command
                .split_whitespace()
                .skip_while(is_prefix)
                .map(String::from)
                .collect()
        })
        .collect()
}

pub fn calls_mpi_launcher(script: &str) -> bool {
    let only_asks = |words: &[String]| {
        words
            .get(1)
            .is_some_and(|flag| ["--version", "-V", "--help", "--check-build"].contains(&flag.as_str()))
    };
    commands_in(script)
        .iter()
        .any(|words| Launcher::of(words) == Launcher::Mpi && !only_asks(words))
}

/// Refuses a shell script that plainly trains in each pod alone. One that reads where its peers are is trusted.
pub fn refuse_separate_copies(path: &str, script: &str) -> anyhow::Result<()> {
    if ["PET_", "MASTER_ADDR", "RANK", "WORLD_SIZE"]
        .iter()
        .any(|name| script.contains(name))
    {
        return Ok(());
    }
    for words in commands_in(script) {
        let line = words.join(" ").replace('=', " ") + " ";
        let stays_in_pod = match Launcher::of(&words) {
            Launcher::Torchrun => line.contains("--standalone") || line.contains("--nnodes 1 "),
            Launcher::Accelerate(_) => true,
            _ => false,
        };
        ensure!(
            !stays_in_pod,
            "{path} starts {} without telling it of the other pods, so each would train alone; give that line to --command, without flags for the number of nodes",
            words[0]
        );
    }
    Ok(())
}

fn own_launcher(kind: Kind) -> Vec<String> {
    kind.profile()
        .script
        .launcher
        .iter()
        .map(|word| (*word).to_owned())
        .collect()
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

impl Launcher {
    /// The launcher under which a kind runs Python files.
    pub fn for_scripts(kind: Kind) -> Self {
        Self::of(&own_launcher(kind))
    }

    pub fn of(words: &[String]) -> Self {
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let program = words.first().map_or("", |first| file_name(first));
        let options = words
            .iter()
            .skip(1)
            .take_while(|word| word.starts_with('-') && **word != "-m")
            .count();
        match (program, words.get(1 + options..).unwrap_or_default()) {
            ("torchrun", _) => Self::Torchrun,
            ("accelerate", ["launch", ..]) => Self::Accelerate(2),
            ("accelerate-launch", _) => Self::Accelerate(1),
            _ if MPI_LAUNCHERS.contains(&program) => Self::Mpi,
            _ if !program.starts_with("python") => Self::Other,
            (_, ["-m", "torch.distributed.run" | "torch.distributed.launch", ..]) => Self::Torchrun,
            (_, ["-m", "accelerate.commands.launch", ..]) => Self::Accelerate(3 + options),
            (_, ["-m", "paddle.distributed.launch", ..]) => Self::Paddle,
            _ => Self::Python,
        }
    }
}

/// Adapts a command so that the job's processes form one group, or refuses it.
pub fn as_one_group(words: &[String], job: &Job, processes: u32, code: &Code) -> anyhow::Result<Vec<String>> {
    let (launcher, expected) = (Launcher::of(words), Launcher::for_scripts(job.kind));
    let has_one_pod = job.pods_with_ranks() == 1;
    let program = words.first().context("the command is empty")?;
    // The launcher's own flags end at the script.
    let flags = Vec::from_iter(
        words
            .iter()
            .take_while(|word| !is_python(word))
            .filter_map(|word| Some(word.strip_prefix("--")?.split('=').next()?.replace('_', "-"))),
    );
    if !has_one_pod
        && matches!(launcher, Launcher::Torchrun | Launcher::Accelerate(_))
        && let Some(flag) = flags.iter().find(|flag| GROUP_FLAGS.contains(&flag.as_str()))
    {
        bail!("with --{flag}, {program} would not join the other pods; remove it, since --workers and --gpus set that");
    }
    let has_gpus = job::gpus(job) > 0;
    Ok(match (expected, launcher) {
        (Launcher::Torchrun, Launcher::Python) if !has_one_pod || processes > 1 => {
            // torchrun reads `$$` as `$` too.
            [
                ["torchrun", "--no-python", "--"].map(String::from).into(),
                escaped(&escaped(words)),
            ]
            .concat()
        }
        (Launcher::Torchrun, Launcher::Accelerate(_)) if !has_gpus && processes > 1 => {
            bail!("without GPUs, Accelerate starts one process in a pod; use --workers, or run the script with --entry")
        }
        _ if has_one_pod => escaped(words),
        (Launcher::Torchrun, Launcher::Accelerate(start)) => {
            let group = "--num_machines=$(PET_NNODES) --machine_rank=$(PET_NODE_RANK) --num_processes=$(WORLD_SIZE) \
                --main_process_ip=$(MASTER_ADDR) --main_process_port=$(MASTER_PORT)";
            let added = group
                .split_whitespace()
                .chain(accelerates_mode(words, &flags, has_gpus, code))
                .map(String::from);
            [escaped(&words[..start]), added.collect(), escaped(&words[start..])].concat()
        }
        (Launcher::Paddle, Launcher::Python) if words.get(1).is_some_and(|script| is_python(script)) => {
            [own_launcher(job.kind), escaped(&words[1..])].concat()
        }
        // These frameworks find their peers from variables, however the program is started.
        (Launcher::Python, Launcher::Python | Launcher::Other) => escaped(words),
        _ if launcher == expected => escaped(words),
        _ => bail!(
            "cannot tell that {program} would make the pods of a {} one group; name a script with --entry, or begin the command with `{}`",
            job.kind,
            if expected == Launcher::Torchrun {
                "torchrun --no-python".into()
            } else {
                own_launcher(job.kind).join(" ")
            }
        ),
    })
}

/// The flag without which Accelerate would train alone in each pod, unless the user has chosen a mode that has a group.
fn accelerates_mode(words: &[String], flags: &[String], has_gpus: bool, code: &Code) -> Option<&'static str> {
    const MODES: [&str; 6] = [
        "cpu",
        "multi-gpu",
        "tpu",
        "use-deepspeed",
        "use-fsdp",
        "use-megatron-lm",
    ];
    if flags.iter().any(|flag| MODES.contains(&flag.as_str())) {
        return None;
    }
    if !has_gpus {
        return Some("--cpu");
    }
    let mut parts = words.iter().flat_map(|word| word.splitn(2, '='));
    let Some(file) = parts
        .find(|part| part.replace('_', "-") == "--config-file")
        .and_then(|_| parts.next())
    else {
        return Some("--multi_gpu");
    };
    let config = String::from_utf8_lossy(code.bytes(file.trim_start_matches("./"))?);
    let mode = config
        .lines()
        .find(|line| line.contains("distributed_type"))
        .unwrap_or("NO");
    mode.contains("NO").then_some("--multi_gpu")
}
