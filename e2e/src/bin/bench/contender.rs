//! Who is measured.

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    /// None for the bare client.
    pub command: Option<String>,
    /// The `runPolicy` fields of its jobs, in YAML.
    pub run_policy: &'static str,
}

pub const BARE: &str = "bare client";
pub const OURS: &str = "tfjob-operator";
