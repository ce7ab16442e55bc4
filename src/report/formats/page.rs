//! `report.html`. Jenkins serves it with no script and no inline style, hence the style sheet beside it.

use std::io::{self, Write};
use std::sync::LazyLock;

use handlebars::Handlebars;
use serde::Serialize;

use crate::report::Report;
use crate::report::markup::Markup;
use crate::report::view::{Room, View};

pub(super) const STYLE_SHEET: &str = include_str!("../../../templates/report.css");

const NAME: &str = "page";

pub(super) static TEMPLATE: LazyLock<Handlebars> =
    LazyLock::new(|| super::built_in(NAME, include_str!("../../../templates/report.html.hbs")));

/// What a browser opens without a pause.
const ROOM: Room = Room { stacks: 200, cards: 100, items: 200, lines: 1_000, changes: 5_000 };

#[derive(Serialize)]
struct Page<'a> {
    #[serde(flatten)]
    view: View,
    window_title: String,
    version: &'a str,
}

pub(super) fn write(report: &Report, out: &mut dyn Write) -> io::Result<()> {
    let page = Page {
        view: View::new(report, Markup::Html, ROOM),
        window_title: handlebars::html_escape(&report.summary()),
        version: &report.tfculprit_version,
    };
    out.write_all(TEMPLATE.render(NAME, &page).map_err(io::Error::other)?.as_bytes())
}
