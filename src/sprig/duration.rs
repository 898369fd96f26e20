//! Go's durations, in nanoseconds.

use super::Plain;

pub const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Reads `-1h30m` or `1.5s`.
pub fn parse(text: &str) -> Option<i64> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let (mut rest, mut total) = (text.strip_prefix(['+', '-']).unwrap_or(text), 0i64);
    if matches!(rest, "" | "0") {
        return rest.parse().ok();
    }
    while !rest.is_empty() {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "µs" | "μs" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        let number: f64 = number.parse().ok()?;
        let fraction = (number.fract() * unit as f64).round() as i64;
        total = total.checked_add((number as i64).checked_mul(unit)?)?.checked_add(fraction)?;
        rest = tail;
    }
    Some(if text.starts_with('-') { -total } else { total })
}

pub fn format(nanoseconds: i64) -> String {
    let size = i128::from(nanoseconds).abs();
    let [second, minute, hour] = [SECOND, MINUTE, HOUR].map(i128::from);
    let decimal = |size: i128, unit: i128| size as f64 / unit as f64;
    let text = match size {
        0 => "0s".into(),
        ..1_000 => format!("{size}ns"),
        1_000..1_000_000 => format!("{}µs", decimal(size, 1_000)),
        _ if size < second => format!("{}ms", decimal(size, 1_000_000)),
        _ if size < minute => format!("{}s", decimal(size, second)),
        _ if size < hour => format!("{}m{}s", size / minute, decimal(size % minute, second)),
        _ => format!("{}h{}m{}s", size / hour, size % hour / minute, decimal(size % minute, second)),
    };
    if nanoseconds < 0 { format!("-{text}") } else { text }
}

/// Only the largest unit that the duration exceeds, as `durationRound` gives it.
pub fn round(nanoseconds: i64) -> String {
    let size = nanoseconds.saturating_abs();
    [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")]
        .iter()
        .find(|(unit, _)| size > *unit)
        .map_or("0s".into(), |(unit, name)| format!("{}{name}", size / unit))
}

pub fn member(nanoseconds: i64, name: &str) -> Option<Plain> {
    Some(match name {
        "Hours" => Plain::Float(nanoseconds as f64 / HOUR as f64),
        "Minutes" => Plain::Float(nanoseconds as f64 / MINUTE as f64),
        "Seconds" => Plain::Float(nanoseconds as f64 / SECOND as f64),
        "Milliseconds" => Plain::Int64(nanoseconds / 1_000_000),
        "Microseconds" => Plain::Int64(nanoseconds / 1_000),
        "Nanoseconds" => Plain::Int64(nanoseconds),
        _ => return None,
    })
}
