//! Waits until a name resolves. It runs as an init container of pods that need a peer at once.

use anyhow::bail;
use std::{num::NonZeroU32, process::ExitCode, time::Duration};
use tokio::signal::unix::{SignalKind, signal};

const PAUSE: Duration = Duration::from_secs(1);
/// This is Kubeflow's pause, so that a limit on tries means the same time as it does there.
const COUNTED_PAUSE: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Flags {
    host: String,
    /// Give up after this many look-ups, 2 seconds apart [default: never]
    #[arg(long, value_name = "COUNT")]
    tries: Option<NonZeroU32>,
}

pub async fn run(flags: Flags) -> anyhow::Result<ExitCode> {
    // Process 1 of a container ignores SIGTERM unless it installs a handler.
    let mut terminate = signal(SignalKind::terminate())?;
    tokio::select! {
        result = look_up(flags) => result,
        _ = terminate.recv() => Ok(ExitCode::from(143)),
    }
}

async fn look_up(Flags { host, tries }: Flags) -> anyhow::Result<ExitCode> {
    println!("waiting until {host} resolves");
    let mut failures = 0u32;
    while let Err(error) = tokio::net::lookup_host((host.as_str(), 0)).await {
        failures = failures.saturating_add(1);
        if tries.is_some_and(|tries| failures >= tries.get()) {
            bail!("{host} did not resolve in {failures} tries: {error}");
        }
        tokio::time::sleep(if tries.is_some() { COUNTED_PAUSE } else { PAUSE }).await;
    }
    println!("{host} resolves");
    Ok(ExitCode::SUCCESS)
}
