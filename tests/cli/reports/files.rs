//! The files under `--out`, each read by a real parser.

use std::collections::BTreeSet;

use super::*;

fn json_file(outcome: &Outcome, name: &str) -> Value {
    serde_json::from_str(&outcome.file(name)).unwrap()
}

fn failed_apply() -> Outcome {
    Workspace::new().write("apply.log", FAILED_APPLY).check(&["apply.log"])
}

/// Each with the number of JUnit cases that must not pass.
fn outcomes() -> [(Outcome, usize); 4] {
    let blocking = |outcome: Outcome| {
        let count = outcome.all("findings").iter().filter(|finding| finding["level"] == "block").count();
        assert!(count > 0);
        (outcome, count)
    };
    [
        blocking(incident()),
        blocking(failed_apply()),
        (check_plan([]), 0),
        (Workspace::new().check(&["missing.json"]), 1),
    ]
}

#[test]
fn report_json_follows_its_schema() {
    let schema = std::fs::read_to_string(project_file("schemas/report.schema.json")).unwrap();
    let validator = jsonschema::validator_for(&serde_json::from_str(&schema).unwrap()).unwrap();
    for (outcome, _) in outcomes() {
        validator.validate(&outcome.report()).unwrap();
    }
    assert!(!validator.is_valid(&json!({"verdict": "pass"})));
}

#[test]
fn junit_always_has_a_case_and_fails_only_what_blocks() {
    for (outcome, failures) in outcomes() {
        let xml = outcome.file("junit.xml");
        let document = roxmltree::Document::parse(&xml).unwrap();
        let cases: Vec<_> = document.descendants().filter(|node| node.has_tag_name("testcase")).collect();
        let names: BTreeSet<_> =
            cases.iter().map(|case| (case.attribute("classname"), case.attribute("name"))).collect();
        assert!(!cases.is_empty() && names.len() == cases.len(), "{xml}");
        let failed: Vec<_> =
            document.descendants().filter(|node| node.has_tag_name("failure") || node.has_tag_name("error")).collect();
        assert_eq!(failed.len(), failures, "{xml}");
        assert!(failed.iter().all(|node| node.has_attribute("message") && node.text().is_some()), "{xml}");
    }
}

#[test]
fn the_issue_files_have_the_shape_that_gitlab_and_jenkins_demand() {
    let text = json!({"type": "string", "minLength": 1});
    let line = json!({"type": "integer", "minimum": 1});
    let code_quality = json!({"type": "array", "items": {
        "required": ["description", "check_name", "fingerprint", "severity", "location"],
        "properties": {
            "description": text, "check_name": text, "fingerprint": text,
            "severity": {"enum": ["info", "minor", "major", "critical", "blocker"]},
            "location": {"required": ["path", "lines"], "properties": {
                "path": {"type": "string", "not": {"pattern": "^\\.?/"}},
                "lines": {"required": ["begin"], "properties": {"begin": line}},
            }},
        },
    }});
    let jenkins = json!({"type": "object", "required": ["issues"], "properties": {"issues": {"items": {
        "properties": {
            "severity": {"enum": ["ERROR", "HIGH", "NORMAL", "LOW"]},
            "fileName": {"type": "string", "pattern": "\\.tf$"},
            "lineStart": line,
        },
        "additionalProperties": {"type": "string"},
    }}}});
    for (outcome, failures) in outcomes() {
        let (quality, issues) =
            (json_file(&outcome, "gitlab-codequality.json"), json_file(&outcome, "jenkins-issues.json"));
        jsonschema::validate(&code_quality, &quality).unwrap();
        jsonschema::validate(&jenkins, &issues).unwrap();
        let blockers = quality.as_array().unwrap().iter().filter(|issue| issue["severity"] == "blocker");
        assert_eq!(blockers.map(|issue| issue["fingerprint"].as_str()).collect::<BTreeSet<_>>().len(), failures);
        assert_eq!(
            issues["issues"].as_array().unwrap().iter().filter(|it| it["severity"] == "ERROR").count(),
            failures
        );
        assert_eq!(outcome.file("summary.txt").lines().count(), 1);
    }
}

#[test]
fn gitlab_counts_a_replacement_as_a_creation_and_a_deletion() {
    assert_eq!(json_file(&incident(), "gitlab-terraform.json"), json!({"create": 42, "update": 14, "delete": 42}));
}

#[test]
fn the_page_has_its_pictures_and_nothing_that_jenkins_blocks() {
    for (outcome, picture) in [(incident(), "cascade"), (failed_apply(), "timeline")] {
        let html = outcome.file("report.html");
        let page = parse_page(&html);
        let table = page.descendants().find(|node| node.attribute("class") == Some(picture)).unwrap();
        assert!(table.descendants().any(|node| node.has_tag_name("rect")));
        assert!(
            !page
                .descendants()
                .any(|it| it.has_tag_name("script") || it.has_tag_name("style") || it.has_attribute("style"))
        );
        assert!(outcome.file("report.css").contains("prefers-color-scheme: dark"));
    }
}

#[test]
fn the_timeline_says_what_failed_finished_and_never_ran() {
    let outcome = failed_apply();
    let timeline = &outcome.report()["stacks"][0]["timeline"];
    assert_eq!(timeline["never_ran"], json!(["aws_eks_addon.dns"]));
    assert_eq!(timeline["operations"][0]["address"], "aws_eks_cluster.main");
    assert!(outcome.file("report.md").contains("Timeline: 1 failed, 1 finished, 1 never ran"));
}

#[test]
fn a_folder_that_cannot_be_written_is_a_problem() {
    let outcome = Workspace::new().write("out", "a file").write("plan.json", plan([])).check(&["plan.json"]);
    assert_eq!(outcome.status, 2);
    assert!(outcome.stderr.contains("The report files cannot be written"), "{}", outcome.stderr);
}
