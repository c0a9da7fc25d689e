//! The layout of a job's volume. It is a stored format: a later release must be able to read it.
//!
//! ```text
//! owner                   the names of the job and the claim
//! code.tar.gz             the shipped code
//! work/                   the working folder, which is all that the program sees
//! earlier-attempts/N/     working folders that were set aside
//! ```

use crate::archive;
use crate::protocol::Entry;
use anyhow::{Context, ensure};
use std::collections::HashMap;
use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};
use tempfile::NamedTempFile;
use walkdir::WalkDir;

pub const WORK: &str = "work";
pub(crate) const CODE: &str = "code.tar.gz";
const OWNER: &str = "owner";
const EARLIER_ATTEMPTS: &str = "earlier-attempts";

pub struct Volume {
    pub root: PathBuf,
}

/// What is needed to tell whether the program has written to a shipped file.
enum Shipped {
    File {
        size: u64,
        digest: String,
        modified: SystemTime,
    },
    Link(PathBuf),
}

/// The modification time that unpacked files are given. It shows which of them the program has written again, even with
/// the same bytes, as it may a model's `config.json`. It is before any such write, even where times are kept coarsely.
fn shipping_time(code: &File) -> io::Result<SystemTime> {
    Ok(code.metadata()?.modified()? - Duration::from_secs(2))
}

/// Gives a file its name, unless another pod has been quicker. Replacing that pod's file would break its readers on NFS.
fn publish(file: NamedTempFile, path: &Path, is_there: impl Fn() -> bool) -> io::Result<()> {
    match file.persist_noclobber(path) {
        Err(refusal) if !is_there() => Ok(refusal.file.persist(path).map(drop)?),
        _ => Ok(()),
    }
}

impl Volume {
    /// Marks the volume as this owner's. A volume that was not wiped between two claims, or a claim that a copied
    /// manifest names, would otherwise have a job resume from another job's checkpoints.
    pub fn take(&self, owner: &str) -> anyhow::Result<()> {
        let path = self.root.join(OWNER);
        match fs::read_to_string(&path) {
            Ok(found) => ensure!(
                found == owner,
                "the volume already holds the files of {found}; each job needs its own, which `kubectl train rerun` gives it"
            ),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let mut file = self.temporary_file()?;
                file.write_all(owner.as_bytes())?;
                publish(file, &path, || path.exists())?;
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    /// The user and group of the program, if root is not root on this volume, as on NFS with `root_squash`, and so
    /// cannot read the program's private files.
    pub fn user_to_read_as(&self) -> Option<(u32, u32)> {
        let squashed = self.root.join(OWNER).metadata().ok()?.uid();
        let entries = (squashed != 0).then(|| WalkDir::new(self.root.join(WORK)))?.into_iter();
        let mut files = entries.filter_map(|entry| entry.ok()?.metadata().ok());
        files
            .find(|file| file.uid() != squashed)
            .map(|file| (file.uid(), file.gid()))
    }

    fn temporary_file(&self) -> anyhow::Result<NamedTempFile> {
        let mut builder = tempfile::Builder::new();
        let file = builder
            .permissions(Permissions::from_mode(0o644))
            .tempfile_in(&self.root);
        file.context("cannot write to the volume")
    }

    pub fn open_code(&self) -> io::Result<File> {
        File::open(self.root.join(CODE))
    }

    pub fn has_code(&self, digest: &str) -> bool {
        self.open_code()
            .and_then(archive::digest)
            .is_ok_and(|found| found == digest)
    }

    /// Stores the code, if it arrives whole.
    pub fn store_code(&self, mut archive: impl Read, digest: &str) -> anyhow::Result<()> {
        let mut file = self.temporary_file()?;
        io::copy(&mut archive, &mut file).context("cannot store the code")?;
        ensure!(
            archive::digest(file.reopen()?)? == digest,
            "the code arrived incomplete"
        );
        file.as_file().sync_all()?;
        Ok(publish(file, &self.root.join(CODE), || self.has_code(digest))?)
    }

    /// Makes the working folder from the code, unless it exists. Several pods may do this at once on a shared volume.
    pub fn unpack(&self) -> anyhow::Result<()> {
        let work = self.root.join(WORK);
        if work.exists() {
            return Ok(());
        }
        let unpacked = tempfile::tempdir_in(&self.root)?;
        let code = self.open_code()?;
        let modified = shipping_time(&code)?;
        archive::open(code)
            .unpack(&unpacked)
            .context("cannot unpack the code")?;
        for entry in WalkDir::new(&unpacked) {
            let entry = entry?;
            // The program may run as any user. Some file systems refuse to change modes or times.
            if entry.file_type().is_dir() {
                let _ = fs::set_permissions(entry.path(), Permissions::from_mode(0o777));
            } else if entry.file_type().is_file() {
                let _ = File::open(entry.path()).and_then(|file| file.set_modified(modified));
            }
        }
        match fs::rename(&unpacked, &work) {
            Err(error) if !work.exists() => Err(error).context("cannot make the working folder"),
            _ => Ok(()),
        }
    }

    /// Moves the working folder out of the program's sight, and keeps it for `pull`.
    pub fn set_work_aside(&self) -> anyhow::Result<()> {
        let work = self.root.join(WORK);
        if !work.exists() {
            return Ok(());
        }
        let mut has_news = false;
        self.walk(WORK, &self.shipped()?, &mut |_| {
            has_news = true;
            Ok(())
        })?;
        if !has_news {
            return Ok(fs::remove_dir_all(work)?);
        }
        let earlier = self.root.join(EARLIER_ATTEMPTS);
        fs::create_dir_all(&earlier)?;
        let count = fs::read_dir(&earlier)?.count();
        Ok(fs::rename(work, earlier.join(count.to_string()))?)
    }

    /// Calls `found` for each file that the program has written or changed, and for each that cannot be read.
    pub fn new_files(&self, mut found: impl FnMut(Entry) -> io::Result<()>) -> anyhow::Result<()> {
        let shipped = self.shipped()?;
        let mut folders = Vec::new();
        for name in fs::read_dir(&self.root)? {
            match name?.file_name().to_str() {
                Some(WORK) => folders.push(WORK.to_owned()),
                Some(EARLIER_ATTEMPTS) => {
                    for attempt in fs::read_dir(self.root.join(EARLIER_ATTEMPTS))? {
                        folders.push(format!("{EARLIER_ATTEMPTS}/{}", attempt?.file_name().display()));
                    }
                }
                _ => {}
            }
        }
        folders
            .iter()
            .try_for_each(|folder| self.walk(folder, &shipped, &mut found))
    }

    fn shipped(&self) -> anyhow::Result<HashMap<PathBuf, Shipped>> {
        let mut files = HashMap::new();
        // Without the code, every file counts as new.
        let Ok(code) = self.open_code() else { return Ok(files) };
        let modified = shipping_time(&code)?;
        for entry in archive::open(code).entries()? {
            let entry = entry?;
            let path = entry.path()?.into_owned();
            let shipped = match entry.link_name()? {
                Some(target) => Shipped::Link(target.into_owned()),
                None => Shipped::File {
                    size: entry.size(),
                    digest: archive::digest(entry)?,
                    modified,
                },
            };
            files.insert(path, shipped);
        }
        Ok(files)
    }

    fn walk(
        &self,
        folder: &str,
        shipped: &HashMap<PathBuf, Shipped>,
        found: &mut impl FnMut(Entry) -> io::Result<()>,
    ) -> anyhow::Result<()> {
        let top = self.root.join(folder);
        // Python writes its compiled modules beside the code, and would make every folder look used.
        let is_wanted = |entry: &walkdir::DirEntry| entry.file_name() != "__pycache__";
        for entry in WalkDir::new(&top).into_iter().filter_entry(is_wanted) {
            let (path, result) = match entry {
                Ok(entry) => {
                    let original = shipped.get(entry.path().strip_prefix(&top)?);
                    (entry.path().to_owned(), self.describe(entry.path(), original))
                }
                Err(error) => (error.path().unwrap_or(&top).to_owned(), Err(error.into())),
            };
            match result {
                Ok(None) => {}
                Ok(Some(entry)) => found(entry)?,
                // A running program may delete an old checkpoint at any time.
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => found(Entry::Unreadable {
                    path: path.strip_prefix(&self.root)?.display().to_string(),
                    why: error.kind().to_string(),
                })?,
            }
        }
        Ok(())
    }

    /// Describes a file, unless it is as it was shipped. Folders, sockets and pipes hold no data, and are passed over.
    fn describe(&self, file: &Path, original: Option<&Shipped>) -> io::Result<Option<Entry>> {
        let metadata = file.symlink_metadata()?;
        let inner = file.strip_prefix(&self.root).ok().and_then(Path::to_str);
        let path = || inner.map(String::from).ok_or(io::ErrorKind::InvalidFilename);
        if metadata.is_symlink() {
            let target = file.read_link()?;
            if matches!(original, Some(Shipped::Link(shipped)) if *shipped == target) {
                return Ok(None);
            }
            return Ok(Some(Entry::Link {
                path: path()?,
                target: target.display().to_string(),
            }));
        }
        if !metadata.is_file() {
            return Ok(None);
        }
        if let Some(Shipped::File { size, digest, modified }) = original
            && *modified == metadata.modified()?
            && *size == metadata.len()
            && *digest == archive::digest(File::open(file)?)?
        {
            return Ok(None);
        }
        Ok(Some(Entry::File {
            path: path()?,
            size: metadata.len(),
            is_executable: metadata.permissions().mode() & 0o100 != 0,
        }))
    }
}
