//! Reads a collection a page at a time, and hands each object over as text.

use kube::api::ListParams;
use kube::core::{ListMeta, Request};
use serde::Deserialize;
use serde_json::value::RawValue;

const PAGE: u32 = 500;

#[derive(Deserialize)]
struct Page<'a> {
    metadata: ListMeta,
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
}

/// Returns the list's resource version, from which a watch can go on.
pub async fn read(
    client: &kube::Client,
    collection: &Request,
    selector: Option<&str>,
    mut take: impl FnMut(&str) -> serde_json::Result<()>,
) -> kube::Result<String> {
    let request_page = |continue_token| {
        let params = ListParams {
            label_selector: selector.map(Into::into),
            continue_token,
            ..ListParams::default().limit(PAGE)
        };
        let (client, request) = (client.clone(), collection.list(&params));
        tokio::spawn(async move { client.request_text(request.map_err(kube::Error::BuildRequest)?).await })
    };
    let mut version = String::new();
    let mut next = Some(request_page(None));
    while let Some(answer) = next {
        let text = answer.await.map_err(|error| kube::Error::Service(error.into()))??;
        let page: Page = serde_json::from_str(&text).map_err(kube::Error::SerdeError)?;
        version = page.metadata.resource_version.unwrap_or_default();
        // The API server prepares the next page while this one is read.
        let token = page.metadata.continue_.filter(|token| !token.is_empty());
        next = token.map(|token| request_page(Some(token)));
        for item in page.items {
            take(item.get()).map_err(kube::Error::SerdeError)?;
            tokio::task::yield_now().await;
        }
    }
    Ok(version)
}
