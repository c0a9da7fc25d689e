//! A job may restart as a whole before it is known whether a lost node caused the crash. The old pods show that as they
//! stop, and only then is the restart counted.

use super::incident::Incident;
use crate::observe::Pod;
use crate::plan::pass::Pass;
use crate::plan::{barrier, lost_nodes};
use crate::replica::Replica;

pub enum EarlierRestart<'a> {
    /// This trainer turns out to have been lost, so the restart was a disruption.
    CausedByLoss(Box<Incident<'a>>),
    UsesRetry,
}

/// Returns None if there is no such restart, or if its cause is still unknown.
pub fn cost<'a>(pass: &Pass<'a>) -> Option<EarlierRestart<'a>> {
    if !pass.ledger().is_restart_uncounted {
        return None;
    }
    let job = pass.job;
    let old = pass
        .observed
        .pods
        .iter()
        .filter(|pod| pod.generation < pass.ledger().pod_generation() || pod.attempt < pass.ledger().attempt());
    let mut trainers = Vec::from_iter(old.filter_map(|pod| Some((Replica::named(job, &pod.name)?, &**pod))));
    // A supervisor that has obeyed the order to stop was not lost when the crash came.
    trainers.retain(|(replica, pod)| replica.role(job).profile.is_trainer && !barrier::is_ready(pass, pod));
    let as_loss = |&(replica, pod): &(Replica, &'a Pod)| {
        let ending = pod
            .disruption
            .as_deref()
            .cloned()
            .or_else(|| lost_nodes::as_ending(pass, pod))?;
        Some(Incident {
            replica,
            role: replica.role(job),
            pod,
            ending,
            restarts: None,
        })
    };
    match trainers.iter().find_map(as_loss) {
        Some(loss) => Some(EarlierRestart::CausedByLoss(loss.into())),
        None if trainers.iter().any(|(_, pod)| pod.is_live()) => None,
        None => Some(EarlierRestart::UsesRetry),
    }
}
