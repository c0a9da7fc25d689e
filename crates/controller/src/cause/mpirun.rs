//! mpirun prints its own messages between lines of `-` or `=`. Most of them say only that some rank has failed.

use super::{Cause, CauseKind};

const MIN_RULE: usize = 60;
const ONLY_A_VERDICT: [&str; 5] = [
    "Primary job",
    "detected that one or more processes exited",
    "MPI_ABORT was invoked",
    "has exited due to process rank",
    "BAD TERMINATION",
];
const OWN_ERRORS: [&str; 4] = [
    "noticed that process rank",
    "not enough slots available",
    "was unable to find the specified executable",
    "was unable to launch the specified application",
];
const LOST_WORKERS: [&str; 3] = [
    "lost communication with a remote daemon",
    "daemon failed to report back",
    "unable to reliably start",
];
/// The lines that MPICH prints below such a message.
const FOOTERS: [&str; 2] = ["This typically refers to a problem", "Please see the FAQ page"];
const HYDRA_DEATHS: [&str; 2] = ["KILLED BY SIGNAL: ", "EXIT STRING: "];

/// The program's own lines, and the cause that mpirun gives, if it gives one.
pub fn unwrap(lines: Vec<&str>) -> (Vec<&str>, Option<Cause>) {
    let mut output = Vec::new();
    let mut cause = None;
    let mut rest = &lines[..];
    while let [line, later @ ..] = rest {
        rest = later;
        if is_separator(line) && later.first().is_some_and(|first| is_mpiruns(first)) {
            let length = later.iter().position(|line| is_separator(line)).unwrap_or(later.len());
            cause = cause.or_else(|| framed_cause(&later[..length]));
            rest = later.get(length + 1..).unwrap_or_default();
        } else if let Some(death) = hydra_death(line) {
            cause = Some(death);
        } else if !FOOTERS.iter().any(|footer| line.starts_with(footer)) {
            output.push(*line);
        }
    }
    (output, cause)
}

fn is_separator(line: &str) -> bool {
    line.len() >= MIN_RULE && line.trim_end().bytes().all(|byte| byte == b'-' || byte == b'=')
}

fn says(line: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| line.contains(phrase))
}

fn is_mpiruns(first: &str) -> bool {
    says(first, &ONLY_A_VERDICT) || says(first, &OWN_ERRORS) || says(first, &LOST_WORKERS)
}

fn framed_cause(message: &[&str]) -> Option<Cause> {
    let first = message.first()?;
    let paragraph = message.iter().copied().take_while(|line| !line.trim().is_empty());
    let text = Vec::from_iter(paragraph).join(" ");
    if let Some(death) = open_mpi_death(&text) {
        return Some(error(death));
    }
    if says(first, &ONLY_A_VERDICT) {
        // Intel MPI ends the other ranks with SIGKILL, and reports that too.
        let deaths = message.iter().filter(|line| !line.contains("SIGNAL: 9 "));
        return deaths.copied().find_map(hydra_death);
    }
    let kind = if says(first, &LOST_WORKERS) {
        CauseKind::LostPeer
    } else {
        CauseKind::Error
    };
    Some(Cause {
        line: text.trim_end_matches(':').into(),
        kind,
    })
}

/// Parses a message such as `process rank 1 with PID 7 on node a-worker-0 exited on signal 9 (Killed).`
fn open_mpi_death(text: &str) -> Option<String> {
    let word_after = |marker| text.split_once(marker)?.1.split(' ').next();
    let rank = word_after("process rank ")?;
    let host = word_after("on node ")?;
    let signal = super::signal(word_after("on signal ")?.parse().ok()?)?;
    Some(format!("rank {rank} on {host} was killed by {signal}"))
}

/// Parses Intel's `KILLED BY SIGNAL: 11 (Segmentation fault)`, or MPICH's `EXIT STRING: Killed (signal 9)`.
fn hydra_death(line: &str) -> Option<Cause> {
    let (_, rest) = HYDRA_DEATHS.iter().find_map(|marker| line.split_once(marker))?;
    let number = rest.split([' ', ')']).find_map(|word| word.parse().ok())?;
    Some(error(format!("a rank was killed by {}", super::signal(number)?)))
}

fn error(line: String) -> Cause {
    Cause {
        line,
        kind: CauseKind::Error,
    }
}
