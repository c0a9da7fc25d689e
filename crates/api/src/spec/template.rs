//! Pod templates.

use crate::json::{entries, items};
use crate::{Quantity, digest, labels};
use k8s_openapi::api::core::v1::PodTemplateSpec;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{borrow::Cow, collections::BTreeMap, path::Path};

/// A pod template, kept as JSON so that no field is lost on its way to the pod.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct PodTemplate(pub Value);

/// The few facts about a template that planning needs. The template itself may take a megabyte.
#[derive(Debug)]
pub struct TemplateSummary {
    /// A digest of the template. A pod carries it in a label, which shows whether the pod is from the current template.
    pub hash: String,
    /// A digest of what one pod asks of a queue: its resources, and where it may run.
    pub demand_hash: String,
    /// What the scheduler reserves for one pod.
    pub requests: BTreeMap<String, Quantity>,
    pub sets_restart_policy: bool,
    pub scheduler: Option<String>,
    pub priority_class: Option<String>,
    pub runtime_class: Option<String>,
    pub volcano_queue: Option<String>,
}

impl PodTemplate {
    /// The `terminationGracePeriodSeconds` of a pod that sets none.
    pub const DEFAULT_GRACE_SECONDS: u32 = 30;

    pub fn spec(&self) -> &Value {
        &self.0["spec"]
    }

    pub fn metadata(&self) -> &Value {
        &self.0["metadata"]
    }

    /// A text field of the pod's spec, unless it is missing or empty.
    pub fn text(&self, field: &str) -> Option<&str> {
        self.spec()[field].as_str().filter(|text| !text.is_empty())
    }

    pub(crate) fn summary(&self) -> TemplateSummary {
        let bounded = |text: Option<&str>| text.map(|text| crate::text::head(text, 256));
        let requests = self.requests();
        TemplateSummary {
            hash: digest(&self.0),
            demand_hash: digest(&self.demand(&requests)),
            requests,
            sets_restart_policy: self.text("restartPolicy").is_some(),
            scheduler: bounded(self.text("schedulerName")),
            priority_class: bounded(self.text("priorityClassName")),
            runtime_class: bounded(self.text("runtimeClassName")),
            volcano_queue: bounded(self.metadata()["annotations"][labels::VOLCANO_QUEUE].as_str()),
        }
    }

    /// What one pod asks of a queue. The digest of this is stored, so a change here would requeue every queued job.
    fn demand(&self, requests: &BTreeMap<String, Quantity>) -> Value {
        let placement = [
            "nodeSelector",
            "affinity",
            "tolerations",
            "runtimeClassName",
            "resourceClaims",
        ]
        .map(|field| &self.spec()[field]);
        let annotations = entries(&self.metadata()["annotations"]);
        let topology = BTreeMap::from_iter(annotations.filter(|(key, _)| key.starts_with("kueue.x-k8s.io/podset-")));
        serde_json::json!([requests, placement, topology])
    }

    pub fn containers(&self) -> &[Value] {
        items(&self.spec()["containers"])
    }

    pub fn init_containers(&self) -> &[Value] {
        items(&self.spec()["initContainers"])
    }

    pub fn container(&self, name: &str) -> Option<&Value> {
        self.containers().iter().find(|container| container["name"] == name)
    }

    /// The volume that one of the template's containers mounts at `path`.
    pub fn volume_at(&self, container: &Value, path: &str) -> Option<&Value> {
        let is_there = |mount: &&Value| {
            mount["mountPath"]
                .as_str()
                .is_some_and(|own| Path::new(own) == Path::new(path))
        };
        let mount = items(&container["volumeMounts"]).iter().find(is_there)?;
        items(&self.spec()["volumes"])
            .iter()
            .find(|volume| volume["name"] == mount["name"])
    }

    /// The CPU limit of a container, if it has one and asks for no device.
    pub(crate) fn cpu_limit_without_devices(&self, container: &str) -> Option<Quantity> {
        let container = self.container(container)?;
        let requests = container_requests(container);
        // A device is requested either as an extended resource, whose name has a vendor's domain, or through a claim.
        let has_device = requests
            .iter()
            .any(|(name, amount)| name.contains('/') && amount.whole_units() > 0);
        if has_device || !items(&container["resources"]["claims"]).is_empty() {
            return None;
        }
        let limit = |owner: &Value| quantities(&owner["resources"]["limits"]).remove("cpu");
        limit(container)
            .or(limit(self.spec()))
            .filter(|limit| *limit > Quantity::default())
    }

    /// How many accelerators a container asks for. None if it claims devices, because the template has no count then.
    pub(crate) fn accelerators(&self, container: &str) -> Option<i64> {
        let container = self.container(container)?;
        let requests = container_requests(container).into_iter();
        let counts = requests
            .filter(|(name, _)| crate::is_accelerator(name))
            .map(|(_, amount)| amount.whole_units());
        items(&container["resources"]["claims"])
            .is_empty()
            .then(|| counts.fold(0, i64::saturating_add))
    }

    /// Whether anything hints at an accelerator. Clusters also hand GPUs out by annotation, runtime class or node.
    pub(crate) fn may_use_accelerators(&self) -> bool {
        const HINTS: [&str; 5] = ["gpu", "nvidia", "accelerator", "visible_devices", "/dev/kfd"];
        let spec = self.spec();
        let placement = ["nodeSelector", "affinity", "tolerations", "volumes"].map(|field| &spec[field]);
        let variables = self
            .containers()
            .iter()
            .flat_map(|container| items(&container["env"]))
            .map(|variable| &variable["name"]);
        let mut texts = placement
            .into_iter()
            .chain([self.metadata()])
            .chain(variables)
            .map(|value| value.to_string().to_lowercase());
        self.text("runtimeClassName").is_some()
            || !items(&spec["resourceClaims"]).is_empty()
            || self.requests().keys().any(|resource| resource.contains('/'))
            || self
                .containers()
                .iter()
                .any(|container| container["securityContext"]["privileged"] == true)
            || texts.any(|text| HINTS.iter().any(|hint| text.contains(hint)))
    }

    /// What the scheduler reserves for one pod.
    pub fn requests(&self) -> BTreeMap<String, Quantity> {
        let mut running: BTreeMap<String, Quantity> = BTreeMap::new();
        let mut starting: BTreeMap<String, Quantity> = BTreeMap::new();
        for container in self.init_containers() {
            // An init container runs beside the sidecars that were started before it.
            let requests = container_requests(container);
            for (resource, amount) in &requests {
                let mut together = running.get(resource).copied().unwrap_or_default();
                together += *amount;
                let peak = starting.entry(resource.clone()).or_default();
                *peak = (*peak).max(together);
            }
            if container["restartPolicy"] == "Always" {
                add(&mut running, requests);
            }
        }
        for container in self.containers() {
            add(&mut running, container_requests(container));
        }
        for (resource, peak) in starting {
            let amount = running.entry(resource).or_default();
            *amount = (*amount).max(peak);
        }
        let pod_level = &self.spec()["resources"];
        for (resource, limit) in quantities(&pod_level["limits"]) {
            running.entry(resource).or_insert(limit);
        }
        running.extend(quantities(&pod_level["requests"]));
        add(&mut running, quantities(&self.spec()["overhead"]));
        running
    }
}

/// A container's command, and then its arguments.
pub(crate) fn command_line(container: &Value) -> impl Iterator<Item = &str> {
    items(&container["command"])
        .iter()
        .chain(items(&container["args"]))
        .filter_map(Value::as_str)
}

fn quantities(map: &Value) -> BTreeMap<String, Quantity> {
    let amounts = entries(map).filter(|(_, amount)| !amount.is_null());
    amounts
        .filter_map(|(resource, amount)| Some((resource.clone(), Quantity::from_json(amount).ok()?)))
        .collect()
}

/// A container's requests. For each resource that has no request, the limit is used.
fn container_requests(container: &Value) -> BTreeMap<String, Quantity> {
    let mut requests = quantities(&container["resources"]["limits"]);
    requests.extend(quantities(&container["resources"]["requests"]));
    requests
}

fn add(total: &mut BTreeMap<String, Quantity>, more: BTreeMap<String, Quantity>) {
    for (resource, amount) in more {
        *total.entry(resource).or_default() += amount;
    }
}

impl JsonSchema for PodTemplate {
    fn schema_name() -> Cow<'static, str> {
        "PodTemplate".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        PodTemplateSpec::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn requests_follow_the_schedulers_rules() {
        let cpu = |amount: &str| json!({"resources": {"requests": {"cpu": amount}}});
        let sidecar = |amount: &str| json!({"restartPolicy": "Always", "resources": {"requests": {"cpu": amount}}});
        let gpu = json!({"resources": {"requests": {"cpu": 0.5}, "limits": {"cpu": 4, "nvidia.com/gpu": 1}}});
        for (spec, expected) in [
            (json!({"containers": [cpu("1"), cpu("500m")]}), json!({"cpu": "1500m"})),
            (
                json!({"containers": [gpu]}),
                json!({"cpu": "500m", "nvidia.com/gpu": "1"}),
            ),
            (
                json!({"initContainers": [cpu("3"), cpu("2")], "containers": [cpu("1")]}),
                json!({"cpu": "3"}),
            ),
            (
                json!({"initContainers": [sidecar("1"), cpu("3")], "containers": [cpu("1")]}),
                json!({"cpu": "4"}),
            ),
            (
                json!({"initContainers": [cpu("3"), sidecar("1")], "containers": [cpu("1")]}),
                json!({"cpu": "3"}),
            ),
            (
                json!({"initContainers": [sidecar("2")], "containers": [cpu("1")]}),
                json!({"cpu": "3"}),
            ),
            (
                json!({"containers": [cpu("1")], "overhead": {"cpu": "250m"}}),
                json!({"cpu": "1250m"}),
            ),
            (
                json!({"containers": [cpu("1")], "resources": {"requests": {"cpu": 2}}}),
                json!({"cpu": "2"}),
            ),
        ] {
            assert_eq!(json!(PodTemplate(json!({"spec": spec})).requests()), expected, "{spec}");
        }
    }
}
