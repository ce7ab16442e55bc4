//! Sorts plans and runs into stacks.
