//! Turns what the user wants to run into the containers' commands, so that a job's processes form one group.

use super::launchers::{
    Launcher, as_one_group, calls_mpi_launcher, escaped, is_python, program_in, refuse_separate_copies, text_of,
};
use super::pods::SET_UP;
use crate::code::Code;
use crate::submit::changes::literal;
use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};
use tfjob_api::{Job, Kind};

const USUAL_ENTRIES: [&str; 3] = ["train.py", "main.py", "__main__.py"];
const NOT_SHELL: [&str; 13] = [
    "r", "jl", "js", "c", "cpp", "cu", "toml", "md", "txt", "csv", "zip", "gz", "pyc",
];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Program {
    /// The path of a shipped file.
    Entry(String),
    Command(Vec<String>),
}

/// The commands of a job's containers, with `$` escaped for Kubernetes.
pub struct Commands {
    pub main: Vec<String>,
    /// The command of workers that idle while a launcher starts ranks in them. None leaves it to the operator.
    pub host: Option<Vec<String>>,
    /// Whether the program starts the ranks itself, and so runs once, on the launcher.
    pub runs_on_launcher: bool,
}

impl Program {
    /// Chooses the file to run when the user has named none.
    pub fn guess(code: &Code, folder: &str) -> anyhow::Result<Self> {
        let mut candidates = Vec::from_iter(code.files().filter(|path| !path.starts_with('.')));
        if candidates.len() > 1 {
            candidates.retain(|path| path.ends_with(".py") && !path.contains('/'));
        }
        match (
            USUAL_ENTRIES.iter().find(|usual| code.0.contains_key(**usual)),
            &candidates[..],
        ) {
            (Some(usual), _) => Ok(Self::Entry((*usual).into())),
            (None, [only]) => Ok(Self::Entry((*only).clone())),
            _ => {
                let script = code
                    .files()
                    .filter(|path| path.ends_with(".py") || path.ends_with(".sh"))
                    .min_by_key(|path| !path.contains("train"));
                let example = script.map_or("FILE", String::as_str);
                bail!(
                    "cannot tell which file of {folder} to run; name it with --entry {example}, or give the whole --command"
                )
            }
        }
    }

    pub fn is_usual_entry(path: &str) -> bool {
        USUAL_ENTRIES.contains(&path)
    }

    /// `has_requirements` says whether the program needs the packages that an init container installs.
    pub fn commands(&self, job: &Job, processes: u32, code: &Code, has_requirements: bool) -> anyhow::Result<Commands> {
        let profile = job.kind.profile();
        let activated = |command| {
            if has_requirements {
                with_packages(command, literal)
            } else {
                command
            }
        };
        let (words, starts_ranks) = match self {
            Self::Entry(path) => {
                let script = if is_python(path) { "" } else { text_of(path, code) };
                if Launcher::for_scripts(job.kind) == Launcher::Torchrun && job.pods_with_ranks() > 1 {
                    refuse_separate_copies(path, script)?;
                }
                (entry_command(job.kind, path, code)?, calls_mpi_launcher(script))
            }
            Self::Command(words) if profile.has_hosts() => {
                let launcher = Launcher::of(words);
                ensure!(
                    matches!(launcher, Launcher::Python | Launcher::Mpi | Launcher::Other),
                    "an MPIJob starts its ranks with mpirun, so {} would start each several times; give the command of one rank",
                    words[0]
                );
                let script = program_in(words)
                    .filter(|word| !is_python(word))
                    .map_or("", |path| text_of(path, code));
                (escaped(words), launcher == Launcher::Mpi || calls_mpi_launcher(script))
            }
            Self::Command(words) => (as_one_group(words, job, processes, code)?, false),
        };
        if !profile.has_hosts() {
            return Ok(Commands {
                main: activated(words),
                host: None,
                runs_on_launcher: false,
            });
        }
        let main = if starts_ranks {
            ensure!(
                !has_requirements,
                "--requirements cannot reach ranks that your own mpirun starts; give the command of one rank, without mpirun"
            );
            words
        } else {
            let rank = [shell(include_str!("mpi_rank.sh"), &[SET_UP]), words].concat();
            [shell(include_str!("mpi_launch.sh"), &[SET_UP]), activated(rank)].concat()
        };
        Ok(Commands {
            main,
            host: profile.pods.uses_ssh.then(|| shell(include_str!("mpi_sshd.sh"), &[])),
            runs_on_launcher: starts_ranks,
        })
    }
}

/// A command that runs one of our scripts, without its comments.
pub fn shell(script: &str, arguments: &[&str]) -> Vec<String> {
    let lines = script.lines().filter(|line| !line.trim_start().starts_with("# "));
    let script = Vec::from_iter(lines).join("\n");
    ["/bin/sh", "-c", &script, "sh"]
        .iter()
        .chain(arguments)
        .map(|word| literal(word))
        .collect()
}

/// Has a command see the installed requirements. `escape` is applied to the words that are added.
pub fn with_packages(command: Vec<String>, escape: fn(&str) -> String) -> Vec<String> {
    let script = format!(r#". {SET_UP}/activate && exec "$@""#);
    ["/bin/sh", "-c", &script, "sh"]
        .map(escape)
        .into_iter()
        .chain(command)
        .collect()
}

/// The command within [`with_packages`], or else the command itself.
pub fn without_packages(command: &[serde_json::Value]) -> &[serde_json::Value] {
    let wrapper = with_packages(Vec::new(), literal);
    match command.split_at_checked(wrapper.len()) {
        Some((start, rest)) if *start == wrapper[..] => rest,
        _ => command,
    }
}

fn entry_command(kind: Kind, path: &str, code: &Code) -> anyhow::Result<Vec<String>> {
    let bytes = code
        .bytes(path)
        .with_context(|| format!("{path} is not among the files that are shipped; name the one to run with --entry"))?;
    let extension = path
        .rsplit_once('.')
        .map(|(_, extension)| extension.to_lowercase())
        .unwrap_or_default();
    let launcher = match extension.as_str() {
        "py" => kind.profile().script.launcher,
        _ if bytes.starts_with(b"#!") || bytes.starts_with(b"\x7fELF") => &[],
        "ipynb" => {
            bail!("{path} is a notebook; make a script of it with `jupyter nbconvert --to script`, and run that")
        }
        "yaml" | "yml" | "json" => bail!("{path} is not a script; to submit a manifest, write -f before its name"),
        other if NOT_SHELL.contains(&other) => {
            bail!("cannot tell how to run {path}; give the whole --command, or start the file with a #! line")
        }
        _ => &["sh"],
    };
    Ok(launcher
        .iter()
        .map(|word| (*word).into())
        .chain([literal(&format!("./{path}"))])
        .collect())
}
