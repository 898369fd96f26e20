//! Pairs the items of two sides by their keys.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

/// For each new item, the index of its old one. An item has keys from the most exact to the least, and all that one key
/// can pair are paired before the next key is tried.
pub(super) fn pair_up<const KEYS: usize>(old: &[[String; KEYS]], new: &[[String; KEYS]]) -> Vec<Option<usize>> {
    let mut partners = vec![None; new.len()];
    let mut is_taken = vec![false; old.len()];
    for key in 0..KEYS {
        let mut free: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
        for (index, keys) in old.iter().enumerate().filter(|(index, _)| !is_taken[*index]) {
            free.entry(&keys[key]).or_default().push_back(index);
        }
        for (partner, keys) in partners.iter_mut().zip(new).filter(|(partner, _)| partner.is_none()) {
            *partner = free.get_mut(keys[key].as_str()).and_then(VecDeque::pop_front);
            if let Some(index) = *partner {
                is_taken[index] = true;
            }
        }
    }
    partners
}

#[cfg(test)]
mod tests {
    #[test]
    fn an_exact_match_is_never_taken_by_a_loose_one() {
        let keys = |things: &[(&str, &str)]| -> Vec<[String; 2]> {
            things.iter().map(|(name, file)| [format!("{name} {file}"), (*name).to_owned()]).collect()
        };
        let old = keys(&[("web", "b"), ("db", "a")]);
        let new = keys(&[("web", "a"), ("web", "b"), ("db", "c")]);
        assert_eq!(super::pair_up(&old, &new), [None, Some(0), Some(1)]);
    }
}
