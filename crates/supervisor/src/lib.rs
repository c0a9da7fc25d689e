//! What a supervisor and the controller must agree on.
//!
//! A supervisor runs in a trainer's main container, and has the user's program as its child. It makes no decisions. It
//! reports what the program does and where it is, and obeys the controller's orders to stop it and to start it again.
//!
//! A pod may outlive several releases of the controller, so all that is serialized here is a stored format.

pub mod log_end;
pub mod markers;
pub mod protocol;
mod settings;
mod state;

pub use settings::{Controller, Settings};
pub use state::{Effect, State};

/// The audience of supervisors' tokens.
pub const AUDIENCE: &str = "training.kubeflow.org/supervisor";
/// Only a pod whose supervisor takes orders has a volume of this name. Unlike an annotation, it cannot be edited.
pub const TOKEN_VOLUME: &str = "tfjob-supervisor-token";
/// A pod whose supervisor only watches its program has a volume of this name instead.
pub const WATCHER_TOKEN_VOLUME: &str = "tfjob-watcher-token";
/// The [`Settings::patience_seconds`] that the controller gives every supervisor.
pub const PATIENCE_SECONDS: u64 = 60;
