//! The lines that Terraform prints for programs: the `-json` stream and `TF_LOG=JSON`.

use super::Transcript;
use crate::model::{Action, Command, Forms, Plan, PlanEnding, Secrets};
use crate::terraform::log::Place;
use crate::terraform::log::debug::JsonRecord;
use crate::terraform::log::draft::PlanStage;
use crate::terraform::log::stream::{self, Message};

impl Transcript {
    /// Takes the line if it is one of those. A last line that was cut off is taken, and says nothing.
    pub fn read_json(&mut self, text: &str, place: Place<'_>, secrets: &mut Secrets) -> bool {
        if !text.starts_with("{\"") || !text.contains("\"@level\"") {
            return false;
        }
        if stream::is_stream(text) {
            self.end_diagnostic();
            if let Ok(message) = serde_json::from_str(text) {
                self.read_message(message, place, secrets);
            }
            self.hear(place);
        } else if let Some(json) = JsonRecord::of(text) {
            self.read_record(&json.record(), place, secrets);
        }
        true
    }

    fn read_message(&mut self, message: Message, place: Place<'_>, secrets: &mut Secrets) {
        if message.kind == "version" && self.draft.has_output() {
            self.next_run();
        }
        let time = message.time();
        let run = &mut self.draft.run;
        run.witnesses.stream = true;
        run.is_tofu |= message.text.starts_with("OpenTofu ");
        if run.interrupts == 0 {
            run.last_seen = time.or(run.last_seen);
        }
        if let Some(progress) = message.progress() {
            return self.advance(progress, time, place);
        }
        self.witness(|| place.origin());
        self.progress += 1;
        secrets.gather_from_line(&message.text);
        let words = message.text.trim_start();
        match message.kind.as_str() {
            "version" => self.versions.extend(message.terraform.map(|version| ("terraform".to_owned(), version))),
            "planned_change" => self.stream_plan(place).changes.extend(message.change(place.line.number)),
            // The stream calls any difference an update and shows no values, so only a deletion is evidence.
            "resource_drift" => {
                let deletion = message.change(place.line.number).filter(|change| change.action == Action::Delete);
                self.stream_plan(place).drift.extend(deletion);
            }
            "change_summary" => match message.changes {
                Some(totals) if totals.operation == "plan" => {
                    let plan = self.stream_plan(place);
                    (plan.summary, plan.ending) = (Some(totals.summary()), PlanEnding::Whole);
                    self.draft.plan_stage = PlanStage::Concluded;
                }
                Some(totals) => self.complete_apply(totals.operation == "destroy", totals.summary(), place),
                None => {}
            },
            "diagnostic" => {
                if let Some(printed) = message.diagnostic(place.origin()) {
                    secrets.gather_from_line(&printed.diagnostic.detail);
                    self.file_diagnostic(printed);
                }
            }
            "init_output" => {
                self.draft.run.command = Command::Init;
                self.draft.has_ended |= words.contains("successfully initialized!");
            }
            "test_summary" => (self.draft.run.command, self.draft.has_ended) = (Command::Other, true),
            _ if words.starts_with("Interrupt received") => self.interrupt(1, place),
            _ if words.starts_with("Two interrupts received") => self.interrupt(2, place),
            _ => {}
        }
    }

    fn stream_plan(&mut self, place: Place<'_>) -> &mut Plan {
        let forms = Forms { stream: true, ..Forms::default() };
        self.draft.stream_plan.get_or_insert_with(|| Plan { origin: place.origin(), forms, ..Plan::default() })
    }
}
