//! What the `children` phase returns.

use crate::child_type::Additions;
use crate::children::Child;
use crate::cluster::LinePosition;
use crate::event::Event;
use crate::observe::{ChildObject, Pod, Rival};
use crate::plan::action::Action;
use crate::plan::follow_up::FollowUp;
use crate::plan::judge::incident::Incident;
use crate::plan::pass::Why;
use crate::replica::Replica;
use crate::resource::Resource;

/// [`Plan`](crate::plan::Plan) explains the fields that it shares with this.
#[derive(Default)]
pub struct Changes<'a> {
    pub actions: Vec<Action>,
    pub creations: Vec<Child>,
    pub additions: Additions,
    pub position: LinePosition,
    pub cancels_batch: bool,
    pub rival: Option<Rival>,
    /// Why the pods that the job lacks are not created.
    pub blocker: Option<Why>,
    pub cleanup: Cleanup<'a>,
    pub events: Vec<Event>,
    pub follow_up: FollowUp,
}

/// What the status must say about the clean-up of a job that has ended.
#[derive(Default)]
pub struct Cleanup<'a> {
    pub deleted_pods: usize,
    /// The replicas whose pods are deleted before they have finished.
    pub stopped: Vec<Replica>,
    /// Whether the job ended with pods that still lived.
    pub is_outlived: bool,
    /// The crashes for which such pods are halted.
    pub crashes: Vec<Incident<'a>>,
}

impl Changes<'_> {
    pub fn delete(&mut self, resource: Resource, name: &str, uid: &str) {
        self.actions.push(Action::Delete {
            resource,
            name: name.into(),
            uid: uid.into(),
            force: false,
        });
    }

    pub fn delete_object(&mut self, object: &ChildObject) {
        self.delete(object.resource, &object.name, &object.uid);
    }

    pub fn delete_pod(&mut self, pod: &Pod) {
        if !pod.deleting {
            self.delete(Resource::POD, &pod.name, &pod.uid);
        }
    }
}
