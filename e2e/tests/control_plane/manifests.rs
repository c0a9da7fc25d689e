//! Published manifests, from the folder that `TFJOB_MANIFESTS` names. Its `index.tsv` has a heading, and then on each
//! line a file, `accept` or `refuse`, and a word that the refusal must contain.

use super::*;

/// Some manifests were copied from a cluster's output. This drops what that cluster added.
fn as_written(text: &str) -> String {
    let server_set = [
        "  clusterName:",
        "  selfLink:",
        "  resourceVersion:",
        "  uid:",
        "  namespace:",
    ];
    let mut is_status = false;
    let is_kept = |line: &&str| {
        is_status = line.starts_with("status:") || (is_status && line.starts_with(char::is_whitespace));
        !is_status && !server_set.iter().any(|key| line.starts_with(key))
    };
    text.split_inclusive('\n').filter(is_kept).collect()
}

#[test]
fn check_and_the_cluster_give_each_manifest_its_verdict() {
    let Ok(folder) = std::env::var("TFJOB_MANIFESTS") else {
        return println!("LEFT OUT: TFJOB_MANIFESTS names no folder");
    };
    let space = space("manifests");
    let index = std::fs::read_to_string(format!("{folder}/index.tsv")).unwrap();
    let mut judged = 0;
    for line in index.lines().skip(1) {
        let [file, expected, cause, ..] = Vec::from_iter(line.split('\t'))[..] else {
            panic!("a short line: {line}")
        };
        let text = as_written(&std::fs::read_to_string(format!("{folder}/{file}")).unwrap());
        for command in [
            "tfjob-operator check -",
            "kubectl -n manifests create --dry-run=server --validate=strict -f -",
        ] {
            match (expected, space.shell.try_with(command, &text)) {
                ("accept", Ok(output)) if output.contains("1 accepted") || output.contains("created") => {}
                ("refuse", Err(output)) if output.contains(cause) => {}
                (_, found) => panic!("{file}: `{command}` should {expected} ({cause}), but gave {found:?}"),
            }
        }
        judged += 1;
    }
    assert!(judged > 0);
    println!("{judged} manifests got their verdicts");
}
