//! A status as one line that fits.

use super::{muted, plain};
use crate::analysis::status::{CacheState, Status};
use crate::text::{Line, ThemeColor, figures};

/// From this share on, the client is about to compact.
const FULL_CONTEXT: f64 = 0.8;

/// Each step that a line takes to fit: it gets shorter words, and then loses fields.
const STEPS: [(Wording, &[Field]); 6] = {
    use Field::{Advisor, Cache, Context, Cost, Today};
    [
        (Wording::Long, &[Cost, Advisor, Today, Context, Cache]),
        (Wording::Short, &[Cost, Advisor, Today, Context, Cache]),
        (Wording::Short, &[Cost, Advisor, Today, Context]),
        (Wording::Short, &[Cost, Advisor, Today]),
        (Wording::Short, &[Cost, Advisor]),
        (Wording::Short, &[Cost]),
    ]
};

/// What `--format` can name between braces.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
enum Field {
    Cost,
    Today,
    Advisor,
    AdvisorCalls,
    AdvisorShare,
    AdvisorCost,
    Context,
    ContextTokens,
    Cache,
    Model,
}

#[derive(Clone, Copy, PartialEq)]
enum Wording {
    Long,
    Short,
    /// The figure alone, for a format that has its own words.
    Bare,
}

/// A format names a field that there is not.
#[derive(Debug, thiserror::Error)]
#[error("--format has no field {{{name}}}; see `counsel status --help`")]
pub struct UnknownField {
    name: String,
}

/// The default line, with as much as fits.
pub fn line(status: &Status, width: usize) -> Line {
    let mut line = Line::default();

    for (wording, fields) in STEPS {
        line = Line::default();
        for field in fields
            .iter()
            .filter_map(|field| field.line(status, wording))
        {
            if !line.is_empty() {
                line.push(" · ", ThemeColor::Muted);
            }
            line.append(&field);
        }
        if line.width() <= width {
            break;
        }
    }
    line.clipped(width)
}

/// `format` with each `{field}` filled in. One that is not known yet is a dash.
pub fn formatted(status: &Status, format: &str) -> Result<Line, UnknownField> {
    let mut line = Line::default();
    let mut rest = format;

    while let Some((before, after)) = rest.split_once('{')
        && let Some((name, after)) = after.split_once('}')
    {
        let field: Field = name
            .parse()
            .map_err(|_| UnknownField { name: name.into() })?;
        let value = field.line(status, Wording::Bare);

        line.push(before, ThemeColor::Text);
        line.append(&value.unwrap_or_else(|| muted("–")));
        rest = after;
    }
    Ok(line.and(rest, ThemeColor::Text))
}

impl Field {
    fn line(self, status: &Status, wording: Wording) -> Option<Line> {
        let sums = &status.conversation;
        let of_advisor = |text: String| Line::new(text, ThemeColor::Advisor);

        match self {
            Self::Cost => Some(Line::new(sums.total.to_string(), ThemeColor::Text.bold())),
            Self::Today => Some(wording.named("today", "today", plain(status.today.to_string()))),
            Self::Advisor => advisor(status, wording).map(of_advisor),
            Self::AdvisorCalls => Some(of_advisor(sums.advisor_calls.to_string())),
            Self::AdvisorShare => Some(of_advisor(advisor_share(status))),
            Self::AdvisorCost => Some(of_advisor(sums.advisor.to_string())),
            Self::Context => context(status, wording),
            Self::ContextTokens => status.context_tokens.map(figures::tokens).map(plain),
            Self::Cache => status.cache.map(|state| cache(state, wording)),
            Self::Model => status.model.as_ref().map(plain),
        }
    }
}

impl Wording {
    fn named(self, long: &str, short: &str, value: Line) -> Line {
        match self {
            Self::Long => muted(format!("{long} ")).then(&value),
            Self::Short => muted(format!("{short} ")).then(&value),
            Self::Bare => value,
        }
    }
}

fn advisor_share(status: &Status) -> String {
    let sums = &status.conversation;
    figures::percent(sums.advisor.share_of(sums.total))
}

fn advisor(status: &Status, wording: Wording) -> Option<String> {
    let calls = status.conversation.advisor_calls;
    let share = advisor_share(status);

    match wording {
        Wording::Long | Wording::Short if calls == 0 => None,
        Wording::Long => Some(format!(
            "◆ {}, {share}",
            figures::count(calls, "advisor call")
        )),
        Wording::Short | Wording::Bare => Some(format!("◆{calls} {share}")),
    }
}

fn context(status: &Status, wording: Wording) -> Option<Line> {
    let tokens = status.context_tokens.map(figures::tokens);
    let share = status.context_share.map(figures::percent);

    let text = match (tokens, share) {
        (Some(tokens), Some(share)) if wording == Wording::Long => format!("{tokens} ({share})"),
        (tokens, share) => share.or(tokens)?,
    };
    let color = if status.context_share >= Some(FULL_CONTEXT) {
        ThemeColor::Warning
    } else {
        ThemeColor::Text
    };
    Some(wording.named("context", "ctx", Line::new(text, color)))
}

fn cache(state: CacheState, wording: Wording) -> Line {
    let value = match state {
        // The client does not run its status line while nothing happens, so a countdown would lie.
        CacheState::Warm { until: Some(until) } if wording == Wording::Long => {
            plain(figures::local_time(until, "warm until %H:%M"))
        }
        CacheState::Warm { .. } => plain("warm"),
        CacheState::Cold => Line::new("cold", ThemeColor::Warning),
    };
    wording.named("cache", "cache", value)
}
