//! The reasons for cache misses in plain words, with what would avoid each.

use crate::analysis::cache::{Break, Cause, Difference, Explanation, Reason};
use crate::text::figures;

pub fn cause_name(cause: Cause) -> &'static str {
    match cause {
        Cause::CachingOff => "caching was off",
        Cause::AdvisorCachingOff => "the advisor's cache was off",
        Cause::TooShort => "too short to cache",
        Cause::Expired => "expired",
        Cause::ModelChanged => "another model",
        Cause::EffortChanged => "another effort",
        Cause::ToolsChanged => "the tools changed",
        Cause::SystemChanged => "the system prompt changed",
        Cause::MessagesChanged => "an earlier message changed",
        Cause::SettingChanged => "a setting changed",
        Cause::Compaction => "compaction",
        Cause::ResultsCleared => "old results were cleared",
        Cause::Lookback => "beyond the lookback",
        Cause::SkillCall => "a Skill call",
        Cause::ToolSearch => "a ToolSearch call",
        Cause::ClientUpdated => "a new client version",
        Cause::HistoryRewritten => "history rewritten at a prompt",
        Cause::StrayRequest => "one request strayed",
        Cause::Unknown => "unknown",
    }
}

/// What to do about misses of this cause, in a sentence or two.
pub fn remedy(cause: Cause) -> &'static str {
    match cause {
        Cause::CachingOff => "Set `cache_control` on each request, or in counsel, `--cache 5m`.",
        Cause::AdvisorCachingOff => {
            "Set `caching` on the advisor tool. It pays from about three calls."
        }
        Cause::TooShort => "Nothing is lost: so short a prompt cannot be cached.",
        Cause::Expired => {
            "Answer before the cache expires, let it last an hour, or compact before a long break."
        }
        Cause::ModelChanged => {
            "Switch models early or after a compaction, or give the work to a sub-agent."
        }
        Cause::EffortChanged => {
            "Choose the effort at the start, or change it with a system message."
        }
        Cause::ToolsChanged => {
            "Keep the tools, and their order, the same from the first request on."
        }
        Cause::SystemChanged => {
            "Move what varies out of the system prompt and into a later message."
        }
        Cause::MessagesChanged => {
            "Only add to the history, and send earlier messages back unchanged."
        }
        Cause::SettingChanged => "Keep that setting the same for the whole conversation.",
        Cause::Compaction => "This is the price of a smaller context, and it is paid once.",
        Cause::ResultsCleared => "Clear results seldom and in large steps.",
        Cause::Lookback => "Add a second breakpoint less than 20 blocks after the last one.",
        Cause::SkillCall => "Load skills early, while the context is small.",
        Cause::ToolSearch => "Load the tools that you will need at the start, or early.",
        Cause::ClientUpdated => {
            "Finish or compact a long conversation before you update the client."
        }
        Cause::HistoryRewritten => {
            "Clients drop thinking or reminders at a prompt. A newer client or model may keep them."
        }
        Cause::StrayRequest => {
            "It was probably a retry in another form, which only the client can avoid."
        }
        Cause::Unknown => "Record the requests with `counsel tap` to see what differs.",
    }
}

/// The reason, marked as likely where it is no more than that.
pub fn explanation(explanation: &Explanation) -> String {
    let mut text = reason(&explanation.reason);

    if Cause::from(&explanation.reason).is_only_likely() {
        text.insert_str(0, "likely: ");
    }
    if let Some(trigger) = &explanation.trigger {
        text.push_str(&format!(", likely because {}", reason(trigger)));
    }
    text
}

fn reason(reason: &Reason) -> String {
    match reason {
        Reason::TooShort { least } => format!("too short: this model caches from {least} tokens"),
        Reason::Expired { idle, lifetime } => {
            let idle = match idle.as_secs() {
                0..600 => figures::duration(*idle),
                seconds @ 600..7200 => format!("{} min", seconds / 60),
                seconds => format!("{} h", seconds / 3600),
            };
            format!("expired: {idle} idle on a {lifetime} cache")
        }
        Reason::ModelChanged { from, to } => format!("the model changed from {from} to {to}"),
        Reason::EffortChanged { from, to } => format!("the effort changed from {from} to {to}"),
        Reason::ToolsChanged(Some(Difference { path, .. }))
        | Reason::SystemChanged(Some(Difference { path, .. }))
        | Reason::MessagesChanged(Some(Difference { path, .. }))
        | Reason::SettingChanged(Difference { path, .. }) => format!("`{path}` changed"),
        Reason::ToolsChanged(None)
        | Reason::SystemChanged(None)
        | Reason::MessagesChanged(None) => {
            format!("the API says that {}", cause_name(reason.into()))
        }
        Reason::Compaction => "the history was compacted".into(),
        Reason::ResultsCleared => "old tool results were cleared".into(),
        Reason::Lookback { positions } => {
            format!("the breakpoint moved {positions} blocks on, beyond the lookback of 20")
        }
        Reason::SkillCall => "a Skill call came before".into(),
        Reason::ToolSearch => "a ToolSearch call loaded tools".into(),
        Reason::ClientUpdated { from, to } => format!("the client went from {from} to {to}"),
        Reason::HistoryRewritten => "the history was rewritten for a new prompt".into(),
        Reason::StrayRequest => {
            "this request alone differed, since the next read the older cache".into()
        }
        Reason::Unknown => "unknown: the transcript shows no cause".into(),
        Reason::CachingOff | Reason::AdvisorCachingOff => cause_name(reason.into()).into(),
    }
}

pub fn place_of_break(place: Break) -> String {
    match place {
        Break::Start => "Nothing was read from the cache.".into(),
        Break::Preamble { read } => {
            format!(
                "Only {} tokens were read, which end in the preamble or the first message.",
                figures::tokens(read)
            )
        }
        Break::Message { read, line: 0 } => {
            format!(
                "{} tokens were read, which end among the earlier messages.",
                figures::tokens(read)
            )
        }
        Break::Message { read, line } => {
            format!(
                "{} tokens were read, up to the response on line {line}.",
                figures::tokens(read)
            )
        }
    }
}
