//! Tells whether a child is out of date. Comparing specs would mistake the server's defaults for changes, so a label
//! holds a digest of the spec that the operator last wrote.

use serde_json::Value;
use siphasher::sip::SipHasher13;

pub fn of(spec: &Value) -> String {
    tfjob_api::digest(spec)
}

pub fn matches(label: &str, spec: &Value) -> bool {
    label == of(spec) || label == of_format_1(spec)
}

/// The older format of the hash, which is SipHash-1-3, with a key of zeros, of the JSON followed by the byte 0xFF.
fn of_format_1(spec: &Value) -> String {
    let mut bytes = spec.to_string().into_bytes();
    bytes.push(0xFF);
    format!("{:016x}", SipHasher13::new().hash(&bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    #[test]
    fn a_label_that_the_first_release_wrote_still_matches() {
        let mut spec = json!({"minMember": 2, "minResources": null, "priorityClassName": null, "queue": "default"});
        assert!(matches("b2c70888f7cf83b1", &spec) && matches(&of(&spec), &spec));
        spec["minMember"] = 3.into();
        assert!(!matches("b2c70888f7cf83b1", &spec));
    }
}
