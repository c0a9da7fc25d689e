//! kubectl runs this when Tab is pressed after `kubectl train`.

use std::process::{Command, ExitCode};

fn main() -> std::io::Result<ExitCode> {
    let plugin = std::env::current_exe()?.with_file_name("kubectl-train");
    let status = Command::new(plugin)
        .args(["complete", "--"])
        .args(std::env::args_os().skip(1))
        .status()?;
    Ok(if status.success() {
        ExitCode::SUCCESS
    } else {
        ExitCode::FAILURE
    })
}
