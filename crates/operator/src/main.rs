//! The one binary: the controller, the webhook, and the commands that work on manifests offline.

mod flags;
mod manifest;
mod offline;
mod serve;
mod wait;

use clap::Parser;
use std::{io, process::ExitCode};

/// A Kubernetes operator for TFJob and PyTorchJob.
#[derive(Parser)]
#[command(name = "tfjob-operator", version)]
enum Command {
    /// Run the controller, in a cluster or from KUBECONFIG
    Controller(serve::controller::Flags),
    /// Run the admission webhook, in a cluster or from KUBECONFIG
    Webhook(serve::webhook::Flags),
    /// Wait until the cluster admits a job, by submitting dry runs
    Wait(wait::Flags),
    /// Print the CustomResourceDefinitions
    Crds(offline::CrdFlags),
    /// Judge manifests as the cluster would, offline; exit with 1 if any is refused
    Check(offline::CheckFlags),
    /// Print the pods, Services and gang object that each job would get
    Render(offline::RenderFlags),
    /// Print v1alpha2 and flat v1 jobs as current v1, and other objects as they are; comments are not kept
    Convert(offline::ConvertFlags),
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Controller(flags) => block_on(serve::controller::run(flags)),
        Command::Webhook(flags) => block_on(serve::webhook::run(flags)),
        Command::Wait(flags) => block_on(wait::run(flags)),
        Command::Crds(flags) => offline::crds(flags),
        Command::Check(flags) => offline::check(flags),
        Command::Render(flags) => offline::render(flags),
        Command::Convert(flags) => offline::convert(flags),
    };
    result.unwrap_or_else(|error| {
        // A reader that has gone, as `head` does, wants no more output.
        if error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe) {
            eprintln!("error: {error:#}");
        }
        ExitCode::FAILURE
    })
}

/// One thread outruns the API server, and more would cost memory and CPU time for nothing.
fn block_on(work: impl Future<Output = anyhow::Result<ExitCode>>) -> anyhow::Result<ExitCode> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let result = runtime.block_on(work);
    // A DNS look-up that hangs must not delay the exit.
    runtime.shutdown_background();
    result
}
