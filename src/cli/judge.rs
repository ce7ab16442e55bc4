//! From stacks to a verdict, its files, its comment and the exit status. `check` and `run` share it.

use std::path::PathBuf;
use std::process::ExitCode;

use super::load::Loaded;
use super::output::{OutputArgs, Screen};
use super::policy::PolicyArgs;
use super::post::PostArgs;
use crate::model::{Causes, Diagnosis, Problem};
use crate::policy::{Assessment, Policy, Verdict};
use crate::report::{CommentTemplate, EarlierStack, Material, Redactor, Report};
use crate::rules;

pub(super) const BLOCKED: u8 = 1;
pub(super) const COULD_NOT_JUDGE: u8 = 2;
const COULD_NOT_POST: u8 = 3;

#[derive(clap::Args)]
pub(super) struct JudgeArgs {
    /// The Terraform code [default: the artifact's folder or else the current one, if it holds .tf files]
    #[arg(long, value_name = "DIR")]
    source: Option<PathBuf>,
    /// The stack's name [default: its folder, relative to the repository]
    #[arg(long, value_name = "NAME")]
    pub stack: Option<String>,
    #[command(flatten)]
    pub output: OutputArgs,
    #[command(flatten)]
    policy: PolicyArgs,
    #[command(flatten)]
    pub post: PostArgs,
}

pub(super) struct Judge<'a> {
    args: &'a JudgeArgs,
    pub policy: Policy,
    template: CommentTemplate,
    /// A bad config or template. The defaults stand in, so that the report can still say so.
    pub problems: Vec<Problem>,
}

struct Judgement {
    diagnoses: Vec<Diagnosis>,
    earlier: Vec<EarlierStack>,
    skipped: Vec<String>,
    assessment: Assessment,
    redactor: Redactor,
}

impl<'a> Judge<'a> {
    pub fn new(args: &'a JudgeArgs) -> Self {
        let mut problems = Vec::new();
        let policy = args.policy.load().map_err(|problem| problems.push(problem)).unwrap_or_default();
        let template = args.output.template().map_err(|problem| problems.push(problem)).unwrap_or_default();
        Self { args, policy, template, problems }
    }

    /// Writes the files and nothing else, for when the job may be killed before `conclude`.
    pub fn write_early(&self, loaded: Loaded) {
        self.write(&mut self.judge(loaded));
    }

    pub fn conclude(&self, loaded: Loaded, screen: Screen) -> ExitCode {
        let mut judgement = self.judge(loaded);
        // Written before GitLab is asked anything, so that a slow server cannot cost the files.
        let mut report = self.write(&mut judgement);
        let mut poster = self.args.post.poster(&judgement.diagnoses);
        if poster.review(&mut judgement.assessment) {
            report = self.write(&mut judgement);
        }
        self.args.output.print(&report, &self.template, screen);
        let posted = poster.post(&report, &judgement.assessment, &self.template, &judgement.redactor);
        match judgement.assessment.verdict() {
            Verdict::Error => COULD_NOT_JUDGE.into(),
            Verdict::Block => BLOCKED.into(),
            _ if !posted => COULD_NOT_POST.into(),
            _ => ExitCode::SUCCESS,
        }
    }

    fn judge(&self, loaded: Loaded) -> Judgement {
        let Loaded { stacks, earlier, skipped, problems } = loaded;
        let problems = [self.problems.clone(), problems].concat();
        let terraform_failed = stacks.iter().any(|stack| stack.supervision.as_ref().is_some_and(|child| child.failed));
        let redactor = Redactor::new(&stacks, self.policy.secret_patterns());
        let (mut diagnoses, mut findings) = (Vec::new(), Vec::new());
        for stack in stacks {
            let settings = self.policy.settings(&stack.name);
            let diagnosis = Diagnosis { stack, causes: Causes::default() };
            findings.push((diagnosis.stack.name.clone(), rules::evaluate(&diagnosis, &settings)));
            diagnoses.push(diagnosis);
        }
        findings.extend(earlier.iter().map(|stack| (stack.name.clone(), stack.findings.clone())));
        let assessment = self.policy.assess(findings, problems, terraform_failed);
        Judgement { diagnoses, earlier, skipped, assessment, redactor }
    }

    fn write(&self, judgement: &mut Judgement) -> Report {
        let report = self.report(judgement);
        let Err(problem) = self.args.output.write_files(&report, &self.template) else {
            return report;
        };
        let problems = &mut judgement.assessment.problems;
        if problems.iter().all(|known| known.cause != problem.cause) {
            problems.push(problem);
        }
        self.report(judgement)
    }

    fn report(&self, judgement: &Judgement) -> Report {
        let material = Material {
            diagnoses: &judgement.diagnoses,
            earlier: &judgement.earlier,
            assessment: &judgement.assessment,
            skipped: &judgement.skipped,
            links: &self.args.post.links(self.args.output.out.as_deref()),
        };
        Report::new(&material, &judgement.redactor)
    }
}
