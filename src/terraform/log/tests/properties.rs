//! What holds for any input.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use super::*;
use crate::model::{Outcome, PlanEnding};

fn samples() -> Vec<Vec<u8>> {
    let text = format!("{PLAN}{FAILURE}{SUCCESS}");
    let trace =
        prefixed(&text.replace(": ", ":\n+ "), |_| "2026-03-02T09:15:00.123456Z 01O ".into()).replace("O +", "O+");
    vec![
        include_bytes!("../../../../tests/fixtures/logs/grace-period.log").into(),
        include_bytes!("../../../../tests/fixtures/logs/hung-read.jsonl").into(),
        include_bytes!("../../../../tests/fixtures/logs/interrupted-apply.log").into(),
        include_bytes!("../../../../tests/fixtures/logs/terragrunt-apply.log").into(),
        prefixed(&text, |line| format!("\x1b[8mha:////AA==\x1b[0mweb_{line} | ")).replace('\n', "\r\n").into(),
        trace.into(),
    ]
}

/// Things that the parser looks for, to be put where it does not expect them.
const SPLINTERS: &[&str] = &[
    "\n",
    "\r",
    "\x1b",
    "\x1b[",
    "\x1b]",
    "\x1b[8mha:",
    "section_end:1:a\r\x1b[0K",
    "╷",
    "│ ",
    "“",
    "[",
    "\"",
    "é",
    "Error: ",
    "Enter a value:",
    "9999999999999999999h",
    "2026-03-02T09:15:00.123456Z 01E+",
    "9999/12/31 23:59:59 [TRACE] ",
    "{\"format_version\"",
    "\n* a_b.c: ",
    "\n$ terraform ",
    "\nKilled\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn where_the_pieces_are_cut_changes_nothing(log in select(samples()), sizes in prop::collection::vec(1..200_usize, 1..9)) {
        let mut parser = LogParser::new("job.log".into(), 1 << 22);
        let (mut rest, mut sizes) = (&log[..], sizes.iter().cycle());
        while let Some(piece) = rest.split_off(..rest.len().min(*sizes.next().unwrap())).filter(|piece| !piece.is_empty()) {
            parser.feed(piece);
        }
        prop_assert_eq!(format!("{:?}", parser.finish()), format!("{:?}", parse(&log)));
    }

    #[test]
    fn damage_never_panics(
        mut log in select(samples()),
        edits in prop::collection::vec((any::<Index>(), 0..40_usize, select(SPLINTERS)), 1..60),
    ) {
        for (at, length, splinter) in edits {
            let at = at.index(log.len());
            log.splice(at..log.len().min(at + length), splinter.bytes());
        }
        let lines = log.split(|&byte| byte == b'\n').count() as u64;
        prop_assert!(parse(&log).runs.iter().all(|run| run.origin.line <= Some(lines)));
    }

    #[test]
    fn noise_is_not_terraforms(noise in prop::collection::vec(any::<u8>(), 0..2000)) {
        prop_assert!(parse(noise).runs.is_empty());
    }
}

#[test]
fn a_plan_cut_anywhere_before_its_summary_has_not_succeeded() {
    let stream = include_str!("../../../../tests/fixtures/logs/hung-read.jsonl").replace("Interrupt", "Nothing");
    let summary_end = |log: &str, word| log.find(word).unwrap() + 1;
    for (log, end, step) in
        [(PLAN, summary_end(PLAN, "to destroy."), 1), (&stream, summary_end(&stream, "change_summary"), 37)]
    {
        for cut in (0..end).step_by(step) {
            for run in parse(format!("{}\nJob succeeded\n", &log[..cut])).runs {
                assert_eq!(run.outcome, Outcome::Unfinished, "{}", &log[..cut]);
                assert!(run.plan.is_none_or(|plan| plan.ending == PlanEnding::CutOff));
            }
        }
    }
}
