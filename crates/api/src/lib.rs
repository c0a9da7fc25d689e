//! Kubeflow's TFJob and PyTorchJob: types, defaults, validation, conversion and CRDs. This crate does no I/O.
//!
//! The wire types are [`tfjob::v1`], [`tfjob::v1alpha2`] and [`pytorchjob::v1`]. A [`Job`] is what a spec of either
//! kind *means*, and is all that the rules see; a [`Framework`] supplies the little that differs between kinds.
//!
//! ```
//! use tfjob_api::{Kind, Settings, admission};
//!
//! let container = serde_json::json!({"name": "tensorflow", "image": "tensorflow/tensorflow"});
//! let manifest = serde_json::json!({
//!     "metadata": {"name": "mnist"},
//!     "spec": {"tfReplicaSpecs": {"Wroker": {"template": {"spec": {"containers": [container]}}}}},
//! });
//! let faults = admission::judge(Kind::TFJob, &manifest, None, &Settings::default());
//! assert!(faults[0].message.contains("did you mean Worker?"));
//! ```

pub mod admission;
pub mod crd;
pub mod defaults;
mod fault;
mod framework;
mod index_set;
mod job;
pub mod labels;
mod policy;
pub mod pytorchjob;
mod quantity;
mod role;
mod run_policy;
pub mod schema;
mod settings;
pub mod size;
pub mod status;
mod template;
pub mod text;
pub mod tfjob;
mod validate;

pub use fault::{Fault, Faults, Severity};
pub use framework::{Framework, Kind, Profile, WorkerRule};
pub use index_set::IndexSet;
pub use job::{Job, ReplicaSet};
pub use policy::{
    CleanPodPolicy, ExitCodeOperator, FailureAction, RestartPolicy, RestartScope, SchedulerName, ServiceMode,
    SuccessPolicy,
};
pub use quantity::{Quantity, QuantityError};
pub use role::{ReplicaSpec, Role};
pub use run_policy::{
    FlatRunPolicy, OnExitCodes, OnPodCondition, PodFailurePolicy, PodFailureRule, RunPolicy, SchedulingPolicy,
};
pub use settings::{GangKind, Settings};
pub use template::PodTemplate;
pub use validate::{MAX_REPLICAS, MAX_ROLES};
