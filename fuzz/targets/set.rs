//! Any argument of a `--set` flag parses or gives an error, and each key that it sets can be spelled as a flag again.

#![no_main]

use values_why_base::source::{Origin, Source};
use values_why_engine::release::set::{self, Typing};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let source = Source::new("--set", text, Origin::Flag);
    for typing in [Typing::Auto, Typing::String, Typing::Json, Typing::Literal] {
        let assignments = set::parse(text, typing, &|range| source.place(range)).unwrap_or_default();
        for assignment in assignments.iter().filter(|_| typing == Typing::Auto) {
            let spelled = format!("{}=1", assignment.path.to_set_key());
            let again = set::parse(&spelled, typing, &|_| source.place(0..0)).expect("a spelled key parses");
            let paths: Vec<_> = again.iter().map(|assignment| &assignment.path).collect();
            assert_eq!(paths, [&assignment.path], "spelled as {spelled}");
        }
    }
});
