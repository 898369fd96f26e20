//! Conversions, arithmetic and counting.

use super::arguments::{Parameter, check_items, typed, wrong_count};
use super::{Call, CallError, Outcome, Plain};

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "int" => typed!(|value: &Plain| Plain::Int(value.to_int())),
        "int64" => typed!(|value: &Plain| Plain::Int64(value.to_int())),
        "float64" => typed!(|value: &Plain| Plain::Float(value.to_float())),
        "atoi" => typed!(|text: &str| Plain::Int(text.parse().unwrap_or_else(saturated))),
        "toDecimal" => typed!(|octal: &Plain| Plain::Int64(i64::from_str_radix(&octal.to_string(), 8).unwrap_or(0))),
        "add" => |args| Ok(Plain::Int64(args.iter().map(Plain::to_int).fold(0, i64::wrapping_add))),
        "add1" => typed!(|a: &Plain| Plain::Int64(a.to_int().wrapping_add(1))),
        "sub" => typed!(|a: &Plain, b: &Plain| Plain::Int64(a.to_int().wrapping_sub(b.to_int()))),
        "div" => typed!(|a: &Plain, b: &Plain| Plain::Int64(a.to_int().wrapping_div(divisor(b)?))),
        "mod" => typed!(|a: &Plain, b: &Plain| Plain::Int64(a.to_int().wrapping_rem(divisor(b)?))),
        "mul" => |args| reduce(args, Plain::to_int, i64::wrapping_mul).map(Plain::Int64),
        "max" | "biggest" => |args| reduce(args, Plain::to_int, i64::max).map(Plain::Int64),
        "min" => |args| reduce(args, Plain::to_int, i64::min).map(Plain::Int64),
        "maxf" => |args| reduce(args, Plain::to_float, f64::max).map(Plain::Float),
        "minf" => |args| reduce(args, Plain::to_float, f64::min).map(Plain::Float),
        "addf" => |args| in_decimal(&[&[Plain::Int(0)], args].concat(), Decimal::add, |a, b| a + b),
        "add1f" => typed!(|a: &Plain| in_decimal(&[a.clone(), Plain::Int(1)], Decimal::add, |a, b| a + b)?),
        "subf" => |args| in_decimal(args, |a, b| a.add(Decimal { digits: -b.digits, ..b }), |a, b| a - b),
        "mulf" => |args| in_decimal(args, Decimal::multiply, |a, b| a * b),
        "divf" => |args| in_decimal(args, Decimal::divide, |a, b| a / b),
        "ceil" => typed!(|a: &Plain| Plain::Float(a.to_float().ceil())),
        "floor" => typed!(|a: &Plain| Plain::Float(a.to_float().floor())),
        "round" => round,
        "until" => typed!(|stop: i64| Plain::List(steps(0, stop, stop.signum())?.map(Plain::Int).collect())),
        "untilStep" => {
            typed!(|start: i64, stop: i64, step: i64| Plain::List(steps(start, stop, step)?.map(Plain::Int).collect()))
        }
        "seq" => sequence,
        _ => return None,
    })
}

fn saturated(error: std::num::ParseIntError) -> i64 {
    match error.kind() {
        std::num::IntErrorKind::PosOverflow => i64::MAX,
        std::num::IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    }
}

fn divisor(value: &Plain) -> Result<i64, &'static str> {
    Some(value.to_int()).filter(|number| *number != 0).ok_or("integer divide by zero")
}

fn reduce<T>(args: &[Plain], cast: fn(&Plain) -> T, combine: fn(T, T) -> T) -> Result<T, CallError> {
    args.iter().map(cast).reduce(combine).ok_or_else(|| wrong_count(args))
}

fn round(args: &[Plain]) -> Outcome {
    let [value, places, threshold @ ..] = args else { return Err(wrong_count(args)) };
    let scale = 10f64.powf(i64::read(places)? as f64);
    let scaled = value.to_float() * scale;
    let up = scaled.fract() >= threshold.first().map_or(0.5, Plain::to_float);
    Ok(Plain::Float(if up { scaled.ceil() } else { scaled.floor() } / scale))
}

/// From `start` to just before `stop`; nothing if `step` leads away from it.
fn steps(start: i64, stop: i64, step: i64) -> Result<impl Iterator<Item = i64>, CallError> {
    let leads_there = step != 0 && (step > 0) == (stop > start);
    let count = if leads_there { stop.abs_diff(start).div_ceil(step.unsigned_abs()) } else { 0 };
    let count = check_items(usize::try_from(count).unwrap_or(usize::MAX))?;
    Ok(std::iter::successors(Some(start), move |number| number.checked_add(step)).take(count))
}

fn sequence(args: &[Plain]) -> Outcome {
    let (start, step, end) = match args.iter().map(i64::read).collect::<Result<Vec<_>, _>>()?[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return Ok("".into()),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.saturating_add(direction), step.unwrap_or(direction))?;
    Ok(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" ").into())
}

/// Sprig computes in decimal, so `addf 0.1 0.2` is 0.3. Binary arithmetic serves where 38 digits are too few.
fn in_decimal(args: &[Plain], exact: fn(Decimal, Decimal) -> Option<Decimal>, binary: fn(f64, f64) -> f64) -> Outcome {
    let (first, rest) = args.split_first().ok_or_else(|| wrong_count(args))?;
    let decimal = Decimal::new(first).and_then(|first| rest.iter().try_fold(first, |a, b| exact(a, Decimal::new(b)?)));
    let result = decimal
        .and_then(|Decimal { digits, exponent }| format!("{digits}e{exponent}").parse().ok())
        .unwrap_or_else(|| rest.iter().map(Plain::to_float).fold(first.to_float(), binary));
    if result.is_finite() { Ok(Plain::Float(result)) } else { Err("decimal division by 0, or no finite result".into()) }
}

/// `digits` times ten to the `exponent`. An operation gives `None` when it overflows.
#[derive(Clone, Copy)]
struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    const DIVISION_PLACES: i32 = 16;

    fn new(value: &Plain) -> Option<Self> {
        let scientific = format!("{:e}", value.to_float());
        let (digits, exponent) = scientific.split_once('e')?;
        let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
        let exponent = exponent.parse::<i32>().ok()? - fraction.len() as i32;
        Some(Self { digits: format!("{whole}{fraction}").parse().ok()?, exponent })
    }

    /// The digits of both, at the lower of their exponents.
    fn aligned(self, other: Self) -> Option<(i128, i128, i32)> {
        let exponent = self.exponent.min(other.exponent);
        let digits = |of: Self| of.digits.checked_mul(10i128.checked_pow(of.exponent.abs_diff(exponent))?);
        Some((digits(self)?, digits(other)?, exponent))
    }

    fn add(self, other: Self) -> Option<Self> {
        let (a, b, exponent) = self.aligned(other)?;
        Some(Self { digits: a.checked_add(b)?, exponent })
    }

    fn multiply(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.checked_add(other.exponent)?;
        Some(Self { digits: self.digits.checked_mul(other.digits)?, exponent })
    }

    fn divide(self, other: Self) -> Option<Self> {
        let (a, b, _) = Self { exponent: self.exponent + Self::DIVISION_PLACES, ..self }.aligned(other)?;
        let halves = a.checked_mul(2)?.checked_div(b)?;
        Some(Self { digits: halves / 2 + halves % 2, exponent: -Self::DIVISION_PLACES })
    }
}
