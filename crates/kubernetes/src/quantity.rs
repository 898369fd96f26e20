//! Kubernetes' quantities, such as `250m` and `1.5Gi`.

use values_why_base::yaml::Node;

use crate::schema::number;

const DECIMAL: [(&str, i32); 10] =
    [("n", -9), ("u", -6), ("m", -3), ("", 0), ("k", 3), ("M", 6), ("G", 9), ("T", 12), ("P", 15), ("E", 18)];
const BINARY: [(&str, i32); 6] = [("Ki", 10), ("Mi", 20), ("Gi", 30), ("Ti", 40), ("Pi", 50), ("Ei", 60)];

/// The amount that a number or a text stands for.
pub(super) fn amount(node: &Node) -> Option<f64> {
    node.as_str().map_or_else(|| number(node), parse)
}

pub(super) fn parse(text: &str) -> Option<f64> {
    let (digits, unit) = split(text);
    let power = |units: &[(&str, i32)]| units.iter().find(|(name, _)| *name == unit).map(|(_, power)| *power);
    let exponent = power(&DECIMAL).or_else(|| unit.strip_prefix(['e', 'E'])?.parse().ok());
    let scale = exponent.map(|power| 10f64.powi(power)).or_else(|| power(&BINARY).map(|power| 2f64.powi(power)))?;
    // Kubernetes reads a unit with no digits as zero.
    let count = if digits.is_empty() && !unit.is_empty() { 0.0 } else { digits.parse().ok()? };
    Some(count * scale)
}

/// What to write in place of a text that is no quantity.
pub(super) fn advice(text: &str) -> String {
    match meant_unit(text) {
        Some(unit) if unit == split(text).1.trim_start() => {
            "write the unit straight after the number, with no space".to_owned()
        }
        Some(unit) => format!("write the unit as {unit}, straight after the number"),
        None => "write a number with an optional unit, such as 250m, 2 or 512Mi".to_owned(),
    }
}

/// The quantity that a text such as `20GB` or `1 Gi` is meant for. Of `512m`, it is that for an amount of bytes.
pub fn respelled_quantity(text: &str) -> Option<String> {
    let (digits, unit) = split(text);
    let unit = if unit == "m" { "Mi" } else { meant_unit(text)? };
    Some(format!("{digits}{unit}")).filter(|new| !digits.is_empty() && new != text)
}

fn meant_unit(text: &str) -> Option<&'static str> {
    let unit = split(text).1.trim_start();
    let loose = unit.to_ascii_lowercase();
    let letter = loose.trim_end_matches('b').trim_end_matches('i');
    let exact = DECIMAL.iter().chain(&BINARY).find(|(name, _)| !name.is_empty() && *name == unit);
    exact.or_else(|| BINARY.iter().find(|(name, _)| name[..1].eq_ignore_ascii_case(letter))).map(|(name, _)| *name)
}

/// Whether an amount of bytes is like `512m`: thousandths of a byte, where `512Mi` was surely meant.
pub(super) fn is_fraction_of_byte(node: &Node) -> bool {
    const SMALLEST_MEANT: f64 = 1000.0;
    node.as_str().is_some_and(|text| split(text).1 == "m")
        && amount(node).is_some_and(|bytes| bytes > 0.0 && bytes < SMALLEST_MEANT)
}

fn split(text: &str) -> (&str, &str) {
    let text = text.trim();
    let unit = text.trim_start_matches(['+', '-']).trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    text.split_at(text.len() - unit.len())
}
