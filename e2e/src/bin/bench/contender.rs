//! The operators that are measured, and the clients that they are compared with.

#[derive(Clone)]
pub struct Contender {
    pub name: String,
    pub driver: Driver,
    /// The `runPolicy` fields of its jobs, in YAML.
    pub run_policy: &'static str,
}

/// What creates the jobs' pods and Services.
#[derive(Clone, PartialEq)]
pub enum Driver {
    /// The benchmark does, and creates nothing else.
    BareClient,
    /// The benchmark does. It also creates each job and writes its first status, which no operator can avoid.
    FairClient,
    /// An operator that this command runs.
    Command(String),
    /// This operator, as the chart installs it by default.
    Chart,
}

pub const BARE: &str = "bare client";
pub const FAIR: &str = "fair client";
pub const OURS: &str = "tfjob-operator";
