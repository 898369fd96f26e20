//! Small repairs of one line of a template. They are only candidates: a trial decides.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use values_why_base::source::Place;
use values_why_engine::trace::CONTEXT_FIELDS;

/// The members of Helm's context, and those of theirs that people write in lower case.
const BUILT_INS: [&str; 12] = [
    "Values", "Release.Name", "Release.Namespace", "Release.Service", "Release", "Chart.Name", "Chart.Version",
    "Chart.AppVersion", "Chart", "Capabilities", "Files", "Template",
];
const CONTROL_WORDS: [&str; 8] = ["if", "else", "end", "with", "range", "define", "block", "/*"];

/// What is wrong with a line of a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TemplateFault {
    Scope,
    Spelling,
    Hyphen,
    Braces,
    Quote,
    Tpl,
    ToYaml,
    /// What the line prints stands beside the key above it, and not beneath.
    BesideKey,
    Indent,
    Trim,
    /// `default` is given the value first, and the fallback second.
    DefaultOrder,
    /// `default` replaces `false`, `0` and `""`.
    DefaultForEmpty,
}

impl TemplateFault {
    /// Whether no value at all gets through such a line.
    pub fn is_in_syntax(self) -> bool {
        matches!(self, Self::Scope | Self::Spelling | Self::Hyphen | Self::Braces)
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Scope => "inside `range` or `with` the dot is another value, and the top is written `$`",
            Self::Spelling => "Helm's own objects are spelled with capitals, as .Values is",
            Self::Hyphen => "a key with a hyphen can be read only with `index`",
            Self::Braces => "the braces of an action must stand together",
            Self::Quote => "the template prints it with no quotes",
            Self::Tpl => "the template does not render it",
            Self::ToYaml => "the template prints a map or list without `toYaml`",
            Self::BesideKey => "the template does not indent it beneath its key",
            Self::Indent => "the template indents it wrongly",
            Self::Trim => "a `-}}` joins two lines",
            Self::DefaultOrder => "`default` takes the fallback first, so here the fallback always wins",
            Self::DefaultForEmpty => "`default` also replaces false and 0",
        }
    }
}

/// A line of a template, and the text that it should have.
#[derive(Clone, Debug)]
pub struct Repair {
    pub line: Place,
    pub text: String,
    pub fault: TemplateFault,
}

impl Repair {
    /// As an order.
    pub fn words(&self) -> String {
        format!("write the template's line as `{}`", self.text.trim())
    }
}

/// Each repair that the line of `place` allows, likeliest first.
pub fn repairs_of(place: &Place) -> Vec<Repair> {
    let source = &place.source;
    let line = source.place(source.line_range(place.line()));
    let old = line.text();
    let mut found = vec![
        (TemplateFault::Braces, joined_braces(old)),
        (TemplateFault::Spelling, in_actions(old, capitalized)),
        (TemplateFault::Hyphen, in_actions(old, indexed)),
        (TemplateFault::Scope, in_actions(old, from_top)),
        (TemplateFault::DefaultOrder, in_actions(old, with_fallback_first)),
        (TemplateFault::DefaultForEmpty, in_actions(old, with_fallback_only_if_unset)),
    ];
    if let Some(action) = Action::only_in(old) {
        let repairs = action.repairs(&source.text[..line.start()]).into_iter();
        found.extend(repairs.map(|(fault, text)| (fault, format!("{}{text}{}", action.before, action.after))));
    }
    found.push((TemplateFault::Trim, old.replace("-}}", "}}")));
    let changed = found.into_iter().filter(|(_, text)| text != old);
    changed.map(|(fault, text)| Repair { line: line.clone(), text, fault }).collect()
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a fixed pattern")
}

static ACTION: LazyLock<Regex> = LazyLock::new(|| pattern(r"\{\{(.*?)\}\}"));

fn in_actions(line: &str, edit: fn(&str) -> String) -> String {
    ACTION.replace_all(line, |found: &Captures<'_>| edit(&found[0])).into_owned()
}

/// A formatter of YAML takes an action for two maps, and spaces their braces.
fn joined_braces(line: &str) -> String {
    if line.contains("{ {") { line.replace("{ {", "{{").replace("} }", "}}") } else { line.to_owned() }
}

fn capitalized(action: &str) -> String {
    static CHAIN: LazyLock<Regex> = LazyLock::new(|| pattern(r"([\s({$-])\.([\w.]+)"));
    let respelled = |found: &Captures<'_>| {
        let chain = if found[2].to_lowercase().starts_with("value.") {
            format!("Values{}", &found[2][5..])
        } else {
            found[2].to_owned()
        };
        let is_start = |name: &&str| {
            chain.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name))
                && chain[name.len()..].chars().next().is_none_or(|next| next == '.')
        };
        let name = BUILT_INS.into_iter().find(is_start).unwrap_or_default();
        format!("{}.{name}{}", &found[1], &chain[name.len()..])
    };
    CHAIN.replace_all(action, respelled).into_owned()
}

fn indexed(action: &str) -> String {
    static HYPHENATED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\$?\.Values)((?:\.\w+)+-\w[\w.-]*)"));
    let call = |found: &Captures<'_>| {
        let keys: Vec<String> = found[2].split('.').skip(1).map(|key| format!("\"{key}\"")).collect();
        format!("(index {} {})", &found[1], keys.join(" "))
    };
    HYPHENATED.replace_all(action, call).into_owned()
}

fn from_top(action: &str) -> String {
    static BUILT_IN: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"([\s({{-])\.({})\b", CONTEXT_FIELDS.join("|"))));
    // The context follows another argument. A dot straight after a function's name is the value at hand.
    static PASSED_DOT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r#"\b((?:include|template|tpl)\s(?:[^|]*[")]|(?:[^|]*\s)?[.$][\w.]*)\s+)\.([\s)|}])"#)
    });
    PASSED_DOT.replace_all(&BUILT_IN.replace_all(action, "${1}$$.${2}"), "${1}$$${2}").into_owned()
}

fn with_fallback_first(action: &str) -> String {
    static SWAPPED: LazyLock<Regex> = LazyLock::new(|| pattern(r#"\bdefault\s+([$.][\w.]+)\s+("[^"]*"|\w[\w.]*)"#));
    SWAPPED.replace_all(action, "default $2 $1").into_owned()
}

fn with_fallback_only_if_unset(action: &str) -> String {
    static PIPED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?<value>[$.][\w.]+)\s*\|\s*default\s+(?<fallback>"[^"]*"|[\w.$]+)"#));
    static CALLED: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"\bdefault\s+(?<fallback>"[^"]*"|[\w.$]+)\s+(?<value>[$.][\w.]+)"#));
    const TESTED: &str = r#"ternary $fallback $value (kindIs "invalid" $value)"#;
    CALLED.replace_all(&PIPED.replace_all(action, TESTED), TESTED).into_owned()
}

/// The one action of a line that prints, where no text follows it.
struct Action<'l> {
    before: &'l str,
    after: &'l str,
    /// Its pipeline, without a last `indent` or `nindent`.
    code: String,
    indent: Option<usize>,
}

impl<'l> Action<'l> {
    fn only_in(line: &'l str) -> Option<Self> {
        static INDENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\s*\|\s*n?indent\s+(\d+)$"));
        let code_of = |action: &str| action.trim_matches(['{', '}', '-', ' ']).to_owned();
        let prints = |code: &str| {
            !code.contains(":=") && code.split_whitespace().next().is_some_and(|word| !CONTROL_WORDS.contains(&word))
        };
        let printing: Vec<_> = ACTION.find_iter(line).filter(|action| prints(&code_of(action.as_str()))).collect();
        let [action] = printing[..] else { return None };
        let after = &line[action.end()..];
        if !ACTION.replace_all(after, "").trim().is_empty() {
            return None;
        }
        let code = code_of(action.as_str());
        let indent = INDENT.captures(&code).and_then(|found| found[1].parse().ok());
        // Only `include` gives text that can be piped.
        let code = INDENT.replace(&code, "").replacen("template \"", "include \"", 1);
        Some(Self { before: &line[..action.start()], after, code, indent })
    }

    /// The actions that might stand in its place. `above` is the template's text before the line.
    fn repairs(&self, above: &str) -> Vec<(TemplateFault, String)> {
        let Self { code, indent, .. } = self;
        let before = &*ACTION.replace_all(self.before, "");
        let is_alone = before.trim().is_empty();
        let follows_key = before.trim_end().ends_with(':');
        let is_encoded = ["toYaml", "toJson", "include ", "quote"].iter().any(|name| code.contains(name));
        let mut found = Vec::new();
        if !is_encoded && indent.is_none() && (follows_key || before.trim() == "-") {
            found.push((TemplateFault::Quote, format!("{{{{ {code} | quote }}}}")));
        }
        let (first, rest) = code.split_at(code.find(" |").unwrap_or(code.len()));
        let end = indent.map_or(String::new(), |indent| format!(" | nindent {indent}"));
        let opening = if indent.is_some() { "{{-" } else { "{{" };
        let argument = if first.contains(' ') { format!("({first})") } else { first.to_owned() };
        found.push((TemplateFault::Tpl, format!("{opening} tpl {argument} ${rest}{end} }}}}")));
        if !is_alone && !follows_key {
            return found;
        }

        let is_text = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with(['{', '#']);
        let parent = if follows_key { before } else { above.lines().rfind(is_text).unwrap_or_default() };
        let column = parent.len() - parent.trim_start_matches([' ', '-']).len();
        let opens = parent.trim_end().trim_end_matches('-').ends_with([':', '|', '>']);
        let mut columns = if opens { vec![column + 2] } else { vec![column, column.saturating_sub(2), column + 2] };
        columns.extend([before.len()].into_iter().filter(|own| is_alone && !columns.contains(own)).collect::<Vec<_>>());
        for wanted in columns {
            let printed = |code: &str| format!("{{{{- {code} | nindent {wanted} }}}}");
            let is_beside = opens && wanted > column && indent.is_some_and(|indent| indent <= column);
            found.push((if is_beside { TemplateFault::BesideKey } else { TemplateFault::Indent }, printed(code)));
            if !is_encoded {
                found.push((TemplateFault::ToYaml, printed(&format!("{code} | toYaml"))));
            }
        }
        found
    }
}

#[cfg(test)]
mod tests {
    use values_why_base::source::{Origin, Source};

    use super::TemplateFault::*;
    use super::*;

    #[test]
    fn only_the_context_becomes_the_top() {
        assert_eq!(from_top("{{ tpl (toYaml . | nindent 4) $ }}"), "{{ tpl (toYaml . | nindent 4) $ }}");
        assert_eq!(from_top("{{ tpl (toYaml .) . }} "), "{{ tpl (toYaml .) $ }} ");
        assert_eq!(from_top("{{ tpl .text . }}"), "{{ tpl .text $ }}");
    }

    #[test]
    fn each_fault_has_its_repair() {
        let rows = [
            ("a: { { .Values.a } }", Braces, "a: {{ .Values.a }}"),
            ("a: {{.values.a}}-{{ $.release.name }}", Spelling, "a: {{.Values.a}}-{{ $.Release.Name }}"),
            ("a: {{ .Values.my-db.port | int }}", Hyphen, "a: {{ (index .Values \"my-db\" \"port\") | int }}"),
            ("a: {{ .Values.a }}{{ include \"x\" . }}", Scope, "a: {{ $.Values.a }}{{ include \"x\" $ }}"),
            ("a: {{ .Values.a }}", Quote, "a: {{ .Values.a | quote }}"),
            ("a: {{ .Values.a | quote }}", Tpl, "a: {{ tpl .Values.a $ | quote }}"),
            ("  a: {{ .Values.a }}", ToYaml, "  a: {{- .Values.a | toYaml | nindent 4 }}"),
            ("  a:\n{{ toYaml . | indent 2 }}", BesideKey, "{{- toYaml . | nindent 4 }}"),
            ("  - name: x\n{{ toYaml . | indent 8 }}", Indent, "{{- toYaml . | nindent 4 }}"),
            ("a: {{ default .Values.a \"x\" }}", DefaultOrder, "a: {{ default \"x\" .Values.a }}"),
            ("{{ if .a | default true }}", DefaultForEmpty, "{{ if ternary true .a (kindIs \"invalid\" .a) }}"),
            ("{{- if .a -}}", Trim, "{{- if .a }}"),
        ];
        for (template, fault, repaired) in rows {
            let source = Source::new("", template, Origin::Stream);
            let repairs = repairs_of(&source.place(template.len() - 1..template.len()));
            assert_eq!(repairs.iter().find(|repair| repair.fault == fault).map(|it| &*it.text), Some(repaired));
        }
    }
}
