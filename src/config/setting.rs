//! The names of the settings, and of their values. One name serves as a flag, in the config and after a slash.

use strum::{Display, EnumString, IntoStaticStr, VariantArray};

use crate::catalog::Family;

/// Names one field of [`Settings`](super::Settings).
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, IntoStaticStr, VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub enum Setting {
    Model,
    Advisor,
    AdvisorCache,
    Cache,
    Effort,
    Thinking,
    AdvisorMaxUses,
    AdvisorMaxTokens,
    MaxAdvisorCalls,
    Budget,
    MaxTokens,
    MaxSteps,
    System,
    Guidance,
    Tool,
    Theme,
    Clipboard,
    Mouse,
    Notify,
}

impl Setting {
    /// What its value looks like.
    pub fn value_name(self) -> &'static str {
        match self {
            Self::Model => "MODEL",
            Self::Advisor => "MODEL|off",
            Self::AdvisorCache | Self::Cache => "off|5m|1h",
            Self::Effort => "LEVEL",
            Self::Thinking => "summarized|omitted|off",
            Self::AdvisorMaxUses | Self::AdvisorMaxTokens | Self::MaxAdvisorCalls => "N|off",
            Self::Budget => "DOLLARS|off",
            Self::MaxTokens => "N|default",
            Self::MaxSteps => "N",
            Self::System => "TEXT|@FILE|off",
            Self::Guidance => "coding,brief|off",
            Self::Tool | Self::Theme => "NAME",
            Self::Clipboard => "auto|system|osc52",
            Self::Mouse => "on|off",
            Self::Notify => "auto|osc9|osc777|bell|off",
        }
    }

    /// What it does, in one line.
    pub fn description(self) -> &'static str {
        match self {
            Self::Model => "The executor: an id, or opus, sonnet, haiku or fable for the newest",
            Self::Advisor => "The model that the executor may consult",
            Self::AdvisorCache => "Cache the advisor's prompt between its calls",
            Self::Cache => "Cache the executor's prompt between requests",
            Self::Effort => "How hard the executor works: low, medium, high, xhigh, max or default",
            Self::Thinking => "Show the executor's thinking, hide it, or turn it off",
            Self::AdvisorMaxUses => "The most advisor calls in one turn",
            Self::AdvisorMaxTokens => "The most tokens of one piece of advice, from 1024",
            Self::MaxAdvisorCalls => "The most advisor calls in the conversation",
            Self::Budget => "Stop before the next request once this much is spent",
            Self::MaxTokens => "The most tokens of one executor answer",
            Self::MaxSteps => "The most rounds of tool calls in one turn",
            Self::System => "The system prompt",
            Self::Guidance => "Tell the executor when to consult, and the advisor to be brief",
            Self::Tool => {
                "Offer a tool: web-search, web-fetch, code, bash, or a tool or MCP server from the config"
            }
            Self::Theme => "The colours: auto, dark, light, high-contrast, ansi, or your own",
            Self::Clipboard => "How copied text reaches the clipboard",
            Self::Mouse => "Use the mouse here, or leave it to the terminal's own selection",
            Self::Notify => {
                "How an unfocused terminal is told that a turn has ended or a question waits"
            }
        }
    }

    /// Whether it belongs to the conversation, and so is kept in its journal, rather than to the screen.
    pub fn shapes_requests(self) -> bool {
        !matches!(
            self,
            Self::Theme | Self::Clipboard | Self::Mouse | Self::Notify
        )
    }

    /// Whether several values can be on at once.
    pub fn is_list(self) -> bool {
        matches!(self, Self::Tool | Self::Guidance)
    }
}

/// A value that was given for a setting, as it was typed.
#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub setting: Setting,
    pub value: String,
}

/// Which model the executor may consult.
#[derive(Clone, Debug, PartialEq)]
pub enum Advisor {
    /// Not chosen: whichever suits the executor.
    Auto,
    Off,
    Model(String),
    /// The newest of the family that suits the executor.
    Family(Family),
}

/// A paragraph about consulting that goes ahead of the system prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Guidance {
    Brief,
    Coding,
}

/// A tool that needs no entry in the config.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum BuiltInTool {
    WebSearch,
    WebFetch,
    Code,
    Bash,
}

impl BuiltInTool {
    pub fn runs_on_the_server(self) -> bool {
        match self {
            Self::WebSearch | Self::WebFetch | Self::Code => true,
            Self::Bash => false,
        }
    }
}

/// How copied text reaches the clipboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Clipboard {
    Auto,
    System,
    Osc52,
}

/// How a terminal that is out of focus is told that counsel wants attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Notify {
    /// OSC 9, and the bell for a terminal that ignores that.
    Auto,
    Osc9,
    Osc777,
    Bell,
    Off,
}
