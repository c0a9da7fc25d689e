//! Tests of which files are shipped. They run the real git.

use super::*;
use tempfile::TempDir;

/// A folder that a shell script has filled. `put PATH [TEXT]` writes a file.
pub fn scene(script: &str) -> TempDir {
    let folder = TempDir::new().unwrap();
    let prelude = r#"put() { mkdir -p "$(dirname "$1")"; printf "${2:-}" >"$1"; }
        commit() { git init -q; git add "$@"; git -c user.name=a -c user.email=a@example.com commit -qm a; }"#;
    let mut shell = std::process::Command::new("bash");
    shell
        .args(["-ec", &format!("{prelude}\n{script}")])
        .current_dir(&folder);
    assert!(shell.status().unwrap().success());
    folder
}

fn gather(scene: &TempDir, include: &[&str], exclude: &[&str]) -> anyhow::Result<Selection> {
    let filters = Filters {
        include: include.iter().map(Into::into).collect(),
        exclude: exclude.iter().map(|pattern| (*pattern).into()).collect(),
        ..Filters::default()
    };
    Selection::gather(&scene.path().join("p"), &filters, &[])
}

fn shipped(selection: &Selection) -> String {
    Vec::from_iter(selection.code.0.keys().cloned()).join(" ")
}

fn left_out(selection: &Selection, why: Why) -> String {
    let paths = selection.left_out.iter().filter(|(_, reason)| **reason == why);
    Vec::from_iter(paths.map(|(path, _)| path.clone())).join(" ")
}

#[test]
fn secrets_and_links_to_outside_are_left_out_and_named_unless_they_are_asked_for() {
    for setting in ["", "commit -f ."] {
        let scene = scene(&format!(
            r#"put elsewhere/data.csv; put elsewhere/id_rsa; mkdir p; cd p; put train.py; ln -s ../elsewhere data
            body=$(printf 'A%.0s' {{1..40}})
            put id_rsa; put conf/Prod.env; put id_rsa.pub; put example.env; put kaggle.json
            put conf/project-4f2a.json '{{"private_key": "-----BEGIN PRIVATE KEY-----\\n'$body'"}}'
            put server.key "\x2d----BEGIN RSA PRIVATE KEY-----\r\n$body"
            put aws.ini "aws_secret_access_key = $body"; iconv -t utf-16 aws.ini >aws-windows.ini
            put check.py 'HEADER = "-----BEGIN PRIVATE KEY-----"; key = env["AWS_SECRET_ACCESS_KEY"]'
            ln -s id_rsa innocent; {setting}"#
        ));
        let selection = gather(&scene, &[], &[]).unwrap();
        assert_eq!(shipped(&selection), "check.py example.env id_rsa.pub train.py");
        let secrets = "aws-windows.ini aws.ini conf/Prod.env conf/project-4f2a.json id_rsa kaggle.json server.key";
        assert_eq!(left_out(&selection, Why::Secret), secrets);
        let said = selection.describe();
        assert!(
            secrets.split(' ').all(|name| said.contains(name)) && said.contains("data (links outside the folder)"),
            "{said}"
        );
        assert_eq!(said.lines().count(), 2);

        let asked = gather(&scene, &["server.key", "./conf/Prod.env", "data"], &[]).unwrap();
        assert_eq!(
            shipped(&asked),
            "check.py conf/Prod.env data/data.csv example.env id_rsa.pub server.key train.py"
        );
        assert!(left_out(&asked, Why::Secret).contains("data/id_rsa") && left_out(&asked, Why::OutsideLink).is_empty());
    }
}

#[test]
fn in_a_repository_git_decides() {
    let scene = scene(
        r"put .gitignore '*.py\n*.yaml\n'; mkdir p; cd p
        put .gitignore '*.pt\n'; put train.py; put .hydra/a.yaml; put kept.pt; put gone.py; put vendor/lib/x.py
        (cd vendor/lib; commit x.py); commit -f . 2>/dev/null; rm gone.py
        put new.py; put big.pt; put .cache/x; put notes.txt; echo notes.txt >.git/info/exclude
        mkdir -p out/checkpoints; put bert/model; put bert/.kubectl-train-pulled; put env/pyvenv.cfg; put env/lib/site.py; put __pycache__/a.pyc",
    );
    let selection = gather(&scene, &[], &[]).unwrap();
    assert_eq!(
        shipped(&selection),
        ".gitignore .hydra/a.yaml kept.pt new.py out out/checkpoints train.py vendor/lib/x.py"
    );
    assert_eq!(left_out(&selection, Why::Ignored), ".cache big.pt notes.txt");
    assert_eq!(
        [Why::Environment, Why::Pulled].map(|why| left_out(&selection, why)),
        ["env", "bert"]
    );
    assert!(
        selection
            .commit
            .is_some_and(|commit| commit.len() == 46 && commit.ends_with("-dirty"))
    );
}

#[test]
fn a_pulled_model_a_secret_and_an_environment_are_not_uncommitted_changes() {
    let scene = scene(
        "put p/train.py; cd p; commit .
         put 'bert*/model'; put 'bert*/.kubectl-train-pulled'; put prod.env; put env/pyvenv.cfg",
    );
    let is_dirty = || gather(&scene, &[], &[]).unwrap().commit.unwrap().ends_with("-dirty");
    assert!(!is_dirty());
    std::fs::write(scene.path().join("p/bert.py"), "").unwrap();
    assert!(is_dirty());
}

#[test]
fn elsewhere_only_the_folders_own_ignore_files_count() {
    // The second folder lies in a repository that ignores everything, as one of dotfiles does.
    for setting in ["", "commit -f .gitignore"] {
        let scene = scene(&format!(
            r"put .gitignore '*\n'; {setting}
            mkdir p; cd p; put .gitignore '\xef\xbb\xbf*.pt\r\nloop\r\n'; put train.py; put 'lib/é ü.py' '\xff'; put .hidden; put a.pt
            put data/raw/a.csv; put data/b.csv; put x.log; put v/pyvenv.cfg; ln -s . loop; ln -s .. lib/up; ln -s self self; ln -s ../data lib/data"
        ));
        let selection = gather(&scene, &[], &["./data/raw/", "*.log", "dtaa"]).unwrap();
        assert_eq!(selection.unused_patterns, ["dtaa"]);
        assert_eq!(shipped(&selection), "data/b.csv lib/data lib/é ü.py train.py");
        assert_eq!(selection.code.0["lib/data"], Content::Link("../data".into()));
        assert_eq!(left_out(&selection, Why::Excluded), "data/raw x.log");
        assert_eq!(left_out(&selection, Why::BrokenLink), "lib/up self");
        assert_eq!(selection.commit, None);
    }
}

#[test]
fn the_limits_are_exact_and_a_refusal_names_what_is_large() {
    let large = scene("put p/train.py; mkdir p/data; truncate -s 100000000 p/data/a");
    assert_eq!(gather(&large, &[], &[]).unwrap().code.size(), MAX_BYTES);
    std::fs::write(large.path().join("p/train.py"), "1").unwrap();
    let error = gather(&large, &[], &[]).err().unwrap().to_string();
    assert!(
        error.contains("over the limit of 100 MB, with data the largest"),
        "{error}"
    );

    let many = scene("put p/train.py; mkdir p/images; cd p/images; touch {1..10000}");
    assert_eq!(gather(&many, &[], &["images/1"]).unwrap().code.0.len(), MAX_FILES);
    let error = gather(&many, &[], &[]).err().unwrap().to_string();
    assert!(
        error.contains("limit of 10000 files, most of them in images"),
        "{error}"
    );
}
