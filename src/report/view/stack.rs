//! One stack, arranged for a reader.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::order::{self, Subject};
use super::{Arranger, figures, pictures, shortened, titles};
use crate::model::{Cause, Prose, counted, prose};
use crate::report::Redacted;
use crate::report::document::{Certainty, Counts, Finding, Fix, Level, Location, Stack, Story, Timeline, Verdict};
use crate::report::markup::Markup;
use crate::report::sentence::Sentence;

const LONGEST_LINE: usize = 600;
const MOST_UNTRACED: usize = 3;
/// Where no rule objects, these are taken as meant.
const DELIBERATE: [Cause; 3] = [Cause::ValueChanged, Cause::Removed, Cause::Requested];

#[derive(Serialize)]
pub(in crate::report) struct StackView {
    pub name: String,
    pub verdict: Verdict,
    pub title: String,
    pub counts: Counts,
    pub cards: Vec<Card>,
    /// A line for each story or finding that got no card.
    pub other_cards: Vec<String>,
    /// Why the replacements and deletions block or warn.
    pub reasons: Vec<String>,
    pub notices: Vec<String>,
    pub timeline: Option<Fold>,
    pub changes: Option<Fold>,
    pub waiver: Option<String>,
}

/// A story or a finding, told in full.
#[derive(Serialize)]
pub(in crate::report) struct Card {
    /// Whether `id` names a `rule` or a `cause`.
    pub kind: &'static str,
    pub id: String,
    pub level: Level,
    pub headline: String,
    /// The sentences after the headline's first.
    pub explanation: String,
    pub evidence: Vec<String>,
    /// A line for each further finding that has the same rule and fix.
    pub alike: Vec<String>,
    pub tree: Option<String>,
    pub excerpt: Option<String>,
    pub fix: Option<FixView>,
    pub other_fixes: Vec<FixView>,
    pub lowered: Option<String>,
    pub locations: Vec<String>,
}

#[derive(Serialize)]
pub(in crate::report) struct FixView {
    pub advice: String,
    pub snippet: Option<String>,
}

#[derive(Serialize)]
pub(in crate::report) struct Fold {
    /// Only our own words and numbers, so it is safe in any markup.
    pub title: String,
    pub body: String,
}

impl Arranger {
    pub(super) fn stack(&self, stack: &Stack, most_changes: usize) -> StackView {
        let subjects = order::subjects(stack);
        // The page has room to tell each in full.
        let groups: Vec<_> =
            subjects.chunk_by(|one, next| self.markup != Markup::Html && order::are_alike(one, next)).collect();
        let (told, others) = groups.split_at(groups.len().min(self.room.cards));
        let others = others.concat();
        self.note_cut(!others.is_empty());
        let mut given = Vec::new();
        let cards = told.iter().map(|group| Card {
            alike: self.lines(&group[1..], 2 * self.room.items, "other", in_one_line),
            ..match group[0] {
                Subject::Finding(finding) => self.finding(finding, &mut given),
                Subject::Story(story, level) => self.story(story, level, &mut given),
            }
        });
        let cards = cards.collect();
        let mut notices: Vec<_> = stack.notices.iter().map(Sentence::prose).collect();
        if !stack.untraced.is_empty() {
            let addresses = Prose::list(stack.untraced.iter().map(Redacted::as_str), MOST_UNTRACED);
            let start = prose!("Replaced because of another change, though the plan does not show which: ");
            notices.insert(0, start.then(addresses).then(prose!(".")));
        }
        StackView {
            name: self.code(stack.name.as_str()),
            verdict: stack.verdict,
            title: self.prose(&titles::stack_title(stack)),
            counts: stack.counts,
            cards,
            other_cards: self.lines(&others, self.room.items, "other", |subject| subject.headline().prose()),
            reasons: self.reasons(stack, given),
            notices: self.lines(&notices, self.room.items, "more notice", Prose::clone),
            timeline: stack.timeline.as_ref().map(|timeline| self.timeline(timeline)),
            changes: self.changes(stack, most_changes),
            waiver: self.waiver(stack),
        }
    }

    fn story<'a>(&self, story: &'a Story, level: Level, given: &mut Vec<&'a Fix>) -> Card {
        let label = match story.certainty {
            Certainty::Proven => "Proof: ",
            Certainty::Likely => "Likely, not proven: ",
            Certainty::Unknown => "Cause unknown: ",
        };
        let branches = self.first(&story.tree, self.room.lines);
        let rest = story.tree.len() - branches.len();
        let needs_no_fix = level == Level::Note && DELIBERATE.iter().any(|cause| cause.id() == story.cause);
        Card {
            id: self.code(&story.cause),
            kind: "cause",
            level,
            evidence: self.evidence(label, &story.evidence),
            tree: (!branches.is_empty())
                .then(|| self.figure(|| figures::tree(branches), || pictures::tree(branches), rest)),
            locations: self.locations([&story.source]),
            ..self.card(&story.headline, if needs_no_fix { &[] } else { &story.fixes }, given)
        }
    }

    fn finding<'a>(&self, finding: &'a Finding, given: &mut Vec<&'a Fix>) -> Card {
        let mut evidence = self.evidence("", &finding.evidence);
        evidence.extend((finding.certainty == Certainty::Likely).then(|| "This is likely, not proven.".to_owned()));
        Card {
            id: self.code(&finding.rule),
            level: finding.level,
            evidence,
            excerpt: finding.excerpt.as_ref().map(|excerpt| self.block("text", excerpt.as_str(), self.room.lines)),
            lowered: finding.lowered.as_ref().map(|why| self.sentence(why)),
            locations: self.locations([&finding.source, &finding.artifact]),
            ..self.card(&finding.headline, &finding.fixes, given)
        }
    }

    /// `given` holds the fixes of the cards above, which are not repeated.
    fn card<'a>(&self, headline: &Sentence, fixes: &'a [Fix], given: &mut Vec<&'a Fix>) -> Card {
        let (headline, explanation) = titles::first_sentence(headline.prose());
        let is_repeat = !fixes.is_empty() && fixes.iter().all(|fix| given.contains(&fix));
        given.extend(fixes);
        let mut fixes = self.first(fixes, self.room.items).iter().map(|fix| FixView {
            advice: self.sentence(&fix.advice),
            snippet: (fix.snippet.as_ref())
                .map(|snippet| self.block(&snippet.language, snippet.text.as_str(), 4 * self.room.lines)),
        });
        let as_above = FixView { advice: "As above.".to_owned(), snippet: None };
        let (fix, other_fixes) = if is_repeat { (Some(as_above), Vec::new()) } else { (fixes.next(), fixes.collect()) };
        Card {
            kind: "rule",
            id: String::new(),
            level: Level::Note,
            headline: self.prose(&headline),
            explanation: self.prose(&explanation),
            evidence: Vec::new(),
            alike: Vec::new(),
            tree: None,
            excerpt: None,
            fix,
            other_fixes,
            lowered: None,
            locations: Vec::new(),
        }
    }

    fn evidence(&self, label: &str, evidence: &[Sentence]) -> Vec<String> {
        let mut lines = self.lines(evidence, self.room.items, "more point", Sentence::prose);
        if let Some(first) = lines.first_mut() {
            first.insert_str(0, label);
        }
        lines
    }

    fn locations<const N: usize>(&self, locations: [&Option<Location>; N]) -> Vec<String> {
        locations.into_iter().flatten().map(|location| self.code(&location.to_string())).collect()
    }

    fn reasons<'a>(&self, stack: &'a Stack, mut given: Vec<&'a Fix>) -> Vec<String> {
        self.lines(&order::briefs(stack), self.room.items, "more finding", |finding| {
            let level = match finding.level {
                Level::Block => "Blocks",
                Level::Warn => "Warns",
                Level::Note => "Note",
            };
            let fix = finding.fixes.first().filter(|fix| fix.snippet.is_none() && !given.contains(fix));
            given.extend(fix);
            let sentences = [&finding.headline].into_iter().chain(&finding.lowered).chain(fix.map(|fix| &fix.advice));
            prose!("{} (`{}`):", level, finding.rule).then(run_together(sentences))
        })
    }

    fn timeline(&self, timeline: &Timeline) -> Fold {
        let most = self.room.lines;
        let rest = figures::timeline_rest(timeline, most);
        self.note_cut(timeline.operations.len().max(timeline.never_ran.len()) > most);
        Fold {
            title: figures::timeline_title(timeline),
            body: self.figure(|| figures::timeline(timeline, most), || pictures::timeline(timeline, most), rest),
        }
    }

    fn changes(&self, stack: &Stack, most: usize) -> Option<Fold> {
        let total = stack.changes.len();
        self.note_cut(total > most);
        let title = match total {
            _ if most == 0 => return None,
            _ if total > most => format!("{most} of {total} changes"),
            1 => "1 change".to_owned(),
            _ => format!("All {total} changes"),
        };
        let body = self.markup.block("diff", &figures::changes(&stack.changes, most));
        let is_in_title = stack.verdict == Verdict::Pass;
        Some(Fold { title: if is_in_title { title } else { format!("{title}: {}", titles::work(stack)) }, body })
    }

    /// Whole or not at all: half a waiver lifts nothing.
    fn waiver(&self, stack: &Stack) -> Option<String> {
        let mut seen = FxHashSet::default();
        let waivers = stack.findings.iter().filter_map(|finding| finding.waiver.as_ref());
        let waivers: Vec<_> = waivers.filter(|waiver| seen.insert(*waiver)).map(|it| it.as_str().trim_end()).collect();
        let text = waivers.join("\n\n");
        let fits = text.len() <= 400 * self.room.lines;
        self.note_cut(!fits);
        (fits && !text.is_empty()).then(|| self.markup.block("toml", &text))
    }

    fn figure(&self, text: impl Fn() -> String, picture: impl Fn() -> String, rest: usize) -> String {
        let more = format!("… and {}", counted(rest, "more row"));
        match (self.markup, rest) {
            (Markup::Html, 0) => picture(),
            (Markup::Html, _) => format!("{}<p>{more}</p>", picture()),
            (markup, 0) => markup.block("text", &text()),
            (markup, _) => markup.block("text", &format!("{}\n{more}", text())),
        }
    }

    fn block(&self, language: &str, text: &str, most: usize) -> String {
        let all: Vec<_> = text.lines().collect();
        let mut lines: Vec<_> = self.first(&all, most).iter().map(|line| shortened(line, LONGEST_LINE)).collect();
        if all.len() > most {
            lines.push(format!("… and {}", counted(all.len() - most, "more line")));
        }
        self.markup.block(language, &lines.join("\n"))
    }
}

fn in_one_line(subject: &Subject) -> Prose {
    let Subject::Finding(finding) = subject else { return subject.headline().prose() };
    let place = finding.source.as_ref().map(|source| prose!(" (`{}`)", source)).unwrap_or_default();
    run_together([&finding.headline].into_iter().chain(finding.evidence.iter().take(3))).then(place)
}

fn run_together<'a>(sentences: impl Iterator<Item = &'a Sentence>) -> Prose {
    sentences.fold(Prose::default(), |line, sentence| line.then(prose!(" ")).then(sentence.prose()))
}
