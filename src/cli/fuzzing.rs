//! What the fuzz targets call: every stage from the bytes to the findings.

use std::io::Cursor;

use super::diagnose::diagnose;
use crate::input::files::{Input, Limits};
use crate::rules::Settings;
use crate::terraform::artifact::{self, Contents};
use crate::terraform::hcl::SourceTree;
use crate::terraform::stacks::{self, Artifact};

/// Hashed scripts, so that the source's expressions get evaluated.
const PLAN: &str = include_str!("../../tests/fixtures/plans/hashed-scripts/plan.txt");

pub fn artifact(bytes: &[u8]) {
    judge(bytes, None);
}

pub fn source(bytes: &[u8]) {
    let folder = tempfile::tempdir().expect("a scratch folder");
    for (name, bytes) in [("main.tf", bytes), ("boot.sh", b"#!/bin/sh\r\necho ${name}\r\n")] {
        std::fs::write(folder.path().join(name), bytes).expect("a scratch file");
    }
    judge(PLAN.as_bytes(), SourceTree::open(folder.path()).ok().as_ref());
}

fn judge(bytes: &[u8], source: Option<&SourceTree>) {
    let Ok(input) = Input::new(Cursor::new(bytes.to_vec()), None) else { return };
    let Ok(Contents { plans, runs, .. }) = artifact::read(input, "fuzz", Limits::default()) else { return };
    for stack in stacks::assemble(vec![Artifact { name: "fuzz".to_owned(), folder: None, plans, runs }], None) {
        diagnose(stack, source, &Settings::default());
    }
}
