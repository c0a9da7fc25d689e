//! torchrun ends every failure with a traceback and a table of its own, which say nothing of the cause.

use tfjob_supervisor::log_end::RANK_FAILED;

/// A process that a signal has killed.
pub struct Death<'a> {
    pub rank: &'a str,
    pub signal: &'static str,
}

/// Returns the log up to torchrun's report of the failure, and the signal that the report names, if any.
pub fn unwrap(log: &str) -> (&str, Option<Death<'_>>) {
    // An elastic job may have continued after the failure.
    let Some((before, verdict)) = log
        .rsplit_once(RANK_FAILED)
        .filter(|(_, rest)| rest.contains("ChildFailedError"))
    else {
        return (log, None);
    };
    (
        before.rsplit_once('\n').map_or("", |(output, _)| output),
        death(verdict),
    )
}

/// Parses text such as `-11) local_rank: 1 (pid: 7)`.
fn death(verdict: &str) -> Option<Death<'_>> {
    let (code, rest) = verdict.split_once(") local_rank: ")?;
    Some(Death {
        rank: rest.split(' ').next()?,
        signal: super::signal(code.strip_prefix('-')?.parse().ok()?)?,
    })
}

/// The part of the output since torchrun last started the ranks again.
pub fn latest_round(output: &str) -> &str {
    output.rsplit(RANK_FAILED).next().unwrap_or(output)
}

pub fn is_own_line(line: &str) -> bool {
    line.contains("closing signal SIG") || line.contains(RANK_FAILED)
}

/// Returns the exit codes in torchrun's final table. The last code is torchrun's root cause, and a signal is negative.
pub fn exit_codes(output: &str) -> Vec<i32> {
    if !output.contains("Root Cause (first observed failure):") {
        return Vec::new();
    }
    let table = output.rsplit("ChildFailedError").next().unwrap_or(output);
    let rows = table
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix("exitcode  : "));
    rows.filter_map(|row| row.split(' ').next()?.parse().ok()).collect()
}
