//! What the fuzz targets call: `check`, from the bytes to every report file.

use std::fs;

use clap::Parser;

use super::{Cli, Command};

/// Hashed scripts, so that the source's expressions get evaluated.
const PLAN: &str = include_str!("../../tests/fixtures/plans/hashed-scripts/plan.txt");

pub fn artifact(bytes: &[u8]) {
    check(&[("artifact", bytes)]);
}

pub fn source(bytes: &[u8]) {
    check(&[("artifact", PLAN.as_bytes()), ("main.tf", bytes), ("boot.sh", b"#!/bin/sh\r\necho ${name}\r\n")]);
}

fn check(files: &[(&str, &[u8])]) {
    let folder = tempfile::tempdir().expect("a scratch folder");
    let path = |name| folder.path().join(name).display().to_string();
    for (name, bytes) in files {
        fs::write(path(name), bytes).expect("a scratch file");
    }
    let arguments =
        ["tfculprit", "check", &path("artifact"), "--out", &path("out"), "--post=never", "--terraform=false"];
    if let Command::Check(check) = Cli::parse_from(arguments).command {
        check.execute();
    }
}
