//! Tests of how a sweep's values reach the program.

use super::{Sweep, inherit};
use crate::cli::Cli;
use crate::submit::Draft;
use crate::submit::tests::{draft, parse};
use clap::Parser;
use serde_json::Value;
use tempfile::TempDir;
use tfjob_api::{Kind, json::items, labels};

/// The arguments and the variable `LR` of each job of a sweep over a script.
fn swept(flags: &str) -> anyhow::Result<Vec<String>> {
    let folder = TempDir::new()?;
    std::fs::write(folder.path().join("train.py"), "")?;
    std::fs::write(folder.path().join("deaf.sh"), "python train.py")?;
    std::fs::write(folder.path().join("passes.sh"), "python train.py \"$@\"")?;
    let sweep = Sweep::new(draft(&folder, Kind::TFJob, flags)?, &parse(flags))?;
    let describe = |(draft, _): &(Draft, String)| {
        let main = &draft.job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0];
        let words = items(&main["args"]).iter().chain([&main["env"][0]["value"]]);
        Vec::from_iter(words.filter_map(Value::as_str)).join(" ")
    };
    Ok(sweep.drafts.iter().map(describe).collect())
}

#[test]
fn a_sweeps_values_reach_the_program_or_the_sweep_is_refused() {
    for (flags, expected) in [
        (
            "--sweep lr=1,2 --sweep b=-3,4 -- x",
            "x --lr=1 --b=-3|x --lr=1 --b=4|x --lr=2 --b=-3|x --lr=2 --b=4",
        ),
        ("--sweep '--lr=1, 2' -- optim.lr={lr}", "optim.lr=1|optim.lr=2"),
        ("--sweep 'lr=$(A),2' -e LR={lr} --command 'sh -c true'", "$$(A)|2"),
        (r#"--sweep lr=1 --command "sh -c 'a \"\$@\"' sh""#, "--lr=1"),
        (
            "--sweep lr=1 --command 'bash -ec true'",
            "--lr would not reach the program",
        ),
        (
            "--sweep lr=1 --command 'bash -o pipefail -c true'",
            "--lr would not reach the program",
        ),
        ("--sweep lr=1 --command 'bash train.py -c config'", "--lr=1"),
        ("--sweep lr=1 -- --out=runs/{lr} x=a={lr}", "--out=runs/1 x=a=1 --lr=1"),
        (
            "--sweep lr=1 --command 'python train.py lr={lr}'",
            "--lr would not reach the program",
        ),
        ("--sweep lr=1 --entry deaf.sh", "--lr would not reach the program"),
        (
            "--sweep lr=1 --command 'bash deaf.sh'",
            "--lr would not reach the program",
        ),
        ("--sweep lr=1 --entry passes.sh", "--lr=1"),
        ("--sweep lr=1 -- --lr {LR}", "the sweep's name is lr"),
        ("--sweep lr=1 --sweep lr=2", "--sweep has lr twice"),
    ] {
        match swept(flags) {
            Ok(jobs) => assert_eq!(jobs.join("|"), expected, "{flags}"),
            Err(error) => assert!(error.to_string().starts_with(expected), "{flags}: {error}"),
        }
    }
    for mistake in ["lr=1,", "lr=1,1", "lr=1,2,batch=3,4", "layers=[1,2],[3,4]"] {
        assert!(
            Cli::try_parse_from(["train", "rerun", "a", "--sweep", mistake]).is_err(),
            "{mistake}"
        );
    }
    let too_many = String::from_iter((0..9).map(|name| format!(" --sweep a{name}=1,2")));
    assert!(swept(&too_many).unwrap_err().to_string().contains("512 combinations"));
}

#[test]
fn a_rerun_keeps_or_replaces_its_swept_values_and_leaves_the_sweep() {
    let folder = TempDir::new().unwrap();
    std::fs::write(folder.path().join("train.py"), "").unwrap();
    let first_of = |draft, flags| Sweep::new(draft, &parse(flags)).map(|mut sweep| sweep.drafts.remove(0).0);
    let rerun = |first: &'static str, flags: &'static str| {
        let mut draft = first_of(draft(&folder, Kind::TFJob, first)?, first)?;
        draft.adjust(&parse(flags))?;
        inherit(&mut draft, &parse(flags))?;
        assert!(draft.job["metadata"]["labels"][labels::SWEEP].is_null());
        if flags.contains("--sweep") {
            draft = first_of(draft, flags)?;
        }
        let main = &draft.job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0];
        anyhow::Ok(Vec::from_iter(items(&main["args"]).iter().filter_map(Value::as_str)).join(" "))
    };
    for (first, flags, expected) in [
        ("--sweep lr=1 -- a", "", Some("a --lr=1")),
        ("--sweep lr=1 -- a", "-- b", Some("b --lr=1")),
        ("--sweep lr=1 -- a", "-- --lr 2", Some("--lr 2")),
        ("--sweep lr=1 --sweep b=2", "--sweep lr=7", Some("--b=2 --lr=7")),
        ("--sweep lr=1 -- lr={lr}", "--sweep lr=7 -- lr={lr}", Some("lr=7")),
        ("--sweep lr=1 -- lr={lr}", "--sweep lr=7", None),
        ("--sweep lr=1 -- runs/{lr}", "--sweep lr=7", None),
        ("--sweep lr=1 -e LR={lr}", "--sweep lr=7 -- a", None),
    ] {
        assert_eq!(rerun(first, flags).ok().as_deref(), expected, "{first}, then {flags}");
    }
}
