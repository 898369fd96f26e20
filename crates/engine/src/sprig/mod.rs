//! The functions of Go templates, Sprig and Helm that work on plain values, with no origins.

mod arguments;
mod case;
mod compare;
mod crypto;
mod duration;
mod encoding;
mod error;
mod format;
mod glob;
mod layout;
mod numbers;
mod object;
mod paths;
pub mod plain;
mod regex;
mod semver;
mod strings;
mod time;
mod toml;
mod url;

pub use self::error::CallError;
pub use self::format::{printf, quote};
pub use self::glob::FilesGlob;
pub use self::object::Object;
pub use self::plain::Plain;

/// An `Err` fails the template, as it would in Helm.
pub type Outcome = Result<Plain, CallError>;

type Call = fn(&[Plain]) -> Outcome;

#[derive(Clone, Copy)]
pub struct Function {
    body: Body,
    /// Whether Helm's result is random or depends on the clock. Ours then only has the same shape.
    pub random: bool,
}

#[derive(Clone, Copy)]
enum Body {
    Pure(Call),
    Timed(time::TimedCall),
}

impl Function {
    /// Calls the function, after checking the number and types of its arguments. `now` is the current time.
    pub fn call(self, arguments: &[Plain], now: std::time::SystemTime) -> Outcome {
        match self.body {
            Body::Pure(call) => call(arguments),
            Body::Timed(call) => call(arguments, now.try_into().unwrap_or_default()),
        }
    }
}

pub fn find(name: &str) -> Option<Function> {
    if let Some(call) = time::find_timed(name) {
        return Some(Function { body: Body::Timed(call), random: time::always_reads_clock(name) });
    }
    let exact = compare::find(name)
        .or_else(|| strings::find(name))
        .or_else(|| numbers::find(name))
        .or_else(|| semver::find(name))
        .or_else(|| regex::find(name))
        .or_else(|| encoding::find(name))
        .or_else(|| case::find(name))
        .or_else(|| paths::find(name))
        .or_else(|| url::find(name))
        .or_else(|| time::find(name))
        .or_else(|| duration::find(name))
        .or_else(|| toml::find(name));
    let call = exact.or_else(|| crypto::find(name))?;
    Some(Function { body: Body::Pure(call), random: exact.is_none() })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Plain::{Float, Int, List, Nil};
    use super::*;

    fn call(name: &str, args: &[Plain]) -> Outcome {
        find(name).unwrap().call(args, std::time::UNIX_EPOCH)
    }

    #[test]
    fn what_fails_in_helm_fails_here() {
        let rows: [(&str, &[Plain]); 12] = [
            ("eq", &[Float(1.0), Int(1)]),
            ("eq", &[List(vec![]), List(vec![])]),
            ("lt", &[Nil, Int(1)]),
            ("upper", &[Nil]),
            ("upper", &["a".into(), "b".into()]),
            ("until", &[Float(3.0)]),
            ("substr", &[Int(3), Int(1), "hello".into()]),
            ("div", &[Int(1), "none".into()]),
            ("divf", &[Int(1), Int(0)]),
            ("semverCompare", &[">1".into(), "latest".into()]),
            ("regexFind", &["(".into(), "a".into()]),
            ("urlParse", &["10.0.0.1:80".into()]),
        ];
        for (name, args) in rows {
            assert!(call(name, args).is_err_and(|error| !matches!(error, CallError::Limit(_))), "{name} {args:?}");
        }
    }

    #[test]
    fn huge_results_are_refused() {
        let long = Plain::from("a".repeat(10_000));
        let rows: [(&str, &[Plain]); 8] = [
            ("repeat", &[Int(i64::MAX), "ab".into()]),
            ("until", &[Int(i64::MIN)]),
            ("seq", &[Int(i64::MIN), Int(i64::MAX)]),
            ("randAlphaNum", &[Int(i64::MAX)]),
            ("wrapWith", &[Int(1), long.clone(), long.clone()]),
            ("regexReplaceAll", &["".into(), long.clone(), long.clone()]),
            ("regexReplaceAll", &["a+".into(), long, "$0".repeat(10_000).into()]),
            ("fromToml", &[format!("a = {}", "[".repeat(10_000)).into()]),
        ];
        for (name, args) in rows {
            assert!(call(name, args).is_err_and(|error| matches!(error, CallError::Limit(_))), "{name}");
        }
    }

    #[test]
    fn random_results_have_the_right_shape() {
        for (name, length) in [("randAlphaNum", 10), ("randNumeric", 10), ("randBytes", 16)] {
            assert!(find(name).unwrap().random);
            assert_eq!(call(name, &[Int(10)]).unwrap().to_string().len(), length, "{name}");
        }
        let authority = call("genCA", &["ca".into(), Int(1)]).unwrap();
        let Ok(Plain::Object(signed)) = call("genSignedCert", &["a".into(), Nil, Nil, Int(1), authority]) else {
            panic!("no certificate")
        };
        assert!(signed.member("Cert", &[]).unwrap().to_string().starts_with("-----BEGIN CERTIFICATE-----\n"));
        let secret = call("encryptAES", &["key".into(), "text".into()]).unwrap();
        assert_eq!(call("decryptAES", &["key".into(), secret]), Ok("text".into()));
    }

    fn awkward() -> impl Strategy<Value = Plain> {
        prop_oneof![
            4 => r#"(é|a|B|[ -@]|[\[-`]|[{}]|2006|05|\.0|Z07|Jan|MST|a=|9{10}|h){0,8}"#.prop_map(Plain::from),
            2 => prop_oneof![-9..20i64, Just(i64::MIN), Just(i64::MAX)].prop_map(Int),
            1 => proptest::num::f64::ANY.prop_map(Float),
        ]
    }

    proptest! {
        #[test]
        fn no_arguments_cause_a_panic(args in proptest::collection::vec(awkward(), 3)) {
            let names = "abbrev abbrevboth substr splitn wrap wrapWith snakecase camelcase int mod div mulf divf subf \
                round seq untilStep regexSplit regexReplaceAll b64dec b32dec b32enc dir urlParse semverCompare \
                date toDate duration durationRound ago fromToml js mustToDuration durationWeeks durationRoundTo \
                durationTruncateTo";
            for name in names.split(' ') {
                (1..=3).for_each(|count| drop(call(name, &args[..count])));
            }
            printf(&format!("%{}", args[0]), &args[1..]);
        }
    }
}
