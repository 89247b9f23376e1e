//! The outline: the prompts of a branch, with the cost of each.

use ratatui::layout::Rect;

use super::listing::OverlayListing;
use crate::catalog::Catalog;
use crate::cost::{Amount, Ledger, Tally};
use crate::model::{EntryId, TurnId};
use crate::present::cost_bar;
use crate::present::turns::TurnNumbers;
use crate::text::{Line, ThemeColor, figures};
use crate::transcript::Transcript;
use crate::tui::component::{Context, Overlay, Place, Reply, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, Jobs, take_result};
use crate::tui::widgets::canvas::Canvas;
use crate::tui::widgets::picker::{Choice, Picker};

pub const LISTING: OverlayListing = OverlayListing {
    name: "outline",
    has_slash_command: true,
    keys: "o",
    help: "List the prompts with the cost of each",
    open,
};

const BAR_WIDTH: usize = 10;

struct Outline {
    picker: Picker<EntryId>,
    listing: Option<JobHandle<Vec<Choice<EntryId>>>>,
    jobs: Jobs,
}

fn open(context: &Context, place: &Place) -> anyhow::Result<Box<dyn Overlay>> {
    let resources = context.session.resources.clone();
    let transcript = context.session.transcript.snapshot();
    let leaf = place.leaf;
    let selected = place.selected.map(|row| transcript.conversation[row].turn);
    let list = move || prompts(&resources.catalog, &transcript, leaf, selected);

    Ok(Box::new(Outline {
        picker: Picker::new("Prompts", Vec::new()),
        listing: Some(context.jobs.start(list)),
        jobs: context.jobs.clone(),
    }))
}

fn prompts(
    catalog: &Catalog,
    transcript: &Transcript,
    leaf: Option<TurnId>,
    selected: Option<TurnId>,
) -> Vec<Choice<EntryId>> {
    let conversation = &transcript.conversation;
    let bodies = transcript.store.sequential();
    let ledger = Ledger::of(catalog, conversation);

    let numbers = TurnNumbers::of(conversation, leaf);
    let selected = selected.map(|turn| numbers.number_of(turn));

    let cost_of = |number| numbers.cost_of(number, conversation, &ledger);
    let totals = (1..=numbers.count()).map(|number| cost_of(number).total());
    let costliest = totals.max_by_key(|cost| cost.usd).unwrap_or_default();

    let mut choices = Vec::new();
    for (number, &prompt) in (1..).zip(numbers.prompts()) {
        let gist = conversation.gist(prompt, &bodies).unwrap_or_default();
        let choice = Choice::new(format!("{number}. {gist}"), prompt)
            .tagged(calls_and_cost(cost_of(number), costliest))
            .current_if(Some(number) == selected);
        choices.push(choice);
    }
    choices
}

fn calls_and_cost(tally: Tally, costliest: Amount) -> Line {
    let mut line = Line::default();
    if tally == Tally::default() {
        return line;
    }

    if tally.advisor_calls > 0 {
        line.push(&format!("◆ {}", tally.advisor_calls), ThemeColor::Advisor);
    }
    let cost = figures::point_aligned(tally.headline());
    let bar = cost_bar(tally.total(), tally.advisor(), costliest).line(BAR_WIDTH);
    line.and(format!("{cost:>10}  "), ThemeColor::Text)
        .then(&bar)
}

impl Overlay for Outline {
    fn on_input(&mut self, input: &Input, _: &mut Context) -> Reply {
        if !self.picker.on_input(input) {
            return Reply::Stay;
        }

        match self.picker.value() {
            Some(&prompt) => Reply::Finish(Request::GoToRow(prompt)),
            None => Reply::Close,
        }
    }

    fn poll(&mut self, _: &Context) {
        if let Some(choices) = take_result(&mut self.listing) {
            self.picker.replace_choices(choices);
        }
    }

    fn draw(&mut self, canvas: &mut Canvas, area: Rect, _: &Context) {
        self.picker.draw(canvas, area);
    }
}

impl Drop for Outline {
    fn drop(&mut self) {
        // A huge log has hundreds of thousands of prompts.
        self.jobs.discard(self.picker.replace_choices(Vec::new()));
    }
}
