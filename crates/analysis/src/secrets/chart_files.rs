//! The files that a chart's templates print with `.Files`, and that may not be shown.

use std::ops::Range;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};

use values_why_base::sensitive::is_secret_step;
use values_why_base::source::Source;
use values_why_base::yaml::{self, Data, Node};
use values_why_engine::chart::{Chart, File};
use values_why_engine::merge::Merged;
use values_why_engine::trace::Trace;

use super::{Cut, LEFT_OUT, MASK, Published};

/// A shorter file's text could be in any manifest by coincidence.
const SHORTEST_FILE: usize = 4;

/// The trace does not follow a file's text, so it is searched for: whole or in parts, at any indentation, quoted or encoded.
#[derive(Clone, Default)]
pub(super) struct WithheldFiles {
    /// Each form of each file, with what stands for it.
    forms: Vec<(String, &'static str)>,
}

impl WithheldFiles {
    pub(super) fn of(merged: &Merged, trace: &Trace, published: Option<&dyn Published>) -> Self {
        let texts: Vec<&str> = trace.outputs.iter().map(|output| output.text.text.as_str()).collect();
        Self::in_texts(merged, &texts, published)
    }

    pub(super) fn in_texts(merged: &Merged, texts: &[&str], published: Option<&dyn Published>) -> Self {
        let mut withheld = Self::default();
        let parts = merged.root.all();
        if !parts.iter().flat_map(|part| part.chart.templates.values()).any(|template| template.text.contains(".Files"))
        {
            return withheld;
        }
        for chart in parts.iter().map(|part| &part.chart) {
            for (name, file) in chart.visible_files() {
                let is_secret = name.split('/').any(is_secret_step);
                if !matches!(file, File::OnDisk(_)) || name.starts_with("crds/") || (!is_secret && published.is_none())
                {
                    continue;
                }
                let Ok(Some(source)) = chart.text(name) else { continue };
                let mut forms = forms_of(&source.text);
                forms.extend(parts_of(&source, chart).iter().flat_map(|part| forms_of(part)));
                forms.retain(|form| texts.iter().any(|text| places_of(form, text).next().is_some()));
                let is_unpublished = |published: &dyn Published| {
                    published.has_chart_of(&chart.metadata.place)
                        && !published.has_value(&source.place(0..source.text.len()), "")
                };
                if !forms.is_empty() && (is_secret || published.is_some_and(is_unpublished)) {
                    let instead = if is_secret { MASK } else { LEFT_OUT };
                    withheld.forms.extend(forms.into_iter().map(|form| (form, instead)));
                }
            }
        }
        withheld
    }

    pub(super) fn cuts_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Cut> + 'a {
        self.forms.iter().flat_map(|(form, instead)| places_of(form, text).map(|range| (range, *instead)))
    }
}

/// What a template may pick from a file: its scalars with `fromYaml` or `fromJson`, and its lines with `.Files.Lines`.
/// A text that the chart holds anyway is no secret, and would blank harmless lines.
fn parts_of(file: &Arc<Source>, chart: &Chart) -> Vec<String> {
    let calls = |function: &str| chart.templates.values().any(|template| template.text.contains(function));
    let mut parts = Vec::new();
    if calls("fromYaml") || calls("fromJson") {
        let documents = yaml::parse_all(file).unwrap_or_default();
        let scalars = documents.iter().flat_map(Node::scalars).map(|(.., scalar)| scalar);
        parts.extend(scalars.filter(|scalar| !matches!(scalar.data, Data::Bool(_))).filter_map(Node::to_text));
    }
    if calls(".Lines") {
        parts.extend(
            file.text.lines().flat_map(|line| [line, line.split_once('=').unwrap_or_default().1]).map(str::to_owned),
        );
    }
    parts.retain(|part| !chart.templates.values().chain(&chart.values).any(|own| own.text.contains(part.trim())));
    parts
}

fn forms_of(text: &str) -> Vec<String> {
    let trimmed = text.trim();
    if trimmed.len() < SHORTEST_FILE {
        return Vec::new();
    }
    let quoted = serde_json::Value::from(trimmed).to_string();
    let escaped = quoted[1..quoted.len() - 1].to_owned();
    vec![trimmed.to_owned(), escaped, BASE64_STANDARD.encode(text), BASE64_STANDARD.encode(trimmed)]
}

/// Where a text has all lines of a form in a row, whatever blanks stand between them.
fn places_of<'a>(form: &'a str, text: &'a str) -> impl Iterator<Item = Range<usize>> + 'a {
    let first = form.lines().next().unwrap_or_default().trim();
    text.match_indices(first).filter_map(|(start, _)| {
        let rest = form.lines().try_fold(&text[start..], |rest, line| rest.trim_start().strip_prefix(line.trim()))?;
        Some(start..text.len() - rest.len())
    })
}
