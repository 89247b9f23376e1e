//! What to change, in words.

use foldhash::HashSet;

use super::{beside, percent};
use crate::analysis::advisor::{
    Action, AdvisorReport, Change, ExecutorRate, OtherAdvisor, SUGGESTED_MAX_TOKENS, Stake,
};
use crate::catalog::{Advice, Caching, Catalog, Effort};
use crate::cost::Amount;
use crate::model::advisor::explain_error;
use crate::present::{heading, muted, note, plain};
use crate::text::{Line, ThemeColor, figures};

/// More are shown only if each is of another kind. The JSON has them all.
const MAX_CHANGES: usize = 6;

/// A change as a short order, and the reason for it.
pub struct Wording {
    pub title: String,
    pub detail: String,
}

/// The section "What to change", with the dollars beside each change.
pub fn lines(catalog: &Catalog, report: &AdvisorReport, width: usize) -> Vec<Line> {
    let mut lines = vec![heading("What to change", width)];
    if report.changes.is_empty() {
        if report.caching.is_empty() {
            return Vec::new();
        }
        lines.extend(plain("Nothing stands out in these calls.").wrapped(width));
        return lines;
    }

    let shown = chosen(&report.changes);
    let label_widths = shown.iter().map(|change| label(change, 0).width());
    let label_width = label_widths.max().unwrap_or(0);

    for change in &shown {
        let Wording { title, detail } = wording(catalog, &change.action);
        let label = label(change, label_width).and("  ", ThemeColor::Text);
        let margin = Line::spaces(label.width());

        lines.extend(beside(
            label,
            Line::new(title, ThemeColor::Text.bold()),
            width,
        ));
        lines.extend(beside(margin, muted(detail), width));
    }

    let caveats = caveats(report, &shown);
    if !caveats.is_empty() {
        lines.push(Line::default());
        lines.extend(note(caveats.join(" "), width));
    }
    lines
}

/// The costliest change of each kind, and as many of the others as there is room for, in their order.
fn chosen(changes: &[Change]) -> Vec<&Change> {
    let kinds: HashSet<_> = changes.iter().map(Change::kind).collect();
    let mut room = MAX_CHANGES.saturating_sub(kinds.len());
    let mut seen = HashSet::default();

    let mut chosen = Vec::new();
    for change in changes {
        if seen.insert(change.kind()) {
            chosen.push(change);
        } else if room > 0 {
            room -= 1;
            chosen.push(change);
        }
    }
    chosen
}

/// What the dollars are, and then the dollars against the right edge of at least `width`.
fn label(change: &Change, width: usize) -> Line {
    let (word, color) = match change.stake() {
        Stake::Saving => ("save", ThemeColor::Good),
        Stake::Paid => ("paid", ThemeColor::Warning),
        Stake::Unadvised => ("spent", ThemeColor::Text),
    };
    let dollars = if change.amount == Amount::default() {
        muted("nothing")
    } else {
        Line::new(change.amount.to_string(), color.bold())
    };

    let needed = word.len() + 1 + dollars.width();
    muted(word).spread(&dollars, width.max(needed))
}

fn caveats(report: &AdvisorReport, shown: &[&Change]) -> Vec<String> {
    let mut caveats = Vec::new();

    let hidden = report.changes.len() - shown.len();
    if hidden > 0 {
        caveats.push(format!(
            "`counsel cost --advisor --json` has {hidden} more."
        ));
    }

    let savings = shown.iter().filter(|one| one.stake() == Stake::Saving);
    match savings.count() {
        0 => return caveats,
        1 => caveats.push("The saving is an estimate on the same tokens.".into()),
        _ => caveats.push("Savings are estimates on the same tokens, and do not add up.".into()),
    }
    caveats.push(
        "Price says nothing of quality: `counsel compare` tries a setup on your tasks.".into(),
    );

    let unknown = report.calls.iter().filter(|call| call.cost.is_unknown());
    if let unknown @ 1.. = unknown.count() {
        let calls = figures::count(unknown, "call");
        caveats.push(format!("Left out: {calls} of unknown cost."));
    }
    caveats
}

/// A change's title and its explanation, for the text and the JSON alike.
pub fn wording(catalog: &Catalog, action: &Action) -> Wording {
    match action {
        Action::AdvisorCache {
            setting,
            hits,
            calls,
        } => cache(*setting, *hits, *calls),
        Action::CheaperAdvisor {
            replaced,
            with,
            calls,
        } => cheaper_advisor(catalog, replaced, with, *calls),
        Action::AdvisorModelAlone { model } => Wording {
            title: format!("Run {model} alone, with no advisor"),
            detail: "Where it advised, the advice cost more than the cheaper executor saved."
                .into(),
        },
        Action::CapOutput { calls } => Wording {
            title: format!(
                "Cap the advisor's output at {} tokens",
                figures::grouped(SUGGESTED_MAX_TOKENS)
            ),
            detail: format!(
                "{} wrote more, and could be cut short. The setting is the tool's `max_tokens`.",
                figures::count(*calls, "call")
            ),
        },
        Action::Truncated { calls } => Wording {
            title: "Raise the advisor's `max_tokens`, or ask for brief advice".into(),
            detail: format!(
                "{} paid to read the whole history, and had the advice cut off.",
                figures::count(*calls, "call")
            ),
        },
        Action::Failed { code, calls } => failure(code.as_deref(), *calls),
        Action::Unanswered { calls } => Wording {
            title: "Let consultations finish, which can take minutes".into(),
            detail: format!(
                "{} ended with no answer and no usage, and may have been billed.",
                figures::count(*calls, "call")
            ),
        },
        Action::LowConsultRate { rate, higher } => low_rate(rate, higher.as_ref()),
    }
}

fn cache(setting: Caching, hits: usize, calls: usize) -> Wording {
    let calls = figures::count(calls, "call");
    if setting == Caching::Off {
        return Wording {
            title: "Turn the advisor's cache off".into(),
            detail: format!("Over {calls}, writing to it cost more than reading from it saved."),
        };
    }

    Wording {
        title: format!("Set the advisor's cache to {setting}"),
        detail: format!(
            "{} of {calls} would read the history from it. The setting is the tool's `caching`, or `--advisor-cache {setting}` in counsel.",
            figures::grouped(hits as u64)
        ),
    }
}

fn cheaper_advisor(
    catalog: &Catalog,
    replaced: &str,
    with: &OtherAdvisor,
    calls: usize,
) -> Wording {
    let standing = if !with.is_documented {
        "The API's table of pairs does not list this pair, but it is likely to work"
    } else if with.keeps_rank {
        "The API's table of pairs ranks it no lower"
    } else {
        "It is a valid advisor here, and lower in the API's table of pairs"
    };
    let mut detail = format!("For {}. {standing}.", figures::count(calls, "call"));

    let advice_of = |name| catalog.get(name).and_then(|model| model.advice);
    if advice_of(replaced) == Some(Advice::Readable)
        && advice_of(&with.model) == Some(Advice::Encrypted)
    {
        detail.push_str(" Its advice is encrypted, so only the executor can read it.");
    }

    Wording {
        title: format!("Use {} as the advisor in place of {replaced}", with.model),
        detail,
    }
}

fn failure(code: Option<&str>, calls: usize) -> Wording {
    let calls = figures::count(calls, "call");
    let Some(code) = code else {
        return Wording {
            title: "Find out why calls fail".into(),
            detail: format!("{calls} failed, and the executor went on without advice."),
        };
    };

    let title = match code {
        "max_uses_exceeded" => "Raise the advisor's `max_uses`, or have the executor ask less",
        "too_many_requests" => "Run fewer conversations at once, or raise the advisor's rate limit",
        "prompt_too_long" => "Compact sooner, or choose an advisor with a larger context window",
        "execution_time_exceeded" => "Set the advisor's `max_tokens`, so that it finishes in time",
        "model_not_found" => "Choose an advisor that this account can use",
        _ => "Try another advisor if this one goes on failing",
    };
    Wording {
        title: title.into(),
        detail: format!("{calls} failed: {} ({code}).", explain_error(code)),
    }
}

fn low_rate(rate: &ExecutorRate, higher: Option<&ExecutorRate>) -> Wording {
    let mut executor = rate.executor.clone();
    if let Some(effort) = rate.effort {
        executor.push_str(&format!(" at {effort} effort"));
    }

    let mut detail = format!(
        "It consulted in {} of {}, so this much work had no advice.",
        figures::grouped(rate.turns.consulted),
        figures::count(rate.turns.offered, "turn"),
    );
    if let Some(higher) = higher
        && let Some(effort) = higher.effort
        && let Some(share) = higher.turns.share()
    {
        let share = percent(share);
        detail.push_str(&format!(" At {effort} effort its rate was {share}."));
    }

    let remedy = if rate.effort == Some(Effort::Max) {
        "when to consult"
    } else {
        "when to consult, or raise its effort"
    };
    Wording {
        title: format!("Tell {executor} {remedy}"),
        detail,
    }
}
