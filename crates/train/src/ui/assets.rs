//! The page's files, which are built into the plugin.

use axum::{Router, routing::get};
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};

const SCRIPT: &str = "text/javascript; charset=utf-8";
const PLOTLY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/plotly.js.gz"));

macro_rules! file {
    ($name:literal, $content_type:expr) => {
        (
            concat!("/", $name),
            $content_type,
            include_str!(concat!("../../web/", $name)),
        )
    };
}

const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../web/index.html")),
    file!("icon.svg", "image/svg+xml"),
    file!("style.css", "text/css; charset=utf-8"),
    file!("main.js", SCRIPT),
    file!("address.js", SCRIPT),
    file!("api.js", SCRIPT),
    file!("chart.js", SCRIPT),
    file!("dom.js", SCRIPT),
    file!("log.js", SCRIPT),
    file!("widgets.js", SCRIPT),
    file!("views/cluster.js", SCRIPT),
    file!("views/compare.js", SCRIPT),
    file!("views/evidence.js", SCRIPT),
    file!("views/job.js", SCRIPT),
    file!("views/jobs.js", SCRIPT),
    file!("views/overview.js", SCRIPT),
];

pub fn routes() -> Router {
    let plotly = async || ([(CONTENT_TYPE, SCRIPT), (CONTENT_ENCODING, "gzip")], PLOTLY);
    let mut routes = Router::new().route("/plotly.js", get(plotly));
    for &(path, content_type, text) in FILES {
        routes = routes.route(path, get(async move || ([(CONTENT_TYPE, content_type)], text)));
    }
    routes
}
