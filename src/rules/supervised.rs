//! What only `tfculprit run` knows: how the child ended, and why we stopped it.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use jiff::SignedDuration;

use crate::model::{
    Certainty, Command, Finding, Fix, Force, OperationState, Prose, Rule, Stack, Standing, Stop, StopReason, Subject,
    Supervision, Topic, Verb, prose,
};

/// How many resources a sentence names.
const LISTED: usize = 10;

pub(super) fn amend(stack: &Stack, findings: &mut Vec<Finding>) {
    let Some(child) = stack.supervision.as_ref().filter(|child| child.failed) else { return };
    if let Some(stop) = &child.stop {
        explain_stop(stack, child, stop, findings);
    } else if !findings.iter().any(|finding| is_open(finding) && finding.rule.topic() == Topic::Run) {
        findings.push(unexplained_failure(child));
    }
}

fn is_open(finding: &Finding) -> bool {
    finding.standing == Standing::Open
}

/// The output says only that Terraform was interrupted. Our reason takes the place of that.
fn explain_stop(stack: &Stack, child: &Supervision, stop: &Stop, findings: &mut Vec<Finding>) {
    let mut ours = match stop.reason {
        StopReason::Stall(limit) => stall(stop, limit),
        StopReason::Prompt => prompt(child),
        StopReason::Deadline | StopReason::Signal(_) => interruption(child, stop),
    };
    let knows_less = ours.rule == Rule::InputPrompt || (ours.rule == Rule::StalledCall && ours.subjects.is_empty());
    let better = findings.iter().position(|found| found.rule == ours.rule && (knows_less || is_about(found, &ours)));
    if let Some(better) = better.filter(|_| ours.rule != Rule::Interrupted) {
        ours = findings.remove(better);
    }
    if let StopReason::Stall(limit) = stop.reason {
        ours.evidence.push(prose!("tfculprit stopped the plan after {} with no progress.", spelled(limit)));
    }
    add_aftermath(stack, child, stop, &mut ours);
    let follows_from_stop = |found: &Finding| matches!(found.rule, Rule::Interrupted | Rule::IncompletePlan);
    findings.retain(|found| {
        !follows_from_stop(found) || (found.rule, ours.rule) == (Rule::IncompletePlan, Rule::Interrupted)
    });
    findings.push(ours);
}

fn is_about(found: &Finding, ours: &Finding) -> bool {
    found.subjects.iter().any(|subject| ours.subjects.iter().any(|own| own.address == subject.address))
}

fn stall(stop: &Stop, limit: Duration) -> Finding {
    let addresses = || stop.in_flight.iter().map(|operation| &operation.address);
    let Some(longest) = stop.in_flight.first() else {
        let mut finding = Finding::new(Rule::StalledCall, prose!("The plan hung, and its logs do not show on what."));
        finding.certainty = Certainty::Unknown;
        finding.fixes.push(Fix::advice(prose!(
            "Check that the runner can reach the backend and the providers' APIs. If the plan is only slow, raise `--stall-timeout`."
        )));
        return finding;
    };
    let headline = prose!("The plan hung while reading ").then(Prose::list(addresses(), LISTED)).then(prose!("."));
    let mut finding = Finding::new(Rule::StalledCall, headline);
    finding.subjects = addresses().map(|address| Subject { address: address.clone(), action: None }).collect();
    finding.artifact = Some(longest.origin.clone());
    finding.evidence.push(prose!(
        "The read of `{}` began {} before the stop and had not ended.",
        longest.address,
        spelled(longest.elapsed.unwrap_or(limit)),
    ));
    finding.fixes.push(Fix::advice(prose!(
        "Check that the runner can reach this resource's API, through any proxy or firewall. If the read is only slow, raise `--stall-timeout`."
    )));
    finding
}

fn prompt(child: &Supervision) -> Finding {
    let headline = prose!("`{}` waited for an answer that no one could type, and was stopped.", child.command);
    let mut finding = Finding::new(Rule::InputPrompt, headline);
    finding.fixes.push(Fix::advice(prose!("Pass `-input=false`, and give every variable a value.")));
    finding
}

fn interruption(child: &Supervision, stop: &Stop) -> Finding {
    let (command, after) = (&child.command, spelled(stop.after));
    let (headline, advice) = match stop.reason {
        StopReason::Signal(signal) => (
            prose!("`{}` was stopped by {} after {}.", command, signal, after),
            prose!(
                "Run it again. If a job timeout sent the signal, set `--deadline` below it, so that Terraform has time to stop."
            ),
        ),
        _ => (
            prose!("`{}` reached its deadline after {}, and was stopped.", command, after),
            prose!("If the work is only slow, raise the job's timeout, and `--deadline` if it is set."),
        ),
    };
    let mut finding = Finding::new(Rule::Interrupted, headline);
    finding.evidence.extend(stop.in_flight.iter().take(LISTED).map(|operation| {
        let doing = match operation.verb {
            Verb::Create => "created",
            Verb::Update => "updated",
            Verb::Delete => "deleted",
            Verb::Read | Verb::Refresh => "read",
            Verb::Import => "imported",
        };
        let time = operation.elapsed.map(|elapsed| format!(", after {}", spelled(elapsed))).unwrap_or_default();
        prose!("`{}` was still being {}{}.", operation.address, doing, time)
    }));
    if stop.in_flight.len() > LISTED {
        finding.evidence.push(prose!("So were {} more.", stop.in_flight.len() - LISTED));
    }
    finding.fixes.push(Fix::advice(advice));
    finding
}

/// What the way it ended means for the lock and the state.
fn add_aftermath(stack: &Stack, child: &Supervision, stop: &Stop, finding: &mut Finding) {
    let operations = || stack.runs.iter().flat_map(|run| &run.operations).chain(&stop.in_flight);
    let was_killed = stop.force == Force::Kill || child.status.is_none_or(|status| status.code().is_none());
    let lost_provider = stack.runs.iter().flat_map(|run| run.errors()).any(|error| {
        ["Plugin did not respond", "transport is closing"].iter().any(|words| error.summary.contains(words))
    });
    let ending = match (stop.force, child.status) {
        (Force::Kill, _) => prose!("It was still running after two interrupts, and was killed"),
        (Force::SecondInterrupt, _) => prose!("It was still at work when `--grace` ran out, and was forced to exit"),
        (_, None) => prose!("It had not exited when this report was written"),
        _ if was_killed => prose!("It ended on a signal, not by itself"),
        _ if stack.runs.iter().any(|run| run.interrupts > 1) => prose!("A second interrupt forced it to exit"),
        _ if lost_provider => prose!("Its provider was stopped before it could answer"),
        _ => return finding.evidence.push(prose!("It exited by itself after one interrupt.")),
    };
    finding.evidence.push(ending.then(prose!(", so the state lock may still be held.")));
    finding.fixes.push(Fix::advice(prose!(
        "If the next run cannot get the lock, make sure that no other job holds it, then run `terraform force-unlock` with the ID that it prints."
    )));
    // A kill loses what was finished too: the state is not written until the end.
    let at_risk = operations().filter(|operation| {
        operation.verb == Verb::Create && (was_killed || operation.state != OperationState::Completed)
    });
    let mut at_risk: Vec<_> = at_risk.map(|operation| &operation.address).collect();
    at_risk.sort();
    at_risk.dedup();
    if !at_risk.is_empty() && stack.runs.iter().any(|run| run.command != Command::Plan) {
        finding.evidence.push(Prose::list(at_risk, LISTED).then(prose!(" may exist outside the state.")));
        let advice =
            prose!("Compare them with `terraform state list`. Import or delete any that exist and are not listed.");
        finding.fixes.insert(0, Fix::advice(advice));
    }
}

fn unexplained_failure(child: &Supervision) -> Finding {
    let ending = match child.status.map(|status| (status.code(), status.signal())) {
        Some((Some(code), _)) => format!("exited with status {code}"),
        Some((_, Some(signal))) => format!("was killed by signal {signal}"),
        _ => "had not ended when this report was written".to_owned(),
    };
    let mut finding = Finding::new(Rule::TerraformError, prose!("`{}` {}.", child.command, ending));
    finding.evidence.push(prose!("Its output holds no Terraform error that explains this."));
    finding.fixes.push(Fix::advice(prose!("Read the last lines that it wrote to the job's log.")));
    finding
}

fn spelled(time: Duration) -> String {
    format!("{:#}", SignedDuration::from_secs(time.as_secs().try_into().unwrap_or(i64::MAX))).replace(' ', "")
}
