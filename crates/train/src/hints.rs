//! Completes the commands that messages suggest, so that they reach the same cluster and namespace when they are pasted.

use crate::cli::Connection;
use std::sync::OnceLock;

static FLAGS: OnceLock<String> = OnceLock::new();

/// Remembers the cluster and namespace that the user has named.
pub fn remember(connection: &Connection) {
    let namespace = connection.namespace.iter().flat_map(|name| ["-n".into(), name.clone()]);
    FLAGS.get_or_init(|| quoted(namespace.chain(connection.arguments())));
}

/// The words as a shell needs them, each after a space.
pub fn quoted(words: impl IntoIterator<Item = String>) -> String {
    let quote = |word: String| Some(format!(" {}", shlex::try_quote(&word).ok()?));
    words.into_iter().filter_map(quote).collect()
}

pub fn complete(message: &str) -> String {
    with_flags(message, FLAGS.get().map_or("", String::as_str))
}

fn with_flags(message: &str, flags: &str) -> String {
    let parts = message.split('`').enumerate().map(|(position, part)| {
        let is_command = ["train", "describe", "delete"]
            .iter()
            .any(|verb| part.starts_with(&format!("kubectl {verb} ")));
        let is_in_backquotes = position % 2 == 1;
        format!("{part}{}", if is_command && is_in_backquotes { flags } else { "" })
    });
    Vec::from_iter(parts).join("`")
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_suggested_commands_get_the_flags() {
        for (message, completed) in [
            (
                "`kubectl train pull a` or `kubectl describe pvc`",
                "`kubectl train pull a -n ml` or `kubectl describe pvc -n ml`",
            ),
            (
                "kubectl train run has `--code DIR`",
                "kubectl train run has `--code DIR`",
            ),
        ] {
            assert_eq!(super::with_flags(message, " -n ml"), completed);
        }
    }
}
