//! Logs of each kind, and the runs that they are read as.

mod debug;
mod framing;
mod properties;
mod runs;

use super::{Log, LogParser};
use crate::model::Run;

const PLAN: &str = r#"google_storage_bucket.assets: Refreshing state... [id=assets]

Terraform used the selected providers to generate the following execution
plan. Resource actions are indicated with the following symbols:
  + create

Terraform will perform the following actions:

  # google_sql_database.app will be created
  + resource "google_sql_database" "app" {
      + note = <<-EOT
            Error: not one
            Apply complete! Resources: 0 added, 0 changed, 0 destroyed.
        EOT
    }

  # google_sql_user.app will be created
  + resource "google_sql_user" "app" {
      + name = "app"
    }

Plan: 2 to add, 0 to change, 0 to destroy.
"#;

const FAILURE: &str = r#"google_sql_database.app: Creating...
google_sql_database.app: Still creating... [10s elapsed]
╷
│ Error: googleapi: Error 409: The database already exists
│ 
│   with google_sql_database.app,
│   on main.tf line 4, in resource "google_sql_database" "app":
│    4: resource "google_sql_database" "app" {
│ 
│ Error: is part of the detail here.
╵
"#;

const SUCCESS: &str = "google_sql_database.app: Creating...
google_sql_database.app: Creation complete after 1m2s [id=app]
google_sql_user.app: Creating...
google_sql_user.app: Creation complete after 1s [id=app]

Apply complete! Resources: 2 added, 0 changed, 0 destroyed.
";

fn parse(text: impl AsRef<[u8]>) -> Log {
    let mut parser = LogParser::new("job.log".into(), 1 << 22);
    parser.feed(text.as_ref());
    parser.finish()
}

/// Each run on a line: unit, command, outcome, the plan's ending and the errors.
fn told(text: impl AsRef<[u8]>) -> Vec<String> {
    parse(text).runs.iter().map(tell).collect()
}

fn tell(run: &Run) -> String {
    let mut words: Vec<_> = run.unit.iter().map(|unit| format!("[{unit}]")).collect();
    words.push(format!("{:?} {:?}", run.command, run.outcome));
    words.extend(run.interrupted.then(|| "interrupted".to_owned()));
    words.extend(run.plan.as_ref().map(|plan| format!("{:?}({})", plan.ending, plan.changes.len())));
    words.extend(run.errors().map(|error| format!("!{}", error.address.as_ref().map_or("", |one| one.as_str()))));
    words.join(" ")
}

fn prefixed(text: &str, prefix: impl Fn(usize) -> String) -> String {
    text.lines().enumerate().map(|(number, line)| format!("{}{line}\n", prefix(number))).collect()
}
