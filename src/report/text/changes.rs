//! The text of `changes`.

use owo_colors::Style;

use values_why_base::plural::count;
use values_why_driver::findings::{ChangeKind, Changes};

use super::page::{BOLD, DIM, GOOD, PLAIN, Page};
use crate::report::changes::{groups, warnings};
use crate::report::item::HAZARD_HEADING;

/// Lines of one cause that are shown. JSON has every change.
const MOST_LINES: usize = 40;

impl Page {
    pub(super) fn changes(&mut self, changes: &Changes) {
        for warning in warnings(changes) {
            self.gap();
            self.paragraph((Style::new().yellow().bold(), &format!("{HAZARD_HEADING}: ")), PLAIN, &warning.message);
            self.open(warning.place);
        }
        for group in groups(changes) {
            let place = group.place.map(|place| format!("  {}", place.brief())).unwrap_or_default();
            self.gap();
            self.line(&[(PLAIN, "changed by "), (BOLD, &group.cause), (DIM, &place)]);
            for line in group.lines.iter().take(MOST_LINES) {
                let style = match line.change_kind {
                    None => PLAIN,
                    Some(ChangeKind::Added) => GOOD,
                    Some(ChangeKind::Removed) => Style::new().red(),
                    Some(ChangeKind::Changed) => Style::new().yellow(),
                };
                self.line(&[(style, &line.signed())]);
            }
            if group.lines.len() > MOST_LINES {
                let more = count(group.lines.len() - MOST_LINES, "more line");
                self.line(&[(DIM, &format!("  and {more}; --output json lists every change"))]);
            }
            if let Some(sentence) = &group.folded {
                self.line(&[(DIM, &format!("  ({sentence})"))]);
            }
        }
    }
}
