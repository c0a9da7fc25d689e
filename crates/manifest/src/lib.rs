//! Reads the objects in users' files as kubectl would, and remembers the line of every field.

mod files;
mod lines;
mod problem;
#[cfg(test)]
mod tests;
mod write;
mod yaml;

pub use files::{decode, find, load};
pub use problem::Problem;
pub use write::to_yaml;

use lines::Lines;
use serde_json::Value;

pub enum Item {
    Object(Object),
    /// Something that kubectl accepts, but that the author probably did not mean.
    Warning(Problem),
}

pub struct Object {
    pub value: Value,
    lines: Lines,
}

impl Object {
    /// The line of a field such as `spec.containers[0].image`. If it is missing, the nearest enclosing field is used.
    pub fn line_of(&self, path: &str) -> usize {
        self.lines.of_path(path)
    }
}

/// The objects and warnings in `text`. A List is replaced by its items.
pub fn items(text: &str) -> impl Iterator<Item = Result<Item, Problem>> {
    let mut items = Vec::new();
    match yaml::documents(text) {
        Ok(documents) => {
            for (value, lines) in documents {
                items.extend(lines.warnings().into_iter().map(|warning| Ok(Item::Warning(warning))));
                open(value, lines, &mut items);
            }
        }
        Err(problem) => items.push(Err(problem)),
    }
    items.into_iter()
}

fn open(mut value: Value, mut lines: Lines, items: &mut Vec<Result<Item, Problem>>) {
    let is_list = value["kind"].as_str().is_some_and(|kind| kind.ends_with("List"));
    if is_list && let Some(Value::Array(members)) = value.get_mut("items") {
        let mut members_lines = lines.take_items("items").into_iter();
        for member in members.drain(..) {
            open(
                member,
                members_lines.next().unwrap_or_else(|| Lines::at(lines.line)),
                items,
            );
        }
    } else if value.is_object() {
        items.push(Ok(Item::Object(Object { value, lines })));
    } else if !value.is_null() {
        items.push(Err(Problem::at(
            lines.line,
            "this is not a Kubernetes object, with an apiVersion and a kind",
        )));
    }
}
