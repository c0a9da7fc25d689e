//! `kubectl train logs`.

mod cursor;
mod follow;
mod saved;

use crate::cli::Logs;
use crate::cluster::{Cluster, NOT_FOUND, code, plain};
use crate::job::StoredJob;
use crate::screen::{self, Prefix};
use anyhow::{Context, ensure};
use cursor::Cursor;
use k8s_openapi::api::core::v1::Pod;
use kube::api::LogParams;
use tfjob_api::text;

/// The most replicas that can be followed at once. Each one takes a connection to the API server.
const MAX_FOLLOWED: usize = 128;

/// One replica's container.
#[derive(Clone)]
struct Source {
    pod: String,
    container: String,
    prefix: Prefix,
    tail: Option<i64>,
}

pub async fn run(cluster: &Cluster, job: StoredJob, flags: Logs) -> anyhow::Result<()> {
    if let Some(attempt) = flags.attempt {
        return saved::print_attempt(cluster, &job, attempt).await;
    }
    let sources = choose(&job, &flags)?;
    if flags.follow && !job.has_ended() {
        ensure!(
            sources.len() <= MAX_FOLLOWED,
            "{} replicas are more than the {MAX_FOLLOWED} that can be followed at once; choose with --role or --index",
            sources.len()
        );
        return follow::until_end(cluster, job, sources).await.map(drop);
    }
    let mut any = false;
    for source in &sources {
        any |= print_once(cluster, &job, source).await?;
    }
    let kept = job.status.history.iter().rfind(|fault| fault.log.is_some());
    let advice = match kept {
        Some(fault) => format!("--attempt {} prints a log that was kept", fault.attempt),
        None => job.status_line(),
    };
    ensure!(any, "{job} has no such pod with a log; {advice}");
    Ok(())
}

/// Follows a new job: prints each change of its state, and the log of the replica that decides its outcome. Returns the
/// job as it ended, or None if it was deleted.
pub async fn follow_new_job(cluster: &Cluster, job: StoredJob) -> anyhow::Result<Option<StoredJob>> {
    let sources = choose(&job, &Logs::default())?;
    follow::until_end(cluster, job, sources).await
}

fn choose(stored: &StoredJob, flags: &Logs) -> anyhow::Result<Vec<Source>> {
    let job = stored.spec()?;
    let roles = match &flags.role {
        _ if flags.all => Vec::from_iter(&job.roles),
        Some(wanted) => {
            let roles = text::alternatives(&Vec::from_iter(job.roles.iter().map(|role| role.label.as_str())));
            vec![
                job.roles
                    .iter()
                    .find(|role| role.label.eq_ignore_ascii_case(wanted))
                    .with_context(|| format!("{stored} has no role {wanted}; write {roles}"))?,
            ]
        }
        None if flags.index.is_some() => Vec::from_iter(job.workers().or(job.deciding_role())),
        None => Vec::from_iter(job.deciding_role()),
    };
    let is_whole_role = flags.index.is_none() && (flags.all || flags.role.is_some());
    let mut sources = Vec::new();
    for role in roles {
        for index in (0..role.count.min(tfjob_api::MAX_REPLICAS))
            .filter(|index| is_whole_role || *index == flags.index.unwrap_or(0))
        {
            sources.push(Source {
                pod: job.replica_name(role, index),
                container: flags.container.clone().unwrap_or(role.main.clone()),
                prefix: if is_whole_role {
                    Prefix::new(&format!("{}-{index}", role.label), sources.len())
                } else {
                    Prefix::default()
                },
                tail: flags.tail.map(i64::from),
            });
        }
    }
    ensure!(!sources.is_empty(), "{stored} has no such replica");
    Ok(sources)
}

/// Prints a replica's log without following it. Returns whether there was a log.
async fn print_once(cluster: &Cluster, job: &StoredJob, source: &Source) -> anyhow::Result<bool> {
    let pods = cluster.api::<Pod>();
    if !pods
        .get_opt(&source.pod)
        .await
        .map_err(plain)?
        .is_some_and(|pod| job.owns(&pod))
    {
        return Ok(false);
    }
    let mut cursor = Cursor::new(source.tail);
    let params = LogParams {
        container: Some(source.container.clone()),
        ..cursor.resume()
    };
    match pods.log_stream(&source.pod, &params).await {
        Ok(stream) => {
            let mut stream = std::pin::pin!(stream);
            while let Some(line) = cursor.next_line(&mut stream).await.context("the log broke off")? {
                source.prefix.print(&line)?;
            }
            Ok(true)
        }
        Err(error) if matches!(code(&error), Some(400 | NOT_FOUND)) => {
            screen::eprint(&format!("warning: {}", plain(error)));
            Ok(false)
        }
        Err(error) => Err(plain(error)),
    }
}
