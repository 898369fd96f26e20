//! Cuts a document's text into slots, and so decides which key each comment belongs to.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::slot::{Kind, Slot};
use super::spans::{self, Span};
use super::trivia::{indent_of, is_blank, is_comment, lines, run_length};
use crate::path::Key;

const LICENCE: [&str; 3] = ["Copyright", "SPDX-", "Licensed "];

pub fn has_licence(comments: &str) -> bool {
    LICENCE.iter().any(|word| comments.contains(word))
}

/// Whether a comment tells a tool about the whole file: its schema, or its chart.
pub fn is_about_file(comment: &str) -> bool {
    let setting = comment.split_once("values-why:").unwrap_or_default().1;
    comment.contains("yaml-language-server:") || setting.trim_start().starts_with("chart")
}

/// Cuts a document into slots. The text must meet the conditions of [`spans::read`].
pub(super) fn cut(text: &str) -> Option<Slot> {
    let (span, shared) = spans::read(text)?;
    let mut cutter = Cutter { text, at: 0, shared };
    let mut root = Slot::default();
    cutter.value(&mut root, &span)?;
    root.below = cutter.take(text.len())?;
    Some(root)
}

struct Cutter<'a> {
    text: &'a str,
    /// The offset up to which the text has been put into slots.
    at: usize,
    shared: FxHashSet<usize>,
}

impl<'a> Cutter<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn take(&mut self, end: usize) -> Option<String> {
        let taken = self.text.get(self.at..end)?;
        self.at = end;
        Some(taken.to_owned())
    }

    /// The first offset from `at` on that is in no space or comment.
    fn next_token(&self, at: usize) -> usize {
        let skipped = at + run_length(lines(&self.text[at..]), |line| is_blank(line) || is_comment(line));
        skipped + indent_of(&self.text[skipped..]).len()
    }

    /// Takes the rest of a started line, if no token stands on it.
    fn rest_of_line(&mut self) -> Option<String> {
        let ends = self.rest().trim_start_matches([' ', '\t']).starts_with(['#', '\r', '\n']);
        let is_started = self.at > 0 && !self.text[..self.at].ends_with('\n');
        self.take(self.at + if ends && is_started { lines(self.rest()).next()?.len() } else { 0 })
    }

    fn value(&mut self, slot: &mut Slot, span: &Span) -> Option<()> {
        slot.kind = span.kind;
        slot.anchor = if span.range.is_empty() { None } else { self.shared.get(&span.range.start).copied() };
        let start = self.at;
        if matches!(span.kind, Kind::Map | Kind::List) {
            let mut opened = slot.clone();
            if self.container(&mut opened, span).is_some() {
                *slot = opened;
                return Some(());
            }
            self.at = start;
            slot.kind = Kind::Text;
        }
        slot.head = self.take(span.range.end)?;
        Some(())
    }

    fn container(&mut self, slot: &mut Slot, span: &Span) -> Option<()> {
        slot.head = self.take(if span.is_flow { span.inside } else { self.head_end(span)? })?;
        slot.beside = self.rest_of_line()?;
        if span.is_flow && slot.beside.is_empty() {
            slot.beside = self.take(self.next_token(self.at))?;
        }
        let width = if span.kind == Kind::Map { 2 } else { 1 };
        for (index, pair) in span.children.chunks(width).enumerate() {
            let key = if span.kind == Kind::Map { pair.first() } else { None };
            let mut child = self.key(key, index, span.is_flow)?;
            self.value(&mut child, pair.last()?)?;
            if span.is_flow {
                let comma = self.next_token(self.at);
                slot.has_final_comma = self.text[comma..].starts_with(',');
                if slot.has_final_comma {
                    let before = self.take(comma).filter(|before| !before.contains('\n'))?;
                    let value_end = if child.is_flow() { &mut child.close } else { &mut child.head };
                    value_end.push_str(&before);
                    self.at += 1;
                }
            }
            child.trail = self.rest_of_line()?;
            if !span.is_flow {
                child.below = self.comments_deeper_than(&child.indent)?;
            }
            child.origin.end = self.at;
            slot.children.push(Rc::new(child));
        }
        if span.is_flow {
            // A pair in a flow list is a map without brackets.
            slot.close = self.take(span.range.end).filter(|close| close.ends_with(['}', ']']))?;
        }
        Some(())
    }

    /// The end of the colon, anchor and tag before a map or list without brackets.
    fn head_end(&self, span: &Span) -> Option<usize> {
        let first = span.children.first()?.range.start;
        let mut end = self.at;
        loop {
            let token = self.next_token(end);
            if token >= first || !self.text[token..].starts_with([':', '&', '!']) {
                return Some(end);
            }
            end = token + self.text[token..].find([' ', '\t', '\r', '\n'])?;
        }
    }

    /// Starts a slot with all up to the end of its key or dash.
    fn key(&mut self, key: Option<&Span>, index: usize, in_flow: bool) -> Option<Slot> {
        let start = self.next_token(self.at);
        let mut slot = Slot { in_flow, origin: start..start, space: " ".to_owned(), ..Slot::default() };
        let line_start = memchr::memrchr(b'\n', &self.text.as_bytes()[..start]).map_or(0, |at| at + 1);
        if line_start >= self.at {
            slot.gap = self.take(line_start)?;
            let is_header = self.at == slot.gap.len() && has_licence(&slot.gap);
            let about_key = |line: &str| is_comment(line) && !is_header && !is_about_file(line);
            slot.above = slot.gap.split_off(slot.gap.len() - run_length(lines(&slot.gap).rev(), about_key));
        }
        let space = self.take(start)?;
        if in_flow && index > 0 && start - space.len() > line_start {
            slot.space = space;
        }
        slot.indent = if in_flow { indent_of(&self.text[line_start..]).into() } else { " ".repeat(start - line_start) };
        if let Some(key) = key {
            let is_simple = key.range.start == start && self.text[self.next_token(key.range.end)..].starts_with(':');
            slot.key = self.take(key.range.end)?;
            if !is_simple {
                return None;
            }
            slot.name = key.name.clone().map(Key::Name);
        } else {
            slot.key = self.take(start + usize::from(!in_flow))?;
            slot.name = Some(Key::Index(index));
        }
        Some(slot)
    }

    fn comments_deeper_than(&mut self, indent: &str) -> Option<String> {
        let belongs = |line: &str| is_blank(line) || (is_comment(line) && indent_of(line).len() > indent.len());
        let run = &self.rest()[..run_length(lines(self.rest()), belongs)];
        self.take(self.at + run.len() - run_length(lines(run).rev(), is_blank))
    }
}
