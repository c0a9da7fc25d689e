//! Kubeflow's kinds of training job: types, defaults, validation, conversion and CRDs. This crate does no I/O.
//!
//! The wire types are in [`kinds`]. A [`Job`] is a spec of any kind in one common form, and is all that the rules see.
//! A kind's [`Profile`] and [`Framework`] supply the little that differs between kinds.
//!
//! ```
//! use tfjob_api::{Kind, Settings, admission};
//!
//! let container = serde_json::json!({"name": "tensorflow", "image": "tensorflow/tensorflow"});
//! let manifest = serde_json::json!({
//!     "metadata": {"name": "mnist"},
//!     "spec": {"tfReplicaSpecs": {"Wroker": {"template": {"spec": {"containers": [container]}}}}},
//! });
//! let diagnostics = admission::judge(Kind::TFJob, &manifest, None, &Settings::default());
//! assert!(diagnostics[0].message.contains("did you mean Worker?"));
//! ```

mod accelerator;
pub mod admission;
pub mod crd;
mod diagnostic;
mod digest;
pub mod json;
pub mod kinds;
pub mod labels;
pub mod metric_history;
mod model;
pub mod outputs;
mod quantity;
pub mod size;
mod spec;
pub mod status;
pub mod text;

pub use accelerator::{is_accelerator, is_accelerator_driver};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use digest::digest;
pub use kinds::Kind;
pub use model::environment::{Variable, VariableValue};
pub use model::framework::{Coupling, ExecAccount, Framework, WorkerRule};
pub use model::gang::GangKind;
pub use model::helper_container;
pub use model::job::Job;
pub use model::name_wait::NameWait;
pub use model::outline::Outline;
pub use model::profile::{PodProfile, Profile, RoleProfile, ScriptProfile};
pub use model::progress;
pub use model::role::Role;
pub use model::settings::{Agent, Settings};
pub use model::supervision::{Supervision, SupervisorServer};
pub use quantity::{Quantity, QuantityError};
pub use size::{MAX_REPLICAS, MAX_ROLES};
pub use spec::choices::{
    CleanPodPolicy, ExitCodeOperator, FailureAction, RestartPolicy, RestartScope, SchedulerName, ServiceMode,
    SuccessPolicy,
};
pub use spec::run_policy::{
    FlatRunPolicy, OnExitCodes, OnPodCondition, PodFailurePolicy, PodFailureRule, RunPolicy, SchedulingPolicy,
};
pub use spec::template::PodTemplate;
pub use spec::{CommonSpec, ReplicaSpec};
