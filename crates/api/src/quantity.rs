//! Kubernetes resource quantities, such as `500m` and `1.5Gi`, with exact sums.

use serde::{Serialize, Serializer};
use serde_json::Value;
use std::{fmt, ops, str::FromStr};

const NANOS: i128 = 1_000_000_000;
/// Kubernetes caps a quantity at the largest 64-bit integer.
const MAX_NANOS: i128 = i64::MAX as i128 * NANOS;
const BINARY_SUFFIXES: [&str; 6] = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const DECIMAL_SUFFIXES: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];

/// An amount of a resource, exact to a billionth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity {
    nanos: i128,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("is not a quantity; write a number with an optional suffix, such as 0.5, 500m, 2Gi or 4G")]
pub struct QuantityError;

impl Quantity {
    /// Reads a string or a number. As in Kubernetes, null is zero and spaces around a string are ignored.
    pub fn from_json(value: &Value) -> Result<Self, QuantityError> {
        match value {
            Value::Null => Ok(Self::default()),
            Value::String(text) => text.trim_matches(' ').parse(),
            Value::Number(number) => number.to_string().parse(),
            _ => Err(QuantityError),
        }
    }

    pub fn is_negative(self) -> bool {
        self.nanos < 0
    }

    /// The amount, rounded towards zero.
    pub fn whole_units(self) -> i64 {
        (self.nanos / NANOS) as i64
    }

    fn capped(nanos: i128) -> Self {
        Self {
            nanos: nanos.clamp(-MAX_NANOS, MAX_NANOS),
        }
    }
}

/// The powers of ten and of 1024 that a suffix stands for.
fn scale(suffix: &str) -> Result<(i64, usize), QuantityError> {
    if let Some(position) = BINARY_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((0, position + 1));
    }
    if let Some(position) = DECIMAL_SUFFIXES.iter().position(|known| *known == suffix) {
        return Ok((3 * position as i64 - 9, 0));
    }
    let exponent = suffix
        .strip_prefix(['e', 'E'])
        .and_then(|exponent| exponent.parse::<i32>().ok());
    Ok((exponent.ok_or(QuantityError)?.into(), 0))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

impl FromStr for Quantity {
    type Err = QuantityError;

    fn from_str(text: &str) -> Result<Self, QuantityError> {
        if text.is_empty() {
            return Err(QuantityError);
        }
        let (whole, rest) = split_digits(text.strip_prefix(['+', '-']).unwrap_or(text));
        let (fraction, suffix) = rest.strip_prefix('.').map_or(("", rest), split_digits);
        let (tens, kibis) = scale(suffix)?;

        // The text may have any length, so this works digit by digit, with the least significant digit first.
        let mut digits: Vec<u32> = whole
            .bytes()
            .chain(fraction.bytes())
            .rev()
            .map(|b| u32::from(b - b'0'))
            .collect();
        for _ in 0..kibis {
            digits.extend([0; 4]);
            let mut carry = 0;
            for digit in &mut digits {
                let product = *digit * 1024 + carry;
                (*digit, carry) = (product % 10, product / 10);
            }
        }
        let shift = tens + 9 - fraction.len() as i64;
        let (dropped, kept) = digits.split_at(usize::try_from(-shift).unwrap_or(0).min(digits.len()));
        let nanos = kept.iter().rev().fold(0i128, |sum, digit| {
            sum.saturating_mul(10).saturating_add((*digit).into())
        });
        let nanos = nanos.saturating_mul(10i128.pow(shift.clamp(0, 38) as u32));
        // Rounding away from zero keeps a tiny request from becoming zero.
        let nanos = nanos.saturating_add(dropped.iter().any(|digit| *digit != 0).into());
        Ok(Self::capped(if text.starts_with('-') { -nanos } else { nanos }))
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let binary = (1..)
            .zip(BINARY_SUFFIXES)
            .map(|(power, suffix)| (NANOS << (10 * power), suffix));
        let decimal = (0..)
            .zip(DECIMAL_SUFFIXES)
            .map(|(power, suffix)| (1000i128.pow(power), suffix));
        let exact = binary
            .chain(decimal)
            .filter(|(unit, _)| self.nanos != 0 && self.nanos % unit == 0);
        let (unit, suffix) = exact.max().unwrap_or((NANOS, ""));
        write!(f, "{}{suffix}", self.nanos / unit)
    }
}

impl Serialize for Quantity {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl ops::AddAssign for Quantity {
    fn add_assign(&mut self, other: Self) {
        *self = Self::capped(self.nanos + other.nanos);
    }
}

impl ops::Mul<u32> for Quantity {
    type Output = Self;

    fn mul(self, count: u32) -> Self {
        Self::capped(self.nanos * i128::from(count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_have_their_values() {
        for (text, canonical) in [
            ("0.5", "500m"),
            ("1.5Gi", "1536Mi"),
            ("1e3", "1k"),
            ("1E", "1E"),
            ("+.25", "250m"),
            ("-1", "-1"),
            ("0.0000000001", "1n"),
            ("000", "0"),
            ("1e-2000000000", "1n"),
            ("1e2000000000", "9223372036854775807"),
            ("0.000000000000000000000000000000000000000000001e45", "1"),
        ] {
            assert_eq!(text.parse::<Quantity>().unwrap().to_string(), canonical, "{text}");
        }
        for text in ["", "lots", "1GB", "1K", "1 Gi", "1e", "1.2.3", "--1", "1e1.5", "１"] {
            assert_eq!(text.parse::<Quantity>(), Err(QuantityError), "{text}");
        }
    }
}
