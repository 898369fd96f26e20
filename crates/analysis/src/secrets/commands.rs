//! Whether an item of a list is secret by the items before it, as in the arguments of a command.

use values_why_base::path::Key;
use values_why_base::sensitive::{folded, is_secret_name, names_a_reference};

use super::appearance::Neighbours;
use super::forms::has_secret_form;

/// How far back in a list the name of its program is looked for.
const MOST_ARGUMENTS: usize = 32;

/// The second item of `[--password, x]`, or the last of `[mysql, -px]` and `[curl, -u, "me:x"]`.
pub(super) fn is_secret_argument(path: &[Key], text: &str, neighbours: Neighbours<'_>) -> bool {
    let Some((&Key::Index(index), list)) = path.split_last() else { return false };
    let item = |list: &[Key], index: usize| neighbours(&[list, &[Key::Index(index)]].concat());
    let before = index.checked_sub(1).and_then(|index| item(list, index)).unwrap_or_default();
    let is_flag = before.starts_with('-') && !before.contains(['=', ' ']);
    if !text.starts_with("--") && ((is_flag && is_secret_name(&before)) || is_password_setting(&before, text)) {
        return true;
    }
    if !is_flag && !text.starts_with('-') {
        return false;
    }
    // A container has its program in `command`, and the rest in `args`.
    let command = [&list[..list.len().saturating_sub(1)], &[Key::from("command")]].concat();
    let programs = (index.saturating_sub(MOST_ARGUMENTS)..index).filter_map(|index| item(list, index));
    let mut programs = programs.chain(item(&command, 0)).chain(neighbours(&command)).chain([String::new()]);
    programs.any(|program| {
        let start = if is_flag { format!("{program} {before}") } else { program };
        !start.starts_with('-') && has_secret_form(&format!("{start} {text}")) && !has_secret_form(&start)
    })
}

/// As in `[config, set, password, x]`. A list of names, such as `[DB_PASSWORD, DB_USER]`, sets nothing.
fn is_password_setting(name: &str, text: &str) -> bool {
    let is_word = !name.contains(['=', ' ', ':', '/', '$']);
    let is_name = text.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_') || is_secret_name(text);
    let is_password = ["password", "passwd", "requirepass"].iter().any(|ending| folded(name).ends_with(ending));
    is_word && is_password && !names_a_reference(name) && !is_name && !text.starts_with('-')
}
