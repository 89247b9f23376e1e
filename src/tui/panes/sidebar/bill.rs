//! The conversation's bill, split between the executor and the advisor.

use super::source::SidebarSource;
use crate::cost::{Amount, Tally};
use crate::model::Thread;
use crate::present::{cost_bar, muted, plain, strong, title};
use crate::session::Session;
use crate::text::{Line, ThemeColor, figures};

/// The conversation's cost, by executor and advisor, with what makes it uncertain.
pub fn lines(source: &SidebarSource, width: usize) -> Vec<Line> {
    let session = source.session();
    let tally = session.ledger.total();

    let mut lines = vec![title("Conversation").ruled(&strong(tally.headline()), width)];
    let has_advisor = tally.advisor_calls > 0 || !tally.advisor().usd.is_zero();
    if has_advisor || source.chat.is_some() {
        lines.extend(split(tally, width));
    }

    lines.extend(threads(
        session,
        "sub-agent",
        |thread| thread.is_sub_agent,
        width,
    ));
    lines.extend(threads(
        session,
        "side request",
        Thread::is_side_request,
        width,
    ));
    lines.extend(remainder(session, width));
    lines.extend(inherited(session, width));
    lines.extend(caveats(tally));
    if session.ledger.has_unread() {
        lines.push(muted("≥ something could not be read"));
    } else if !has_advisor && source.chat.is_none() {
        lines.push(muted("no advisor calls"));
    }
    lines
}

fn split(tally: &Tally, width: usize) -> [Line; 3] {
    let executor = with_share(
        Line::new("● executor", ThemeColor::Executor),
        tally.executor(),
        tally,
    );

    let mut advisor = with_share(
        Line::new("◆ advisor", ThemeColor::Advisor),
        tally.advisor(),
        tally,
    );
    if tally.advisor_calls > 0 {
        let calls = figures::count(tally.advisor_calls, "call");
        advisor.push(&calls, ThemeColor::Muted);
    }

    [
        cost_bar(tally.total(), tally.advisor(), tally.total()).on_track(width),
        executor.spread(&dollars(tally.executor(), tally), width),
        advisor.spread(&dollars(tally.advisor(), tally), width),
    ]
}

fn with_share(label: Line, part: Amount, tally: &Tally) -> Line {
    let whole = tally.total();
    let share = if whole.usd.is_zero() {
        String::new()
    } else {
        figures::percent(part.share_of(whole))
    };
    label.padded(10).then(&muted(format!("{share:>5} ")))
}

fn dollars(part: Amount, tally: &Tally) -> Line {
    if part.is_unknown() && tally.unpriced > 0 {
        plain("unpriced")
    } else {
        plain(part.to_string())
    }
}

/// What the threads of one kind cost together, if there are any.
fn threads(
    session: &Session,
    noun: &str,
    is_of_kind: fn(&Thread) -> bool,
    width: usize,
) -> Option<Line> {
    let conversation = session.conversation();
    let listed = conversation
        .listed_threads()
        .filter(|&id| is_of_kind(&conversation[id]));
    let count = listed.count();
    if count == 0 {
        return None;
    }

    let all = conversation
        .thread_ids()
        .filter(|&id| is_of_kind(&conversation[id]));
    let total = all.map(|id| session.ledger.thread(id).total()).sum();
    Some(of_which(&figures::count(count, noun), total, width))
}

fn remainder(session: &Session, width: usize) -> Option<Line> {
    let remainder = session.ledger.remainder();
    (!remainder.usd.is_zero()).then(|| of_which("only in totals", remainder, width))
}

/// What was spent before the conversation was continued here.
fn inherited(session: &Session, width: usize) -> Option<Line> {
    let ledger = &session.ledger;
    let usd = ledger.total().total().usd - ledger.own().total().usd;
    if usd.is_zero() {
        return None;
    }
    Some(of_which("inherited", Amount::exact(usd), width))
}

fn of_which(part: &str, amount: Amount, width: usize) -> Line {
    muted(format!("of which {part}")).spread(&muted(amount.to_string()), width)
}

/// Why the total is only a lower bound.
fn caveats(tally: &Tally) -> Vec<Line> {
    let mut lines = Vec::new();
    if tally.incomplete > 0 {
        let count = figures::grouped(tally.incomplete.unsigned_abs().into());
        lines.push(muted(format!("≥ {count} without final usage")));
    }
    if tally.unpriced > 0 && !tally.total().is_unknown() {
        lines.push(muted("≥ a model has no price"));
    }
    lines
}
