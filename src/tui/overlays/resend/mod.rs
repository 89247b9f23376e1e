//! Sending the selected request again: a form for the changes, a question, and then both answers.

mod choices;
mod form;
mod results;
mod sending;

use std::sync::Arc;

use anyhow::{Context as _, Result, anyhow};
use ratatui::layout::Rect;

use super::listing::OverlayListing;
use crate::api::Backend;
use crate::chat::resend::{Source, last_request};
use crate::model::ExchangeId;
use crate::present::{muted, plain, rows};
use crate::text::{Line, ThemeColor};
use crate::tui::component::{Context, Overlay, Place, Provided, Reply, Request};
use crate::tui::input::Input;
use crate::tui::jobs::{JobHandle, take_result};
use crate::tui::widgets::canvas::{Border, Canvas};
use crate::tui::widgets::dialog;
use choices::Choices;
use form::{Form, FormRequest};
use results::{Results, ResultsRequest};

pub const LISTING: OverlayListing = OverlayListing {
    name: "resend",
    has_slash_command: true,
    keys: "S",
    help: "Send the selected request again with changes, and compare",
    open: |context, place| Ok(open(context, selected_request(context, place)?)),
};

/// The overlay. It holds a form once the request has been read.
struct Resend {
    loading: Option<JobHandle<Result<Form>>>,
    form: Result<Form>,
    stage: Stage,
}

enum Stage {
    Choosing,
    /// Only `y` spends money, so that a second Enter cannot.
    Confirming {
        backend: Backend,
        /// A key that was typed before the question was drawn is no answer to it.
        is_shown: bool,
    },
    Comparing(Box<Results>),
}

/// The request of the selected row, or with none selected the last.
pub(super) fn selected_request(context: &Context, place: &Place) -> Result<ExchangeId> {
    let conversation = context.session.conversation();
    let selected = place
        .selected
        .and_then(|row| rows::exchange_of(conversation, row));
    selected
        .or_else(|| last_request(conversation))
        .context("there is no request here yet")
}

/// Opens the form for the request of an exchange.
pub fn open(context: &Context, exchange: ExchangeId) -> Box<dyn Overlay> {
    let resources = context.session.resources.clone();
    let transcript = context.session.transcript.snapshot();
    let settings = context.settings.clone();
    let load = move || {
        let source = Source::of(transcript, exchange, &resources)?;
        Ok(Form::new(Choices::new(
            Arc::new(source),
            settings,
            resources,
        )))
    };

    Box::new(Resend {
        loading: Some(context.jobs.start(load)),
        form: Err(anyhow!("Reading the request…")),
        stage: Stage::Choosing,
    })
}

impl Overlay for Resend {
    fn on_input(&mut self, input: &Input, context: &mut Context) -> Reply {
        let Ok(form) = &mut self.form else {
            return if input.key().is_some() {
                Reply::Close
            } else {
                Reply::Stay
            };
        };

        match &mut self.stage {
            Stage::Choosing => match form.on_input(input, context) {
                Some(FormRequest::Send) => return Reply::Ask(Request::Connect),
                Some(FormRequest::Edit(text)) => return Reply::Ask(Request::EditJson(text)),
                Some(FormRequest::Close) => return Reply::Close,
                None => {}
            },
            Stage::Confirming {
                is_shown: false, ..
            } => {}
            Stage::Confirming { backend, .. } => {
                match input.key().and_then(|key| key.character()) {
                    Some('y') => {
                        if let Some(draft) = form.draft() {
                            self.stage =
                                Stage::Comparing(Box::new(Results::start(draft, backend, context)));
                        }
                    }
                    Some('n' | 'q') => self.stage = Stage::Choosing,
                    Some(_) | None => {}
                }
            }
            Stage::Comparing(results) => match results.on_input(input, context.keymap) {
                Some(ResultsRequest::TryAnother) => self.stage = Stage::Choosing,
                Some(ResultsRequest::Copy(text)) => {
                    return Reply::Ask(Request::Copy {
                        text,
                        what: "the new answer",
                    });
                }
                Some(ResultsRequest::Close) => return Reply::Close,
                None => {}
            },
        }
        Reply::Stay
    }

    fn on_provided(&mut self, provided: Provided, context: &Context) -> Result<()> {
        let Ok(form) = &mut self.form else {
            return Ok(());
        };
        match provided {
            Provided::Backend(Backend::Demo) => {
                return Err(anyhow!(
                    "there is no key: set ANTHROPIC_API_KEY, or ANTHROPIC_BASE_URL for a local server"
                ));
            }
            Provided::Backend(backend) => {
                self.stage = Stage::Confirming {
                    backend,
                    is_shown: false,
                }
            }
            Provided::Edited(text) => form.on_edited(text, context),
        }
        Ok(())
    }

    fn poll(&mut self, context: &Context) {
        if let Some(form) = take_result(&mut self.loading) {
            self.form = form;
        }
        if let Ok(form) = &mut self.form {
            form.poll();
        }
        if let Stage::Comparing(results) = &mut self.stage {
            results.poll(context.jobs);
        }
    }

    fn is_loading(&self) -> bool {
        self.loading.is_some() || self.form.as_ref().is_ok_and(Form::is_loading)
    }

    fn draw(&mut self, canvas: &mut Canvas, screen: Rect, context: &Context) {
        let width = dialog::text_width(screen);
        let form = match &mut self.form {
            Ok(form) => form,
            Err(why) => {
                let color = if self.loading.is_some() {
                    ThemeColor::Muted
                } else {
                    ThemeColor::Error
                };
                let lines = Line::new(format!("{why:#}"), color).wrapped(width);
                dialog::draw_lines(canvas, screen, Border::titled("Resend", "esc close"), lines);
                return;
            }
        };

        match &mut self.stage {
            Stage::Choosing => form.draw(canvas, screen),
            Stage::Confirming { backend, is_shown } => {
                *is_shown = true;
                let border = Border {
                    color: ThemeColor::Warning,
                    ..Border::titled("Spend this?", "y send · n back · esc close")
                };
                dialog::draw_lines(canvas, screen, border, question(form, backend, width));
            }
            Stage::Comparing(results) => results.draw(canvas, screen, context.keymap),
        }
    }
}

fn question(form: &Form, backend: &Backend, width: usize) -> Vec<Line> {
    let Some(draft) = form.draft() else {
        return Vec::new();
    };

    let lines = [
        plain(format!(
            "Request {} goes to {} as ",
            draft.number,
            backend.origin()
        ))
        .and(&draft.setup, ThemeColor::Executor),
        muted(&draft.changes),
        Line::default(),
        Line::new("Likely cost: ", ThemeColor::Text.bold())
            .and(&draft.likely_cost, ThemeColor::Text.bold()),
        muted("No tool is run. The answer is kept in a journal of its own."),
    ];
    lines
        .into_iter()
        .flat_map(|line| line.wrapped(width))
        .collect()
}
