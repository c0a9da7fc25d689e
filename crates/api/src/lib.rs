//! Kubeflow's kinds of training job: types, defaults, validation, conversion and CRDs. This crate does no I/O.
//!
//! The wire types are in [`kinds`]. A [`Job`] is what a spec of any kind *means*, and is all that the rules see. A
//! kind's [`Profile`] and [`Framework`] supply the little that differs.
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

mod accelerator;
pub mod admission;
pub mod crd;
pub mod defaults;
mod diagnostic;
mod digest;
mod environment;
mod framework;
mod gang;
mod helper_container;
mod index_set;
mod job;
pub mod kinds;
pub mod labels;
mod name_wait;
mod policy;
mod policy_annotation;
mod profile;
pub mod progress;
mod quantity;
mod run_policy;
pub mod schema;
mod settings;
pub mod size;
mod spec;
pub mod status;
mod template;
pub mod text;
mod validate;

pub use accelerator::{is_accelerator, is_accelerator_driver};
pub use diagnostic::{Diagnostic, Diagnostics, Severity};
pub use digest::digest;
pub use environment::{Variable, VariableValue};
pub use framework::{Coupling, ExecAccount, Framework, WorkerRule};
pub use gang::GangKind;
pub use index_set::IndexSet;
pub use job::{Job, Role};
pub use kinds::Kind;
pub use name_wait::NameWait;
pub use policy::{
    CleanPodPolicy, ExitCodeOperator, FailureAction, RestartPolicy, RestartScope, SchedulerName, ServiceMode,
    SuccessPolicy,
};
pub use profile::{Profile, RemoteShell, RoleProfile, ScriptProfile};
pub use quantity::{Quantity, QuantityError};
pub use run_policy::{
    FlatRunPolicy, OnExitCodes, OnPodCondition, PodFailurePolicy, PodFailureRule, RunPolicy, SchedulingPolicy,
};
pub use settings::{Agent, Settings};
pub use spec::{CommonSpec, ReplicaSpec};
pub use template::PodTemplate;
pub use validate::{MAX_REPLICAS, MAX_ROLES};
