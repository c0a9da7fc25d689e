//! What the plugin and a pod say to each other. Each message is one line of JSON, and some are followed by raw bytes.

use anyhow::{Context, ensure};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, Read, Write};

const MAX_MESSAGE: u64 = 64 << 10;
pub const BROKEN: &str = "the connection to the pod broke";

/// Paths are relative to the volume.
#[derive(Serialize, Deserialize)]
pub enum Request {
    /// It is answered by a [`Reply::Entry`] for each new file, and then by [`Reply::Done`].
    List,
    Digest {
        path: String,
    },
    /// It is answered by [`Reply::Bytes`], the bytes from `offset` on, and then the digest of the whole file.
    Read {
        path: String,
        offset: u64,
    },
    /// It is followed by the archive of the code.
    Store {
        size: u64,
        digest: String,
        unpacks: bool,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Reply {
    Entry(Entry),
    Bytes(u64),
    Digest(String),
    Done,
    /// The file no longer exists.
    Gone,
    /// The file changed while it was read.
    Changed,
    Failed(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Entry {
    File {
        path: String,
        size: u64,
        is_executable: bool,
    },
    Link {
        path: String,
        target: String,
    },
    Unreadable {
        path: String,
        why: String,
    },
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    to.write_all(&line)
}

/// Returns None if the other side has closed the connection between two messages.
pub fn receive<T: DeserializeOwned>(from: &mut impl BufRead) -> anyhow::Result<Option<T>> {
    let mut line = Vec::new();
    if from.take(MAX_MESSAGE).read_until(b'\n', &mut line).context(BROKEN)? == 0 {
        return Ok(None);
    }
    ensure!(line.ends_with(b"\n"), BROKEN);
    serde_json::from_slice(&line)
        .context("the plugin and the operator do not understand each other; upgrade the older one")
}
