//! Prints completions as kubectl expects them from a plugin: the candidates, then a line that says how to treat them.

use crate::cli::{Cli, Connection, JobScope};
use crate::cluster::Cluster;
use crate::{list, screen};
use clap::CommandFactory;

const OR_FILES: &str = ":0";
const NO_FILES: &str = ":4";

/// The last word is the one being typed.
pub async fn run(words: &[String]) -> anyhow::Result<()> {
    let (typed, earlier) = words
        .split_last()
        .map_or(("", words), |(last, earlier)| (last, earlier));
    let mut cli = Cli::command();
    cli.build();
    let command = earlier.iter().find_map(|word| cli.find_subcommand(word));
    let takes_files = command.is_some_and(|command| command.get_name() == "run");
    let candidates = match command {
        _ if typed.starts_with('-') => Vec::from_iter(
            command
                .unwrap_or(&cli)
                .get_arguments()
                .filter_map(|flag| Some(format!("--{}", flag.get_long()?))),
        ),
        None => Vec::from_iter(
            cli.get_subcommands()
                .filter(|command| !command.is_hide_set())
                .map(|command| command.get_name().to_owned()),
        ),
        Some(_) if takes_files => Vec::new(),
        // Errors are ignored, because they would be printed in the middle of the line being typed.
        Some(_) => job_names(earlier).await.unwrap_or_default(),
    };
    for candidate in candidates.iter().filter(|candidate| candidate.starts_with(typed)) {
        screen::print(candidate)?;
    }
    Ok(screen::print(if takes_files { OR_FILES } else { NO_FILES })?)
}

async fn job_names(words: &[String]) -> anyhow::Result<Vec<String>> {
    let parts = Vec::from_iter(words.iter().flat_map(|word| word.splitn(2, '=')));
    let value = |flag| {
        parts
            .windows(2)
            .find(|pair| pair[0] == flag)
            .map(|pair| pair[1].to_owned())
    };
    let connection = Connection {
        namespace: value("-n").or(value("--namespace")),
        context: value("--context"),
        kubeconfig: value("--kubeconfig").map(Into::into),
    };
    let cluster = Cluster::connect(&connection).await?;
    list::fetch(&cluster, &JobScope::default(), |kind, text| {
        Ok(list::summary(kind, text)?.name)
    })
    .await
}
