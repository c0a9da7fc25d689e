//! A parsed document. Aliases share their nodes, so its size is known before anything is expanded.

use serde_json::Value;
use std::{collections::BTreeMap, rc::Rc};

pub struct Node {
    pub line: usize,
    pub content: Content,
    pub size: Size,
}

pub enum Content {
    Scalar(Value),
    List(Vec<Rc<Node>>),
    /// Each value with the line of its key.
    Map(BTreeMap<String, (usize, Rc<Node>)>),
}

/// A node's measures, with its aliases expanded.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub values: usize,
    pub bytes: usize,
    pub depth: usize,
}

impl Size {
    pub fn with(self, other: Size) -> Size {
        Size { values: self.values + other.values, bytes: self.bytes + other.bytes, depth: self.depth.max(other.depth) }
    }
}

impl Node {
    pub fn new(line: usize, content: Content) -> Rc<Self> {
        let text = |bytes| Size { bytes, ..Size::default() };
        let inner = match &content {
            Content::Scalar(value) => text(value.as_str().map_or(0, str::len)),
            Content::List(items) => items.iter().map(|item| item.size).fold(text(0), Size::with),
            Content::Map(fields) => {
                fields.iter().map(|(key, (_, value))| value.size.with(text(key.len()))).fold(text(0), Size::with)
            }
        };
        Rc::new(Self { line, content, size: Size { values: inner.values + 1, depth: inner.depth + 1, ..inner } })
    }

    pub fn field(&self, name: &str) -> Option<&Node> {
        if let Content::Map(fields) = &self.content { fields.get(name).map(|(_, node)| &**node) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Rc<Node>]> {
        if let Content::List(items) = &self.content { Some(items) } else { None }
    }

    pub fn to_value(&self) -> Value {
        match &self.content {
            Content::Scalar(value) => value.clone(),
            Content::List(items) => items.iter().map(|item| item.to_value()).collect(),
            Content::Map(fields) => fields.iter().map(|(key, (_, value))| (key.clone(), value.to_value())).collect(),
        }
    }

    pub fn line_of(&self, path: &str) -> usize {
        let (mut line, mut node, mut rest) = (self.line, self, path);
        while let Some(step) = node.follow(rest) {
            (line, node, rest) = step;
        }
        line
    }

    /// Takes the first step of a path, and returns its line, its node and the rest of the path.
    fn follow<'a>(&self, path: &'a str) -> Option<(usize, &Node, &'a str)> {
        match &self.content {
            Content::Scalar(_) => None,
            Content::List(items) => {
                let (position, rest) = path.strip_prefix('[')?.split_once(']')?;
                let item = items.get(position.parse::<usize>().ok()?)?;
                Some((item.line, item, rest))
            }
            // A key may have dots of its own, as in `nvidia.com/gpu`, so the longest match wins.
            Content::Map(fields) => {
                let path = path.strip_prefix('.').unwrap_or(path);
                let ends = path.match_indices(['.', '[']).map(|(end, _)| end).chain([path.len()]);
                ends.rev().find_map(|end| fields.get(&path[..end]).map(|(line, node)| (*line, &**node, &path[end..])))
            }
        }
    }
}
