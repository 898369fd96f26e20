//! Which objects the `target` of a patch picks.

use regex::Regex;

use values_why_base::yaml::Node;

use crate::object::Object;
use crate::tree;

pub(super) fn selects(target: &Node, object: &Object) -> bool {
    let fits = |field: &str, texts: &[&str]| {
        tree::field(target, field).is_none_or(|pattern| {
            let is_regex = pattern.contains(|c: char| !c.is_ascii_alphanumeric() && c != '-');
            let regex = if is_regex { Regex::new(&format!("^(?:{pattern})$")).ok() } else { None };
            texts.iter().any(|text| *text == pattern || regex.as_ref().is_some_and(|regex| regex.is_match(text)))
        })
    };
    let labelled = |field: &str, map: &str| {
        tree::field(target, field).is_none_or(|selector| satisfies(&selector, object.node.find(map)))
    };
    fits("kind", &[object.kind()])
        && fits("name", &object.names().collect::<Vec<_>>())
        && fits("group", &[object.group()])
        && fits("version", &[object.version()])
        && fits("namespace", &object.namespaces())
        && labelled("labelSelector", "metadata.labels")
        && labelled("annotationSelector", "metadata.annotations")
}

/// Whether labels meet a selector such as `a=b,!c,d notin (e,f)`.
fn satisfies(selector: &str, labels: Option<&Node>) -> bool {
    let mut in_set = false;
    let mut requirements = selector.split(|c| {
        in_set = (in_set || c == '(') && c != ')';
        c == ',' && !in_set
    });
    requirements.all(|requirement| {
        let mut words =
            requirement.split(|c: char| "!=(),".contains(c) || c.is_whitespace()).filter(|word| !word.is_empty());
        let label = words.next().and_then(|key| labels?.get(key)?.to_text());
        let operator = if requirement.contains('(') { words.next() } else { None };
        let holds = label.is_some_and(|label| !requirement.contains(['=', '(']) || words.any(|word| word == label));
        holds != (requirement.contains('!') || operator == Some("notin"))
    })
}

#[cfg(test)]
mod tests {
    use values_why_base::source::{Origin, Source};

    use super::*;

    #[test]
    fn label_selectors_read_as_in_kubernetes() {
        let place = Source::new("-", "", Origin::Stream).place(0..0);
        let labels = Node::from_json(&serde_json::json!({"a": "1", "b": "2"}), &place);
        for selector in ["a=1,b==2", "a", "!c", "c!=1", "a in (0, 1),b notin (3,4)", "c notin (true)"] {
            assert!(satisfies(selector, Some(&labels)), "{selector}");
        }
        for selector in ["a=2", "c", "!a", "a!=1", "a=1,b in (3,4)", "a notin (1)"] {
            assert!(!satisfies(selector, Some(&labels)), "{selector}");
        }
    }
}
