//! An error or a warning about a file's text.

#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    pub fn at(line: usize, message: impl Into<String>) -> Self {
        Self {
            line: Some(line),
            message: message.into(),
        }
    }

    /// The problem as one sentence that begins with the name of its file.
    pub fn in_file(&self, path: &std::path::Path) -> String {
        match self.line {
            Some(line) => format!("{}:{line}: {}", path.display(), self.message),
            None => format!("{} {}", path.display(), self.message),
        }
    }

    pub fn of_file(message: impl Into<String>) -> Self {
        Self {
            line: None,
            message: message.into(),
        }
    }
}

/// Advice for a line with a typical copy-and-paste mistake, such as a tab or a curly quote.
pub fn hint(line: &str) -> Option<&'static str> {
    if line.trim_start_matches(' ').starts_with('\t') {
        Some("indent with spaces, not tabs")
    } else if line.starts_with("```") {
        Some("remove the Markdown fence")
    } else if line.contains('\u{a0}') {
        Some("replace the no-break spaces (U+00A0) with plain ones")
    } else if line.contains(['“', '”', '‘', '’']) {
        Some("replace the curly quotes with straight ones")
    } else if line.contains("{{") {
        Some("does the file have a {{ template }} that was not filled in?")
    } else {
        None
    }
}
