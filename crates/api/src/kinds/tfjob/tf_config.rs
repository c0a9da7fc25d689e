//! TF_CONFIG, which tells a TensorFlow process who it is and where its peers are.

use super::TensorFlow;
use crate::{Job, Role};
use serde::Serialize;
use std::collections::BTreeMap;

#[derive(Serialize)]
struct TfConfig<'a> {
    cluster: BTreeMap<&'a str, Addresses>,
    task: Task<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    environment: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Addresses {
    All(Vec<String>),
    ByIndex(BTreeMap<u32, String>),
}

#[derive(Serialize)]
struct Task<'a> {
    r#type: &'a str,
    index: u32,
}

impl TensorFlow {
    /// One replica's TF_CONFIG. A job with a single replica gets none, so that TensorFlow runs it locally.
    pub(super) fn tf_config(&self, job: &Job, own: &Role, index: u32) -> Option<String> {
        if job
            .roles
            .iter()
            .filter(|role| !role.profile.is_helper)
            .map(|role| u64::from(role.count))
            .sum::<u64>()
            == 1
        {
            return None;
        }
        let sparse = self.has_dynamic_workers() && !own.profile.is_chief;
        let addresses = |role: &Role| {
            let address = |index| format!("{}:{}", job.host(role, index), role.port);
            if sparse && role.profile.is_worker {
                Addresses::ByIndex(
                    (own.profile.is_worker)
                        .then(|| (index, address(index)))
                        .into_iter()
                        .collect(),
                )
            } else {
                Addresses::All((0..role.count).map(address).collect())
            }
        };
        // TensorFlow's strategies wait for ever on a listed evaluator, and reject any role that they do not know.
        let listed = job
            .roles
            .iter()
            .filter(|role| role.profile.is_trainer || role.name == own.name || self.list_all_roles == Some(true));
        let config = TfConfig {
            cluster: listed.map(|role| (role.label.as_str(), addresses(role))).collect(),
            task: Task {
                r#type: &own.label,
                index,
            },
            environment: (!sparse).then_some("cloud"),
        };
        serde_json::to_string(&config).ok()
    }
}
