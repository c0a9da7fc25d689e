//! torchrun ends every failure with a traceback and a table of its own, which say nothing of the cause.

const FAILED: &str = "failed (exitcode: ";

/// A process that a signal has killed.
pub struct Death<'a> {
    pub rank: &'a str,
    pub signal: &'static str,
}

/// The log up to torchrun's verdict, and the signal that it names there, if any.
pub fn unwrap(log: &str) -> (&str, Option<Death<'_>>) {
    // An elastic job may have gone on after the failure.
    let Some((before, verdict)) = log
        .rsplit_once(FAILED)
        .filter(|(_, rest)| rest.contains("ChildFailedError"))
    else {
        return (log, None);
    };
    (
        before.rsplit_once('\n').map_or("", |(output, _)| output),
        death(verdict),
    )
}

/// From `-11) local_rank: 1 (pid: 7)`.
fn death(verdict: &str) -> Option<Death<'_>> {
    let (code, rest) = verdict.split_once(") local_rank: ")?;
    Some(Death {
        rank: rest.split(' ').next()?,
        signal: super::signal(code.strip_prefix('-')?.parse().ok()?)?,
    })
}

pub fn is_own_line(line: &str) -> bool {
    line.contains("closing signal SIG") || line.contains(FAILED)
}

/// The codes in the table that torchrun prints last, of which the last is its root cause. A signal's is negative.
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
