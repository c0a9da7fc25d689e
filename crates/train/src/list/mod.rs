//! `kubectl train list`.

mod abridged;

use crate::cli::{Jobs, List};
use crate::cluster::{Cluster, FORBIDDEN, code, plain};
use crate::job::{self, StoredJob};
use crate::resource_claims::{self, Claims, Sources};
use crate::screen;
use futures::future::join_all;
use kube::api::{DynamicObject, ListParams};
use kube::core::{ListMeta, Request};
use serde::Deserialize;
use serde_json::{Value, json, value::RawValue};
use tfjob_api::{Kind, text};

const PAGE: u32 = 500;
const TITLES: &str = "NAMESPACE NAME KIND STATE READY GPUS PROGRESS LEFT RESTARTS AGE REASON";
const GPUS_COLUMN: usize = 5;

/// All that is kept of a job for the table. Thousands of whole jobs would take hundreds of megabytes.
struct Row {
    cells: Vec<String>,
    gpus: Option<i64>,
    claimed: Sources,
}

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

pub async fn run(cluster: &Cluster, flags: List) -> anyhow::Result<()> {
    if let Some(format) = flags.output {
        let items = fetch(cluster, &flags, |job| job.object).await?;
        let mut list = json!({"apiVersion": "v1", "kind": "List"});
        list["items"] = items.into();
        return screen::objects(&[list], format);
    }
    let rows = fetch_as(cluster, &flags, abridged::read, |job| row(&job)).await?;
    if rows.is_empty() {
        screen::eprint(&format!("There are no jobs in {}.", scope(cluster, &flags)));
        return Ok(());
    }
    let claims = Claims::read(cluster, rows.iter().map(|row| &row.claimed)).await;
    let with_gpus = |mut row: Row| {
        if let Some((own, claimed)) = row.gpus.zip(claims.gpus_of(&row.claimed)) {
            row.cells[GPUS_COLUMN] = own.saturating_add(claimed).to_string();
        }
        row.cells
    };
    let titles = Vec::from_iter(TITLES.split(' ').map(String::from));
    let rows = [titles].into_iter().chain(rows.into_iter().map(with_gpus));
    Ok(screen::table(
        rows.map(|mut row| row.split_off(usize::from(!flags.all_namespaces))),
    )?)
}

/// The jobs that the user has named, or chosen by their labels.
pub async fn chosen(cluster: &Cluster, jobs: &Jobs) -> anyhow::Result<Vec<StoredJob>> {
    let Some(selector) = &jobs.selector else {
        let mut found = Vec::new();
        for name in &jobs.names {
            found.push(cluster.find(name).await?);
        }
        return Ok(found);
    };
    let found = labelled(cluster, selector).await?;
    anyhow::ensure!(
        !found.is_empty(),
        "no job in namespace {} has the labels {selector}",
        cluster.namespace
    );
    Ok(found)
}

pub async fn labelled(cluster: &Cluster, selector: &str) -> anyhow::Result<Vec<StoredJob>> {
    let flags = List {
        selector: Some(selector.into()),
        ..List::default()
    };
    fetch(cluster, &flags, |job| job).await
}

fn scope(cluster: &Cluster, flags: &List) -> String {
    if flags.all_namespaces {
        "all namespaces".into()
    } else {
        format!("namespace {}", cluster.namespace)
    }
}

/// Lists the jobs, by namespace and then oldest first, so that the newest is printed next to the prompt.
/// Only what `keep` returns of each job is held in memory.
pub async fn fetch<T>(cluster: &Cluster, flags: &List, keep: impl Fn(StoredJob) -> T) -> anyhow::Result<Vec<T>> {
    fetch_as(cluster, flags, |_, _| None, keep).await
}

/// A quicker way to read a job's JSON, which may decline.
type Shortcut = fn(Kind, &str) -> Option<Value>;

async fn fetch_as<T>(
    cluster: &Cluster,
    flags: &List,
    shortcut: Shortcut,
    keep: impl Fn(StoredJob) -> T,
) -> anyhow::Result<Vec<T>> {
    let with_order = |job: StoredJob| {
        let created = job.object["metadata"]["creationTimestamp"].as_str().unwrap_or_default();
        ([job.namespace(), created, job.name()].map(String::from), keep(job))
    };
    let answers = join_all(
        cluster
            .kinds
            .iter()
            .map(|kind| of_kind(cluster, *kind, flags, shortcut, &with_order)),
    )
    .await;
    let mut jobs = Vec::new();
    let mut forbidden = Vec::new();
    for (kind, answer) in cluster.kinds.iter().zip(answers) {
        match answer {
            Ok(found) => jobs.extend(found),
            Err(error) if code(&error) == Some(FORBIDDEN) => forbidden.push(kind),
            Err(error) => return Err(plain(error)),
        }
    }
    anyhow::ensure!(
        forbidden.len() < cluster.kinds.len(),
        "you have no permission to list jobs in {}",
        scope(cluster, flags)
    );
    for kind in forbidden {
        screen::eprint(&format!("warning: you have no permission to list {kind}s"));
    }
    jobs.sort_by(|(one, _), (other, _)| one.cmp(other));
    Ok(jobs.into_iter().map(|(_, job)| job).collect())
}

async fn of_kind<T>(
    cluster: &Cluster,
    kind: Kind,
    flags: &List,
    shortcut: Shortcut,
    keep: impl Fn(StoredJob) -> T,
) -> kube::Result<Vec<T>> {
    let namespace = Some(cluster.namespace.as_str()).filter(|_| !flags.all_namespaces);
    let collection = Request::new(<DynamicObject as kube::Resource>::url_path(&kind.resource(), namespace));
    let request_page = |continue_token| {
        let params = ListParams {
            label_selector: flags.selector.clone(),
            continue_token,
            ..ListParams::default().limit(PAGE)
        };
        let (client, request) = (cluster.client.clone(), collection.list(&params));
        tokio::spawn(async move { client.request_text(request.map_err(kube::Error::BuildRequest)?).await })
    };
    let mut jobs = Vec::new();
    let mut next = Some(request_page(None));
    while let Some(answer) = next {
        let text = answer.await.map_err(|error| kube::Error::Service(error.into()))??;
        let page: Page = serde_json::from_str(&text).map_err(kube::Error::SerdeError)?;
        // The API server prepares the next page while this one is read.
        next = page
            .metadata
            .continue_
            .filter(|token| !token.is_empty())
            .map(|token| request_page(Some(token)));
        for item in page.items {
            let object = shortcut(kind, item.get()).map_or_else(|| serde_json::from_str(item.get()), Ok);
            let object = object.map_err(kube::Error::SerdeError)?;
            jobs.push(keep(StoredJob::new(kind, object)));
            tokio::task::yield_now().await;
        }
    }
    Ok(jobs)
}

fn row(job: &StoredJob) -> Row {
    let status = &job.status;
    let or_dash = |cell: Option<String>| cell.unwrap_or_else(|| "-".into());
    let cells = vec![
        job.namespace().into(),
        job.name().into(),
        job.kind.to_string(),
        job.state().into(),
        or_dash(status.ready.clone()),
        or_dash(None),
        or_dash(status.progress.clone()),
        or_dash(status.time_left.clone()),
        status.restarts.unwrap_or(0).to_string(),
        text::duration(job.age_seconds()),
        status.reason.clone().map(String::from).unwrap_or_default(),
    ];
    let spec = job.spec().ok();
    Row {
        cells,
        gpus: spec.as_ref().map(job::gpus),
        claimed: spec.as_ref().map(resource_claims::sources).unwrap_or_default(),
    }
}
