//! Follows a root module's calls of local and downloaded modules, down to every `helm_release`.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use values_why_base::error::{Error, Result};
use values_why_base::limits::{EXPANSIONS, KUSTOMIZE_DEPTH};
use values_why_base::source::Place;
use values_why_base::{input, yaml};
use values_why_engine::release::{Layer, Location, Release, Syntax};

use super::block::MergedBlock;
use super::copies::{CallContext, Deployed};
use super::eval::{Root, Scope};
use super::module::{Module, RESOURCE};
use super::resource::Resource;
use super::variables::{Inputs, Instance};
use crate::unknowns::mark_unknowns;
use crate::{Declarations, Declared, Options, paths};

/// The modules that have been parsed, by their folders' identities.
pub(super) type Modules = FxHashMap<PathBuf, Rc<Module>>;

/// Reads one root module, with all that it calls.
pub(super) struct Reader<'a> {
    modules: &'a mut Modules,
    options: &'a Options,
    root: Root,
    /// The folder of each downloaded module, by the names of the calls that lead to it.
    downloaded: FxHashMap<String, PathBuf>,
    /// The calls that are being followed, outermost first.
    open: Vec<Call>,
    expansions: usize,
    pub found: Declarations,
    /// The identities of the folders that were called.
    pub called: FxHashSet<PathBuf>,
}

struct Call {
    block: MergedBlock,
    is_downloaded: bool,
}

impl<'a> Reader<'a> {
    /// Of the root module's own blocks, only those in the `named` files are read.
    pub(super) fn run(module: Rc<Module>, named: &[&Path], modules: &'a mut Modules, options: &'a Options) -> Self {
        let root = Root { system: Arc::clone(&options.host.system), folder: module.folder.clone() };
        let mut reader = Self {
            modules,
            options,
            downloaded: downloaded(&root),
            root,
            open: Vec::new(),
            expansions: 0,
            found: Declarations::default(),
            called: FxHashSet::default(),
        };
        let is_named = |name: &Path| named.iter().any(|path| path.file_name() == name.file_name());
        reader.read(
            &Rc::new(Instance::root(module, &reader.root, &options.var_files)),
            &CallContext::default(),
            &is_named,
        );
        reader
    }

    fn read(&mut self, instance: &Rc<Instance>, context: &CallContext, is_wanted: &dyn Fn(&Path) -> bool) {
        let module = &instance.module;
        for (path, error) in module.unread.iter().filter(|(path, _)| is_wanted(path)) {
            let name = path.display().to_string();
            if error.place.as_ref().is_none_or(|place| place.source.text.contains(RESOURCE)) {
                self.found.fail(&name, error.clone());
            } else {
                self.found.note_unparsable(&name, error.clone());
            }
        }
        let is_read = |block: &&MergedBlock| block.versions().any(|one| is_wanted(Path::new(&one.place.source.name)));
        for block in module.resources().iter().filter(is_read) {
            self.resource(block, &Scope::module(&block.first.place.source, instance), context.clone());
        }
        for block in module.calls().iter().filter(is_read) {
            if let Err(error) = self.call(block, instance, context.clone()) {
                self.found.skip(&format!("module.{}", block.label()), &block.first.place, &error.message, []);
            }
        }
    }

    fn resource(&mut self, block: &MergedBlock, scope: &Scope, mut context: CallContext) {
        let place = &block.first.place;
        let scopes = match context.copies(block, scope, &self.root) {
            Ok(scopes) => scopes,
            Err(error) => return self.found.fail(block.label(), error.at(place)),
        };
        let mut resource = Resource { evaluator: context.evaluator(&self.root), block };
        for scope in &scopes {
            let (name, release) = resource.read(scope, &self.options.dialect);
            // Calls from several places give several releases, and the call is what tells them apart.
            let declared = self.open.first().map_or(place, |call| &call.block.first.place).clone();
            let mut release = release.map(|release| mark_unknowns(Release { declared: Some(declared), ..release }));
            release
                .iter_mut()
                .flat_map(|release| &mut release.layers)
                .for_each(|layer| self.protect_downloaded_file(layer));
            let known = self.found.releases.len();
            self.add(&name, release.map_err(|error| error.at(place)), &context.deployed, place);
            let address = scope.instance.as_ref().map_or("", |instance| instance.address.trim_end_matches('.'));
            let variant = paths::join(&self.root.folder, address).display().to_string();
            self.found.releases[known..].iter_mut().for_each(|added| added.variant = Some(variant.clone()));
        }
    }

    /// Keeps `--fix` from editing a downloaded module's file, since the next download would undo the edit.
    fn protect_downloaded_file(&self, layer: &mut Layer) {
        let is_downloaded = |place: &Place| {
            Path::new(&place.source.name).starts_with(paths::join(&self.root.folder, data_folder(&self.root)))
        };
        if layer.syntax == Syntax::Yaml && layer.tree_mut().is_some_and(|tree| is_downloaded(&tree.place)) {
            layer.syntax = Syntax::GeneratedYaml;
        }
    }

    fn add(&mut self, name: &str, release: Result<Release>, deployed: &Deployed, place: &Place) {
        let is_checkable = |release: &Release| !matches!(release.chart.location, Location::Unknown(_));
        // A release that a third party's module disables by default is not checked: the user never meant to install it.
        let is_own = !self.open.iter().any(|call| call.is_downloaded);
        let layers = |release: Result<Release>| release.map(|release| release.layers).unwrap_or_default();
        match (deployed, release) {
            (Deployed::Yes, Ok(release)) => self.found.releases.push(release.into()),
            (Deployed::Yes, Err(error)) => self.found.fail(name, error),
            (Deployed::NotByDefault(why), Ok(release)) if is_own && is_checkable(&release) => {
                let message = format!("{}, so it is checked as though it were on", why.message);
                self.found
                    .releases
                    .push(Declared { off_by_default: Some(Error { message, ..why.clone() }), ..release.into() });
            }
            (Deployed::NotByDefault(why), release) => {
                self.found.skip_release(name, why.place.as_ref().unwrap_or(place), &why.message, &layers(release));
            }
            (Deployed::No(switch, why), release) => self.found.skip_release(name, switch, why, &layers(release)),
        }
    }

    /// Reads the module that a `module` block calls. An error says why the module is skipped.
    fn call(&mut self, block: &MergedBlock, caller: &Rc<Instance>, mut context: CallContext) -> Result<()> {
        let (path, is_downloaded) = self.locate(block, caller)?;
        let folder = paths::join(&self.root.folder, &path);
        if !self.root.system.is_dir(&folder) {
            return Err(Error::new(format!("there is no folder {}", folder.display())));
        }
        let identity = self.root.system.identity(&folder);
        self.called.insert(identity.clone());
        let module = Rc::clone(
            self.modules.entry(identity).or_insert_with(|| Rc::new(Module::load(&*self.root.system, &folder, &[]))),
        );
        if module.resources().is_empty() && module.calls().is_empty() && module.unread.is_empty() {
            return Ok(());
        }
        let scopes = context.copies(block, &Scope::module(&block.first.place.source, caller), &self.root)?;
        self.expansions += scopes.len();
        let is_cycle = self.open.iter().any(|call| Rc::ptr_eq(&call.block.first, &block.first));
        if is_cycle {
            return Err(Error::new("these modules call one another without end"));
        }
        if self.expansions > EXPANSIONS || self.open.len() > KUSTOMIZE_DEPTH {
            let limit = format!("{EXPANSIONS} in all, or {KUSTOMIZE_DEPTH} inside one another");
            return Err(Error::new(format!("the calls of modules pass the limit of {limit}")));
        }
        self.open.push(Call { block: block.clone(), is_downloaded });
        for (index, scope) in scopes.iter().enumerate() {
            let index = if scopes.len() > 1 { format!("[{index}]") } else { String::new() };
            let address = format!("{}module.{}{index}.", caller.address, block.label());
            let inputs = Inputs::Call(block.clone(), scope.clone());
            let instance = Instance { module: Rc::clone(&module), address, path: path.clone(), inputs };
            self.read(&Rc::new(instance), &context, &|_| true);
        }
        self.open.pop();
        Ok(())
    }

    /// A called module's path from the root module, and whether it was downloaded.
    fn locate(&self, block: &MergedBlock, caller: &Instance) -> Result<(PathBuf, bool)> {
        let source = block.attribute("source").and_then(|source| source.word()).unwrap_or_default().replace('\\', "/");
        if source.starts_with("./") || source.starts_with("../") {
            return Ok((paths::join(&caller.path, source), false));
        }
        let key: Vec<_> = self.open.iter().map(|call| call.block.label()).chain([block.label()]).collect();
        let folder =
            self.downloaded.get(&key.join(".")).filter(|path| self.root.system.is_dir(&self.root.folder.join(path)));
        let absent = || Error::new("this module is not downloaded: `terraform get` or `tofu get` brings it");
        folder.map(|path| (path.clone(), true)).ok_or_else(absent)
    }
}

fn data_folder(root: &Root) -> PathBuf {
    root.system.variable("TF_DATA_DIR").unwrap_or_else(|| ".terraform".into()).into()
}

/// The modules that `terraform init` or `terraform get` has downloaded, from the list in the data folder.
fn downloaded(root: &Root) -> FxHashMap<String, PathBuf> {
    let list = root.folder.join(data_folder(root)).join("modules/modules.json");
    if !root.system.is_file(&list) {
        return FxHashMap::default();
    }
    let documents = input::read_file(&*root.system, &list).and_then(|source| yaml::parse_all(&source));
    let modules = documents.iter().flatten().flat_map(|document| document.list("Modules"));
    modules.filter_map(|module| Some((module.text("Key")?, module.text("Dir")?.into()))).collect()
}
