//! `format` and `formatlist`.

use std::sync::LazyLock;

use regex::Regex;

use values_why_base::error::Result;
use values_why_base::limits::STRING_BYTES;

use super::Call;
use crate::terraform::encode;
use crate::terraform::text::Text;
use crate::terraform::value::{Kind, Value};

/// A verb's flags, width, precision, argument number and letter.
static VERB: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"%([-+# 0]*)([0-9]{0,4})(?:\.([0-9]{1,2}))?(?:\[([0-9]+)\])?(.?)").expect("the pattern is valid")
});

/// `args` starts with the pattern. A rare verb or flag makes the result unknown.
pub(super) fn format(call: &Call, args: &[Value]) -> Result<Kind> {
    let pattern = call.arg(0)?.text()?;
    let mut out = Text::default();
    let mut at = 0;
    let mut number = 0;
    for verb in VERB.captures_iter(&pattern.string) {
        out.copy(&pattern, at..verb.get_match().start());
        at = verb.get_match().end();
        if &verb[5] == "%" {
            out.push("%", call.place);
            continue;
        }
        let parsed = |group| verb.get(group).and_then(|digits| digits.as_str().parse::<usize>().ok());
        number = parsed(4).unwrap_or(number + 1);
        let arg = args.get(number).ok_or_else(|| call.error("has more verbs than values"))?;
        let flags = &verb[1];
        let width = parsed(2).unwrap_or(0);
        let string = match (flags, &verb[5], parsed(3)) {
            ("", "s" | "v", None) if width == 0 && !arg.is_collection() && !arg.is_null() => {
                out.embed(&*arg.text()?, call.place);
                continue;
            }
            _ if !arg.is_known() || out.weight() > STRING_BYTES => return Ok(Kind::Unknown),
            ("#", "v", None) => encode::json(arg).string,
            _ if flags.contains(['+', '#', ' ']) => return Ok(Kind::Unknown),
            (_, "v", None) => arg.str().unwrap_or_else(|_| encode::json(arg).string),
            (_, "s", most) => arg.str()?.chars().take(most.unwrap_or(usize::MAX)).collect(),
            (_, "q", None) => encode::json(&Value::string(&arg.str()?, call.place)).string,
            (_, "t", None) => arg.bool()?.to_string(),
            (_, "d", None) => arg.number()?.to_string(),
            (_, "x", None) => format!("{:x}", arg.index()?),
            (_, "f", digits) => format!("{:.*}", digits.unwrap_or(6), arg.number()?),
            _ => return Ok(Kind::Unknown),
        };
        let padded = match (flags, string.strip_prefix('-')) {
            ("", _) => format!("{string:>width$}"),
            ("0", Some(digits)) => format!("-{digits:0>0$}", width.saturating_sub(1)),
            ("0", None) => format!("{string:0>width$}"),
            _ => format!("{string:<width$}"),
        };
        out.push(&padded, call.place);
    }
    out.copy(&pattern, at..pattern.string.len());
    Ok(Kind::text(out))
}

pub(super) fn format_list(call: &Call) -> Result<Kind> {
    let lists: Vec<_> = call.args.iter().map(|arg| arg.items().ok()).collect();
    let mut rows = Vec::new();
    let mut weight = 0;
    for row in 0..lists.iter().flatten().map(Vec::len).max().unwrap_or(1) {
        let pick =
            |(arg, list): (&Value, &Option<Vec<Value>>)| list.as_ref().map_or(Some(arg), |list| list.get(row)).cloned();
        let args: Option<Vec<_>> = call.args.iter().zip(&lists).map(pick).collect();
        let value = format(call, &args.ok_or_else(|| call.error("needs lists of one length"))?)?.at(call.place);
        weight += value.weight;
        rows.push(value);
        if weight > STRING_BYTES {
            break;
        }
    }
    Ok(Kind::list(rows))
}
