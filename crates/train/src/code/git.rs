//! Asks git about a folder, so that the user's own git decides what belongs to a repository.

use anyhow::bail;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn git(folder: &Path, arguments: &[&str]) -> Option<Output> {
    let mut command = Command::new("git");
    command
        .arg("--no-optional-locks")
        .args(arguments)
        .current_dir(folder)
        .env("LC_ALL", "C");
    command.output().ok()
}

/// The paths in `folder` that git does not ignore, each with whether it is tracked. A submodule is one path. The list
/// is empty if the folder is in no repository, or if git is not installed.
pub fn files(folder: &Path) -> anyhow::Result<Vec<(PathBuf, bool)>> {
    let Some(output) = git(
        folder,
        &["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"],
    ) else {
        return Ok(Vec::new());
    };
    let errors = String::from_utf8_lossy(&output.stderr);
    if !output.status.success() && !errors.contains("not a git repository") {
        bail!(
            "git cannot list {}: {}",
            folder.display(),
            errors.lines().next().unwrap_or_default()
        );
    }
    // Each entry is a tag, a space and a path.
    let entries = output
        .stdout
        .split(|byte| *byte == 0)
        .filter_map(|entry| entry.split_at_checked(2));
    let files = entries.map(|(tag, path)| (PathBuf::from(OsStr::from_bytes(path)), tag != b"? "));
    // A submodule that is not checked out lists itself.
    Ok(files.filter(|(path, _)| path.file_name().is_some()).collect())
}

/// The commit that is checked out, with `-dirty` after it if `path` differs from it anywhere but in `except`.
pub fn commit<'a>(folder: &Path, path: &str, except: impl Iterator<Item = &'a String>) -> Option<String> {
    let head = git(folder, &["rev-parse", "HEAD"]).filter(|output| output.status.success())?;
    let mut pathspecs = vec![format!(":(literal){path}")];
    pathspecs.extend(except.map(|path| format!(":(literal,exclude){path}")));
    let mut arguments = vec!["status", "--porcelain", "--"];
    arguments.extend(pathspecs.iter().map(String::as_str));
    let changes = git(folder, &arguments)?;
    let suffix = if changes.stdout.is_empty() { "" } else { "-dirty" };
    Some(format!("{}{suffix}", String::from_utf8_lossy(&head.stdout).trim()))
}
