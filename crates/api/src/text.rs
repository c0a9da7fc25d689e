//! Handling of text that comes from users and their programs.

use serde_json::Value;

/// The most bytes of a message that are copied into status or an event.
pub const MAX_MESSAGE: usize = 1024;

/// Turns `text` into one line of at most `limit` bytes, with no control characters. It keeps the start.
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
    format!(
        "...{}",
        &line[line.ceil_char_boundary(line.len() - limit.saturating_sub(3))..]
    )
}

/// Turns a program's output into the lines that a terminal would show, without colours or control characters.
pub fn printable(bytes: &[u8]) -> String {
    let mut text = String::new();
    for line in String::from_utf8_lossy(bytes).lines() {
        // A progress bar redraws its line after each carriage return.
        let shown = line.rsplit('\r').find(|part| !part.is_empty()).unwrap_or_default();
        let characters = anstream::adapter::strip_str(shown).flat_map(str::chars);
        text.extend(characters.filter(|c| *c == '\t' || !c.is_control()));
        text.push('\n');
    }
    text
}

/// The last whole lines of `text` that fit in `limit` bytes, or else the end of its last line.
pub fn last_lines(text: &str, limit: usize) -> &str {
    if text.len() <= limit {
        return text;
    }
    let end = &text[text.ceil_char_boundary(text.len() - limit)..];
    match end.split_once('\n') {
        Some((_, whole)) if !whole.is_empty() => whole,
        _ => end,
    }
}

fn one_line(text: &str) -> String {
    let words = text
        .split(|c: char| c.is_control() || c == ' ')
        .filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

/// Formats a duration, such as `45s`, `12m`, `1h20m` or `3d4h`.
pub fn duration(seconds: i64) -> String {
    let minutes = seconds / 60;
    let hours = minutes / 60;
    match minutes {
        0 => format!("{seconds}s"),
        1..60 => format!("{minutes}m"),
        _ if hours < 48 => format!("{hours}h{}m", minutes % 60),
        _ => format!("{}d{}h", hours / 24, hours % 24),
    }
}

/// Formats a JSON value for a message.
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
    let plausible = candidates
        .into_iter()
        .filter(|known| known.len().abs_diff(word.len()) <= 2);
    let ranked = plausible.map(|known| (distance(known), known));
    ranked
        .filter(|(distance, known)| *distance <= 2 && 2 * distance < known.len())
        .min()
        .map(|(_, known)| known)
}

/// Joins names as "a, b or c".
pub fn alternatives(names: &[&str]) -> String {
    match names {
        [most @ .., last] if !most.is_empty() => format!("{} or {last}", most.join(", ")),
        _ => names.concat(),
    }
}

/// Whether `name` is made of lower-case letters, digits and inner dashes.
pub fn has_dns_label_syntax(name: &str) -> bool {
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

    #[test]
    fn a_duration_is_short() {
        assert_eq!(
            [0, 59, 60, 4800, 273_600].map(duration),
            ["0s", "59s", "1m", "1h20m", "3d4h"]
        );
    }

    #[test]
    fn a_programs_bytes_become_plain_lines() {
        let bytes = b"\x1b[1;31mred\x1b[0m\r\n 10%\r 20%\r\n\x1b]0;title\n\xff\0\xc2\x9b\tend";
        assert_eq!(printable(bytes), "red\n 20%\n\n\u{fffd}\tend\n");
        assert_eq!(
            [6, 4, 3].map(|limit| last_lines("ab\ncd\néé\n", limit)),
            ["éé\n", "é\n", "é\n"]
        );
    }
}
