//! Digests that are stored in labels, so their format is fixed: 64-bit FNV-1a of compact JSON with sorted keys.

use serde_json::Value;
use std::hash::Hasher;

pub fn digest(value: &Value) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(value.to_string().as_bytes());
    format!("{:016x}", hasher.finish())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_fnv_1a_of_the_sorted_text() {
        assert_eq!(
            digest(&serde_json::from_str(r#"{"b": 2, "a": 1}"#).unwrap()),
            "a0ebc03bdc71de7b"
        );
    }
}
