//! Turns a command line into the releases to check.

use std::path::Path;

use globset::Glob;

use super::flags::Flags;
use super::values::Values;
use crate::analysis::Job;
use crate::dialect::Dialect;
use crate::error::{Error, Result};
use crate::helm::Helm;
use crate::outcome::Checked;
use crate::release::{ChartRef, Layer, Location, Release};
use crate::source::Origin;
use crate::version::Version;
use crate::{input, sources};

/// What the command line says of the release, beside its values.
pub struct Command<'a> {
    pub options: &'a Flags,
    pub positional: Vec<String>,
    pub namespace: Option<String>,
    pub repository: Option<String>,
    pub version: Option<String>,
    /// Further flags of `helm template`.
    pub flags: Vec<String>,
}

/// The releases to check, and those that could not be read.
pub type Jobs = (Vec<Job>, Vec<Checked>);

impl Command<'_> {
    pub fn jobs(&self, values: &Values, helm: Option<&Helm>, dialect: &Dialect) -> Result<Jobs> {
        let (mut releases, broken) = match (&self.options.release, &self.positional[..]) {
            (_, [stray, ..]) if !self.options.from.is_empty() => {
                return Err(Error::new(format!("--from names the releases, so {stray} has no meaning"))
                    .help("to supply a chart, use --chart"));
            }
            _ if !self.options.from.is_empty() => self.declared(dialect)?,
            (Some(name), _) => (vec![self.installed(name, helm, dialect)?], Vec::new()),
            (None, _) => (vec![self.typed()?], Vec::new()),
        };
        for release in &mut releases {
            release.layers.extend(values.layers.iter().cloned());
            release.flags.extend(self.flags.iter().cloned());
            release.namespace = release.namespace.take().or_else(|| self.namespace.clone());
        }
        let is_typed = self.options.from.is_empty() && self.options.release.is_none();
        Ok((
            releases
                .into_iter()
                .map(|release| Job { release, given: is_typed.then(|| values.given.clone()) })
                .collect(),
            broken,
        ))
    }

    /// A chart as `helm template` takes one.
    fn chart(&self, name: &str, version: Option<String>) -> Result<ChartRef> {
        let is_path = name.starts_with(['.', '/', '\\'])
            || Path::new(name).is_absolute()
            || (name.ends_with(".tgz") && !name.contains("://"));
        match &self.repository {
            Some(url) if !is_path => Ok(ChartRef::in_repository(url, name, version)),
            _ if Path::new(name).exists() => Ok(ChartRef::local(name)),
            _ if name.contains("://")
                || (!is_path
                    && name.matches('/').count() == 1
                    && !Path::new(name).parent().is_some_and(Path::is_dir)) =>
            {
                Ok(ChartRef::reference(name, version))
            }
            _ => Err(Error::new(format!("there is no chart at {name}"))
                .help("name a chart's folder or .tgz, repo/name or an oci:// address")),
        }
    }

    fn typed(&self) -> Result<Release> {
        let usage = "run `helm values-why [NAME] CHART -f values.yaml`, or see --help";
        let (name, chart) = match (&self.positional[..], &self.options.chart[..]) {
            ([chart], []) | ([], [chart]) => ("release-name", chart),
            ([name, chart], []) | ([name], [chart]) => (name.as_str(), chart),
            ([], []) => return Err(Error::new("no chart is named").help(usage)),
            (words, _) => {
                return Err(
                    Error::new(format!("expected a name and a chart, but got: {}", words.join(" "))).help(usage)
                );
            }
        };
        let template = self
            .flags
            .iter()
            .filter_map(|flag| flag.strip_prefix("--name-template="))
            .rfind(|text| !text.contains("{{"));
        Ok(Release::new(template.unwrap_or(name), self.chart(chart, self.version.clone())?))
    }

    fn installed(&self, name: &str, helm: Option<&Helm>, dialect: &Dialect) -> Result<Release> {
        let helm = helm.ok_or_else(|| Error::new("--release needs Helm, which is not installed"))?;
        let missing = || {
            Error::new("--release needs the release's chart, since a cluster does not keep all of it")
                .help("add --chart DIR, or --chart repo/name")
        };
        let chart = self.options.chart.first().or(self.positional.last()).ok_or_else(missing)?;
        let get = |what: &str, format: &str| {
            let namespace = self.namespace.iter().map(|namespace| format!("--namespace={namespace}"));
            let arguments = ["get", what, "--output", format]
                .map(str::to_owned)
                .into_iter()
                .chain(namespace)
                .chain(["--".into(), name.into()]);
            let failed = |error: Error| {
                Error::new(format!("cannot read the release {name}: {}", error.message))
                    .help("check the namespace (-n) and the context")
            };
            helm.output(arguments).map_err(failed)
        };
        let source = input::decode(&format!("helm get values {name}"), &get("values", "yaml")?, Origin::Stream)?;
        let facts: serde_json::Value = serde_json::from_slice(&get("metadata", "json")?).unwrap_or_default();
        let fact = |key: &str| facts[key].as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let mut release = Release::new(name, self.chart(chart, self.version.clone().or_else(|| fact("version")))?);
        release.layers = if source.text.trim() == "null" { Vec::new() } else { Layer::from_file(&source, dialect)? };
        release.namespace = fact("namespace");
        release.installed = fact("chart").zip(fact("version"));
        Ok(release)
    }

    fn declared(&self, dialect: &Dialect) -> Result<(Vec<Release>, Vec<Checked>)> {
        let options = self.options;
        let reading = sources::Options {
            dialect: dialect.clone(),
            environment: options.environment.clone(),
            var_files: options.var_file.clone(),
        };
        let mut found = sources::read(&options.from, &reading)?;
        let glob = |text: &String| {
            Glob::new(text)
                .map(|glob| glob.compile_matcher())
                .map_err(|error| Error::new(format!("--only {text}: {}", error.kind())))
        };
        let wanted = options.only.iter().map(glob).collect::<Result<Vec<_>>>()?;
        let is_wanted = |name: &str| wanted.is_empty() || wanted.iter().any(|glob| glob.is_match(name));
        let names: Vec<String> = found.releases.iter().take(20).map(|release| release.name.clone()).collect();
        found.releases.retain(|it| {
            is_wanted(&it.name)
                || it.namespace.as_ref().is_some_and(|namespace| is_wanted(&format!("{namespace}/{}", it.name)))
        });
        found.broken.retain(|broken| is_wanted(&broken.name));
        if found.releases.is_empty() && found.broken.is_empty() {
            return Err(
                Error::new("--only matches no release").help(format!("the releases include {}", names.join(", ")))
            );
        }
        // A chart that is given for one name beats one that is given for all.
        let mut supplied: Vec<(Option<&str>, &str)> = options
            .chart
            .iter()
            .map(|text| {
                text.split_once('=')
                    .filter(|_| !Path::new(text).exists())
                    .map_or((None, text.as_str()), |(name, path)| (Some(name), path))
            })
            .collect();
        supplied.sort_by_key(|(name, _)| name.is_none());
        let supplied: Vec<(Option<&str>, ChartRef)> = supplied
            .into_iter()
            .map(|(name, path)| Ok((name, self.chart(path, self.version.clone())?)))
            .collect::<Result<_>>()?;
        for release in &mut found.releases {
            if let Some((_, chart)) =
                supplied.iter().find(|(name, _)| name.is_none_or(|name| name == release.chart.name))
            {
                release.origin = Some(std::mem::replace(&mut release.chart, chart.clone()));
            }
        }
        Ok((
            found.releases,
            found.broken.into_iter().map(|broken| Checked::broken(&broken.name, broken.error)).collect(),
        ))
    }

    /// The chart that `--upgrade-to` names for a release.
    pub fn next_chart(&self, release: &Release, target: &str) -> Result<ChartRef> {
        let is_version = !Path::new(target).exists()
            && (Version::parse(target).is_some() || target.starts_with(['^', '~', '>', '<', '*']));
        if !is_version {
            let (name, version) = target
                .rsplit_once('@')
                .filter(|(_, version)| Version::parse(version).is_some())
                .map_or((target, None), |(name, version)| (name, Some(version.to_owned())));
            return if Path::new(name).exists() { Ok(ChartRef::local(name)) } else { self.chart(name, version) };
        }
        let mut next = ChartRef {
            version: Some(target.to_owned()),
            ..release.origin.clone().unwrap_or_else(|| release.chart.clone())
        };
        match &mut next.location {
            Location::Local(_) => {
                return Err(Error::new(format!("a local chart has no version {target} to download"))
                    .help("give --upgrade-to a folder, repo/name@VERSION or an oci:// address"));
            }
            Location::Git { revision, .. } => *revision = Some(target.to_owned()),
            Location::Reference { reference, .. } if reference.starts_with("oci://") => {
                let name_start = reference.rfind('/').unwrap_or(0);
                reference
                    .truncate(reference[name_start..].find([':', '@']).map_or(reference.len(), |at| name_start + at));
            }
            _ => {}
        }
        Ok(next)
    }
}
