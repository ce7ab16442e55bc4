//! Config, levels, waivers, approvals and the verdict.

use regex::Regex;

use crate::model::{Finding, Level, Problem, Prose, Snippet};
use crate::rules::Settings;

#[derive(Debug, Default)]
pub(crate) struct Policy {}

/// Every finding with its level, and what else decides the verdict.
#[derive(Clone, Debug, Default)]
pub(crate) struct Assessment {
    /// In the order given to `Policy::assess`.
    pub stacks: Vec<StackRulings>,
    pub problems: Vec<Problem>,
    /// Expired and unused waivers, `--warn-only`, a config file changed by the merge request, and the like.
    pub notices: Vec<Prose>,
    /// How a person can lift the block, where that can work.
    pub sign_off_hint: Option<Prose>,
}

#[derive(Clone, Debug)]
pub(crate) struct StackRulings {
    pub name: String,
    pub rulings: Vec<Ruling>,
}

#[derive(Clone, Debug)]
pub(crate) struct Ruling {
    pub finding: Finding,
    pub level: Level,
    pub fingerprint: String,
    /// Why the level is lower than the rule's: a waiver, `--allow`, an approval, an apply that is over.
    pub lowered: Option<Prose>,
    /// For a blocking plan finding: the waiver that would lift it.
    pub waiver_to_paste: Option<Snippet>,
}

/// Ordered from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Verdict {
    Pass,
    Warn,
    Block,
    Error,
}

impl Policy {
    pub fn settings(&self, _stack: &str) -> Settings {
        Settings::default()
    }

    pub fn secret_patterns(&self) -> &[Regex] {
        &[]
    }

    /// `terraform_failed`: a child of `run` failed, which `--warn-only` does not excuse.
    pub fn assess(
        &self,
        stacks: Vec<(String, Vec<Finding>)>,
        problems: Vec<Problem>,
        _terraform_failed: bool,
    ) -> Assessment {
        let rule = |finding: Finding| Ruling {
            level: finding.rule.default_level(),
            fingerprint: String::new(),
            lowered: None,
            waiver_to_paste: None,
            finding,
        };
        let stacks = stacks
            .into_iter()
            .map(|(name, findings)| StackRulings { name, rulings: findings.into_iter().map(rule).collect() });
        Assessment { stacks: stacks.collect(), problems, ..Assessment::default() }
    }
}

impl Assessment {
    pub fn verdict(&self) -> Verdict {
        if !self.problems.is_empty() {
            return Verdict::Error;
        }
        self.stacks.iter().map(StackRulings::verdict).max().unwrap_or(Verdict::Pass)
    }
}

impl StackRulings {
    pub fn verdict(&self) -> Verdict {
        match self.rulings.iter().map(|ruling| ruling.level).max() {
            Some(Level::Block) => Verdict::Block,
            Some(Level::Warn) => Verdict::Warn,
            _ => Verdict::Pass,
        }
    }
}

impl Ruling {
    pub fn can_be_approved(&self) -> bool {
        self.level == Level::Block && self.finding.rule.topic() == crate::model::Topic::Plan
    }

    /// `how` says who approved it and when.
    pub fn approve(&mut self, how: Prose) {
        self.level = Level::Warn;
        self.lowered = Some(how);
        self.waiver_to_paste = None;
    }
}
