//! How alike two keys are.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::Mistake;

// These costs are on the scale of those in `search`: the lower, the likelier the mistake.
/// One letter is missing, added, changed or swapped with the next.
pub(super) const ONE_EDIT_COST: u32 = 20;
const TWO_EDITS_COST: u32 = 36;
const SAME_FIRST_WORDS_COST: u32 = 44;
const SAME_LAST_WORDS_COST: u32 = 48;
const SYNONYM_COST: u32 = 46;

/// Keys that differ by more edits than this are no typo of each other.
const MOST_EDITS: usize = 2;
/// A key of at most this many bytes is one edit away from many unrelated words.
const SHORT_KEY: usize = 3;
/// A key of one letter is one edit away from any other.
const SHORTEST_WITH_TYPO: usize = 2;
/// Longer keys are not compared, since the time grows with the square of the length.
const LONGEST_WITH_TYPO: usize = 100;
/// In a shorter key, two edits usually make another word.
const SHORTEST_WITH_TWO_EDITS: usize = 8;
/// The bytes that two names must share at one end to count as names for the same thing.
const SHORTEST_SHARED_WORDS: usize = 4;

/// Last words that a name may gain and still mean the same, as `replicaCount` does. Any other makes it another thing.
const FILLERS: [&str; 14] = [
    "", "count", "name", "names", "number", "list", "override", "ref", "seconds", "spec", "config", "template",
    "enabled", "value",
];

/// Names of the switch that turns its parent on.
const ON_SWITCHES: [&str; 5] = ["enabled", "enable", "create", "install", "deploy"];
/// Words that charts use for one another.
const SYNONYMS: [&[&str]; 5] =
    [&ON_SWITCHES, &["tag", "version"], &["size", "storage"], &["repository", "repo"], &["host", "hostname", "domain"]];
/// Longer words that are two edits apart.
const OPPOSITES: [[&str; 2]; 6] = [
    ["ingress", "egress"],
    ["internal", "external"],
    ["include", "exclude"],
    ["import", "export"],
    ["encrypt", "decrypt"],
    ["encryption", "decryption"],
];
/// First and last words that only say that a list is added to the chart's own: `extraEnvVars` is `env`.
const ADDITIONS: ([&str; 3], [&str; 3]) = (["extra", "additional", "custom"], ["vars", "variables", "s"]);

pub(crate) fn is_switch_name(name: &str) -> bool {
    ON_SWITCHES.contains(&name)
}

fn are_synonyms(written: &str, known: &str) -> bool {
    fn core(name: &str) -> &str {
        let rest = ADDITIONS.0.iter().find_map(|word| name.strip_prefix(word)).unwrap_or(name);
        let is_ending = |word: &&&str| {
            rest.get(rest.len().saturating_sub(word.len())..).is_some_and(|end| end.eq_ignore_ascii_case(word))
        };
        &rest[..rest.len() - ADDITIONS.1.iter().find(is_ending).map_or(0, |word| word.len())]
    }
    let [one, other] = [core(written), core(known)];
    (one.len() >= SHORT_KEY && one.eq_ignore_ascii_case(other))
        || SYNONYMS.iter().any(|words| words.contains(&written) && words.contains(&known))
}

/// A name in lower case, without hyphens and underscores.
pub(super) fn normalized(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_'], "")
}

/// A hash that is the same for keys that differ only in case, hyphens and underscores.
pub(super) fn normalized_hash(name: &str) -> u64 {
    let mut hasher = FxHasher::default();
    name.bytes()
        .filter(|byte| !matches!(byte, b'-' | b'_'))
        .for_each(|byte| byte.to_ascii_lowercase().hash(&mut hasher));
    hasher.finish()
}

/// The cost of reading `written` as the different key `known`, where one could be meant for the other.
///
/// | `written` | `known` | result |
/// |---|---|---|
/// | `ingres` | `ingress` | a typo, at [`ONE_EDIT_COST`] |
/// | `anotation` | `annotations` | a typo, at [`TWO_EDITS_COST`] |
/// | `replicas` | `replicaCount` | another name, at [`SAME_FIRST_WORDS_COST`] |
/// | `annotations` | `podAnnotations` | another name, at [`SAME_LAST_WORDS_COST`] |
/// | `enabled` | `create` | another name, at [`SYNONYM_COST`] |
/// | `ipv4` | `ipv6` | `None`: numbered keys are different settings |
pub(super) fn likeness(written: &str, known: &str) -> Option<(u32, Mistake)> {
    match likeness_of_letters(written, known) {
        None if are_synonyms(written, known) => Some((SYNONYM_COST, Mistake::OtherName)),
        found => found,
    }
}

fn likeness_of_letters(written: &str, known: &str) -> Option<(u32, Mistake)> {
    let shorter_length = written.len().min(known.len());
    let length_gap = written.len().abs_diff(known.len());
    let is_same_letter = |(a, b): &(u8, u8)| a.eq_ignore_ascii_case(b);
    let shared_start = written.bytes().zip(known.bytes()).take_while(is_same_letter).count();
    let shared_end = written.bytes().rev().zip(known.bytes().rev()).take_while(is_same_letter).count();
    let is_short = shorter_length <= SHORT_KEY;
    if (shared_start + shared_end == 0 && !is_short) || written.contains('.') != known.contains('.') {
        return None;
    }
    if length_gap <= MOST_EDITS && shorter_length >= SHORTEST_WITH_TYPO && written.len() <= LONGEST_WITH_TYPO {
        let is_digit = |c: char| c.is_ascii_digit();
        if written.trim_end_matches(is_digit) == known.trim_end_matches(is_digit) {
            return None;
        }
        let edits = strsim::osa_distance(&written.to_lowercase(), &known.to_lowercase());
        // One changed letter makes a short key another word, so there only a missing, added or swapped letter counts.
        let is_swap = || shorter_length + length_gap >= SHORT_KEY && letter_sum(written) == letter_sum(known);
        if edits == 1 && (!is_short || length_gap == 1 || is_swap()) {
            return Some((ONE_EDIT_COST, Mistake::Typo));
        }
        if edits == MOST_EDITS && shorter_length >= SHORTEST_WITH_TWO_EDITS && !has_other_word(written, known) {
            return Some((TWO_EDITS_COST, Mistake::Typo));
        }
    }
    let singular_length = |name: &str| name.strip_suffix('s').unwrap_or(name).len();
    let is_word_boundary =
        |name: &str, at: usize| name.as_bytes().get(at).is_none_or(|byte| !byte.is_ascii_lowercase());
    let is_start_of =
        |name: &str, other: &str| shared_start >= singular_length(name) && is_word_boundary(other, shared_start);
    if shared_start >= SHORTEST_SHARED_WORDS && (is_start_of(written, known) || is_start_of(known, written)) {
        return Some((SAME_FIRST_WORDS_COST, Mistake::OtherName));
    }
    let ends_in_whole_words = |name: &str| is_word_boundary(name, name.len() - shared_end);
    if shared_end >= SHORTEST_SHARED_WORDS
        && shared_end == shorter_length
        && (ends_in_whole_words(written) || ends_in_whole_words(known))
    {
        return Some((SAME_LAST_WORDS_COST, Mistake::OtherName));
    }
    None
}

/// Whether two names differ in one word that is no typo of the other, as in `minReplicas` and `maxReplicas`.
fn has_other_word(written: &str, known: &str) -> bool {
    let [written, known] = [written, known].map(words);
    let mut differing = written.iter().zip(&known).filter(|(one, other)| one != other);
    let (Some((one, other)), None) = (differing.next(), differing.next()) else { return false };
    let are_opposite = OPPOSITES.iter().any(|pair| pair.contains(&one.as_str()) && pair.contains(&other.as_str()));
    written.len() == known.len() && (are_opposite || one.len().max(other.len()) <= SHORT_KEY)
}

/// The words of a name in camel case, or with hyphens or underscores, in lower case.
fn words(name: &str) -> Vec<String> {
    let mut words = vec![String::new()];
    for (c, before) in name.chars().zip(" ".chars().chain(name.chars())) {
        if matches!(before, '-' | '_') || (c.is_uppercase() && before.is_lowercase()) {
            words.push(String::new());
        }
        words.last_mut().into_iter().for_each(|word| word.extend(c.to_lowercase().filter(|c| c.is_alphanumeric())));
    }
    words
}

pub(crate) fn is_typo(written: &str, known: &str) -> bool {
    likeness(written, known).is_some_and(|(_, mistake)| mistake == Mistake::Typo)
}

/// Whether two names start alike and then go on to name different things, as `storage` and `storageClass` do.
pub(super) fn differ_in_meaning(written: &str, known: &str) -> bool {
    if are_synonyms(written, known) {
        return false;
    }
    let written = normalized(written);
    let known = normalized(known);
    let start = written.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
    let adds_filler = |name: &str| name.get(start..).is_some_and(|rest| rest == "s" || FILLERS.contains(&rest));
    !(written.ends_with(&known) || known.ends_with(&written) || (adds_filler(&written) && adds_filler(&known)))
}

/// Whether a field is a key under a longer name, as `storageClassName` is `storageClass`.
pub(crate) fn is_other_name(key: &str, field: &str) -> bool {
    field.strip_prefix(key).is_some_and(|rest| FILLERS.contains(&&*normalized(rest)))
}

/// A sum that ignores case and the order of the letters, so it is the same for `tga` and `tag`.
fn letter_sum(name: &str) -> u32 {
    name.bytes().map(|byte| u32::from(byte.to_ascii_lowercase())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn typos_are_alike_and_other_words_are_not() {
        let mistake = |written: &str, known: &str| likeness(written, known).map(|(_, mistake)| mistake);
        assert_eq!(mistake("ingres", "ingress"), Some(Mistake::Typo));
        assert_eq!(likeness("anotation", "annotations"), Some((TWO_EDITS_COST, Mistake::Typo)));
        assert_eq!(mistake("tga", "tag"), Some(Mistake::Typo));
        assert_eq!(mistake("replicas", "replicaCount"), Some(Mistake::OtherName));
        assert_eq!(mistake("annotations", "podAnnotations"), Some(Mistake::OtherName));
        assert!(differ_in_meaning("storageClass", "storage") && !differ_in_meaning("replicas", "replicaCount"));
        assert_eq!(mistake("min", "max"), None);
        for (one, other) in [
            ("minReplicas", "maxReplicas"),
            ("extraEgress", "extraIngress"),
            ("internal", "external"),
            ("tcp_ports", "udp_ports"),
        ] {
            assert_eq!(mistake(one, other), None, "{one}");
        }
        assert_eq!(mistake("ipv4", "ipv6"), None);
        assert_eq!(normalized_hash("pull-policy"), normalized_hash("pullPolicy"));
    }
}
