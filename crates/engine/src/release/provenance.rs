//! What a release depends on beside its chart and its values, for `--base` to compare.

use std::path::PathBuf;

use values_why_base::source::Place;

/// How a release comes to be deployed.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    pub inputs: Vec<Input>,
    /// The files that list it, outermost first: kustomizations, and the files of Flux Kustomizations.
    pub route: Vec<PathBuf>,
    /// The environment, or the overlay's path, that it was read for.
    pub variant: String,
    /// The further environments and overlays in which it has the same chart and values.
    pub other_deployments: Vec<Provenance>,
}

/// Something that affects what is deployed, and whose edits the render may not show.
#[derive(Clone, Debug)]
pub struct Input {
    /// What a note calls it, such as `spec.postRenderers`. It holds no value and no path.
    pub name: String,
    pub place: Place,
    pub content: InputContent,
    pub bears_on: Bearing,
}

#[derive(Clone, Debug)]
pub enum InputContent {
    /// A text that differs wherever the input does. It may be secret.
    Text(String),
    /// The files and folders that the words of a text name, from a folder.
    Paths { text: String, folder: PathBuf },
    /// An object that is not among the given files. The repository may hold it, or one that makes it.
    Object { kind: String, name: String },
    /// A variable whose source is not among the given files.
    Key(String),
    /// The value of a variable of this process's environment.
    Variable(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    Manifests,
    /// It selects the chart, so the render shows its edit if that results in another chart.
    Chart,
    /// It counts only for a release with values that cannot be known.
    UnknownValues,
}

impl Input {
    pub fn new(name: impl Into<String>, place: &Place, content: InputContent) -> Self {
        Self { name: name.into(), place: place.clone(), content, bears_on: Bearing::Manifests }
    }

    pub fn text(name: impl Into<String>, place: &Place, text: impl Into<String>) -> Self {
        Self::new(name, place, InputContent::Text(text.into()))
    }

    /// A file whose edits show in the values, so that it only matters whether git holds it.
    pub fn file(place: &Place) -> Self {
        Self::text("", place, "")
    }

    pub fn bearing_on(self, bears_on: Bearing) -> Self {
        Self { bears_on, ..self }
    }
}
