//! GitLab and Jenkins: where we are running, and talking to them.
