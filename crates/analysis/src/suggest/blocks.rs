//! Sends the leaves that went wrong together to one place.
//!
//! Alone, `service.type` may fit five components. With `service.nodePort` beside it, only one of them reads both.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use values_why_base::path::KeyPath;
use values_why_engine::merge::Leaf;

use super::rank::{Ranked, enters_subchart};
use super::search::TOO_CLOSE;
use crate::verdict::Evidence;

/// A leaf that no template reads, with its candidates, best first.
pub(crate) struct Unread<'a> {
    pub leaf: &'a Leaf,
    pub ranked: Vec<Ranked>,
    /// Whether its neighbours have decided among the candidates.
    pub is_decided: bool,
}

/// A place to which a block could move.
struct Home {
    path: KeyPath,
    /// Two for each leaf that the chart names there, and one for each that a catch-all map takes.
    weight: usize,
    leaves: usize,
    cost: u32,
    /// Whether it drops a key that may have been meant.
    is_guess: bool,
    is_off: bool,
}

/// Narrows and reorders the candidates of leaves that share a block, or the same mistake.
pub(crate) fn keep_together(evidence: &Evidence<'_>, unread: &mut [&mut Unread<'_>]) {
    let mut blocks: BTreeMap<(bool, usize, KeyPath), Vec<usize>> = BTreeMap::new();
    for (at, Unread { leaf, .. }) in unread.iter().map(|it| &**it).enumerate() {
        // The block is the first key that the chart does not read, or the map around a leaf that is that key.
        let length = (evidence.read_prefix(&leaf.path) + 1).min(leaf.path.len() - 1);
        if length > 0 && leaf.list.is_none() {
            blocks.entry((leaf.is_default, leaf.layer, leaf.path.prefix(length))).or_default().push(at);
        }
    }
    for ((.., key), members) in blocks.into_iter().filter(|(_, members)| members.len() > 1) {
        let homes = best_homes(evidence, &key, members.iter().map(|&at| &*unread[at]));
        let Some(best) = homes.first() else { continue };
        // Beneath a key that the chart reads, each leaf may have a slip of its own.
        let is_read = evidence.read_prefix(&key) == key.len();
        if is_read && (best.leaves < 2 || best.path == key) {
            continue;
        }
        for at in members {
            narrow(unread[at], &key, &homes, is_read);
        }
    }
    follow_majority(unread);
}

/// Where a block would stand, if one of its leaves went to `candidate`.
fn home_of(candidate: &Ranked, leaf: &Leaf, block: &KeyPath) -> KeyPath {
    let path = &candidate.suggestion.path;
    path.prefix(path.len().saturating_sub(leaf.path.len() - block.len()))
}

/// The homes at which the most leaves arrive, and for about the least cost. The best is first.
fn best_homes<'u>(evidence: &Evidence<'_>, key: &KeyPath, members: impl Iterator<Item = &'u Unread<'u>>) -> Vec<Home> {
    let mut homes: BTreeMap<KeyPath, Home> = BTreeMap::new();
    let mut is_respelled_here = false;
    for Unread { leaf, ranked, .. } in members {
        let mut seen = Vec::new();
        for candidate in ranked {
            let Ranked { rank, suggestion } = candidate;
            is_respelled_here |= suggestion.is_respelling()
                && suggestion.is_close()
                && !enters_subchart(evidence, key, &suggestion.path);
            let path = home_of(candidate, leaf, key);
            if seen.contains(&path) {
                continue;
            }
            seen.push(path.clone());
            let home = homes.entry(path.clone()).or_insert(Home {
                path,
                weight: 0,
                leaves: 0,
                cost: 0,
                is_guess: true,
                is_off: true,
            });
            home.weight += if rank.is_catch_all { 1 } else { 2 };
            home.leaves += 1;
            home.cost += rank.cost;
            home.is_guess &= rank.is_guess;
            home.is_off &= rank.is_untaken;
        }
    }
    let is_in_subchart = |home: &Home| enters_subchart(evidence, key, &home.path.child(""));
    // A block that the chart itself reads under another spelling was not meant for a subchart.
    let mut homes: Vec<Home> =
        homes.into_values().filter(|home| !(is_respelled_here && is_in_subchart(home))).collect();
    let mean_cost = |home: &Home| home.cost / home.leaves as u32;
    let Some((Reverse(weight), cost)) = homes.iter().map(|home| (Reverse(home.weight), mean_cost(home))).min() else {
        return homes;
    };
    homes.retain(|home| home.weight == weight && mean_cost(home) <= cost + TOO_CLOSE);
    homes.sort_by_key(|home| (is_in_subchart(home), home.is_off, home.is_guess, mean_cost(home)));
    homes
}

/// Keeps a leaf's best candidate at each home. One that arrives at none may still find a place beneath the best.
fn narrow(unread: &mut Unread<'_>, key: &KeyPath, homes: &[Home], may_go_alone: bool) {
    let Unread { leaf, ranked, .. } = unread;
    let at_home = |home: &Home| ranked.iter().find(|it| home_of(it, leaf, key) == home.path).cloned();
    if at_home(&homes[0]).is_some() {
        *ranked = homes.iter().filter_map(at_home).collect();
    } else if !may_go_alone {
        let home = &homes[0].path;
        ranked.retain(|it| {
            if home.is_empty() { it.suggestion.is_respelling() } else { it.suggestion.path.starts_with(home) }
        });
    }
    unread.is_decided = true;
}

/// Of a leaf's rivals, prefers the one whose move explains the most leaves, as a missing subchart's name does.
fn follow_majority(unread: &mut [&mut Unread<'_>]) {
    let moves_of = |Unread { leaf, ranked, .. }: &Unread<'_>| -> Vec<(usize, KeyPath, KeyPath)> {
        let move_of = |Ranked { suggestion, .. }: &Ranked| {
            let kept = suggestion.path.shared_end(&leaf.path);
            (leaf.layer, leaf.path.prefix(leaf.path.len() - kept), suggestion.path.prefix(suggestion.path.len() - kept))
        };
        ranked.iter().take_while(|it| it.is_rival_of(&ranked[0])).map(move_of).collect()
    };
    let mut votes: FxHashMap<_, usize> = FxHashMap::default();
    for key in unread.iter().flat_map(|it| moves_of(it)) {
        *votes.entry(key).or_default() += 1;
    }
    for one in unread {
        let counted = moves_of(one).into_iter().map(|key| Reverse(votes[&key])).enumerate();
        if let Some((best @ 1.., _)) = counted.min_by_key(|(_, votes)| *votes) {
            one.ranked[..=best].rotate_right(1);
            one.is_decided = true;
        }
    }
}
