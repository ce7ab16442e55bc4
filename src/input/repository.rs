//! The checkout that we are running in.

use std::path::{Path, PathBuf};

/// The nearest folder at or above `folder` that holds `.git`.
pub(crate) fn root_of(folder: &Path) -> Option<PathBuf> {
    let folder = folder.canonicalize().ok()?;
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists()).map(Path::to_owned)
}
