//! The one line that sums a release up.

use std::collections::BTreeMap;
use std::fmt;

use values_why_analysis::verdict::{Assessment, Verdict};
use values_why_base::plural::count;

#[derive(Clone, Debug, Default)]
pub struct Summary {
    pub counts: BTreeMap<Verdict, usize>,
    /// Findings that an ignore rule covers. They are not in `counts`.
    pub suppressed: usize,
    /// How many values are said to have no effect on any cluster. Helm is asked to confirm these.
    pub claims: usize,
    pub confirmed: usize,
    /// Why Helm was not asked to confirm them, such as `--no-confirm`.
    pub unasked: Option<&'static str>,
}

impl Summary {
    pub fn add(&mut self, assessment: &Assessment, is_suppressed: bool) {
        if is_suppressed {
            self.suppressed += 1;
            return;
        }
        *self.counts.entry(assessment.verdict).or_default() += 1;
        self.claims += usize::from(assessment.verdict.has_no_effect() && !assessment.conditional);
        self.confirmed += usize::from(assessment.confirmed);
    }

    pub fn of(&self, verdict: Verdict) -> usize {
        self.counts.get(&verdict).copied().unwrap_or(0)
    }

    pub fn total(&self) -> usize {
        self.counts.values().sum::<usize>() + self.suppressed
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let total = self.total();
        let used = self.of(Verdict::Used);
        match total {
            0 => return f.write_str("No values were given."),
            1 if used == 1 => return f.write_str("1 value, and it is used."),
            _ if used == total => return write!(f, "{total} values, all used."),
            _ => {}
        }
        let findings = self.counts.iter().filter(|(verdict, _)| **verdict != Verdict::Used);
        let mut parts = vec![format!("{used} used")];
        parts.extend(findings.map(|(verdict, number)| format!("{number} {}", verdict.name())));
        if self.suppressed > 0 {
            parts.push(format!("{} there on purpose", self.suppressed));
        }
        write!(f, "{}: {}.", count(total, "value"), parts.join(", "))?;
        match (self.claims, self.confirmed, self.unasked) {
            (0, ..) => Ok(()),
            (_, 0, Some(reason)) => write!(f, " Not confirmed by Helm: {reason}."),
            (_, 0, None) => f.write_str(" Helm could not confirm this."),
            (1, 1, _) => f.write_str(" Helm confirms that 1 changes nothing."),
            (claims, confirmed, _) if claims == confirmed => write!(f, " Helm confirms that {claims} change nothing."),
            (claims, confirmed, _) => write!(f, " Helm confirms {confirmed} of the {claims} that change nothing."),
        }
    }
}
