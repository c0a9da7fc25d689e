//! Follows the manual's pages as a reader would. A page's `sh` blocks are run, and its `text` blocks must match what
//! the block before them printed. Blocks in any other language, such as `bash`, are only for reading.

use super::*;
use regex::Regex;
use tfjob_e2e::user::User;

/// The pages that CI follows. The README may quote only these.
const QUOTED: [&str; 2] = ["tasks/run-a-manifest", "tasks/find-a-hang"];

/// Each fenced block's language and body.
fn blocks(page: &str) -> Vec<(String, String)> {
    let text = SHELL.run(&format!("cat {page}"));
    let blocks = text
        .split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(|block| block.split_once('\n'));
    blocks.map(|(language, body)| (language.into(), body.into())).collect()
}

/// Leaves out what differs from run to run: times, measurements, random suffixes, and the widths of columns.
fn steady(text: &str) -> String {
    let varying = r"([0-9]+[hms])+|[0-9]+(\.[0-9]+|%| [kM]?B)|(step|epoch) [0-9]+|-outputs-[a-z0-9]{5}";
    let text = Regex::new(varying).unwrap().replace_all(text, "#");
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn follow<'a>(space: &'a Space, page: &str) -> User<'a> {
    let user = User::new(space);
    // A reader starts from a checkout. The test cluster cannot pull, as it would have to for the tag `latest`.
    SHELL.run(&format!(
        "mkdir '{0}/docs'; cp -r docs/examples '{0}/docs'",
        user.home.display()
    ));
    let images = "IMAGE=tfjob.test/pytorch:1 MPI_IMAGE=tfjob.test/openmpi5:1";
    let (mut printed, mut compared) = (String::new(), 0);
    for (language, body) in blocks(&format!("docs/{page}.md")) {
        if language == "text" {
            compared += 1;
            for part in body.lines().flat_map(|line| line.split("...")) {
                assert!(
                    steady(&printed).contains(&steady(part)),
                    "{part:?} is not in:\n{printed}"
                );
            }
        } else if language == "sh" && !body.starts_with("IMAGE=") {
            let (code, out, errors) = user.try_run(&format!("{images}\n{body}"));
            printed = out + &errors;
            assert_eq!(code, i32::from(body.contains("# fails")), "{body}\n{printed}");
        }
    }
    assert!(compared > 0, "{page} shows no output");
    user
}

#[test]
fn the_tutorial_trains_a_model() {
    let (_turn, space) = training("tutorial");
    let user = follow(&space, "tutorial");
    let load = "import torch; print(round(torch.load('model/prices.pt')['bias'].item()))";
    let python = Shell::cache().join("env/pytorch/bin/python");
    assert_eq!(user.run(&format!("{} -c \"{load}\"", python.display())), "100\n");
    space.await_names("persistentvolumeclaims", "");
}

#[test]
fn what_the_readme_shows_is_what_the_commands_print() {
    let mut shown = String::new();
    for page in QUOTED {
        let (_turn, space) = training(&page.replace('/', "-"));
        follow(&space, page);
        shown.extend(
            blocks(&format!("docs/{page}.md"))
                .into_iter()
                .map(|(_, body)| body + "\n"),
        );
    }
    let sessions = Vec::from_iter(
        blocks("README.md")
            .into_iter()
            .filter(|(language, _)| language == "console"),
    );
    assert!(!sessions.is_empty());
    for line in sessions.iter().flat_map(|(_, body)| body.lines()) {
        let line = line.trim_start_matches("$ ").split("  # ").next().unwrap();
        assert!(
            steady(&shown).contains(&steady(line)),
            "{line:?} is on none of {QUOTED:?}"
        );
    }
}

#[test]
#[ignore = "slow: run by `make test-all`"]
fn the_other_tasks_do_what_they_say() {
    for task in [
        "run-a-project",
        "get-your-model",
        "save-checkpoints",
        "find-a-failure",
        "run-mpi",
    ] {
        let (_turn, space) = training(task);
        follow(&space, &format!("tasks/{task}"));
    }
}
