//! Tests of shipping code, and of the jobs that `run` and `rerun` build.

use super::*;
use crate::cli::{Cli, Command};
use clap::Parser;
use std::path::{Path, PathBuf};
use tfjob_api::admission::schema::Schema;
use tfjob_api::{Settings, admission};

/// A temporary folder, which is removed when it is dropped.
struct Folder(PathBuf);

impl Folder {
    fn new(files: &[(&str, &[u8])]) -> Self {
        let root = std::env::temp_dir().join(format!("train-test-{}", fastrand::u64(..)));
        for (path, bytes) in files {
            std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
            std::fs::write(root.join(path), bytes).unwrap();
        }
        Self(root)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.0).unwrap();
    }
}

fn changed(kind: Kind, mut job: Value, flags: &str) -> anyhow::Result<Value> {
    let Command::Rerun(rerun) = Cli::parse_from(format!("train rerun a {flags}").split(' ')).command else {
        unreachable!()
    };
    changes::apply(kind, &mut job, &rerun.submission.changes).map(|()| job)
}

#[test]
fn a_script_makes_a_faultless_job_of_every_kind_and_size() {
    let folder = Folder::new(&[("a.py", b"")]);
    let code = Code::gather(&folder.0.join("a.py"), None).unwrap();
    for (kind, workers) in Kind::all().flat_map(|kind| [(kind, 1), (kind, 3)]) {
        let flags = format!(
            "--image i --workers {workers} --gpus 2 --cpu 4 --memory 8Gi --volume d:/d:ro -e A=1 --secret s --queue q"
        );
        let mut job = changed(kind, script::job(kind, "a", &code), &flags).unwrap();
        assert_eq!(Schema::of(kind).check(&mut job), []);
        assert_eq!(admission::judge(kind, &job, None, &Settings::default()), []);
        assert_eq!(changed(kind, job.clone(), &flags).unwrap(), job);
        assert_eq!(StoredJob::new(kind, job).gpus(), Some(2 * workers));
    }
}

#[test]
fn a_folder_is_shipped_without_what_is_hidden_or_ignored() {
    let folder = Folder::new(&[
        ("train.py", b""),
        ("lib/é ü.py", b"\xff"),
        (".env", b"KEY"),
        (".gitignore", b"*.pt"),
        ("a.pt", b""),
        ("__pycache__/a", b""),
    ]);
    let code = Code::gather(&folder.0, None).unwrap();
    assert_eq!(
        (
            Vec::from_iter(code.keys.keys().map(String::as_str)),
            code.entry.as_str()
        ),
        (vec!["lib/é ü.py", "train.py"], "train.py")
    );
    assert_eq!(
        Code::gather(&folder.0, Some(Path::new("./lib/é ü.py"))).unwrap().entry,
        "lib/é ü.py"
    );
}

#[test]
fn a_shell_script_is_the_same_however_it_is_saved() {
    let [clean, windows] = ["#!/bin/sh\necho a\n", "\u{feff}#!/bin/sh\r\necho a\r\n"]
        .map(|text| Code::gather(&Folder::new(&[("a.sh", text.as_bytes())]).0, None).unwrap());
    assert!(clean.config_map == windows.config_map && windows.has_shebang);
}

#[test]
fn what_cannot_be_shipped_is_named() {
    let names = Vec::from_iter((0..201).map(|number| format!("{number}.py")));
    let many = Vec::from_iter(names.iter().map(|name| (name.as_str(), &b""[..])));
    for (files, expected) in [
        (
            &[("train.py", &b""[..]), ("data.bin", &[0; 1_000_001])][..],
            "over the limit of 1 MB, with data.bin the largest",
        ),
        (&many, "more than the limit of 200 files"),
        (&many[..2], "name it with --entry"),
    ] {
        let error = Code::gather(&Folder::new(files).0, None).err().unwrap().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_manifest_of_any_shape_gives_an_error_and_no_panic() {
    let pod = |containers| json!({"tfReplicaSpecs": {"Worker": {"template": {"spec": {"containers": containers}}}}});
    for (spec, flags, expected) in [
        (json!(1), "--retries 1", "other than a map"),
        (json!({"runPolicy": []}), "--retries 1", "other than a map"),
        (json!({}), "--workers 2", "no replicas"),
        (
            json!({"tfReplicaSpecs": {"Worker": "a"}}),
            "--workers 2",
            "other than a map",
        ),
        (pod(json!([1])), "-e A=1", "no container named"),
        (
            pod(json!([1, {"name": "tensorflow", "resources": 1}])),
            "--gpus 1",
            "other than a map",
        ),
    ] {
        let error = changed(Kind::TFJob, json!({"spec": spec}), flags).unwrap_err();
        assert!(format!("{error:#}").contains(expected), "{flags}: {error:#}");
    }
}

#[test]
fn any_title_gives_a_valid_name() {
    for (title, stem) in [
        ("My_Model v2", "my-model-v2"),
        ("3d", "job-3d"),
        ("訓練", "job"),
        (&"a".repeat(99), &"a".repeat(40)),
    ] {
        assert_eq!(without_suffix(&fresh_name(title)), stem);
    }
}
