//! The one fold from events to a conversation.

mod entries;
mod exchanges;
mod spill;
mod stream;
mod turns;

use super::{Change, Conversation, Event, Fact, TotalScope};
use crate::timestamp::Timestamp;

impl Conversation {
    /// Folds these events into the conversation.
    pub fn apply_all(&mut self, events: &[Event]) {
        let known = self.revised.len();
        for event in events {
            self.apply(event);
        }

        // An exchange is revised as it opens, is answered and ends, and nobody has seen these yet.
        let mut new = self.revised.split_off(known);
        new.dedup();
        self.revised.append(&mut new);
    }

    /// Folds one event into the conversation.
    pub fn apply(&mut self, event: &Event) {
        let at = event.at;

        match &event.change {
            Change::Fact(fact) => self.learn(fact),
            Change::SubAgent { thread, call } => self.mark_sub_agent(*thread, *call),
            Change::Excerpt(thread) => self.mark_excerpt(*thread),
            Change::Turn {
                turn,
                thread,
                parent,
                fork,
            } => {
                self.add_turn(*turn, *thread, *parent, *fork);
            }
            Change::SideRequest { turn, purpose } => self.set_aside(*turn, *purpose),
            Change::Select(turn) => self.select(*turn),
            Change::Entry {
                turn,
                role,
                request,
                block,
            } => {
                let turn = self.find_or_add_turn(*turn);
                let exchange = request.map(|key| self.hear_from(key, at));
                self.add_block(turn, *role, exchange, block.clone(), at);
            }
            Change::EditHistory { turn, edit } => self.edit_history(*turn, edit),
            Change::Output { turn, call, text } => self.add_output(*turn, call, text, at),
            Change::Request(request) => {
                self.add_exchange(request, at);
            }
            Change::RequestPart { part, record } => {
                self.request_parts.insert(*part, *record);
            }
            Change::Head {
                request,
                status,
                headers,
            } => {
                let id = self.hear_from(*request, at);
                let traffic = self.exchanges[id.index()].traffic_mut();
                traffic.status = Some(*status);
                traffic.headers = Some(headers.clone());
            }
            Change::Replayed(request) => self.mark_replayed(*request, at),
            Change::Wire {
                request,
                event,
                stored,
            } => {
                let id = self.hear_from(*request, at);
                self.exchanges[id.index()]
                    .traffic_mut()
                    .wire
                    .add(event, *stored, at);
                self.accumulate(id, event, at);
            }
            Change::Reply { request, reply } => {
                let id = self.hear_from(*request, at);
                if reply.completeness() >= self[id].completeness() {
                    self.set_reply(id, reply);
                }
            }
            Change::End { request, failure } => {
                let id = self.hear_from(*request, None);
                self.end(id, failure.clone(), at);
            }
            Change::RunningTotal(total) => {
                self.running_totals.push(total.as_ref().clone());
                self.other_revisions += 1;
            }
            Change::SessionResumed(time) => self.close_running_totals(*time),
            Change::Compaction(compaction) => {
                self.compactions.push(compaction.as_ref().clone());
                self.other_revisions += 1;
            }
            Change::AgentReport(report) => {
                self.agent_reports.push(report.as_ref().clone());
                self.other_revisions += 1;
            }
            Change::AgentLog(agent) => {
                self.agent_logs.push(*agent);
                self.other_revisions += 1;
            }
            Change::Healed { line } => self.heal(*line),
        }
    }

    fn learn(&mut self, fact: &Fact) {
        let facts = &mut self.facts;

        match fact {
            Fact::Title { text, chosen } => {
                if *chosen || !facts.title_was_chosen {
                    facts.title = Some(text.clone());
                    facts.title_was_chosen = *chosen;
                }
            }
            Fact::BeginsMidway => facts.begins_midway = true,
            Fact::Project(project) => {
                facts.project.get_or_insert_with(|| project.clone());
            }
            // A resumed log opens with copies that carry an earlier session's id.
            Fact::Session(session) => facts.session = Some(session.clone()),
            Fact::Draft(draft) => facts.draft.clone_from(draft),
            Fact::DraftFiles { keep, add } => {
                facts.draft_files.truncate(*keep);
                facts.draft_files.extend_from_slice(add);
            }
            Fact::Settings(settings) => facts.settings = Some(settings.clone()),
        }
    }

    fn close_running_totals(&mut self, resumed: Timestamp) {
        for total in self.running_totals.iter_mut().rev() {
            if total.until.is_some() || !matches!(total.scope, TotalScope::Session { .. }) {
                break;
            }
            total.until = Some(resumed.just_before());
        }
        self.other_revisions += 1;
    }
}
