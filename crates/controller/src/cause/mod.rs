//! Picks, from the end of a log, the line that a person would pick as the cause of a failure.

mod errors;
mod launchers;
mod mpirun;
#[cfg(test)]
mod tests;
mod torchrun;

pub use launchers::hidden_exit_code;

use tfjob_api::text;

const MAX_BYTES: usize = 500;
/// A shorter line may be part of a cause by chance.
const MIN_DETAIL_BYTES: usize = 12;
const LAST_LINES: usize = 3;
/// If more lines than this follow an error, the program is taken to have recovered from it, unless it looks like an
/// uncaught exception. Indented lines do not count.
const MAX_LINES_AFTER_ERROR: usize = 60;
/// The limit that replaces [`MAX_LINES_AFTER_ERROR`] for a program that has not exited.
const FRESH_REACH: usize = 15;

#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub line: String,
    pub kind: CauseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CauseKind {
    /// An error of the program's own.
    Error,
    /// An error that only says that a peer was lost.
    LostPeer,
    /// Nothing looks like an error.
    LastLines,
}

/// Finds the cause in the plain-text log of a program that has exited. It returns None if the log is blank.
pub fn find(log: &str, exit_code: Option<i32>) -> Option<Cause> {
    // Python exits with 1 after an uncaught exception, however much its exit handlers then print.
    find_within(log, MAX_LINES_AFTER_ERROR, exit_code == Some(1))
}

/// Finds the cause in the log of a program that is still running, but may be about to exit.
pub fn find_in_running(log: &str) -> Option<Cause> {
    find_within(log, FRESH_REACH, false)
}

/// The length of the part of `log` that ends with the cause, and with the rest of its message.
pub fn end_of(log: &str, cause: &Cause) -> usize {
    let (output, death) = torchrun::unwrap(log);
    let lines = Vec::from_iter(log[..log.floor_char_boundary(output.len() + 1)].split_inclusive('\n'));
    let said = cause.line.trim_end_matches("...");
    let states_cause = |line: &&str| {
        let line = text::head(errors::without_rank(line), 4 * MAX_BYTES);
        line.contains(said) || (line.len() >= MIN_DETAIL_BYTES && said.contains(&line))
    };
    let count = match lines
        .iter()
        .rposition(states_cause)
        .filter(|_| cause.kind != CauseKind::LastLines)
    {
        Some(last) => {
            let mark = errors::rank_mark(lines[last]);
            let later = lines[last + 1..].iter();
            last + 1
                + later
                    .take_while(|line| mark.is_some() && errors::rank_mark(line) == mark)
                    .count()
        }
        // Only the first line of torchrun's report names the signal.
        None => lines.len() + usize::from(death.is_some()),
    };
    log.split_inclusive('\n').take(count).map(str::len).sum()
}

/// The signal that an exit code stands for, if it is one that means a crash or a kill.
pub fn signal_of_exit(code: i32) -> Option<&'static str> {
    signal(code.checked_sub(128)?)
}

fn signal(number: i32) -> Option<&'static str> {
    match number {
        4 => Some("SIGILL"),
        6 => Some("SIGABRT"),
        7 => Some("SIGBUS, as when /dev/shm is too small"),
        8 => Some("SIGFPE"),
        9 => Some("SIGKILL, as when memory runs out"),
        11 => Some("SIGSEGV"),
        _ => None,
    }
}

fn find_within(log: &str, reach: usize, may_be_uncaught: bool) -> Option<Cause> {
    let (output, death) = torchrun::unwrap(log);
    let lines = Vec::from_iter(
        output
            .lines()
            .filter(|line| !torchrun::is_own_line(line))
            .map(errors::without_rank),
    );
    let (lines, from_mpirun) = mpirun::unwrap(lines);
    let mut found = errors::within(&lines, reach);
    if found.iter().all(|cause| cause.kind != CauseKind::Error) {
        found.extend(errors::uncaught_in_rank(torchrun::latest_round(output)));
    }
    if found.is_empty() && death.is_none() && may_be_uncaught {
        found.extend(errors::uncaught(&lines));
    }
    // The program's own error takes precedence over mpirun's, unless it is only the name of a signal.
    if let Some(cause) = from_mpirun {
        found.retain(|said| !errors::is_bare_signal(&said.line));
        found.insert(0, cause);
    }
    // A chain of exceptions ends in the one that killed the program. Among errors about a lost peer, the first is the
    // nearest to the cause.
    let own = found.iter().rfind(|cause| cause.kind == CauseKind::Error);
    let cause = match (own, found.first(), death) {
        (Some(own), _, _) => own.clone(),
        // Libraries abort on purpose when they lose a peer.
        (None, Some(lost), Some(death)) if death.signal == "SIGABRT" => lost.clone(),
        (None, _, Some(death)) => Cause {
            line: format!("local rank {} was killed by {}", death.rank, death.signal),
            kind: CauseKind::Error,
        },
        (None, Some(lost), None) => lost.clone(),
        (None, None, None) => return last_lines(&lines),
    };
    Some(Cause {
        line: text::head(&cause.line, MAX_BYTES),
        ..cause
    })
}

fn last_lines(lines: &[&str]) -> Option<Cause> {
    let mut last = Vec::from_iter(
        lines
            .iter()
            .rev()
            .copied()
            .filter(|line| !line.trim().is_empty())
            .take(LAST_LINES),
    );
    last.reverse();
    let kind = if errors::says_peer_is_lost(last.last()?) {
        CauseKind::LostPeer
    } else {
        CauseKind::LastLines
    };
    Some(Cause {
        line: text::tail(&last.join(" | "), MAX_BYTES),
        kind,
    })
}
