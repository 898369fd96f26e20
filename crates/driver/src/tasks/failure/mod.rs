//! Explains why Helm failed: the value responsible, the line that Helm hides, and a change that a render has checked.

mod blame;
mod breakage;
mod remedy;
mod trials;
mod words;

use values_why_analysis::Analysis;
use values_why_analysis::rules::registry::failures::{BREAKS_RENDER, FAILS_HELM};
use values_why_analysis::suggest::{Mistake, Suggestion};
use values_why_analysis::verdict::{Assessment, Caveat, Related, Verdict};
use values_why_analysis::what_if::WhatIf;
use values_why_base::dialect::Dialect;
use values_why_base::error::Result;
use values_why_engine::trace::TraceOptions;

use self::blame::{Blame, Suspects, distinct, missing_key};
use self::breakage::{Breakage, Kind, breakage, refusals};
use self::remedy::Remedy;
use self::trials::Trials;
use crate::helm::renderer::Renderer;

/// The same release with the values responsible marked. Nothing changes where Helm succeeded, or failed for want of values that cannot be known.
pub fn explain(mut explained: Analysis, renderer: &Renderer, dialect: &Dialect) -> Result<Analysis> {
    let analysis = &explained;
    let is_explicable = !analysis.lacks_values() && !analysis.trace.is_stopped();
    let Some(render) = analysis.render.as_ref().filter(|render| !render.succeeded && is_explicable) else {
        return Ok(explained);
    };
    let error_message = render.error_message();
    let refusals = refusals(&error_message, &analysis.merged);
    // Any other error is about a file, a flag or the cluster.
    if refusals.is_empty() && !error_message.contains("/templates/") {
        return Ok(explained);
    }
    let (_, noted) = WhatIf::of(analysis).trace(dialect, TraceOptions { notes: true, ..TraceOptions::default() })?;
    let is_helms =
        |it: &Breakage| refusals.is_empty() && (it.kind == Kind::Yaml) == error_message.contains("YAML parse error");
    let broken = breakage(&noted).filter(is_helms).unwrap_or_else(|| Breakage {
        kind: Kind::Unseen,
        place: None,
        line: None,
        given: Vec::new(),
        copied_list: None,
        leading: refusals.iter().map(|(path, _)| path.parent()).filter(|path| !path.is_empty()).collect(),
    });

    let (suspects, mut trials) =
        (Suspects::new(analysis), Trials::new(analysis, renderer, dialect, &error_message, &broken));
    let refused = distinct(refusals.iter().filter_map(|(path, _)| suspects.at(path)));
    let blames = match refused.is_empty() {
        true => suspects.blame(&broken, &mut trials)?.into_iter().collect(),
        false => suspects.refused(refused, &mut trials)?,
    };
    let missing = missing_key(&broken, analysis).filter(|_| blames.is_empty());
    explained.failure_hint = words::hint(analysis, &broken, missing.as_ref());
    for blame in &blames {
        let refusal = refusals.iter().find(|(path, _)| path.starts_with(&blame.suspect.key)).or(refusals.first());
        record(&mut explained, blame, &broken, refusal.map(|(_, words)| words.as_str()));
    }
    Ok(explained)
}

fn record(analysis: &mut Analysis, blame: &Blame, broken: &Breakage, refusal: Option<&str>) {
    let related =
        broken.place.iter().map(|place| Related { label: "Helm fails here".to_owned(), place: place.clone() });
    let related: Vec<Related> = related.collect();
    let message = words::message(analysis, blame, broken, refusal);
    let help = words::help(analysis, blame);
    if !blame.is_at_fault {
        let caveat =
            Caveat { message, help, because: blame.missing.clone(), related, is_always_shown: true, suggestion: None };
        if let Some(assessment) =
            analysis.assessments.iter_mut().find(|assessment| assessment.leaf == blame.suspect.leaves[0])
        {
            assessment.caveats.insert(0, (BREAKS_RENDER, caveat));
        }
        return;
    }
    for assessment in
        analysis.assessments.iter_mut().filter(|assessment| blame.suspect.leaves.contains(&assessment.leaf))
    {
        let leaf = &analysis.merged.leaves[assessment.leaf];
        let suggestion = match &blame.remedy {
            Some((Remedy::Rename(from, to, _), _)) => {
                Some(Suggestion::new(to.join(&leaf.path[from.len()..]), Mistake::Typo))
            }
            _ => assessment.suggestion.take(),
        };
        // A rule that has named the wrong shape already knows best what to write.
        let earlier = assessment.help.take().filter(|_| assessment.verdict == Verdict::Mismatched);
        let help = match (earlier, &help) {
            (Some(earlier), Some(help)) if !help.starts_with(&earlier) => Some(format!("{earlier}; or {help}")),
            (earlier, help) => help.clone().or(earlier),
        };
        let (subject, related) = (blame.suspect.key.len(), related.clone());
        *assessment = Assessment {
            subject,
            help,
            suggestion,
            related,
            ..Assessment::new(assessment.leaf, leaf, Verdict::Mismatched, &message)
        };
        assessment.found_by = Some(FAILS_HELM);
    }
}
