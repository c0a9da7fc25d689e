//! Builds documents from the YAML parser's events, within fixed limits. JSON is read as YAML.

use super::tree::{Content, Node, Size};
use super::{Problem, scalar};
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_saphyr::granit_parser::{Event, Options, Parser, ScalarStyle, StrInput, Tag};
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use tfjob_api::size::{MAX_BYTES, MAX_DEPTH, MAX_VALUES, TooLarge};

/// Room for a List of a thousand jobs.
const MAX_DOCUMENT_VALUES: usize = 10 * MAX_VALUES;

/// A document, with the warnings about it.
type Document = (Rc<Node>, Vec<Problem>);

pub fn documents(text: &str) -> impl Iterator<Item = Result<Document, Problem>> {
    let mut lines_before = 0;
    json_values(text).unwrap_or_else(|| vec![text]).into_iter().flat_map(move |text| {
        let mut options = Options::default();
        options.strict_indentation = false;
        let mut parser = Some(Parser::new_from_str_with_options(text, options));
        let offset = lines_before;
        lines_before += text.matches('\n').count();
        std::iter::from_fn(move || {
            let (warnings, anchors) = Default::default();
            let builder = Builder {
                parser: parser.as_mut()?,
                text,
                offset,
                warnings,
                anchors,
                aliased: Size::default(),
                values: 0,
            };
            builder.document().inspect_err(|_| parser = None).transpose()
        })
    })
}

/// JSON objects may follow each other with no separator, as `jq` prints them.
fn json_values(text: &str) -> Option<Vec<&str>> {
    let (mut values, mut start) = (Vec::new(), 0);
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    while let Some(value) = stream.next() {
        value.ok().filter(|_| text[start..].trim_start().starts_with('{'))?;
        values.push(&text[start..stream.byte_offset()]);
        start = stream.byte_offset();
    }
    Some(values)
}

struct Builder<'a, 'text> {
    parser: &'a mut Parser<'text, StrInput<'text>>,
    text: &'text str,
    /// The lines of the file that come before `text`.
    offset: usize,
    warnings: Vec<Problem>,
    anchors: HashMap<usize, Rc<Node>>,
    /// What aliases have added.
    aliased: Size,
    values: usize,
}

impl<'text> Builder<'_, 'text> {
    fn document(mut self) -> Result<Option<Document>, Problem> {
        while let Some((event, _)) = self.next()? {
            if matches!(event, Event::DocumentStart(..)) {
                return Ok(self.node(0)?.map(|root| (root, self.warnings)));
            }
        }
        Ok(None)
    }

    fn next(&mut self) -> Result<Option<(Event<'text>, usize)>, Problem> {
        let event = self.parser.next().transpose().map_err(|error| {
            // The parser may notice a line late.
            let nearby = self.text.lines().take(error.marker().line()).skip(error.marker().line().saturating_sub(2));
            let advice = nearby.map(hint).filter(|advice| !advice.is_empty()).last().unwrap_or_default();
            Problem::at(
                self.offset + error.marker().line(),
                format!("this is not valid YAML: {}{advice}", error.info()),
            )
        })?;
        Ok(event.map(|(event, span)| (event, self.offset + span.start.line())))
    }

    /// The next node, or None at the end of the list or map that encloses it.
    fn node(&mut self, depth: usize) -> Result<Option<Rc<Node>>, Problem> {
        while let Some((event, line)) = self.next()? {
            let too_deep = || Problem::at(line, format!("the document {}", TooLarge::Depth));
            self.values += 1;
            let (anchor, content) = match event {
                Event::SequenceEnd | Event::MappingEnd => break,
                _ if depth > MAX_DEPTH => return Err(too_deep()),
                _ if self.values > MAX_DOCUMENT_VALUES => {
                    return Err(Problem::at(
                        line,
                        format!("the document has over {MAX_DOCUMENT_VALUES} values; split it"),
                    ));
                }
                Event::Alias(anchor) => {
                    let node = self.alias(anchor, line)?;
                    return if depth + node.size.depth > MAX_DEPTH { Err(too_deep()) } else { Ok(Some(node)) };
                }
                Event::Scalar(text, style, anchor, tag) => {
                    (anchor, Content::Scalar(self.scalar(&text, style, tag.as_deref(), line)))
                }
                Event::SequenceStart(_, anchor, _) => {
                    let items = std::iter::from_fn(|| self.node(depth + 1).transpose());
                    (anchor, Content::List(items.collect::<Result<_, _>>()?))
                }
                Event::MappingStart(_, anchor, _) => (anchor, self.map(depth + 1)?),
                _ => continue,
            };
            let node = Node::new(line, content);
            self.anchors.extend((anchor != 0).then(|| (anchor, node.clone())));
            return Ok(Some(node));
        }
        Ok(None)
    }

    fn scalar(&mut self, text: &str, style: ScalarStyle, tag: Option<&Tag>, line: usize) -> Value {
        let is_typed =
            tag.map_or(style == ScalarStyle::Plain, |tag| tag.core_suffix().is_some_and(|type_| type_ != "str"));
        if style == ScalarStyle::Plain && text.starts_with(['\u{a0}', '“', '‘']) {
            self.warnings.push(Problem::at(line, format!("this is read as plain text{}", hint(text))));
        }
        match tag.and_then(Tag::core_suffix).or(tag.map(Tag::suffix)) {
            Some("binary") => scalar::decode(text),
            _ if is_typed => scalar::resolve(text),
            _ => text.into(),
        }
    }

    fn alias(&mut self, anchor: usize, line: usize) -> Result<Rc<Node>, Problem> {
        let unknown = || Problem::at(line, "this alias must follow its anchor's whole value, in the same document");
        let node = self.anchors.get(&anchor).ok_or_else(unknown)?.clone();
        self.aliased = self.aliased.with(node.size);
        if self.aliased.values > MAX_VALUES || self.aliased.bytes > MAX_BYTES {
            let limit = format!("{MAX_VALUES} values or {} MiB", MAX_BYTES >> 20);
            return Err(Problem::at(line, format!("aliases expand to more than the limit of {limit}")));
        }
        Ok(node)
    }

    fn map(&mut self, depth: usize) -> Result<Content, Problem> {
        let (mut fields, mut written) = (BTreeMap::new(), HashMap::new());
        loop {
            let is_merge = matches!(self.parser.peek(), Some(Ok((event, _))) if event.scalar() == Some(("<<", ScalarStyle::Plain)));
            let Some(key) = self.node(depth)? else { break };
            let Content::Scalar(name) = &key.content else {
                return Err(Problem::at(key.line, "a key must be text; is a {{ template }} left to fill in?"));
            };
            let name = name.as_str().map_or_else(|| name.to_string(), str::to_owned);
            let Some(value) = self.node(depth)? else { break };
            if is_merge {
                // As in kubectl, a merge overrides the keys above it, and an earlier map in a list a later one.
                for source in value.as_list().unwrap_or(std::slice::from_ref(&value)).iter().rev() {
                    let Content::Map(merged) = &source.content else {
                        return Err(Problem::at(key.line, "<< merges a map, or a list of maps"));
                    };
                    fields.extend(merged.clone());
                }
                continue;
            }
            if let Some(earlier) = written.insert(name.clone(), key.line) {
                let name = tfjob_api::text::quoted(&name);
                self.warnings
                    .push(Problem::at(key.line, format!("{name} is also set on line {earlier}, which is ignored")));
            }
            fields.insert(name, (key.line, value));
        }
        Ok(Content::Map(fields))
    }
}

/// Names what an editor or a web page has slipped into a line.
fn hint(line: &str) -> &'static str {
    match line {
        _ if line.trim_start_matches(' ').starts_with('\t') => "; indent with spaces, not tabs",
        _ if line.starts_with("```") => "; remove the Markdown fence",
        _ if line.contains('\u{a0}') => "; replace the no-break spaces (U+00A0) with plain ones",
        _ if line.contains(['“', '”', '‘', '’']) => "; replace the curly quotes with straight ones",
        _ => "",
    }
}
