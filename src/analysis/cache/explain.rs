//! Finding the reason for a miss: first what is certain, and then what is likely.

use super::difference::{Difference, first_difference, first_message_difference};
use super::iteration::{CacheIteration, Reader};
use super::{Break, Explanation, Reason};
use crate::catalog::{Catalog, Effort};
use crate::json;
use crate::model::{Bodies, Entry, EntryId, Kind, Notice, Tool};
use crate::transcript::Transcript;

/// A breakpoint searches this many positions for an earlier write, its own included.
const LOOKBACK_POSITIONS: usize = 20;
/// The top-level fields, other than the tools and the system prompt, that the cache depends on.
const CACHED_SETTINGS: [&str; 3] = ["speed", "thinking", "tool_choice"];
/// The same breakpoint can be reported this many tokens apart.
const BREAKPOINT_SLACK: u64 = 100;
/// A break that is further back than this is first looked for in the preamble, where most of those are.
const NEAR_STEPS: usize = 16;
/// How far back in its turn a Skill call is looked for.
const SKILL_REACH: usize = 200;

/// Two iterations, of which the second missed what the first had sent.
struct Inquiry<'a> {
    catalog: &'a Catalog,
    transcript: &'a Transcript,
    before: CacheIteration<'a>,
    now: CacheIteration<'a>,
    /// What came between the two prompts, latest first.
    between: Vec<EntryId>,
}

/// Finds why `now` did not read what `before` had sent, and where the prefix broke.
pub fn explain(
    catalog: &Catalog,
    transcript: &Transcript,
    before: CacheIteration,
    now: CacheIteration,
) -> Explanation {
    if let Some(reason) = absence_of_cache(catalog, before, now) {
        return Explanation {
            reason,
            trigger: None,
            broke_at: None,
        };
    }

    let inquiry = Inquiry {
        catalog,
        transcript,
        before,
        now,
        between: now.entries_since(before).collect(),
    };
    let reason = inquiry.certain_reason().or_else(|| inquiry.likely_reason());
    let trigger = match reason {
        Some(Reason::ToolsChanged(_) | Reason::SystemChanged(_)) => inquiry.action_of_client(),
        _ => None,
    };

    Explanation {
        reason: reason.unwrap_or(Reason::Unknown),
        trigger,
        broke_at: Some(place_of_break(now)),
    }
}

fn absence_of_cache(
    catalog: &Catalog,
    before: CacheIteration,
    now: CacheIteration,
) -> Option<Reason> {
    if before.cached() > 0 && now.cached() > 0 {
        return None;
    }

    let model = catalog.get(now.model());
    let least = model.and_then(|model| model.min_cacheable).unwrap_or(0);
    let reason = if before.tokens().prompt().min(now.tokens().prompt()) < least {
        Reason::TooShort { least }
    } else if now.reader() == Reader::Advisor {
        Reason::AdvisorCachingOff
    } else {
        Reason::CachingOff
    };
    Some(reason)
}

/// The latest request whose whole prompt fits in what was read is the last that survived.
fn place_of_break(now: CacheIteration) -> Break {
    let read = now.tokens().cache_read;
    if read == 0 {
        return Break::Start;
    }

    let mut later_size = u64::MAX;
    for (distance, iteration) in now.earlier().enumerate() {
        // What came before a compaction is no part of this prompt.
        if iteration.cached() / 2 > later_size {
            break;
        }
        later_size = iteration.cached();

        if iteration.cached() <= read + BREAKPOINT_SLACK {
            let line = iteration.exchange().line;
            return Break::Message { read, line };
        }
        if distance == NEAR_STEPS
            && now
                .first_in_thread()
                .is_some_and(|first| read <= first.cached())
        {
            break;
        }
    }
    Break::Preamble { read }
}

impl Inquiry<'_> {
    fn certain_reason(&self) -> Option<Reason> {
        self.change_of_model()
            .or_else(|| self.edit_of_history())
            .or_else(|| self.change_of_settings())
            .or_else(|| self.diagnosis())
            .or_else(|| self.change_of_effort())
            .or_else(|| self.change_of_messages())
            .or_else(|| self.expiry())
    }

    fn likely_reason(&self) -> Option<Reason> {
        self.action_of_client()
            .or_else(|| self.lookback())
            .or_else(|| self.stray_request())
            .or_else(|| self.rewritten_history())
            .or_else(|| self.skill_earlier_in_turn())
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.between
            .iter()
            .map(|&id| &self.transcript.conversation[id])
    }

    fn change_of_model(&self) -> Option<Reason> {
        let from = self.catalog.short(self.before.model());
        let to = self.catalog.short(self.now.model());
        (from != to).then(|| Reason::ModelChanged {
            from: from.into(),
            to: to.into(),
        })
    }

    fn edit_of_history(&self) -> Option<Reason> {
        for entry in self.entries() {
            match entry.kind() {
                Kind::Compaction | Kind::Notice(Notice::Compacted | Notice::CompactedOlder) => {
                    return Some(Reason::Compaction);
                }
                Kind::Notice(Notice::ClearedResults) => return Some(Reason::ResultsCleared),
                _ => {}
            }
        }

        let message = self.now.exchange().message(&self.transcript.store);
        let edits = json::field(
            json::field(&message, "context_management")?,
            "applied_edits",
        )?;
        (!json::items(edits).is_empty()).then_some(Reason::ResultsCleared)
    }

    /// In the order in which the cache sees them.
    fn change_of_settings(&self) -> Option<Reason> {
        let before = self.before.exchange();
        let now = self.now.exchange();
        let read = if self.transcript.preamble_id(before)? == self.transcript.preamble_id(now)? {
            Transcript::request_parameters
        } else {
            Transcript::request_settings
        };

        let old = read(self.transcript, before)?;
        let new = read(self.transcript, now)?;
        let difference_in = |name| first_difference(name, old.get(name), new.get(name));

        if let Some(difference) = difference_in("tools") {
            return Some(Reason::ToolsChanged(Some(difference)));
        }
        if let Some(difference) = difference_in("system") {
            return Some(Reason::SystemChanged(Some(difference)));
        }
        let difference = CACHED_SETTINGS.into_iter().find_map(difference_in)?;
        Some(Reason::SettingChanged(difference))
    }

    /// What the API itself says of the executor's prompt.
    fn diagnosis(&self) -> Option<Reason> {
        if self.now.reader() == Reader::Advisor {
            return None;
        }

        let message = self.now.exchange().message(&self.transcript.store);
        let verdict = json::field(json::field(&message, "diagnostics")?, "cache_miss_reason")?;
        match &*json::text_field(verdict, "type")? {
            "tools_changed" => Some(Reason::ToolsChanged(None)),
            "system_changed" => Some(Reason::SystemChanged(None)),
            "messages_changed" => self
                .change_of_messages()
                .or(Some(Reason::MessagesChanged(None))),
            // The model has the same name, and the API counts the speed as part of it.
            "model_changed" => Some(Reason::SettingChanged(Difference::somewhere_in("speed"))),
            _ => None,
        }
    }

    fn change_of_effort(&self) -> Option<Reason> {
        let from = self.effort_of(self.before)?;
        let to = self.effort_of(self.now)?;
        (from != to).then_some(Reason::EffortChanged { from, to })
    }

    /// A request that names no effort has its model's default. A log that names none says nothing.
    fn effort_of(&self, iteration: CacheIteration) -> Option<Effort> {
        let exchange = iteration.exchange();
        if exchange.effort().is_some() || exchange.sent().is_none() {
            return exchange.effort();
        }
        let model = self.catalog.get(exchange.model()?)?;
        Some(model.default_effort.unwrap_or(Effort::High))
    }

    fn change_of_messages(&self) -> Option<Reason> {
        let before = self.before.exchange();
        let now = self.now.exchange();

        let difference = match self.transcript.first_dropped_message(before, now) {
            Some(position) => Difference::somewhere_in(&format!("messages[{position}]")),
            None => first_message_difference(self.transcript, before, now)?,
        };
        Some(Reason::MessagesChanged(Some(difference)))
    }

    fn expiry(&self) -> Option<Reason> {
        let idle = self.now.idle_since(self.before)?;
        let lifetime = self.before.lifetime();
        (idle > lifetime.lifetime()).then_some(Reason::Expired { idle, lifetime })
    }

    /// Things that are known to make a client change its tools or its system prompt.
    fn action_of_client(&self) -> Option<Reason> {
        if let Some(update) = self.update_of_client() {
            return Some(update);
        }

        for entry in self.entries() {
            match name_of_call(entry, &self.transcript.store).as_deref() {
                Some("ToolSearch") => return Some(Reason::ToolSearch),
                Some("Skill") => return Some(Reason::SkillCall),
                _ => {}
            }
        }
        None
    }

    fn update_of_client(&self) -> Option<Reason> {
        let from = self.version_of_client(self.before)?;
        let to = self.version_of_client(self.now)?;
        (from != to).then_some(Reason::ClientUpdated { from, to })
    }

    fn version_of_client(&self, iteration: CacheIteration) -> Option<String> {
        let envelope = iteration.exchange().envelope.as_ref()?;
        let record = envelope.json(&self.transcript.store).ok()?;
        Some(json::text_field(&record, "version")?.into_owned())
    }

    /// A run of calls is one position, and so is a run of results.
    fn lookback(&self) -> Option<Reason> {
        let mut positions = 0;
        let mut previous = None;

        for kind in self.entries().map(Entry::kind) {
            if matches!(kind, Kind::Notice(_)) {
                continue;
            }
            let can_run = matches!(kind, Kind::Call(Tool::Client) | Kind::Result(Tool::Client));
            if !can_run || previous != Some(kind) {
                positions += 1;
            }
            previous = Some(kind);
        }
        (positions >= LOOKBACK_POSITIONS).then_some(Reason::Lookback { positions })
    }

    fn stray_request(&self) -> Option<Reason> {
        let is_executors = self.now.reader() == Reader::Executor;
        let read_next = self.now.next()?.tokens().cache_read;

        let reads_the_older = read_next == self.before.cached() && read_next < self.now.cached();
        (is_executors && reads_the_older).then_some(Reason::StrayRequest)
    }

    /// If not even the preamble was read, the history is not what changed.
    fn rewritten_history(&self) -> Option<Reason> {
        let has_new_prompt = self.entries().any(Entry::is_prompt);
        let read_some = self.now.tokens().cache_read > 0;

        // Requests that are on record have been compared, and their history is the same.
        let is_on_record = self.now.exchange().sent().is_some();
        (has_new_prompt && read_some && !is_on_record).then_some(Reason::HistoryRewritten)
    }

    /// What a skill allows can change the system prompt again later in its turn.
    fn skill_earlier_in_turn(&self) -> Option<Reason> {
        let conversation = &self.transcript.conversation;

        for id in conversation.entries_before(self.now.id).take(SKILL_REACH) {
            let entry = &conversation[id];
            if entry.turn != self.now.exchange().turn {
                break;
            }
            if name_of_call(entry, &self.transcript.store).as_deref() == Some("Skill") {
                return Some(Reason::SkillCall);
            }
        }
        None
    }
}

fn name_of_call(entry: &Entry, bodies: &dyn Bodies) -> Option<String> {
    if entry.kind() != Kind::Call(Tool::Client) {
        return None;
    }

    let call = entry.json(bodies).ok()?;
    Some(json::text_field(&call, "name")?.into_owned())
}
