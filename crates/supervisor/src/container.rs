//! What the kubelet and a fresh container would do for a program, if no supervisor stood between.

use crate::output::Output;
use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::path::PathBuf;
use tfjob_supervisor::Settings;

/// The kubelet reads this much from the end of a termination message.
const MESSAGE_BYTES: u64 = 4096;
/// The kubelet takes this much of the log in place of an empty message.
const FALLBACK_BYTES: usize = 2048;
/// Where cgroup v2 and cgroup v1 count the processes that were killed for want of memory.
const MEMORY_EVENTS: [&str; 2] = [
    "/sys/fs/cgroup/memory.events",
    "/sys/fs/cgroup/memory/memory.oom_control",
];

pub struct Container {
    settings: Settings,
    memory_kills_at_start: u64,
    shared_memory_at_start: HashSet<PathBuf>,
}

impl Container {
    pub fn new(settings: &Settings) -> Self {
        Self {
            settings: settings.clone(),
            memory_kills_at_start: memory_kills(),
            shared_memory_at_start: shared_memory(settings).collect(),
        }
    }

    /// Whether the kernel has killed any of the container's processes for want of memory. The container runtime then
    /// reports any later exit as `OOMKilled`, so the container cannot serve another attempt.
    pub fn has_run_out_of_memory(&self) -> bool {
        memory_kills() > self.memory_kills_at_start
    }

    pub fn termination_message(&self, code: u8, output: &Output) -> String {
        let mut message = Vec::new();
        if let Ok(mut file) = File::open(&self.settings.termination_message_path) {
            // In a shorter file this fails, and leaves the position at the start.
            let _ = file.seek(SeekFrom::End(-(MESSAGE_BYTES as i64)));
            let _ = file.take(MESSAGE_BYTES).read_to_end(&mut message);
        }
        if message.is_empty() && code != 0 && self.settings.falls_back_to_output {
            message = output.end();
            message.drain(..message.len().saturating_sub(FALLBACK_BYTES));
        }
        String::from_utf8_lossy(&message).into_owned()
    }

    /// Writes the termination message, which is that of the last program and one line from [`tfjob_supervisor::markers`].
    pub fn mark_end(&self, last_message: &str, marker: &str) {
        let message = format!("{last_message}\n{marker}");
        let _ = fs::write(&self.settings.termination_message_path, message.trim_start());
    }

    /// Removes what one attempt has left behind that would mislead or starve the next.
    pub fn clear(&self) {
        let _ = File::options()
            .write(true)
            .truncate(true)
            .open(&self.settings.termination_message_path);
        for path in shared_memory(&self.settings).filter(|path| !self.shared_memory_at_start.contains(path)) {
            let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        }
    }
}

fn shared_memory(settings: &Settings) -> impl Iterator<Item = PathBuf> {
    let entries = settings.shared_memory.iter().flat_map(fs::read_dir).flatten();
    entries.flatten().map(|entry| entry.path())
}

fn memory_kills() -> u64 {
    let events = MEMORY_EVENTS.into_iter().find_map(|path| fs::read_to_string(path).ok());
    let count = events.and_then(|events| {
        events
            .lines()
            .find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
    });
    count.unwrap_or(0)
}
