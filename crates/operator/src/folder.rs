//! The `tfjob-operator folder` commands. They run in pods that mount a script's volume.

use anyhow::{Context, ensure};
use std::io::{self, BufWriter};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::{fs::MetadataExt, process::CommandExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{fs, os::fd::AsFd, process::ExitCode};
use tfjob_api::outputs::{self, Contents};
use tfjob_api::progress;
use tfjob_folder::{Entry, Volume, peers};
use tokio::signal::unix::{SignalKind, signal};

const TERMINATION_MESSAGE: &str = "/dev/termination-log";
/// The port on which the first pod passes the code to its peers, before the program starts.
const PEER_PORT: u16 = 23455;
/// How long a container waits for the plugin to connect.
const PATIENCE: Duration = Duration::from_secs(180);
const POLL: Duration = Duration::from_millis(200);
const PROBE_TIMEOUT: Duration = Duration::from_secs(4);

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make the working folder, as a job's init container
    Prepare(Prepare),
    /// Answer the plugin on standard input and output
    Serve,
    /// Keep a helper pod running while the plugin uses it
    Idle,
    /// Count the new files, and leave the answer as the termination message
    Check,
}

#[derive(clap::Args)]
pub struct Prepare {
    /// The names of the job and of its claim
    #[arg(long)]
    owner: String,
    /// The digest of the code
    #[arg(long)]
    digest: String,
    /// A file with the code [default: the volume has it, or the plugin is about to upload it]
    #[arg(long)]
    code: Option<PathBuf>,
    /// Where to link to the token for progress reports, unless the network drops those
    #[arg(long)]
    token_link: Option<PathBuf>,
    #[arg(long, env = progress::URL_VARIABLE)]
    progress_url: Option<String>,
    #[arg(long, env = outputs::FIRST_POD_HOST)]
    first_pod: Option<String>,
    #[arg(long, env = outputs::OTHER_PODS, default_value_t = 0)]
    other_pods: usize,
    #[arg(long, env = outputs::OTHER_TRAINERS, default_value_t = 0)]
    other_trainers: usize,
    #[arg(long, env = "POD_NAME", default_value = "")]
    pod_name: String,
}

pub async fn run(command: Command) -> anyhow::Result<ExitCode> {
    // Process 1 of a container ignores SIGTERM unless it installs a handler.
    let mut terminate = signal(SignalKind::terminate())?;
    let volume = Volume {
        root: outputs::MOUNT_PATH.into(),
    };
    let work = tokio::task::spawn_blocking(move || match command {
        Command::Prepare(flags) => prepare(&volume, &flags),
        Command::Serve => {
            if fs::metadata("/proc/self")?.uid() == 0
                && let Some((user, group)) = volume.user_to_read_as().filter(|(user, _)| *user != 0)
            {
                let mut again = std::process::Command::new(outputs::BINARY);
                return Err(again.args(["folder", "serve"]).uid(user).gid(group).exec().into());
            }
            // Rust's own standard output would search the files' bytes for line ends.
            let output = fs::File::from(io::stdout().as_fd().try_clone_to_owned()?);
            tfjob_folder::serve(&volume, io::stdin().lock(), BufWriter::new(output))
        }
        Command::Idle => {
            wait_while_in_use(|| false);
            Ok(())
        }
        Command::Check => check(&volume),
    });
    tokio::select! {
        result = work => result?.map(|()| ExitCode::SUCCESS),
        _ = terminate.recv() => Ok(ExitCode::from(143)),
    }
}

fn prepare(volume: &Volume, flags: &Prepare) -> anyhow::Result<()> {
    let digest = &flags.digest;
    volume.take(&flags.owner)?;
    match (&flags.code, &flags.first_pod) {
        _ if volume.has_code(digest) => {}
        (Some(file), _) => volume.store_code(fs::File::open(file).context("cannot read the code")?, digest)?,
        (None, Some(host)) => peers::fetch(volume, (host, PEER_PORT), digest, &flags.pod_name)?,
        (None, None) => ensure!(
            wait_while_in_use(|| volume.has_code(digest)),
            "the code was never uploaded, because `kubectl train run` ended too soon; run it again"
        ),
    }
    if flags.code.is_none() && flags.first_pod.is_none() && flags.other_pods > 0 {
        let listener = crate::serve::listen(&format!(":{PEER_PORT}"))?;
        peers::serve(volume, &listener, digest, flags.other_pods)?;
    }
    // The other trainers start in an empty folder, so this one must not see a checkpoint either.
    if flags.other_trainers > 0 {
        volume.set_work_aside()?;
    }
    volume.unpack()?;
    match (&flags.token_link, &flags.progress_url) {
        (Some(link), Some(url)) => link_token(link, url),
        _ => Ok(()),
    }
}

/// Lets the program report its progress, unless the network drops its packets. Hugging Face's Trainer would then wait
/// 5 seconds after each step. A server that only refuses connections costs no time, and may soon be back.
fn link_token(link: &Path, url: &str) -> anyhow::Result<()> {
    let authority = url.split('/').nth(2).unwrap_or_default();
    let address = authority
        .to_socket_addrs()
        .ok()
        .and_then(|mut addresses| addresses.next());
    let is_dropped = address.is_none_or(|address| {
        TcpStream::connect_timeout(&address, PROBE_TIMEOUT).is_err_and(|error| error.kind() == io::ErrorKind::TimedOut)
    });
    let _ = fs::remove_file(link);
    if is_dropped {
        let note = format!("{authority} cannot be reached from the pod, so the job reports no progress");
        return Ok(fs::write(TERMINATION_MESSAGE, note)?);
    }
    Ok(std::os::unix::fs::symlink(format!("{}/token", progress::FOLDER), link)?)
}

/// Waits until `is_done`, and returns true. Returns false once the plugin has had no session here for a while.
fn wait_while_in_use(is_done: impl Fn() -> bool) -> bool {
    let mut last_used = Instant::now();
    while !is_done() {
        // A session is a second process in this container.
        let names = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        if names
            .filter(|name| name.to_string_lossy().parse::<u32>().is_ok())
            .count()
            > 1
        {
            last_used = Instant::now();
        } else if last_used.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(POLL);
    }
    true
}

fn check(volume: &Volume) -> anyhow::Result<()> {
    let mut contents = Contents::default();
    volume.new_files(|entry| {
        contents.files += 1;
        if let Entry::File { size, .. } = entry {
            contents.bytes = contents.bytes.saturating_add(size);
        }
        Ok(())
    })?;
    Ok(fs::write(TERMINATION_MESSAGE, serde_json::to_vec(&contents)?)?)
}
