//! Dates and times.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};

use super::arguments::{Parameter, typed, wrong_type};
use super::{Call, Object, Outcome, Plain, duration, layout};

/// A function that may read the clock, which is its second argument.
pub(super) type TimedCall = fn(&[Plain], Timestamp) -> Outcome;

/// Go's zero time, the start of the year 1, in Unix seconds.
const ZERO_TIME: i64 = -62_135_596_800;

pub(super) fn find(name: &str) -> Option<Call> {
    Some(match name {
        "dateModify" | "date_modify" => {
            typed!(|change: &str, time: &ZonedDateTime| add(time, duration::parse(change).unwrap_or(0))?)
        }
        "mustDateModify" | "must_date_modify" => {
            typed!(|change: &str, time: &ZonedDateTime| add(time, duration::parse(change).ok_or("invalid duration")?)?)
        }
        "toDate" => typed!(|layout: &str, text: &str| Object::Time(match layout::parse(layout, text) {
            Some(time) => time,
            None => ZonedDateTime::new(from_unix(ZERO_TIME)?, TimeZone::UTC),
        })),
        "mustToDate" => {
            typed!(|layout: &str, text: &str| Object::Time(layout::parse(layout, text).ok_or("cannot parse the time")?))
        }
        "unixEpoch" => typed!(|time: &ZonedDateTime| time.timestamp().as_second().to_string()),
        "duration" => typed!(|seconds: &Plain| {
            let seconds = match seconds {
                Plain::Str(text) => text.parse().unwrap_or(0),
                Plain::Int64(seconds) => *seconds,
                _ => 0,
            };
            duration::format(seconds.wrapping_mul(duration::SECOND))
        }),
        _ => return None,
    })
}

/// As `typed!`, with a name for the current time before the closure.
macro_rules! timed {
    ($now:ident, $($closure:tt)*) => {
        |args, $now| (typed!($($closure)*))(args)
    };
}

pub(super) fn find_timed(name: &str) -> Option<TimedCall> {
    Some(match name {
        "date" => timed!(now, |layout: &str, time: &Plain| format(layout, time, "Local", now)?),
        "dateInZone" | "date_in_zone" => {
            timed!(now, |layout: &str, time: &Plain, zone: &str| format(layout, time, zone, now)?)
        }
        "htmlDate" => timed!(now, |time: &Plain| format("2006-01-02", time, "Local", now)?),
        "htmlDateInZone" => timed!(now, |time: &Plain, zone: &str| format("2006-01-02", time, zone, now)?),
        "durationRound" => timed!(now, |length: &Plain| duration::round(match length {
            Plain::Str(text) => duration::parse(text).unwrap_or(0),
            Plain::Int64(nanoseconds) => *nanoseconds,
            Plain::Object(_) => between(instant(length, now)?, now),
            _ => 0,
        })),
        "now" => timed!(now, || Object::Time(ZonedDateTime::new(now, TimeZone::system()))),
        "ago" => timed!(now, |time: &Plain| {
            duration::format(between(instant(time, now)?, now) / duration::SECOND * duration::SECOND)
        }),
        _ => return None,
    })
}

pub(super) fn always_reads_clock(name: &str) -> bool {
    matches!(name, "now" | "ago")
}

impl<'a> Parameter<'a> for &'a ZonedDateTime {
    fn read(value: &'a Plain) -> Result<Self, super::CallError> {
        match <&Object>::read(value) {
            Ok(Object::Time(time)) => Ok(time),
            _ => Err(wrong_type("time.Time", value)),
        }
    }
}

fn from_unix(seconds: i64) -> Result<Timestamp, String> {
    Timestamp::new(seconds, 0).map_err(|error| error.to_string())
}

/// Sprig treats anything but a time or an integer as the current time.
/// That includes a number from a values file, which is a float.
fn instant(value: &Plain, now: Timestamp) -> Result<Timestamp, String> {
    match value {
        Plain::Int(seconds) | Plain::Int64(seconds) => from_unix(*seconds),
        _ => Ok(<&ZonedDateTime>::read(value).map_or(now, ZonedDateTime::timestamp)),
    }
}

fn format(layout: &str, time: &Plain, zone: &str, now: Timestamp) -> Result<String, String> {
    let zone = if zone == "Local" { TimeZone::system() } else { TimeZone::get(zone).unwrap_or(TimeZone::UTC) };
    Ok(layout::format(&ZonedDateTime::new(instant(time, now)?, zone), layout))
}

fn add(time: &ZonedDateTime, nanoseconds: i64) -> Result<Object, String> {
    time.checked_add(SignedDuration::from_nanos(nanoseconds)).map(Object::Time).map_err(|error| error.to_string())
}

fn between(start: Timestamp, end: Timestamp) -> i64 {
    (end.as_nanosecond() - start.as_nanosecond()).clamp(i64::MIN.into(), i64::MAX.into()) as i64
}

pub(super) fn member(time: &ZonedDateTime, name: &str, args: &[Plain]) -> Option<Plain> {
    let instant = time.timestamp();
    let other = |value| <&ZonedDateTime>::read(value).ok().map(ZonedDateTime::timestamp);
    Some(match (name, args) {
        ("Unix", []) => Plain::Int64(instant.as_second()),
        ("UnixMilli", []) => Plain::Int64(instant.as_millisecond()),
        ("UnixMicro", []) => Plain::Int64(instant.as_microsecond()),
        ("UnixNano", []) => Plain::Int64(instant.as_nanosecond() as i64),
        ("Year", []) => Plain::Int(time.year().into()),
        ("Month", []) => Object::Month(time.month()).into(),
        ("Day", []) => Plain::Int(time.day().into()),
        ("YearDay", []) => Plain::Int(time.day_of_year().into()),
        ("Weekday", []) => Object::Weekday(time.weekday().to_sunday_zero_offset()).into(),
        ("Hour", []) => Plain::Int(time.hour().into()),
        ("Minute", []) => Plain::Int(time.minute().into()),
        ("Second", []) => Plain::Int(time.second().into()),
        ("Nanosecond", []) => Plain::Int(time.subsec_nanosecond().into()),
        ("IsZero", []) => (instant.as_second() == ZERO_TIME).into(),
        ("UTC", []) => Object::Time(time.with_time_zone(TimeZone::UTC)).into(),
        ("Local", []) => Object::Time(time.with_time_zone(TimeZone::system())).into(),
        ("Format", [Plain::Str(layout)]) => layout::format(time, layout).into(),
        ("Add", [Plain::Int(nanoseconds)]) => add(time, *nanoseconds).ok()?.into(),
        ("Add", [Plain::Object(length)]) => add(time, length.integer()?).ok()?.into(),
        ("AddDate", [Plain::Int(years), Plain::Int(months), Plain::Int(days)]) => {
            let months = jiff::Span::new().try_months(years.checked_mul(12)?.checked_add(*months)?).ok()?;
            let days = jiff::Span::new().try_days(days.checked_add(i64::from(time.day()) - 1)?).ok()?;
            Object::Time(time.first_of_month().ok()?.checked_add(months).ok()?.checked_add(days).ok()?).into()
        }
        ("Sub", [start]) => Object::Duration(between(other(start)?, instant)).into(),
        ("Before", [value]) => (instant < other(value)?).into(),
        ("After", [value]) => (instant > other(value)?).into(),
        ("Equal", [value]) => (instant == other(value)?).into(),
        _ => return None,
    })
}
