//! Handling of text that comes from users and their programs.

use serde_json::Value;

/// The most bytes of a message that are copied into status or an event.
pub const MAX_MESSAGE: usize = 1024;

/// One line of at most `limit` bytes, with no control characters, that keeps the start of `text`.
pub fn head(text: &str, limit: usize) -> String {
    let mut line = one_line(text);
    if line.len() > limit {
        line.truncate(line.floor_char_boundary(limit.saturating_sub(3)));
        line.push_str("...");
    }
    line
}

/// Like [`head`], but keeps the end, which is where a log has the error.
pub fn tail(text: &str, limit: usize) -> String {
    let line = one_line(text);
    if line.len() <= limit {
        return line;
    }
    format!("...{}", &line[line.ceil_char_boundary(line.len() - limit.saturating_sub(3))..])
}

fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_control() || c == ' ').filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// A value as a message shows it.
pub fn shown(value: &Value) -> String {
    match value {
        Value::Array(_) => "a list".into(),
        Value::Object(_) => "a map".into(),
        Value::String(text) => quoted(text),
        _ => value.to_string(),
    }
}

pub fn quoted(text: &str) -> String {
    let end = text.floor_char_boundary(80);
    format!("{:?}{}", &text[..end], if end < text.len() { "..." } else { "" })
}

/// The candidate that `word` is one or two letters away from, ignoring case.
pub fn closest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let distance = |known: &str| strsim::osa_distance(&word.to_lowercase(), &known.to_lowercase());
    let plausible = candidates.into_iter().filter(|known| known.len().abs_diff(word.len()) <= 2);
    let ranked = plausible.map(|known| (distance(known), known));
    ranked.filter(|(distance, known)| *distance <= 2 && 2 * distance < known.len()).min().map(|(_, known)| known)
}

/// "a, b or c".
pub fn alternatives(names: &[&str]) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => names.concat(),
    }
}

/// Whether `name` is made of lower-case letters, digits and inner dashes.
pub(crate) fn is_dns_word(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    !name.is_empty() && name.chars().all(allowed) && !name.starts_with('-') && !name.ends_with('-')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn copied_text_is_one_bounded_line() {
        assert_eq!(head("a\n\x1b[31mb\0\u{9b}c", 99), "a [31mb c");
        assert_eq!(head("ééééé", 8), "éé...");
        assert_eq!(tail("ééééx", 7), "...éx");
    }
}
