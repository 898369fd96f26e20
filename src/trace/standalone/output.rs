//! A template's output, with a gap for each part that cannot be known, and the way back to the template.

use std::cmp::Reverse;
use std::ops::Range;

use super::Gaps;
use crate::source::Place;
use crate::trace::ledger::Taint;
use crate::trace::machine::Machine;
use crate::trace::paths::{NO_PATH, Site};
use crate::trace::text::{Form, Span, Text};

pub struct Rendered {
    pub text: String,
    /// The first branch that was left out because its test cannot be known.
    pub skipped: Option<Place>,
    /// Each range of the text, in order, with where it was written.
    pieces: Vec<(Range<usize>, Place)>,
    template: Place,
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
        gaps: Gaps,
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
        let mut out = Self { text: String::new(), skipped, pieces: Vec::new(), template: template.clone() };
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
                out.push(&(gaps.new)(place.text().split('|').next().unwrap_or_default()), Some(place.clone()));
                done = Some(end);
            }
        }
        copy(&mut out, done.unwrap_or(0)..from.text.len());
        out
    }

    fn push(&mut self, text: &str, place: Option<Place>) {
        self.pieces.extend(place.map(|place| (self.text.len()..self.text.len() + text.len(), place)));
        self.text.push_str(text);
    }

    /// Where a range of the text was written. What an action printed is placed at the action.
    pub fn place_of(&self, range: Range<usize>) -> Place {
        let at = |offset: usize| {
            let index = self.pieces.partition_point(|(piece, _)| piece.start <= offset).saturating_sub(1);
            let Some((piece, place)) = self.pieces.get(index) else { return self.template.clone() };
            let shift = |offset: usize| place.start() + offset.clamp(piece.start, piece.end) - piece.start;
            match self.text[piece.clone()] == *place.text() {
                true => place.source.place(shift(range.start)..shift(range.end)),
                false => place.clone(),
            }
        };
        let (first, last) = (at(range.start), at(range.end.saturating_sub(1).max(range.start)));
        let runs_on = last.is_in(&first.source) && last.start() > first.start();
        if runs_on { first.source.place(first.start()..last.range().end) } else { first }
    }
}
