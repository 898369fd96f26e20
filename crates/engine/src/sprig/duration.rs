//! Go's durations, in nanoseconds.

use super::arguments::typed;
use super::{Call, Object, Plain};

pub(super) const SECOND: i64 = 1_000_000_000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

/// Helm's own duration functions. All but `mustToDuration` treat an invalid duration as zero.
pub(super) fn find(name: &str) -> Option<Call> {
    fn or_zero(value: &Plain) -> i64 {
        from_value(value).unwrap_or(0)
    }
    Some(match name {
        "mustToDuration" => typed!(|value: &Plain| Object::Duration(from_value(value).ok_or("invalid duration")?)),
        "durationNanoseconds" => typed!(|value: &Plain| Plain::Int64(or_zero(value))),
        "durationMicroseconds" => typed!(|value: &Plain| Plain::Int64(or_zero(value) / 1_000)),
        "durationMilliseconds" => typed!(|value: &Plain| Plain::Int64(or_zero(value) / 1_000_000)),
        "durationSeconds" => typed!(|value: &Plain| Plain::Float(in_units(or_zero(value), SECOND))),
        "durationMinutes" => typed!(|value: &Plain| Plain::Float(in_units(or_zero(value), MINUTE))),
        "durationHours" => typed!(|value: &Plain| Plain::Float(in_units(or_zero(value), HOUR))),
        "durationDays" => typed!(|value: &Plain| Plain::Float(in_units(or_zero(value), HOUR) / 24.0)),
        "durationWeeks" => typed!(|value: &Plain| Plain::Float(in_units(or_zero(value), HOUR) / 24.0 / 7.0)),
        "durationRoundTo" => {
            typed!(|value: &Plain, step: &Plain| Object::Duration(round_to(or_zero(value), or_zero(step))))
        }
        "durationTruncateTo" => {
            typed!(|value: &Plain, step: &Plain| Object::Duration(truncate_to(or_zero(value), or_zero(step))))
        }
        _ => return None,
    })
}

/// A number, or a text with no unit, counts seconds.
fn from_value(value: &Plain) -> Option<i64> {
    match value {
        Plain::Str(text) => parse(text.trim()).or_else(|| from_seconds(text.trim().parse().ok()?)),
        Plain::Int(seconds) | Plain::Int64(seconds) => seconds.checked_mul(SECOND),
        Plain::Float(seconds) => from_seconds(*seconds),
        Plain::Object(object) => match **object {
            Object::Duration(nanoseconds) => Some(nanoseconds),
            _ => object.integer()?.checked_mul(SECOND),
        },
        _ => None,
    }
}

fn from_seconds(seconds: f64) -> Option<i64> {
    let nanoseconds = seconds * SECOND as f64;
    if nanoseconds.abs() <= i64::MAX as f64 { Some(nanoseconds as i64) } else { None }
}

/// Converts the whole units and the remainder separately, as Go does, since that decides the last digit.
fn in_units(nanoseconds: i64, unit: i64) -> f64 {
    (nanoseconds / unit) as f64 + (nanoseconds % unit) as f64 / unit as f64
}

fn truncate_to(nanoseconds: i64, step: i64) -> i64 {
    if step <= 0 { nanoseconds } else { nanoseconds - nanoseconds % step }
}

/// Half a step rounds away from zero.
fn round_to(nanoseconds: i64, step: i64) -> i64 {
    let truncated = truncate_to(nanoseconds, step);
    let rest = (nanoseconds - truncated).abs();
    if step <= 0 || rest < step - rest { truncated } else { truncated.saturating_add(step * nanoseconds.signum()) }
}

/// Reads `-1h30m` or `1.5s`.
pub(super) fn parse(text: &str) -> Option<i64> {
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    let mut total = 0i64;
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

pub(super) fn format(nanoseconds: i64) -> String {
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
pub(super) fn round(nanoseconds: i64) -> String {
    let size = nanoseconds.saturating_abs();
    [(365 * DAY, "y"), (30 * DAY, "mo"), (DAY, "d"), (HOUR, "h"), (MINUTE, "m"), (SECOND, "s")]
        .iter()
        .find(|(unit, _)| size > *unit)
        .map_or("0s".into(), |(unit, name)| format!("{}{name}", size / unit))
}

pub(super) fn member(nanoseconds: i64, name: &str) -> Option<Plain> {
    Some(match name {
        "Hours" => Plain::Float(in_units(nanoseconds, HOUR)),
        "Minutes" => Plain::Float(in_units(nanoseconds, MINUTE)),
        "Seconds" => Plain::Float(in_units(nanoseconds, SECOND)),
        "Milliseconds" => Plain::Int64(nanoseconds / 1_000_000),
        "Microseconds" => Plain::Int64(nanoseconds / 1_000),
        "Nanoseconds" => Plain::Int64(nanoseconds),
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn call(name: &str, args: &[Plain]) -> String {
        find(name).unwrap()(args).map_or("fails".to_owned(), |result| format!("{result} {}", result.type_name()))
    }

    #[test]
    fn helms_functions_take_text_numbers_and_durations() {
        let rows: [(&str, Plain, &str); 16] = [
            ("mustToDuration", " 1h30m ".into(), "1h30m0s time.Duration"),
            ("mustToDuration", "2.5".into(), "2.5s time.Duration"),
            ("mustToDuration", Plain::Int(-90), "-1m30s time.Duration"),
            ("mustToDuration", "1d".into(), "fails"),
            ("mustToDuration", "NaN".into(), "fails"),
            ("mustToDuration", Plain::Nil, "fails"),
            ("mustToDuration", Plain::Int64(9_223_372_037), "fails"),
            ("durationSeconds", "1m30s".into(), "90 float64"),
            ("durationSeconds", Plain::Bool(true), "0 float64"),
            ("durationMilliseconds", Plain::Float(1.5), "1500 int64"),
            ("durationMicroseconds", "2ms".into(), "2000 int64"),
            ("durationNanoseconds", Object::Duration(7).into(), "7 int64"),
            ("durationMinutes", Plain::Int(90), "1.5 float64"),
            ("durationHours", "90m".into(), "1.5 float64"),
            ("durationDays", "36h".into(), "1.5 float64"),
            ("durationWeeks", "336h".into(), "2 float64"),
        ];
        for (name, value, expected) in rows {
            assert_eq!(call(name, std::slice::from_ref(&value)), expected, "{name} {value}");
        }
    }

    #[test]
    fn a_step_that_is_no_positive_duration_leaves_the_value_alone() {
        let rows = [
            ("90s", "1m", "2m0s", "1m0s"),
            ("-90s", "60", "-2m0s", "-1m0s"),
            ("89s", "1m", "1m0s", "1m0s"),
            ("89s", "-1m", "1m29s", "1m29s"),
            ("89s", "soon", "1m29s", "1m29s"),
            ("soon", "1m", "0s", "0s"),
        ];
        for (value, step, rounded, truncated) in rows {
            for (name, expected) in [("durationRoundTo", rounded), ("durationTruncateTo", truncated)] {
                assert_eq!(
                    call(name, &[value.into(), step.into()]),
                    format!("{expected} time.Duration"),
                    "{name} {value}"
                );
            }
        }
    }
}
