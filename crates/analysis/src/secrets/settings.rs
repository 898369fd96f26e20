//! Whether a text, such as a program's configuration file, gives a value to a secret name.

use values_why_base::sensitive::{folded, is_secret_name, is_secret_variable, names_a_reference};

use super::is_switch;

/// What may stand between a name and its sign: `"a": x`, `conf['a'] = x`.
const AFTER_NAME: [char; 7] = [' ', '\t', '"', '\'', '`', ']', '\\'];

/// Words after which a name and a value follow with only a blank between, as in `ENV TOKEN x`.
const SETTERS: [&str; 7] = ["env", "setenv", "set", "setx", "define", "param", "fastcgi_param"];

/// As in `password: x`, `--password x`, `define('PASSWORD', 'x')`, or `name: TOKEN` above `value: x`.
pub(super) fn sets_secret(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let mut end = 0;
    text.split_inclusive(|c| !is_in_name(c)).any(|piece| {
        let name = piece.trim_end_matches(|c| !is_in_name(c));
        let before = &text[..end];
        let after = &text[end + name.len()..];
        end += piece.len();
        // A host's name may have such a word, and a port after its colon.
        let own_name = name.rsplit('.').next().unwrap_or_default();
        let Some(value) = value_of(before, name, after) else { return false };
        is_secret_value(value) && (is_secret_name(own_name) || is_secret_variable(name)) && !names_a_reference(name)
    })
}

/// The text from a name's value onwards, if the name is given one. `before` and `after` surround the name.
fn value_of<'t>(before: &str, name: &str, after: &'t str) -> Option<&'t str> {
    let rest = after.trim_start_matches(AFTER_NAME);
    if let Some(value) = rest.strip_prefix([':', '=', '>']) {
        // The end of `</password>` gives no value.
        return if before.ends_with("</") { None } else { Some(value.trim_start_matches(['=', '>'])) };
    }
    let is_quoted = after.starts_with(['"', '\'']);
    if is_quoted && before.trim_end_matches(AFTER_NAME).ends_with('(') {
        return rest.strip_prefix(',');
    }
    if after.starts_with([' ', '\t']) && starts_a_setting(before, name, after) {
        return Some(rest);
    }
    // The name is itself a value, and the next field or element holds the secret.
    let next = rest.strip_prefix("</").and_then(|closing| closing.split_once('>')).map_or(rest, |(_, next)| next);
    let field = next.trim_start_matches([',', '"', '<', ' ', '\t', '\r', '\n']);
    let value = ["value", "Value", "string>"].iter().find_map(|word| field.strip_prefix(word))?;
    Some(value.trim_start_matches([':', '=', '>', '"'])).filter(|value| !value.starts_with("From"))
}

/// Whether a blank after a name is what gives it a value, and is no gap in a sentence.
fn starts_a_setting(before: &str, name: &str, after: &str) -> bool {
    if before.is_empty() || before.ends_with('\n') || name.starts_with('-') {
        return true;
    }
    let lead = before.trim_end_matches([' ', '\t', '$']);
    let mut earlier = lead.rsplit([' ', '\t', '\n']);
    let last = earlier.next().unwrap_or_default();
    if last.is_empty() {
        // An indented line of two words, as in `HTTP_Passwd x`.
        let value = after.lines().next().unwrap_or_default().trim();
        return !value.contains(' ') || value.starts_with(['"', '\'']);
    }
    // The second is the form of `.netrc`: `login me password x`.
    SETTERS.contains(&last.to_ascii_lowercase().as_str())
        || (folded(name).starts_with("passw") && matches!(earlier.next(), Some("login" | "user" | "username")))
}

/// A switch is no secret, and nor is what another program will fill in.
fn is_secret_value(value: &str) -> bool {
    let value = value.trim_start_matches([' ', '\t', '"', '\'', '\\']);
    let first = value.split([' ', '\r', '\n', '"', '\'', ',', ';', '<']).next().unwrap_or_default();
    !value.is_empty() && !is_switch(first) && !["{{", "${", "$("].iter().any(|start| value.starts_with(start))
}
