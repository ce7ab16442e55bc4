//! Taking CI and Terragrunt prefixes and colour off the lines of a log.
