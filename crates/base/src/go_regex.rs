//! Go's regular expressions, in the syntax of the `regex` crate.

/// Respells a pattern where the two syntaxes differ.
pub fn translate(pattern: &str) -> String {
    let mut out = String::new();
    let mut rest = pattern;
    while !rest.is_empty() {
        rest = if let Some(quoted) = rest.strip_prefix(r"\Q") {
            let (literal, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
            out.push_str(&regex::escape(literal));
            after
        } else if let Some(class) = rest.strip_prefix('[') {
            translate_class(class, &mut out)
        } else if let Some(after) = rest.strip_prefix('{') {
            out.push_str(if starts_count(after) { "{" } else { r"\{" });
            after
        } else {
            translate_atom(rest, &mut out)
        };
    }
    out
}

/// Whether a brace opens `{2}`, `{2,}` or `{2,3}`. Any other is literal in Go.
fn starts_count(after_brace: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    let rest = after_brace.trim_start_matches(digit);
    after_brace.starts_with(digit) && rest.strip_prefix(',').unwrap_or(rest).trim_start_matches(digit).starts_with('}')
}

/// Moves one character or escape to `out`. Go's `\d`, `\w`, `\s` and `\b` know only ASCII.
fn translate_atom<'a>(text: &'a str, out: &mut String) -> &'a str {
    let mut chars = text.chars();
    let first = chars.next();
    let Some(escaped) = first.filter(|c| *c == '\\').and_then(|_| chars.next()) else {
        out.extend(first);
        return chars.as_str();
    };
    match escaped {
        'd' => out.push_str("[0-9]"),
        'D' => out.push_str("[^0-9]"),
        'w' => out.push_str("[[:word:]]"),
        'W' => out.push_str("[[:^word:]]"),
        's' => out.push_str(r"[\t\n\f\r ]"),
        'S' => out.push_str(r"[^\t\n\f\r ]"),
        'b' | 'B' => out.push_str(&format!(r"(?-u:\{escaped})")),
        '<' | '>' => out.push(escaped),
        'p' | 'P' | 'x' if chars.as_str().starts_with('{') => {
            let (whole, rest) = text.split_at(text.find('}').map_or(text.len(), |end| end + 1));
            out.push_str(whole);
            return rest;
        }
        _ => out.extend(['\\', escaped]),
    }
    chars.as_str()
}

/// Go has no nested classes or set operators, and a dash that cannot make a range is literal.
fn translate_class<'a>(text: &'a str, out: &mut String) -> &'a str {
    let body = text.strip_prefix('^').unwrap_or(text);
    out.push_str(if body.len() < text.len() { "[^" } else { "[" });
    let member = |text: &'a str, out: &mut String| match text.strip_prefix(['[', ']', '&', '~', '-']) {
        Some(rest) => {
            out.extend(["\\", &text[..1]]);
            rest
        }
        None => translate_atom(text, out),
    };
    let mut rest = body;
    while !rest.is_empty() && (rest.len() == body.len() || !rest.starts_with(']')) {
        let name = rest.strip_prefix("[:").map(|name| name.trim_start_matches(|c: char| c.is_alphabetic() || c == '^'));
        if let Some(after) = name.and_then(|after| after.strip_prefix(":]")) {
            out.push_str(&rest[..rest.len() - after.len()]);
            rest = after;
            continue;
        }
        let is_set = matches!(rest.as_bytes(), [b'\\', letter, ..] if b"dDwWsSpP".contains(letter));
        rest = member(rest, out);
        if let Some(end) = rest.strip_prefix('-').filter(|end| !is_set && !end.starts_with(']')) {
            out.push('-');
            rest = member(end, out);
        }
    }
    translate_atom(rest, out)
}
