//! Reads the objects in users' files as kubectl would, and remembers the line of every field.

mod encoding;
mod scalar;
mod tree;
mod yaml;

use serde_json::Value;
use std::{fs::File, io, io::Read, path::Path, rc::Rc};
use tree::Node;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// Something wrong with a file's text.
#[derive(Debug, PartialEq)]
pub struct Problem {
    pub line: Option<usize>,
    pub message: String,
}

impl Problem {
    fn at(line: usize, message: impl Into<String>) -> Self {
        Self { line: Some(line), message: message.into() }
    }
}

pub enum Item {
    Object(Object),
    /// Something that kubectl lets pass, and its author would not.
    Warning(Problem),
}

pub struct Object {
    pub value: Value,
    node: Rc<Node>,
}

impl Object {
    /// The line of a field such as `spec.containers[0].image`, or else of the nearest one that encloses it.
    pub fn line_of(&self, path: &str) -> usize {
        self.node.line_of(path)
    }
}

/// The text of a file, or of standard input for `-`.
pub fn load(path: &Path) -> Result<String, Problem> {
    let source: io::Result<Box<dyn Read>> =
        if path == "-" { Ok(Box::new(io::stdin())) } else { File::open(path).map(|file| Box::new(file) as _) };
    let mut bytes = Vec::new();
    let problem = |message| Problem { line: None, message };
    let read = source.and_then(|source| source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| problem(format!("cannot be read: {error}")))? as u64 > MAX_FILE_BYTES {
        return Err(problem(format!("is larger than the limit of {} MiB", MAX_FILE_BYTES >> 20)));
    }
    encoding::decode(bytes)
}

/// The objects in `text`, with Lists opened up. Nothing follows a problem.
pub fn items(text: &str) -> impl Iterator<Item = Result<Item, Problem>> {
    yaml::documents(text).flat_map(|document| {
        let mut items = Vec::new();
        match document {
            Ok((node, warnings)) => {
                items.extend(warnings.into_iter().map(|warning| Ok(Item::Warning(warning))));
                open(node, &mut items);
            }
            Err(problem) => items.push(Err(problem)),
        }
        items
    })
}

fn open(node: Rc<Node>, items: &mut Vec<Result<Item, Problem>>) {
    let is_list = node.field("kind").is_some_and(|kind| kind.to_value().as_str().is_some_and(|k| k.ends_with("List")));
    match (node.field("items").and_then(|items| items.as_list()), is_list) {
        (Some(members), true) => members.iter().for_each(|member| open(member.clone(), items)),
        _ => match node.to_value() {
            Value::Null => {}
            value @ Value::Object(_) => items.push(Ok(Item::Object(Object { value, node }))),
            _ => items
                .push(Err(Problem::at(node.line, "this is not a Kubernetes object, with an apiVersion and a kind"))),
        },
    }
}

#[cfg(test)]
mod tests;
