//! Turns a file's bytes into text, however its editor saved it.

use super::Problem;

pub fn decode(bytes: Vec<u8>) -> Result<String, Problem> {
    let text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [0, 0, ..] => {
            return Err(Problem::at(1, "this is not UTF-8 or UTF-16; save it as UTF-8"));
        }
        // Windows PowerShell writes UTF-16 for `>`.
        [0xFF, 0xFE, ..] | [_, 0, ..] => utf16(&bytes, u16::from_le_bytes)?,
        [0xFE, 0xFF, ..] | [0, ..] => utf16(&bytes, u16::from_be_bytes)?,
        _ => String::from_utf8(bytes).map_err(|error| {
            let before = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + before.iter().filter(|byte| **byte == b'\n').count();
            Problem::at(line, "this line is not UTF-8; save the file as UTF-8")
        })?,
    };
    // Files that were joined with `cat` have a mark at the start of each.
    let text = text.replace("\r\n", "\n").replace('\r', "\n").replace("\n\u{feff}", "\n");
    let text = text.trim_start_matches('\u{feff}');
    for (number, line) in (1..).zip(text.lines()) {
        if let Some(control) = line.chars().find(|c| c.is_control() && !matches!(c, '\t' | '\u{85}')) {
            return Err(Problem::at(
                number,
                format!("this line has the control character U+{:04X}; remove it", control as u32),
            ));
        }
    }
    Ok(text.to_owned())
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, Problem> {
    let (pairs, rest) = bytes.as_chunks();
    let text = char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>();
    text.ok()
        .filter(|_| rest.is_empty())
        .ok_or(Problem { line: None, message: "is broken UTF-16; save it as UTF-8".into() })
}
