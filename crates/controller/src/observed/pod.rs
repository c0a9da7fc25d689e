//! The few facts about a pod that planning reads.

use crate::time::Moment;
use serde::Deserialize;

#[derive(Clone, Debug, Default)]
pub struct Pod {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub attempt: u32,
    pub created: Moment,
    pub node: Option<String>,
    pub phase: Phase,
    pub ready: bool,
    /// Whether the main container has ever run.
    pub started: bool,
    /// Whether no container runs or will run again.
    pub stopped: bool,
    pub ending: Option<Box<Ending>>,
    /// When its last container exited, if the kubelet has yet to say what that means. It reports that it evicted a pod
    /// a moment after it reports the exits that this caused.
    pub unconfirmed: Option<Moment>,
    /// Exits that the kubelet has answered, or is about to answer, with a restart.
    pub crashes: i32,
    pub last_crash: Option<Box<Exit>>,
    /// Why it does not run: a reason and a message.
    pub obstacle: Option<Box<(String, String)>>,
    /// When it was given a node, while it has no sandbox there.
    pub bare_since: Option<Moment>,
    pub deleting: bool,
    /// When its grace period ends, unless it has been force-deleted.
    pub deletion_due: Option<Moment>,
    pub gone: bool,
    /// Its conditions' types and statuses, once it has an ending.
    pub conditions: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Phase {
    Running,
    Succeeded,
    Failed,
    #[default]
    #[serde(other)]
    Pending,
}

/// How a pod's work ended. Whatever came first stands.
#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    /// The main container, or an init container before it, exited for good. `failures` has every non-zero exit.
    Exited { exit: Exit, failures: Vec<Exit> },
    /// The pod failed with no exit to blame.
    Failed { reason: String, message: String },
    /// The pod was evicted, preempted or deleted.
    Interrupted { reason: String, message: String, time: Option<Moment> },
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Exit {
    pub container: String,
    pub code: i32,
    pub reason: String,
    pub message: String,
    pub time: Option<Moment>,
}

impl Pod {
    /// Records that the pod no longer exists.
    pub fn depart(&mut self) {
        (self.gone, self.unconfirmed) = (true, None);
        self.ending.get_or_insert_with(|| Box::new(Ending::deleted(None)));
    }

    pub fn is_live(&self) -> bool {
        !self.gone && !self.stopped
    }

    pub fn exit(&self) -> Option<&Exit> {
        if let Some(Ending::Exited { exit, .. }) = self.ending.as_deref() { Some(exit) } else { None }
    }
}

impl Ending {
    pub fn deleted(time: Option<Moment>) -> Self {
        Self::Interrupted { reason: "PodDeleted".into(), message: String::new(), time }
    }

    pub fn time(&self) -> Option<Moment> {
        match self {
            Self::Exited { exit, .. } => exit.time,
            Self::Failed { .. } => None,
            Self::Interrupted { time, .. } => *time,
        }
    }
}
