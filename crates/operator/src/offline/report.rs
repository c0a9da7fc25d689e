//! Goes through users' files, and reports diagnostics by file and line.

use serde_json::Value;
use std::io;
use std::path::{Path, PathBuf};
use tfjob_api::Diagnostic;
use tfjob_manifest::{self as manifest, Item, Problem};

pub struct Report<W> {
    pub out: W,
    pub has_errors: bool,
}

impl<W: io::Write> Report<W> {
    pub fn new(out: W) -> Self {
        Self { out, has_errors: false }
    }

    /// Passes each object in these files and directories to `visit`, and reports the diagnostics that it returns.
    pub fn each_object(
        &mut self,
        paths: &[PathBuf],
        mut visit: impl FnMut(&mut Value) -> Vec<Diagnostic>,
    ) -> io::Result<()> {
        for path in paths {
            match manifest::find(path) {
                Ok(files) => files.iter().try_for_each(|file| self.each_in_file(file, &mut visit))?,
                Err(problem) => self.write(path, true, problem)?,
            }
        }
        Ok(())
    }

    fn each_in_file(&mut self, file: &Path, visit: &mut impl FnMut(&mut Value) -> Vec<Diagnostic>) -> io::Result<()> {
        let text = match manifest::load(file) {
            Ok(text) => text,
            Err(problem) => return self.write(file, true, problem),
        };
        for item in manifest::items(&text) {
            match item {
                Err(problem) => self.write(file, true, problem)?,
                Ok(Item::Warning(problem)) => self.write(file, false, problem)?,
                Ok(Item::Object(mut object)) => {
                    let mut diagnostics = visit(&mut object.value);
                    diagnostics.sort_by_key(|diagnostic| object.line_of(&diagnostic.path));
                    for diagnostic in diagnostics {
                        self.write(
                            file,
                            diagnostic.refuses(),
                            Problem::at(object.line_of(&diagnostic.path), diagnostic.to_string()),
                        )?;
                    }
                }
            }
        }
        Ok(())
    }

    fn write(&mut self, file: &Path, is_error: bool, Problem { line, message }: Problem) -> io::Result<()> {
        self.has_errors |= is_error;
        let file = if file == "-" { Path::new("<stdin>") } else { file };
        let line = line.map(|line| format!(":{line}")).unwrap_or_default();
        writeln!(
            self.out,
            "{}{line}: {}: {message}",
            file.display(),
            if is_error { "error" } else { "warning" }
        )
    }
}
