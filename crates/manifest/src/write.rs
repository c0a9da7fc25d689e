//! Writes YAML that kubectl reads back the same.

use serde_json::Value;

pub fn to_yaml(object: &Value) -> Result<String, serde_saphyr::ser::Error> {
    let mut options = serde_saphyr::SerializerOptions::default();
    // Long lines are not folded, because a folded command or TF_CONFIG cannot be searched for or copied.
    options.min_fold_chars = usize::MAX;
    options.folded_wrap_chars = usize::MAX;
    // kubectl's parser refuses a block of text that starts with a tab.
    options.prefer_block_scalars = !object.to_string().replace("\\n", "").contains("\"\\t");
    serde_saphyr::to_string_with_options(object, options)
}
