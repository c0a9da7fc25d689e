//! Chooses which files of a folder to ship, and says what was left out.

use super::walk::Walk;
use super::{Code, git, inner_path};
use crate::screen;
use anyhow::Context;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(clap::Args, Clone, Default, serde::Serialize, serde::Deserialize)]
pub struct Filters {
    /// Leave out what matches, written as in .gitignore. May be repeated
    #[arg(long, value_name = "PATTERN")]
    pub exclude: Vec<String>,
    /// Ship a file or folder that would be left out. May be repeated
    #[arg(long, value_name = "PATH")]
    pub include: Vec<PathBuf>,
    /// The names of files that are known to hold secrets, whatever they look like.
    #[arg(skip)]
    pub secrets: BTreeSet<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Why {
    Secret,
    OutsideLink,
    BrokenLink,
    Environment,
    Pulled,
    Excluded,
    Ignored,
}

impl Why {
    fn text(self) -> &'static str {
        match self {
            Self::Secret => "may hold a secret",
            Self::OutsideLink => "links outside the folder",
            Self::BrokenLink => "links to nothing that is shipped",
            Self::Environment => "a Python environment",
            Self::Pulled => "pulled from a job",
            Self::Excluded => "excluded",
            Self::Ignored => "ignored or hidden",
        }
    }
}

pub struct Selection {
    /// The name of the script or folder. The job is named after it.
    pub title: String,
    pub code: Code,
    pub commit: Option<String>,
    pub left_out: BTreeMap<String, Why>,
    /// The patterns of `--exclude` that matched nothing.
    pub unused_patterns: Vec<String>,
    /// The folder, with every link in its path resolved.
    pub root: PathBuf,
    /// The filters, with their paths relative to the folder, so that a rerun can use them from anywhere.
    pub filters: Filters,
    /// The path as the user wrote it.
    written: PathBuf,
}

impl Selection {
    /// Reads a script or a folder. `named` are files that must be shipped, whatever else would leave them out.
    pub fn gather(path: &Path, filters: &Filters, named: &[&Path]) -> anyhow::Result<Self> {
        let whole = path
            .canonicalize()
            .with_context(|| format!("cannot read {}", path.display()))?;
        let script = path.file_name().filter(|_| !whole.is_dir()).map(Path::new);
        let root = match script {
            Some(_) => std::path::absolute(path)?.with_file_name("").canonicalize()?,
            None => whole.clone(),
        };
        let mut walk = Walk::new(&root, path, filters)?;
        for name in script
            .into_iter()
            .chain(named.iter().copied())
            .chain(filters.include.iter().map(PathBuf::as_path))
        {
            let inner =
                locate(&root, name).with_context(|| format!("there is no {} in {}", name.display(), root.display()))?;
            walk.named.insert(inner);
        }
        let mut is_in_repository = true;
        if script.is_none() {
            is_in_repository = walk.add_folder(Path::new(""))?;
        }
        for inner in walk.named.clone() {
            walk.add_named(&inner)?;
        }
        let mut code = walk.read()?;
        if script.is_none() {
            walk.note_the_rest(&mut code);
        }
        let changed_path = script.and_then(Path::to_str).unwrap_or(".");
        let not_code = walk
            .left_out
            .iter()
            .filter(|(_, why)| matches!(why, Why::Secret | Why::Environment | Why::Pulled));
        let commit = || git::commit(&root, changed_path, not_code.map(|(path, _)| path));
        Ok(Self {
            title: whole.file_stem().unwrap_or_default().to_string_lossy().into_owned(),
            commit: is_in_repository.then(commit).flatten(),
            code,
            unused_patterns: walk.unused_patterns(filters),
            left_out: walk.left_out,
            filters: Filters {
                exclude: filters.exclude.clone(),
                include: filters
                    .include
                    .iter()
                    .filter_map(|file| locate(&root, file))
                    .map(PathBuf::from)
                    .collect(),
                secrets: filters.secrets.clone(),
            },
            root,
            written: path.to_owned(),
        })
    }

    /// The path in the code of a file that the user named.
    pub fn path_of(&self, file: &Path) -> Option<String> {
        locate(&self.root, file).filter(|path| self.code.0.contains_key(path))
    }

    /// Says in a line what is shipped, and in another what is left out.
    pub fn describe(&self) -> String {
        let files = screen::count(self.code.files().count() as u64, "file");
        let mut text = format!(
            "Shipping {files} ({}) from {}",
            screen::size(self.code.size()),
            self.written.display()
        );
        if let Some(commit) = &self.commit {
            let changes = if commit.ends_with("-dirty") {
                " with uncommitted changes"
            } else {
                ""
            };
            text += &format!(", at commit {}{changes}", commit.get(..7).unwrap_or(commit));
        }
        let mut groups = BTreeMap::<Why, Vec<&str>>::new();
        for (path, why) in &self.left_out {
            groups.entry(*why).or_default().push(path);
        }
        let describe = |(why, paths): (Why, Vec<&str>)| {
            let most = if why <= Why::OutsideLink { 20 } else { 5 };
            format!("{} ({})", screen::some_of(&paths, most), why.text())
        };
        if !groups.is_empty() {
            let list = Vec::from_iter(groups.into_iter().map(describe)).join("; ");
            text += &format!("\nLeft out: {list}. --include PATH ships one");
        }
        text
    }
}

pub fn is_within(folder: &Path, file: &Path) -> bool {
    Path::new(".")
        .join(folder)
        .canonicalize()
        .is_ok_and(|root| locate(&root, file).is_some())
}

/// The path within `root` of a file that is named from there, or else from the current folder.
pub fn locate(root: &Path, file: &Path) -> Option<String> {
    let from_root = inner_path(file)
        .ok()
        .filter(|inner| !inner.is_empty() && root.join(inner).exists());
    from_root.or_else(|| {
        let absolute = std::path::absolute(file).ok().filter(|path| path.exists())?;
        let real = absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?);
        inner_path(real.strip_prefix(root).ok()?).ok()
    })
}
