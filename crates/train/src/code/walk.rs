//! Walks a folder, and sorts what it finds into what is shipped and what is left out.

use super::select::{Filters, Why};
use super::{Code, MAX_BYTES, MAX_FILES, PULLED_MARKER, git, inner_path, secrets, use_unix_text};
use anyhow::{Context, bail, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use tfjob_folder::Content;

const ADVICE: &str = "leave some out with --exclude or .gitignore, and put data on a --volume";

pub struct Walk {
    root: PathBuf,
    written: PathBuf,
    excluded: Gitignore,
    /// The paths that the user asked for by name.
    pub named: BTreeSet<String>,
    secrets: BTreeSet<String>,
    used_patterns: BTreeSet<String>,
    sizes: BTreeMap<String, u64>,
    total_bytes: u64,
    /// Each link within the folder, and the path that it leads to.
    links: BTreeMap<String, String>,
    pub left_out: BTreeMap<String, Why>,
}

/// A shell completes a name in the current folder as `./NAME`, which git writes as `/NAME`.
fn as_gitignore_line(pattern: &str) -> &str {
    pattern
        .strip_prefix('.')
        .filter(|rest| rest.starts_with('/'))
        .unwrap_or(pattern)
}

/// Why a folder is no part of the project, if it is not.
fn why_foreign(folder: &Path) -> Option<Why> {
    let signs = [
        ("pyvenv.cfg", Why::Environment),
        ("conda-meta", Why::Environment),
        (PULLED_MARKER, Why::Pulled),
    ];
    signs
        .into_iter()
        .find(|(sign, _)| folder.join(sign).exists())
        .map(|(_, why)| why)
}

/// The folders at and under `top`, if they hold no file but placeholders.
fn empty_folders(top: &Path) -> Option<Vec<PathBuf>> {
    let entries = walkdir::WalkDir::new(top)
        .follow_root_links(false)
        .into_iter()
        .filter_entry(|entry| !is_clutter(entry.file_name()));
    entries
        .map(|entry| {
            entry
                .ok()
                .filter(|entry| entry.file_type().is_dir())
                .map(walkdir::DirEntry::into_path)
        })
        .collect()
}

/// Whether a name is one that nobody expects to be shipped, or to be told about.
fn is_clutter(name: &std::ffi::OsStr) -> bool {
    ["__pycache__", ".git", ".gitignore", ".gitkeep", ".keep", ".DS_Store"]
        .iter()
        .any(|clutter| name == *clutter)
}

fn is_hidden(path: &Path) -> bool {
    path.iter().any(|name| name.as_encoded_bytes().starts_with(b"."))
}

impl Walk {
    /// `written` is the folder as the user wrote it.
    pub fn new(root: &Path, written: &Path, filters: &Filters) -> anyhow::Result<Self> {
        let mut patterns = GitignoreBuilder::new("");
        for pattern in &filters.exclude {
            patterns.add_line(None, as_gitignore_line(pattern))?;
        }
        Ok(Self {
            root: root.to_owned(),
            written: written.to_owned(),
            excluded: patterns.build()?,
            named: BTreeSet::new(),
            secrets: filters.secrets.clone(),
            used_patterns: BTreeSet::new(),
            sizes: BTreeMap::new(),
            total_bytes: 0,
            links: BTreeMap::new(),
            left_out: BTreeMap::new(),
        })
    }

    /// Adds what is not ignored in a folder. Returns whether git listed it.
    pub fn add_folder(&mut self, inner: &Path) -> anyhow::Result<bool> {
        let listed = git::files(&self.root.join(inner))?;
        if listed.is_empty() {
            self.add_tree(inner, true)?;
            return Ok(false);
        }
        let mut foreign = BTreeMap::new();
        for (path, is_tracked) in listed {
            if !is_tracked && (is_hidden(&path) || path.iter().any(is_clutter)) {
                continue;
            }
            let path = inner.join(path);
            let mut folders = path.ancestors().skip(1).filter(|folder| folder.parent().is_some());
            let is_foreign = folders.any(|folder| {
                *foreign
                    .entry(folder.to_owned())
                    .or_insert_with(|| why_foreign(&self.root.join(folder)).is_some())
            });
            match self.root.join(&path).symlink_metadata() {
                _ if is_foreign && !is_tracked => {}
                Ok(metadata) if metadata.is_dir() => _ = self.add_folder(&path)?,
                Ok(_) => self.add(&path)?,
                // A tracked file has been deleted.
                Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
                Err(error) => return Err(error).with_context(|| format!("cannot read {}", path.display())),
            }
        }
        Ok(true)
    }

    /// Adds a folder that is in no repository. Only the `.gitignore` files within it count.
    fn add_tree(&mut self, inner: &Path, obeys_ignore_files: bool) -> anyhow::Result<()> {
        let (root, excluded) = (self.root.clone(), self.excluded.clone());
        let mut walk = ignore::WalkBuilder::new(self.root.join(inner));
        walk.standard_filters(false)
            .hidden(true)
            .require_git(false)
            .git_ignore(obeys_ignore_files);
        walk.sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
            let is_folder = entry.file_type().is_some_and(|type_| type_.is_dir());
            let is_excluded = entry
                .path()
                .strip_prefix(&root)
                .is_ok_and(|inner| excluded.matched(inner, true).is_ignore());
            !(is_folder && (is_clutter(entry.file_name()) || is_excluded || why_foreign(entry.path()).is_some()))
        });
        for entry in walk.build() {
            let entry = entry?;
            if entry.depth() > 0 && entry.file_type().is_some_and(|type_| !type_.is_dir()) {
                self.add(entry.path().strip_prefix(&self.root)?)?;
            }
        }
        Ok(())
    }

    /// Adds what the user asked for by name. A link is followed, wherever it leads.
    pub fn add_named(&mut self, inner: &str) -> anyhow::Result<()> {
        self.left_out.remove(inner);
        self.links.remove(inner);
        let metadata = self.root.join(inner).metadata()?;
        if metadata.is_dir() {
            return self.add_tree(Path::new(inner), false);
        }
        ensure!(metadata.is_file(), "{inner} is neither a file nor a folder");
        self.count(inner.to_owned(), metadata.len())
    }

    fn is_excluded(&mut self, path: &Path, is_folder: bool) -> bool {
        let found = self.excluded.matched_path_or_any_parents(path, is_folder);
        self.used_patterns
            .extend(found.inner().map(|glob| glob.original().to_owned()));
        found.is_ignore()
    }

    pub fn unused_patterns(&self, filters: &Filters) -> Vec<String> {
        let unused = filters
            .exclude
            .iter()
            .filter(|pattern| !self.used_patterns.contains(as_gitignore_line(pattern)));
        unused.cloned().collect()
    }

    fn add(&mut self, path: &Path) -> anyhow::Result<()> {
        if self.is_excluded(path, false) {
            return Ok(());
        }
        let inner = inner_path(path)?;
        let full = self.root.join(path);
        let metadata = full
            .symlink_metadata()
            .with_context(|| format!("cannot read {inner}"))?;
        let name = inner.rsplit('/').next().unwrap_or_default();
        if self.secrets.contains(name) || secrets::has_secret_name(name) {
            self.left_out.insert(inner, Why::Secret);
        } else if metadata.is_symlink() {
            let target = full.canonicalize();
            match target.as_ref().map(|target| target.strip_prefix(&self.root)) {
                Ok(Ok(target)) => _ = self.links.insert(inner, inner_path(target)?),
                Ok(Err(_)) => _ = self.left_out.insert(inner, Why::OutsideLink),
                Err(_) => _ = self.left_out.insert(inner, Why::BrokenLink),
            }
        } else if metadata.is_file() {
            self.count(inner, metadata.len())?;
        }
        Ok(())
    }

    /// Checks the limits before any file is read, so that a refusal is quick.
    fn count(&mut self, inner: String, size: u64) -> anyhow::Result<()> {
        self.total_bytes += size;
        self.total_bytes -= self.sizes.insert(inner, size).unwrap_or(0);
        let written = self.written.display();
        ensure!(
            self.sizes.len() + self.links.len() <= MAX_FILES,
            "{written} has more than the limit of {MAX_FILES} files, most of them in {}; {ADVICE}",
            self.heaviest(|_| 1)
        );
        if self.total_bytes > MAX_BYTES {
            let limit = MAX_BYTES / 1_000_000;
            bail!(
                "{written} is over the limit of {limit} MB, with {} the largest so far; {ADVICE}",
                self.heaviest(|size| size)
            );
        }
        Ok(())
    }

    /// The top-level file or folder whose files weigh the most.
    fn heaviest(&self, weight: impl Fn(u64) -> u64) -> &str {
        let mut tops = BTreeMap::<_, u64>::new();
        for (path, size) in &self.sizes {
            *tops.entry(path.split('/').next().unwrap_or(path)).or_default() += weight(*size);
        }
        tops.into_iter()
            .max_by_key(|(_, total)| *total)
            .map_or("", |(top, _)| top)
    }

    pub fn read(&mut self) -> anyhow::Result<Code> {
        let mut files = BTreeMap::new();
        for path in std::mem::take(&mut self.sizes).into_keys() {
            let full = self.root.join(&path);
            let mut bytes = fs::read(&full).with_context(|| format!("cannot read {path}"))?;
            if !self.named.contains(&path) && secrets::has_secret_content(&bytes) {
                self.left_out.insert(path, Why::Secret);
                continue;
            }
            if path.ends_with(".sh") {
                use_unix_text(&mut bytes);
            }
            files.insert(
                path,
                Content::File {
                    mode: full.metadata()?.permissions().mode(),
                    bytes,
                },
            );
        }
        for (link, target) in std::mem::take(&mut self.links) {
            let folder = format!("{target}/");
            let is_shipped = files.contains_key(&target)
                || files
                    .range(folder.clone()..)
                    .next()
                    .is_some_and(|(path, _)| path.starts_with(&folder));
            // A link to a folder above itself is a loop.
            if is_shipped && !Path::new(&link).starts_with(&target) {
                let relative = "../".repeat(link.matches('/').count()) + &target;
                files.insert(link, Content::Link(relative.into()));
            } else {
                self.left_out.insert(link, Why::BrokenLink);
            }
        }
        Ok(Code(files))
    }

    /// Records whatever else lies beside the shipped files. Empty folders are shipped, since a program may save into one.
    pub fn note_the_rest(&mut self, code: &mut Code) {
        let known = BTreeSet::from_iter(
            code.0
                .keys()
                .chain(self.left_out.keys())
                .flat_map(|path| Path::new(path).ancestors())
                .map(Path::to_owned),
        );
        for folder in BTreeSet::from_iter(known.iter().filter_map(|path| path.parent())) {
            for entry in fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten() {
                let path = folder.join(entry.file_name());
                if known.contains(&path) || is_clutter(&entry.file_name()) {
                    continue;
                }
                let why = if self.is_excluded(&path, entry.path().is_dir()) {
                    Why::Excluded
                } else if let Some(empty) = empty_folders(&entry.path()).filter(|_| !is_hidden(&path)) {
                    let paths = empty
                        .iter()
                        .filter_map(|folder| inner_path(folder.strip_prefix(&self.root).ok()?).ok());
                    code.0.extend(paths.map(|path| (path, Content::EmptyFolder)));
                    continue;
                } else {
                    why_foreign(&entry.path()).unwrap_or(Why::Ignored)
                };
                self.left_out.insert(path.display().to_string(), why);
            }
        }
    }
}
