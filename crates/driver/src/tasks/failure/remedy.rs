//! A change that might let Helm succeed, and how to say it.

use serde_json::{Value as Json, json};

use values_why_analysis::what_if::WhatIf;
use values_why_base::path::{Key, KeyPath};
use values_why_base::yaml::Data;
use values_why_engine::merge::{Leaf, Merged};
use values_why_engine::release::Syntax;

#[derive(Clone)]
pub(super) enum Remedy {
    /// Take the supplied key away.
    Delete(KeyPath),
    /// Write a number or a boolean as a string.
    Quote(KeyPath, String),
    /// Write a string as the number or boolean that it spells.
    Unquote(KeyPath, Json),
    /// Put quotes inside a string that the chart prints bare.
    QuoteInside(KeyPath, String),
    /// Give a key the name of the default that it was meant for.
    Rename(KeyPath, KeyPath, Json),
    /// Supply a key that is missing, as an empty map or as text.
    Add(KeyPath, Json),
}

impl Remedy {
    /// Those that keep what the user wrote in a leaf.
    pub(super) fn rewritings(leaf: &Leaf, merged: &Merged, is_yaml_broken: bool) -> Vec<Self> {
        let (path, default) = (leaf.path.clone(), merged.defaults.get(&leaf.path).map(|tree| tree.to_json()));
        let wants_text = default.as_ref().is_none_or(|default| default.is_string() || default.is_null());
        let remedy = match &leaf.value.data {
            Data::Bool(_) | Data::Int(_) | Data::Float(_) if wants_text => {
                let spelling = leaf.value.spelling.as_deref().map(str::to_owned);
                spelling.or(leaf.value.to_text()).map(|text| Self::Quote(path, text))
            }
            Data::Str(text) if is_yaml_broken => {
                wants_text.then(|| Self::QuoteInside(path, json!(&**text).to_string()))
            }
            Data::Str(text) => {
                let typed = serde_json::from_str(text).ok().filter(|it: &Json| it.is_number() || it.is_boolean());
                typed.map(|typed| Self::Unquote(path, typed))
            }
            _ => None,
        };
        remedy.into_iter().collect()
    }

    /// For a supplied entry above `path` whose name differs from a default's only in spelling.
    pub(super) fn renaming(path: &KeyPath, merged: &Merged) -> Option<Self> {
        let length = (1..=path.len()).find(|&length| merged.defaults.get(&path[..length]).is_none())?;
        let (own, name) = (path.prefix(length), path[length - 1].name()?);
        let plain = |name: &str| name.replace(['-', '_'], "").to_lowercase();
        let siblings = merged.defaults.get(&own.parent())?.table()?.borrow().keys().cloned().collect::<Vec<_>>();
        let meant =
            siblings.into_iter().find(|other| strsim::osa_distance(&plain(other), &plain(name)) <= name.len() / 6)?;
        let meant = own.parent().child(Key::Name(meant));
        let value = merged.supplied.get(&own).filter(|_| merged.supplied.get(&meant).is_none())?.to_json();
        Some(Self::Rename(own, meant, value))
    }

    pub(super) fn apply<'a>(&self, variant: WhatIf<'a>) -> WhatIf<'a> {
        match self {
            Self::Delete(path) => variant.remove(path),
            Self::Quote(path, text) | Self::QuoteInside(path, text) => variant.set(path, &json!(text)),
            Self::Unquote(path, value) | Self::Add(path, value) => variant.set(path, value),
            Self::Rename(from, to, value) => variant.remove(from).set(to, value),
        }
    }

    /// As an order. It never quotes a value.
    pub(super) fn describe(&self, syntax: Syntax) -> String {
        match (self, syntax) {
            (Self::Delete(path), _) => format!("delete {path}"),
            (Self::Quote(..), Syntax::Flag) => "pass it with --set-string".to_owned(),
            (Self::Quote(..), _) => "put it in quotes".to_owned(),
            (Self::Unquote(..), _) => "write it without quotes".to_owned(),
            (Self::QuoteInside(..), _) => "put a second pair of quotes inside the value, as in '\"text\"'".to_owned(),
            (Self::Rename(..), _) => "rename it so".to_owned(),
            (Self::Add(path, value), _) if value.is_object() => format!("add `{path}: {{}}`"),
            (Self::Add(path, _), _) => format!("set {path}"),
        }
    }
}
