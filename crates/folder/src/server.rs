//! The pod's side of a session.

use crate::archive;
use crate::protocol::{Reply, Request, receive, send};
use crate::volume::Volume;
use std::fs::File;
use std::io::{self, BufRead, Read, Write};

const CHUNK: usize = 256 << 10;

/// Answers requests until the other side closes the connection.
pub fn serve(volume: &Volume, mut from: impl BufRead, mut to: impl Write) -> anyhow::Result<()> {
    while let Some(request) = receive(&mut from)? {
        let reply = answer(volume, request, &mut from, &mut to).unwrap_or_else(|error| {
            match error.downcast_ref::<io::Error>().map(io::Error::kind) {
                Some(io::ErrorKind::NotFound) => Reply::Gone,
                _ => Reply::Failed(format!("{error:#}")),
            }
        });
        send(&mut to, &reply)?;
        to.flush()?;
    }
    Ok(())
}

/// Carries out a request, and returns its last reply.
fn answer(volume: &Volume, request: Request, from: &mut impl BufRead, to: &mut impl Write) -> anyhow::Result<Reply> {
    match request {
        Request::List => volume.new_files(|entry| send(to, &Reply::Entry(entry)))?,
        Request::Digest { path } => return Ok(Reply::Digest(archive::digest(File::open(volume.root.join(path))?)?)),
        Request::Read { path, offset } => return Ok(read(&File::open(volume.root.join(path))?, offset, to)?),
        Request::Store { size, digest, unpacks } => {
            let mut archive = from.take(size);
            let stored = volume.store_code(&mut archive, &digest);
            // The other side reads no reply until it has sent everything.
            io::copy(&mut archive, &mut io::sink())?;
            stored?;
            if unpacks {
                volume.unpack()?;
            }
        }
    }
    Ok(Reply::Done)
}

fn read(mut file: &File, offset: u64, to: &mut impl Write) -> io::Result<Reply> {
    let before = file.metadata()?;
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(file.take(offset))?;
    let mut left = before.len().saturating_sub(offset);
    send(to, &Reply::Bytes(left))?;
    let mut buffer = vec![0; CHUNK.min(left as usize)];
    // The promised number of bytes is sent even if the file cannot be read to its end, so that the session goes on.
    let mut result = Ok(());
    while left > 0 {
        let chunk = &mut buffer[..CHUNK.min(left as usize)];
        result = result.and_then(|()| file.read_exact(chunk));
        hasher.update(chunk);
        to.write_all(chunk)?;
        left -= chunk.len() as u64;
    }
    let after = file.metadata()?;
    if (before.len(), before.modified()?) != (after.len(), after.modified()?) {
        return Ok(Reply::Changed);
    }
    result.map(|()| Reply::Digest(hasher.finalize().to_string()))
}
