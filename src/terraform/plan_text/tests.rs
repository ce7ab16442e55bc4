use serde_json::json;

use super::*;
use crate::model::{Action, Reason, Unseen};

fn read(text: &str) -> Plan {
    let mut reader = PlanText::new("plan.txt".into());
    for (line, text) in (1..).zip(text.split('\n')) {
        assert_ne!(reader.accept(text, line), Claim::NextPlan);
    }
    reader.finish().unwrap()
}

const NESTED: &str = r#"
  # aws_instance.web["a -> b"] must be replaced
-/+ resource "aws_instance" "web" {
      ~ ami       = "a -> b" # forces replacement -> (known after apply) # forces replacement
      ~ note      = "x # forces replacement" -> null
      ~ ids       = [
          - "sg-1",
        ] -> (known after apply)
      ~ policy    = jsonencode(
          ~ {
              ~ Effect = "Allow" -> "Deny"
            } # forces replacement
        )

      - disk {
          - size = 8 -> null
        }
      + disk {
          + size = 16 # forces replacement
        }
    }

Plan: 1 to import, 1 to add, 0 to change, 1 to destroy."#;

#[test]
fn rebuilds_both_sides_of_a_diff() {
    let plan = read(NESTED);
    let change = &plan.changes[0];
    let before = json!({"ami": "a -> b", "note": "x # forces replacement", "ids": ["sg-1"], "policy": {"Effect": "Allow"}, "disk": [{"size": 8}]});
    assert_eq!(change.before, before.into());
    assert_eq!(*change.after.get("ids"), Value::Unknown);
    assert_eq!(*change.after.get("disk"), json!([{"size": 16}]).into());
    assert_eq!(change.forcing, [vec!["ami"], vec!["policy"], vec!["disk", "size"]]);
    assert_eq!(plan.ending, PlanEnding::Whole);
}

#[test]
fn lost_indentation_changes_nothing() {
    let flat: Vec<_> = NESTED.split('\n').map(str::trim_start).collect();
    let (flat, indented) = (read(&flat.join("\n")), read(NESTED));
    assert_eq!(format!("{:?}", flat.changes), format!("{:?}", indented.changes));
}

#[test]
fn a_heredoc_keeps_its_carriage_returns_and_imitates_in_vain() {
    let plan = read(concat!(
        "  # a_b.c will be updated in-place\n",
        "  ~ resource \"a_b\" \"c\" {\n",
        "      ~ script = <<-EOT\n",
        "          - one\n",
        "          + one\r\n",
        "            - EOT\n",
        "            EOT\n",
        "              # a_b.d will be destroyed\n",
        "            Plan: 0 to add, 0 to change, 9 to destroy.\n",
        "        EOT\n",
        "    }\n",
    ));
    assert_eq!((plan.changes.len(), plan.ending), (1, PlanEnding::CutOff));
    assert!(plan.changes[0].after.get("script").text().unwrap().starts_with("one\r\n- EOT\nEOT\n  # a_b.d"));
}

#[test]
fn a_difference_that_the_text_cannot_show_is_noted() {
    let unseen = |lines: &str| {
        let text = format!(
            "  # a_b.c must be replaced\n-/+ resource \"a_b\" \"c\" {{\n      ~ x = <<-EOT\n{lines}\n        EOT\n    }}"
        );
        read(&text).changes[0].unseen_in("x")
    };
    assert_eq!(unseen("            one"), Some(Unseen::Trimmed));
    assert_eq!(unseen("          - one\n          + one"), Some(Unseen::Lookalike));
    assert_eq!(unseen("          - one\n          + two"), None);
}

#[test]
fn every_header_has_its_action() {
    let headers = [
        ("is tainted, so it must be replaced", Action::Replace, Some(Reason::Tainted)),
        ("will be replaced, as requested", Action::Replace, Some(Reason::Requested)),
        ("will be replaced due to changes in replace_triggered_by", Action::Replace, Some(Reason::Triggered)),
        ("must be replaced, but the existing object will not be destroyed", Action::CreateAndForget, None),
        (
            "must be replaced - older instance will not be destroyed (lifecycle.destroy = false)",
            Action::CreateAndForget,
            None,
        ),
        ("will no longer be managed by Terraform, but will not be destroyed", Action::Forget, None),
        ("will be removed from the OpenTofu state but will not be destroyed", Action::Forget, None),
        ("(deposed object 1a2b) will be destroyed", Action::Delete, None),
        ("has moved to a_b.d", Action::Keep, None),
        ("will be imported", Action::Keep, None),
        ("will be polished", Action::Other("will be polished".into()), None),
    ];
    for (phrase, action, reason) in headers {
        let plan = read(&format!("  # a_b.c {phrase}\n    resource \"a_b\" \"c\" {{\n    }}"));
        assert_eq!((&plan.changes[0].action, &plan.changes[0].reason), (&action, &reason), "{phrase}");
    }
}

#[test]
fn unknown_wording_with_a_known_symbol_still_counts() {
    let plan = read("  # a_b.c will be shredded\n  - resource \"a_b\" \"c\" {\n    }");
    assert_eq!(plan.counts().delete, 1);
}

#[test]
fn a_deferred_resource_is_no_change() {
    let plan = read(
        "  # a_b.c[*] was deferred\n  # (because the number of resource instances is unknown)\n  + resource \"a_b\" \"c\" {\n      + x = 1\n    }\nPlan: 0 to add, 0 to change, 0 to destroy.",
    );
    assert_eq!((plan.changes.len(), plan.deferred), (0, 1));
}

#[test]
fn in_0_11_the_id_does_not_force_and_an_interpolation_is_unknown() {
    let plan = read(concat!(
        "  - destroy\n",
        "-/+ module.a.aws_subnet.b.2 (new resource required)\n",
        "      id:     \"subnet-1\" => <computed> (forces new resource)\n",
        "      vpc_id: \"vpc-1\" => \"${var.vpc_id}\" (forces new resource)\n",
    ));
    let [change] = &plan.changes[..] else { panic!("{:?}", plan.changes) };
    assert_eq!(change.address.as_str(), "module.a.aws_subnet.b[2]");
    assert_eq!((&change.forcing, change.after.get("vpc_id")), (&vec![vec!["vpc_id".to_owned()]], &Value::Unknown));
}

#[test]
fn headers_alone_are_not_a_plan() {
    let mut reader = PlanText::new("grep.txt".into());
    reader.accept("  # a_b.c will be destroyed", 1);
    assert!(reader.finish().is_none());
}
