//! Finds manifest files and reads them as text.

use super::Problem;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use walkdir::WalkDir;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// The file itself, or the manifests anywhere in a directory. Hidden entries, such as `.git`, are left out.
pub fn find(path: &Path) -> Result<Vec<PathBuf>, Problem> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let is_shown =
        |entry: &walkdir::DirEntry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".");
    let mut files = Vec::new();
    for entry in WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        let file = entry
            .map_err(|error| Problem::of_file(format!("cannot be read: {error}")))?
            .into_path();
        let extension = file.extension().unwrap_or_default();
        if ["yaml", "yml", "json"]
            .iter()
            .any(|known| extension.eq_ignore_ascii_case(known))
            && !file.is_dir()
        {
            files.push(file);
        }
    }
    Ok(files)
}

/// The text of a file, or of standard input for `-`.
pub fn load(path: &Path) -> Result<String, Problem> {
    let bytes = read(path).map_err(|error| Problem::of_file(format!("cannot be read: {error}")))?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(Problem::of_file(format!(
            "is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    decode(&bytes)
}

fn read(path: &Path) -> io::Result<Vec<u8>> {
    let source: Box<dyn Read> = if path == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(path)?)
    };
    let mut bytes = Vec::new();
    source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Decodes the bytes as UTF-8, unless a byte-order mark says UTF-16.
pub fn decode(bytes: &[u8]) -> Result<String, Problem> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    let is_bad = |c: char| c == '\0' || (is_malformed && c == char::REPLACEMENT_CHARACTER);
    match text.lines().position(|line| line.contains(is_bad)) {
        Some(index) => Err(Problem::at(index + 1, "this line is not UTF-8; save the file as UTF-8")),
        None => Ok(text.into_owned()),
    }
}
