//! The assessment of a value that no template reads.

use std::sync::Arc;

use values_why_base::path::{Key, KeyPath};
use values_why_base::source::{Place, Source};
use values_why_engine::chart::is_partial;
use values_why_engine::merge::{Leaf, LeafId};

use super::{Assessment, Judge, Verdict};
use crate::suggest::{GENERIC_KEYS, Mistake, Suggestion, is_other_name, offered_keys};

const MOST_RIVALS_NAMED: usize = 3;

/// The most keys that are looked for in the text of the chart's templates.
const MOST_SEARCHES: usize = 200;

impl Judge<'_> {
    pub(super) fn ignored(&self, id: LeafId, leaf: &Leaf) -> Assessment {
        let mut assessment = Assessment::new(id, leaf, Verdict::Ignored, "no template reads this key");
        let chart = &self.merged.root.chart;
        if chart.templates.is_empty() && chart.subcharts.is_empty() {
            return Assessment { subject: 0, message: "the chart has no templates".into(), ..assessment };
        }
        if let Some(copy) = self.imported_copy(leaf) {
            let message = "import-values copies only a subchart's defaults, so the parent does not see this";
            let read_at = self.cite_reading(&copy);
            let suggestion = Some(Suggestion::new(copy, Mistake::WrongParent));
            return Assessment { message: message.into(), suggestion, ..assessment }
                .see("the chart reads it here", read_at);
        }
        match self.suggest(&leaf.path, Some(leaf)).into_iter().next() {
            Some(suggestion) => {
                assessment.subject = suggestion.wrong_keys(&leaf.path);
                assessment.message = suggestion.describe(&leaf.path, self.merged, leaf.syntax);
                assessment = assessment.see("the chart reads it here", self.cite_reading(&suggestion.path));
                let spelled = |rival: &KeyPath| {
                    rival.prefix(rival.len() - (leaf.path.len() - assessment.subject).min(rival.len() - 1)).to_string()
                };
                let rivals: Vec<String> = suggestion.rivals.iter().take(MOST_RIVALS_NAMED).map(spelled).collect();
                if !rivals.is_empty() {
                    assessment.help = Some(format!("or you may have meant {}", rivals.join(", ")));
                }
                assessment.suggestion = Some(suggestion);
            }
            None => {
                // A global may be read only in a subchart, which has its own copy.
                let unread_keys =
                    |path: &&KeyPath| (path.len() - self.evidence.read_prefix(path)).clamp(1, leaf.path.len());
                let nearest = [&leaf.path]
                    .into_iter()
                    .chain(&self.merged.read_paths[id])
                    .min_by_key(unread_keys)
                    .unwrap_or(&leaf.path);
                assessment.subject = leaf.path.len() + 1 - unread_keys(&nearest);
                assessment.help =
                    Some(self.evidence.describe_level(nearest, nearest.len().saturating_sub(unread_keys(&nearest))));
                self.searches.set(self.searches.get() + usize::from(!leaf.is_default));
                if !leaf.is_default && self.searches.get() <= MOST_SEARCHES {
                    assessment = self.with_reason(assessment, leaf);
                }
            }
        }
        assessment
    }

    /// Adds what can be said of a key that has no other place to go.
    fn with_reason(&self, mut assessment: Assessment, leaf: &Leaf) -> Assessment {
        if let Some(place) = self.dead_mention(leaf) {
            assessment.message = "only a named template that nothing includes reads this key".into();
            return Assessment { help: None, subject: leaf.path.len(), ..assessment }.see("the dead code", Some(place));
        }
        let hard_coded_at = self.hard_coded_field(leaf, assessment.subject);
        if let Some(length) = offered_keys(&self.evidence, &leaf.path) {
            assessment.message = "the chart's values.yaml offers this key, but no template reads it".into();
            let assessment = assessment.help("that is the chart's fault: fix the chart, or patch what it renders");
            let offered_at = self.merged.subchart_default(&leaf.path[..length]);
            let offered_at = offered_at.or_else(|| self.merged.root.defaults.get(&leaf.path[..length]));
            return assessment
                .see("the template hard-codes it here", hard_coded_at)
                .see("offered here", offered_at.map(|default| default.place));
        }
        if let Some((path, wanted)) = self.suggester().misfit(&self.evidence, leaf) {
            assessment.help = Some(format!("the chart has {path}, but takes {wanted} there"));
            assessment = assessment.see("the chart reads it here", self.cite_reading(&path));
        }
        assessment.see("a template hard-codes that field here", hard_coded_at)
    }

    /// A line on which a template writes out, with no value behind it, the field that an unread key is named for.
    fn hard_coded_field(&self, leaf: &Leaf, subject: usize) -> Option<Place> {
        let part = *self.merged.root.along(&leaf.path).last()?;
        let own = leaf.path.get(part.prefix.len()..subject)?;
        let unread = &leaf.path[subject.checked_sub(1)?..];
        let names = unread.iter().rev().filter_map(Key::name).filter(|name| !GENERIC_KEYS.contains(name));
        // The field of another component is beside the point.
        let component = own.split_last()?.1.first().map(|key| format!(".Values.{key}"));
        let comes_out = |name: &str| {
            let mut outputs = self.trace.outputs.iter();
            is_partial(name) || outputs.any(|output| output.name.ends_with(name) && !output.text.text.trim().is_empty())
        };
        let templates = part.chart.templates.iter().filter(|(name, _)| !name.contains("/tests/") && comes_out(name));
        let sources: Vec<&Arc<Source>> = templates
            .map(|(_, source)| source)
            .filter(|source| component.as_ref().is_none_or(|component| source.text.contains(component)))
            .collect();
        // Beneath the unread key, a field's name alone says too little.
        let first = unread[0].name()?;
        let sources = || sources.iter().filter(|source| source.text.contains(first));
        names.into_iter().find_map(|name| sources().find_map(|source| literal_field(source, name)))
    }

    /// Where a parent reads its own copy of the subchart's default that `leaf` replaces.
    fn imported_copy(&self, leaf: &Leaf) -> Option<KeyPath> {
        let parts = self.merged.root.along(&leaf.path);
        let mut imports = parts[1..].iter().flat_map(|part| part.imports().into_iter().map(move |pair| (part, pair)));
        imports.find_map(|(part, (from, to))| {
            let rest = leaf.path.strip_prefix(&part.prefix.join(&KeyPath::dotted(&from))[..])?;
            let to: Vec<_> = to.split('.').filter(|key| !key.is_empty()).map(Into::into).collect();
            Some(part.prefix.parent().join(&to).join(rest))
                .filter(|copy| !rest.is_empty() && self.evidence.is_read(copy))
        })
    }

    /// Where a helper spells out a key that the trace never met. Whoever searches for the key will find that.
    fn dead_mention(&self, leaf: &Leaf) -> Option<Place> {
        let part = *self.merged.root.along(&leaf.path).last()?;
        let wanted = format!(".Values.{}", KeyPath(leaf.path[part.prefix.len()..].to_vec()));
        part.chart.templates.iter().filter(|(name, _)| is_partial(name)).find_map(|(_, source)| {
            let text = &source.text;
            let mut hits = source.text.match_indices(&wanted).map(|(at, _)| at);
            let is_code = |at: usize| {
                text[..at]
                    .rfind("{{")
                    .is_some_and(|open| !text[open..at].contains("/*") && !text[open..at].contains("}}"))
            };
            let at = hits.find(|&at| is_code(at) && !text[at + wanted.len()..].starts_with(char::is_alphanumeric))?;
            Some(source.place(at..at + wanted.len()))
        })
    }
}

/// Where a template's own text gives the field `name` a scalar.
fn literal_field(source: &Arc<Source>, name: &str) -> Option<Place> {
    source.text.match_indices(name).find_map(|(at, _)| {
        let line = source.line_range(source.line_of(at));
        let (field, value) = source.text[at..line.end].split_once(": ")?;
        let starts_line = source.text[line.start..at].trim_start_matches([' ', '-']).is_empty();
        let is_literal = !value.contains("{{") && !value.trim().is_empty() && !value.trim().starts_with(['|', '>']);
        if !starts_line || !is_literal || !is_other_name(name, field) {
            return None;
        }
        Some(source.place(at..at + field.len()))
    })
}
