//! Bounds on a manifest's shape, checked before it is decoded: a decoded value is far larger than its text.

/// The API server's own limit on a request.
pub const MAX_BYTES: usize = 3 << 20;
/// A job with five elaborate templates has a few thousand.
pub const MAX_VALUES: usize = 50_000;
/// The deepest field of a job is at about 20.
pub const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum TooLarge {
    #[error("is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    Bytes,
    #[error("has more than the limit of {MAX_VALUES} values")]
    Values,
    #[error("is nested deeper than the limit of {MAX_DEPTH} levels")]
    Depth,
}

/// Measures the JSON text of one job.
pub fn check(json: &str) -> Result<(), TooLarge> {
    if json.len() > MAX_BYTES {
        return Err(TooLarge::Bytes);
    }
    let (mut values, mut depth, mut in_string) = (0, 0usize, false);
    let mut bytes = json.bytes();
    while let Some(byte) = bytes.next() {
        match (in_string, byte) {
            (_, b'"') => in_string = !in_string,
            (true, b'\\') => drop(bytes.next()),
            (false, b'{' | b'[') => (values, depth) = (values + 1, depth + 1),
            (false, b'}' | b']') => depth = depth.saturating_sub(1),
            (false, b',') => values += 1,
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(TooLarge::Depth);
        }
    }
    if values > MAX_VALUES { Err(TooLarge::Values) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_exact_and_text_is_not_structure() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        let list = |count| format!("[{}]", vec!["0"; count].join(","));
        assert_eq!([check(&nested(MAX_DEPTH)), check(&nested(MAX_DEPTH + 1))], [Ok(()), Err(TooLarge::Depth)]);
        assert_eq!([check(&list(MAX_VALUES)), check(&list(MAX_VALUES + 1))], [Ok(()), Err(TooLarge::Values)]);
        assert_eq!(check(&" ".repeat(MAX_BYTES + 1)), Err(TooLarge::Bytes));
        assert_eq!(check(&format!(r#""\"{}""#, "[,".repeat(MAX_VALUES * 2))), Ok(()));
    }
}
