//! Carries a script's working folder to its pods, and its outputs back. This crate knows nothing of Kubernetes.
//!
//! ```text
//! the user's machine                           a pod
//! Archive::pack -> Session::store -> serve -> Volume -> the working folder
//!           DIR <- pull           <- serve <- Volume::new_files
//! ```

mod archive;
pub mod peers;
mod protocol;
mod pull;
mod receipt;
mod server;
mod session;
#[cfg(test)]
mod tests;
mod volume;

pub use archive::{Archive, Content};
pub use protocol::Entry;
pub use pull::{Progress, PullOptions, Pulled, pull};
pub use server::serve;
pub use session::Session;
pub use volume::{Volume, WORK};

/// Where a script's pods mount the working folder. No image has this path, so nothing of the image is hidden.
pub const WORKING_DIR: &str = "/kubectl-train/work";
