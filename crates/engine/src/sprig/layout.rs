//! Go's time layouts, which spell a format by example: `Mon Jan 2 15:04:05 MST 2006`.

use jiff::ZonedDateTime;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};

const MONTHS: &str = "January February March April May June July August September October November December";
const WEEKDAYS: &str = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday";

/// The fields of a layout. Each comes before those that are its prefixes, so that the longest matches.
const FIELDS: [&str; 32] = [
    "January", "Jan", "Monday", "Mon", "MST", "2006", "002", "01", "02", "03", "04", "05", "06", "15", "1", "2", "_2",
    "3", "4", "5", "PM", "pm", "-07:00:00", "-070000", "-07:00", "-0700", "-07", "Z07:00:00", "Z070000", "Z07:00",
    "Z0700", "Z07",
];

pub(super) fn month_name(month: i8) -> &'static str {
    MONTHS.split(' ').zip(1..).find(|(_, number)| *number == month).map_or("", |(name, _)| name)
}

pub(super) fn weekday_name(weekday: i8) -> &'static str {
    WEEKDAYS.split(' ').nth(weekday as usize).unwrap_or("")
}

fn leading_digits(text: &str) -> &str {
    &text[..text.bytes().take_while(u8::is_ascii_digit).count()]
}

/// Cuts a layout into fields, fractions such as `.000`, and single literal characters.
fn tokens(mut rest: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let is_field = |field: &&str| {
            rest.strip_prefix(field).is_some_and(|after| match *field {
                "Jan" | "Mon" => !after.starts_with(|c: char| c.is_ascii_lowercase()),
                "_2" => !after.starts_with("006"),
                _ => true,
            })
        };
        let places = rest.strip_prefix(['.', ',']).map_or("", leading_digits);
        let is_fraction = [b'0', b'9'].iter().any(|digit| places.bytes().all(|b| b == *digit));
        let other = rest.chars().next()?.len_utf8() + if is_fraction { places.len() } else { 0 };
        let (token, after) = rest.split_at(FIELDS.into_iter().find(is_field).map_or(other, str::len));
        rest = after;
        Some(token)
    })
}

pub(super) fn format(time: &ZonedDateTime, layout: &str) -> String {
    tokens(layout).map(|token| format_token(time, token)).collect()
}

fn format_token(time: &ZonedDateTime, token: &str) -> String {
    let number = |number: i16| format!("{number:0width$}", width = token.len());
    let weekday = weekday_name(time.weekday().to_sunday_zero_offset());
    match token {
        "January" => month_name(time.month()).into(),
        "Jan" => month_name(time.month()).chars().take(3).collect(),
        "Monday" => weekday.into(),
        "Mon" => weekday.chars().take(3).collect(),
        "MST" => time.time_zone().to_offset_info(time.timestamp()).abbreviation().replace(':', ""),
        "2006" => number(time.year()),
        "06" => number(time.year() % 100),
        "01" | "1" => number(time.month().into()),
        "02" | "2" => number(time.day().into()),
        "_2" => format!("{:2}", time.day()),
        "002" => number(time.day_of_year()),
        "15" => number(time.hour().into()),
        "03" | "3" => number(((time.hour() + 11) % 12 + 1).into()),
        "04" | "4" => number(time.minute().into()),
        "05" | "5" => number(time.second().into()),
        "PM" | "pm" if time.hour() < 12 => token.replace('P', "A").replace('p', "a"),
        _ => match token.as_bytes() {
            [b'Z', _, ..] if time.offset().is_zero() => "Z".into(),
            [b'Z' | b'-', _, ..] => {
                let sign = if time.offset().is_negative() { '-' } else { '+' };
                let seconds = time.offset().seconds().abs();
                let full = format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
                full.chars().filter(|c| *c != ':' || token.contains(':')).take(token.len()).collect()
            }
            [b'.' | b',', digit, ..] => {
                let full = format!("{}{:09}", &token[..1], time.subsec_nanosecond());
                let cut = &full[..token.len().min(full.len())];
                if *digit == b'9' { cut.trim_end_matches('0').trim_end_matches(['.', ',']) } else { cut }.into()
            }
            _ => token.into(),
        },
    }
}

/// A time with no offset is local.
pub(super) fn parse(layout: &str, text: &str) -> Option<ZonedDateTime> {
    let mut input = Input(text);
    let mut year = 0;
    let mut month = 1;
    let mut day = 1;
    let mut hour = 0;
    let mut minute = 0;
    let mut second = 0;
    let mut nanosecond = 0;
    let mut zone = None;
    let mut afternoon = None;
    for token in tokens(layout) {
        match token {
            "January" | "Jan" => month = input.name(MONTHS, token == "Jan")? + 1,
            "Monday" | "Mon" => _ = input.name(WEEKDAYS, token == "Mon")?,
            "MST" => {
                let name = input.take(input.0.bytes().take_while(u8::is_ascii_uppercase).count().max(3))?;
                zone = zone.or(TimeZone::posix(&format!("{name}0")).ok());
            }
            "2006" => year = i16::from(input.number(2)?) * 100 + i16::from(input.number(2)?),
            "06" => year = (i16::from(input.number(2)?) + 31) % 100 + 1969,
            "01" | "1" => month = input.number(token.len())?,
            "02" | "2" => day = input.number(token.len())?,
            "_2" => {
                input.skip(" ");
                day = input.number(1)?;
            }
            "15" => hour = input.number(1)?,
            "03" | "3" => hour = input.number(token.len())?,
            "04" | "4" => minute = input.number(token.len())?,
            "05" | "5" => (second, nanosecond) = (input.number(token.len())?, input.fraction()),
            "PM" | "pm" => afternoon = Some(input.name("AM PM", false)? == 1),
            _ => match token.as_bytes() {
                [b'Z', _, ..] if input.skip("Z") => zone = Some(TimeZone::UTC),
                [b'Z' | b'-', _, ..] => zone = Some(TimeZone::fixed(input.offset(token)?)),
                [b'.' | b',', _, ..] => nanosecond = input.fraction().max(nanosecond),
                _ if input.skip(token) => {}
                _ => return None,
            },
        }
    }
    let hour = afternoon.map_or(hour, |afternoon| hour % 12 + 12 * i8::from(afternoon));
    if !input.0.is_empty() {
        return None;
    }
    let civil = DateTime::new(year, month, day, hour, minute, second, nanosecond).ok()?;
    civil.to_zoned_datetime(zone.unwrap_or_else(TimeZone::system)).ok()
}

/// The text that is still to be read.
struct Input<'a>(&'a str);

impl<'a> Input<'a> {
    fn take(&mut self, length: usize) -> Option<&'a str> {
        let (taken, rest) = self.0.split_at_checked(length)?;
        self.0 = rest;
        Some(taken)
    }

    fn skip(&mut self, prefix: &str) -> bool {
        self.0.starts_with(prefix) && self.take(prefix.len()).is_some()
    }

    /// At least `least` digits, and at most two.
    fn number(&mut self, least: usize) -> Option<i8> {
        self.take(leading_digits(self.0).len().min(2)).filter(|digits| digits.len() >= least)?.parse().ok()
    }

    /// The index of one of `names`, or of its first three letters.
    fn name(&mut self, names: &str, short: bool) -> Option<i8> {
        let mut names = names.split(' ').map(|name| if short { &name[..3] } else { name }).zip(0..);
        let (name, index) =
            names.find(|(name, _)| self.0.get(..name.len()).is_some_and(|s| s.eq_ignore_ascii_case(name)))?;
        self.take(name.len()).and(Some(index))
    }

    /// A fraction of a second, in nanoseconds, or 0 if there is none.
    fn fraction(&mut self) -> i32 {
        let digits = self.0.strip_prefix(['.', ',']).map_or("", leading_digits);
        if !digits.is_empty() {
            self.take(1 + digits.len());
        }
        format!("{digits:0<9.9}").parse().unwrap_or(0)
    }

    fn offset(&mut self, token: &str) -> Option<Offset> {
        let sign = if self.name("+ -", false)? == 0 { 1 } else { -1 };
        let mut seconds = 0;
        for unit in [3600, 60, 1].into_iter().take(token.matches(char::is_numeric).count() / 2) {
            let needs_colon = unit != 3600 && token.contains(':');
            if needs_colon && !self.skip(":") {
                return None;
            }
            seconds += unit * i32::from(self.number(2)?);
        }
        Offset::from_seconds(sign * seconds).ok()
    }
}
