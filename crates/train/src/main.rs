//! `kubectl train`: runs, follows and diagnoses training jobs of every kind, with the user's own rights.

mod claims;
mod cli;
mod cluster;
mod complete;
mod job;
mod list;
mod logs;
mod screen;
mod submit;
mod wait;
mod why;

use clap::Parser;
use cli::{Cli, Command};
use cluster::Cluster;
use serde_json::json;
use std::{io, process::ExitCode};

/// The exit code for a command that could not be carried out. The codes for how a job ended are in `wait`.
const COMMAND_FAILED: u8 = 2;

fn main() -> ExitCode {
    let cli = Cli::parse();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(anyhow::Error::from).and_then(|runtime| {
        let result = runtime.block_on(run(cli));
        // A DNS look-up that hangs must not delay the exit.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        // A reader that has closed the pipe, as `head` does, wants no more output.
        if error
            .downcast_ref::<io::Error>()
            .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            screen::eprint(&format!("error: {error:#}"));
        }
        ExitCode::from(COMMAND_FAILED)
    })
}

async fn run(Cli { connection, command }: Cli) -> anyhow::Result<ExitCode> {
    let find = async |name: &str| {
        let cluster = Cluster::connect(&connection).await?;
        let job = cluster.find(name).await?;
        anyhow::Ok((cluster, job))
    };
    match command {
        Command::Run(flags) => return submit::run(&connection, flags).await,
        Command::Rerun(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            return submit::rerun(&cluster, &job, flags).await;
        }
        Command::Wait(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            return wait::run(&cluster, job, flags.timeout).await;
        }
        Command::List(flags) => list::run(&Cluster::connect(&connection).await?, flags).await?,
        Command::Logs(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            logs::run(&cluster, job, flags).await?;
        }
        Command::Why(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            why::run(&cluster, &job, flags.output).await?;
        }
        Command::Suspend { job } => set_suspended(find(&job).await?, true).await?,
        Command::Resume { job } => set_suspended(find(&job).await?, false).await?,
        Command::Delete { jobs } => {
            for name in jobs {
                let (cluster, job) = find(&name).await?;
                cluster.delete(&job).await?;
                screen::print(&format!("{job} deleted"))?;
            }
        }
        Command::Complete { words } => complete::run(&words).await?,
    }
    Ok(ExitCode::SUCCESS)
}

async fn set_suspended((cluster, job): (Cluster, job::StoredJob), suspend: bool) -> anyhow::Result<()> {
    anyhow::ensure!(
        !job.has_ended(),
        "{job} has ended; `kubectl train rerun {}` runs it again",
        job.name()
    );
    if let Some(queue) = job.object["metadata"]["labels"][tfjob_api::labels::KUEUE_QUEUE].as_str() {
        screen::eprint(&format!(
            "warning: {job} is in the queue {queue}, and Kueue may undo this"
        ));
    }
    cluster
        .patch(&job, json!({"spec": {"runPolicy": {"suspend": suspend}}}))
        .await?;
    Ok(screen::print(&format!(
        "{job} {}",
        if suspend { "suspended" } else { "resumed" }
    ))?)
}
