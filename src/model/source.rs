//! The Terraform code behind a plan.

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {}
