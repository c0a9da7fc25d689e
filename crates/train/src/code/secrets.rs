//! Recognises files that hold credentials. Shipped code can be read by others in the namespace.

use regex::bytes::{Regex, RegexBuilder};
use std::sync::LazyLock;

/// A larger file is data. Files of credentials are small.
const MAX_SEARCHED: usize = 1 << 20;

const NAMES: &[&str] = &[
    r"id_(rsa|dsa|ecdsa|ed25519)(_sk)?",
    r".*\.(env|p12|pfx|jks|keystore|ppk|keytab|tfstate|kubeconfig)",
    r"\.env\..*|\.envrc",
    r"[._]netrc|\.(pgpass|pypirc|npmrc|git-credentials|htpasswd|s3cfg|boto|dockercfg)",
    r"kubeconfig|credentials|kaggle\.json|rclone\.conf",
    r"\.?(secrets?|credentials)\.(json|ya?ml|toml|ini|txt)",
    r"\.?(hf|wandb|api|access)[_-](token|key)(\.txt)?",
];
const TEMPLATES: [&str; 3] = ["example", "sample", "template"];

const CONTENTS: &[&str] = &[
    // The key itself must follow, so that a program which only mentions the header is shipped.
    r"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\[rn])+([A-Za-z0-9+/]{30}|Proc-Type|Version|Comment)",
    r#"(?i)secret_?access_?key["']?\s*[=:]\s*["']?[a-z0-9/+]{40}"#,
    r"\bAKIA[A-Z0-9]{16},[A-Za-z0-9/+]{40}",
    r#""(refresh_token|client_secret|clientSecret)"\s*:\s*"[^"\s]{20}"#,
    r"AccountKey=[A-Za-z0-9+/]{80}",
    r"client-key-data:\s*[A-Za-z0-9+/]{40}",
    r"\b(hf_[A-Za-z]{34}|gh[pousr]_[A-Za-z0-9]{36}|github_pat_\w{80,}|glpat-[\w-]{20})\b",
];

fn compile(pattern: &str) -> Regex {
    RegexBuilder::new(pattern)
        .unicode(false)
        .build()
        .expect("the patterns are constants, and are tested")
}

pub fn has_secret_name(file_name: &str) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(&format!("^({})$", NAMES.join("|"))));
    let name = file_name.to_lowercase();
    PATTERN.is_match(name.as_bytes()) && !TEMPLATES.iter().any(|word| name.contains(word))
}

pub fn has_secret_content(bytes: &[u8]) -> bool {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| compile(&format!("({})", CONTENTS.join(")|("))));
    if bytes.len() > MAX_SEARCHED {
        return false;
    }
    // PowerShell saves text as UTF-16.
    let text = tfjob_manifest::decode(bytes);
    PATTERN.is_match(text.as_ref().map_or(bytes, String::as_bytes))
}
