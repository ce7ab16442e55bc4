//! Tells what an artifact is by its content, and hands it to its reader.
