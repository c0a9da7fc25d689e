//! The socket on which the supervisor gives stacks to `kubectl train stacks`, which runs [`ask`] through `kubectl exec`.
//!
//! The socket is a file in the container, so only someone who can already run commands there can reach it. A request is
//! one line with the seconds to sample for, or 0 for a single reading.

use crate::inspect;
use anyhow::Context;
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;
use tfjob_stacks::PodSample;
use tfjob_supervisor::protocol::{self, MAX_SILENCE};
use tokio::io::{AsyncWriteExt, BufReader};
use tokio::net::{UnixListener, UnixStream};
use tokio::task::JoinSet;
use tokio::time::timeout;

/// Further requests wait for one of these to end.
const MAX_REQUESTS: usize = 4;

/// Listens until the supervisor exits.
pub fn serve(path: &Path) -> io::Result<()> {
    // The file outlives a restart of the container.
    let _ = std::fs::remove_file(path);
    let listener = UnixListener::bind(path)?;
    tokio::spawn(async move {
        let mut requests = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            requests.spawn(answer(stream));
            if requests.len() == MAX_REQUESTS {
                requests.join_next().await;
            }
        }
    });
    Ok(())
}

async fn answer(stream: UnixStream) -> anyhow::Result<()> {
    let mut stream = BufReader::new(stream);
    let line = timeout(MAX_SILENCE, protocol::read_line(&mut stream)).await??;
    let json = match str::from_utf8(&line)?.trim().parse()? {
        0 => inspect::stacks().await,
        seconds => inspect::sample(Duration::from_secs(seconds).min(PodSample::MAX_DURATION)).await,
    };
    Ok(timeout(MAX_SILENCE, stream.write_all(&json)).await??)
}

/// Prints the supervisor's answer.
pub fn ask(path: &Path, seconds: u64) -> anyhow::Result<()> {
    let mut stream = std::os::unix::net::UnixStream::connect(path).context("cannot reach the supervisor")?;
    writeln!(stream, "{seconds}")?;
    io::copy(&mut stream, &mut io::stdout())?;
    Ok(io::stdout().flush()?)
}
