//! Checks the manual's references against their sources, so that neither can drift from the other.

use super::*;
use regex::Regex;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use tfjob_e2e::shell::ROOT;

type Names = BTreeSet<String>;

fn run(script: &str) -> String {
    Shell::from_environment().run(script)
}

fn reference(page: &str) -> String {
    run(&format!("cat docs/reference/{page}.md"))
}

fn captures(pattern: &str, text: &str) -> Names {
    let found = Regex::new(pattern).unwrap();
    found.captures_iter(text).map(|found| found[1].to_owned()).collect()
}

/// The text under the first heading that has this name, perhaps among others as in `run, rerun`.
fn section<'a>(page: &'a str, name: &str) -> &'a str {
    let has_name = |section: &&str| section.lines().next().unwrap().split(", ").any(|word| word == name);
    page.split("\n## ")
        .find(has_name)
        .unwrap_or_else(|| panic!("there is no section on {name}"))
}

/// For each name in the first column of a table, the second column.
fn rows(text: &str) -> BTreeMap<String, String> {
    let mut rows = BTreeMap::new();
    for line in text.lines().filter(|line| line.starts_with("| `")) {
        let cells = Vec::from_iter(line.split('|').map(str::trim));
        rows.extend(
            captures("`([^`]+)`", cells[1])
                .into_iter()
                .map(|name| (name, cells[2].to_owned())),
        );
    }
    rows
}

fn names(text: &str) -> Names {
    rows(text).into_keys().collect()
}

fn flags(mut names: Names) -> Names {
    names.retain(|name| name.starts_with('-') && !["-h", "--help"].contains(&name.as_str()));
    names
}

#[track_caller]
fn assert_same(what: &str, listed: &Names, real: &Names) {
    let (missing, extra) = (real - listed, listed - real);
    assert!(!real.is_empty() || listed.is_empty(), "{what} has no source");
    assert!(
        missing.is_empty() && extra.is_empty(),
        "the manual of {what} lacks {missing:?}, and has {extra:?} too many"
    );
}

#[test]
fn every_chart_value_is_listed_with_its_default() {
    let listed = rows(&reference("chart-values"));
    let mut real = Names::new();
    let mut values = vec![(String::new(), yaml(&run("cat charts/tfjob-operator/values.yaml")))];
    while let Some((path, value)) = values.pop() {
        match (listed.get(&path), value.as_object()) {
            (None, Some(inner)) if !inner.is_empty() => {
                let nested = |key| format!("{path}.{key}").trim_start_matches('.').to_owned();
                values.extend(inner.iter().map(|(key, value)| (nested(key), value.clone())));
                continue;
            }
            (Some(default), _) if default.starts_with('`') => {
                assert_eq!(yaml(default.trim_matches('`')), value, "{path}")
            }
            (Some(default), _) if default == "none" => {
                assert!([json!(""), json!([]), json!({})].contains(&value), "{path} is {value}")
            }
            _ => assert!(
                !value.is_boolean() && !value.is_number(),
                "{path} must be listed as `{value}`"
            ),
        }
        real.insert(path);
    }
    assert_same("the chart", &listed.into_keys().collect(), &real);
}

#[test]
fn every_flag_of_the_operator_is_listed_with_its_default() {
    let page = reference("tfjob-operator");
    let help = run(
        "for command in controller webhook wait await-name crds check render convert; do tfjob-operator $command -h; done",
    );
    let mut real = flags(captures(r"(?m)(?:^ +(?:-., )?|alias(?:es)?: )(--[a-z-]+)", &help));
    let mut listed = flags(names(&page));
    // Whether a flag has a short form is left to the help.
    real.retain(|flag| flag.starts_with("--"));
    listed.retain(|flag| flag.starts_with("--"));
    assert_same("tfjob-operator", &listed, &real);
    for (flag, default) in rows(&page).iter().filter(|(_, default)| default.starts_with('`')) {
        let pattern = format!(r"(?m)^ +{flag} [^\n]*\n?[^\n]*?\[default: ([^\]]+)\]");
        assert_eq!(captures(&pattern, &help), [default.replace('`', "")].into(), "{flag}");
    }
}

#[test]
fn every_command_and_flag_of_the_plugin_is_listed() {
    let page = reference("kubectl-train");
    let everywhere = flags(names(page.split("\n## ").next().unwrap()));
    let mut commands = captures(r"(?m)^  ([a-z-]+)  ", &run("kubectl train -h"));
    assert!(commands.remove("help"));
    let mut real = BTreeMap::<_, Names>::new();
    for command in commands {
        let help = run(&format!("kubectl train {command} -h"));
        let found = &captures(r"(?m)^  (-.),", &help) | &captures(r"(?m)^(?:  -., |      )(--[a-z-]+)", &help);
        real.entry(section(&page, &command)).or_default().extend(flags(found));
    }
    for (section, real) in real {
        assert_same(
            section.lines().next().unwrap(),
            &(&flags(names(section)) | &everywhere),
            &real,
        );
    }
}

#[test]
fn every_field_is_listed() {
    let page = reference("fields");
    let crds = String::from_iter(Kind::all().map(|kind| {
        let version = kind.api_version().replace("kubeflow.org/", ".").replace(".v1", "");
        run(&format!("tfjob-operator crds -o json --kind {kind}{version}"))
    }));
    let crds = Vec::from_iter(serde_json::Deserializer::from_str(&crds).into_iter::<Value>().flatten());
    let fields = |path: &[&str]| {
        let mut fields = Names::new();
        for crd in &crds {
            let mut schema = &crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"];
            for field in path {
                schema = &schema["properties"][field];
                schema = schema.get("additionalProperties").unwrap_or(schema);
            }
            fields.extend(
                schema["properties"]
                    .as_object()
                    .into_iter()
                    .flat_map(|fields| fields.keys().cloned()),
            );
        }
        fields
    };
    let of_mpi = names(section(&reference("mpijob"), "Fields"));
    assert_same("spec", &(&names(section(&page, "spec")) | &of_mpi), &fields(&["spec"]));
    assert_same(
        "a role",
        &names(section(&page, "A role")),
        &fields(&["spec", "tfReplicaSpecs"]),
    );
    assert_same("status", &names(section(&page, "status")), &fields(&["status"]));
    for policy in ["runPolicy", "elasticPolicy"] {
        assert_same(policy, &names(section(&page, policy)), &fields(&["spec", policy]));
    }
    assert_same(
        "schedulingPolicy",
        &names(section(&run("cat docs/concepts/gangs.md"), "schedulingPolicy")),
        &fields(&["spec", "runPolicy", "schedulingPolicy"]),
    );
}

#[test]
fn every_reason_and_alert_is_listed() {
    let page = reference("reasons");
    let listed = &names(section(&page, "Why a job waits")) | &names(section(&page, "Why a job ended"));
    let source = run("cat crates/api/src/status/reason.rs");
    assert_same("reasons", &listed, &captures("(?m)^ {8}([A-Z][A-Za-z]+),$", &source));
    let chart = run("helm template charts/tfjob-operator --set metrics.alertRules=true");
    let alerts = captures("alert: ([A-Za-z]+)", &chart);
    assert_same("alerts", &names(section(&reference("metrics"), "Alerts")), &alerts);
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &Path) -> Names {
    let headings = captures("(?m)^#+ (.+)$", &std::fs::read_to_string(page).unwrap());
    let anchor = |heading: String| {
        let kept = heading.replace(|letter: char| !letter.is_alphanumeric() && !" -_".contains(letter), "");
        kept.to_lowercase().replace(' ', "-")
    };
    headings.into_iter().map(anchor).collect()
}

#[test]
fn every_link_leads_somewhere_and_every_page_is_in_the_index() {
    let pages = run("find README.md CHANGELOG.md docs -name '*.md'");
    let pages = Vec::from_iter(
        pages
            .lines()
            .map(|page| Path::new(ROOT).join(page).canonicalize().unwrap()),
    );
    let mut broken = Vec::new();
    let mut indexed = Vec::<PathBuf>::new();
    for page in &pages {
        let links = captures(r"\]\(([^):]+)\)", &std::fs::read_to_string(page).unwrap());
        for link in links {
            let (file, anchor) = link.split_once('#').unwrap_or((&link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            if !target.exists() || !(anchor.is_empty() || anchors(&target).contains(anchor)) {
                broken.push(format!("{} links to {link}", page.display()));
            } else if page.ends_with("docs/README.md") {
                indexed.push(target.canonicalize().unwrap());
            }
        }
    }
    assert!(broken.is_empty(), "{broken:#?}");
    let unlisted = pages
        .iter()
        .filter(|page| !indexed.contains(page) && !page.ends_with("README.md"));
    assert_eq!(Vec::from_iter(unlisted), Vec::<&PathBuf>::new());
}
