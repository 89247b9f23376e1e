//! What a file says about money, apart from its responses.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::claim::{Slot, slot_of};
use super::{FileNumber, Posting, UnreadReason};
use crate::model::{
    AgentReport, Conversation, Damage, Digest, Exchange, Kind, LoggedCompaction, Notice,
    RunningTotal, Tool,
};

/// The running totals, agent reports and damage of one file.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Evidence {
    pub totals: Vec<FiledTotal>,
    pub reports: Vec<FiledReport>,
    pub compactions: Vec<FiledCompaction>,

    pub agent_logs: Vec<Digest>,
    /// How many tool calls a parent's log quotes of each sub-agent.
    pub quoted_calls: HashMap<Digest, u32>,
    pub unread: Vec<Posting>,
}

/// A running total, with its place in the books.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct FiledTotal {
    pub total: RunningTotal,
    #[serde(skip)]
    pub file: FileNumber,
    /// The postings of its own file since the total before it.
    pub slots: Vec<Slot>,
}

/// An agent report, with its place in the books.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct FiledReport {
    pub report: AgentReport,
    #[serde(skip)]
    pub file: FileNumber,
}

/// A compaction, with its place in the books.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct FiledCompaction {
    pub compaction: LoggedCompaction,
    #[serde(skip)]
    pub file: FileNumber,
}

impl Evidence {
    /// A posting's slot is taken to be its exchange's position.
    pub fn of(conversation: &Conversation, file: FileNumber) -> Self {
        let mut evidence = Self {
            agent_logs: conversation.agent_logs().to_vec(),
            quoted_calls: quoted_calls(conversation),

            ..Self::default()
        };

        for total in conversation.running_totals() {
            let exchanges = total
                .requests
                .iter()
                .filter_map(|&key| conversation.exchange_of(key));
            let slots = exchanges.map(slot_of).collect();
            evidence.totals.push(FiledTotal {
                total: total.clone(),
                file,
                slots,
            });
        }
        for report in conversation.agent_reports() {
            evidence.reports.push(FiledReport {
                report: report.clone(),
                file,
            });
        }
        for compaction in conversation.compactions() {
            evidence.compactions.push(FiledCompaction {
                compaction: compaction.clone(),
                file,
            });
        }
        for damage in conversation.damage() {
            evidence.add_damage(conversation, damage, file);
        }
        evidence
    }

    /// Damage has no time or model of its own, so it casts doubt on the responses on either side.
    pub fn add_damage(&mut self, conversation: &Conversation, damage: &Damage, file: FileNumber) {
        let notice = &conversation[damage.notice];
        let description = damage.description.to_string();
        let reason = match notice.kind() {
            Kind::Notice(Notice::DamagedLine | Notice::Torn) => {
                UnreadReason::DamagedLine(description)
            }
            _ => UnreadReason::Other(description),
        };

        let mut posting = Posting::unread(file, notice.line, reason);
        posting.thread = conversation[notice.turn].thread.index() as u32;

        let (before, after) = conversation
            .exchanges()
            .split_at(damage.exchanges_before as usize);
        let neighbours: Vec<&Exchange> = before.last().into_iter().chain(after.first()).collect();
        for neighbour in &neighbours {
            self.unread.push(Posting {
                at: neighbour.started(),
                model: neighbour.model().cloned(),
                ..posting.clone()
            });
        }
        if neighbours.is_empty() {
            self.unread.push(posting);
        }
    }

    /// Whether a client reports any usage apart from its responses.
    pub fn has_reports(&self) -> bool {
        !self.totals.is_empty() || !self.reports.is_empty() || !self.compactions.is_empty()
    }

    /// Gives it the number that its file has in these books.
    pub fn renumber(&mut self, file: FileNumber) {
        for filed in &mut self.totals {
            filed.file = file;
        }
        for filed in &mut self.reports {
            filed.file = file;
        }
        for filed in &mut self.compactions {
            filed.file = file;
        }
        for posting in &mut self.unread {
            posting.file = file;
        }
    }

    /// Takes in another file's evidence, whose postings start at `first_slot`.
    pub fn append(&mut self, other: Self, first_slot: Slot) {
        for mut filed in other.totals {
            for slot in &mut filed.slots {
                *slot += first_slot;
            }
            self.totals.push(filed);
        }
        for (agent, calls) in other.quoted_calls {
            let most = self.quoted_calls.entry(agent).or_default();
            *most = calls.max(*most);
        }

        self.compactions.extend(other.compactions);
        self.reports.extend(other.reports);
        self.agent_logs.extend(other.agent_logs);
        self.unread.extend(other.unread);
    }
}

fn quoted_calls(conversation: &Conversation) -> HashMap<Digest, u32> {
    let mut calls = HashMap::default();
    if conversation.agent_reports().is_empty() {
        return calls;
    }

    for exchange in conversation.exchanges() {
        let thread = conversation[exchange.turn].thread;
        if conversation[thread].is_excerpt
            && let Some(agent) = exchange.owner().agent
        {
            let kinds = exchange
                .blocks
                .iter()
                .map(|&block| conversation[block].kind());
            let count = kinds
                .filter(|kind| *kind == Kind::Call(Tool::Client))
                .count();
            *calls.entry(agent).or_default() += count as u32;
        }
    }
    calls
}
