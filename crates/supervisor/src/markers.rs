//! The lines that a supervisor adds to a container's log and to its termination message.

use std::time::Duration;

pub(crate) const ATTEMPT_PREFIX: &str = "--- tfjob-supervisor: attempt ";
const ATTEMPT_SUFFIX: &str = " begins ---\n";
const HELD_PREFIX: &str = "tfjob-supervisor: seconds spent waiting for the controller after the exit: ";

/// The last line of the termination message, if the container ends after one attempt has been stopped and before the
/// next has begun. Its exit code is then no program's result.
pub const BETWEEN_ATTEMPTS: &str = "tfjob-supervisor: the pod ended while it waited for its next attempt";

/// The last line of the termination message, if the controller may not have heard of the exit.
pub fn held_for(time: Duration) -> String {
    format!("{HELD_PREFIX}{}", time.as_secs())
}

/// Splits a termination message into the program's own, and the seconds by which the container outlived the program.
pub fn split_time_held(message: &str) -> (&str, u32) {
    let parts = message.rsplit_once(HELD_PREFIX);
    parts
        .and_then(|(own, seconds)| Some((own, seconds.parse().ok()?)))
        .unwrap_or((message, 0))
}

/// Container runtimes report this code for a command that cannot be started, and so does a supervisor.
pub const CANNOT_START: u8 = 128;

pub fn is_failure_to_start(code: i32, message: &str) -> bool {
    code == i32::from(CANNOT_START) && latest_attempt(message).starts_with("tfjob-supervisor: exec")
}

pub fn attempt_begins(attempt: u32) -> String {
    format!("{ATTEMPT_PREFIX}{attempt}{ATTEMPT_SUFFIX}")
}

/// The part of a container's output that its latest attempt wrote.
pub fn latest_attempt(output: &str) -> &str {
    let rest = output.rsplit_once(ATTEMPT_PREFIX).map(|(_, rest)| rest);
    let latest = rest.and_then(|rest| rest.split_once(ATTEMPT_SUFFIX));
    latest.map_or(output, |(_, latest)| latest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn earlier_attempts_are_cut_off() {
        let log = format!("KeyError\n{}OSError\n{}step 1\n", attempt_begins(1), attempt_begins(2));
        assert_eq!([latest_attempt(&log), latest_attempt("step 1\n")], ["step 1\n"; 2]);
    }
}
