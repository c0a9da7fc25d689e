//! Counts the accelerators that jobs' pods ask for through DRA. A job only names its claims, so they are read too.

use crate::cluster::Cluster;
use kube::api::{Api, ApiResource, DynamicObject, GroupVersionKind};
use serde_json::Value;
use std::collections::{BTreeMap, BTreeSet};
use tfjob_api::{Job, is_accelerator_driver};

/// A ResourceClaim, which all the pods that name it share, or a template from which each pod gets its own.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct ClaimSource {
    namespace: String,
    name: String,
    is_template: bool,
}

/// Each source that a job names, with the number of ResourceClaims that it stands for.
#[derive(Clone, Default)]
pub struct Sources(BTreeMap<ClaimSource, i64>);

/// How many accelerators each source asks for. A source that could not be read has no entry.
#[derive(Default)]
pub struct Claims(BTreeMap<ClaimSource, i64>);

impl Claims {
    /// Reads the claims and claim templates that the jobs name. If they name none, it makes no request.
    pub async fn read(cluster: &Cluster, jobs: impl Iterator<Item = &Sources>) -> Self {
        let named = jobs.flat_map(|sources| sources.0.keys());
        let lists = BTreeSet::from_iter(named.map(|source| (source.namespace.clone(), source.is_template)));
        let mut counts = BTreeMap::new();
        for (namespace, is_template) in lists {
            let kind = if is_template {
                "ResourceClaimTemplate"
            } else {
                "ResourceClaim"
            };
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk("resource.k8s.io", "v1", kind));
            let api = Api::<DynamicObject>::namespaced_with(cluster.client.clone(), &namespace, &resource);
            for object in api.list(&Default::default()).await.into_iter().flatten() {
                let spec = &object.data["spec"];
                let source = ClaimSource {
                    namespace: namespace.clone(),
                    name: object.metadata.name.unwrap_or_default(),
                    is_template,
                };
                counts
                    .extend(accelerators(if is_template { &spec["spec"] } else { spec }).map(|count| (source, count)));
            }
        }
        Self(counts)
    }

    /// How many accelerators the job claims, or None if that is unknown.
    pub fn gpus_of(&self, job: &Sources) -> Option<i64> {
        job.0.iter().try_fold(0i64, |total, (source, copies)| {
            Some(total.saturating_add(self.0.get(source)?.saturating_mul(*copies)))
        })
    }
}

pub fn sources(spec: &Job) -> Sources {
    let mut sources = BTreeMap::new();
    for role in spec.roles.iter().filter(|role| role.count > 0) {
        for claim in tfjob_api::json::items(&spec.template(role).spec()["resourceClaims"]) {
            let template = claim["resourceClaimTemplateName"].as_str();
            let source = ClaimSource {
                namespace: spec.namespace.clone(),
                name: template
                    .or(claim["resourceClaimName"].as_str())
                    .unwrap_or_default()
                    .into(),
                is_template: template.is_some(),
            };
            let copies = sources.entry(source).or_default();
            *copies = if template.is_some() {
                *copies + i64::from(role.count)
            } else {
                1
            };
        }
    }
    Sources(sources)
}

/// How many accelerators a claim asks for. In a `firstAvailable` list, only the first request counts.
///
/// Returns None if the claim asks for all of a node's devices, or for a DeviceClass that an admin defined. A driver's
/// classes are named after the driver, and any other name does not show what the devices are.
fn accelerators(spec: &Value) -> Option<i64> {
    let requests = tfjob_api::json::items(&spec["devices"]["requests"]).iter();
    let mut wanted = requests.map(|request| request.get("exactly").unwrap_or(&request["firstAvailable"][0]));
    wanted.try_fold(0i64, |total, request| match request["deviceClassName"].as_str()? {
        _ if request["adminAccess"] == true => Some(total),
        class if is_accelerator_driver(class) => Some(total.saturating_add(request["count"].as_i64()?)),
        class => class.contains('.').then_some(total),
    })
}

#[test]
fn a_count_that_a_claim_does_not_show_is_unknown_and_not_zero() {
    let count = |request| accelerators(&serde_json::json!({"devices": {"requests": [{"exactly": request}]}}));
    for (class, written, expected) in [
        ("gpu.nvidia.com", Some(4), Some(4)),
        ("gpu.nvidia.com", None, None),
        ("dra.net", Some(4), Some(0)),
        ("h100", Some(4), None),
    ] {
        assert_eq!(
            count(serde_json::json!({"deviceClassName": class, "count": written})),
            expected,
            "{class}"
        );
    }
}
