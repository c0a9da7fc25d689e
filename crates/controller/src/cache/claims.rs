//! The accelerators that pods hold through ResourceClaims. Nothing else of a claim is kept. Each change returns the
//! UIDs of the pods that it affects.

use crate::object::{Object, decode};
use serde::Deserialize;
use std::collections::{HashMap, HashSet};
use tfjob_api::is_accelerator_driver;

/// This annotation marks a claim that the scheduler creates for a resource such as `nvidia.com/gpu`. The pod's limits
/// already count those accelerators.
const FOR_EXTENDED_RESOURCE: &str = "resource.kubernetes.io/extended-resource-claim";

#[derive(Default)]
pub struct Claims {
    /// Each claim's number of accelerators and the UIDs of the pods that it is reserved for, by the claim's UID.
    held: HashMap<String, (usize, Vec<String>)>,
    /// The UIDs of each pod's claims, by the pod's UID.
    of_pods: HashMap<String, HashSet<String>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Status {
    allocation: Allocation,
    reserved_for: Vec<Consumer>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Allocation {
    devices: Devices,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Devices {
    results: Vec<Device>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Device {
    driver: String,
    /// Whether the claim only monitors the device, which others may still use.
    admin_access: bool,
}

#[derive(Deserialize)]
struct Consumer {
    uid: String,
}

impl Claims {
    pub fn put(&mut self, claim: &Object) -> Vec<String> {
        let uid = &claim.metadata.uid;
        let mut pods = self.remove(uid);
        let status: Status = decode(&claim.status).unwrap_or_default();
        let devices = status.allocation.devices.results.iter();
        let count = devices
            .filter(|device| is_accelerator_driver(&device.driver) && !device.admin_access)
            .count();
        if count > 0 && !claim.metadata.annotations.contains_key(FOR_EXTENDED_RESOURCE) {
            let holders = Vec::from_iter(status.reserved_for.into_iter().map(|consumer| consumer.uid));
            for pod in &holders {
                self.of_pods.entry(pod.clone()).or_default().insert(uid.clone());
            }
            pods.extend(holders.iter().cloned());
            self.held.insert(uid.clone(), (count, holders));
        }
        pods
    }

    pub fn remove(&mut self, uid: &str) -> Vec<String> {
        let (_, pods) = self.held.remove(uid).unwrap_or_default();
        for pod in &pods {
            if self
                .of_pods
                .get_mut(pod)
                .is_some_and(|claims| claims.remove(uid) && claims.is_empty())
            {
                self.of_pods.remove(pod);
            }
        }
        pods
    }

    pub fn list_ended(&mut self, listed: &HashSet<String>) -> Vec<String> {
        let gone = Vec::from_iter(self.held.keys().filter(|uid| !listed.contains(*uid)).cloned());
        gone.iter().flat_map(|uid| self.remove(uid)).collect()
    }

    /// Counts the accelerators that these pods hold. A claim that several of them share counts once.
    pub fn accelerators_of<'a>(&self, pod_uids: impl Iterator<Item = &'a String>) -> usize {
        let claims: HashSet<_> = pod_uids.filter_map(|uid| self.of_pods.get(uid)).flatten().collect();
        claims.into_iter().filter_map(|uid| Some(self.held.get(uid)?.0)).sum()
    }
}
