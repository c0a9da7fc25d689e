//! What an unquoted word means. kubectl reads YAML 1.1, in which `no` is false and `0644` is octal.

use serde_json::Value;

pub fn resolve(word: &str) -> Value {
    match word {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => true.into(),
        "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off" | "OFF" => false.into(),
        _ if word.starts_with(|c: char| c.is_ascii_digit() || "+-.".contains(c)) => {
            let digits = word.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).unwrap_or_else(|| word.into())
        }
        _ => word.into(),
    }
}

/// The text that a `!!binary` value stands for.
pub fn decode(base64: &str) -> Value {
    let bytes = serde_json::from_value::<k8s_openapi::ByteString>(String::from_iter(base64.split_whitespace()).into());
    bytes.map_or_else(|_| base64.into(), |bytes| String::from_utf8_lossy(&bytes.0).into())
}

fn integer(word: &str) -> Option<Value> {
    let unsigned = word.strip_prefix(['+', '-']).unwrap_or(word).to_ascii_lowercase();
    let prefixed = |(prefix, radix)| Some((unsigned.strip_prefix(prefix).filter(|rest| !rest.is_empty())?, radix));
    let (digits, radix) =
        [("0x", 16), ("0b", 2), ("0o", 8), ("0", 8)].into_iter().find_map(prefixed).unwrap_or((&unsigned, 10));
    let size = u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?;
    if word.starts_with('-') { 0i64.checked_sub_unsigned(size).map(Value::from) } else { Some(size.into()) }
}

fn float(word: &str) -> Option<Value> {
    let number = word.parse::<f64>().ok().filter(|number| number.is_finite())?;
    // On its way through JSON, `2.0` becomes a whole number.
    Some(if number.fract() == 0. && number.abs() < 1e18 { (number as i64).into() } else { number.into() })
}
