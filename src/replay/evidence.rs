//! The sampling rule, which tells an edit's effect from a model's noise. Pure: it only counts.

use serde::{Deserialize, Serialize};

use crate::diff::Difference;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    /// In every sample, of two or more, and not in the control.
    Caused,
    /// The samples that could have decided were not taken.
    Unconfirmed,
    /// In some samples and not in others.
    Unstable,
    /// The old prompt does it too.
    Drift,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draw {
    /// The nth sample of the current prompt, counted from 1.
    Sample(usize),
    /// The one run of the baseline's own prompt.
    Control,
}

/// How one case's samples have differed from its baseline so far.
pub struct Evidence {
    wanted: usize,
    is_edited: bool,
    pub samples: Vec<Vec<Difference>>,
    pub control: Option<Vec<Difference>>,
}

pub struct Finding {
    pub difference: Difference,
    pub confidence: Confidence,
    pub seen: usize,
}

impl Evidence {
    /// `is_edited` says that the prompt is not the baseline's. If it is, each sample is its own control.
    pub fn new(wanted: usize, is_edited: bool) -> Self {
        Self { wanted, is_edited, samples: Vec::new(), control: None }
    }

    /// What to run next, if anything.
    pub fn next(&self) -> Option<Draw> {
        let differs = self.samples.iter().any(|sample| super::policy::is_changed(sample));
        if self.samples.len() < self.wanted.max(if differs { 2 } else { 1 }) {
            return Some(Draw::Sample(self.samples.len() + 1));
        }
        (differs && self.is_edited && self.control.is_none()).then_some(Draw::Control)
    }

    pub fn add(&mut self, draw: Draw, differences: Vec<Difference>) {
        match draw {
            Draw::Sample(_) => self.samples.push(differences),
            Draw::Control => self.control = Some(differences),
        }
    }

    /// Each distinct difference, the surest first.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings: Vec<Finding> = Vec::new();
        for difference in self.samples.iter().flatten() {
            if findings.iter().any(|known| is_same(&known.difference, difference)) {
                continue;
            }
            let is_in = |sample: &Vec<Difference>| sample.iter().any(|other| is_same(other, difference));
            let seen = self.samples.iter().filter(|sample| is_in(sample)).count();
            let confidence = match self.control.as_ref().map(is_in) {
                Some(true) => Confidence::Drift,
                _ if seen < self.samples.len() => Confidence::Unstable,
                _ if seen < 2 => Confidence::Unconfirmed,
                _ if !self.is_edited => Confidence::Drift,
                Some(false) => Confidence::Caused,
                None => Confidence::Unconfirmed,
            };
            findings.push(Finding { difference: difference.clone(), confidence, seen });
        }
        findings.sort_by_key(|finding| (finding.confidence, std::cmp::Reverse(finding.difference.severity)));
        findings
    }

    /// The sample to review and accept. All have the steady differences, so the shortest has the least noise.
    pub fn representative(&self) -> Option<usize> {
        (0..self.samples.len()).min_by_key(|index| self.samples[*index].len())
    }
}

fn is_same(a: &Difference, b: &Difference) -> bool {
    (&a.kind, a.change, &a.key) == (&b.kind, b.change, &b.key)
}

/// These figures describe the rule under made-up noise, not a real model. `--nocapture` prints them.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::diff::{Fact, Wording, compare};

    const TRIALS: u64 = 500;
    const SECTIONS: usize = 12;

    /// One trial in which the edit drops section 0 with probability `effect`, and noise drops any section.
    fn trial(seed: u64, wanted: usize, effect: f64) -> (Vec<Finding>, usize) {
        let mut random = fastrand::Rng::with_seed(seed);
        let baseline: Vec<Fact> = (0..SECTIONS).map(|section| Fact::plain(&section.to_string())).collect();
        let (mut evidence, mut runs) = (Evidence::new(wanted, true), 0);
        while let Some(draw) = evidence.next() {
            let by_noise = (random.f64() < 0.1).then(|| random.usize(..SECTIONS));
            let by_edit = (draw != Draw::Control && random.f64() < effect).then_some(0);
            let kept = (0..SECTIONS).filter(|section| ![by_noise, by_edit].contains(&Some(*section)));
            let sample: Vec<Fact> = kept.map(|section| baseline[section].clone()).collect();
            evidence
                .add(draw, compare(&Wording { kind: "heading", owner: "it", verb: "has" }, &baseline, &sample, true));
            runs += 1;
        }
        (evidence.findings(), runs)
    }

    fn share(wanted: usize, effect: f64, counts: impl Fn(&Finding) -> bool) -> f64 {
        (0..TRIALS).filter(|seed| trial(*seed, wanted, effect).0.iter().any(&counts)).count() as f64 / TRIALS as f64
    }

    #[test]
    fn the_sampling_rule_meets_its_targets() {
        let is_caused = |finding: &Finding| finding.confidence == Confidence::Caused;
        let is_the_edit = |finding: &Finding| finding.difference.subject == "0";
        let blamed = share(1, 0.0, is_caused);
        let confirmed = share(1, 1.0, |finding| is_caused(finding) && is_the_edit(finding));
        let runs = (0..TRIALS).map(|seed| trial(seed, 1, 0.0).1).sum::<usize>() as f64 / TRIALS as f64;
        let [found_by_one, found_by_three] = [1, 3].map(|wanted| share(wanted, 0.5, is_the_edit));
        println!(
            "harmless edits blamed: {blamed}; real changes confirmed: {confirmed}; runs per harmless edit: {runs}"
        );
        println!(
            "a change that shows half the time is reported: {found_by_one} with 1 sample, {found_by_three} with 3"
        );
        assert!(blamed <= 0.02 && confirmed >= 0.95 && runs <= 1.3);
        assert!(found_by_three > found_by_one);
    }
}
