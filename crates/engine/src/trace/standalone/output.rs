//! A template's output, with a placeholder for each part that cannot be known, and the way back to the template.

use std::cmp::Reverse;
use std::ops::Range;

use values_why_base::placeholder;
use values_why_base::source::Place;
use values_why_base::source_map::SourceMap;

use crate::trace::ledger::Taint;
use crate::trace::machine::Machine;
use crate::trace::paths::{NO_PATH, Site};
use crate::trace::text::{Form, Span, Text};

pub struct Rendered {
    pub text: String,
    /// The first branch that was left out because its test cannot be known.
    pub skipped: Option<Place>,
    /// The actions that have printed a secret.
    pub secret_actions: Vec<Place>,
    pub places: SourceMap,
    pub template: Place,
}

impl Machine<'_> {
    pub(super) fn doubts(&self, span: &Span, taint: Taint) -> bool {
        self.ledger.taint(span.flow).any(taint) || (span.path != NO_PATH && self.ledger.paths[span.path].in_doubt)
    }
}

impl Rendered {
    pub(super) fn new(
        from: &Text,
        machine: &Machine<'_>,
        locate: &dyn Fn(Site) -> Place,
        template: &Place,
        skipped: Option<Place>,
    ) -> Self {
        let mut spans: Vec<&Span> = from.spans.iter().filter(|span| from.text.get(span.range()).is_some()).collect();
        spans.sort_by_key(|span| (span.start, Reverse(span.end)));
        // For each byte, the innermost mark around it.
        let mut owners = vec![u32::MAX; from.text.len()];
        for (index, span) in (0..).zip(&spans).filter(|(_, span)| span.form == Form::Rendered) {
            owners[span.range()].fill(index);
        }
        let mut out = Self {
            text: String::new(),
            skipped,
            secret_actions: Vec::new(),
            places: SourceMap::default(),
            template: template.clone(),
        };
        let copy = |out: &mut Self, range: Range<usize>| {
            let mut start = range.start;
            for run in owners[range].chunk_by(|a, b| a == b) {
                let span = spans.get(run[0] as usize);
                let place = span.map(|span| {
                    let (mut site, skip) = (span.site, start as u32 - span.start);
                    if site.end - site.start == span.end - span.start {
                        (site.start, site.end) = (site.start + skip, site.start + skip + run.len() as u32);
                    }
                    locate(site)
                });
                out.push(&from.text[start..start + run.len()], place);
                start += run.len();
            }
        };
        let mut done = None;
        for span in spans.iter().filter(|span| machine.doubts(span, Taint::UNKNOWN | Taint::LOOKUP | Taint::RANDOM)) {
            let text = &from.text[span.range()];
            let end = span.start as usize + text.trim_end().len();
            let start = (span.end as usize - text.trim_start().len()).min(end);
            if done.is_none_or(|done| end > done) {
                copy(&mut out, done.unwrap_or(0).min(start)..start);
                let place = locate(span.site);
                out.push(&placeholder::new(place.text().split('|').next().unwrap_or_default()), Some(place.clone()));
                done = Some(end);
            }
        }
        copy(&mut out, done.unwrap_or(0)..from.text.len());
        out
    }

    /// Text with no place of its own is placed at the template's start.
    fn push(&mut self, text: &str, place: Option<Place>) {
        let start = self.template.start();
        self.places.push(text.len(), place.unwrap_or_else(|| self.template.source.place(start..start)));
        self.text.push_str(text);
    }

    /// Where a range of the text was written. What an action printed is placed at the action.
    pub fn place_of(&self, range: Range<usize>) -> Place {
        self.places.place_of(range).unwrap_or_else(|| self.template.clone())
    }
}
