//! Reads a file of `NAME=VALUE` lines. Nothing is expanded, and an error never shows a value.

use anyhow::{anyhow, bail};
use std::collections::BTreeMap;
use std::path::Path;

pub fn read(path: &Path) -> anyhow::Result<BTreeMap<String, String>> {
    let file = path.display();
    let text = tfjob_manifest::load(path).map_err(|problem| anyhow!(problem.in_file(path)))?;
    match parse(&text) {
        Ok(variables) if variables.is_empty() => bail!("{file} sets no variable"),
        Ok(variables) => Ok(variables),
        Err((line, problem)) => bail!("{file}:{line}: {problem}"),
    }
}

/// Fails with the number of a line, and what is wrong with it.
fn parse(text: &str) -> Result<BTreeMap<String, String>, (usize, &'static str)> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let mut variables = BTreeMap::new();
    let mut rest = text.trim_start();
    while !rest.is_empty() {
        let number = text[..text.len() - rest.len()].matches('\n').count() + 1;
        let line = rest.lines().next().unwrap_or(rest);
        let mut end = line.len();
        if !line.starts_with('#') {
            let (name, written) = line.split_once('=').ok_or((number, "write NAME=VALUE"))?;
            let name = name.strip_prefix("export ").unwrap_or(name).trim();
            if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)) {
                return Err((number, "a name may have only letters, digits and '_'"));
            }
            let start = line.len() - written.trim_start().len();
            let value = match rest[start..].chars().next() {
                Some(quote @ ('"' | '\'')) => {
                    let (value, after) =
                        quoted(&rest[start + 1..], quote).ok_or((number, "this quote is not closed"))?;
                    let trailer = after.split('\n').next().unwrap_or_default();
                    if !without_comment(trailer).is_empty() {
                        return Err((number, "there is text after the closing quote"));
                    }
                    end = rest.len() - after.len() + trailer.len();
                    value
                }
                Some('\u{201c}' | '\u{2018}') => return Err((number, "this is a curly quote; write a straight one")),
                _ => without_comment(written).to_owned(),
            };
            variables.insert(name.to_owned(), value);
        }
        rest = rest[end..].trim_start();
    }
    Ok(variables)
}

/// A `#` begins a comment only after a space, since a password may have one.
fn without_comment(text: &str) -> &str {
    let comment = text
        .match_indices('#')
        .map(|(at, _)| at)
        .find(|at| text[..*at].ends_with(char::is_whitespace));
    text[..comment.unwrap_or(text.len())].trim()
}

/// Reads up to the closing quote, and returns the value and what follows it. Only double quotes have escapes.
fn quoted(text: &str, quote: char) -> Option<(String, &str)> {
    let mut value = String::new();
    let mut characters = text.chars();
    loop {
        match characters.next()? {
            closing if closing == quote => return Some((value, characters.as_str())),
            '\\' if quote == '"' => match characters.next()? {
                'n' => value.push('\n'),
                escaped @ ('"' | '\\' | '$') => value.push(escaped),
                other => value.extend(['\\', other]),
            },
            other => value.push(other),
        }
    }
}

#[test]
fn a_file_is_read_as_people_write_it() {
    for (text, expected) in [
        ("A=1", Ok("1")),
        (
            "# note\r\n\r\n  export A = two words  # note\r\nB=\r\n",
            Ok("two words"),
        ),
        ("A=pa#ss$word=x", Ok("pa#ss$word=x")),
        ("A=\nB='x'", Ok("")),
        ("A='a \\n # b' # note", Ok("a \\n # b")),
        ("A=\"one\ntwo\\n\\\"\"\nB=2", Ok("one\ntwo\n\"")),
        ("A=1\nA=2", Ok("2")),
        ("A=1\n\nB: 2", Err(3)),
        ("A=\"open\nB=2", Err(1)),
        ("A='x'y", Err(1)),
        ("MY NAME=1", Err(1)),
    ] {
        let found = parse(text);
        assert_eq!(
            found.as_ref().map(|all| all["A"].as_str()).map_err(|(line, _)| *line),
            expected,
            "{text:?}"
        );
    }
}
