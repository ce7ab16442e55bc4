//! `tfculprit explain`.

use std::process::ExitCode;

use crate::model::{Rule, Topic};

const TOPICS: [(Topic, &str); 2] = [(Topic::Plan, "What a plan would do"), (Topic::Run, "Why a run failed")];

/// List the rules, or give one rule's meaning and remedy
#[derive(clap::Args)]
pub(super) struct ExplainArgs {
    /// A rule's id, such as state-lock
    #[arg(value_parser = Rule::parse)]
    rule: Option<Rule>,
}

impl ExplainArgs {
    pub fn execute(self) -> ExitCode {
        super::print(self.rule.map_or_else(list, describe).as_bytes())
    }
}

fn rules_of(topic: Topic) -> impl Iterator<Item = Rule> {
    Rule::ALL.iter().copied().filter(move |rule| rule.topic() == topic)
}

fn list() -> String {
    let width = Rule::ALL.iter().map(|rule| rule.id().len()).max().unwrap_or_default();
    let mut text = String::new();
    for (topic, heading) in TOPICS {
        text += &format!("{heading}\n");
        for rule in rules_of(topic) {
            text += &format!("  {:width$}  {:5}  {}\n", rule.id(), rule.default_level().id(), rule.title());
        }
        text += "\n";
    }
    text + "`tfculprit explain RULE` gives a rule's meaning and remedy.\n"
}

fn describe(rule: Rule) -> String {
    let (id, title, level) = (rule.id(), rule.title(), rule.default_level().id());
    format!("{id}: {title} (default level: {level})\n\n{}\n\nRemedy: {}\n", rule.meaning(), rule.remedy())
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::*;

    const GENERATED_FROM_HERE: &str =
        "<!-- The rest is made from src/model/rule/catalog.rs by `UPDATE_GENERATED=1 cargo test`. -->\n";

    fn reference() -> String {
        let mut page = String::new();
        for (topic, heading) in TOPICS {
            page += &format!("\n## {heading}\n\n| Rule | Default | In short |\n| --- | --- | --- |\n");
            for rule in rules_of(topic) {
                page += &format!("| [`{0}`](#{0}) | {1} | {2} |\n", rule.id(), rule.default_level().id(), rule.title());
            }
            for rule in rules_of(topic) {
                page += &format!("\n### {}\n\n{}\n\n**Remedy:** {}\n", rule.id(), rule.meaning(), rule.remedy());
            }
        }
        page
    }

    #[test]
    fn the_rules_page_is_current() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/rules.md");
        let page = fs::read_to_string(path).unwrap();
        let (introduction, generated) = page.split_once(GENERATED_FROM_HERE).unwrap();
        if env::var("UPDATE_GENERATED").is_ok_and(|value| value == "1") {
            fs::write(path, [introduction, GENERATED_FROM_HERE, &reference()].concat()).unwrap();
        } else {
            assert!(generated == reference(), "docs/rules.md is out of date: run `UPDATE_GENERATED=1 cargo test`");
        }
    }
}
