//! How Helm types a bare scalar (YAML 1.1, then through JSON), and how Go prints a float.

use super::Data;

/// The type that a bare scalar gets, or `None` where it stays a string.
pub fn resolve(text: &str) -> Option<Data> {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Some(Data::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => Some(Data::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => Some(Data::Bool(false)),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(Data::Float(f64::INFINITY)),
        "-.inf" | "-.Inf" | "-.INF" => Some(Data::Float(f64::NEG_INFINITY)),
        ".nan" | ".NaN" | ".NAN" => Some(Data::Float(f64::NAN)),
        _ if text.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-' | '.')) => {
            number(&text.replace('_', "")).map(Data::Float)
        }
        _ => None,
    }
}

fn number(text: &str) -> Option<f64> {
    let decimal = text.bytes().all(|b| b.is_ascii_digit() || matches!(b, b'+' | b'-' | b'.' | b'e' | b'E'));
    match parse_integer(text) {
        Some(whole) => Some(whole as f64),
        None => text.parse().ok().filter(|value: &f64| decimal && value.is_finite()),
    }
}

/// An integer as Go reads one: with a sign, and `0x`, `0b`, `0o` or a bare leading zero for its base.
pub fn parse_integer(text: &str) -> Option<i128> {
    let digits = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &digits[2..]),
        [b'0', b'b' | b'B', ..] => (2, &digits[2..]),
        [b'0', b'o' | b'O', ..] => (8, &digits[2..]),
        [b'0', _, ..] => (8, &digits[1..]),
        _ => (10, digits),
    };
    // Rust would accept a second sign here, and Go does not.
    if digits.starts_with('+') {
        return None;
    }
    let value = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -value } else { value })
}

/// Go's `%v` of a float, which turns to an exponent at 21 digits in JSON but here already at a million.
pub fn format_float(value: f64) -> String {
    if !value.is_finite() {
        return if value.is_nan() {
            "NaN"
        } else if value > 0.0 {
            "+Inf"
        } else {
            "-Inf"
        }
        .into();
    }
    if value == 0.0 || (1e-4..1e6).contains(&value.abs()) {
        return value.to_string();
    }
    go_exponent(&format!("{value:e}"))
}

/// Respells Rust's `1e6` as Go's `1e+06`.
pub fn go_exponent(scientific: &str) -> String {
    let (digits, exponent) = scientific.split_once('e').unwrap_or((scientific, "0"));
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or(0))
}

/// Whether a string would be read back as something else, or as a date or a time of day, without quotes.
pub(super) fn is_ambiguous(text: &str) -> bool {
    resolve(text).is_some() || is_timestamp(text) || is_sexagesimal(text)
}

fn is_digits(text: &str, lengths: std::ops::RangeInclusive<usize>) -> bool {
    lengths.contains(&text.len()) && text.bytes().all(|b| b.is_ascii_digit())
}

fn is_timestamp(text: &str) -> bool {
    if text.as_bytes().get(4) != Some(&b'-') {
        return false;
    }
    let (date, time) = text.split_once(['T', 't', ' ']).map_or((text, None), |(date, time)| (date, Some(time)));
    let within =
        |part: &str, most: u8| is_digits(part, 1..=2) && part.parse().is_ok_and(|n: u8| (1..=most).contains(&n));
    let is_date = matches!(date.split('-').collect::<Vec<_>>()[..],
        [year, month, day] if is_digits(year, 4..=4) && within(month, 12) && within(day, 31));
    is_date
        && time.is_none_or(|time| {
            let clock = time.split(['Z', '+', '-']).next().unwrap_or_default();
            let whole = clock.split('.').next().unwrap_or_default();
            let zoned = clock.len() < time.len();
            zoned != text.contains(' ') && whole.split(':').filter(|part| is_digits(part, 1..=2)).count() == 3
        })
}

fn is_sexagesimal(text: &str) -> bool {
    let Some((first, rest)) = text.strip_prefix(['+', '-']).unwrap_or(text).split_once(':') else {
        return false;
    };
    let (rest, fraction) = rest.split_once('.').unwrap_or((rest, ""));
    let numeric = |part: &str| part.bytes().all(|b| b.is_ascii_digit() || b == b'_');
    first.starts_with(|c: char| c.is_ascii_digit())
        && numeric(first)
        && numeric(fraction)
        && rest.split(':').all(|part| is_digits(part, 1..=2) && part.parse().is_ok_and(|n: u8| n < 60))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_and_print_as_in_helm() {
        let rows = [
            ("1.10", "1.1"),
            ("0755", "493"),
            ("0x1F", "31"),
            ("089", "89"),
            ("1_000", "1000"),
            ("999999", "999999"),
            ("1000000", "1e+06"),
            ("123456e7", "1.23456e+12"),
            ("0.00001", "1e-05"),
        ];
        for (typed, printed) in rows {
            let Some(Data::Float(value)) = resolve(typed) else { panic!("{typed} is no number") };
            assert_eq!(format_float(value), printed);
        }
    }

    #[test]
    fn dates_and_times_stay_strings_but_need_quotes() {
        for text in ["2024-01-02", "2024-01-02T03:04:05Z", "1:30"] {
            assert!(resolve(text).is_none() && is_ambiguous(text), "{text}");
        }
        for text in ["oN", "1.2.3", "8080:80", "-", "1e", "+inf"] {
            assert!(!is_ambiguous(text), "{text}");
        }
    }
}
