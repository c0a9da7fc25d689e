//! Records the line of each key and value in a document.

use super::problem::{Problem, hint};
use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde_saphyr::Spanned;
use std::{collections::HashMap, fmt};
use tfjob_api::text::quoted;

pub struct Lines {
    pub line: usize,
    content: Content,
}

enum Content {
    Scalar,
    /// A string that starts with a no-break space or a curly quote, which is not YAML syntax. The value is the advice.
    Lookalike(&'static str),
    List(Vec<Lines>),
    /// Each value has the line of its key.
    Map(Vec<(String, Lines)>),
}

impl Lines {
    pub fn at(line: usize) -> Self {
        Self {
            line,
            content: Content::Scalar,
        }
    }

    /// Removes and returns the items of the list in `field`.
    pub fn take_items(&mut self, field: &str) -> Vec<Lines> {
        if let Content::Map(fields) = &mut self.content
            && let Some((_, list)) = fields.iter_mut().rfind(|(name, _)| name == field)
            && let Content::List(items) = &mut list.content
        {
            return std::mem::take(items);
        }
        Vec::new()
    }

    pub fn of_path(&self, path: &str) -> usize {
        match self.follow(path) {
            Some((inner, rest)) => inner.of_path(rest),
            None => self.line,
        }
    }

    /// Follows the first segment of a path. Returns the part of the document there, and the rest of the path.
    fn follow<'a>(&self, path: &'a str) -> Option<(&Lines, &'a str)> {
        match &self.content {
            Content::Scalar | Content::Lookalike(_) => None,
            Content::List(items) => {
                let (position, rest) = path.strip_prefix('[')?.split_once(']')?;
                Some((items.get(position.parse::<usize>().ok()?)?, rest))
            }
            // A key may have dots of its own, as in `nvidia.com/gpu`, so the longest match wins.
            Content::Map(fields) => {
                let path = path.strip_prefix('.').unwrap_or(path);
                let steps = fields
                    .iter()
                    .filter_map(|(name, inner)| Some((inner, path.strip_prefix(name)?)));
                steps
                    .rev()
                    .filter(|(_, rest)| rest.is_empty() || rest.starts_with(['.', '[']))
                    .min_by_key(|(_, rest)| rest.len())
            }
        }
    }

    /// Warnings about keys and values that do not mean what they seem to.
    pub fn warnings(&self) -> Vec<Problem> {
        let fields = match &self.content {
            Content::Scalar => return Vec::new(),
            Content::Lookalike(advice) => {
                return vec![Problem::at(self.line, format!("this is read as plain text; {advice}"))];
            }
            Content::List(items) => return items.iter().flat_map(Lines::warnings).collect(),
            Content::Map(fields) => fields,
        };
        let mut warnings = Vec::new();
        let mut seen = HashMap::new();
        for (position, (name, inner)) in fields.iter().enumerate() {
            let mut warn = |message: String| warnings.push(Problem::at(inner.line, message));
            if name == "<<" && position > 0 {
                warn(
                    "kubectl lets this merge override the keys above it, as YAML and this check do not; put << first"
                        .into(),
                );
            } else if let Some(earlier) = seen.insert(name, inner.line) {
                warn(format!(
                    "{} is also set on line {earlier}, which is ignored",
                    quoted(name)
                ));
            } else if let Some(advice) = lookalike(name) {
                warn(format!("this is read as plain text; {advice}"));
            }
            warnings.extend(inner.warnings());
        }
        warnings
    }
}

fn lookalike(text: &str) -> Option<&'static str> {
    if text.starts_with(['\u{a0}', '“', '‘']) {
        hint(text)
    } else {
        None
    }
}

impl<'de> Deserialize<'de> for Lines {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<Content>::deserialize(deserializer)?;
        Ok(Self {
            line: spanned.defined.line() as usize,
            content: spanned.value,
        })
    }
}

impl<'de> Deserialize<'de> for Content {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ContentVisitor)
    }
}

struct ContentVisitor;

macro_rules! scalars {
    ($($method:ident($($type:ty)?)),+) => {$(
        fn $method<E>(self $(, _: $type)?) -> Result<Content, E> {
            Ok(Content::Scalar)
        }
    )+};
}

impl<'de> Visitor<'de> for ContentVisitor {
    type Value = Content;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(
        visit_unit(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_f64(f64)
    );

    fn visit_str<E>(self, text: &str) -> Result<Content, E> {
        Ok(lookalike(text).map_or(Content::Scalar, Content::Lookalike))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Content, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose())
            .collect::<Result<_, _>>()
            .map(Content::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Content, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, content)) = map.next_entry::<Spanned<String>, Content>()? {
            fields.push((
                key.value,
                Lines {
                    line: key.defined.line() as usize,
                    content,
                },
            ));
        }
        Ok(Content::Map(fields))
    }
}
