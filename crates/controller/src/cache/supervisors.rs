//! Enters what supervisors say in the cache.

use super::{Cache, Key};
use crate::observe::Pod;
use crate::time::When;
use std::sync::Arc;
use tfjob_supervisor::protocol::Report;

/// The pod belongs to none of this controller's jobs, or was not given a supervisor.
#[derive(Debug, thiserror::Error)]
#[error("the pod is not a supervised pod of any job")]
pub struct NotSupervised;

impl Cache {
    /// Returns the pod's job, unless the report is nothing new, or is from a supervisor that only watches.
    pub fn record_report(&mut self, pod_uid: &str, report: &Report, time: When) -> Result<Option<Key>, NotSupervised> {
        let (key, pod) = self.supervised_pod(pod_uid).ok_or(NotSupervised)?;
        if pod
            .supervisor
            .as_ref()
            .is_none_or(|supervisor| supervisor.knows(report))
        {
            return Ok(None);
        }
        Arc::make_mut(pod).record_report(report, time);
        Ok(Some(key))
    }

    /// Records that the pod's last connection is over, and with it any order that was on its way. Returns the pod's job.
    pub fn disconnect_supervisor(&mut self, pod_uid: &str) -> Result<Key, NotSupervised> {
        let (key, pod) = self.supervised_pod(pod_uid).ok_or(NotSupervised)?;
        Arc::make_mut(pod)
            .supervisor
            .iter_mut()
            .for_each(|supervisor| supervisor.disconnect());
        Ok(key)
    }

    fn supervised_pod(&mut self, uid: &str) -> Option<(Key, &mut Arc<Pod>)> {
        let key = self.owners.get(uid)?.clone();
        let entry = self.entry(&key).filter(|entry| entry.job.is_some())?;
        let pod = entry.pods.get_mut(uid).filter(|pod| pod.is_supervised)?;
        Some((key, pod))
    }
}
