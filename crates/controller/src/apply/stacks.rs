//! The actions that ask supervisors what their programs are doing. None of them can fail a pass.

use super::Executor;
use crate::children::saved_logs;
use crate::cluster::Cluster;
use crate::observe::{ActivityCheck, SaveState, TakenStacks};
use futures::{StreamExt, stream::FuturesUnordered};
use serde_json::Value;
use std::sync::Arc;
use tfjob_stacks::{Comparison, Location};

impl<C: Cluster> Executor<'_, C> {
    pub(super) fn read_activity(&self, pod_uids: &[String]) {
        let heartbeats = Vec::from_iter(pod_uids.iter().map(|uid| self.cluster.last_activity(uid)));
        self.with_entry(|entry| {
            entry.activity = Some(ActivityCheck::new(entry.activity.as_deref(), &heartbeats, self.now).into())
        });
    }

    /// All pods are asked at once, so a job of any size waits for one time limit at most.
    pub(super) async fn take_stacks(&self, pods: &[(String, Location)]) {
        let mut answers = FuturesUnordered::new();
        for (uid, location) in pods {
            answers.push(async move { (location, self.cluster.read_stacks(uid).await) });
        }
        let mut comparison = Comparison::new(self.job.kind.profile().has_hosts());
        while let Some((location, answer)) = answers.next().await {
            comparison.add(location, answer);
        }
        let stacks = TakenStacks {
            report: comparison.finish(),
            save_state: SaveState::Untried,
        };
        self.with_entry(|entry| entry.stacks = Some(stacks.into()));
    }

    pub(super) async fn save_stacks(&self, config_map: &Value) {
        let save_state = self.save(saved_logs::SILENCE_KEY, config_map).await;
        self.with_entry(|entry| {
            if let Some(stacks) = &mut entry.stacks {
                Arc::make_mut(stacks).save_state = save_state;
            }
        });
    }
}
