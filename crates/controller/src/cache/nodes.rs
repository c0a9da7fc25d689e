//! The unreachable nodes, which are the only nodes that the cache keeps. Each change returns the names of the nodes
//! that became unreachable or reachable.

use crate::object::Object;
use crate::observe::nodes::{LostNodes, unreachable_since};
use crate::time::Moment;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

#[derive(Default)]
pub struct Nodes {
    /// The name of each unreachable node and the time when it became unreachable, by the node's UID.
    unreachable: HashMap<String, (String, Moment)>,
    /// The same nodes by name, for the planner. It is None until the nodes have been listed.
    pub lost: Option<Arc<LostNodes>>,
}

impl Nodes {
    pub fn put(&mut self, node: &Object) -> HashSet<String> {
        let name = &node.metadata.name;
        match unreachable_since(node) {
            Ok(Some(since)) => drop(
                self.unreachable
                    .insert(node.metadata.uid.clone(), (name.clone(), since)),
            ),
            Ok(None) => return self.remove(node),
            Err(error) => tracing::warn!(node = name, %error, "cannot read a node's status"),
        }
        self.publish(self.lost.is_some())
    }

    pub fn remove(&mut self, node: &Object) -> HashSet<String> {
        match self.unreachable.remove(&node.metadata.uid) {
            Some(_) => self.publish(self.lost.is_some()),
            None => HashSet::new(),
        }
    }

    /// `listed` has every node's UID, or is None if the nodes may not be listed.
    pub fn list_ended(&mut self, listed: Option<&HashSet<String>>) -> HashSet<String> {
        self.unreachable
            .retain(|uid, _| listed.is_some_and(|listed| listed.contains(uid)));
        self.publish(listed.is_some())
    }

    fn publish(&mut self, are_listed: bool) -> HashSet<String> {
        let old = self.lost.take().unwrap_or_default();
        if are_listed {
            self.lost = Some(Arc::new(self.unreachable.values().cloned().collect()));
        }
        let new = self.lost.clone().unwrap_or_default();
        old.keys()
            .chain(new.keys())
            .filter(|node| old.get(*node) != new.get(*node))
            .cloned()
            .collect()
    }
}
