//! Any text parses as a Go template or gives an error.

#![no_main]

use helm_values_why_fuzz::on_large_stack;

use values_why_engine::template;

libfuzzer_sys::fuzz_target!(|text: &str| {
    on_large_stack(|| {
        let function = |name: &str| (!name.starts_with("undefined")).then_some(name.len());
        drop(template::parse(text, &function));
    });
});
