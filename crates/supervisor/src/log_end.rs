//! Keeps the end of a log as it streams by, and any uncaught exception that later lines have pushed out of that end.

use crate::markers::ATTEMPT_PREFIX;
use memchr::memmem;
use std::collections::VecDeque;

/// The line that stands for the part of a log that is not kept.
pub const GAP: &str = "--- tfjob-operator: some lines are left out here ---\n";
pub const TRACEBACK: &str = "Traceback (most recent call last)";
/// torchrun says this when a rank has failed.
pub const RANK_FAILED: &str = "failed (exitcode: ";

/// This much is kept from the start of a traceback, which is enough for some 60 frames.
const EXCERPT_BYTES: usize = 16 << 10;
/// The first is kept, since later ones may only be its peers', and so are the latest.
const MAX_EXCERPTS: usize = 3;
const END_BYTES: usize = LogEnd::MAX_BYTES - MAX_EXCERPTS * (EXCERPT_BYTES + GAP.len());

/// Whether a traceback that begins with this line comes from the top of the program, as an uncaught exception's does.
pub fn is_top_frame(line: &str) -> bool {
    line.ends_with("in <module>") || line.ends_with("in _run_module_as_main")
}

#[derive(Clone, Default)]
pub struct LogEnd {
    end: Vec<u8>,
    /// How many bytes came before `end`.
    dropped: usize,
    /// Parts of the log that begin with a traceback, each with its position in the log.
    excerpts: VecDeque<(usize, Vec<u8>)>,
}

impl LogEnd {
    pub const MAX_BYTES: usize = 128 << 10;

    pub fn add(&mut self, bytes: &[u8]) {
        self.end.extend_from_slice(bytes);
        // Moving the bytes less often makes up for holding more of them.
        if self.end.len() >= 3 * END_BYTES {
            self.trim();
        }
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        self.trim();
        let mut kept = Vec::new();
        for (start, excerpt) in &self.excerpts {
            let next = self.excerpts.iter().map(|(next, _)| *next).find(|next| next > start);
            let room = next.unwrap_or(self.dropped) - start;
            if room <= excerpt.len() {
                kept.extend(&excerpt[..room]);
            } else {
                kept.extend(&excerpt[..start_of_line(excerpt, excerpt.len())]);
                kept.extend(GAP.as_bytes());
            }
        }
        kept.extend(self.end);
        kept
    }

    fn trim(&mut self) {
        let Some(length) = self.end.len().checked_sub(END_BYTES) else {
            return;
        };
        // A line is dropped whole, unless it is very long.
        let rest_of_line = memchr::memchr(b'\n', &self.end[length..length + EXCERPT_BYTES]);
        let length = length + rest_of_line.filter(|_| length > 0).map_or(0, |end| end + 1);
        // The search goes a little further, so that it finds a phrase that begins in the part that is dropped.
        let find = |phrase: &'static str| memmem::find_iter(&self.end[..length + phrase.len() - 1], phrase);
        // Whatever came before a restart of the programs is not the cause of their next failure.
        let restart = find(ATTEMPT_PREFIX).chain(find(RANK_FAILED)).max();
        if restart.is_some() {
            self.excerpts.clear();
        }
        for position in find(TRACEBACK).filter(|position| Some(*position) > restart) {
            let start = start_of_line(&self.end, position).max(position.saturating_sub(1024));
            let excerpt = &self.end[start..start + EXCERPT_BYTES];
            let first_frame = excerpt.split(|byte| *byte == b'\n').nth(1).unwrap_or_default();
            let is_new = self
                .excerpts
                .back()
                .is_none_or(|(last, _)| *last < self.dropped + start);
            if is_new && is_top_frame(String::from_utf8_lossy(first_frame).trim_end()) {
                self.excerpts.push_back((self.dropped + start, excerpt.into()));
                if self.excerpts.len() > MAX_EXCERPTS {
                    self.excerpts.remove(1);
                }
            }
        }
        self.end.drain(..length);
        self.dropped += length;
    }
}

fn start_of_line(bytes: &[u8], position: usize) -> usize {
    memchr::memrchr(b'\n', &bytes[..position]).map_or(0, |end| end + 1)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::markers;

    const UNCAUGHT: &str = "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"a.py\", line 9, in <module>\n[rank1]: KeyError: 1\n";
    const HANDLED: &str = "Traceback (most recent call last):\n  File \"a.py\", line 3, in fetch\nOSError: busy\n";

    fn kept(log: &str, chunk: usize) -> String {
        let mut end = LogEnd::default();
        log.as_bytes().chunks(chunk).for_each(|bytes| end.add(bytes));
        String::from_utf8(end.into_bytes()).unwrap()
    }

    #[test]
    fn an_exception_is_kept_whole_however_much_follows_it() {
        let near_the_limit = (END_BYTES - 120..END_BYTES + 10).step_by(5);
        for bytes in [0, 1000, 100_000, 1_000_000].into_iter().chain(near_the_limit) {
            for chunk in [100, 65_536] {
                let log = format!("{}{UNCAUGHT}{}last\n", "a\n".repeat(99_999), "step\n".repeat(bytes / 5));
                let end = kept(&log, chunk);
                assert_eq!(end.matches(UNCAUGHT).count(), 1, "{bytes} {chunk}");
                assert!(end.ends_with("\nlast\n") && end.len() <= LogEnd::MAX_BYTES);
            }
        }
    }

    #[test]
    fn other_exceptions_do_not_push_it_out_and_a_restart_does() {
        let noise = "step\n".repeat(50_000);
        for (between, is_kept) in [
            (HANDLED.repeat(500), true),
            ((UNCAUGHT.replace("rank1", "rank2") + &noise).repeat(7), true),
            (markers::attempt_begins(1), false),
            ("E1 api.py:1] failed (exitcode: 1) local_rank: 1\n".into(), false),
        ] {
            let end = kept(&format!("{UNCAUGHT}{noise}{between}{noise}"), 4096);
            assert_eq!((end.contains(UNCAUGHT), end.contains(GAP)), (is_kept, is_kept));
        }
        assert!(kept(&UNCAUGHT.repeat(20_000), 4096).len() <= LogEnd::MAX_BYTES);
    }
}
