//! A tree that holds every byte of a document, and prints it back.

use std::ops::Range;
use std::rc::Rc;

use super::trivia::{comment_lines, is_blank, is_comment, lines, reindent, run_length};
use crate::path::Key;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    Null,
    /// A scalar, or a map or list whose layout is too odd to take apart.
    Text,
    /// An alias of the slot that has this `anchor`.
    Alias(usize),
    Map,
    List,
    /// The lines that a removed key left behind.
    Gone,
}

/// A map's entry, a list's item or the root. The texts are listed in the order in which they print.
#[derive(Clone, Debug, Default)]
pub(super) struct Slot {
    pub name: Option<Key>,
    pub kind: Kind,
    /// Where the slot was in the old text.
    pub origin: Range<usize>,
    pub has_moved: bool,
    /// Whether it stands between brackets.
    pub in_flow: bool,
    /// Identifies the value's anchor, if an alias uses it.
    pub anchor: Option<usize>,
    /// Blank lines, and the comments that they set apart from the key. They stay when the key leaves.
    pub gap: String,
    /// The comment lines right above the key.
    pub above: String,
    /// The indentation of the key's line.
    pub indent: String,
    /// What stands between the last comma and the key, when they share a line.
    pub space: String,
    /// The key as it is spelled, or an item's dash.
    pub key: String,
    /// From the colon to the end of a scalar, or to the anchor or opening bracket of a map or list.
    pub head: String,
    /// The rest of the line that opens a map or list.
    pub beside: String,
    /// Shared, so that a copy of the tree to try a move on is cheap.
    pub children: Vec<Rc<Slot>>,
    pub has_final_comma: bool,
    /// Up to and with the closing bracket.
    pub close: String,
    /// The rest of the line after a scalar or bracket, and after its comma.
    pub trail: String,
    /// The following comment lines that are deeper than the key.
    pub below: String,
}

impl Slot {
    pub(super) fn is_flow(&self) -> bool {
        !self.close.is_empty()
    }

    pub(super) fn live(&self) -> impl Iterator<Item = &Rc<Slot>> {
        self.children.iter().filter(|child| child.kind != Kind::Gone)
    }

    /// Whether it is a null or a map without keys.
    pub(super) fn is_empty(&self) -> bool {
        matches!(self.kind, Kind::Null | Kind::Map) && self.live().next().is_none()
    }

    pub(super) fn position(&self, key: &Key) -> Option<usize> {
        self.children.iter().rposition(|child| child.name.as_ref() == Some(key))
    }

    pub(super) fn child_mut(&mut self, position: usize) -> &mut Slot {
        Rc::make_mut(&mut self.children[position])
    }

    /// Whether `test` holds for this slot or one beneath it. Slots are tried in the order of the text.
    pub(super) fn any(&self, test: &mut impl FnMut(&Slot) -> bool) -> bool {
        test(self) || self.children.iter().any(|child| child.any(test))
    }

    /// Swaps the indentation `old` for `new` in every line.
    pub(super) fn shift(&mut self, old: &str, new: &str) {
        let close_skip = usize::from(!self.beside.ends_with('\n'));
        let whole_lines = [&mut self.gap, &mut self.above, &mut self.indent, &mut self.below].map(|text| (text, 0));
        let others = [(&mut self.head, 1), (&mut self.beside, 1), (&mut self.close, close_skip)];
        for (text, skip) in whole_lines.into_iter().chain(others) {
            *text = reindent(text, skip, old, new);
        }
        if self.indent.is_empty() && old.is_empty() {
            self.indent = new.to_owned();
        }
        for child in &mut self.children {
            Rc::make_mut(child).shift(old, new);
        }
    }

    /// The comments above and beside the key of a map or a null, as lines.
    pub(super) fn leading_comments(&self) -> String {
        self.above.clone() + &comment_lines(&[&self.head, &self.beside], &self.indent)
    }

    /// The comments after the value, as lines.
    pub(super) fn trailing_comments(&self) -> String {
        comment_lines(&[&self.close, &self.trail, &self.below], &self.indent)
    }

    /// Takes the key out, and leaves its gap.
    pub(super) fn leave(&mut self) -> Slot {
        let gap = std::mem::take(&mut self.gap);
        let indent = self.indent.clone();
        let space = self.space.clone();
        let rest = Slot { kind: Kind::Gone, origin: self.origin.clone(), gap, indent, space, ..Slot::default() };
        std::mem::replace(self, Slot { trail: self.line_end().to_owned(), ..rest })
    }

    /// Removes an empty key, and leaves its comments.
    pub(super) fn dissolve(&mut self) {
        let old = self.leave();
        let inner: Vec<&str> = old.children.iter().flat_map(|gone| [gone.gap.as_str(), &gone.above]).collect();
        self.above = old.leading_comments() + &comment_lines(&inner, &old.indent) + &old.trailing_comments();
    }

    /// The line end after the value. Between brackets, there is none if more follows on the line.
    pub(super) fn line_end(&self) -> &'static str {
        ["\r\n", "\n"].into_iter().find(|end| self.trail.ends_with(end)).unwrap_or_default()
    }

    pub(super) fn print(&self, newline: &str) -> String {
        let mut out = String::new();
        self.print_value(&mut out, newline);
        out + &self.trail + &self.below
    }

    fn print_value(&self, out: &mut String, newline: &str) {
        out.extend([&self.head, &self.beside].map(String::as_str));
        let push_lines = |out: &mut String, text: &str| {
            if !text.is_empty() && !starts_line(out) {
                out.push_str(newline);
            }
            out.push_str(text);
        };
        let count = self.live().count();
        let mut printed = 0;
        let mut left_behind = None::<String>;
        for child in &self.children {
            let mut lead = join_gaps(left_behind.take(), &child.gap, printed == 0) + &child.above;
            if child.kind == Kind::Gone {
                left_behind = Some(lead);
                continue;
            }
            if printed == 0 && self.key == "-" && self.beside.is_empty() && !self.is_flow() {
                lead = comment_lines(&[&lead], &self.indent);
                let line_start = out.rfind('\n').map_or(0, |at| at + 1);
                let dashes = out.split_off(line_start);
                out.push_str(&format!("{lead}{dashes:0$}", child.indent.len()));
            } else {
                push_lines(out, &lead);
                if starts_line(out) {
                    out.push_str(&child.indent);
                } else if printed > 0 {
                    out.push_str(&child.space);
                }
            }
            printed += 1;
            out.push_str(&child.key);
            child.print_value(out, newline);
            if self.is_flow() && (printed < count || self.has_final_comma) {
                out.push(',');
            }
            out.extend([&child.trail, &child.below].map(String::as_str));
        }
        let rest = left_behind.unwrap_or_default();
        push_lines(out, &rest[..rest.len() - run_length(lines(&rest).rev(), is_blank)]);
        if is_comment(&self.close) && !starts_line(out) {
            out.push_str(newline);
        }
        out.push_str(&self.close);
    }
}

fn starts_line(out: &str) -> bool {
    out.is_empty() || out.ends_with('\n')
}

/// Joins the lines that removed keys left to the next key's gap, so that blank lines do not pile up.
fn join_gaps(left_behind: Option<String>, gap: &str, is_first: bool) -> String {
    let Some(left_behind) = left_behind else { return gap.to_owned() };
    let is_spaced = lines(&left_behind).next_back().map_or(is_first, is_blank);
    left_behind + &gap[if is_spaced { run_length(lines(gap), is_blank) } else { 0 }..]
}
