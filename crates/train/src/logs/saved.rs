//! Reads the ends of failed pods' logs, which the operator saves in a ConfigMap.

use crate::cluster::Cluster;
use crate::evidence;
use crate::job::StoredJob;
use crate::screen::{self, Prefix};
use anyhow::bail;
use tfjob_api::status::PastFault;

pub async fn saved_log(cluster: &Cluster, job: &StoredJob, fault: &PastFault) -> anyhow::Result<Option<String>> {
    evidence::text(cluster, job, fault.log.as_ref()).await
}

pub fn heading(fault: &PastFault) -> String {
    if fault.is_hang() {
        format!("The ends of the logs when attempt {} hung:", fault.attempt)
    } else {
        format!("The end of the log of {}, in attempt {}:", fault.pod, fault.attempt)
    }
}

pub async fn print(prefix: &Prefix, log: &str) -> std::io::Result<()> {
    for line in log.lines() {
        prefix.print(line.as_bytes()).await?;
    }
    Ok(())
}

/// Each log ends at its cause, unless it is to be printed whole.
pub async fn print_attempt(cluster: &Cluster, job: &StoredJob, attempt: u32, is_whole: bool) -> anyhow::Result<()> {
    let mut any = false;
    for fault in job.status.history.iter().filter(|fault| fault.attempt == attempt) {
        if let Some(log) = saved_log(cluster, job, fault).await? {
            let lines = Vec::from_iter(log.split_inclusive('\n'));
            let shown = fault.lines_to_cause.filter(|_| !is_whole);
            let (shown, later) = lines.split_at(shown.map_or(lines.len(), |count| lines.len().min(count as usize)));
            if !later.is_empty() {
                let later = screen::count(later.len() as u64, "line");
                screen::eprint(&format!(
                    "note: --all also prints what was kept after the cause, which is {later}"
                ));
            }
            if fault.stacks.is_some() {
                screen::eprint(&format!(
                    "note: `kubectl train stacks {job} --attempt {attempt}` shows where the ranks were"
                ));
            }
            screen::eprint(&heading(fault));
            print(&Prefix::default(), &shown.concat()).await?;
            any = true;
        }
    }
    let mut kept = Vec::from_iter(
        job.status
            .history
            .iter()
            .filter(|fault| fault.log.is_some())
            .map(|fault| fault.attempt.to_string()),
    );
    kept.dedup();
    match (any, kept.is_empty()) {
        (true, _) => Ok(()),
        (false, _) if attempt == job.status.ledger.attempt() && !job.has_ended() => {
            bail!(
                "no log of {job} has been kept for attempt {attempt}, which is not over; leave out --attempt to see its log"
            )
        }
        (false, true) => bail!("no log of {job} has been kept; a log is kept only for a fault that the history lists"),
        (false, false) => bail!(
            "no log of attempt {attempt} has been kept; there are those of {}",
            kept.join(", ")
        ),
    }
}
