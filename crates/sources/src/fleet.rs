//! Rancher Fleet's `fleet.yaml`.

use std::path::Path;

use values_why_base::error::{Error, Result};
use values_why_base::placeholder;
use values_why_base::yaml::{Data, Entry, Node};
use values_why_engine::release::{
    ChartRef, Content, DependencyBuild, Deployer, Layer, Location, LossKind, Release, Syntax,
};

use crate::files::Files;
use crate::provenance::Fields;
use crate::walk::Input;
use crate::{Declarations, first_document, go_getter, misplaced, paths, tree, unknowns, values, variants};

/// The start of a string that Fleet replaces with a label of the cluster.
const CLUSTER_LABEL: &str = "global.fleet.clusterLabels.";

/// Those that are read here: at the top, in a customization, or under `helm`.
const FIELDS: &str = "name namespace defaultNamespace helm targets targetCustomizations targetCustomizationMode \
    doNotDeploy clusterName clusterSelector clusterGroup clusterGroupSelector chart repo version releaseName values \
    valuesFiles valuesFrom templateValues takeOwnership disablePreProcess disableDependencyUpdate skipSchemaValidation";

const OPTIONS: Fields = Fields {
    accounted_for: &["helm", "targets", "targetCustomizations", "namespace", "defaultNamespace", "dependsOn", "diff"],
    with_paths: &["kustomize"],
    ..Fields::NONE
};

const HELM: Fields = Fields {
    prefix: "helm.",
    accounted_for: &["values", "valuesFiles", "templateValues", "releaseName", "timeoutSeconds", "maxHistory"],
    of_chart: &["chart", "repo", "version"],
    ..Fields::NONE
};

/// Whether a file is Fleet's. Other programs have a `fleet.yaml` too, which holds objects with a `kind`.
pub(crate) fn is_input(input: &Input, files: &Files) -> bool {
    (input.path.ends_with("fleet.yaml") || input.path.ends_with("fleet.yml"))
        && files.given(&input.path).is_ok_and(|source| !source.text.lines().any(|line| line.starts_with("kind:")))
}

/// A release for the clusters that no customization matches, and one for each customization.
pub(crate) fn read(input: &Input, files: &Files) -> Declarations {
    let mut found = Declarations::default();
    let name = input.path.display().to_string();
    let source = files.given(&input.path);
    let is_template = input.folder.is_some() && source.as_ref().is_ok_and(|source| source.text.contains("{{"));
    let read = match source.and_then(|source| files.documents(&source)) {
        Ok(documents) => documents.first().map_or(Ok(()), |root| read_bundle(&respelled(root), files, &mut found)),
        Err(error) if is_template => {
            found.note_unparsable(&name, error);
            Ok(())
        }
        Err(error) => Err(error),
    };
    if let Err(error) = read {
        found.fail(&name, error);
    }
    found
}

/// The file with its fields as this reader spells them, since Fleet takes them in any case.
fn respelled(root: &Node) -> Node {
    fn respell(map: &mut Node) {
        let Data::Map(entries) = &mut map.data else { return };
        for Entry { key, value, .. } in entries {
            if let Some(field) = FIELDS.split_whitespace().find(|field| field.eq_ignore_ascii_case(key)) {
                *key = field.into();
            }
            match (&**key, &mut value.data) {
                ("targets" | "targetCustomizations", Data::List(targets)) => targets.iter_mut().for_each(respell),
                ("helm", _) => respell(value),
                _ => {}
            }
        }
    }
    let mut root = root.clone();
    respell(&mut root);
    root
}

fn read_bundle(root: &Node, files: &Files, found: &mut Declarations) -> Result<()> {
    let targets: Vec<&Node> =
        tree::list(root, "targets")?.iter().chain(tree::list(root, "targetCustomizations")?).collect();
    let folder = paths::folder_of(&root.place);
    let mut bundles = Vec::new();
    if !targets.iter().any(|target| matches_every_cluster(target)) {
        bundles.push((Bundle { options: vec![root], folder: &folder, files }, String::new()));
    }
    let may_combine = root.text("targetCustomizationMode").as_deref() == Some("AllMatches") && targets.len() > 1;
    let last_reached = targets.iter().position(|target| matches_every_cluster(target)).filter(|_| !may_combine);
    for (index, &target) in targets.iter().enumerate().filter(|(_, target)| !target.is_on("doNotDeploy")) {
        let name = tree::field(target, "name").unwrap_or_else(|| format!("target{index:03}"));
        let bundle = Bundle { options: vec![root, target], folder: &folder, files };
        if last_reached.is_some_and(|last| index > last) {
            let reason =
                "no cluster gets it: Fleet takes the first customization that matches, and an earlier one matches all";
            found.skip_release(&name, &target.place, reason, &bundle.values(target).unwrap_or_default());
        } else {
            bundles.push((bundle, name));
        }
    }
    let mut releases = Vec::new();
    for (bundle, variant) in bundles {
        match bundle.release() {
            Ok(Some(mut release)) => {
                if may_combine && !variant.is_empty() {
                    let place = tree::key_place(root, "targetCustomizationMode");
                    release.layers.push(Layer::unknown(place, "the other customizations that match the same cluster"));
                }
                releases.push((unknowns::mark_unknowns(release), variant));
            }
            Ok(None) if bundle.options.iter().any(|options| options.find("helm.values").is_some()) => {
                let reason = "it has values and no `chart`, and there is no Chart.yaml beside it";
                found.skip(&bundle.name(), tree::key_place(root, "helm"), reason, []);
            }
            Ok(None) => {}
            Err(error) => found.fail(&bundle.name(), error),
        }
    }
    found.releases = variants::distinct(releases);
    if let [plain, _, ..] = &mut found.releases[..]
        && plain.release.provenance.variant.is_empty()
        && plain.release.provenance.other_deployments.is_empty()
    {
        let message = "only a cluster that no customization matches gets this release, so it cannot fail the run";
        plain.off_by_default = Some(Error::new(message).at(tree::key_place(root, "targetCustomizations")));
    }
    Ok(())
}

fn matches_every_cluster(target: &Node) -> bool {
    let is_empty = |selector: &Node| selector.is_map() && selector.entries().is_empty();
    target.get("clusterSelector").is_some_and(is_empty)
        && ["clusterName", "clusterGroup", "clusterGroupSelector"].iter().all(|field| target.get(field).is_none())
}

/// What one cluster gets.
struct Bundle<'a> {
    /// The top of the file, and then the customization that applies.
    options: Vec<&'a Node>,
    folder: &'a Path,
    files: &'a Files<'a>,
}

impl Bundle<'_> {
    fn field(&self, dotted: &str) -> Option<String> {
        self.options.iter().rev().find_map(|options| tree::field(options, dotted))
    }

    fn is_on(&self, dotted: &str) -> bool {
        self.options.iter().any(|options| options.is_on(dotted))
    }

    /// With no name in the file, Fleet makes one from its GitRepo's name and the path. The folder's stands in.
    fn name(&self) -> String {
        self.field("helm.releaseName").unwrap_or_else(|| {
            let folder = || ChartRef::local(self.files.system.identity(self.folder)).name;
            unknowns::release_name(&tree::field(self.options[0], "name").unwrap_or_else(folder))
        })
    }

    /// `None` for a folder of plain manifests or a kustomization.
    fn release(&self) -> Result<Option<Release>> {
        let root = self.options[0];
        let Some(chart) = self.chart() else { return Ok(None) };
        let dependency_build =
            if root.is_on("helm.disableDependencyUpdate") { DependencyBuild::Never } else { DependencyBuild::Update };
        let mut release = Release::new(self.name(), chart.built_by(dependency_build));
        release.namespace = self.field("namespace").or_else(|| self.field("defaultNamespace"));
        release.declared = Some(tree::key_place(root, "helm").clone());
        release.deployer = Deployer::Helm { takes_ownership: self.is_on("helm.takeOwnership") };
        if root.is_on("helm.skipSchemaValidation") && self.files.dialect.can_skip_schema() {
            release.flags.push("--skip-schema-validation".into());
        }
        for &options in &self.options {
            release.layers.extend(misplaced::layers(options, "helm", &[""], &["values", "valuesFiles", "valuesFrom"]));
            release.layers.extend(self.values(options)?);
            release.provenance.inputs.extend(OPTIONS.inputs(Some(options), self.folder));
            release.provenance.inputs.extend(HELM.inputs(options.get("helm"), self.folder));
        }
        if let Some(item) = self.namesake_of_defaults(&release.chart) {
            let note = "Fleet leaves every file of this name out of the bundle, so the chart loses its own values.yaml";
            release.notes.push(Error::new(note).at(&item.place).help("give this file another name"));
            release.replaced_defaults = Some(Vec::new());
        }
        if !self.is_on("helm.disablePreProcess") {
            release.layers.iter_mut().filter_map(Layer::tree_mut).for_each(hide_templates);
            for all in self.options.iter().filter_map(|options| options.find("helm.templateValues")) {
                add_template_values(all, &mut release.layers)?;
            }
        }
        release.layers.iter_mut().filter_map(Layer::tree_mut).for_each(hide_cluster_labels);
        for options in &self.options {
            let unknown = |entry: &Node| Layer::unknown(&entry.place, "values that Fleet reads from the cluster");
            release.layers.extend(tree::list(options, "helm.valuesFrom")?.iter().map(unknown));
        }
        Ok(Some(release))
    }

    /// An item of any `valuesFiles` that is another `values.yaml` than that of a chart in the bundle's own folder.
    fn namesake_of_defaults(&self, chart: &ChartRef) -> Option<&Node> {
        let identity = |path: &Path| self.files.system.identity(path);
        if !matches!(&chart.location, Location::Local(folder) if identity(folder) == identity(self.folder)) {
            return None;
        }
        let root = self.options[0];
        let all = [root].into_iter().chain(root.list("targets")).chain(root.list("targetCustomizations"));
        let is_namesake = |item: &&Node| item.as_str().is_some_and(|name| paths::tidy(name).ends_with("/values.yaml"));
        all.flat_map(|options| options.list("helm.valuesFiles")).find(is_namesake)
    }

    fn chart(&self) -> Option<ChartRef> {
        let version = self.field("helm.version");
        let chart = match (self.field("helm.repo"), self.field("helm.chart")) {
            (_, Some(chart)) if chart.starts_with("oci://") => return Some(ChartRef::reference(&chart, version)),
            (Some(registry), _) if registry.starts_with("oci://") => {
                return Some(ChartRef::reference(&registry, version));
            }
            (Some(repository), Some(chart)) => return Some(ChartRef::in_repository(&repository, &chart, version)),
            (_, chart) => chart,
        };
        let path = paths::join(self.folder, chart.as_deref().unwrap_or("."));
        let Some(chart) = chart else {
            let name = self.files.chart_name(&path, &self.options[0].place)?;
            return Some(ChartRef { name, ..ChartRef::local(path) });
        };
        Some(match chart.strip_prefix("git::") {
            _ if self.files.system.exists(&path) => ChartRef::local(path),
            Some(address) => go_getter::in_git(address),
            None if chart.starts_with("git@") => go_getter::in_git(&chart),
            None if chart.starts_with("github.com/") => go_getter::in_git(&from_github(&chart)),
            None if chart.contains("://") => ChartRef::reference(&chart, None),
            None => ChartRef::local(path),
        })
    }

    /// `values`, and then `valuesFiles`, which beat them.
    fn values(&self, options: &Node) -> Result<Vec<Layer>> {
        let Some(helm) = options.get("helm") else { return Ok(Vec::new()) };
        let mut layers = Vec::from_iter(values::inline(helm, "values")?);
        let are_read = !std::ptr::eq(options, self.options[0])
            || ["chart", "repo"].iter().any(|field| tree::field(helm, field).is_some());
        for item in tree::list(helm, "valuesFiles")? {
            let name = tree::path(item)?;
            let path = paths::join(self.folder, name.trim_start_matches('/'));
            // Helm reads the chart's own `values.yaml` in any case.
            if !are_read && (paths::tidy(name) == "values.yaml" || !self.files.system.exists(&path)) {
                continue;
            }
            let source = self.files.named(&path, &item.place)?;
            let read =
                first_document::read_as("Fleet", self.files.dialect, |dialect| Layer::from_file(&source, dialect))?;
            if are_read {
                layers.extend(read);
            } else {
                layers.extend(read.into_iter().filter_map(unread));
            }
        }
        Ok(layers)
    }
}

/// `github.com/OWNER/NAME/FOLDER` as an address with `//` before the folder.
fn from_github(chart: &str) -> String {
    match chart.splitn(4, '/').collect::<Vec<_>>()[..] {
        [host, owner, name, folder] if !name.contains('?') => {
            format!("https://{host}/{owner}/{name}//{}", folder.trim_start_matches('/'))
        }
        _ => format!("https://{chart}"),
    }
}

fn unread(mut layer: Layer) -> Option<Layer> {
    let reason = "Fleet reads `valuesFiles` only beside a `chart` or a `repo`: add `chart: .`".into();
    let content =
        Content::Discarded { tree: layer.tree_mut()?.clone(), reason, winner: None, kind: LossKind::Misplaced };
    Some(Layer::new(content, Syntax::GeneratedYaml))
}

/// A text with a `${ … }`, which Fleet fills in from the cluster, as a placeholder.
fn template_in(text: &str) -> Option<String> {
    let action = text.split_once("${")?.1.split(['}', '|']).next()?;
    Some(placeholder::new(action))
}

fn hide_templates(values: &mut Node) {
    tree::rewrite(values, &|key| template_in(key).unwrap_or_else(|| key.to_owned()), &mut |node, text| {
        if let Some(unknown) = template_in(text) {
            node.data = Data::Str(unknown.into());
        }
    });
}

fn hide_cluster_labels(values: &mut Node) {
    values.walk_mut(&mut |node| {
        if let Some(label) = node.as_str().filter(|text| text.starts_with(CLUSTER_LABEL)) {
            node.data = Data::Str(placeholder::new(label).into());
        }
    });
}

/// Each entry of `templateValues` is a template of YAML, which takes the place of a whole top-level key.
fn add_template_values(all: &Node, layers: &mut Vec<Layer>) -> Result<()> {
    let mut filled = tree::empty_map(&all.place);
    for Entry { key, place, value } in all.entries() {
        let value = match value.as_str().map(template_in) {
            Some(Some(unknown)) => tree::string(&unknown, &value.place),
            Some(None) => values::documents(value)?.pop().unwrap_or_else(|| Node::new(Data::Null, place.clone())),
            None => value.clone(),
        };
        tree::insert(&mut filled, key, place, value);
    }
    let mut replaced = Vec::new();
    for layer in layers.iter_mut() {
        let Content::Tree(values) = &mut layer.content else { continue };
        let before = values.clone();
        all.entries().iter().for_each(|entry| tree::remove(values, &entry.key));
        replaced.extend(tree::losses(
            &before,
            Some(values),
            Some(all),
            "`templateValues` replaces its whole top-level key",
        ));
    }
    layers.extend(replaced);
    layers.push(Layer::new(Content::Tree(filled), Syntax::GeneratedYaml));
    Ok(())
}
