//! Helpers for the lists and maps in the JSON of templates and pods.

use serde_json::{Value, json};

/// The items of a list. Any other value counts as an empty list.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// The items of the list in a field of `owner`, to change them. A missing field is not created.
pub fn items_mut<'a>(owner: &'a mut Value, list: &str) -> impl Iterator<Item = &'a mut Value> + use<'a> {
    owner.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten()
}

/// The entries of a map. Any other value counts as an empty map.
pub fn entries(map: &Value) -> impl Iterator<Item = (&String, &Value)> + Clone {
    map.as_object().into_iter().flatten()
}

/// Appends to a list in `owner`, and creates what is missing. If `owner` is of the wrong type, it is left for the API
/// server to refuse.
pub fn append(owner: &mut Value, list: &str, item: Value) {
    if owner.is_object() || owner.is_null() {
        match &mut owner[list] {
            Value::Array(items) => items.push(item),
            unset => *unset = json!([item]),
        }
    }
}

/// Appends an item unless the list already has an equal one.
pub fn append_once(owner: &mut Value, list: &str, item: Value) {
    if !items(&owner[list]).contains(&item) {
        append(owner, list, item);
    }
}

/// Appends an item unless the list already has one with the same value in the field `key`.
pub fn append_by_key(owner: &mut Value, list: &str, key: &str, item: Value) {
    if items(&owner[list]).iter().all(|existing| existing[key] != item[key]) {
        append(owner, list, item);
    }
}
