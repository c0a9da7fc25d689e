//! The program that runs as process 1 of a supervised container. `lib.rs` says what it is for.

mod container;
mod inspect;
mod link;
mod output;
mod processes;
mod procfs;
mod socket;
mod supervisor;

use anyhow::{Context, bail};
use std::ffi::OsString;
use std::process::ExitCode;
use std::{env, fs};
use tfjob_supervisor::{Settings, markers::CANNOT_START};

fn main() -> ExitCode {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    ExitCode::from(run(&arguments).unwrap_or_else(|error| {
        eprintln!("tfjob-supervisor: {error:#}");
        CANNOT_START
    }))
}

fn run(arguments: &[OsString]) -> anyhow::Result<u8> {
    match arguments {
        [verb, target] if verb == "install" => {
            // An earlier copy is read-only, and so cannot be overwritten.
            let _ = fs::remove_file(target);
            fs::copy(env::current_exe()?, target).with_context(|| format!("cannot write {}", target.display()))?;
            Ok(0)
        }
        [verb, command @ ..] if verb == "run" && !command.is_empty() => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(supervisor::supervise(settings()?, command))
        }
        [verb, seconds] if verb == "stacks" => {
            socket::ask(&settings()?.socket, seconds.to_string_lossy().parse()?)?;
            Ok(0)
        }
        _ => bail!("tfjob-operator runs this program in pods, as `install PATH`, `run COMMAND...` or `stacks SECONDS`"),
    }
}

fn settings() -> anyhow::Result<Settings> {
    let variable = || format!("cannot read ${}", Settings::VARIABLE);
    let settings = env::var(Settings::VARIABLE).with_context(variable)?;
    serde_json::from_str(&settings).with_context(variable)
}
