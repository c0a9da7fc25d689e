//! The program's processes. Any of them that loses its parent becomes a child of the supervisor.

use crate::procfs;
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::time::Duration;
use tokio::signal::unix::{self, SignalKind};
use tokio::time::timeout;

/// A process can be orphaned with no signal to the supervisor, so a sweep looks again this often.
const SWEEP_INTERVAL: Duration = Duration::from_millis(50);

pub struct Processes {
    child_ended: unix::Signal,
    /// The process that runs the user's command, until it has been reaped.
    main: Option<Pid>,
    exit_code: Option<u8>,
}

pub enum Swept {
    All,
    /// Some process has changed its user, as under `sudo`. Only the end of the container can kill it.
    AllButAnotherUsers,
}

impl Processes {
    pub fn new() -> io::Result<Self> {
        // In a pod that shares its process namespace, the supervisor is not process 1. Some versions of gVisor refuse
        // this call, which process 1 does not need.
        let _ = set_child_subreaper(Some(getpid()));
        Ok(Self {
            child_ended: unix::signal(SignalKind::child())?,
            main: None,
            exit_code: None,
        })
    }

    pub fn spawn(&mut self, mut command: Command) -> io::Result<()> {
        // A script that signals its own process group, as with `kill 0`, must not reach the supervisor.
        self.main = Some(Pid::from_child(&command.process_group(0).spawn()?));
        self.exit_code = None;
        Ok(())
    }

    /// Signals the main process alone, as the kubelet does.
    pub fn signal(&self, signal: Signal) {
        if let Some(main) = self.main {
            let _ = kill_process(main, signal);
        }
    }

    /// Reaps children until the main process has ended, and returns its exit code. With no such process, it never returns.
    pub async fn next_exit(&mut self) -> u8 {
        loop {
            self.reap();
            if let Some(code) = self.exit_code.take() {
                return code;
            }
            self.child_ended.recv().await;
        }
    }

    /// Kills every descendant, as the end of a container would, and returns once none is left that it may kill.
    pub async fn sweep(&mut self) -> Swept {
        while self.reap() {
            let kills = Vec::from_iter(children().map(|child| kill_process(child, Signal::KILL)));
            if !kills.is_empty() && kills.iter().all(|kill| *kill == Err(Errno::PERM)) {
                return Swept::AllButAnotherUsers;
            }
            let _ = timeout(SWEEP_INTERVAL, self.child_ended.recv()).await;
        }
        Swept::All
    }

    /// Returns whether any child is left.
    fn reap(&mut self) -> bool {
        loop {
            match wait(WaitOptions::NOHANG) {
                Ok(Some((pid, status))) if Some(pid) == self.main => {
                    let by_signal = status.terminating_signal().map(|signal| 128 + signal);
                    self.exit_code = status.exit_status().or(by_signal).map(|code| code as u8);
                    self.main = None;
                }
                Ok(Some(_)) | Err(Errno::INTR) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }
}

fn children() -> impl Iterator<Item = Pid> {
    let children = procfs::entries().filter(|entry| entry.parent == std::process::id());
    children.filter_map(|child| Pid::from_raw(child.pid.try_into().ok()?))
}
