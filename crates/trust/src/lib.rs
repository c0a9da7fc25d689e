//! How the controller and the pods that call it prove who they are. The controller has a certificate from a CA of its
//! own, and a pod has a ServiceAccount token that is bound to it.

mod authority;
mod token;

pub use authority::{Authority, Certificates};
pub use token::{BoundPod, review};
