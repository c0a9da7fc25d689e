//! Tests `check`, `render` and `convert` by running them as a user does.

use serde_json::Value;
use std::io::Write;
use std::process::{Command, Stdio};

const PARAMETER_SERVER: &str = include_str!("../../../docs/examples/parameter-server.yaml");
const V1ALPHA2: &str = include_str!("../../../docs/examples/v1alpha2.yaml");

/// Runs the binary, and returns its exit code and its standard output followed by its standard error.
fn run(arguments: &str, input: impl AsRef<[u8]>) -> (i32, String) {
    // This is enough address space for the program, and far too little for an input that is expanded.
    let limit = if cfg!(target_os = "linux") {
        "ulimit -v 200000;"
    } else {
        ""
    };
    let mut command = Command::new("sh");
    command.args([
        "-c",
        &format!(r#"{limit} exec "$0" "$@""#),
        env!("CARGO_BIN_EXE_tfjob-operator"),
    ]);
    command.args(arguments.split(' ')).env_remove("CUSTOM_CLUSTER_DOMAIN");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // The program may reject the input before it has read all of it.
    let _ = child.stdin.take().unwrap().write_all(input.as_ref());
    let output = child.wait_with_output().unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap(),
    )
}

fn objects(json: &str) -> Vec<Value> {
    serde_json::Deserializer::from_str(json)
        .into_iter()
        .map_while(Result::ok)
        .collect()
}

#[test]
fn check_names_every_fault_with_its_line() {
    let job = "\
apiVersion: kubeflow.org/v1beta1
kind: TFJob
metadata: {name: mnist}
spec:
  suspend: true
  tfReplicaSpecs:
    Chief:
      replicas: two
      template: &template
        spec:
          containers:
            - {name: tensorflow, image: trainer}
    Wroker: {template: *template}
---
{apiVersion: training.example.com/v1, kind: TFJob}
";
    let expected = r#"<stdin>:1: error: apiVersion: is "kubeflow.org/v1beta1", which is not served; write kubeflow.org/v1
<stdin>:5: error: spec.suspend: unknown field; it belongs at spec.runPolicy.suspend
<stdin>:8: error: spec.tfReplicaSpecs.Chief.replicas: is "two"; write a whole number, without quotes
<stdin>:13: error: spec.tfReplicaSpecs.Wroker: "Wroker" is not a role; did you mean Worker?
0 accepted, 1 refused
"#;
    assert_eq!(run("check -", job), (1, expected.into()));
    assert_eq!(run("render -", job).0, 1);
    let (code, output) = run("check missing.yaml -", PARAMETER_SERVER);
    assert!(
        code == 1
            && output.starts_with("missing.yaml: error: cannot be read")
            && output.ends_with("1 accepted, 0 refused\n")
    );
}

#[test]
fn render_shows_each_pods_tf_config() {
    let (code, output) = run("render -n ml -o json --gang-scheduler-name volcano -", PARAMETER_SERVER);
    let objects = objects(&output);
    let kinds = Vec::from_iter(objects.iter().map(|object| object["kind"].as_str().unwrap()));
    assert_eq!(
        (code, kinds),
        (0, [&["PodGroup"][..], &["Service"; 5], &["Pod"; 5]].concat())
    );
    let config = objects[6]["spec"]["containers"][0]["env"][0]["value"].as_str().unwrap();
    assert!(
        config.starts_with(r#"{"cluster":{"chief":["parameter-server-chief-0.ml.svc:2222"],"ps""#),
        "{config}"
    );
}

#[test]
fn a_converted_job_gets_the_same_children_and_other_objects_are_kept() {
    let converted = run("convert -", V1ALPHA2).1;
    assert!(
        converted.starts_with("apiVersion: kubeflow.org/v1\n")
            && converted.contains("  runPolicy:\n    cleanPodPolicy")
    );
    let children = objects(&run("render -o json -", V1ALPHA2).1);
    assert!(children.iter().any(|child| child["kind"] == "Pod"));
    assert_eq!(objects(&run("render -o json -", converted).1), children);
    assert_eq!(
        objects(&run("convert -o json -", PARAMETER_SERVER).1)[1]["kind"],
        "PersistentVolumeClaim"
    );
}

#[test]
fn the_examples_read_the_same_however_they_are_saved() {
    let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/examples")).unwrap();
    let paths = folder
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|e| e == "yaml"));
    let examples: Vec<_> = paths.map(|path| std::fs::read_to_string(path).unwrap()).collect();
    assert_eq!(examples.len(), 11);
    for text in examples {
        let expected = run("render -", &text);
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(expected.0, 0, "{}", expected.1);
        let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
        for saved in [
            windows.clone().into(),
            utf16(u16::to_le_bytes),
            utf16(u16::to_be_bytes),
            text.trim_end().replace('\n', "\r").into(),
        ] {
            assert_eq!(run("render -", saved), expected);
        }
        for (damaged, cause) in [
            ([b"# caf\xe9\n", text.as_bytes()].concat(), "save the file as UTF-8"),
            (text.replace("\n  ", "\n\t").into(), "not tabs"),
            (text.replace("\n  name", "\n\u{a0}\u{a0}name").into(), "no-break spaces"),
        ] {
            let (code, output) = run("check -", damaged);
            assert!(code == 1 && output.contains(cause), "{output}");
        }
    }
}

#[test]
fn input_past_a_limit_is_refused_in_little_memory() {
    let level = |n: usize| format!("k{n}: &k{n} [{}]\n", vec![format!("*k{}", n - 1); 9].join(","));
    for (input, cause) in [
        (
            PARAMETER_SERVER.replace("replicas: 2", "replicas: 2000000000"),
            "the limit is 5000",
        ),
        (
            "k0: &k0 x\n".to_owned() + &(1..30).map(level).collect::<String>(),
            "aliases expand",
        ),
        ("a: ".to_owned() + &"[".repeat(1 << 20), "limit"),
        (format!("a: [\n{}]", "0,".repeat(4 << 20)), "over 500000 values"),
        ("#".repeat(17 << 20), "limit of 16 MiB"),
        (
            PARAMETER_SERVER.replace("backoffLimit: 6", &format!("managedBy: {}", "x".repeat(3 << 20))),
            "limit of 3 MiB",
        ),
    ] {
        let (code, output) = run("render -", input);
        assert!(code == 1 && output.contains(cause), "{cause}: {output}");
    }
}

#[test]
fn a_bad_default_stops_the_process_and_names_the_field() {
    let (code, output) = run(r#"webhook --default-run-policy {"backofLimit":1}"#, "");
    assert!(code == 2 && output.contains("did you mean backoffLimit?"), "{output}");
}

#[test]
fn check_goes_through_a_directory_and_says_what_it_passes_over() {
    let root = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("manifests");
    for (name, text) in [
        ("a.yaml", V1ALPHA2),
        ("deep/b.YML", PARAMETER_SERVER),
        ("deep/c.json", r#"{"apiVersion": "kubeflow.org/v1", "kind": "MXJob"}"#),
        ("notes.txt", "{ not a manifest"),
        (".git/d.yaml", "{ nor this"),
    ] {
        std::fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        std::fs::write(root.join(name), text).unwrap();
    }
    let (code, output) = run(&format!("check {}", root.display()), "");
    assert!(code == 0 && output.ends_with("2 accepted, 0 refused\n"), "{output}");
    assert!(
        output.contains(r#"deep/c.json:1: warning: kind: is "MXJob", which is not checked"#),
        "{output}"
    );
}

#[test]
fn aliases_are_bounded_across_a_files_documents() {
    let list = |item: &str, count| vec![item; count].join(",");
    let many_values = format!(
        "a: &a [{}]\nb: &b [{}]\nc: [{}]\n---\n",
        list("{k: v}", 20),
        list("*a", 20),
        list("*b", 20)
    );
    let long_text = format!(
        "a: &a {}\nb: &b [{}]\nc: [{}]\n---\n",
        "x".repeat(1000),
        list("*a", 40),
        list("*b", 40)
    );
    for document in [many_values, long_text] {
        let file = document.repeat(83_000 / document.len());
        for command in ["check -", "render -", "convert -"] {
            let (code, output) = run(command, &file);
            assert!(
                code == 1 && output.contains("limit") && output.contains("alias"),
                "{command}: {code} {output:.300}"
            );
        }
    }
}

#[test]
fn check_refuses_the_groups_of_kubeflows_early_operators() {
    for version in ["v1", "v1alpha1"] {
        let (code, output) = run(
            "check -",
            format!("{{apiVersion: xgboostjob.kubeflow.org/{version}, kind: XGBoostJob, metadata: {{name: a}}}}"),
        );
        assert!(
            code == 1 && output.contains("write kubeflow.org/v1"),
            "{code}: {output}"
        );
    }
}
