//! One thing that the API server would not take as it is written.

use values_why_base::path::KeyPath;
use values_why_base::yaml::Node;

use crate::IntendedField;
use crate::form::Form;

/// Advice on quotes. It is a type, since the right wording depends on how the value got into the field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quotes {
    Add,
    Drop,
}

/// The faults that a later step may withdraw, once it knows more of the object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FaultKind {
    /// A container mounts a volume that the pod lacks.
    MountWithoutVolume,
    /// One of several fields is required, and none is set.
    NoAlternativeSet,
    Other,
}

/// What comes of a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// The field is unknown, and the object is stored without it.
    Dropped,
    Rejected,
    /// The object is stored, and the pods or claims that are made from it are refused.
    RejectedLater,
    /// An amount of memory or storage in thousandths of a byte.
    FractionOfByte,
    /// A null in a map with free keys, which is stored as an empty value.
    NullKept,
}

/// What is wrong with a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Key,
    /// Its value is of another type.
    Type,
    Value,
    /// It is absent or empty.
    Absence,
}

/// No text in it quotes a value of the object.
#[derive(Clone, Debug)]
pub struct Fault {
    /// From the root of the object.
    pub field: KeyPath,
    pub part: Part,
    pub effect: Effect,
    pub message: String,
    pub help: Option<String>,
    /// Set where `help` is to add or drop quotes.
    pub quotes: Option<Quotes>,
    pub(super) kind: FaultKind,
    /// Where a wrong key belongs.
    pub meant: Option<IntendedField>,
    /// The fields that it conflicts with. A change to one of them would fix it too.
    pub conflicts: Vec<KeyPath>,
    /// For a dropped field, the check that the object then fails.
    pub consequence: Option<String>,
    /// Whether it follows from this field alone, whatever the others hold.
    pub is_local: bool,
    /// Whether the server meets it while it decodes the object, before any check.
    pub(super) stops_decoding: bool,
    /// The form that its text lacks.
    pub(super) form: Option<Form>,
}

impl Fault {
    /// A value that is refused.
    pub(super) fn new(field: KeyPath, message: impl Into<String>) -> Self {
        Self {
            field,
            part: Part::Value,
            effect: Effect::Rejected,
            message: message.into(),
            help: None,
            quotes: None,
            kind: FaultKind::Other,
            meant: None,
            conflicts: Vec::new(),
            consequence: None,
            is_local: true,
            stops_decoding: false,
            form: None,
        }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn advise_quotes(self, quotes: Quotes) -> Self {
        let help = match quotes {
            Quotes::Add => "put it in quotes",
            Quotes::Drop => "write it without quotes",
        };
        Self { quotes: Some(quotes), ..self.help(help) }
    }

    /// Records that `node` lacks `form`, with the usual fix if there is one.
    pub(super) fn lacking_form(self, form: Form, node: &Node) -> Self {
        let fault = Self { form: Some(form), ..self };
        if form.is_quoted_number(node) {
            return fault.advise_quotes(Quotes::Drop);
        }
        Self { help: form.advice(node).map(Into::into), ..fault }
    }

    pub(super) fn part(self, part: Part) -> Self {
        Self { part, is_local: self.is_local && part != Part::Absence, ..self }
    }

    pub(super) fn against(mut self, other: KeyPath) -> Self {
        self.conflicts.push(other);
        Self { is_local: false, ..self }
    }

    /// Moves a fault that was found in one part of an object to that part's path.
    pub(super) fn under(self, path: &KeyPath) -> Self {
        Self {
            field: path.join(&self.field),
            conflicts: self.conflicts.iter().map(|other| path.join(other)).collect(),
            meant: self.meant.map(|meant| IntendedField { field: path.join(&meant.field), ..meant }),
            ..self
        }
    }

    /// Whether `other` would be gone if this key stood where it was meant to.
    pub(super) fn causes(&self, other: &Self) -> bool {
        let Some(meant) = &self.meant else { return false };
        let is_sibling = other.part == Part::Absence && meant.field.parent() == other.field.parent();
        let fills = other.part == Part::Absence && meant.field.starts_with(&other.field);
        fills || other.conflicts.contains(&meant.field) || (is_sibling && other.kind == FaultKind::NoAlternativeSet)
    }

    /// Whether another text would do in the field. This shows which piece of a composed name is at fault.
    pub fn is_fixed_by(&self, text: &str) -> bool {
        self.form.is_none_or(|form| form.takes_text(text))
    }
}
