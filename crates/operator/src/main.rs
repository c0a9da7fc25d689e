//! The one binary: the controller, the webhook, and the commands that work on manifests offline.

mod agent;
mod await_name;
mod flags;
mod folder;
mod name_wait;
mod offline;
mod serve;
mod wait;

use clap::Parser;
use std::{io, process::ExitCode};

/// A Kubernetes operator for Kubeflow's kinds of training job.
#[derive(Parser)]
#[command(name = "tfjob-operator", version)]
enum Command {
    /// Run the controller, in a cluster or from KUBECONFIG
    Controller(serve::controller::Flags),
    /// Run the admission webhook, in a cluster or from KUBECONFIG
    Webhook(serve::webhook::Flags),
    /// Wait until the cluster admits a job, by submitting dry runs
    Wait(wait::Flags),
    /// Wait until a host name resolves, as workers do before they start
    AwaitName(await_name::Flags),
    /// Run a command in a pod, as launchers do
    Exec(agent::ExecFlags),
    /// Copy this binary to a path, for a launcher
    #[command(hide = true)]
    CopySelf(agent::CopyFlags),
    /// Work on a script's volume, from inside a pod
    #[command(hide = true, subcommand)]
    Folder(folder::Command),
    /// Print the CustomResourceDefinitions
    Crds(offline::CrdFlags),
    /// Print the table of kinds, for the chart
    #[command(hide = true)]
    Kinds(offline::Output),
    /// Judge manifests as the cluster would, offline; exit with 1 if any is refused
    Check(offline::CheckFlags),
    /// Print the pods and other objects that each job would get
    Render(offline::RenderFlags),
    /// Print jobs in the current form of their version, or in another, and other objects as they are; comments are not kept
    Convert(offline::ConvertFlags),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Controller(flags) => block_on(serve::controller::run(flags)),
        Command::Webhook(flags) => block_on(serve::webhook::run(flags)),
        Command::Wait(flags) => block_on(wait::run(flags)),
        Command::AwaitName(flags) => block_on(await_name::run(flags)),
        Command::Exec(flags) => block_on(agent::exec(flags)),
        Command::CopySelf(flags) => agent::copy_self(flags),
        Command::Folder(command) => block_on(folder::run(command)),
        Command::Crds(flags) => offline::crds(flags),
        Command::Kinds(output) => offline::kinds(output),
        Command::Check(flags) => offline::check(flags),
        Command::Render(flags) => offline::render(flags),
        Command::Convert(flags) => offline::convert(flags),
    };
    result.unwrap_or_else(|error| {
        // A reader that has closed the pipe, as `head` does, wants no more output.
        if error
            .downcast_ref::<io::Error>()
            .is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

/// Runs `work` on one thread. One thread outruns the API server, and more would only cost memory and CPU time.
fn block_on(work: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A DNS look-up that hangs must not delay the exit.
    runtime.shutdown_background();
    result
}
