//! Errors and warnings about a manifest.

use crate::text;
use std::fmt;

/// An error or a warning about one field.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Diagnostic {
    /// The field's path, such as `spec.tfReplicaSpecs.Worker.template.spec.containers[0].image`.
    pub path: String,
    /// The value found, and what to write instead.
    pub message: String,
    pub severity: Severity,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Admission accepts the job with a warning.
    Warning,
    /// Admission refuses the job, but one that is already stored still runs.
    Refused,
    /// Admission refuses the job, and no pods can be built for one that is already stored.
    Unbuildable,
}

impl Diagnostic {
    pub fn new(severity: Severity, path: impl AsRef<str>, message: impl AsRef<str>) -> Self {
        // Both are truncated, because they may contain keys that the user wrote.
        let path = text::head(path.as_ref(), 256);
        let message = text::head(message.as_ref(), 512);
        Self {
            path,
            message,
            severity,
        }
    }

    pub fn refused(path: impl AsRef<str>, message: impl AsRef<str>) -> Self {
        Self::new(Severity::Refused, path, message)
    }

    pub fn refuses(&self) -> bool {
        self.severity > Severity::Warning
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.path, self.message)
    }
}

impl std::error::Error for Diagnostic {}

/// Collects diagnostics, up to a limit for each severity, so that a huge manifest cannot cause a huge response.
#[derive(Debug, Default)]
pub struct Diagnostics {
    found: Vec<Diagnostic>,
    counts: [usize; 3],
}

impl Diagnostics {
    pub const LIMIT: usize = 100;

    pub fn add(&mut self, severity: Severity, path: impl AsRef<str>, message: impl AsRef<str>) {
        self.counts[severity as usize] += 1;
        if self.counts[severity as usize] <= Self::LIMIT {
            self.found.push(Diagnostic::new(severity, path, message));
        }
    }

    pub fn warn(&mut self, path: impl AsRef<str>, message: impl AsRef<str>) {
        self.add(Severity::Warning, path, message);
    }

    pub fn refuse(&mut self, path: impl AsRef<str>, message: impl AsRef<str>) {
        self.add(Severity::Refused, path, message);
    }

    pub fn unbuildable(&mut self, path: impl AsRef<str>, message: impl AsRef<str>) {
        self.add(Severity::Unbuildable, path, message);
    }

    pub fn into_vec(self) -> Vec<Diagnostic> {
        self.found
    }
}
