//! Searching a folder for files that may be artifacts.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

const NEVER_ENTERED: [&str; 3] = [".git", ".terraform", "node_modules"];

/// Code and documents may quote a plan or an error, but are not a record of one.
const NEVER_ARTIFACTS: [&str; 22] = [
    "css", "go", "groovy", "hcl", "html", "js", "md", "ps1", "py", "rb", "rego", "rs", "sh", "tf", "tftpl", "tfvars",
    "tofu", "toml", "ts", "xml", "yaml", "yml",
];

#[derive(Default)]
pub(crate) struct Found {
    /// In order of name.
    pub candidates: Vec<PathBuf>,
    pub skipped: Vec<PathBuf>,
    pub unreadable: Vec<walkdir::Error>,
}

/// `out` is where this run writes its own reports.
pub(crate) fn search(folder: &Path, out: Option<&Path>) -> Found {
    let out = out.and_then(|out| out.canonicalize().ok());
    let is_out = |path: &Path| out.is_some() && path.canonicalize().ok() == out;
    let is_closed = |entry: &DirEntry| {
        entry.depth() > 0
            && entry.file_type().is_dir()
            && (NEVER_ENTERED.iter().any(|name| entry.file_name() == *name) || is_out(entry.path()))
    };
    let mut found = Found::default();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().filter_entry(|entry| !is_closed(entry)) {
        let entry = match entry {
            Ok(entry) if entry.depth() == 0 || entry.file_type().is_dir() => continue,
            Ok(entry) => entry,
            Err(error) => {
                found.unreadable.push(error);
                continue;
            }
        };
        let path = entry.path().strip_prefix(".").unwrap_or(entry.path()).to_owned();
        let is_code = path.extension().is_some_and(|found| NEVER_ARTIFACTS.iter().any(|known| found == *known));
        let is_own_report = entry.file_name() == "report.json" && entry.path().parent().is_some_and(is_out);
        if path.is_file() && !is_code && !is_own_report {
            found.candidates.push(path);
        } else {
            found.skipped.push(path);
        }
    }
    found
}
