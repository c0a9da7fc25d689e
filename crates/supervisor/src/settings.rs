//! How a supervisor is set up. The controller puts this in a variable of the main container, as JSON.

use serde::{Deserialize, Serialize};
use std::net::SocketAddr;
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub controller: Controller,
    /// If not, the supervisor only watches. It runs its program once, and exits with it.
    pub takes_orders: bool,
    /// Where the supervisor listens for users' requests for stacks.
    pub socket: PathBuf,
    /// The attempt for which the pod was created.
    pub attempt: u32,
    /// Whether the pod joins others that have run before, and so must wait for the order to start.
    pub awaits_order: bool,
    /// The time from SIGTERM until SIGKILL.
    pub grace_seconds: u64,
    /// The time from SIGKILL until a process is reported as stuck.
    pub kill_seconds: u64,
    /// How long the pod is kept with no program running and no controller answering.
    pub patience_seconds: u64,
    pub termination_message_path: PathBuf,
    /// Whether the end of a failed program's output stands in for an empty termination message.
    pub falls_back_to_output: bool,
    /// The pod's own folder of shared memory, from which an attempt's files are removed before the next.
    pub shared_memory: Option<PathBuf>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Controller {
    /// This is an IP address, because a static program that looks up a name may load libraries from the user's image.
    pub address: SocketAddr,
    /// The name in the controller's certificate.
    pub name: String,
    /// The CA certificate, in PEM format.
    pub authority: String,
    pub token_path: PathBuf,
}

impl Settings {
    pub const VARIABLE: &str = "TFJOB_SUPERVISOR";
}
