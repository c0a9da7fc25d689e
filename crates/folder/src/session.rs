//! The plugin's side of a session.

use crate::archive::Archive;
use crate::protocol::{self, BROKEN, Entry, Reply, Request};
use crate::volume::CODE;
use anyhow::{Context, anyhow, bail, ensure};
use std::io::{BufRead, Write};

/// How many requests are sent before their replies are read. A round trip for each small file would be slow.
const WINDOW: usize = 128;

pub struct Session {
    from: Box<dyn BufRead + Send>,
    to: Box<dyn Write + Send>,
}

impl Session {
    /// `to` must take a megabyte without blocking, since requests are sent ahead of their replies.
    pub fn new(from: impl BufRead + Send + 'static, to: impl Write + Send + 'static) -> Self {
        Self {
            from: Box::new(from),
            to: Box::new(to),
        }
    }

    fn send(&mut self, request: &Request) -> anyhow::Result<()> {
        protocol::send(&mut self.to, request).map_err(|_| anyhow!(BROKEN))
    }

    pub(crate) fn reply(&mut self) -> anyhow::Result<Reply> {
        protocol::receive(&mut self.from)?.context(BROKEN)
    }

    /// Sends a request for each item, and has `read` take the replies to each in turn.
    pub(crate) fn exchange<T>(
        &mut self,
        items: &[T],
        request: impl Fn(&T) -> Request,
        mut read: impl FnMut(&mut Self, &T) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        for window in items.chunks(WINDOW) {
            window.iter().try_for_each(|item| self.send(&request(item)))?;
            window.iter().try_for_each(|item| read(self, item))?;
        }
        Ok(())
    }

    /// Passes the bytes that follow a [`Reply::Bytes`] to `take`, piece by piece.
    pub(crate) fn bytes(
        &mut self,
        mut left: u64,
        mut take: impl FnMut(&[u8]) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        while left > 0 {
            let buffered = self.from.fill_buf().context(BROKEN)?;
            ensure!(!buffered.is_empty(), BROKEN);
            let count = buffered.len().min(left.try_into().unwrap_or(usize::MAX));
            take(&buffered[..count])?;
            self.from.consume(count);
            left -= count as u64;
        }
        Ok(())
    }

    pub(crate) fn list(&mut self) -> anyhow::Result<Vec<Entry>> {
        self.send(&Request::List)?;
        let mut entries = Vec::new();
        loop {
            match self.reply()? {
                Reply::Entry(entry) => entries.push(entry),
                Reply::Done => return Ok(entries),
                other => return Err(unexpected(other)),
            }
        }
    }

    /// Stores the code on the volume. If `unpacks` is set, the working folder is made from it at once.
    pub fn store(&mut self, code: &Archive, unpacks: bool) -> anyhow::Result<()> {
        let (size, digest) = (code.bytes.len() as u64, code.digest.clone());
        self.send(&Request::Store { size, digest, unpacks })?;
        self.to.write_all(&code.bytes).map_err(|_| anyhow!(BROKEN))?;
        match self.reply()? {
            Reply::Done => Ok(()),
            other => Err(unexpected(other)),
        }
    }

    pub fn read_code(&mut self) -> anyhow::Result<Archive> {
        self.send(&Request::Read {
            path: CODE.into(),
            offset: 0,
        })?;
        let mut bytes = Vec::new();
        match self.reply()? {
            Reply::Bytes(size) => self.bytes(size, |piece| Ok(bytes.write_all(piece)?))?,
            Reply::Gone => bail!("it never reached the job's volume"),
            other => return Err(unexpected(other)),
        }
        let code = Archive::new(bytes);
        ensure!(
            matches!(self.reply()?, Reply::Digest(digest) if digest == code.digest),
            "it arrived incomplete"
        );
        Ok(code)
    }
}

pub(crate) fn unexpected(reply: Reply) -> anyhow::Error {
    match reply {
        Reply::Failed(why) => anyhow!(why),
        other => anyhow!("the pod gave an unexpected answer: {other:?}"),
    }
}
