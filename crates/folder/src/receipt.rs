//! The digests of what a pull has copied from a job that is still running. A later pull may replace those copies
//! without being forced to, since the user has not changed them.

use crate::archive;
use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const FILE: &str = ".kubectl-train-receipt";

#[derive(Serialize, Deserialize)]
pub struct Receipt {
    source: String,
    pub digests: BTreeMap<PathBuf, String>,
}

impl Receipt {
    /// Reads the folder's receipt. One from another source vouches for nothing.
    pub fn read(folder: &Dir, source: &str) -> Self {
        let stored = folder
            .read(FILE)
            .ok()
            .and_then(|bytes| serde_json::from_slice::<Self>(&bytes).ok());
        stored.filter(|stored| stored.source == source).unwrap_or(Self {
            source: source.into(),
            digests: BTreeMap::new(),
        })
    }

    pub fn is_untouched_copy(&self, folder: &Dir, path: &Path) -> bool {
        let is_current = |digest: &String| {
            folder
                .open(path)
                .and_then(archive::digest)
                .is_ok_and(|found| found == *digest)
        };
        self.digests.get(path).is_some_and(is_current)
    }

    /// Keeps the receipt only if the job may write more.
    pub fn save(&self, folder: &Dir, is_final: bool) -> anyhow::Result<()> {
        let _ = folder.remove_file(FILE);
        if !is_final {
            folder.write(FILE, serde_json::to_vec(self)?)?;
        }
        Ok(())
    }
}
