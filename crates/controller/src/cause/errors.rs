//! Recognises the lines of a log that state an error.

use super::{Cause, CauseKind};
use std::collections::BTreeMap;
use tfjob_supervisor::log_end::{TRACEBACK, is_top_frame};

/// Python prints this before an exception in an exit handler or a destructor, which ends nothing.
const IGNORED: &str = "Exception ignored ";
const MAX_INTERLEAVED_LINES: usize = 200;
const EXCEPTION_ENDINGS: [&str; 3] = ["Error", "Exception", "Interrupt"];
/// Launchers raise these exceptions when the program that they ran has failed.
const WRAPPERS: [&str; 2] = ["ChildFailedError", "CalledProcessError"];
/// What native code, or the shell or ssh around it, prints when it crashes.
const CRASHES: [&str; 7] = [
    "ssh: connect to host",
    "ssh: Could not resolve",
    "Permission denied (publickey",
    "what():",
    "Fatal Python error:",
    "Check failed:",
    "Watchdog caught collective operation timeout",
];
const SIGNALS: [&str; 3] = ["Segmentation fault", "Bus error", "Illegal instruction"];
/// Lower-case words with which a program explains why it exits.
const COMPLAINTS: [&str; 6] = ["error", "fail", "fatal", "abort", "giving up", "exiting"];
/// What Gloo, NCCL, TensorFlow, JAX and XGBoost print when they have lost a peer, in lower case.
const LOST_PEER: [&str; 22] = [
    "barrier timed out",
    "coordinationservice",
    "connection closed by peer",
    "connection closed by remote peer",
    "connection reset by peer",
    "connection was likely closed",
    "failed to recv, got 0 bytes",
    "broken pipe",
    "timed out waiting",
    "remote process exited",
    "ncclremoteerror",
    "communicator was aborted",
    "collective operation timeout",
    "distnetworkerror",
    "diststoreerror",
    "rendezvousconnectionerror",
    "rendezvousclosederror",
    "signalexception",
    "unavailableerror",
    "collective ops is aborted",
    "another task died",
    "coordination service",
];

/// Strips a launcher's prefix, such as `[rank3]: ` or `[1,0]<stderr>:`, from a line.
pub fn without_rank(mut line: &str) -> &str {
    let is_mark = |mark: &str| mark.starts_with('[') && mark.ends_with([']', '>']) && !mark.contains(' ');
    while let Some((mark, rest)) = line.split_once(':')
        && is_mark(mark)
    {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}

/// The errors that have at most `reach` unindented lines after them, in order.
pub fn within(lines: &[&str], reach: usize) -> Vec<Cause> {
    let mut unindented = (0..lines.len()).rev().filter(|number| !is_indented(lines[*number]));
    let first = unindented.nth(reach).unwrap_or(0);
    let mut causes = Vec::new();
    let mut in_traceback = false;
    let mut is_ignored = false;
    for (number, line) in lines.iter().enumerate().skip(first) {
        let ends_traceback = in_traceback && !is_indented(line);
        in_traceback = line.starts_with("  File \"") || (in_traceback && is_indented(line));
        is_ignored |= line.starts_with(IGNORED);
        if is_exception(line, ends_traceback) {
            if !std::mem::take(&mut is_ignored) {
                causes.push(classify(with_detail(line, &lines[number + 1..])));
            }
        } else {
            causes.extend(crash(line).map(classify));
        }
    }
    causes
}

/// The last exception whose traceback begins at the top of the program, however far back it is.
///
/// An exception that the program's top level caught and printed looks the same. So this returns None if the log's last
/// line gives another reason for the exit.
pub fn uncaught(lines: &[&str]) -> Option<Cause> {
    let last_words = lines.iter().rfind(|line| !line.trim().is_empty())?.to_lowercase();
    if COMPLAINTS.iter().any(|word| last_words.contains(word)) && !is_exception(lines.last()?, false) {
        return None;
    }
    last_from_top(lines)
}

/// The first error of a rank's own that PyTorch has marked with the rank. It marks only exceptions that nothing caught.
pub fn uncaught_in_rank(output: &str) -> Option<Cause> {
    let mut ranks = BTreeMap::<_, (usize, Vec<&str>)>::new();
    for (number, line) in output.lines().enumerate() {
        // A traceback may begin in the line of a progress bar.
        let start = line.rfind("[rank").filter(|_| line.contains(TRACEBACK));
        let line = &line[start.unwrap_or(0)..];
        if let Some(mark) = rank_mark(line) {
            ranks
                .entry(mark)
                .or_insert((number, Vec::new()))
                .1
                .push(without_rank(line));
        }
    }
    let causes = ranks
        .values()
        .filter_map(|(first, lines)| Some((first, last_from_top(lines)?)));
    let own = causes.filter(|(_, cause)| cause.kind == CauseKind::Error);
    Some(own.min_by_key(|(first, _)| *first)?.1)
}

/// The start of a line such as `[rank3]: KeyError`, up to its colon.
pub fn rank_mark(line: &str) -> Option<&str> {
    let (mark, _) = line.split_once(':')?;
    mark.strip_prefix("[rank")?.strip_suffix(']')?.parse::<u32>().ok()?;
    Some(mark)
}

fn last_from_top(lines: &[&str]) -> Option<Cause> {
    let is_start = |pair: &[&str]| pair[0].contains(TRACEBACK) && is_top_frame(pair[1]);
    let start = lines.windows(2).rposition(is_start)? + 1;
    let first = start + lines[start..].iter().position(|line| !is_indented(line))?;
    // Other ranks' lines may have come in between.
    let mut candidates = (first..lines.len()).take(MAX_INTERLEAVED_LINES);
    let end = candidates.find(|number| is_exception(lines[*number], *number == first))?;
    Some(classify(with_detail(lines[end], &lines[end + 1..])))
}

fn classify(line: String) -> Cause {
    let kind = if says_peer_is_lost(&line) {
        CauseKind::LostPeer
    } else {
        CauseKind::Error
    };
    Cause { line, kind }
}

pub fn says_peer_is_lost(line: &str) -> bool {
    let line = line.to_lowercase();
    LOST_PEER.iter().any(|words| line.contains(words))
}

pub fn is_bare_signal(line: &str) -> bool {
    SIGNALS.iter().any(|name| line.starts_with(name))
}

fn is_indented(line: &str) -> bool {
    line.is_empty() || line.starts_with([' ', '\t'])
}

fn is_exception(line: &str, ends_traceback: bool) -> bool {
    let name = line.split(':').next().unwrap_or(line);
    let class = name.rsplit('.').next().unwrap_or(name);
    name.chars().all(|c| c.is_alphanumeric() || c == '.' || c == '_')
        && class.starts_with(char::is_uppercase)
        && !WRAPPERS.contains(&class)
        && (ends_traceback || EXCEPTION_ENDINGS.iter().any(|ending| class.ends_with(ending)))
}

/// Some exceptions say only where they happened, and give the rest further down.
fn with_detail(line: &str, later: &[&str]) -> String {
    let after = |marker: &str| later.iter().skip_while(|line| !line.starts_with(marker)).nth(1);
    let detail = if line.ends_with("Graph execution error:") {
        later
            .windows(2)
            .find(|pair| pair[1].trim_start().starts_with("[["))
            .map(|pair| &pair[0])
    } else if line.contains("Exception encountered when calling") || line.trim_end().ends_with(':') {
        later.iter().find(|line| !line.trim().is_empty())
    } else if line.contains("NCCL error") {
        after("Last error:")
    } else {
        None
    };
    match detail {
        Some(detail) => format!("{line} {detail}"),
        None => line.into(),
    }
}

fn crash(line: &str) -> Option<String> {
    // A fatal line from Abseil or glog looks like `F1226 08:51:23.932746 30503 client.h:80] Terminating`.
    let is_fatal = line
        .strip_prefix('F')
        .and_then(|rest| rest.split_once(' '))
        .is_some_and(|(date, _)| date.len() == 4 && date.parse::<u16>().is_ok());
    if is_fatal && let Some((_, message)) = line.split_once("] ") {
        return Some(message.into());
    }
    let start = CRASHES.iter().chain(&SIGNALS).find_map(|words| line.find(words))?;
    Some(line[start..].trim_start_matches("what():").into())
}
