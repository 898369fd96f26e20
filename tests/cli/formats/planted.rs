//! A marked secret in generated values, from a fixed seed, is found in no format and under no flag.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use super::{FORMATS, add_next_chart, commit, shop};
use crate::support::{Sandbox, stderr, stdout, words};

const MARK: &str = "Zq7Planted9";

/// `$` stands for the mark.
const FORMS: [&str; 9] = [
    "$", "\"$\"", "'a, b: $'", "$==", "root:$@tcp(db:3306)/app", "https://$@example.com/x", "\"--requirepass $\"",
    "[--password, $]", "{user: a, value: $}",
];

/// Where `%` stands, the chart reads nothing, or the key or its destination says that the value is secret.
const SPOTS: [&str; 12] = [
    "zebra: %\n",
    "Complaint: %\n",
    "databse:\n  pasword: %\n",
    "replicaCont: 2 # was: %\n",
    "# old: %\nimage:\n  tga: v2\n",
    "{replicaCont: 2, note: %}\n",
    "Labels: |\n  note: %\n",
    "env: |\n  - name: DB_PASSWORD\n    value: %\n",
    "env:\n  - name: DB_PASSWORD\n    Value: %\n",
    "database:\n  password: %\n",
    "refuse: true\ndatabase:\n  password: %\n",
    "seed: %\n",
];

/// What a typo puts into a line.
const TYPOS: [&str; 9] = [" ", "\t", "*", "\"", "'", "[", "{", "- ", "@"];

const TASKS: [&str; 8] = [
    "--caveats",
    "--no-render",
    "--explain database",
    "--explain seed",
    "--why Deployment:args",
    "--why Secret:seed",
    "--upgrade-to ./next",
    "--show-values --explain database.password",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 0, ..Config::default() }
}

fn values() -> impl Strategy<Value = String> {
    (select(&SPOTS[..]), select(&FORMS[..])).prop_map(|(spot, form)| spot.replace('%', &form.replace('$', MARK)))
}

/// A typo at the start of a line, a key or a value.
fn broken_values() -> impl Strategy<Value = String> {
    (values(), select(&TYPOS[..]), any::<Index>()).prop_map(|(mut text, typo, index)| {
        let starts: Vec<usize> = (0..text.len()).filter(|&at| at == 0 || text[..at].ends_with([' ', '\n'])).collect();
        text.insert_str(*index.get(&starts), typo);
        text
    })
}

/// Only text and JSON carry Helm's own manifests.
fn assert_nowhere(sandbox: &Sandbox, args: &[&str]) {
    for format in FORMATS {
        let manifests = if format == "html" { "--manifests" } else { "--no-manifests" };
        let run = sandbox.plugin(args).args(["--output", format, manifests]).assert();
        let said = stdout(&run) + &stderr(&run);
        assert!(matches!(run.get_output().status.code(), Some(0 | 2)) && !said.contains("this is a fault"), "{said}");
        let encoded = BASE64_STANDARD.encode(MARK);
        assert!(!said.contains(MARK) && !said.contains(&encoded[..12]), "{format}, {args:?}: {said}");
    }
}

proptest! {
    #![proptest_config(seeded(16))]

    #[test]
    fn under_a_misspelled_or_a_secret_key(values in values()) {
        assert_nowhere(shop().write("v.yaml", values), &["shop", "-f", "v.yaml", "--no-confirm"]);
    }

    #[test]
    fn in_a_broken_file(values in broken_values()) {
        assert_nowhere(shop().write("v.yaml", values), &["shop", "-f", "v.yaml", "--no-render"]);
    }
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn under_each_task(spot in select(&SPOTS[7..]), form in select(&FORMS[..]), task in select(&TASKS[..])) {
        let sandbox = shop();
        add_next_chart(&sandbox);
        sandbox.write("v.yaml", spot.replace('%', &form.replace('$', MARK)));
        assert_nowhere(&sandbox, &words(&format!("shop -f v.yaml --no-confirm {task}")));
    }
}

#[test]
fn in_a_change_since_a_base() {
    let sandbox = shop();
    let values = |end: &str| format!("seed: {MARK}{end}\ndatabase: {{password: {MARK}{end}}}\nzebra: {MARK}{end}\n");
    sandbox.write("v.yaml", values("old") + &format!("env: [{{name: API_TOKEN, value: {MARK}}}]\n"));
    commit(&sandbox);
    let args = ["shop", "-f", "v.yaml", "--base", "HEAD"];
    let report = sandbox.write("v.yaml", values("new")).report(&args);
    assert!(report["releases"][0]["changes"].as_array().is_some_and(|changes| changes.len() > 2), "{report}");
    assert_nowhere(&sandbox, &args);
}
