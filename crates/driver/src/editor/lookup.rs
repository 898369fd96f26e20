//! Hovers, definitions and the preview. They come from the same reports as `--explain` and the page, masked alike.

use std::path::{Path, PathBuf};

use values_why_analysis::queries::defaults::default_read_at;
use values_why_analysis::queries::explain::Explanation;
use values_why_base::error::{Error, Result};
use values_why_base::escape;
use values_why_base::source::Place;

use super::document::Role;
use super::readers::title;
use super::{Session, cursor};
use crate::findings::{ReleaseReport, ReportOptions, ValueReport};
use crate::pipeline::{Pipeline, Setup};
use crate::tasks::line_map;

/// A map may be read on hundreds of lines.
const MOST_DEFINITIONS: usize = 50;
/// Each value beneath a key takes a trial, so a larger map gets no hover.
const MOST_EXPLAINED: usize = 300;

pub struct Hover {
    /// The text that it is about.
    pub place: Place,
    /// The release that it describes, and how many have the key, if that is more than one.
    pub release: Option<(String, usize)>,
    /// The document's values at the key, beneath it, or in the list around it.
    pub values: Vec<ValueReport>,
    pub explanation: Explanation,
}

impl Session {
    /// `None` outside the values of a release whose chart is at hand.
    pub fn hover(&mut self, path: &Path, offset: usize) -> Result<Option<Hover>> {
        let position = self.position(path)?;
        let mut releases = self.releases(position)?;
        let document = &self.documents[position];
        releases.keep_pinned(document.pinned.as_deref());
        let mut keys = Vec::new();
        for (index, planned) in releases.list.iter().enumerate() {
            let layers = cursor::layers(document, &planned.release, &self.driver.dialect);
            if let Some((key, place)) = cursor::key_at(document, &layers, offset)
                && cursor::values_beneath(&layers, &key) <= MOST_EXPLAINED
            {
                keys.push((index, key, place));
            }
        }
        let user = |place: &Place| document.checked.as_ref()?.users.get(&place.start());
        let is_used = |index: usize, place: &Place| user(place) == Some(&title(&releases.list[index]));
        let Some((index, key, place)) = keys.iter().min_by_key(|(index, _, place)| !is_used(*index, place)) else {
            return Ok(None);
        };
        releases.keep_only(*index);
        let mut run = self.with_pipeline(document, true, |pipeline| {
            let setup = Setup { watched: Some(key), advises: true, ..pipeline.setup };
            releases.check(Pipeline { setup, wanted: ReportOptions { trials: true, ..pipeline.wanted }, ..pipeline })
        })?;
        let mut report = run.releases.swap_remove(0);
        let Some(explanation) = report.explanation.take() else { return Ok(None) };
        let release = if keys.len() > 1 { Some((report.title(), keys.len())) } else { None };
        let mut values = report.values;
        values.retain(|it| document.file.holds(&it.place) && it.path.overlaps(key));
        Ok(Some(Hover { place: place.clone(), release, values, explanation }))
    }

    /// For a key, the template lines that read it and then its default. For a path in a template, its default.
    pub fn definitions(&mut self, path: &Path, offset: usize) -> Result<Vec<Place>> {
        let position = self.position(path)?;
        if matches!(self.documents[position].role, Role::Template(_)) {
            return Ok(Vec::from_iter(self.default_read_at(position, offset)?));
        }
        let Some(Hover { explanation, .. }) = self.hover(path, offset)? else { return Ok(Vec::new()) };
        let mut readings = explanation.readings;
        if readings.iter().any(|reading| reading.path.ends_with(&explanation.key)) {
            readings.retain(|reading| reading.path.ends_with(&explanation.key));
        }
        let mut places: Vec<Place> = readings.into_iter().take(MOST_DEFINITIONS).map(|it| it.place).collect();
        let file = &self.documents[position].file;
        places.extend(explanation.default.map(|default| default.place).filter(|place| !file.holds(place)));
        Ok(places)
    }

    fn default_read_at(&mut self, position: usize, offset: usize) -> Result<Option<Place>> {
        let Some(planned) = self.releases(position)?.list.into_iter().next() else { return Ok(None) };
        let document = &self.documents[position];
        let Some(analysis) = self.analysis(document, &planned.release) else { return Ok(None) };
        let own = analysis.trace.files().iter().find(|source| source.path().is_some_and(|path| document.file.is(path)));
        Ok(own.and_then(|template| default_read_at(&analysis, template, offset)))
    }

    /// Writes the manifests of a document's releases to a read-only file, which each save then brings up to date.
    pub fn preview(&mut self, path: &Path) -> Result<PathBuf> {
        if self.driver.helm.is_none() {
            return Err(Error::new("the preview needs Helm").help("install Helm, and leave out --no-render"));
        }
        let position = self.position(path)?;
        let mut releases = self.releases(position)?;
        let document = &self.documents[position];
        releases.keep_pinned(document.pinned.as_deref());
        if releases.list.is_empty() {
            return Err(releases.errors.pop().unwrap_or_else(|| Error::new("no release reads this file")));
        }
        let report = self.with_pipeline(document, true, |pipeline| {
            let setup = Setup { renders: true, confirms: false, ..pipeline.setup };
            releases.check_then(Pipeline { setup, ..pipeline }, |report, analysis| {
                report.line_map = Some(line_map::text_only(analysis));
            })
        })?;
        if report.releases.iter().all(|release| release.manifests.is_none())
            && let Some(error) = report.releases.iter().find_map(|release| release.error.clone())
        {
            return Err(error);
        }
        let text: String = report.releases.iter().map(masked_manifests).collect();
        let name = format!("{}.manifests.yaml", path.file_stem().unwrap_or_default().display());
        self.documents[position].has_preview = true;
        self.copies.write(&format!("preview {}", path.display()), &name, &text)
    }
}

fn masked_manifests(release: &ReleaseReport) -> String {
    let objects = release.line_map.as_ref().map_or(&[][..], |line_map| &line_map.objects);
    let state = if objects.is_empty() { "Helm rendered nothing" } else { "secrets are masked" };
    let mut text = format!("# {}: {state}\n", escape::line(&release.title()));
    for object in objects {
        text.push_str("---\n");
        text.extend(object.lines.iter().flat_map(|line| [&line.text, "\n"]));
    }
    text
}
