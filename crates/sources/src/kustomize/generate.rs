//! The ConfigMaps and Secrets of `configMapGenerator` and `secretGenerator`, under their names without the hash.

use std::path::Path;

use serde_json::json;

use values_why_base::error::Result;
use values_why_base::placeholder;
use values_why_base::yaml::Node;
use values_why_engine::release::Layer;

use crate::files::Files;
use crate::object::Object;
use crate::{paths, tree};

pub(super) fn generate(kustomization: &Node, folder: &Path, files: &Files, objects: &mut Vec<Object>) -> Result<()> {
    for (field, kind, data_field) in
        [("configMapGenerator", "ConfigMap", "data"), ("secretGenerator", "Secret", "stringData")]
    {
        for generator in tree::list(kustomization, field)? {
            let name = tree::required(generator, "name")?;
            let namespace = tree::field(generator, "namespace");
            let head = json!({"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "namespace": namespace}});
            let mut object = Object::new(Node::from_json(&head, &generator.place));
            object.has_hash = true;
            for options in [kustomization.get("generatorOptions"), generator.get("options")].into_iter().flatten() {
                object.has_hash &= !options.is_on("disableNameSuffixHash");
                tree::merge(&mut object.node, &tree::nest("metadata", options.clone()));
            }
            let data = data(generator, folder, files, &mut object.unapplied)?;
            tree::insert(&mut object.node, data_field, &generator.place, data);
            let base = objects.iter_mut().find(|base| base.matches_reference(kind, &name, namespace.as_deref()));
            match (base, generator.text("behavior").as_deref()) {
                (Some(base), Some(behavior @ ("merge" | "replace"))) => {
                    if behavior == "replace" {
                        ["data", "stringData"].iter().for_each(|field| tree::remove(&mut base.node, field));
                    }
                    tree::remove(&mut object.node, "kind");
                    tree::remove(&mut object.node, "metadata");
                    tree::merge(&mut base.node, &object.node);
                    base.has_hash &= object.has_hash;
                    base.unapplied.append(&mut object.unapplied);
                }
                _ => objects.push(object),
            }
        }
    }
    Ok(())
}

/// A file that cannot be read may be binary, or kept out of git on purpose, so it is unknown and no error.
fn data(generator: &Node, folder: &Path, files: &Files, unapplied: &mut Vec<Layer>) -> Result<Node> {
    let mut data = tree::empty_map(&generator.place);
    for item in tree::list(generator, "envs")?.iter().chain(generator.get("env")) {
        let name = item.as_str().unwrap_or_default();
        let Ok(source) = files.named(&paths::join(folder, name), &item.place) else {
            unapplied.push(Layer::unknown(&item.place, format!("the file {name}, which cannot be read")));
            continue;
        };
        for (index, line) in source.text.lines().enumerate().filter(|(_, line)| !line.trim_start().starts_with('#')) {
            if let Some((key, value)) = line.trim_start().split_once('=') {
                let place =
                    source.place(source.line_range(index + 1).start..source.line_range(index + 1).start + key.len());
                tree::insert(&mut data, key, &place, tree::string(value, &place));
            }
        }
    }
    for item in tree::list(generator, "literals")? {
        if let Some((key, value)) = item.as_str().and_then(|text| text.split_once('=')) {
            let unquoted = ['"', '\''].iter().find_map(|&quote| value.strip_prefix(quote)?.strip_suffix(quote));
            let value = Node { style: item.style, ..tree::string(unquoted.unwrap_or(value), &item.place) };
            tree::insert(&mut data, key, &item.place, value);
        }
    }
    for item in tree::list(generator, "files")? {
        let text = item.as_str().unwrap_or_default();
        let (key, name) = text.split_once('=').unwrap_or((text.rsplit('/').next().unwrap_or(text), text));
        let content = files.content(&paths::join(folder, name), &item.place);
        tree::insert(
            &mut data,
            key,
            &item.place,
            content.unwrap_or_else(|_| tree::string(&placeholder::new(name), &item.place)),
        );
    }
    Ok(data)
}
