//! A scalar, a list or a map where the chart wants another of the three.

use super::Case;
use crate::merge::{Shape, Tree};
use crate::path::{Key, KeyPath};
use crate::release::Syntax;
use crate::trace::{Form, Uses};
use crate::verdict::{Entry, Mistake, Suggestion};
use crate::yaml::{Data, Style};

/// Fields of Kubernetes objects that map strings to strings.
pub const FLAT_MAPS: [&str; 4] = ["annotations", "labels", "nodeSelector", "matchLabels"];
const MAPS: [&str; 8] = [
    "resources", "affinity", "securityContext", "livenessProbe", "readinessProbe", "startupProbe", "lifecycle",
    "dnsConfig",
];
const LISTS: [&str; 10] = [
    "tolerations", "env", "envFrom", "volumes", "volumeMounts", "imagePullSecrets", "initContainers", "hostAliases",
    "topologySpreadConstraints", "loadBalancerSourceRanges",
];

fn shape_of_field(field: &str) -> Option<&'static str> {
    let is_map = FLAT_MAPS.contains(&field) || MAPS.contains(&field);
    if is_map { Some("map") } else { LISTS.contains(&field).then_some("list") }
}

fn shape_of(tree: &Tree) -> Option<&'static str> {
    match tree.shape {
        Shape::Map(_) => Some("map"),
        Shape::List(_) => Some("list"),
        Shape::Scalar(_) => None,
    }
}

impl Case<'_> {
    /// What the chart wants in place of a scalar leaf, and what came out.
    pub(super) fn wanted_container(&self) -> Option<(&'static str, Option<&str>)> {
        let text = self.leaf.value.to_text().filter(|text| !text.is_empty())?;
        let documented = self.default.as_ref().and_then(shape_of);
        if self.uses.any(Uses::WRONG_SHAPE) {
            return Some((documented.unwrap_or("map or list"), None));
        }
        let is_structured =
            text.trim_start().starts_with(['{', '[', '"']) || text.starts_with("- ") || text.contains(": ");
        let is_alone = !self.prints(1).any(|parent| parent.form() == Form::Tree);
        self.prints(0).filter(|print| print.form() == Form::Encoded || print.text().starts_with('|')).find_map(
            |print| {
                let has_stray_bar = is_alone
                    && print.text().starts_with('|')
                    && print.is_in_block()
                    && print.before().trim().is_empty();
                let holds_text =
                    !print.is_in_block() && print.keys().nth(1).is_some_and(|key| matches!(key, "data" | "stringData"));
                let by_field = print.field().and_then(shape_of_field).filter(|_| is_alone && !holds_text);
                let by_default = documented.filter(|_| {
                    !holds_text && (is_alone || is_structured) && print.stands_alone() && !self.uses.any(Uses::KIND)
                });
                Some((
                    by_field.or(by_default).or((has_stray_bar && is_structured).then_some("map or list"))?,
                    Some(print.text()),
                ))
            },
        )
    }
}

pub fn scalar_for_container(case: &Case<'_>) -> Option<Entry> {
    let (wanted, came_out) = case
        .wanted_container()
        .filter(|_| !matches!(case.leaf.value.data, Data::Bool(false)) || case.uses.any(Uses::WRONG_SHAPE))?;
    let given = if case.leaf.value.as_str().is_some() { "a string" } else { "a single value" };
    let outcome = came_out.map_or("the template fails on it".to_owned(), |text| {
        format!("it comes out as {}", case.quoting(text, "one string"))
    });
    let help = match (case.leaf.value.style, case.leaf.place().source.name.as_str()) {
        (Style::Block, _) => format!("remove the `|` or `>` after the key, so that the lines beneath are a {wanted}"),
        (_, "--set-file") => "put the file's content under this key in a values file, and pass that with -f".into(),
        (_, flag) if flag.starts_with("--set") => {
            format!("pass the {wanted} with --set-json, or set its members one by one")
        }
        _ => format!("write a {wanted} here, with no quotes around it"),
    };
    Some(case.entry(format!("{given} where the chart wants a {wanted}: {outcome}"), help))
}

pub fn wrong_container(case: &Case<'_>) -> Option<Entry> {
    let (merged, paths) = (case.judge.merged, case.judge.trace.paths());
    if !case.leaf.value.items().is_empty() && !case.uses.any(Uses::KIND) {
        let help = "write it as `key: value` lines, with no dashes";
        let first = merged.landings[case.id].iter().filter_map(|path| paths.find(&path.child(Key::Index(0))));
        let is_key = |print: &super::Print<'_>| {
            let (before, after) = (print.before().trim().trim_end_matches('"'), print.after().trim_start_matches('"'));
            let wants_map = case.default.as_ref().and_then(shape_of) == Some("map");
            (before.is_empty() && after.starts_with(':'))
                || (wants_map && (before.trim_end().ends_with("name:") && after.is_empty() || after.starts_with('=')))
        };
        if first.filter_map(|item| case.prints.first_index(item)).any(|print| is_key(&print)) {
            return Some(case.entry("a list where the chart wants a map: its keys come out as 0, 1 and so on", help));
        }
        let field = case
            .prints(0)
            .filter(|print| print.form() == Form::Tree)
            .find_map(|print| print.field().filter(|field| FLAT_MAPS.contains(field)));
        let field = field.filter(|_| case.default.as_ref().and_then(shape_of) == Some("map"))?;
        return Some(
            case.entry(format!("a list where the chart wants a map: it comes out as a list under `{field}`"), help),
        );
    }
    (1..case.leaf.path.len()).filter(|_| case.leaf.list.is_none() && !case.leaf.is_default).find_map(|height| {
        let subject = case.leaf.path.len() - height;
        merged.defaults.get(&case.leaf.path[..subject]).filter(Tree::is_list)?;
        let field = case
            .prints(height)
            .filter(|print| print.form() == Form::Tree)
            .find_map(|print| print.field().filter(|field| LISTS.contains(field)))?;
        let message = format!("a map where the chart wants a list: it comes out as a map under `{field}`");
        Some(Entry { subject, ..case.entry(message, "write it as a list, with a dash before each item") })
    })
}

/// `--set annotations.example.com/role=x` nests three keys where one was meant.
pub fn nested_in_flat_map(case: &Case<'_>) -> Option<Entry> {
    let path = &case.leaf.path;
    let is_flat = |height: usize| {
        let in_metadata =
            |print: &super::Print<'_>| print.keys().nth(1) == Some("metadata") || print.field() == Some("nodeSelector");
        let as_tree = case.prints(height).any(|print| {
            print.form() == Form::Tree
                && print.field().is_some_and(|field| FLAT_MAPS.contains(&field))
                && in_metadata(&print)
        });
        as_tree
            || case.prints(height - 1).any(|print| {
                print.form() == Form::Dumped && print.keys().nth(1).is_some_and(|field| FLAT_MAPS.contains(&field))
            })
    };
    let height = (2..path.len()).find(|&height| is_flat(height))?;
    let (map, rest) = path.split_at(path.len() - height);
    let name = rest.iter().map(Key::name).collect::<Option<Vec<&str>>>()?.join(".");
    let was_split = case.leaf.keys.first() == case.leaf.keys.last() && case.leaf.syntax != Syntax::Yaml;
    let message = format!("{} takes only strings, but this nests a map in it", KeyPath(map.to_vec()));
    let help = if was_split { "escape each dot in the key with a backslash" } else { "give each key a string" };
    let suggestion = was_split.then(|| Suggestion::new(KeyPath(map.to_vec()).child(name.as_str()), Mistake::Split));
    Some(Entry { subject: map.len() + 1, suggestion, ..case.entry(message, help) })
}

pub fn dumped(case: &Case<'_>) -> Option<Entry> {
    let heights = if case.leaf.list.is_some() { 0..0 } else { 0..case.leaf.path.len() };
    heights.into_iter().find_map(|height| {
        let is_garbled =
            |print: &super::Print<'_>| print.text().contains("map[") || (print.is_quoted() && print.text() != "[]");
        let print = case.prints(height).find(|print| print.form() == Form::Dumped && is_garbled(print))?;
        let subject = case.leaf.path.len() - height;
        let tree = case.judge.merged.values.get(&case.leaf.path[..subject])?;
        let hides = case.judge.secrets.hides(case.judge.trace, &case.leaf.path[..subject], &tree);
        let shown = if hides { "Go's notation".to_owned() } else { case.quoting(print.text(), "Go's notation") };
        let message = format!("the chart prints this {} as text: it comes out as {shown}", shape_of(&tree)?);
        Some(Entry { subject, ..case.entry(message, "give it a string, a number or a boolean") })
    })
}

pub fn empty_map_over_defaults(case: &Case<'_>) -> Option<Entry> {
    let default =
        case.default.as_ref().filter(|_| case.leaf.value.is_map() && case.uses.any(Uses::WHOLE | Uses::MEMBERS))?;
    let kept = case.judge.merged.values.get(&case.leaf.path)?;
    let keys: Vec<String> = default
        .table()?
        .borrow()
        .keys()
        .filter(|key| kept.child(&Key::Name((*key).clone())).is_some())
        .map(ToString::to_string)
        .collect();
    let listed =
        keys.iter().take(4).cloned().collect::<Vec<_>>().join(", ") + if keys.len() > 4 { ", …" } else { "" };
    let message = format!("{{}} clears nothing: Helm merges it with the chart's defaults, so these stay: {listed}");
    (!keys.is_empty()).then(|| case.entry(message, "write null to remove the defaults"))
}

pub fn list_cut_by_index(case: &Case<'_>) -> Option<Entry> {
    let patch = case.leaf.patch.as_ref().filter(|patch| patch.base.is_none())?;
    let (default, list) = (case.default.as_ref()?, case.judge.merged.values.get(&case.leaf.path)?);
    let mut lost: Vec<KeyPath> = Vec::new();
    default.walk(&mut |path, tree| {
        let is_gone = list.get(path).is_none_or(|kept| kept.is_null()) && !tree.is_null();
        let counts = path.len() <= 2
            && list.get(&path[..path.len().min(1)]).is_some()
            && case.judge.evidence.is_read(&case.leaf.path.join(path));
        if is_gone && counts && lost.last().is_none_or(|last| !path.starts_with(last)) {
            lost.push(path.clone());
        }
    });
    let listed = lost.iter().take(4).map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let message = format!("setting {} starts a new list, so the default list's {listed} is gone", patch.path);
    (!lost.is_empty())
        .then(|| case.entry(message, "set every field of the item, or put the whole list in a values file"))
}
