//! Streams one replica's log to the page, through restarts and outages, for as long as the page reads it.
//!
//! A line of the log begins with a space. A line that begins with `!` is a note from the plugin.

use super::Shared;
use super::problem::Problem;
use crate::cli::Logs;
use crate::cluster::{FORBIDDEN, code, plain};
use crate::job::StoredJob;
use crate::logs::{self, Cursor, Source};
use crate::take_over::actual_pod_name;
use axum::body::Body;
use axum::extract::{Query, State};
use futures::{SinkExt, StreamExt, channel::mpsc};
use k8s_openapi::api::core::v1::Pod;
use kube::api::{Api, LogParams};
use serde::Deserialize;
use std::convert::Infallible;
use std::time::Duration;
use tfjob_api::text;

/// The page begins with this many of the last lines, however large the log is.
const TAIL: u32 = 5000;
const MAX_LINE: usize = 4000;
const BATCH: usize = 256;
const POLL: Duration = Duration::from_secs(2);

#[derive(Deserialize)]
pub struct Wanted {
    job: String,
    role: String,
    index: u32,
}

pub async fn follow(State(app): Shared, Query(wanted): Query<Wanted>) -> Result<Body, Problem> {
    let (cluster, job) = app.find(&wanted.job).await?;
    let flags = Logs {
        role: Some(wanted.role),
        index: Some(wanted.index),
        tail: Some(TAIL),
        ..Logs::default()
    };
    let source = logs::choose(&job, &flags)?.swap_remove(0);
    let (lines, receiver) = mpsc::channel(BATCH);
    let follower = Follower {
        pods: cluster.api(),
        job,
        source,
        lines,
        last_note: String::new(),
    };
    // The follower runs as part of the body, and so stops when the page hangs up.
    let following = futures::stream::once(follower.run()).filter_map(async |()| None);
    let batches = receiver.ready_chunks(BATCH).map(|lines| lines.concat());
    Ok(Body::from_stream(
        futures::stream::select(following, batches).map(Ok::<_, Infallible>),
    ))
}

struct Follower {
    pods: Api<Pod>,
    job: StoredJob,
    source: Source,
    lines: mpsc::Sender<String>,
    last_note: String,
}

impl Follower {
    async fn run(mut self) {
        let (mut current, mut cursor, mut is_whole) = (None, Cursor::default(), false);
        let usual = self.source.pod.clone();
        loop {
            let pod = self.find_pod(&usual).await;
            let latest = pod.map(|pod| pod.map(|pod| logs::latest_run(&self.job, &pod, &self.source.container)));
            match latest {
                Ok(Some(Some((run, is_running)))) => {
                    if current.as_ref() != Some(&run) {
                        if current.replace(run).is_some() {
                            self.note("The replica has been started again.").await;
                        }
                        (cursor, is_whole) = (Cursor::new(self.source.tail), false);
                    }
                    if !is_whole {
                        match self.copy(&mut cursor, is_running).await {
                            Ok(()) => is_whole = !is_running,
                            Err(error) => self.note_error(error).await,
                        }
                    }
                    if is_whole {
                        self.note("The program has ended.").await;
                    }
                }
                Ok(Some(None)) => self.note("The program has not started.").await,
                Ok(None) => self.note("This replica has no pod, and so no live log.").await,
                Err(error) => self.note_error(error).await,
            }
            tokio::time::sleep(POLL).await;
        }
    }

    async fn find_pod(&mut self, usual: &str) -> kube::Result<Option<Pod>> {
        self.source.pod = actual_pod_name(&self.pods, &self.job, usual).await?;
        self.pods.get_opt(&self.source.pod).await
    }

    async fn copy(&mut self, cursor: &mut Cursor, follow: bool) -> kube::Result<()> {
        let params = LogParams {
            container: Some(self.source.container.clone()),
            follow,
            ..cursor.resume()
        };
        let mut stream = std::pin::pin!(self.pods.log_stream(&self.source.pod, &params).await?);
        while let Some(line) = cursor.next_line(&mut stream).await.map_err(kube::Error::ReadEvents)? {
            if cursor.take_gap() {
                self.note("The log was rotated, so lines may be missing here.").await;
            }
            let line = text::printable(&line);
            let line = line.trim_end_matches('\n');
            let end = line.floor_char_boundary(MAX_LINE);
            let mark = if end < line.len() { "..." } else { "" };
            let _ = self.lines.feed(format!(" {}{mark}\n", &line[..end])).await;
            self.last_note.clear();
        }
        Ok(())
    }

    async fn note_error(&mut self, error: kube::Error) {
        match code(&error) {
            Some(FORBIDDEN) => {
                self.note(&format!("You have no permission to read this log: {}", plain(error)))
                    .await
            }
            Some(_) => {
                self.note(&format!("The log cannot be read for now: {}", plain(error)))
                    .await
            }
            None => {
                self.note("The log was interrupted. It continues when the cluster can be reached again.")
                    .await
            }
        }
    }

    async fn note(&mut self, note: &str) {
        if self.last_note != note {
            self.last_note = note.into();
            let _ = self.lines.feed(format!("!{}\n", text::head(note, MAX_LINE))).await;
        }
    }
}
