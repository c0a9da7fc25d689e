//! `kubectl train`: runs, follows and diagnoses training jobs of every kind, with the user's own rights.

mod cli;
mod cluster;
mod code;
mod complete;
mod delete;
mod evidence;
mod facts;
mod hints;
mod job;
mod list;
mod logs;
mod oidc;
mod outputs;
mod resource_claims;
mod screen;
mod shell;
mod signals;
mod stacks;
mod submit;
mod take_over;
mod transaction;
mod ui;
mod usage;
mod wait;
mod why;

use clap::Parser;
use cli::{Cli, Command};
use cluster::Cluster;
use serde_json::json;
use signals::Interrupted;
use std::{io, process::ExitCode, time::Duration};

/// The exit code for a command that could not be carried out. The codes for how a job ended are in `wait`.
const COMMAND_FAILED: u8 = 2;
/// The exit code of a program that SIGPIPE has killed.
const BROKEN_PIPE: u8 = 141;
/// How long an interrupted command waits for its last words to be read.
const LAST_WORDS: Duration = Duration::from_millis(300);

fn main() -> ExitCode {
    let cli = Cli::parse();
    hints::remember(&cli.connection);
    match tokio::runtime::Builder::new_current_thread().enable_all().build() {
        Ok(runtime) => {
            let code = runtime.block_on(run_and_report(cli));
            // A DNS look-up that hangs must not delay the exit.
            runtime.shutdown_background();
            code
        }
        Err(error) => report(&error.into(), false),
    }
}

async fn run_and_report(cli: Cli) -> ExitCode {
    let tells_outcome = matches!(cli.command, Command::Run(_) | Command::Rerun(_));
    let code = run(cli).await.unwrap_or_else(|error| report(&error, tells_outcome));
    let impatience = async {
        signals::caught().await;
        tokio::time::sleep(LAST_WORDS).await;
    };
    tokio::select! {
        flushed = screen::flush() => match flushed {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                eprintln!("error: cannot write the output: {error}");
                COMMAND_FAILED.into()
            }
            _ => code,
        },
        () = impatience => code,
    }
}

/// Prints an error, and returns the exit code. If that code `tells_outcome`, 0 would say that a job had succeeded.
fn report(error: &anyhow::Error, tells_outcome: bool) -> ExitCode {
    if let Some(interrupted) = error.downcast_ref::<Interrupted>() {
        return interrupted.exit_code().into();
    }
    // A reader that has closed the pipe, as `head` does, has all that it wants.
    if error.chain().count() == 1
        && error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
    {
        return if tells_outcome { BROKEN_PIPE } else { 0 }.into();
    }
    screen::eprint(&format!("error: {error:#}"));
    COMMAND_FAILED.into()
}

async fn run(Cli { connection, command }: Cli) -> anyhow::Result<ExitCode> {
    let connect = async || Cluster::connect(&connection).await;
    let find = async |name: &str| {
        let cluster = connect().await?;
        let job = cluster.find(name).await?;
        anyhow::Ok((cluster, job))
    };
    match command {
        Command::Run(flags) => return submit::run(&connection, flags).await,
        Command::Rerun(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            return submit::rerun(&cluster, &job, flags).await;
        }
        Command::Wait(flags) => return wait::run(&connect().await?, flags).await,
        Command::Pull(flags) => outputs::pull(&connect().await?, flags).await?,
        Command::Outputs => outputs::list(&connect().await?).await?,
        Command::Shell(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            shell::run(&cluster, &connection, &job, flags).await?;
        }
        Command::List(flags) => list::run(&connect().await?, flags).await?,
        Command::Usage(flags) => usage::run(&connect().await?, flags).await?,
        Command::Ui(flags) => ui::run(connect().await?, &connection, flags).await?,
        Command::Logs(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            logs::run(&cluster, job, flags).await?;
        }
        Command::Why(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            why::run(&cluster, &job, flags.output).await?;
        }
        Command::Stacks(flags) => {
            let (cluster, job) = find(&flags.job).await?;
            stacks::run(&cluster, &job, flags).await?;
        }
        Command::Suspend { job } => set_suspended(find(&job).await?, true).await?,
        Command::Resume { job } => set_suspended(find(&job).await?, false).await?,
        Command::Delete(flags) => delete::run(&connect().await?, flags).await?,
        Command::TakeOver(flags) => take_over::run(&connect().await?, flags).await?,
        Command::OidcToken => oidc::print_credential(&connection).await?,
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
        .patch(
            &job.kind.resource(),
            job.name(),
            json!({"spec": {"runPolicy": {"suspend": suspend}}}),
        )
        .await?;
    Ok(screen::print(&format!(
        "{job} {}",
        if suspend { "suspended" } else { "resumed" }
    ))?)
}
