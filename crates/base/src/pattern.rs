//! Go's file patterns. `globset` cannot stand in: its `**` must be a whole path step, and its `?` matches one byte.

/// Whether `name` matches: `*` and `?` stop at `/`, `**` does not, and `[a-z]` and `{a,b}` offer a choice.
pub fn matches(pattern: &str, name: &str) -> bool {
    let mut literal_suffix =
        pattern.bytes().rev().take_while(|byte| !matches!(byte, b'*' | b'?' | b']' | b'}' | b'\\'));
    let mut letters = name.bytes().rev();
    if !literal_suffix.all(|byte| letters.next() == Some(byte)) {
        return false;
    }
    // Each pass keeps the offsets in `name` that the pattern so far can reach.
    let mut reached = vec![0];
    let mut rest = pattern;
    while let Some(first) = rest.chars().next()
        && !reached.is_empty()
    {
        rest = &rest[first.len_utf8()..];
        let step_over = |fits: &dyn Fn(char) -> bool| -> Vec<usize> {
            let after = |&at: &usize| name[at..].chars().next().filter(|&c| fits(c)).map(|c| at + c.len_utf8());
            reached.iter().filter_map(after).collect()
        };
        reached = match (first, if first == '{' { split_outside_braces(rest, '}') } else { rest.split_once(']') }) {
            ('*', _) => {
                let deep = rest.starts_with('*');
                rest = rest.trim_start_matches('*');
                spans(name, &reached, |text| deep || !text.contains('/'))
            }
            ('?', _) => step_over(&|c| c != '/'),
            ('[', Some((class, after))) => {
                rest = after;
                step_over(&|c| in_class(class, c))
            }
            ('{', Some((choices, after))) => {
                rest = after;
                spans(name, &reached, |text| matches_a_choice(choices, text))
            }
            ('\\', _) => {
                let escaped = rest.chars().next();
                rest = &rest[escaped.map_or(0, char::len_utf8)..];
                step_over(&|c| Some(c) == escaped)
            }
            _ => step_over(&|c| c == first),
        };
    }
    reached.contains(&name.len())
}

/// Splits at the first `mark` that is neither escaped nor inside further braces.
fn split_outside_braces(text: &str, mark: char) -> Option<(&str, &str)> {
    let mut depth = 0usize;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            _ if character == mark && depth == 0 => return Some((&text[..at], &text[at + 1..])),
            '{' => depth += 1,
            '}' => depth = depth.saturating_sub(1),
            '\\' => drop(characters.next()),
            _ => {}
        }
    }
    None
}

fn matches_a_choice(mut choices: &str, name: &str) -> bool {
    while let Some((choice, others)) = split_outside_braces(choices, ',') {
        if matches(choice, name) {
            return true;
        }
        choices = others;
    }
    matches(choices, name)
}

/// The ends of the stretches of `name` that begin at step_over of `starts` and fit.
fn spans(name: &str, starts: &[usize], fits: impl Fn(&str) -> bool) -> Vec<usize> {
    let reachable = |&end: &usize| starts.iter().any(|&start| name.get(start..end).is_some_and(&fits));
    (0..=name.len()).filter(reachable).collect()
}

fn in_class(class: &str, c: char) -> bool {
    let members: Vec<char> = class.trim_start_matches(['^', '!']).chars().collect();
    let in_range = members.windows(3).any(|range| range[1] == '-' && (range[0]..=range[2]).contains(&c));
    (in_range || (c != '-' && members.contains(&c))) != class.starts_with(['^', '!'])
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn wildcards_classes_and_choices() {
        assert!(matches("files/*.{yml,yaml}", "files/a.yaml") && matches("files/**.json", "files/a/b.json"));
        assert!(matches("{a,{b,c}}.txt", "c.txt") && !matches("{a,{b,c}}.txt", "c}.txt"));
        assert!(matches("[a-c]?", "bé") && matches(r"\*", "*"));
        assert!(!matches("files/*", "files/a/b") && !matches("[^a]", "a") && !matches("*.md", "a.mdx"));
    }
}
