//! The faults that no value made, as a few notes on the templates.

use values_why_base::error::Error;
use values_why_base::plural::count;
use values_why_kubernetes::{Effect, Fault};

use super::consequence;
use super::makers::Makers;

/// The user cannot fix these faults, so a few notes are enough.
const MOST_NOTES: usize = 3;

#[derive(Default)]
pub(super) struct TemplateFaults {
    /// One for each fault's own message, however many objects have it.
    notes: Vec<(String, Error)>,
}

impl TemplateFaults {
    pub(super) fn add(&mut self, makers: &Makers<'_>, fault: &Fault) {
        let is_reported = self.notes.iter().any(|(message, _)| *message == fault.message);
        if is_reported || matches!(fault.effect, Effect::NullKept | Effect::FractionOfByte) {
            return;
        }
        let (_, consequence) = consequence(fault.effect, &format!("the {}", makers.object.kind));
        let mut note = Error::new(format!("as the chart writes {}, {}: {consequence}", fault.field, fault.message));
        note.place = makers.template_line(&fault.field);
        let inside = makers.root.at(&fault.field).map(|node| makers.leaves_in(node)).unwrap_or_default();
        let lost = inside.into_iter().map(|(leaf, _)| leaf).find(|&leaf| makers.is_changed(leaf));
        note.help = lost.map(|leaf| format!("{} lands there, so the chart must change", makers.leaf(leaf).path));
        self.notes.push((fault.message.clone(), note));
    }

    /// The notes to show. Those on a fault that loses a supplied value come first.
    pub(super) fn notes(mut self) -> impl Iterator<Item = Error> {
        self.notes.sort_by_key(|(_, note)| note.help.is_none());
        let more = self.notes.len().saturating_sub(MOST_NOTES);
        let mut notes: Vec<Error> = self.notes.into_iter().take(MOST_NOTES).map(|(_, note)| note).collect();
        if more > 0 {
            notes.push(Error::new(format!("the chart's own text has {} like these", count(more, "more fault"))));
        }
        notes.into_iter()
    }
}
