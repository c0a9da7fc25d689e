//! Some launchers exit with 1 whatever ended the program, and give its real exit code only in their last lines.

use super::torchrun;

const SIGNAL_BASE: i32 = 128;
/// The codes with which a rank ends when it has lost a peer, or when torchrun stops it: 1, SIGABRT, SIGKILL or SIGTERM.
const BYSTANDERS_CODES: [i32; 4] = [1, -6, -9, -15];

/// The program's own exit code, as a shell would give it, if `output` ends in a launcher's report of one.
pub fn hidden_exit_code(output: &str) -> Option<i32> {
    let codes = torchrun::exit_codes(output);
    // When several ranks end together, torchrun may report any of them as the first.
    let telling = codes.iter().rfind(|code| !BYSTANDERS_CODES.contains(code));
    let code = telling.or(codes.last()).copied().or_else(|| of_last_line(output))?;
    match code {
        1..=255 => Some(code),
        -64..=-1 => Some(SIGNAL_BASE - code),
        _ => None,
    }
}

/// Reads the exit code from the exception that `torch.multiprocessing.spawn` or `accelerate launch` raises.
fn of_last_line(output: &str) -> Option<i32> {
    let line = output.lines().rfind(|line| !line.trim().is_empty())?;
    let marker = if line.contains("ProcessExitedException: ") {
        "terminated with exit code "
    } else if line.contains("CalledProcessError: ") && output.contains("accelerate/commands/launch.py") {
        "returned non-zero exit status "
    } else {
        return None;
    };
    line.rsplit_once(marker)?
        .1
        .trim_end()
        .trim_end_matches('.')
        .parse()
        .ok()
}
