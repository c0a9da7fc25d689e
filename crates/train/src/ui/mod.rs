//! `kubectl train ui` serves the page in `web/`, and the data that it shows. It only reads, with the user's own rights.

mod access;
mod assets;
mod browser;
mod compare;
mod job;
mod jobs;
mod log;
mod mirror;
mod problem;

use crate::cli::{Connection, Ui};
use crate::cluster::Cluster;
use crate::facts::{replicas::PodFacts, summary::Summary};
use crate::{screen, signals};
use access::Token;
use anyhow::{Context, bail};
use axum::extract::State;
use axum::{Json, Router, middleware, routing::get};
use mirror::Mirrors;
use serde_json::{Value, json};
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::sync::Arc;
use tokio::net::TcpListener;

struct App {
    cluster: Cluster,
    /// The flags that give a command the same cluster.
    cluster_flags: String,
    begins_with_all_namespaces: bool,
    jobs: Mirrors<Summary>,
    pods: Mirrors<PodFacts>,
}

type Shared = State<Arc<App>>;

pub async fn run(cluster: Cluster, connection: &Connection, flags: Ui) -> anyhow::Result<()> {
    let port = flags.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {port}"))?;
    // `localhost` may mean either address, so another user must not be able to listen on the other one.
    let port = listener.local_addr()?.port();
    let ipv6_listener = match TcpListener::bind((Ipv6Addr::LOCALHOST, port)).await {
        Err(error) if error.kind() == ErrorKind::AddrInUse => bail!("cannot listen on port {port}: {error}"),
        bound => bound.ok(),
    };
    let token = Token::new()?;
    let address = format!("http://{}/#token={token}", listener.local_addr()?);
    let app = Arc::new(App {
        jobs: Mirrors::new(&cluster),
        pods: Mirrors::new(&cluster),
        cluster,
        cluster_flags: crate::hints::quoted(connection.arguments()),
        begins_with_all_namespaces: flags.all_namespaces,
    });
    let data = Router::new()
        .route("/session", get(session))
        .route("/jobs", get(jobs::table))
        .route("/cluster", get(jobs::cluster))
        .route("/compare", get(compare::compare))
        .route("/job", get(job::overview))
        .route("/job/replicas", get(job::replicas))
        .route("/job/curves", get(job::curves))
        .route("/job/log", get(log::follow))
        .route("/job/kept-log", get(job::kept_log))
        .route("/job/stacks", get(job::stacks))
        .route("/job/manifest", get(job::manifest))
        .layer(middleware::from_fn(problem::give_up_in_time))
        .layer(middleware::from_fn_with_state(token, access::require_token))
        .with_state(app);
    let routes = assets::routes()
        .nest("/api", data)
        .layer(middleware::from_fn(access::guard));

    if let Some(listener) = ipv6_listener {
        tokio::spawn(axum::serve(listener, routes.clone()).into_future());
    }
    signals::catch();
    screen::print(&address)?;
    screen::eprint("Whoever has that address can read the page, until you stop this with Ctrl-C.");
    let _redirect = (!flags.no_browser).then(|| browser::open(&address));
    tokio::select! {
        served = axum::serve(listener, routes) => Ok(served?),
        _ = signals::caught() => Ok(()),
    }
}

async fn session(State(app): Shared) -> Json<Value> {
    Json(json!({"namespace": app.cluster.namespace, "allNamespaces": app.begins_with_all_namespaces}))
}
