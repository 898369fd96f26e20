//! `1.10`, `1000000`, `0755` and `no` are read as a number or a boolean, and written back another way.
//!
//! That is a mistake only where the spelling matters. `tag: 1.10` in `image: app:{{ .Values.tag }}` names the wrong
//! image, `app:1.1`. But `0644` in `defaultMode: {{ .Values.mode }}` comes out as `420`, which is the same mode.

use indoc::indoc;

use values_why_base::version::Version;
use values_why_base::yaml::Data;
use values_why_engine::trace::Form;

use super::rewritten::RewrittenPrint;
use super::{Case, Mismatch};
use crate::rendered::Print;
use crate::rules::registry::{Attempt, File, Kind, RuleDefinition};
use crate::verdict::{Assessment, Verdict};

pub(super) const RULE: Mismatch = Mismatch { definition: &DEFINITION, check };

const DEFINITION: RuleDefinition = RuleDefinition {
    id: "lost-spelling",
    kind: Kind::Finding(Verdict::Mismatched),
    summary: "YAML reads the value as a number or a boolean, and it comes out spelt otherwise",
    explanation: indoc! {"
        `1.10` comes out as `1.1`, `1000000` as `1e+06`, `0755` as `493` and `no` as `false`. Where the number
        or the switch is what counts, as in `defaultMode: 0644`, nothing is reported. The rule also sees a value
        behind `b64enc`, `upper`, `replace` and the other text functions.

        Put the value in quotes.
    "},
    chart: &[File {
        path: "chart/templates/app.yaml",
        text: indoc! {"
            apiVersion: v1
            kind: Pod
            metadata: {name: app}
            spec:
              containers:
                - name: app
                  image: app:{{ .Values.tag }}
        "},
    }],
    wrong: Attempt::values("tag: 1.10\n"),
    right: Attempt::values(indoc! {r#"
        tag: "1.10"
    "#}),
};

/// Words that make a flag or a setting in the output a switch, for which `yes` or `on` means `true`.
const SWITCH_WORDS: [&str; 12] =
    ["enable", "disable", "allow", "use-", "use_", "skip", "debug", "verify", "secure", "force", "verbose", "require"];

/// The endings of fields that hold a version, in which `1.10` and `1.1` differ.
const VERSION_FIELDS: [&str; 3] = ["image", "tag", "version"];
/// The digits in git's short form of a commit's hash.
const SHORTEST_HASH: usize = 7;

/// How a value comes out in one place.
struct Appearance<'t> {
    shown: &'t str,
    /// Whether no YAML reader gives it a type again.
    is_text: bool,
    stands_alone: bool,
    is_quoted: bool,
    /// The print whose line and keys say what the value is for.
    context: Print<'t>,
}

impl<'t> Appearance<'t> {
    fn of(print: Print<'t>) -> Self {
        let stands_alone = print.stands_alone();
        let is_text = print.form() == Form::Bare && (!stands_alone || print.is_in_block());
        Self { shown: print.text(), is_text, stands_alone, is_quoted: print.is_quoted(), context: print }
    }

    /// For a value that went through a text function. `None` where its spelling cannot matter.
    fn of_rewritten(print: RewrittenPrint<'t>) -> Option<Self> {
        let RewrittenPrint { given, is_whole, result } = print;
        if result.text() == given.text() {
            return Some(Self::of(result));
        }
        // The template has computed another number from the text.
        if result.text().parse::<f64>().is_ok() && result.stands_alone() {
            return None;
        }
        if is_whole {
            return Some(Self {
                shown: given.text(),
                is_text: true,
                stands_alone: false,
                is_quoted: true,
                context: result,
            });
        }
        Some(Self { is_text: true, ..Self::of(given) })
    }
}

fn check(case: &Case<'_>) -> Option<Assessment> {
    let value = &case.leaf.value;
    let spelling = match value.spelling.as_deref() {
        Some(spelling) => spelling.to_owned(),
        None if matches!(value.data, Data::Float(_)) => value.to_json().to_string(),
        None => return None,
    };
    let default = case.default.as_ref().and_then(|default| default.scalar());
    let has_version_default =
        matches!(default, Some(Data::Str(text)) if Version::parse(text).is_some() && text.contains('.'));
    let wants_text = matches!(default, Some(Data::Str(text)) if !text.is_empty());
    let digits = spelling.trim_start_matches(['-', '+']);
    // The value as a template prints it, and as `toJson` does.
    let forms = [value.to_text()?, value.to_json().to_string()];
    if forms.iter().all(|form| *form == spelling) {
        return None;
    }
    let wants_number = matches!(default, Some(Data::Float(_)));
    let is_lost = |appearance: &Appearance<'_>| {
        let Appearance { shown, is_text, stands_alone, is_quoted, .. } = *appearance;
        let field = appearance.context.keys().next().unwrap_or_default().to_lowercase();
        let is_version = has_version_default || VERSION_FIELDS.iter().any(|end| field.ends_with(end));
        let label = appearance.context.before().to_lowercase();
        let is_switch = matches!(default, Some(Data::Bool(_))) || SWITCH_WORDS.iter().any(|word| label.contains(word));
        // `0.50`, and `1.0` alone in quotes, are amounts, which lose nothing with their zero.
        let is_amount = wants_number || digits.starts_with("0.") || (digits.ends_with(".0") && is_quoted);
        if shown.eq_ignore_ascii_case(&spelling) || forms.iter().all(|form| form != shown) {
            // The spelling survives, or the template has made something else of the value.
            false
        } else if matches!(value.data, Data::Bool(_)) {
            // `no` comes out as `false`.
            (is_text && !is_switch && !stands_alone) || wants_text
        } else if shown.contains("e+") && !spelling.contains(['e', 'E']) {
            // `1000000` comes out as `1e+06`.
            is_text
        } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            // `0755` comes out as `493`, and a very long number is rounded.
            digits != shown.trim_start_matches('-') && (is_text || wants_text || !digits.starts_with('0'))
        } else if digits.starts_with("0x") || digits.starts_with("0o") {
            // `0x1F` comes out as `31`.
            is_text && !wants_number
        } else if digits.contains(['e', 'E']) {
            // `1e3` comes out as `1000`.
            is_version || (is_text && is_like_hash(digits))
        } else if digits.contains('_') {
            // Whoever writes `1_000` means a number.
            false
        } else {
            // `1.10` comes out as `1.1`.
            is_version || (is_text && !is_amount)
        }
    };
    let rewritten = case.rewritten_prints(0).filter_map(Appearance::of_rewritten);
    let shown = case.prints(0).map(Appearance::of).chain(rewritten).find(is_lost)?.shown;
    let read_as = if matches!(value.data, Data::Bool(_)) { "a boolean" } else { "a number" };
    let message = format!("YAML reads this as {read_as}, so it comes out as {}", case.quoting(shown, "other text"));
    let help = if case.judge.secrets.has(case.id) {
        "put it in quotes".to_owned()
    } else if matches!(value.data, Data::Bool(_)) {
        format!("put it in quotes: \"{spelling}\"; or write {shown}, if that is meant")
    } else {
        format!("put it in quotes: \"{spelling}\"")
    };
    Some(case.finding(message, help))
}

/// Whether a number looks like a commit's hash, such as `1234e56`, where nobody meant a power of ten.
fn is_like_hash(digits: &str) -> bool {
    digits.len() >= SHORTEST_HASH && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
}
