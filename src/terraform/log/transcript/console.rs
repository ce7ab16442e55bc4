//! The lines that Terraform prints for people.

use super::Transcript;
use crate::model::{Command, Secrets, Summary};
use crate::terraform::log::draft::{Errors, PlanStage, Sequel};
use crate::terraform::log::progress::Progress;
use crate::terraform::log::whereabouts::Trail;
use crate::terraform::log::{PROMPT, Place, versions};
use crate::terraform::plan_text::{Claim, PlanText};

const MOST_VERSIONS: usize = 200;

#[derive(Clone, Copy)]
enum Milestone {
    Initializing,
    /// The first words of a plan or an apply.
    Starting,
    Ended(Command),
    Applied {
        is_destroy: bool,
    },
    AsksApproval,
    Interrupt(u8),
    /// Terraform's, but of no consequence.
    Remark,
}

/// Phrases that open a line. `@` stands for the product's name.
const MILESTONES: &[(&str, Milestone)] = &[
    ("Initializing the backend...", Milestone::Initializing),
    ("Initializing modules...", Milestone::Initializing),
    ("Initializing provider plugins", Milestone::Initializing),
    ("@ has been successfully initialized!", Milestone::Ended(Command::Init)),
    ("@ initialized in an empty directory!", Milestone::Ended(Command::Init)),
    ("HCP Terraform has been successfully initialized!", Milestone::Ended(Command::Init)),
    ("@ Cloud has been successfully initialized!", Milestone::Ended(Command::Init)),
    ("Success! The configuration is valid", Milestone::Ended(Command::Validate)),
    ("Acquiring state lock. This may take", Milestone::Starting),
    ("Refreshing Terraform state in-memory", Milestone::Starting),
    ("Saved the plan to:", Milestone::Ended(Command::Plan)),
    ("This plan was saved to:", Milestone::Ended(Command::Plan)),
    ("Note: You didn't use the -out option", Milestone::Ended(Command::Plan)),
    ("Note: You didn't specify an \"-out\"", Milestone::Ended(Command::Plan)),
    ("Apply cancelled.", Milestone::Ended(Command::Plan)),
    ("Destroy cancelled.", Milestone::Ended(Command::Plan)),
    ("Import successful!", Milestone::Ended(Command::Other)),
    ("Apply complete! Resources:", Milestone::Applied { is_destroy: false }),
    ("Destroy complete! Resources:", Milestone::Applied { is_destroy: true }),
    ("Do you want to perform these actions", Milestone::AsksApproval),
    ("Do you really want to destroy", Milestone::AsksApproval),
    ("Would you like to update the ", Milestone::AsksApproval),
    ("Interrupt received.", Milestone::Interrupt(1)),
    ("Gracefully shutting down...", Milestone::Interrupt(1)),
    ("Two interrupts received.", Milestone::Interrupt(2)),
    ("Releasing state lock.", Milestone::Remark),
    ("Stopping operation...", Milestone::Remark),
];

impl Transcript {
    /// Takes the line if it is part of an output's value, which can imitate anything. A CI system's frame ends it.
    pub fn skip_output(&mut self, text: &str, is_frame: bool) -> bool {
        let was_inside = self.is_in_output;
        self.is_in_output &= !is_frame && text.trim().trim_end_matches(',') != "EOT";
        was_inside && !is_frame
    }

    /// Offers the line to the plan, which has the first say because its values can imitate anything.
    pub fn read_plan(&mut self, text: &str, place: Place<'_>) -> bool {
        let mut claim = self.draft.plan_text.accept(text, place.line.number);
        if claim == Claim::NotMine {
            return false;
        }
        self.end_plain_diagnostic();
        if claim == Claim::NextPlan {
            self.next_run();
            claim = self.draft.plan_text.accept(text, place.line.number);
        } else if self.draft.plan_stage == PlanStage::NotBegun && self.is_past_planning(text) {
            let begun = std::mem::replace(&mut self.draft.plan_text, PlanText::new(self.file.clone()));
            self.next_run();
            self.draft.plan_text = begun;
        }
        self.witness(|| place.origin());
        self.hear(place);
        self.progress += 1;
        if claim == Claim::Conclusion {
            self.draft.plan_stage = PlanStage::Concluded;
        } else if self.draft.plan_stage == PlanStage::NotBegun {
            self.draft.plan_stage = PlanStage::Printing;
        }
        if let Some(ended @ Milestone::Ended(_)) =
            milestone(text).filter(|_| self.draft.plan_stage == PlanStage::Concluded)
        {
            self.reach(ended, text, place);
        }
        true
    }

    fn is_past_planning(&self, first_line: &str) -> bool {
        // Errors go to another stream than the plan, and may overtake the line that announces them.
        let is_late = first_line.starts_with("Planning failed") && !self.draft.run.applying;
        !is_late
            && (self.is_past_refresh()
                || self.draft.errors() == Errors::Doubtful && self.draft.timeline.operations.is_empty())
    }

    /// Takes a line that is no part of a plan. Returns what follows a prompt on the same line.
    pub fn read_console<'a>(&mut self, text: &'a str, place: Place<'_>, secrets: &mut Secrets) -> Option<&'a str> {
        let mut answer = None;
        secrets.gather_from_line(text);
        if self.diagnostics.accept_boxed(text, place, &mut self.completed) {
            self.progress += 1;
        } else if let Some(progress) = Progress::of(text) {
            self.end_plain_diagnostic();
            self.advance(progress, place.time(), place);
        } else if let Some(milestone) = milestone(text) {
            self.end_diagnostic();
            self.reach(milestone, text, place);
        } else if let Some(rest) = text.trim_start().strip_prefix(PROMPT) {
            self.end_diagnostic();
            self.prompt(place);
            answer = Some(rest.trim()).filter(|rest| !rest.is_empty());
        } else if Trail::is_move(text) {
            self.end_plain_diagnostic();
            self.trail.follow_output(text.trim_end());
        } else {
            self.diagnostics.accept_plain(text, place, &mut self.completed);
            self.read_other(text.trim_end());
        }
        self.file_diagnostics();
        if !text.trim().is_empty() {
            self.hear(place);
            self.draft.sequel = self.draft.sequel.max(Sequel::MoreLines);
        }
        answer
    }

    fn read_other(&mut self, text: &str) {
        self.progress += u64::from(!text.is_empty());
        if let Some((name, version)) = versions::named_in(text).filter(|_| self.versions.len() < MOST_VERSIONS) {
            self.versions.insert(name.to_owned(), version.to_owned());
        }
        let is_input = (text.starts_with("var.") || text.starts_with("provider.")) && !text.contains(' ');
        if is_input || text.starts_with("Do you want to ") {
            self.question = Some(text.to_owned());
        }
        let is_refresh = !self.draft.run.applying && !self.draft.timeline.operations.is_empty();
        // All that `terraform refresh` prints at its end.
        self.draft.has_ended |= text == "Outputs:" && is_refresh && self.draft.plan_stage == PlanStage::NotBegun;
        self.is_in_output = text.ends_with(" = <<EOT")
            && (self.draft.has_ended
                || self.draft.timeline.operations.is_empty() && self.draft.plan_stage == PlanStage::NotBegun);
    }

    fn prompt(&mut self, place: Place<'_>) {
        let question = self.question.take();
        if question.is_none() && !self.draft.is_at_work() {
            return;
        }
        if self.draft.has_ended || self.draft.errors() == Errors::Certain {
            self.next_run();
        }
        self.witness(|| place.origin());
        self.draft.run.open_prompt = Some(question.unwrap_or_else(|| PROMPT.to_owned()));
    }

    fn reach(&mut self, milestone: Milestone, text: &str, place: Place<'_>) {
        self.progress += 1;
        let is_init = self.draft.run.command == Command::Init;
        let is_over = self.draft.has_ended || self.draft.errors() != Errors::None;
        match milestone {
            Milestone::Initializing => {
                if is_over || !is_init && self.draft.has_output() {
                    self.next_run();
                }
                self.draft.run.command = Command::Init;
            }
            // A migration of state takes the lock too.
            Milestone::Starting if is_init && !is_over => {}
            Milestone::Starting if self.is_past_refresh() => self.next_run(),
            Milestone::Ended(command) => {
                self.draft.forget_doubtful_errors();
                let is_another = command != Command::Plan && command != self.draft.run.command;
                if command != Command::Plan && (is_over || is_another && self.draft.plan_stage != PlanStage::NotBegun) {
                    self.next_run();
                }
                (self.draft.run.command, self.draft.has_ended) = (command, true);
            }
            Milestone::Applied { is_destroy } => self.complete_apply(is_destroy, totals_in(text), place),
            Milestone::AsksApproval => {
                self.question = Some(text.trim().to_owned());
                self.draft.asked_approval = true;
                if !self.draft.is_applying_command() {
                    self.draft.run.command = Command::Apply;
                }
            }
            // Other tools say this too, and so does Terragrunt for its units.
            Milestone::Interrupt(_) if !self.draft.is_at_work() && !self.draft.run.interrupted => {
                self.saw_interrupt = true;
                return;
            }
            Milestone::Interrupt(count) => self.interrupt(count, place),
            Milestone::Starting => {}
            Milestone::Remark => return,
        }
        self.witness(|| place.origin());
        self.draft.run.awaits_lock = text.starts_with("Acquiring");
    }
}

/// From `Resources: 1 added, 0 changed, 2 destroyed.`
fn totals_in(text: &str) -> Summary {
    let count = |verb| text.split_once(verb)?.0.rsplit(' ').next()?.parse().ok();
    let [add, change, destroy] = [" added", " changed", " destroyed"].map(|verb| count(verb).unwrap_or(0));
    Summary { add, change, destroy }
}

fn milestone(text: &str) -> Option<Milestone> {
    // A terminal echoes Ctrl-C in front of Terraform's answer to it.
    let text = text.strip_prefix("^C").unwrap_or(text).trim_start_matches(' ');
    let after_name = text.strip_prefix("Terraform").or_else(|| text.strip_prefix("OpenTofu"));
    let matches = |phrase: &str| match phrase.strip_prefix('@') {
        Some(phrase) => after_name.is_some_and(|rest| rest.starts_with(phrase)),
        None => text.starts_with(phrase),
    };
    MILESTONES.iter().find(|(phrase, _)| matches(phrase)).map(|&(_, milestone)| milestone)
}
