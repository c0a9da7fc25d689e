//! The reconcile loop of tfjob-operator.
//!
//! ```text
//! watches -> cache -> plan(job, observed, now) -> Plan { status, actions, wake_at } -> apply
//! ```
//!
//! `plan` decides everything and does no I/O. `apply` makes no choices. `runtime` connects them to a real cluster;
//! the simulation connects them to a model of one.

mod apply;
mod batch;
mod cache;
mod cause;
mod child_type;
mod children;
mod cluster;
mod error;
mod event;
#[cfg(test)]
mod fakes;
mod gang;
mod metrics;
mod object;
mod observe;
mod plan;
mod reconcile;
mod replica;
mod resource;
mod runtime;
#[cfg(test)]
mod simulation;
mod time;

pub use children::render;
pub use runtime::{Controller, Election, Health, Options, SupervisorPort};
