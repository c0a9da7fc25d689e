//! Limits on a manifest's size. Its text is checked before it is decoded, because a decoded value is far larger.

use crate::json::entries;
use serde_json::Value;

pub const MAX_REPLICAS: u32 = 5000;
pub const MAX_ROLES: usize = 64;
/// etcd stores an object of up to 1,536 KiB by default. This limit leaves room for the largest status.
pub const MAX_STORED_BYTES: usize = 1152 << 10;
/// The limit on the part of a spec outside its replicas. The controller keeps that part of every job in memory.
pub const MAX_POLICY_BYTES: usize = 32 << 10;
/// The API server's own limit on a request.
pub const MAX_BYTES: usize = 3 << 20;
/// For comparison, a job with five elaborate templates has a few thousand values.
pub const MAX_VALUES: usize = 50_000;
/// For comparison, a job's deepest field is about 20 levels down.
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

/// Checks the JSON text of one job against the limits on bytes, depth and values.
pub fn check(json: &str) -> Result<(), TooLarge> {
    if json.len() > MAX_BYTES {
        return Err(TooLarge::Bytes);
    }
    match Shape::of(json) {
        Shape { depth, .. } if depth > MAX_DEPTH => Err(TooLarge::Depth),
        Shape { values, .. } if values > MAX_VALUES => Err(TooLarge::Values),
        _ => Ok(()),
    }
}

struct Shape {
    values: usize,
    depth: usize,
}

impl Shape {
    fn of(json: &str) -> Self {
        let mut shape = Self { values: 0, depth: 0 };
        let mut depth = 0usize;
        let mut in_string = false;
        let mut bytes = json.bytes();
        while let Some(byte) = bytes.next() {
            match (in_string, byte) {
                (_, b'"') => in_string = !in_string,
                (true, b'\\') => drop(bytes.next()),
                (false, b'{' | b'[') => {
                    shape.values += 1;
                    depth += 1;
                    shape.depth = shape.depth.max(depth);
                }
                (false, b'}' | b']') => depth = depth.saturating_sub(1),
                (false, b',') => shape.values += 1,
                _ => {}
            }
        }
        shape
    }
}

/// About how much memory the JSON text takes once it is decoded.
pub fn decoded_bytes(json: &str) -> usize {
    const BYTES_PER_VALUE: usize = 350;
    json.len() + Shape::of(json).values * BYTES_PER_VALUE
}

/// The bytes that a job takes in etcd, without its status and `managedFields`, which the API server drops if it must.
pub fn stored_bytes(job: &Value) -> usize {
    let metadata = entries(&job["metadata"]).filter(|(field, _)| *field != "managedFields");
    metadata
        .map(|(field, value)| field.len() + encoded_bytes(value))
        .sum::<usize>()
        + encoded_bytes(&job["spec"])
}

/// The length of a value as the API server encodes it, with six bytes for each `<`, `>` and `&`.
pub fn encoded_bytes(value: &Value) -> usize {
    let json = value.to_string();
    json.len() + 5 * json.bytes().filter(|byte| b"<>&".contains(byte)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_is_exact_and_text_is_not_structure() {
        let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
        let list = |count| format!("[{}]", vec!["0"; count].join(","));
        assert_eq!(
            [check(&nested(MAX_DEPTH)), check(&nested(MAX_DEPTH + 1))],
            [Ok(()), Err(TooLarge::Depth)]
        );
        assert_eq!(
            [check(&list(MAX_VALUES)), check(&list(MAX_VALUES + 1))],
            [Ok(()), Err(TooLarge::Values)]
        );
        assert_eq!(check(&" ".repeat(MAX_BYTES)), Ok(()));
        assert_eq!(check(&" ".repeat(MAX_BYTES + 1)), Err(TooLarge::Bytes));
        assert_eq!(check(&format!(r#""\"{}""#, "[,".repeat(MAX_VALUES * 2))), Ok(()));
    }
}
