//! Shipped code, as a compressed tar archive.

use flate2::{Compression, read::GzDecoder, write::GzEncoder};
use std::io::{self, Read};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub enum Content {
    File {
        mode: u32,
        bytes: Vec<u8>,
    },
    /// A symbolic link, with its target relative to the link's folder.
    Link(PathBuf),
    EmptyFolder,
}

#[derive(Clone)]
pub struct Archive {
    pub bytes: Vec<u8>,
    pub digest: String,
}

impl Archive {
    pub fn new(bytes: Vec<u8>) -> Self {
        let digest = blake3::hash(&bytes).to_string();
        Self { bytes, digest }
    }

    pub fn pack<'a>(files: impl IntoIterator<Item = (&'a str, &'a Content)>) -> anyhow::Result<Self> {
        let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
        for (path, content) in files {
            let mut header = tar::Header::new_gnu();
            match content {
                Content::File { mode, bytes } => {
                    // The program may run as another user than the one who unpacks its files.
                    let for_others = if mode & 0o100 == 0 { 0o444 } else { 0o555 };
                    header.set_mode(mode & 0o777 | for_others);
                    header.set_size(bytes.len() as u64);
                    builder.append_data(&mut header, path, &bytes[..])?;
                }
                Content::EmptyFolder => {
                    header.set_entry_type(tar::EntryType::Directory);
                    header.set_mode(0o777);
                    header.set_size(0);
                    builder.append_data(&mut header, path, io::empty())?;
                }
                Content::Link(target) => {
                    header.set_entry_type(tar::EntryType::Symlink);
                    header.set_size(0);
                    builder.append_link(&mut header, path, target)?;
                }
            }
        }
        Ok(Self::new(builder.into_inner()?.finish()?))
    }

    pub fn files(&self) -> io::Result<Vec<(String, Content)>> {
        let mut files = Vec::new();
        for entry in open(&self.bytes[..]).entries()? {
            let mut entry = entry?;
            let path = entry.path()?.to_string_lossy().into_owned();
            let content = match entry.link_name()? {
                Some(target) => Content::Link(target.into_owned()),
                None if entry.header().entry_type().is_dir() => Content::EmptyFolder,
                None => {
                    let mut bytes = Vec::new();
                    entry.read_to_end(&mut bytes)?;
                    Content::File {
                        mode: entry.header().mode()?,
                        bytes,
                    }
                }
            };
            files.push((path, content));
        }
        Ok(files)
    }
}

pub(crate) fn open<R: Read>(compressed: R) -> tar::Archive<GzDecoder<R>> {
    let mut archive = tar::Archive::new(GzDecoder::new(compressed));
    archive.set_preserve_mtime(false);
    archive
}

pub(crate) fn digest(reader: impl Read) -> io::Result<String> {
    Ok(blake3::Hasher::new().update_reader(reader)?.finalize().to_string())
}
