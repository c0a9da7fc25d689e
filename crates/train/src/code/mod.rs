//! The files that are shipped with a job.

mod git;
mod secrets;
mod select;
#[cfg(test)]
pub mod tests;
mod walk;

pub use select::{Filters, Selection, Why, is_within};

use anyhow::{Context, ensure};
use std::collections::BTreeMap;
use std::path::Path;
use tfjob_folder::{Archive, Content};

pub const MAX_BYTES: u64 = 100_000_000;
pub const MAX_FILES: usize = 10_000;
/// A file in a folder that `pull` has created.
pub const PULLED_MARKER: &str = ".kubectl-train-pulled";
/// The name under which a requirements file from outside the folder is shipped.
const OUTSIDE_REQUIREMENTS: &str = ".requirements.txt";

/// Each file's content, by its path in the working folder.
#[derive(Default)]
pub struct Code(pub BTreeMap<String, Content>);

impl Code {
    pub fn unpack(archive: &Archive) -> anyhow::Result<Self> {
        Ok(Self(archive.files()?.into_iter().collect()))
    }

    pub fn pack(&self) -> anyhow::Result<Archive> {
        Archive::pack(self.0.iter().map(|(path, content)| (path.as_str(), content)))
    }

    pub fn bytes(&self, path: &str) -> Option<&[u8]> {
        match self.0.get(path)? {
            Content::File { bytes, .. } => Some(bytes),
            Content::Link(_) | Content::EmptyFolder => None,
        }
    }

    /// The paths of the files and links.
    pub fn files(&self) -> impl Iterator<Item = &String> {
        self.0
            .iter()
            .filter(|(_, content)| **content != Content::EmptyFolder)
            .map(|(path, _)| path)
    }

    pub fn size(&self) -> u64 {
        self.0
            .keys()
            .filter_map(|path| self.bytes(path))
            .map(|bytes| bytes.len() as u64)
            .sum()
    }

    /// Adds a requirements file that is not among the code, and returns its path there.
    pub fn add_requirements(&mut self, file: &Path) -> anyhow::Result<String> {
        let text = tfjob_manifest::load(file).map_err(|problem| anyhow::anyhow!(problem.in_file(file)))?;
        self.0.insert(
            OUTSIDE_REQUIREMENTS.into(),
            Content::File {
                mode: 0o644,
                bytes: text.into(),
            },
        );
        Ok(OUTSIDE_REQUIREMENTS.into())
    }

    /// Makes a script runnable. Unlike Python, a shell fails on the byte-order mark and the CRLFs of Windows editors.
    pub fn make_runnable(&mut self, path: &str) {
        if let Some(Content::File { mode, bytes }) = self.0.get_mut(path) {
            *mode |= 0o111;
            use_unix_text(bytes);
        }
    }
}

fn use_unix_text(bytes: &mut Vec<u8>) {
    if let Ok(text) = tfjob_manifest::decode(bytes) {
        // In a file that has line feeds, a lone carriage return is meant to be printed.
        *bytes = text
            .replace(if text.contains('\n') { "\r\n" } else { "\r" }, "\n")
            .into();
    }
}

/// A path within the folder as text, without any `./`.
pub fn inner_path(path: &Path) -> anyhow::Result<String> {
    use std::path::Component::{CurDir, Normal};
    let parts = Vec::from_iter(path.components().filter(|part| *part != CurDir));
    ensure!(
        parts.iter().all(|part| matches!(part, Normal(_))),
        "{} is not within the folder",
        path.display()
    );
    let names: Option<Vec<_>> = parts.iter().map(|part| part.as_os_str().to_str()).collect();
    Ok(names
        .with_context(|| format!("the name of {} is not UTF-8", path.display()))?
        .join("/"))
}
