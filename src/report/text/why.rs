//! The text of `--why`.

use values_why_driver::findings::Why;

use super::finding::code_at;
use super::page::{BOLD, DIM, GOOD, PLAIN, Page};
use crate::report::why::{listed, message, place_label, title, way};

impl Page {
    pub(super) fn why(&mut self, why: &Why) {
        for answer in &why.answers {
            self.gap();
            self.line(&[(BOLD, &title(answer))]);
            self.open(None);
            self.remark(PLAIN, &message(answer));
            if let Some(place) = &answer.place {
                self.reference(&format!("{}: {}", place_label(answer), place.brief()), code_at(place));
            }
            for (position, one) in answer.ways.iter().enumerate() {
                let (lead, yaml) = way(one, position == 0);
                self.remark(PLAIN, &lead);
                if !yaml.is_empty() {
                    self.listing(GOOD, &yaml);
                }
            }
        }
        if let Some(note) = &why.note {
            self.gap();
            self.paragraph((BOLD, "why: "), PLAIN, note);
        }
        for object in &why.objects {
            self.line(&[(if object.present { PLAIN } else { DIM }, &format!("  {}", listed(object)))]);
        }
    }
}
