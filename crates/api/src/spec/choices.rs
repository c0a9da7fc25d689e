//! The named values that a spec chooses between.

use crate::{Diagnostics, Severity, text};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::fmt;

/// An enum that keeps a value it does not know, so that a job stored with a typo can still be read.
pub(crate) trait Choice: fmt::Display {
    const NAMES: &[&str];
    fn unknown(&self) -> Option<&str>;
}

/// The value that the spec chose. `""` means the same as leaving the field out.
pub(crate) fn chosen<T: Choice + Clone>(value: &Option<T>) -> Option<T> {
    value.clone().filter(|value| value.unknown() != Some(""))
}

macro_rules! choice {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        #[serde(from = "String", into = "String")]
        pub enum $name {
            $($(#[$variant_doc])* $variant,)+
            /// Any other text, the empty string included.
            Unknown(String),
        }

        impl $crate::spec::choices::Choice for $name {
            const NAMES: &[&str] = &[$(stringify!($variant)),+];

            fn unknown(&self) -> Option<&str> {
                if let Self::Unknown(text) = self { Some(text) } else { None }
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                match text.as_str() {
                    $(stringify!($variant) => Self::$variant,)+
                    _ => Self::Unknown(text),
                }
            }
        }

        impl From<$name> for String {
            fn from(value: $name) -> Self {
                value.to_string()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match self {
                    $(Self::$variant => stringify!($variant),)+
                    Self::Unknown(text) => text,
                })
            }
        }

        // The schema has no `enum`, because that would block updates to a job that Kubeflow stored with another value.
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string"})
            }
        }
    };
}

pub(crate) use choice;

choice! {
    /// Which replicas must succeed for the job to succeed.
    SuccessPolicy {
        /// The Chief or Master must succeed. If the job has neither, worker 0 must.
        ChiefWorker,
        /// The Chief or Master must succeed. If the job has neither, every worker must.
        AllWorkers,
        /// The Chief or Master must succeed, and so must every worker.
        ChiefAndWorkers,
    }
}

choice! {
    /// Which pods are deleted when a job ends.
    CleanPodPolicy {
        All,
        /// The pods that are still running, or that would restart, are deleted.
        Running,
        None,
    }
}

choice! {
    /// What happens when a replica's program exits.
    RestartPolicy {
        Never,
        OnFailure,
        Always,
        /// Codes from 128 up are retried, and lower ones fail the job.
        ExitCode,
    }
}

choice! {
    /// What restarts when a trainer fails.
    RestartScope {
        Replica,
        Job,
    }
}

choice! {
    /// How many headless Services a job gets.
    ServiceMode {
        PerReplica,
        PerJob,
    }
}

choice! {
    /// What a matching pod failure rule does.
    FailureAction {
        FailJob,
        /// The failure is retried, and does not count against the backoff limit.
        Ignore,
        /// The failure is retried, and counts against the backoff limit.
        Count,
    }
}

choice! {
    /// How a pod failure rule reads its list of exit codes.
    ExitCodeOperator {
        In,
        NotIn,
    }
}

/// The name of a Kubernetes scheduler.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct SchedulerName(String);

impl SchedulerName {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Default for SchedulerName {
    fn default() -> Self {
        "default-scheduler".into()
    }
}

impl From<&str> for SchedulerName {
    fn from(name: &str) -> Self {
        Self(name.to_owned())
    }
}

impl fmt::Display for SchedulerName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Refuses a value that is none of the field's choices.
pub(crate) fn refuse_unknown<T: Choice + Clone>(path: &str, value: &Option<T>, diagnostics: &mut Diagnostics) {
    check_choice(path, chosen(value).as_ref(), Severity::Refused, diagnostics);
}

pub(crate) fn check_choice<T: Choice>(
    path: &str,
    value: Option<&T>,
    severity: Severity,
    diagnostics: &mut Diagnostics,
) {
    let Some(unknown) = value.and_then(Choice::unknown) else {
        return;
    };
    let guess = text::closest(unknown, T::NAMES.iter().copied());
    let guess = guess.map(|name| format!(" (did you mean {name}?)")).unwrap_or_default();
    diagnostics.add(
        severity,
        path,
        format!(
            "is {}; write {}{guess}",
            text::quoted(unknown),
            text::alternatives(T::NAMES)
        ),
    );
}
