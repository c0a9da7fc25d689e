//! One supervisor's connection, once its token has shown which pod it speaks for. No message names a pod.

use super::links::{Awaited, Link};
use super::{Scope, Supervisors};
use crate::time::When;
use anyhow::{Context, bail, ensure};
use std::sync::Arc;
use std::time::Instant;
use tfjob_serving::Connection;
use tfjob_stacks::PodStacks;
use tfjob_supervisor::log_end::LogEnd;
use tfjob_supervisor::protocol::{self, FromController, FromSupervisor};
use tokio::io::{AsyncBufRead, AsyncReadExt, AsyncWrite};
use tokio::sync::mpsc;

/// A message counts as this many bytes at least, which allows 16 a second.
const LEAST_COST: usize = 2 << 10;

pub struct Session<'a> {
    supervisors: &'a Supervisors,
    scope: Scope,
    pod_uid: String,
    link: Arc<Link>,
}

impl<'a> Session<'a> {
    /// Returns the session, and the messages to send in it.
    pub fn open(
        supervisors: &'a Supervisors,
        scope: Scope,
        pod_uid: String,
    ) -> anyhow::Result<(Self, mpsc::Receiver<FromController>)> {
        let (link, outgoing) = supervisors.links.open(&pod_uid);
        supervisors.connected.inc();
        let session = Self {
            supervisors,
            scope,
            pod_uid,
            link,
        };
        session.disconnect()?;
        Ok((session, outgoing))
    }

    pub async fn run(
        &self,
        reader: impl AsyncBufRead + Unpin,
        mut writer: impl AsyncWrite + Unpin,
        mut outgoing: mpsc::Receiver<FromController>,
        connection: &Connection<'_>,
    ) -> anyhow::Result<()> {
        let speak = async {
            while let Some(message) = outgoing.recv().await {
                protocol::send(&mut writer, &message).await?;
            }
            Ok(())
        };
        tokio::select! {
            // A connection that has been replaced must not enter an older report after its successor's.
            biased;
            () = self.link.closed.cancelled() => Ok(()),
            result = speak => result,
            result = self.listen(reader, connection) => result,
        }
    }

    async fn listen(&self, mut reader: impl AsyncBufRead + Unpin, connection: &Connection<'_>) -> anyhow::Result<()> {
        loop {
            connection.allow(connection.limits.idle);
            let line = protocol::read_line(&mut reader).await?;
            let cost = line.len().max(LEAST_COST);
            self.supervisors.bytes.wait_to_spend(self.pod_uid.clone(), cost).await;
            match serde_json::from_slice(&line)? {
                FromSupervisor::Report {
                    report,
                    age,
                    since,
                    activity,
                } => {
                    *self.link.activity.lock() = activity.map(|activity| (activity, Instant::now()));
                    let time = When {
                        by_server: self.supervisors.server_time() - i64::from(age),
                        by_node: Some(since),
                    };
                    let changed = self
                        .scope
                        .reconciler
                        .cache
                        .lock()
                        .record_report(&self.pod_uid, &report, time)?;
                    if let Some(job) = changed {
                        self.scope.changed.send(job)?;
                    }
                    self.link.send(FromController::Heard);
                    // The answer is sent before the next report is read.
                    tokio::task::yield_now().await;
                }
                FromSupervisor::Output { bytes } => {
                    read_answer(&mut reader, bytes, LogEnd::MAX_BYTES, &self.link.awaited_output).await?
                }
                FromSupervisor::Stacks { bytes } => {
                    read_answer(&mut reader, bytes, PodStacks::MAX_BYTES, &self.link.awaited_stacks).await?
                }
                FromSupervisor::Hello { .. } => bail!("a connection speaks for one pod"),
            }
        }
    }

    fn disconnect(&self) -> anyhow::Result<()> {
        let job = self
            .scope
            .reconciler
            .cache
            .lock()
            .disconnect_supervisor(&self.pod_uid)?;
        Ok(self.scope.changed.send(job)?)
    }
}

async fn read_answer(
    reader: &mut (impl AsyncBufRead + Unpin),
    bytes: usize,
    limit: usize,
    awaited: &Awaited,
) -> anyhow::Result<()> {
    let asker = awaited.lock().take().context("nobody asked for this answer")?;
    ensure!(bytes <= limit, "the answer is too long");
    let mut answer = vec![0; bytes];
    reader.read_exact(&mut answer).await?;
    let _ = asker.send(answer);
    Ok(())
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.link.closed.cancel();
        self.supervisors.connected.dec();
        if self.supervisors.links.close(&self.pod_uid, &self.link) {
            // The pod may have been deleted.
            let _ = self.disconnect();
        }
    }
}
