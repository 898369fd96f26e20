//! Reads TOML. It accepts a few documents that Helm refuses, such as one that repeats a header.

use super::{Table, is_bare};
use crate::limits::YAML_DEPTH;
use crate::source::Str;
use crate::sprig::{Object, PAST_LIMIT, Plain, layout};
use crate::yaml::scalar::parse_integer;

pub fn document(text: &str) -> Result<Table, String> {
    let mut reader = Reader { rest: text, too_deep: false };
    reader.document().ok_or_else(|| {
        if reader.too_deep {
            return format!("{PAST_LIMIT} of {YAML_DEPTH} levels in TOML");
        }
        format!("toml: line {}: invalid syntax", text[..text.len() - reader.rest.len()].matches('\n').count() + 1)
    })
}

/// The table at a path, made if need be. A list of tables stands for its last.
fn descend<'a>(table: &'a mut Table, path: &[Str]) -> Option<&'a mut Table> {
    path.iter().try_fold(table, |table, key| {
        let value = match table.entry(key.clone()).or_insert_with(|| Plain::Map(Table::new())) {
            Plain::List(items) => items.last_mut()?,
            value => value,
        };
        if let Plain::Map(table) = value { Some(table) } else { None }
    })
}

struct Reader<'a> {
    rest: &'a str,
    too_deep: bool,
}

impl<'a> Reader<'a> {
    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn skip(&mut self, mark: &str) -> bool {
        self.rest.strip_prefix(mark).map(|rest| self.rest = rest).is_some()
    }

    fn skip_blanks(&mut self) {
        self.take_while(char::is_whitespace);
        while self.skip("#") {
            self.take_while(|c| c != '\n');
            self.take_while(char::is_whitespace);
        }
    }

    fn token(&mut self, mark: &str) -> Option<()> {
        self.skip_blanks();
        self.skip(mark).then_some(())
    }

    fn document(&mut self) -> Option<Table> {
        let (mut root, mut section) = (Table::new(), Vec::new());
        loop {
            if self.token("[[").is_some() {
                section = self.path("]]")?;
                let (key, parents) = section.split_last()?;
                let list = descend(&mut root, parents)?.entry(key.clone()).or_insert(Plain::List(Vec::new()));
                let Plain::List(items) = list else { return None };
                items.push(Plain::Map(Table::new()));
            } else if self.skip("[") {
                section = self.path("]")?;
                descend(&mut root, &section)?;
            } else if self.rest.is_empty() {
                return Some(root);
            } else {
                self.pair(descend(&mut root, &section)?, section.len())?;
            }
        }
    }

    /// A dotted key, and the mark that ends it.
    fn path(&mut self, end: &str) -> Option<Vec<Str>> {
        let mut path = Vec::new();
        while path.is_empty() || self.token(".").is_some() {
            self.skip_blanks();
            let bare = self.take_while(is_bare);
            path.push(if bare.is_empty() { self.string()?.into() } else { bare.into() });
            self.check_depth(path.len())?;
        }
        self.token(end).and(Some(path))
    }

    fn check_depth(&mut self, depth: usize) -> Option<()> {
        self.too_deep = depth > YAML_DEPTH;
        (!self.too_deep).then_some(())
    }

    fn pair(&mut self, table: &mut Table, depth: usize) -> Option<()> {
        let path = self.path("=")?;
        let (key, parents) = path.split_last()?;
        descend(table, parents)?.insert(key.clone(), self.value(depth + path.len())?).is_none().then_some(())
    }

    /// Reads items with commas between them, up to `close`.
    fn items(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        while self.token(close).is_none() {
            item(self)?;
            if self.token(",").is_none() {
                return self.token(close);
            }
        }
        Some(())
    }

    fn value(&mut self, depth: usize) -> Option<Plain> {
        self.check_depth(depth)?;
        if self.token("[").is_some() {
            let mut items = Vec::new();
            self.items("]", |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
            Some(Plain::List(items))
        } else if self.skip("{") {
            let mut table = Table::new();
            self.items("}", |reader| reader.pair(&mut table, depth))?;
            Some(Plain::Map(table))
        } else if self.rest.starts_with(['"', '\'']) {
            self.string().map(Plain::from)
        } else {
            scalar(&self.take_while(|c| !",]}#\n".contains(c)).trim_end().replace('_', ""))
        }
    }

    fn string(&mut self) -> Option<String> {
        let mark = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|mark| self.skip(mark))?;
        let (multiline, mut text) = (mark.len() > 1, String::new());
        _ = multiline && (self.skip("\n") || self.skip("\r\n"));
        // A quote just before the closing three belongs to the text.
        while multiline && self.rest.get(1..).is_some_and(|rest| rest.starts_with(mark)) || !self.skip(mark) {
            match self.character().filter(|c| multiline || *c != '\n')? {
                '\\' if mark.starts_with('"') => {
                    if self.take_while(char::is_whitespace).is_empty() {
                        text.push(self.escape()?);
                    }
                }
                c => text.push(c),
            }
        }
        Some(text)
    }

    fn character(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn escape(&mut self) -> Option<char> {
        let length = match self.character()? {
            'u' => 4,
            'U' => 8,
            letter => return "\x08\t\n\x0c\r\"\\".chars().nth("btnfr\"\\".find(letter)?),
        };
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        char::from_u32(u32::from_str_radix(digits, 16).ok()?)
    }
}

fn scalar(word: &str) -> Option<Plain> {
    let time = || {
        let layouts = ["2006-01-02T15:04:05Z07:00", "2006-01-02T15:04:05", "2006-01-02", "15:04:05"];
        layouts.iter().find_map(|layout| layout::parse(layout, &word.replace(' ', "T")))
    };
    (word.parse().ok().map(Plain::Bool))
        .or_else(|| parse_integer(word)?.try_into().ok().map(Plain::Int64))
        .or_else(|| word.parse().ok().map(Plain::Float))
        .or_else(|| Some(Object::Time(time()?).into()))
}
