//! How alike two keys are.

use std::hash::{Hash, Hasher};

use rustc_hash::FxHasher;

use super::Mistake;

/// Last words that a name may gain and still mean the same, as `replicaCount` does. Any other makes it another thing.
const FILLERS: [&str; 14] = [
    "", "count", "name", "names", "number", "list", "override", "ref", "seconds", "spec", "config", "template",
    "enabled", "value",
];

/// A name in lower case, without hyphens and underscores.
pub(super) fn loosely(name: &str) -> String {
    name.to_ascii_lowercase().replace(['-', '_'], "")
}

/// The same for keys that differ only in case, hyphens and underscores.
pub(super) fn loose_hash(name: &str) -> u64 {
    let mut hasher = FxHasher::default();
    name.bytes()
        .filter(|byte| !matches!(byte, b'-' | b'_'))
        .for_each(|byte| byte.to_ascii_lowercase().hash(&mut hasher));
    hasher.finish()
}

/// The cost of reading `written` as the different key `known`, where one could be meant for the other.
pub(super) fn likeness(written: &str, known: &str) -> Option<(u32, Mistake)> {
    let (shorter, gap) = (written.len().min(known.len()), written.len().abs_diff(known.len()));
    let (a, b) = (written.as_bytes(), known.as_bytes());
    let same = |(x, y): &(&u8, &u8)| x.eq_ignore_ascii_case(y);
    let (start, end) =
        (a.iter().zip(b).take_while(same).count(), a.iter().rev().zip(b.iter().rev()).take_while(same).count());
    if (start + end == 0 && shorter > 3) || written.contains('.') != known.contains('.') {
        return None;
    }
    if gap <= 2 && shorter >= 2 && written.len() <= 100 {
        let is_digit = |c: char| c.is_ascii_digit();
        if written.trim_end_matches(is_digit) == known.trim_end_matches(is_digit) {
            return None;
        }
        match strsim::osa_distance(&written.to_lowercase(), &known.to_lowercase()) {
            1 if shorter + gap >= 3 && (shorter > 3 || gap == 1 || loose_letters(a) == loose_letters(b)) => {
                return Some((20, Mistake::Typo));
            }
            2 if shorter >= 8 => return Some((36, Mistake::Typo)),
            _ => {}
        }
    }
    let stem = |word: &str| word.strip_suffix('s').unwrap_or(word).len();
    let begins_word = |word: &[u8], at: usize| word.get(at).is_none_or(|byte| !byte.is_ascii_lowercase());
    let shares_first_words = start >= 4
        && ((start >= stem(written) && begins_word(b, start)) || (start >= stem(known) && begins_word(a, start)));
    let shares_last_words =
        end >= 4 && end == shorter && (begins_word(a, a.len() - end) || begins_word(b, b.len() - end));
    (shares_first_words || shares_last_words).then_some((if shares_first_words { 44 } else { 48 }, Mistake::OtherName))
}

pub(crate) fn is_typo(written: &str, known: &str) -> bool {
    likeness(written, known).is_some_and(|(_, mistake)| mistake == Mistake::Typo)
}

/// Whether two names start alike and then go on to name different things, as `storage` and `storageClass` do.
pub(super) fn differ_in_meaning(written: &str, known: &str) -> bool {
    let (written, known) = (loosely(written), loosely(known));
    let start = written.bytes().zip(known.bytes()).take_while(|(a, b)| a == b).count();
    let adds_filler = |name: &str| name.get(start..).is_some_and(|rest| rest == "s" || FILLERS.contains(&rest));
    !(written.ends_with(&known) || known.ends_with(&written) || (adds_filler(&written) && adds_filler(&known)))
}

/// Whether a field is a key under a longer name, as `storageClassName` is `storageClass`.
pub(crate) fn is_other_name(key: &str, field: &str) -> bool {
    field.strip_prefix(key).is_some_and(|rest| FILLERS.contains(&&*loosely(rest)))
}

fn loose_letters(word: &[u8]) -> u32 {
    word.iter().map(|byte| u32::from(byte.to_ascii_lowercase())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_alike_and_other_words_are_not() {
        let mistake = |written, known| likeness(written, known).map(|(_, mistake)| mistake);
        assert_eq!(mistake("ingres", "ingress"), Some(Mistake::Typo));
        assert_eq!(mistake("tga", "tag"), Some(Mistake::Typo));
        assert_eq!(mistake("replicas", "replicaCount"), Some(Mistake::OtherName));
        assert_eq!(mistake("annotations", "podAnnotations"), Some(Mistake::OtherName));
        assert!(differ_in_meaning("storageClass", "storage") && !differ_in_meaning("replicas", "replicaCount"));
        assert_eq!(mistake("min", "max"), None);
        assert_eq!(mistake("ipv4", "ipv6"), None);
        assert_eq!(loose_hash("pull-policy"), loose_hash("pullPolicy"));
    }
}
