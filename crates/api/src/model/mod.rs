//! The decoded form of a job, which is the same for every kind, version and spelling.

pub mod environment;
pub mod framework;
pub mod gang;
pub mod helper_container;
pub mod job;
pub mod name_wait;
pub mod outline;
pub mod profile;
pub mod progress;
pub mod role;
pub mod settings;
pub mod supervision;
