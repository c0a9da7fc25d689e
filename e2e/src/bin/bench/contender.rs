//! The operators that are measured, and the bare client that they are compared with.

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    /// The command that runs the operator. The bare client has none.
    pub command: Option<String>,
    /// The `runPolicy` fields of its jobs, in YAML.
    pub run_policy: &'static str,
}

pub const BARE: &str = "bare client";
pub const OURS: &str = "tfjob-operator";
