//! In a run of many releases, joins the unread keys for which there is only one thing to say.

use rustc_hash::FxHashSet;

use values_why_analysis::verdict::Verdict;
use values_why_base::plural::listed_up_to;

use super::lines::Line;
use super::routine::FEW_RELEASES;
use super::{Finding, ReleaseReport, Report, grouped};

const MOST_FILES_NAMED: usize = 8;

impl Report {
    /// For a format that is not tied to lines.
    pub(super) fn join_unread_keys(&mut self) {
        if self.releases.len() > FEW_RELEASES {
            self.join_copied_defaults();
            self.releases.iter_mut().for_each(join_siblings);
        }
    }

    /// Makes one finding of all that only repeat defaults which no template reads. Each copy of a chart's `values.yaml`
    /// has many, and none asks for anything.
    fn join_copied_defaults(&mut self) {
        let mut copies = Vec::new();
        for (index, release) in self.releases.iter_mut().enumerate() {
            let copied = release.values.iter().filter(|it| it.assessment.is_default_value && !it.marks.edited);
            let copied: FxHashSet<Line> = copied.map(Line::of).collect();
            let is_copied = |finding: &mut Finding| {
                finding.verdict == Verdict::Ignored
                    && finding.members.iter().all(|member| copied.contains(&Line::of_member(member)))
            };
            copies.extend(release.findings.extract_if(.., is_copied).map(|finding| (index, finding)));
        }
        let Some(&(index, _)) = copies.first() else { return };
        let files = grouped(copies.iter().map(|(_, it)| (&it.place.source.name, it.place.source.name.clone())));
        let files: Vec<String> = files.into_iter().map(|mut names| names.swap_remove(0)).collect();
        let is_alone = copies.len() == 1;
        let mut finding = joined(copies.into_iter().map(|(_, finding)| finding).collect());
        if !is_alone {
            finding.message = "these only repeat defaults of their charts, which no template reads".to_owned();
            let files = listed_up_to(MOST_FILES_NAMED, &files);
            finding.help = Some(format!("delete them from {files}; --only lists the lines of one release"));
            finding.related.clear();
        }
        self.releases[index].findings.push(finding);
    }
}

/// Makes one finding of the keys of one map of which the same is said.
fn join_siblings(release: &mut ReleaseReport) {
    let key = |(number, finding): (usize, Finding)| {
        let is_plain = finding.verdict == Verdict::Ignored && finding.write.is_none() && finding.key.len() > 1;
        let said = (finding.rule, finding.message.clone(), finding.help.clone());
        let map = (finding.place.source.name.clone(), finding.key.parent());
        (if is_plain { Ok((map, said)) } else { Err(number) }, finding)
    };
    let groups = grouped(std::mem::take(&mut release.findings).into_iter().enumerate().map(key));
    release.findings = groups.into_iter().map(joined).collect();
}

/// The first of some findings, with the values of all.
fn joined(mut findings: Vec<Finding>) -> Finding {
    let mut first = findings.remove(0);
    if !findings.is_empty() {
        first.fails |= findings.iter().any(|other| other.fails);
        first.members.extend(findings.into_iter().flat_map(|other| other.members));
        let place = first.place.clone();
        first.narrow_to_members();
        first.place = place;
    }
    first
}
