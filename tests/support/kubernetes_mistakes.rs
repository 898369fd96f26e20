//! The table of values that Kubernetes drops or refuses, each with its corrected form.

pub const KUBE_VERSION: &str = "--kube-version=1.34.0";

/// A row of `testdata/kubernetes/mistakes.txt`.
pub struct Mistake {
    pub outcome: &'static str,
    pub key: &'static str,
    pub suggestion: &'static str,
    pub wrong: String,
    pub right: String,
}

pub fn all() -> Vec<Mistake> {
    let rows = include_str!("../../testdata/kubernetes/mistakes.txt").lines();
    rows.filter(|row| !row.is_empty() && !row.starts_with('#')).map(parse).collect()
}

fn parse(row: &'static str) -> Mistake {
    let [outcome, key, suggestion, values] = row.splitn(4, ' ').collect::<Vec<_>>()[..] else { panic!("{row}") };
    let [before, wrong, right, after] = values.split(['<', '|', '>']).collect::<Vec<_>>()[..] else { panic!("{row}") };
    Mistake { outcome, key, suggestion, wrong: [before, wrong, after].concat(), right: [before, right, after].concat() }
}
