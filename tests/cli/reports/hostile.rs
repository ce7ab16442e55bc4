//! Text from artifacts stays text, in every format.

use std::sync::LazyLock;

use comrak::nodes::NodeValue;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "\n/merge\n", "\n\n/approve", "\r/close ", "@victim", " #77 ", "!77", "~victim", "`", "``", "\n```\n", "`\r``", "\n~~~\n",
    "|", "\n|-|-|\n", "\\", "**", "_", " ", "\n", "\n\n", "\n# victim", "</details>", "</code>", "<img src=victim>", "<!--",
    "]]>", "&", "\"", "'", "[victim](http://victim.test)", "www.victim.test", "\x1b[31m", "\x1b]0;x\x07", "\0", "\u{9b}",
    "\u{202e}", "\u{ffff}", "{{title}}", "é", ". ",
];
const OUR_TAGS: &[&str] = &["details", "summary", "sub", "br", "code"];

static FULL_REPORT: LazyLock<Value> = LazyLock::new(|| {
    Workspace::new().write("apply.log", FAILED_APPLY).check(&["apply.log", &incident_plan()]).report()
});

fn hostile_text() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(PIECES), 1..8).prop_map(|pieces| pieces.concat())
}

/// Every string of the report but the ids, which choose what is shown.
fn poison(json: &mut Value, texts: &mut impl Iterator<Item = String>) {
    let ids = ["format_version", "verdict", "rule", "level", "certainty", "standing", "state"];
    match json {
        Value::String(text) => *text = texts.next().unwrap(),
        Value::Array(items) => items.iter_mut().for_each(|item| poison(item, texts)),
        Value::Object(members) => {
            members.iter_mut().filter(|(key, _)| !ids.contains(&key.as_str())).for_each(|(_, it)| poison(it, texts));
        }
        _ => {}
    }
}

/// Returns the number of table cells.
fn assert_inert_markdown(comment: &str) -> usize {
    assert!(!comment.lines().any(|line| line.starts_with('/')), "{comment}");
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink, options.extension.strikethrough) = (true, true, true);
    let arena = comrak::Arena::new();
    let (mut cells, mut folds, mut in_code) = (0, 0, false);
    for node in comrak::parse_document(&arena, comment, &options).descendants() {
        match &node.data.borrow().value {
            NodeValue::Text(text) if !in_code => {
                assert!(
                    !["@victim", "#77", "!77", "~victim"].iter().any(|it| text.contains(it)),
                    "{text} in\n{comment}"
                );
            }
            NodeValue::HtmlInline(tag) => {
                assert!(OUR_TAGS.contains(&tag.trim_matches(['<', '/', '>'])), "{tag} in\n{comment}");
                in_code = tag == "<code>";
            }
            NodeValue::HtmlBlock(block) => {
                assert!(!block.literal.contains("victim"), "{comment}");
                folds += block.literal.matches("<details>").count() as i32
                    - block.literal.matches("</details>").count() as i32;
                assert!(folds >= 0, "{comment}");
            }
            NodeValue::Link(_) | NodeValue::Image(_) => assert!(in_code, "a link in\n{comment}"),
            NodeValue::TableCell => cells += 1,
            _ => {}
        }
    }
    assert_eq!(folds, 0, "a fence swallowed the end of a fold in\n{comment}");
    cells
}

fn assert_inert(outcome: &Outcome) {
    assert!(outcome.status == 1, "{}", outcome.stderr);
    assert_eq!(assert_inert_markdown(&outcome.file("report.md")), 0);
    roxmltree::Document::parse(&outcome.file("junit.xml")).unwrap();
    let issues: Value = serde_json::from_str(&outcome.file("jenkins-issues.json")).unwrap();
    let descriptions = issues["issues"].as_array().unwrap().iter().map(|it| it["description"].as_str().unwrap());
    for html in descriptions.map(|html| format!("<div>{html}</div>")).chain([outcome.file("report.html")]) {
        assert!(!parse_page(&html).descendants().any(|node| node.has_tag_name("img") || node.is_comment()), "{html}");
    }
    let summary = outcome.file("summary.txt");
    assert!(summary.lines().count() == 1 && !summary.contains('<'), "{summary}");
    for text in [&outcome.stdout, &outcome.stderr, &summary, &outcome.file("report.md")] {
        assert!(!text.chars().any(|c| (c.is_control() && !"\n\t".contains(c)) || c == '\u{202e}'), "{text:?}");
    }
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 30, ..Config::default() }
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn in_the_keys_and_values_of_a_plan(texts in prop::collection::vec(hostile_text(), 12)) {
        let changes = texts.chunks(3).enumerate().map(|(n, texts)| {
            replacement(&format!("aws_db_instance.n{n}[{}]", json!(texts[0])), &texts[1], &texts[2], "new")
        });
        let workspace = Workspace::new();
        assert_inert(&workspace.write("plan.json", plan(changes)).check(&["plan.json"]));
    }

    #[test]
    fn in_every_string_of_an_earlier_report(texts in prop::collection::vec(hostile_text(), 61)) {
        let (workspace, mut report) = (Workspace::new(), FULL_REPORT.clone());
        poison(&mut report, &mut texts.into_iter().cycle());
        assert_inert(&workspace.write("report.json", report.to_string()).check(&["report.json"]));
    }

    #[test]
    fn in_the_table_of_a_template(text in hostile_text()) {
        let workspace = Workspace::new();
        workspace.write("plan.json", plan([])).write("t.hbs", "a|b\n-|-\n{{#each stacks}}|{{{name}}}|end|{{/each}}");
        let stack = format!("--stack=x{}|@victim", text.replace('\0', ""));
        let comment = workspace.check(&["plan.json", "--template", "t.hbs", &stack]).file("report.md");
        prop_assert_eq!(assert_inert_markdown(&comment), 4);
    }
}
