//! Takes the chart library out of Plotly's own crate, so that the page needs neither Node nor the network.

use flate2::{Compression, write::GzEncoder};
use std::{env, error::Error, fs::File, io::Write, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    // The crate gives two script elements. The second is MathJax, which the page does not use.
    let scripts = plotly::Plot::offline_js_sources();
    let first = scripts
        .split_once('>')
        .and_then(|(_, rest)| rest.split_once("</script>"));
    let (library, _) = first.ok_or("the plotly crate has changed how it gives its script")?;
    let file = File::create(Path::new(&env::var("OUT_DIR")?).join("plotly.js.gz"))?;
    let mut compressed = GzEncoder::new(file, Compression::fast());
    compressed.write_all(library.as_bytes())?;
    compressed.finish()?;
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
