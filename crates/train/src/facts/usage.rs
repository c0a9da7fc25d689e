//! Sums up who holds accelerators, and who has used them.

use super::summary::Summary;
use crate::resource_claims::Claims;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Stands for the user of a job that was created before users were recorded.
const UNKNOWN_USER: &str = "(unknown)";

#[derive(Clone, Copy, Default, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Grouping {
    #[default]
    User,
    Namespace,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    pub name: String,
    pub jobs: usize,
    pub running_jobs: usize,
    pub waiting_jobs: usize,
    pub gpus_held: i64,
    /// The part of `gpus_held` that belongs to jobs which are not training.
    pub gpus_idle: i64,
    /// What the waiting jobs ask for, beyond what they hold.
    pub gpus_wanted: i64,
    pub gpu_hours: f64,
}

impl Usage {
    fn add(&mut self, job: &Summary, claims: &Claims, now: i64) {
        self.jobs += 1;
        self.running_jobs += usize::from(job.is_training);
        self.waiting_jobs += usize::from(is_waiting(job));
        self.gpus_held = self.gpus_held.saturating_add(job.held());
        self.gpus_idle = self.gpus_idle.saturating_add(idle(job));
        if is_waiting(job) {
            let lacking = job.gpus(claims).unwrap_or(0).saturating_sub(job.held());
            self.gpus_wanted = self.gpus_wanted.saturating_add(lacking.max(0));
        }
        self.gpu_hours += job.gpu_hours(now).unwrap_or(0.);
    }
}

pub fn is_waiting(job: &Summary) -> bool {
    !job.has_ended && !job.is_training
}

/// How many accelerators the job holds without training.
pub fn idle(job: &Summary) -> i64 {
    if job.is_training { 0 } else { job.held() }
}

/// Returns the groups, with those that hold the most first, and the total.
pub fn sum<'a>(
    jobs: impl Iterator<Item = &'a Summary>,
    grouping: Grouping,
    claims: &Claims,
    now: i64,
) -> (Vec<Usage>, Usage) {
    let mut groups = BTreeMap::<&str, Usage>::new();
    let mut total = Usage::default();
    for job in jobs {
        let name = match grouping {
            Grouping::User => job.user.as_deref().unwrap_or(UNKNOWN_USER),
            Grouping::Namespace => &job.namespace,
        };
        groups.entry(name).or_default().add(job, claims, now);
        total.add(job, claims, now);
    }
    let mut groups = Vec::from_iter(groups.into_iter().map(|(name, usage)| Usage {
        name: name.into(),
        ..usage
    }));
    groups.sort_by(|one, other| {
        let by_held = other.gpus_held.cmp(&one.gpus_held);
        by_held.then(other.gpu_hours.total_cmp(&one.gpu_hours))
    });
    (groups, total)
}
