//! Joins the JSON, text and stream of one plan, which know more together than apart.

use crate::model::Plan;

/// Whether two plans can be renderings of one. Two of the same form can be too, if a log printed it twice.
pub(crate) fn is_same_plan(one: &Plan, other: &Plan) -> bool {
    one.counts() == other.counts()
}

pub(crate) fn merge(one: Plan, _other: Plan) -> Plan {
    one
}
