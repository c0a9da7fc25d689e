//! Opens the page in the user's browser.

use std::io::Write;
use std::process::{Command, Stdio};
use tempfile::NamedTempFile;

/// Other users can read a command line, so the browser is given a private file that leads to the address. The file is
/// deleted when the result is dropped. If no browser opens, the user still has the printed address.
pub fn open(address: &str) -> std::io::Result<Option<NamedTempFile>> {
    let has_desktop = ["DISPLAY", "WAYLAND_DISPLAY"]
        .iter()
        .any(|name| std::env::var_os(name).is_some());
    let opener = match std::env::consts::OS {
        "macos" => "open",
        _ if has_desktop => "xdg-open",
        _ => return Ok(None),
    };
    let mut file = tempfile::Builder::new()
        .prefix("kubectl-train-")
        .suffix(".html")
        .tempfile()?;
    write!(
        file,
        r#"<!doctype html><meta http-equiv="refresh" content="0;url={address}">"#
    )?;
    let mut command = Command::new(opener);
    command
        .arg(file.path())
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    // In a group of its own, a newly started browser is not closed by the Ctrl-C that stops the plugin.
    std::os::unix::process::CommandExt::process_group(&mut command, 0).spawn()?;
    Ok(Some(file))
}
