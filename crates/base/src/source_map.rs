//! The way back from a text that a tool put together to the places where its parts were written.

use std::ops::Range;

use crate::source::Place;

/// The places of a text's parts, which follow one another with nothing between.
#[derive(Clone, Default)]
pub struct SourceMap {
    /// The offset at which each part starts, and its place.
    parts: Vec<(usize, Place)>,
    length: usize,
}

impl SourceMap {
    /// Adds a part of this many bytes.
    pub fn push(&mut self, length: usize, place: Place) {
        self.parts.push((self.length, place));
        self.length += length;
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.parts.len() * size_of::<(usize, Place)>()
    }

    /// Where a range of the text was written.
    pub fn place_of(&self, range: Range<usize>) -> Option<Place> {
        self.parts.first()?;
        let first = self.place_in(self.part_at(range.start), range.clone());
        let last = self.place_in(self.part_at(range.end.saturating_sub(1).max(range.start)), range);
        let runs_on = last.is_in(&first.source) && last.start() > first.start();
        Some(if runs_on { first.source.place(first.start()..last.range().end) } else { first })
    }

    /// A range of the text, cut where its parts end, with the place of each piece.
    pub fn pieces(&self, range: Range<usize>) -> impl Iterator<Item = (Range<usize>, Place)> {
        (self.part_at(range.start)..self.parts.len()).map_while(move |part| {
            let piece = range.start.max(self.parts[part].0)..self.end_of(part).min(range.end);
            if piece.start < range.end { Some((piece.clone(), self.place_in(part, piece))) } else { None }
        })
    }

    /// Replaces every place.
    pub fn relocate(&mut self, to: &impl Fn(&Place) -> Place) {
        for (_, place) in &mut self.parts {
            *place = to(place);
        }
    }

    fn part_at(&self, offset: usize) -> usize {
        self.parts.partition_point(|(start, _)| *start <= offset).saturating_sub(1)
    }

    fn end_of(&self, part: usize) -> usize {
        self.parts.get(part + 1).map_or(self.length, |(start, _)| *start)
    }

    /// The place of `range` within one part. It is exact if the part is as long as its place, and so was copied as is.
    fn place_in(&self, part: usize, range: Range<usize>) -> Place {
        let (start, place) = &self.parts[part];
        let end = self.end_of(part);
        let shift = |offset: usize| place.start() + offset.clamp(*start, end) - start;
        if end - start == place.range().len() {
            place.source.place(shift(range.start)..shift(range.end))
        } else {
            place.clone()
        }
    }
}
