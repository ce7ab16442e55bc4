//! The Terraform code behind a plan, from the plan's `configuration` or from the `.tf` files.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use super::{Address, Location, Value};

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    /// By path without keys: `""` for the root, `module.app.module.disk` below it.
    pub modules: BTreeMap<String, Module>,
    /// The text files that may have gone into a value, by their path in the repository.
    pub files: BTreeMap<String, Vec<u8>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Module {
    /// Its folder in the repository. `None` if it is known from the plan alone, which leaves out locals, function
    /// calls, `dynamic` and `lifecycle`.
    pub folder: Option<String>,
    /// By `TYPE.NAME`, `data.TYPE.NAME`, `module.NAME` or `provider.NAME`.
    pub blocks: BTreeMap<String, Block>,
    pub locals: BTreeMap<String, Expression>,
    pub outputs: BTreeMap<String, Expression>,
    pub variable_defaults: BTreeMap<String, Expression>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Block {
    pub location: Option<Location>,
    /// Nested blocks count as one expression under their name.
    pub attributes: BTreeMap<String, Expression>,
    pub count: Option<Expression>,
    pub for_each: Option<Expression>,
    pub depends_on: Option<Expression>,
    pub replace_triggered_by: Option<Expression>,
    /// Paths such as `tags` and `tags.Owner`, or `all`.
    pub ignore_changes: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Expression {
    /// Such as `aws_instance.web[0].id`, `var.name` and `each.key`. An index that is not a literal is left out.
    pub references: Vec<String>,
    pub functions: Vec<String>,
    /// The literal values in it, where the plan has them.
    pub constants: Vec<Value>,
    /// As written, where the source has it and it is one expression.
    pub text: Option<String>,
    pub location: Option<Location>,
}

impl Code {
    pub fn block(&self, address: &Address) -> Option<&Block> {
        self.modules.get(&address.module_block())?.blocks.get(address.resource())
    }

    /// The attribute's own line if it has one, else the block's.
    pub fn locate(&self, address: &Address, attribute: Option<&str>) -> Option<Location> {
        let Some(block) = self.block(address) else {
            // A module from a registry has no file here, so its call is the nearest place to edit.
            return module_calls(&address.module_block())
                .find_map(|(parent, call)| self.call(parent, call)?.location.clone());
        };
        attribute.and_then(|name| block.attributes.get(name)?.location.clone()).or_else(|| block.location.clone())
    }

    pub fn call(&self, parent: &str, call: &str) -> Option<&Block> {
        self.modules.get(parent)?.blocks.get(call)
    }

    /// Takes the modules of the plan's `configuration` that the source lacks, and the literals that it adds.
    pub fn complete_from(&mut self, planned: Self) {
        for (path, module) in planned.modules {
            self.modules.entry(path).or_insert(module);
        }
    }
}

/// For `module.a.module.b`: (`module.a`, `module.b`), then (``, `module.a`).
pub(crate) fn module_calls(path: &str) -> impl Iterator<Item = (&str, &str)> {
    fn last_call(path: &str) -> Option<(&str, &str)> {
        let keyword_end = path.rfind('.')?;
        Some(match path[..keyword_end].rfind('.') {
            Some(at) => (&path[..at], &path[at + 1..]),
            None => ("", path),
        })
    }
    std::iter::successors(last_call(path), |(parent, _)| last_call(parent))
}

pub(crate) fn join_address(module: &str, rest: &str) -> String {
    if module.is_empty() { rest.to_owned() } else { format!("{module}.{rest}") }
}

/// `relative` from `folder`, without `.` and `..`. `None` if it leaves the repository.
pub(crate) fn repository_path(folder: &str, relative: &str) -> Option<String> {
    let mut path = PathBuf::new();
    for component in Path::new(folder).join(relative).components() {
        match component {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return None,
        }
    }
    Some(path.to_string_lossy().into_owned())
}
