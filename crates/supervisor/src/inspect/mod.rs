//! Reads the stacks of the program's processes, when the controller or a user asks. Nothing here runs otherwise.
//!
//! The supervisor does this itself, because under Yama a process may read only its own descendants. It never stops a
//! process, and reads each in a thread that it can abandon, because a read waits for a process that is stuck in a driver.

mod python;
mod sample;

pub use sample::sample;

use crate::procfs::{self, Entry};
use parking_lot::Mutex;
use python::Interpreter;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, io, process, thread};
use tfjob_stacks::{Launch, PodStacks, Process, find_ranks};
use tfjob_supervisor::protocol::STACKS_LIMIT;
use tokio::sync::oneshot;

const MAX_PROCESSES: usize = 512;
/// Processes are read one at a time, which takes least memory. After this long, the next is begun all the same.
const TURN: Duration = Duration::from_millis(150);

/// The processes that some thread is reading. One that never answers must not gain another thread with each request.
static BEING_READ: Mutex<BTreeSet<u32>> = Mutex::new(BTreeSet::new());

/// Returns [`PodStacks`] as JSON.
pub async fn stacks() -> Vec<u8> {
    in_thread(|| PodStacks::new(find_ranks(&read_processes())).into_json()).await
}

/// Unlike with Tokio's own threads, the supervisor's exit does not wait for this one.
async fn in_thread(work: impl FnOnce() -> Vec<u8> + Send + 'static) -> Vec<u8> {
    let (sender, answer) = oneshot::channel();
    let _ = thread::Builder::new().spawn(|| sender.send(work()));
    answer.await.unwrap_or_default()
}

fn read_processes() -> Vec<Process> {
    // Requests that come together take turns, so that neither finds the other's reads under way.
    static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
    let deadline = Instant::now() + STACKS_LIMIT;
    let _turn = ONE_AT_A_TIME.lock();
    let (sender, results) = mpsc::channel();
    let candidates = candidates();
    let mut read = BTreeMap::new();
    let mut collect_until = |limit: Instant, awaited: Option<u32>| {
        while let Ok((process, is_final)) = results.recv_timeout(limit.saturating_duration_since(Instant::now())) {
            let Process { pid, .. } = process;
            read.insert(pid, process);
            if is_final && Some(pid) == awaited {
                break;
            }
        }
    };
    for (unread, _) in &candidates {
        let (mut process, sender) = (unread.clone(), sender.clone());
        if Instant::now() < deadline
            && let Some(claim) = Claim::of(process.pid)
        {
            let _ = thread::Builder::new().spawn(move || {
                // Even if its stack never comes, its variables say which rank it is.
                identify(&mut process);
                sender.send((process.clone(), false)).ok()?;
                read_stacks(&mut process);
                drop(claim);
                sender.send((process, true)).ok()
            });
            collect_until(deadline.min(Instant::now() + TURN), Some(unread.pid));
        }
    }
    drop(sender);
    collect_until(deadline, None);
    let processes = candidates.into_iter().filter_map(|(unread, is_descendant)| {
        let process = read.remove(&unread.pid).unwrap_or(unread);
        (is_descendant || process.launch.is_mpi).then_some(process)
    });
    processes.collect()
}

/// Returns the processes to read, each with whether it descends from the supervisor. One that does not may still be a rank
/// that mpirun has started through `kubectl exec`. Parents come first, so ranks are read before their data loaders.
fn candidates() -> Vec<(Process, bool)> {
    let all = BTreeMap::from_iter(procfs::entries().map(|entry| (entry.pid, entry)));
    let container = |pid: u32| fs::read_link(format!("/proc/{pid}/ns/mnt")).ok();
    let own = process::id();
    let mut candidates = Vec::new();
    for entry in all.values().filter(|entry| entry.pid != own && entry.state != 'Z') {
        let parent = |pid: &u32| Some(all.get(pid)?.parent);
        let ancestors = Vec::from_iter(std::iter::successors(Some(entry.parent), parent).take(all.len()));
        let is_descendant = ancestors.contains(&own);
        // The parent of a process that the container runtime has started is outside the container.
        let is_from_exec = own == 1 && container(entry.pid) == container(own);
        if is_descendant || is_from_exec {
            candidates.push((ancestors.len(), unread(entry), is_descendant));
        }
    }
    candidates.sort_by_key(|(depth, ..)| *depth);
    let first = candidates.into_iter().take(MAX_PROCESSES);
    first
        .map(|(_, process, is_descendant)| (process, is_descendant))
        .collect()
}

fn unread(entry: &Entry) -> Process {
    Process {
        pid: entry.pid,
        parent: entry.parent,
        name: entry.name.clone(),
        is_stopped: entry.state == 'T',
        unreadable: Some(format!("{} could not be read in time", entry.name)),
        ..Process::default()
    }
}

fn identify(process: &mut Process) {
    let Process { pid, ref name, .. } = *process;
    let read = |file| fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
    process.launch = Launch::read(&read("environ"));
    process.command_line = read("cmdline");
    let program = fs::read_link(format!("/proc/{pid}/exe")).unwrap_or(name.into());
    let is_named_python = program
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    process.is_python = is_named_python || memchr::memmem::find(&read("maps"), b"/libpython").is_some();
}

fn read_stacks(process: &mut Process) {
    let Process { pid, ref name, .. } = *process;
    let is_forbidden = || {
        let memory = fs::File::open(format!("/proc/{pid}/mem"));
        memory.is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    };
    let threads = || Interpreter::find(pid, process.launch.is_mpi)?.threads();
    process.unreadable = match process.is_python.then(threads) {
        Some(Ok(threads)) => {
            process.threads = threads;
            None
        }
        _ if is_forbidden() && (process.is_python || process.launch == Launch::default()) => {
            Some(format!("the kernel does not let the supervisor read {name}"))
        }
        Some(Err(error)) => Some(format!("Python cannot be read: {error}")),
        None => Some(format!("{name} is not Python")),
    };
}

/// A process's place in [`BEING_READ`].
struct Claim(u32);

impl Claim {
    fn of(pid: u32) -> Option<Self> {
        let is_free = BEING_READ.lock().insert(pid);
        is_free.then(|| Self(pid))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        BEING_READ.lock().remove(&self.0);
    }
}
