//! Tests of reading and writing manifests.

use super::*;
use serde_json::json;

fn objects(text: &str) -> Result<Vec<Object>, Problem> {
    // This is the size of the main thread's stack. Unoptimised, the parser needs more than a test's thread has.
    let thread = std::thread::Builder::new().stack_size(8 << 20);
    let read = || items(text).collect::<Result<Vec<_>, _>>();
    let items = std::thread::scope(|scope| thread.spawn_scoped(scope, read).unwrap().join().unwrap())?.into_iter();
    Ok(items
        .filter_map(|item| {
            if let Item::Object(object) = item {
                Some(object)
            } else {
                None
            }
        })
        .collect())
}

fn values(text: &str) -> Value {
    objects(text).unwrap().into_iter().map(|object| object.value).collect()
}

#[test]
fn words_mean_what_they_mean_to_kubectl() {
    let words =
        "a: [no, 'no', On, ~, 0644, 0x1F, 1_000, -3, 08, 2.0, 0.5, 1e3, 500m, 1.2.3, 2001-01-01, !!str 1, 1:30]";
    let meant = json!([
        false,
        "no",
        true,
        null,
        420,
        31,
        1000,
        -3,
        8,
        2,
        0.5,
        1000,
        "500m",
        "1.2.3",
        "2001-01-01",
        "1",
        "1:30"
    ]);
    assert_eq!(values(words)[0]["a"], meant);
    assert_eq!(values("'<<': !!binary aGk="), json!([{"<<": "hi"}]));
}

#[test]
fn documents_lists_and_json_streams_are_opened_up() {
    let both = json!([{"a": 1}, {"a": 2}]);
    for text in [
        "---\n# nothing\n---\na: 1 # one\n---\na: 2\n...\n",
        "kind: List\nitems: [{a: 1}, {kind: TFJobList, items: [{a: 2}]}]",
        "{\n\t\"a\": 1\n}\n{\"a\":2}",
    ] {
        assert_eq!(values(text), both, "{text}");
    }
    assert_eq!(values(r#"{"a": "\ud83d\ude00\/"}"#), json!([{"a": "😀/"}]));
}

#[test]
fn anchors_and_merges_are_expanded() {
    let text = "a: &a {p: 1, q: 1}\nb: &b {q: 2, r: 2}\nc: {<<: [*a, *b], r: 3}\nd: *b";
    assert_eq!(values(text)[0]["c"], json!({"p": 1, "q": 1, "r": 3}));
    assert_eq!(values(text)[0]["d"], json!({"q": 2, "r": 2}));
}

#[test]
fn a_path_leads_to_its_line_or_to_the_nearest_above() {
    let object = objects("z: 0\n---\na:\n  b:\n  - c: 1\n  - d:\n      nvidia.com/gpu: 1\n")
        .unwrap()
        .remove(1);
    let paths = [
        "a",
        "a.b[0].c",
        "a.b[1].d.nvidia.com/gpu",
        "a.b[1].missing",
        "a.b[9]",
        "missing",
    ];
    assert_eq!(paths.map(|path| object.line_of(path)), [3, 5, 7, 6, 4, 3]);
}

#[test]
fn broken_text_names_its_line_and_cause() {
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", vec![format!("*k{}", n - 1); 9].join(","));
    let bomb = "k0: &k0 x\n".to_owned() + &(1..30).map(level).collect::<String>();
    for (text, line, cause) in [
        ("a:\n\tb: 1\n".to_owned(), 2, "not tabs"),
        ("a: 1\nb: {{ name }}".into(), 2, "template"),
        ("a: 1\nb:\u{a0}2".into(), 2, "no-break"),
        ("```yaml\na: 1".into(), 1, "Markdown"),
        ("a: &a [*a]".into(), 1, "alias"),
        ("- 1".into(), 1, "not a Kubernetes object"),
        (bomb, 6, "aliases expand"),
        (
            format!("a: &a {}\nb: [*a, *a, *a, *a]", "x".repeat(1 << 20)),
            2,
            "aliases expand",
        ),
        (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), 1, "nested deeper"),
        (format!("a: {}", "[".repeat(1 << 20)), 1, "limit"),
    ] {
        let problem = objects(&text).err().unwrap();
        assert!(
            problem.line == Some(line) && problem.message.contains(cause),
            "{problem:?}"
        );
    }
}

#[test]
fn printed_text_reads_back_as_text() {
    let words = "y No on ~ null 0644 0o7 0b1 0x1F 1_000 1e3 .5 +1 -_1 1. << - # a: 08".split(' ');
    let texts = [
        "",
        " a ",
        "a\n",
        "a\n\n b\n\n",
        "\ta\nb",
        "a\r\nb",
        "\u{1b}[0m",
        "a: b #c",
        "a \nb",
        "a\u{85}b\u{2028}c",
    ];
    for text in words.chain(texts).map(str::to_owned).chain(["long  line ".repeat(40)]) {
        let object = json!({"value": text, "list": [text], "map": {text.as_str(): 1}});
        let printed = crate::to_yaml(&object).unwrap();
        assert!(!printed.contains(" \t"), "{printed}");
        assert_eq!(
            values(&files::decode(printed.as_bytes()).unwrap())[0],
            object,
            "{printed}"
        );
    }
}

#[test]
fn what_does_not_mean_what_it_seems_to_gets_a_warning() {
    for (text, line, cause) in [
        ("a: 1\nb: 2\na: 3", 3, "also set on line 1"),
        ("a: &a {p: 1}\nb:\n  p: 2\n  <<: *a", 4, "put << first"),
        ("a:\n  - “quoted”", 2, "curly quotes"),
    ] {
        let warning = |item| {
            if let Ok(Item::Warning(warning)) = item {
                Some(warning)
            } else {
                None
            }
        };
        let warnings = Vec::from_iter(items(text).filter_map(warning));
        assert!(
            matches!(&warnings[..], [only] if only.line == Some(line) && only.message.contains(cause)),
            "{warnings:?}"
        );
    }
}

#[test]
fn files_that_were_joined_keep_their_marks() {
    assert_eq!(
        values("a: 1\n\u{feff}---\na: 2\n---\n\u{feff}a: 3"),
        json!([{"a": 1}, {"a": 2}, {"a": 3}])
    );
}
