//! Copies a job's new files to a folder on the user's machine.
//!
//! The pod is not trusted. Every write goes through a handle to that folder, which no path or link can leave.

use crate::protocol::{Entry, Reply, Request};
use crate::receipt::Receipt;
use crate::session::{Session, unexpected};
use crate::{WORK, WORKING_DIR, archive};
use anyhow::{Context, bail, ensure};
use cap_std::fs::{Dir, OpenOptions, OpenOptionsExt};
use std::collections::HashSet;
use std::io::{self, Write};
use std::path::{Component, Path, PathBuf};

/// Files wait in this folder until they are whole and checked. A later pull continues them.
const PARTIAL: &str = ".kubectl-train-partial";
/// A file that changes while it is read is tried this many times.
const TRIES: usize = 3;
const MAX_NAMED: usize = 3;

#[derive(Default)]
pub struct PullOptions {
    /// The name of the volume.
    pub source: String,
    /// Whether the job has stopped writing.
    pub is_final: bool,
    /// Whether to replace files that the user has made or changed.
    pub force: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Progress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

#[derive(Debug, Default)]
pub struct Pulled {
    pub files: u64,
    pub bytes: u64,
    /// How many of those files took the place of another.
    pub replaced: u64,
    /// The files that the folder already had, with the same contents.
    pub present_files: u64,
    pub present_bytes: u64,
    /// The files that could not be copied, each with the reason.
    pub missed: Vec<String>,
    /// The links that were left out because they lead out of the folder. They hold no data.
    pub outside_links: Vec<String>,
}

/// A file to copy.
#[derive(Clone)]
struct Wanted {
    remote: String,
    local: PathBuf,
    size: u64,
    is_executable: bool,
}

impl Wanted {
    fn partial(&self) -> PathBuf {
        Path::new(PARTIAL).join(blake3::hash(self.remote.as_bytes()).to_string())
    }
}

struct Pull<F> {
    folder: Dir,
    receipt: Receipt,
    /// The existing files that may be replaced.
    replaceable: HashSet<PathBuf>,
    pulled: Pulled,
    progress: Progress,
    report: F,
}

/// Copies the files into `destination`. Unless it is forced, it copies nothing if a file of the user's would be lost.
pub fn pull(
    session: &mut Session,
    destination: &Path,
    options: &PullOptions,
    report: impl FnMut(Progress),
) -> anyhow::Result<Pulled> {
    let mut pulled = Pulled::default();
    let (mut files, mut links) = (Vec::new(), Vec::new());
    for entry in session.list()? {
        match entry {
            Entry::File {
                path,
                size,
                is_executable,
            } => {
                files.push(Wanted {
                    local: local_path(&path)?,
                    remote: path,
                    size,
                    is_executable,
                });
            }
            Entry::Link { path, target } => {
                let link = local_path(&path)?;
                match inner_target(&link, Path::new(&target)) {
                    Some(target) => links.push((link, target)),
                    None => pulled.outside_links.push(link.display().to_string()),
                }
            }
            Entry::Unreadable { path, why } => pulled.missed.push(format!("{} ({why})", local_path(&path)?.display())),
        }
    }
    if files.is_empty() && links.is_empty() {
        return Ok(pulled);
    }
    let folder = std::fs::create_dir_all(destination)
        .and_then(|()| Dir::open_ambient_dir(destination, cap_std::ambient_authority()))
        .with_context(|| format!("cannot write to {}", destination.display()))?;
    let mut pull = Pull {
        receipt: Receipt::read(&folder, &options.source),
        folder,
        replaceable: HashSet::new(),
        pulled,
        progress: Progress::default(),
        report,
    };
    pull.pass_over_present(session, &mut files)?;
    links.retain(|(link, target)| !pull.folder.read_link(link).is_ok_and(|found| found == *target));

    let paths = files
        .iter()
        .map(|file| &file.local)
        .chain(links.iter().map(|(link, _)| link));
    let mut taken = Vec::from_iter(paths.filter(|path| pull.folder.symlink_metadata(path).is_ok()).cloned());
    taken.sort();
    let is_users_own = |path: &&PathBuf| !options.force && !pull.receipt.is_untouched_copy(&pull.folder, path);
    let conflicts = Vec::from_iter(taken.iter().filter(is_users_own).cloned());
    ensure!(conflicts.is_empty(), "{}", describe_conflict(destination, &conflicts));
    pull.replaceable.extend(taken);

    pull.folder
        .create_dir_all(PARTIAL)
        .with_context(|| format!("cannot write to {}", destination.display()))?;
    pull.copy_all(session, files)?;
    for (link, target) in links {
        let partial = Path::new(PARTIAL).join("link");
        let _ = pull.folder.remove_file(&partial);
        pull.folder.symlink(target, &partial)?;
        pull.put_in_place(&partial, &link)?;
    }
    pull.folder.remove_dir_all(PARTIAL)?;
    pull.receipt.save(&pull.folder, options.is_final)?;
    Ok(pull.pulled)
}

fn local_path(remote: &str) -> anyhow::Result<PathBuf> {
    let path = Path::new(remote);
    let is_plain = path.components().all(|part| matches!(part, Component::Normal(_)));
    ensure!(is_plain, "the pod named a file outside its folder: {remote}");
    Ok(path.strip_prefix(WORK).unwrap_or(path).to_owned())
}

/// The target of a link as a relative path, if it is within the folder.
fn inner_target(link: &Path, target: &Path) -> Option<PathBuf> {
    let depth = link.components().count().checked_sub(1)?;
    let relative = match target.strip_prefix(WORKING_DIR) {
        Ok(from_top) => Path::new(&"../".repeat(depth)).join(from_top),
        Err(_) => target.to_owned(),
    };
    let parts = || relative.components().filter(|part| *part != Component::CurDir);
    let ups = parts().take_while(|part| *part == Component::ParentDir).count();
    let stays = ups <= depth && parts().skip(ups).all(|part| matches!(part, Component::Normal(_)));
    (stays && !relative.as_os_str().is_empty()).then_some(relative)
}

fn describe_conflict(destination: &Path, taken: &[PathBuf]) -> String {
    let named = taken.iter().take(MAX_NAMED).map(|path| path.display().to_string());
    let mut names = Vec::from_iter(named).join(", ");
    if taken.len() > MAX_NAMED {
        names += &format!(" and {} more", taken.len() - MAX_NAMED);
    }
    format!(
        "{} already has {names}, with other contents; pull into another folder, or replace with --force",
        destination.display()
    )
}

impl<F: FnMut(Progress)> Pull<F> {
    /// Drops from `files` those that the folder already has.
    fn pass_over_present(&mut self, session: &mut Session, files: &mut Vec<Wanted>) -> anyhow::Result<()> {
        let has_same_size = |file: &&Wanted| {
            let metadata = self.folder.symlink_metadata(&file.local);
            metadata.is_ok_and(|metadata| metadata.is_file() && metadata.len() == file.size)
        };
        let mut present = HashSet::new();
        session.exchange(
            &Vec::from_iter(files.iter().filter(has_same_size)),
            |file| Request::Digest {
                path: file.remote.clone(),
            },
            |session, file| {
                let own = self.folder.open(&file.local).and_then(archive::digest);
                if matches!((session.reply()?, own), (Reply::Digest(theirs), Ok(own)) if theirs == own) {
                    present.insert(file.remote.clone());
                    self.pulled.present_bytes += file.size;
                }
                Ok(())
            },
        )?;
        self.pulled.present_files = present.len() as u64;
        files.retain(|file| !present.contains(&file.remote));
        Ok(())
    }

    fn copy_all(&mut self, session: &mut Session, mut files: Vec<Wanted>) -> anyhow::Result<()> {
        for _ in 0..TRIES {
            let with_offset = |file: Wanted| {
                let offset = self
                    .folder
                    .metadata(file.partial())
                    .map_or(0, |metadata| metadata.len());
                (file, offset)
            };
            let round = Vec::from_iter(std::mem::take(&mut files).into_iter().map(with_offset));
            let sizes = round.iter().map(|(file, offset)| file.size.saturating_sub(*offset));
            self.progress.total_bytes = sizes.fold(self.progress.total_bytes, u64::saturating_add);
            session.exchange(
                &round,
                |(file, offset)| Request::Read {
                    path: file.remote.clone(),
                    offset: *offset,
                },
                |session, (file, _)| {
                    if !self
                        .copy(session, file)
                        .with_context(|| format!("cannot copy {}", file.local.display()))?
                    {
                        self.folder.remove_file(file.partial())?;
                        files.push(file.clone());
                    }
                    Ok(())
                },
            )?;
        }
        let changing = files
            .iter()
            .map(|file| format!("{} (it keeps changing)", file.local.display()));
        self.pulled.missed.extend(changing);
        Ok(())
    }

    /// Reads the replies for one file. Returns false if the file must be read again from its start.
    fn copy(&mut self, session: &mut Session, file: &Wanted) -> anyhow::Result<bool> {
        let size = match session.reply()? {
            Reply::Bytes(size) => size,
            Reply::Gone => return Ok(true),
            other => return self.miss(file, other),
        };
        let mode = if file.is_executable { 0o777 } else { 0o666 };
        let mut options = OpenOptions::new();
        let mut partial = self
            .folder
            .open_with(file.partial(), options.read(true).append(true).create(true).mode(mode))?;
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(&partial)?;
        session.bytes(size, |piece| {
            hasher.update(piece);
            self.progress.done_bytes += piece.len() as u64;
            (self.report)(self.progress);
            Ok(partial.write_all(piece)?)
        })?;
        match session.reply()? {
            Reply::Digest(digest) if digest == hasher.finalize().to_string() => {}
            Reply::Digest(_) | Reply::Changed => return Ok(false),
            other => return self.miss(file, other),
        }
        // The volume may be freed after this pull, and this copy is then the only one.
        partial.sync_all()?;
        self.put_in_place(&file.partial(), &file.local)?;
        self.receipt
            .digests
            .insert(file.local.clone(), hasher.finalize().to_string());
        self.pulled.files += 1;
        self.pulled.bytes += hasher.count();
        Ok(true)
    }

    fn miss(&mut self, file: &Wanted, reply: Reply) -> anyhow::Result<bool> {
        let Reply::Failed(why) = reply else {
            return Err(unexpected(reply));
        };
        self.pulled.missed.push(format!("{} ({why})", file.local.display()));
        Ok(true)
    }

    fn put_in_place(&mut self, partial: &Path, path: &Path) -> anyhow::Result<()> {
        // Two names may be one file here, as on a disk that ignores letter case.
        if self.replaceable.remove(path) {
            self.pulled.replaced += 1;
        } else if self.folder.symlink_metadata(path).is_ok() {
            bail!(
                "{} has appeared since the pull began, and is left as it is",
                path.display()
            );
        }
        let parent = path.parent().filter(|parent| !parent.as_os_str().is_empty());
        let moved: io::Result<()> = parent.map_or(Ok(()), |parent| self.folder.create_dir_all(parent));
        Ok(moved.and_then(|()| self.folder.rename(partial, &self.folder, path))?)
    }
}
