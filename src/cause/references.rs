//! Follows an expression through variables, locals and module outputs to the resources behind it.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Address, Block, Code, Expression, Location, Step, Value, join_address, module_calls, steps};

const UNSTABLE_FUNCTIONS: &[&str] = &["timestamp", "plantimestamp", "uuid", "bcrypt"];

/// Everything that goes into a value.
#[derive(Debug, Default)]
pub(super) struct Ingredients<'a> {
    pub targets: Vec<Target>,
    /// A function that gives another result on every run, and whether it surely goes into this value.
    pub unstable: Option<(&'a str, bool)>,
    pub constants: Vec<&'a Value>,
    pub heredocs: Vec<&'a Location>,
    /// Variables of the root module.
    pub variables: Vec<&'a str>,
    /// Some reference leads where the code at hand does not show, such as a local in plan JSON.
    pub has_gaps: bool,
}

#[derive(Debug)]
pub(super) struct Target {
    /// An address without keys.
    pub block: String,
    /// The instance, if a literal names it.
    pub key: Option<String>,
    pub attribute: Option<String>,
    /// Reached through part of a larger value, so it may not go into this one.
    pub is_approximate: bool,
}

pub(super) struct Resolver<'a> {
    code: &'a Code,
    /// By block and attribute, since thousands of instances share one expression.
    resolved: RefCell<FxHashMap<(String, String), Rc<Ingredients<'a>>>>,
}

/// An expression still to be followed.
struct Lead<'a> {
    module: String,
    /// The resource or module call that gives `each` its meaning.
    owner: Option<&'a Block>,
    expression: &'a Expression,
    is_approximate: bool,
}

impl<'a> Resolver<'a> {
    pub fn new(code: &'a Code) -> Self {
        Self { code, resolved: RefCell::default() }
    }

    pub fn attribute(&self, address: &Address, attribute: &str) -> Rc<Ingredients<'a>> {
        let mut resolved = self.resolved.borrow_mut();
        let ingredients = resolved.entry((address.block(), attribute.to_owned())).or_insert_with(|| {
            let block = self.code.block(address);
            Rc::new(match block.and_then(|block| block.attributes.get(attribute)) {
                Some(expression) => self.expression(address.module_block(), block, expression),
                None => {
                    Ingredients { has_gaps: !block.is_some_and(|block| block.is_from_source), ..Ingredients::default() }
                }
            })
        });
        Rc::clone(ingredients)
    }

    pub fn expression(&self, module: String, owner: Option<&'a Block>, expression: &'a Expression) -> Ingredients<'a> {
        let mut found = Ingredients::default();
        let mut seen = FxHashSet::default();
        let mut leads = vec![Lead { module, owner, expression, is_approximate: false }];
        while let Some(lead) = leads.pop() {
            if !seen.insert(std::ptr::from_ref(lead.expression)) {
                continue;
            }
            let unstable = lead.expression.functions.iter().find(|name| UNSTABLE_FUNCTIONS.contains(&name.as_str()));
            found.unstable = found
                .unstable
                .filter(|&(_, is_sure)| is_sure)
                .or(unstable.map(|name| (name.as_str(), !lead.is_approximate)))
                .or(found.unstable);
            let has_heredoc = lead.expression.text.as_ref().is_some_and(|text| text.contains("<<"));
            found.heredocs.extend(lead.expression.location.as_ref().filter(|_| has_heredoc));
            found.constants.extend(&lead.expression.constants);
            for reference in &lead.expression.references {
                let is_followed = self.follow(&lead, &steps(reference).collect::<Vec<_>>(), &mut found, &mut leads);
                found.has_gaps |= is_followed.is_none();
            }
        }
        found
    }

    /// `None` where the trail is lost.
    fn follow(
        &self,
        from: &Lead<'a>,
        steps: &[Step<'a>],
        found: &mut Ingredients<'a>,
        leads: &mut Vec<Lead<'a>>,
    ) -> Option<()> {
        let [first, second, rest @ ..] = steps else { return Some(()) };
        let module = self.code.modules.get(&from.module)?;
        let takes_a_part = second.key.is_some() || !rest.is_empty();
        let mut lead = |module: &str, owner, expression, is_part: bool| {
            leads.push(Lead {
                module: module.to_owned(),
                owner,
                expression,
                is_approximate: from.is_approximate || is_part,
            });
        };
        match first.name {
            "count" | "path" | "terraform" | "self" => {}
            "each" => lead(&from.module, None, from.owner?.for_each.as_ref()?, true),
            "local" => lead(&from.module, None, module.locals.get(second.name)?, takes_a_part),
            "var" => match module_calls(&from.module).next() {
                None => found.variables.push(second.name),
                Some((parent, call)) => {
                    let call = self.code.call(parent, call)?;
                    match call.attributes.get(second.name) {
                        Some(argument) => lead(parent, Some(call), argument, takes_a_part),
                        None => lead(&from.module, None, module.variable_defaults.get(second.name)?, takes_a_part),
                    }
                }
            },
            "module" => {
                let path = join_address(&from.module, &format!("module.{}", second.name));
                let outputs = &self.code.modules.get(&path)?.outputs;
                match rest.first().and_then(|output| outputs.get(output.name)) {
                    Some(output) => lead(&path, None, output, rest.len() > 1 || rest[0].key.is_some()),
                    None => outputs.values().for_each(|output| lead(&path, None, output, true)),
                }
            }
            _ => {
                let (resource, attributes) = steps.split_at_checked(if first.name == "data" { 3 } else { 2 })?;
                let name = resource.iter().map(|step| step.name).collect::<Vec<_>>().join(".");
                // Otherwise it is the variable of a `for` or a `dynamic`.
                if module.blocks.contains_key(&name) {
                    found.targets.push(Target {
                        block: join_address(&from.module, &name),
                        key: resource.last().and_then(|step| step.key).map(str::to_owned),
                        attribute: attributes.first().map(|step| step.name.to_owned()),
                        is_approximate: from.is_approximate,
                    });
                }
            }
        }
        Some(())
    }
}
