//! The rules of the notes that are about a run: what was read, assumed or left out.
//!
//! A note on a chart's templates or objects has its rule among the findings', with an example.

macro_rules! rules {
    ($($name:ident = $id:literal, $summary:literal;)*) => {
        $(#[doc = $summary] pub const $name: &str = $id;)*

        /// Each id with its summary. Users write the ids in their settings, so they never change.
        pub const RULES: &[(&str, &str)] = &[$(($id, $summary)),*];
    };
}

rules! {
    ASSUMED_DEFAULT = "assumed-default", "A release rests on a default that whoever deploys it may replace";
    BASE_NOT_COMPARED = "base-not-compared",
        "Under `--base`, a release or its changes could not be compared with the base";
    CUT_SHORT = "cut-short", "A limit ended a check early";
    MISSING_CHART = "missing-chart", "A chart is not at hand. Silencing this accepts its absence";
    NO_HELM = "no-helm", "Helm was not found, so nothing is rendered or confirmed";
    NOTHING_TO_EDIT = "nothing-to-edit", "`--fix` or `--prune` found nothing to do";
    OFF_BY_DEFAULT = "off-by-default",
        "A release may not be deployed, as where a variable's default has it off, and is checked all the same";
    OTHER_NOTE = "other-note", "A note that has no rule of its own";
    OTHER_VERSION = "other-version", "The chart that is checked is not the version that is asked for or installed";
    REDEPLOYED = "redeployed", "Under `--base`, a release has another name, or another file deploys it";
    RENDERED_RELEASES = "rendered-releases", "A chart renders releases, which only `--from` follows";
    SCHEMA_NOT_CHECKED = "schema-not-checked", "Under `--offline`, a chart's schema was not applied";
    SKIPPED = "skipped", "A release, a module or an environment was left out";
    TOOL_BEHAVIOUR = "tool-behaviour", "The deploying tool treats a field in a way that is easy to miss";
    UNAPPLIED_EDIT = "unapplied-edit", "Under `--base`, an edit bears on a release, and its render does not show it";
    UNDOCUMENTED_KEY = "undocumented-key", "Under `--defaults`, a template reads a key that `values.yaml` lacks";
    UNKNOWN_VALUE = "unknown-value", "A value or a name is encrypted, or comes from outside the given files";
    UNNAMED_CHART = "unnamed-chart", "No release names a chart that the search came across";
    UNPARSABLE_FILE = "unparsable-file", "A file in a searched folder does not parse";
    UNREAD_VALUES_FILE = "unread-values-file",
        "No release reads a values file beside a chart that is checked on its own";
    UNUSED_CHART_FLAG = "unused-chart-flag", "A `--chart` matches no release and no dependency";
    UNUSED_IGNORE = "unused-ignore", "An ignore rule matches no key";
}
