//! A scalar that comes out as something else, or is passed over.

use super::{Case, Print};
use crate::path::Key;
use crate::release::{Mangled, Syntax};
use crate::trace::{Form, Uses};
use crate::verdict::Entry;
use crate::yaml::Data;

/// Words in the name of a key for which `yes` or `on` means `true`.
const SWITCH_WORDS: [&str; 12] =
    ["enable", "disable", "allow", "use-", "use_", "skip", "debug", "verify", "secure", "force", "verbose", "require"];

/// A value that a flag's parser or another tool changed on its way to Helm.
pub fn mangled(case: &Case<'_>) -> Option<Entry> {
    let layer = case.judge.release.layers.get(case.leaf.layer).filter(|_| !case.leaf.is_default)?;
    let applies = |mangled: &&Mangled| {
        let is_stray = mangled.stray.as_ref().is_none_or(|stray| !case.judge.evidence.is_read(stray));
        let wants_text =
            || case.wanted_container().is_none() && case.default.as_ref().is_none_or(|tree| tree.scalar().is_some());
        mangled.path == case.leaf.path && is_stray && !(mangled.message == Mangled::ENCODED && wants_text())
    };
    layer.mangled.iter().find(applies).map(|mangled| case.entry(&mangled.message, &mangled.help))
}

pub fn not_text(case: &Case<'_>) -> Option<Entry> {
    let (given, help) = match case.leaf.value.data {
        _ if !case.uses.any(Uses::NOT_TEXT) => return None,
        Data::Bool(_) | Data::Int(_) | Data::Float(_) if case.leaf.syntax == Syntax::Flag => {
            ("a number or a boolean", "pass it with --set-string")
        }
        Data::Bool(_) | Data::Int(_) | Data::Float(_) => ("a number or a boolean", "put it in quotes"),
        Data::List(_) => ("a list", "write one string"),
        _ => return None,
    };
    Some(case.entry(format!("{given} where the chart wants a string: the template fails on it"), help))
}

pub fn false_as_text(case: &Case<'_>) -> Option<Entry> {
    case.leaf.value.as_str().filter(|text| text.trim().eq_ignore_ascii_case("false"))?;
    let message = match case.judge.merged.conditions.contains(&case.leaf.path) {
        true => {
            "this is the string \"false\", and Helm skips a condition that is not a boolean, so the subchart stays on"
        }
        false if case.uses.any(Uses::TRUTH) && !case.uses.any(Uses::CONTENT | Uses::KIND | Uses::HASHED) => {
            "this is the string \"false\", and any string that is not empty counts as true"
        }
        false => return None,
    };
    let help = match case.leaf.syntax {
        Syntax::Flag => "pass it with --set, which makes it a boolean",
        Syntax::TerraformSet | Syntax::PathField(_) => "do not force it to be a string",
        _ => "write false without quotes",
    };
    Some(case.entry(message, help))
}

pub fn swallowed(case: &Case<'_>) -> Option<Entry> {
    let given = case.leaf.value.to_json();
    // A chart whose own default is false or 0 means it as "not set".
    let is_own_default = case.leaf.is_default && case.default.is_none()
        || case.default.as_ref().is_some_and(|default| default.to_json() == given);
    if !case.uses.any(Uses::SWALLOWED) || case.uses.any(Uses::CONTENT | Uses::KIND) || is_own_default {
        return None;
    }
    let (trace, landings) = (case.judge.trace, &case.judge.merged.landings[case.id]);
    let fallback = landings.iter().find_map(|path| trace.fallbacks.get(&trace.paths().find(path)?))?;
    let is_opposite = if given.is_boolean() {
        fallback == "true"
    } else {
        fallback.starts_with(|c: char| matches!(c, '1'..='9' | '-')) || fallback.starts_with("0.")
    };
    let message =
        format!("the chart treats {given} as not set, and uses {} instead", case.quoting(fallback, "its fallback"));
    let help = match case.uses.any(Uses::TRUTH)
        && case.judge.trace.paths().find(&case.leaf.path).is_some_and(|id| trace.paths()[id].dormant.any(Uses::CONTENT))
    {
        true => format!(
            "where the chart only prints it, the string \"{given}\" gets through; otherwise the chart must change"
        ),
        false => "the chart must change for this to work".to_owned(),
    };
    is_opposite.then(|| case.entry(message, help))
}

/// `1.10`, `1000000`, `0755` and `no` are read as a number or a boolean, and written back another way.
pub fn respelled(case: &Case<'_>) -> Option<Entry> {
    let value = &case.leaf.value;
    let spelling = value
        .spelling
        .as_deref()
        .map(str::to_owned)
        .or_else(|| matches!(value.data, Data::Float(_)).then(|| value.to_json().to_string()))?;
    let default = case.default.as_ref().and_then(|default| default.scalar());
    let key = case.leaf.path.last().and_then(Key::name).unwrap_or_default().to_lowercase();
    let is_version = key.ends_with("tag") || key.ends_with("version");
    let wants_text = matches!(default, Some(Data::Str(text)) if !text.is_empty());
    let (digits, forms) = (spelling.trim_start_matches(['-', '+']), [value.to_text()?, value.to_json().to_string()]);
    let is_switch = matches!(default, Some(Data::Bool(_))) || SWITCH_WORDS.iter().any(|word| key.contains(word));
    if forms.iter().all(|form| *form == spelling) {
        return None;
    }
    let wants_number = matches!(default, Some(Data::Float(_)));
    let is_lost = |print: &Print<'_>| {
        let (shown, is_text) =
            (print.text(), print.form() == Form::Bare && (!print.stands_alone() || print.is_in_block()));
        // `0.50`, and `1.0` alone in quotes, are amounts, which lose nothing with their zero.
        let is_amount = wants_number || digits.starts_with("0.") || (digits.ends_with(".0") && print.is_quoted());
        match value.data {
            _ if shown.eq_ignore_ascii_case(&spelling) || forms.iter().all(|form| form != shown) => false,
            Data::Bool(_) => (is_text && !is_switch && !print.stands_alone()) || wants_text,
            _ if shown.contains("e+") && !spelling.contains(['e', 'E']) => is_text,
            _ if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
                digits != shown.trim_start_matches('-') && (is_text || wants_text || !digits.starts_with('0'))
            }
            _ if digits.starts_with("0x") || digits.starts_with("0o") => is_text && !wants_number,
            _ if digits.contains(['e', 'E']) => is_version,
            _ if digits.contains('_') => false,
            _ => is_version || (is_text && !is_amount),
        }
    };
    // Text that is encoded on its way out, as in a `Secret`, has no print to judge by.
    let is_encoded_text =
        matches!(default, Some(Data::Str(_))) && case.uses.any(Uses::CONTENT) && case.prints(0).next().is_none();
    let loses_zeros = digits.len() > 1 && digits.starts_with('0') && digits.bytes().all(|byte| byte.is_ascii_digit());
    let unseen = (is_encoded_text && loses_zeros && case.judge.secrets.has(case.id)).then_some(forms[0].as_str());
    let shown = case.prints(0).find(is_lost).map(|print| print.text()).or(unseen)?;
    let read_as = if matches!(value.data, Data::Bool(_)) { "a boolean" } else { "a number" };
    let message = format!("YAML reads this as {read_as}, so it comes out as {}", case.quoting(shown, "other text"));
    let help = match case.judge.secrets.has(case.id) {
        true => "put it in quotes".to_owned(),
        false if matches!(value.data, Data::Bool(_)) => {
            format!("put it in quotes: \"{spelling}\"; or write {shown}, if that is meant")
        }
        false => format!("put it in quotes: \"{spelling}\""),
    };
    Some(case.entry(message, help))
}

/// Helm's own objects in braces, in a value that no template renders.
pub fn unrendered_template(case: &Case<'_>) -> Option<Entry> {
    let text = case.leaf.value.as_str().filter(|_| case.uses.any(Uses::CONTENT) && !case.uses.any(Uses::TEMPLATED))?;
    let is_value = |rest: &str| {
        let key = rest.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap_or_default();
        let landings = || case.judge.merged.root.all().into_iter().map(|part| part.prefix.child(key));
        key.len() > 2 && key.starts_with(char::is_lowercase)
            || key.len() > 1 && landings().any(|path| case.judge.merged.values.get(&path).is_some())
    };
    let is_helms = |action: &&str| {
        action.contains(".Release.") || action.contains(".Chart.") || action.split(".Values.").skip(1).any(is_value)
    };
    let action = text.split("{{").skip(1).filter_map(|rest| Some(rest.split_once("}}")?.0)).find(is_helms)?;
    let first_word = action.split_whitespace().find(|word| is_helms(word))?;
    if !case.prints(0).any(|print| print.text().contains(first_word)) && !case.prints.contain(action) {
        return None;
    }
    let shown = case.quoting(&format!("{{{{{action}}}}}"), "the template in it");
    Some(case.entry(
        format!("the chart does not pass this through `tpl`, so {shown} comes out as it is"),
        "write the final text here",
    ))
}
