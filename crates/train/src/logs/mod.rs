//! `kubectl train logs`.

mod cursor;
mod follow;
mod saved;

pub use cursor::Cursor;
pub use follow::latest_run;

use crate::cli::Logs;
use crate::cluster::{Cluster, NOT_FOUND, code, plain};
use crate::facts::faults;
use crate::job::{StoredJob, role_named};
use crate::screen::{self, Prefix};
use crate::take_over::actual_pod_name;
use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1::{ContainerState, Pod};
use kube::api::LogParams;

/// The most replicas that can be followed at once. Each one takes a connection to the API server.
const MAX_FOLLOWED: usize = 128;

/// One replica's container.
#[derive(Clone)]
pub struct Source {
    pub pod: String,
    pub container: String,
    prefix: Prefix,
    pub tail: Option<i64>,
}

pub async fn run(cluster: &Cluster, job: StoredJob, flags: Logs) -> anyhow::Result<()> {
    if let Some(attempt) = flags.attempt {
        return saved::print_attempt(cluster, &job, attempt, flags.all).await;
    }
    let sources = with_adopted_launcher(cluster, &job, choose(&job, &flags)?).await?;
    if flags.follow && !job.has_ended() {
        ensure!(
            sources.len() <= MAX_FOLLOWED,
            "{} replicas are more than the {MAX_FOLLOWED} that can be followed at once; choose with --role or --index",
            sources.len()
        );
        return follow::until_end(cluster, job, sources).await.map(drop);
    }
    let is_default_choice = !flags.all && flags.role.is_none() && flags.index.is_none() && flags.container.is_none();
    let (_, fatal) = faults::retried_and_fatal(&job);
    if is_default_choice && fatal.is_some() && print_cause(cluster, &job, &flags).await? {
        return Ok(());
    }
    let mut any = false;
    for source in &sources {
        any |= print_once(cluster, &job, source).await?;
    }
    if !any && is_default_choice && fatal.is_none() {
        any = print_cause(cluster, &job, &flags).await?;
    }
    let kept = job.status.history.iter().rfind(|fault| fault.log.is_some());
    let advice = match kept {
        Some(fault) => format!("--attempt {} prints a saved log", fault.attempt),
        None => job.status_line(),
    };
    ensure!(any, "{job} has no such pod with a log; {advice}");
    Ok(())
}

/// Prints the log of the pod that caused the job's last fault, or else the saved end of that log. Returns whether there
/// was either.
async fn print_cause(cluster: &Cluster, job: &StoredJob, flags: &Logs) -> anyhow::Result<bool> {
    let Some(fault) = job.status.history.last() else {
        return Ok(false);
    };
    let pod = match fault.pod.as_str() {
        "" => None,
        name => cluster.api::<Pod>().get_opt(name).await.map_err(plain)?,
    };
    if let Some(container) = pod.filter(|pod| job.owns(pod)).and_then(failed_container) {
        let source = Source {
            pod: fault.pod.clone(),
            container,
            prefix: Prefix::default(),
            tail: flags.tail.map(i64::from),
        };
        if choose(job, flags)?.iter().all(|usual| usual.pod != source.pod) {
            screen::eprint(&format!("The log of {}, which failed:", source.pod));
        }
        if print_once(cluster, job, &source).await? {
            return Ok(true);
        }
    }
    let Some(log) = saved::saved_log(cluster, job, fault).await? else {
        return Ok(false);
    };
    screen::eprint(&saved::heading(fault));
    let skipped = flags
        .tail
        .map_or(0, |tail| log.lines().count().saturating_sub(tail as usize));
    saved::print(
        &Prefix::default(),
        &String::from_iter(log.split_inclusive('\n').skip(skipped)),
    )
    .await?;
    Ok(true)
}

/// The first container of the pod that has ended with an error. It may be an init container.
fn failed_container(pod: Pod) -> Option<String> {
    let status = pod.status?;
    let mut containers = status
        .init_container_statuses
        .into_iter()
        .chain(status.container_statuses)
        .flatten();
    let exit_code = |state: &ContainerState| Some(state.terminated.as_ref()?.exit_code);
    let failed = containers.find(|own| own.state.as_ref().and_then(exit_code).is_some_and(|code| code != 0));
    failed.map(|container| container.name)
}

/// Follows a new job: prints each change of its state, and the log of the replica that decides its outcome. Returns the
/// job as it ended, or None if it was deleted.
pub async fn follow_new_job(cluster: &Cluster, job: StoredJob) -> anyhow::Result<Option<StoredJob>> {
    let sources = choose(&job, &Logs::default())?;
    follow::until_end(cluster, job, sources).await
}

/// The replicas that the flags choose. There is at least one.
pub fn choose(stored: &StoredJob, flags: &Logs) -> anyhow::Result<Vec<Source>> {
    let job = stored.spec()?;
    let roles = match &flags.role {
        _ if flags.all => Vec::from_iter(&job.roles),
        Some(wanted) => vec![role_named(stored, &job, wanted)?],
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

/// Adds the pod of a launcher that was taken over from mpi-operator. The launcher's usual name stays in the list,
/// because its pod has that name after a restart.
async fn with_adopted_launcher(cluster: &Cluster, job: &StoredJob, usual: Vec<Source>) -> anyhow::Result<Vec<Source>> {
    let pods = cluster.api();
    let mut sources = Vec::new();
    for source in usual {
        let pod = actual_pod_name(&pods, job, &source.pod).await.map_err(plain)?;
        if pod != source.pod {
            sources.push(Source { pod, ..source.clone() });
        }
        sources.push(source);
    }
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
                source.prefix.print(&line).await?;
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
