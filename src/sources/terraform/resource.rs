//! Turns one `helm_release` resource into its releases.

use std::path::Path;

use hcl_edit::structure::Block;

use super::eval::{Evaluator, Scope};
use super::module::{Module, RESOURCE};
use super::sets::{self, Entries};
use super::syntax::{self, Amended};
use super::value::{Kind, Value};
use super::values;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::limits::TERRAFORM_INSTANCES;
use crate::release::{ChartRef, Location, Release};
use crate::source::Place;
use crate::sources::Broken;

struct Resource<'m> {
    evaluator: Evaluator<'m>,
    label: &'m str,
    body: &'m Amended<'m>,
    place: Place,
}

/// One release for each instance that `count` or `for_each` makes, and one for all that cannot be known.
pub fn releases(
    module: &Module,
    label: &str,
    body: &Amended,
    dialect: &Dialect,
) -> Vec<std::result::Result<Release, Broken>> {
    let Some(&(source, block)) = body.0.first() else { return Vec::new() };
    let place = syntax::place(source, &block.ident);
    let mut resource = Resource { evaluator: Evaluator::new(module), label, body, place: place.clone() };
    let broken = |name: String, error: Error| Broken { name, error: error.at(&place) };
    let scopes = match resource.instances(&Scope::module(source)) {
        Ok(scopes) => scopes,
        Err(error) => return vec![Err(broken(label.into(), error))],
    };
    let release = |scope: &Scope| {
        let name = resource.name(scope).map_err(|error| broken(label.into(), error))?;
        resource.release(&name, scope, dialect).map_err(|error| broken(name, error))
    };
    scopes.iter().map(release).collect()
}

impl Resource<'_> {
    /// An argument that is neither absent nor null.
    fn argument(&mut self, name: &str, scope: &Scope) -> Result<Option<Value>> {
        let Some((source, expression)) = self.body.attribute(name) else { return Ok(None) };
        Ok(Some(self.evaluator.eval(expression, &scope.in_file(source))?).filter(|value| !value.is_null()))
    }

    /// A string argument, which is empty when absent and `None` when unknown.
    fn string(&mut self, name: &str, scope: &Scope) -> Result<Option<String>> {
        let value = self.argument(name, scope)?;
        value.map_or(Ok(Some(String::new())), |value| value.has_shape().then(|| value.str()).transpose())
    }

    fn name(&mut self, scope: &Scope) -> Result<String> {
        let name = self.string("name", scope)?.filter(|name| !name.is_empty());
        Ok(name.unwrap_or_else(|| self.label.to_lowercase().replace('_', "-").trim_matches('-').into()))
    }

    fn instances(&mut self, scope: &Scope) -> Result<Vec<Scope>> {
        let place = self.place.clone();
        let unknown = Kind::Unknown.at(&place);
        let scopes: Vec<_> = if let Some(count) = self.argument("count", scope)? {
            let indexes = match count.has_shape().then(|| count.index()).transpose()? {
                Some(count) => (0..count.min(TERRAFORM_INSTANCES + 1)).map(|at| Kind::Number(at as f64)).collect(),
                None => vec![Kind::Unknown],
            };
            let counted = |index: Kind| Value::object([("index", index.at(&place))], &place);
            indexes.into_iter().map(|index| scope.clone().with("count", counted(index))).collect()
        } else if let Some(collection) = self.argument("for_each", scope)? {
            let each = |turn: Option<_>| turn.map_or(unknown.clone(), |turn| iterator(turn, &place));
            collection.turns()?.into_iter().map(|turn| scope.clone().with("each", each(turn))).collect()
        } else {
            vec![scope.clone()]
        };
        if scopes.len() > TERRAFORM_INSTANCES {
            return Err(Error::new(format!(
                "this resource has more instances than the limit of {TERRAFORM_INSTANCES}"
            )));
        }
        Ok(scopes)
    }

    fn release(&mut self, name: &str, scope: &Scope, dialect: &Dialect) -> Result<Release> {
        self.evaluator.module.inputs.as_ref().map_err(Error::clone)?;
        let mut release = Release::new(name, self.chart(scope)?);
        release.declared = Some(self.place.clone());
        release.namespace = self.string("namespace", scope)?.map(|namespace| match namespace.is_empty() {
            true => std::env::var("HELM_NAMESPACE").ok().filter(|name| !name.is_empty()).unwrap_or("default".into()),
            false => namespace,
        });
        if let Some(values) = self.argument("values", scope)? {
            self.evaluator.spend(values.weight, &values.place)?;
            release.layers = values::layers(&values, dialect)?;
        }
        for argument in ["set", "set_list", "set_sensitive", "set_wo"] {
            let mut layers = self.entries(argument, scope)?.layers(&mut release.notes)?;
            if argument == "set_wo" && !layers.is_empty() {
                layers = sets::write_only(layers, self.argument("set_wo_revision", scope)?.as_ref(), &self.place)?;
                let message = "an update applies `set_wo` only if `set_wo_revision` has grown since the last one";
                release.notes.push(Error::new(message).at(&self.place));
            }
            release.layers.extend(layers);
        }
        release.notes.extend(self.notes());
        Ok(release)
    }

    fn notes(&self) -> Vec<Error> {
        let Evaluator { module, unknowns, defaults, .. } = &self.evaluator;
        let mut notes = module.notes.clone();
        let mut note = |message: String| notes.push(Error::new(message).at(&self.place));
        let [unknowns, defaults] = [unknowns, defaults].map(|names| Vec::from_iter(names.iter().cloned()).join(", "));
        if !unknowns.is_empty() {
            note(format!("these files do not give the value of {unknowns}, so what is computed from it is left out"));
        }
        if !defaults.is_empty() {
            note(format!("this rests on the default of {defaults}, which a calling module or -var can replace"));
        }
        if self.body.attribute("postrender").is_some() || !self.body.blocks("postrender").is_empty() {
            note("`postrender` is not run".into());
        }
        notes
    }

    fn chart(&mut self, scope: &Scope) -> Result<ChartRef> {
        let unknown = |name: &str, argument: &str| ChartRef {
            name: name.rsplit('/').next().unwrap_or_default().to_owned(),
            version: None,
            location: Location::Unknown(format!("Terraform computes `{argument}` from something outside these files")),
        };
        let Some(chart) = self.string("chart", scope)? else { return Ok(unknown(self.label, "chart")) };
        if chart.is_empty() {
            return Err(Error::new(format!("this {RESOURCE} names no chart")).help("add `chart = \"…\"`"));
        }
        let Some(repository) = self.string("repository", scope)? else { return Ok(unknown(&chart, "repository")) };
        let is_url = |text: &str| text.contains("://");
        let joined = if repository.is_empty() || is_url(&chart) || chart.contains('/') && !is_url(&repository) {
            chart.clone()
        } else {
            format!("{repository}/{chart}")
        };
        let path = self.evaluator.module.path(&joined);
        if !is_url(&joined) && (joined.starts_with('.') || Path::new(&joined).is_absolute() || path.exists()) {
            return Ok(ChartRef::local(path));
        }
        let Some(version) = self.string("version", scope)? else { return Ok(unknown(&chart, "version")) };
        let version = Some(version).filter(|version| !version.is_empty());
        Ok(if is_url(&repository) && !is_url(&chart) {
            ChartRef::in_repository(&repository, &chart, version)
        } else {
            ChartRef::reference(&joined, version)
        })
    }

    fn entries<'a>(&mut self, argument: &'a str, scope: &Scope) -> Result<Entries<'a>> {
        let mut items = self.argument(argument, scope)?.map_or(Ok(Vec::new()), |list| list.items())?;
        let blocks = self.body.blocks(argument);
        for &(source, block) in &blocks {
            let scope = scope.in_file(source);
            if block.has_ident("dynamic") {
                items.extend(self.expand(argument, block, &scope)?);
            } else {
                items.push(self.block(block, &scope)?);
            }
        }
        self.evaluator.spend(items.iter().map(|item| item.weight).sum(), &self.place)?;
        Ok(Entries { argument, items, are_blocks: !blocks.is_empty() })
    }

    /// The blocks that a `dynamic` block stands for.
    fn expand(&mut self, argument: &str, dynamic: &Block, scope: &Scope) -> Result<Vec<Value>> {
        let (body, place) = (&dynamic.body, scope.place(&dynamic.ident));
        let (Some(for_each), Some(content)) = (body.get_attribute("for_each"), body.get_blocks("content").next())
        else {
            return Err(Error::new("a dynamic block needs `for_each` and `content`").at(&place));
        };
        let name = body.get_attribute("iterator").and_then(|name| name.value.as_variable()).map_or(argument, |it| it);
        let turns = self.evaluator.eval(&for_each.value, scope)?.turns()?;
        let block = |turn: Option<_>| match turn {
            Some(turn) => self.block(content, &scope.clone().with(name, iterator(turn, &place))),
            None => Ok(Kind::UnknownItems.at(&scope.place(&for_each.value))),
        };
        turns.into_iter().map(block).collect()
    }

    /// A block's attributes as an object.
    fn block(&mut self, block: &Block, scope: &Scope) -> Result<Value> {
        let fields = block.body.attributes().map(|attribute| {
            let value = self.evaluator.eval(&attribute.value, scope)?;
            Ok((attribute.key.as_str().into(), (scope.place(&attribute.key), value)))
        });
        Ok(Kind::map(fields.collect::<Result<Vec<_>>>()?).at(&scope.place(&block.ident)))
    }
}

fn iterator((key, value): (Value, Value), place: &Place) -> Value {
    Value::object([("key", key), ("value", value)], place)
}
