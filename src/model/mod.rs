//! What every stage talks about. Text in here is raw: it may hold secrets until `report` redacts it.

mod address;
mod causes;
mod finding;
mod pattern;
mod plan;
mod prose;
mod rule;
mod run;
mod secret;
mod source;
mod stack;
mod supervision;
mod value;

pub(crate) use {
    address::*, causes::*, finding::*, pattern::*, plan::*, prose::*, rule::*, run::*, secret::*, source::*, stack::*,
    supervision::*, value::*,
};
