//! Replicas, and the names and labels that identify them.

use serde_json::{Value, json};
use tfjob_api::{Outline, Role, labels};

/// One replica: a position in [`Outline::roles`], and an index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Replica {
    pub role: usize,
    pub index: u32,
}

impl Replica {
    pub fn all(job: &Outline) -> impl Iterator<Item = Replica> {
        job.roles
            .iter()
            .enumerate()
            .flat_map(|(role, spec)| (0..spec.count).map(move |index| Replica { role, index }))
    }

    /// The replica that a pod or Service of this name belongs to. The name is used because labels can be edited.
    pub fn named(job: &Outline, name: &str) -> Option<Replica> {
        let (label, digits) = split_name(job, name)?;
        let role = job.roles.iter().position(|role| role.label == label)?;
        // The pod of a role without indices has a random suffix if a batch/v1 Job created it.
        if !job.roles[role].profile.is_indexed {
            return (job.roles[role].count > 0).then_some(Replica { role, index: 0 });
        }
        let is_canonical = digits == "0" || !digits.starts_with('0');
        let index = digits
            .parse()
            .ok()
            .filter(|index| is_canonical && *index < job.roles[role].count)?;
        Some(Replica { role, index })
    }

    pub fn role(self, job: &Outline) -> &Role {
        &job.roles[self.role]
    }

    pub fn name(self, job: &Outline) -> String {
        job.replica_name(self.role(job), self.index)
    }
}

/// The role and the index, if any, in a child's name.
pub fn split_name<'a>(job: &Outline, name: &'a str) -> Option<(&'a str, &'a str)> {
    let rest = name.strip_prefix(&job.name)?.strip_prefix('-')?;
    Some(rest.rsplit_once('-').unwrap_or((rest, "")))
}

/// The labels that select all of a job's pods, or one replica's.
pub fn selector(job: &Outline, replica: Option<Replica>) -> Value {
    let mut selector = json!({labels::OPERATOR_NAME: job.kind.profile().controller, labels::JOB_NAME: job.name});
    if let Some(replica) = replica {
        selector[labels::REPLICA_TYPE] = replica.role(job).label.as_str().into();
        selector[labels::REPLICA_INDEX] = replica.index.to_string().into();
    }
    selector
}

/// The name of the main container of one of the job's pods.
pub fn main_container<'a>(job: &'a Outline, pod: &str) -> &'a str {
    Replica::named(job, pod).map_or(job.kind.profile().container, |replica| &replica.role(job).main)
}
