//! Generated input, from a fixed seed, never causes a panic.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use values_why_base::source::{Origin, Source};
use values_why_engine::release::set::{self, Typing};
use values_why_engine::template;

use super::chart;
use crate::support::stderr;

const TOKENS: &str = "{{ {{ }} }} {{- -}} if else end range with define template block break $x $ := = , . .a ( ) | f \
    \" ` ' \\ \\x \\u /* */ 1 0x 1e - é nil";
const FUNCTIONS: &str = "and or not eq lt len index slice print printf list dict set unset merge mergeOverwrite \
    deepCopy pick omit get dig hasKey pluck keys values append concat first last rest uniq without has compact chunk \
    sortAlpha join split splitList default coalesce ternary required kindOf quote indent trim trimAll trunc replace \
    substr toYaml fromYaml toJson fromJson fromYamlArray toToml toString tpl until add regexReplaceAll b64enc b64dec";
const OPERANDS: &str = "$m $m $l $x $x . $ .Values .Values.map .Values.list .Values.text .Values.code .Values.no.such \
    $m.a .Files .Chart nil true 0 1 -1 3 1.5 `` `a` `é€` `%v%5s` `a:`";
const VALUES: &str =
    "map: {a: {b: é}, c: null}\nlist: [1, {a: 2}, é]\ntext: \"é: [€]\\n\"\ncode: 'é{{ .Values.text }}'\n";

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Config::default() }
}

fn word(words: &'static str) -> impl Strategy<Value = String> {
    select(words.split_whitespace().collect::<Vec<_>>()).prop_map(String::from)
}

fn expression() -> impl Strategy<Value = String> {
    word(OPERANDS).prop_recursive(3, 24, 3, |inner| {
        (word(FUNCTIONS), vec(inner, 1..4)).prop_map(|(name, arguments)| format!("({name} {})", arguments.join(" ")))
    })
}

fn statements() -> impl Strategy<Value = String> {
    let start = select(&["", "$x = ", "$l = ", "set $m `a` ", "include `t` "][..]);
    let action = (start, expression()).prop_map(|(start, value)| format!("é: {{{{ {start}{value} }}}}\n"));
    action.prop_recursive(3, 16, 3, |inner| {
        (word("if with range"), expression(), vec(inner.clone(), 1..4), inner).prop_map(
            |(keyword, test, body, other)| {
                format!("{{{{ {keyword} {test} }}}}{}{{{{ else }}}}{other}{{{{ end }}}}", body.concat())
            },
        )
    })
}

proptest! {
    #![proptest_config(seeded(3_000))]

    #[test]
    fn a_template_parses_or_fails_at_a_place_in_it(tokens in vec((word(TOKENS), " ?"), 0..16)) {
        let text = tokens.into_iter().fold("{{".to_owned(), |text, (token, space)| text + &token + &space);
        match template::parse(&text, &|name| (name == "f").then_some(0)) {
            Ok(parsed) => prop_assert!(parsed.tokens <= text.len()),
            Err(error) => prop_assert!(error.offset <= text.len()),
        }
    }

    #[test]
    fn a_set_flag_gives_keys_or_says_why_not(text in r#"(a|é|0|9{12}|null|\[1\]|a=|[-=,.\[\]{}\\" ]){0,12}"#) {
        let source = Source::new("--set", text.as_str(), Origin::Flag);
        for typing in [Typing::Auto, Typing::Json, Typing::Literal] {
            match set::parse(&text, typing, &|range| source.place(range)) {
                Ok(assignments) => prop_assert!(assignments.iter().all(|assignment| !assignment.path.is_empty())),
                Err(error) => prop_assert!(!error.message.is_empty()),
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn any_templates_give_a_report(bodies in vec(statements(), 12)) {
        let sandbox = chart("{{ define `t` }}{{ if . }}{{ toYaml . }}{{ end }}{{ end }}", VALUES);
        for (number, body) in bodies.iter().enumerate() {
            let start = "{{ $m := dict `b` .Values.map }}{{ $l := list 1 }}{{ $x := .Values.text }}";
            sandbox.write(format!("app/templates/{number}.yaml"), format!("{start}{body}"));
        }
        let run = sandbox.plugin(&["app", "-f", "values.yaml", "--no-render", "--output", "json"]).assert();
        prop_assert!(run.get_output().stdout.starts_with(b"{"), "{}", stderr(&run));
    }
}
