//! Shell completion, in the form that Helm and kubectl ask a plugin for.

use clap::CommandFactory;

use values_why_driver::helm::flags::{HELM_FLAGS, Property};

use super::args::Args;

/// Tells the shell to offer no file names, or to offer them.
const NO_FILES: &str = ":4";
const FILES: &str = ":0";

/// The candidates for the last of `words`, one on a line.
pub(super) fn complete(words: &[String]) -> String {
    let (unfinished, before) = words.split_last().map_or(("", &[][..]), |(last, before)| (last.as_str(), before));
    let mut command = Args::command();
    command.build();
    let flags = || command.get_arguments().filter(|flag| !flag.is_hide_set());
    let (flag, unfinished) = match unfinished.split_once('=') {
        Some((flag, rest)) if flag.starts_with("--") => (Some(flag), rest),
        _ => (before.last().map(String::as_str), unfinished),
    };
    let is_named = |own: &&clap::Arg| {
        own.get_long() == flag.and_then(|flag| flag.strip_prefix("--"))
            || (own.get_short() == Some('o') && flag == Some("-o"))
    };
    let choices = flags()
        .find(is_named)
        .filter(|own| own.get_action().takes_values())
        .map(clap::Arg::get_possible_values)
        .unwrap_or_default();
    let mut candidates: Vec<String> = if !choices.is_empty() {
        choices.iter().map(|choice| choice.get_name().to_owned()).collect()
    } else if unfinished.starts_with('-') {
        let helm_flags =
            HELM_FLAGS.iter().filter(|flag| !flag.has(Property::NotCompleted)).map(|flag| flag.name.to_owned());
        flags().filter_map(clap::Arg::get_long).map(|long| format!("--{long}")).chain(helm_flags).collect()
    } else {
        return format!("{FILES}\n");
    };
    candidates.retain(|candidate| candidate.starts_with(unfinished));
    candidates.sort();
    candidates.iter().map(String::as_str).chain([NO_FILES]).map(|line| format!("{line}\n")).collect()
}
