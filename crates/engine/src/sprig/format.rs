//! Go's `Sprintf` and `%q`.

use std::borrow::Cow;

use values_why_base::escape::hex;
use values_why_base::limits::STRING_BYTES;
use values_why_base::source::Str;
use values_why_base::yaml::scalar::{format_float, go_exponent};

use super::{Object, Plain};

/// The largest width or precision that Go accepts.
const MAX_WIDTH: usize = 1_000_000;

/// The output in pieces, each with the index of the argument that it shows, or `None` for the format's own text.
///
/// It stops soon after the pieces pass `STRING_BYTES` in all, so the caller must check their length.
pub fn printf<'a>(format: &'a str, args: &'a [Plain]) -> Vec<(Cow<'a, str>, Option<usize>)> {
    let mut reader = Reader { rest: format, args, next: 0, reordered: false, bad_index: false };
    let mut pieces = Vec::with_capacity(8);
    let mut length = 0;
    while !reader.rest.is_empty() && length <= STRING_BYTES {
        let piece = reader.piece();
        length += piece.0.len();
        pieces.push(piece);
    }
    if !reader.reordered && reader.next < args.len() {
        for (index, value) in args.iter().enumerate().skip(reader.next) {
            pieces.push((if index == reader.next { "%!(EXTRA " } else { ", " }.into(), None));
            pieces.push((with_type(value, value.to_string()).into(), Some(index)));
        }
        pieces.push((")".into(), None));
    }
    pieces
}

/// Go's `%q`.
pub fn quote(text: &str) -> String {
    quote_with(text, '"', false)
}

fn quote_with(text: &str, mark: char, ascii_only: bool) -> String {
    let mut quoted = String::with_capacity(text.len() + 2);
    quoted.push(mark);
    for c in text.chars() {
        match c {
            _ if c == mark || c == '\\' => quoted.extend(['\\', c]),
            ' '..='~' => quoted.push(c),
            _ if is_printable(c) && (c.is_ascii() || !ascii_only) => quoted.push(c),
            '\x07'..='\r' => quoted.extend(['\\', b"abtnvfr"[c as usize - 7].into()]),
            ..='\x7f' => quoted += &format!("\\x{:02x}", c as u32),
            '\u{80}'..='\u{ffff}' => quoted += &format!("\\u{:04x}", c as u32),
            _ => quoted += &format!("\\U{:08x}", c as u32),
        }
    }
    quoted.push(mark);
    quoted
}

pub(super) fn is_printable(c: char) -> bool {
    // Rust leaves the same characters unescaped as Go, once a letter precedes those that combine.
    if c.is_ascii() { !c.is_ascii_control() } else { format!("a{c}").escape_debug().nth(1) == Some(c) }
}

fn with_type(value: &Plain, shown: String) -> String {
    if *value == Plain::Nil { shown } else { format!("{}={shown}", value.type_name()) }
}

struct Reader<'a> {
    rest: &'a str,
    args: &'a [Plain],
    /// The argument that the next verb or star takes.
    next: usize,
    /// Whether the format names an argument by index, after which unused arguments are no error.
    reordered: bool,
    bad_index: bool,
}

impl<'a> Reader<'a> {
    fn skip(&mut self, c: char) -> bool {
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn piece(&mut self) -> (Cow<'a, str>, Option<usize>) {
        match (self.rest.as_bytes(), self.args.get(self.next)) {
            ([b'%', b's' | b'v', ..], Some(Plain::Str(text))) => {
                (self.rest, self.next) = (&self.rest[2..], self.next + 1);
                (Cow::Borrowed(text), Some(self.next - 1))
            }
            ([b'%', ..], _) => {
                self.skip('%');
                let (text, index) = self.directive();
                (text.into(), index)
            }
            (bytes, _) => {
                let (text, rest) = self.rest.split_at(memchr::memchr(b'%', bytes).unwrap_or(bytes.len()));
                self.rest = rest;
                (text.into(), None)
            }
        }
    }

    /// Reads `[2]`, if it is there.
    fn index(&mut self) {
        if self.skip('[') {
            self.reordered = true;
            let inside = if self.rest.contains(']') { self.take_while(|c| c != ']') } else { "" };
            self.skip(']');
            match inside.parse::<usize>() {
                Ok(number) if (1..=self.args.len()).contains(&number) => self.next = number - 1,
                _ => self.bad_index = true,
            }
        }
    }

    /// Reads a width or a precision, as digits or as a star. A bad one adds `fault` to `faults`.
    fn size(&mut self, fault: &str, faults: &mut String) -> Option<i64> {
        self.index();
        let size = if self.skip('*') {
            let value = self.args.get(self.next);
            self.next += usize::from(value.is_some());
            value.filter(|value| matches!(value, Plain::Int(_) | Plain::Int64(_))).map(Plain::to_int)
        } else {
            Some(self.take_while(|c| c.is_ascii_digit())).filter(|digits| !digits.is_empty())?.parse().ok()
        };
        let size = size.filter(|size| size.unsigned_abs() <= MAX_WIDTH as u64);
        if size.is_none() {
            faults.push_str(fault);
        }
        size
    }

    /// Reads and shows what follows a `%`.
    fn directive(&mut self) -> (String, Option<usize>) {
        let mut text = String::new();
        let flags = self.take_while(|c| "+-# 0".contains(c));
        self.bad_index = false;
        let width = self.size("%!(BADWIDTH)", &mut text).unwrap_or(0);
        let precision =
            if self.skip('.') { Some(self.size("%!(BADPREC)", &mut text).unwrap_or(0).max(0) as usize) } else { None };
        self.index();
        let Some(verb) = self.rest.chars().next() else { return (text + "%!(NOVERB)", None) };
        self.skip(verb);
        match self.args.get(self.next) {
            _ if verb == '%' => (text + "%", None),
            _ if self.bad_index => (format!("{text}%!{verb}(BADINDEX)"), None),
            None => (format!("{text}%!{verb}(MISSING)"), None),
            Some(value) => {
                let left = flags.contains('-') || width < 0;
                let style = Style {
                    verb,
                    is_plain_v: verb == 'v',
                    flags,
                    left,
                    width: width.unsigned_abs() as usize,
                    precision,
                };
                self.next += 1;
                (text + &style.show(value), Some(self.next - 1))
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Style<'a> {
    verb: char,
    /// Whether the format's own verb is `v`, for which `+` asks for field names and not for a sign.
    is_plain_v: bool,
    flags: &'a str,
    left: bool,
    width: usize,
    precision: Option<usize>,
}

impl Style<'_> {
    fn has(self, flag: char) -> bool {
        self.flags.contains(flag)
    }

    /// Whether the format is `%#v`.
    fn is_go_syntax(self) -> bool {
        self.is_plain_v && self.has('#')
    }

    fn show(self, value: &Plain) -> String {
        let shown = match value {
            _ if self.verb == 'T' => Some(self.pad(value.type_name())),
            Plain::Nil if self.verb == 'v' => Some(self.pad("<nil>")),
            Plain::Bool(truth) if matches!(self.verb, 'v' | 't') => Some(self.pad(&truth.to_string())),
            Plain::Nil | Plain::Bool(_) => None,
            Plain::Int(number) | Plain::Int64(number) => self.integer(*number),
            Plain::Float(number) => self.float(*number),
            Plain::Str(text) => self.string(text),
            Plain::List(items) => Some(self.collection(value, items.iter().map(|item| self.item(item)))),
            Plain::Strings(items) => {
                Some(self.collection(value, items.iter().map(|item| self.show(&Plain::Str(item.clone())))))
            }
            Plain::Map(entries) => {
                let entry = |(key, item): (&Str, _)| self.show(&Plain::Str(key.clone())) + ":" + &self.item(item);
                Some(self.collection(value, entries.iter().map(entry)))
            }
            Plain::Object(object) => match (&**object, self.verb) {
                (Object::Bytes(bytes), 'x') => Some(self.pad(&hex(bytes))),
                (Object::Bytes(bytes), 's' | 'q' | 'X') => self.string(&String::from_utf8_lossy(bytes)),
                (Object::Bytes(bytes), _) => {
                    Some(self.collection(value, bytes.iter().map(|b| self.show(&Plain::Int((*b).into())))))
                }
                _ => self.string(&object.to_string()).or_else(|| self.integer(object.integer()?)),
            },
        };
        shown.unwrap_or_else(|| match value {
            Plain::Nil => format!("%!{}(<nil>)", self.verb),
            _ => format!("%!{}({})", self.verb, with_type(value, Self { verb: 'v', ..self }.show(value))),
        })
    }

    fn item(self, value: &Plain) -> String {
        match value {
            Plain::Nil if self.is_go_syntax() => "interface {}(nil)".into(),
            Plain::Nil => "<nil>".into(),
            _ => self.show(value),
        }
    }

    fn collection(self, whole: &Plain, items: impl Iterator<Item = String>) -> String {
        let (mut text, separator, close) = match whole {
            _ if self.is_go_syntax() => (format!("{}{{", whole.type_name()), ", ", "}"),
            Plain::Map(_) => ("map[".into(), " ", "]"),
            _ => ("[".into(), " ", "]"),
        };
        for (index, item) in items.enumerate() {
            text.extend([if index == 0 { "" } else { separator }, &item]);
            if text.len() > STRING_BYTES {
                break;
            }
        }
        text + close
    }

    fn pad(self, text: &str) -> String {
        self.pad_after("", text, self.has('0'))
    }

    /// Zeros go between the sign and the text, and spaces around both.
    fn pad_after(self, sign: &str, text: &str, zeros: bool) -> String {
        let missing = if self.width == 0 { 0 } else { self.width.saturating_sub(sign.len() + text.chars().count()) };
        match (self.left, zeros) {
            (true, _) => [sign, text, &" ".repeat(missing)].concat(),
            (false, true) => [sign, &"0".repeat(missing), text].concat(),
            (false, false) => [&" ".repeat(missing), sign, text].concat(),
        }
    }

    fn sign(self, negative: bool) -> &'static str {
        if negative {
            "-"
        } else if self.has('+') && !self.is_plain_v {
            "+"
        } else if self.has(' ') {
            " "
        } else {
            ""
        }
    }

    fn string(self, text: &str) -> Option<String> {
        let text = self.precision.and_then(|most| text.char_indices().nth(most)).map_or(text, |(end, _)| &text[..end]);
        Some(match self.verb {
            'v' if self.is_go_syntax() => self.pad(&quote(text)),
            'v' | 's' => self.pad(text),
            'q' if self.has('#') && !text.contains(|c: char| c == '`' || c.is_ascii_control() && c != '\t') => {
                self.pad(&format!("`{text}`"))
            }
            'q' => self.pad(&quote_with(text, '"', self.has('+'))),
            'x' => self.pad(&hex(text.as_bytes())),
            'X' => self.pad(&hex(text.as_bytes()).to_uppercase()),
            _ => return None,
        })
    }

    fn integer(self, number: i64) -> Option<String> {
        let size = number.unsigned_abs();
        let character = || u32::try_from(number).ok().and_then(char::from_u32).unwrap_or('\u{fffd}').to_string();
        let (prefix, digits) = match self.verb {
            'v' | 'd' | 'b' | 'o' | 'x' | 'X' if number == 0 && self.precision == Some(0) => ("", String::new()),
            'v' | 'd' => ("", size.to_string()),
            'b' => ("0b", format!("{size:b}")),
            'o' => ("0", format!("{size:o}")),
            'O' => ("0o", format!("{size:o}")),
            'x' => ("0x", format!("{size:x}")),
            'X' => ("0X", format!("{size:X}")),
            'c' => return Some(self.pad(&character())),
            'q' => return Some(self.pad(&quote_with(&character(), '\'', self.has('+')))),
            'U' => return Some(self.pad(&format!("U+{number:04X}"))),
            _ => return None,
        };
        let sign = self.sign(number < 0);
        let filled = if self.has('0') && !self.left { self.width.saturating_sub(sign.len()) } else { 0 };
        let digits = "0".repeat(self.precision.unwrap_or(filled).saturating_sub(digits.len())) + &digits;
        let prefixed = self.verb == 'O' || self.has('#') && !(self.verb == 'o' && digits.starts_with('0'));
        Some(self.pad_after(sign, &[if prefixed { prefix } else { "" }, &digits].concat(), false))
    }

    fn float(self, number: f64) -> Option<String> {
        // A float has no more places than this, and Rust panics on a far larger precision.
        const PLACES: usize = 1_100;
        let size = number.abs();
        let places = self.precision.unwrap_or(6);
        let digits = match (self.verb, self.precision) {
            ('v' | 'g' | 'G' | 'f' | 'F' | 'e' | 'E', _) if !number.is_finite() => {
                return Some(self.pad(&format_float(number)));
            }
            ('v' | 'g' | 'G', None) => format_float(size),
            ('v' | 'g' | 'G', Some(digits)) => significant(size, digits.clamp(1, PLACES)),
            ('f' | 'F', _) => format!("{size:.*}", places.min(PLACES)) + &"0".repeat(places.saturating_sub(PLACES)),
            ('e' | 'E', _) => go_exponent(&format!("{size:.*e}", places.min(PLACES))),
            _ => return None,
        };
        let digits = if self.verb.is_uppercase() { digits.to_uppercase() } else { digits };
        Some(self.pad_after(self.sign(number.is_sign_negative()), &digits, self.has('0')))
    }
}

/// `%g` with a precision.
fn significant(size: f64, digits: usize) -> String {
    let trim = |text: &str| {
        if text.contains('.') { text.trim_end_matches('0').trim_end_matches('.') } else { text }.to_owned()
    };
    let scientific = format!("{size:.*e}", digits - 1);
    let (mantissa, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse::<i64>().unwrap_or(0) {
        exponent @ -4.. if exponent < digits as i64 => {
            trim(&format!("{size:.*}", (digits as i64 - 1 - exponent) as usize))
        }
        _ => go_exponent(&format!("{}e{exponent}", trim(mantissa))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_piece_names_its_argument() {
        let arguments = [Plain::Float(1.0), "b".into()];
        let pieces = printf("%[2]s:%[1]d%%%s%s", &arguments);
        let pieces: Vec<_> = pieces.iter().map(|(text, index)| (text.as_ref(), *index)).collect();
        let expected = [
            ("b", Some(1)),
            (":", None),
            ("%!d(float64=1)", Some(0)),
            ("%", None),
            ("b", Some(1)),
            ("%!s(MISSING)", None),
        ];
        assert_eq!(pieces, expected);
    }

    #[test]
    fn wide_output_stops_just_past_the_limit() {
        let list = Plain::List(vec![Plain::Int(1); 10_000]);
        let length: usize = printf(&"%1000000[1]v".repeat(10_000), &[list]).iter().map(|(text, _)| text.len()).sum();
        assert!((STRING_BYTES + 1..2 * STRING_BYTES).contains(&length));
    }
}
