//! What the fields of a scanned block mean: its kind and its marks.

use memchr::memmem;

use super::Scanned;
use crate::json;
use crate::model::images::{self, Image, ResultContent};
use crate::model::{
    Digest, Harness, Kind, Marks, Notice, RoughSize, Skeleton, Tool, is_blank, tool_call,
};

impl Scanned<'_> {
    /// Also recognises the wrappers that agent programs put in user messages.
    pub fn user_skeleton(&self) -> Skeleton {
        self.skeleton().written_by(harness_of(self.text))
    }

    /// The block's kind, marks and call id. A block that nests too deeply is damage.
    pub fn skeleton(&self) -> Skeleton {
        let kind = self.block_kind();
        let is_flat = matches!(kind, Kind::Text | Kind::Thinking) || self.content.starts_with('"');
        if !is_flat && json::too_deep(self.json) {
            return Skeleton::bare(Kind::Notice(Notice::Damage));
        }

        let mut skeleton = Skeleton::bare(kind);
        skeleton.marks = match kind {
            Kind::Text => self.text_marks(),
            Kind::Thinking => self.thinking_marks(),
            Kind::Call(_) => self.call_marks(),
            Kind::Result(tool) => self.result_marks(tool),
            Kind::Media => self.media_marks(),
            _ => Marks::empty(),
        };
        skeleton.marks.set(Marks::BREAKPOINT, self.has_breakpoint);

        if kind == Kind::Result(Tool::Client)
            && self.content.starts_with('[')
            && may_hold_image(self.content)
        {
            let content = ResultContent::of(self.content);
            skeleton.marks |= image_marks(&content.images);
            skeleton.beside_images = RoughSize::of(content.other_bytes);
        }

        let id = match kind {
            Kind::Call(_) => self.id,
            Kind::Result(_) => self.tool_use_id,
            _ => return skeleton,
        };
        let id = json::string(id).unwrap_or_default();
        skeleton.call = Digest::of(&*id);
        skeleton.marks.set(Marks::BAD_ID, !self.is_valid_id(&id));
        skeleton
    }

    fn block_type(&self) -> &str {
        self.kind.trim_matches('"')
    }

    fn block_kind(&self) -> Kind {
        match self.block_type() {
            "text" => Kind::Text,
            "thinking" | "redacted_thinking" => Kind::Thinking,
            "tool_use" => Kind::Call(Tool::Client),
            "server_tool_use" if self.name == "\"advisor\"" => Kind::Call(Tool::Advisor),
            "server_tool_use" | "mcp_tool_use" => Kind::Call(Tool::Server),
            "tool_result" => Kind::Result(Tool::Client),
            "advisor_tool_result" => Kind::Result(Tool::Advisor),
            name if name.ends_with("_tool_result") => Kind::Result(Tool::Server),
            "image" | "document" => Kind::Media,
            "compaction" => Kind::Compaction,
            "fallback" => Kind::Fallback,
            _ => Kind::Other,
        }
    }

    /// A client call's id matches `[a-zA-Z0-9_-]+`, and a server call's `srvtoolu_[a-zA-Z0-9_]+`.
    fn is_valid_id(&self, id: &str) -> bool {
        let (rest, allows_dash) = match self.block_type() {
            "tool_use" | "tool_result" | "mcp_tool_use" | "mcp_tool_result" => (id, true),
            _ => (id.strip_prefix("srvtoolu_").unwrap_or_default(), false),
        };
        let is_allowed = |byte: u8| {
            byte.is_ascii_alphanumeric() || byte == b'_' || (allows_dash && byte == b'-')
        };
        !rest.is_empty() && rest.bytes().all(is_allowed)
    }

    fn text_marks(&self) -> Marks {
        let mut marks = blankness(self.text);
        marks.set(Marks::CITED, self.citations.contains('{'));
        marks
    }

    fn thinking_marks(&self) -> Marks {
        let is_signed = self.signature.starts_with('"') && self.signature != "\"\"";
        if is_signed || self.block_type() == "redacted_thinking" {
            Marks::empty()
        } else {
            Marks::UNSIGNED
        }
    }

    fn call_marks(&self) -> Marks {
        let delegates = matches!(self.name, "\"Task\"" | "\"Agent\"");

        let mut marks = Marks::empty();
        marks.set(Marks::BAD_INPUT, !self.input.starts_with('{'));
        marks.set(Marks::DELEGATES, delegates);
        marks.set(Marks::NOTABLE, tool_call::is_notable(self.name));
        marks
    }

    fn result_marks(&self, tool: Tool) -> Marks {
        let mut marks = server_result_marks(self.content);
        if self.is_error == "true" || self.status == "\"failed\"" {
            marks |= Marks::FAILED;
        }
        if tool != Tool::Client {
            return marks;
        }

        let has_both = is_present(self.status) && is_present(self.is_error);
        marks.set(Marks::BAD_STATUS, has_both);
        marks.set(Marks::RUNNING, self.status == "\"running\"");
        marks
    }

    fn media_marks(&self) -> Marks {
        if self.block_type() == "image" {
            image_marks(&[Image::from_source(self.source)])
        } else if may_hold_image(self.source) {
            image_marks(&images::images_in(self.json))
        } else {
            Marks::empty()
        }
    }
}

fn is_present(value: &str) -> bool {
    !matches!(value, "" | "null")
}

/// A search is far quicker than a parse, and most results hold no image.
fn may_hold_image(json: &str) -> bool {
    memmem::find(json.as_bytes(), b"\"image\"").is_some()
}

fn image_marks(images: &[Image]) -> Marks {
    let mut marks = Marks::empty();
    let mut count = 0;
    for image in images {
        if image.error.is_some() {
            marks |= Marks::BAD_IMAGE;
        }
        if !image.is_usable() {
            continue;
        }

        count += 1;
        if image.longest_side > images::MAX_SIDE_AMONG_MANY {
            marks |= Marks::WIDE_IMAGE;
        }
    }
    marks | Marks::of_image_count(count)
}

fn blankness(quoted: &str) -> Marks {
    if matches!(quoted, "" | "null" | "\"\"") {
        return Marks::EMPTY | Marks::BLANK;
    }

    // Nearly all text shows by its first byte that it need not be decoded.
    let starts_visibly = quoted
        .as_bytes()
        .get(1)
        .is_some_and(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(byte));
    if !starts_visibly && json::string(quoted).is_some_and(|text| is_blank(&text)) {
        return Marks::BLANK;
    }
    Marks::empty()
}

/// A server tool's `content` is an object whose type says how the call went.
fn server_result_marks(content: &str) -> Marks {
    let mut marks = Marks::empty();
    if !content.starts_with('{') {
        return marks;
    }

    let fields = json::fields(content);
    let outcome = json::find(&fields, "type").unwrap_or_default();
    let stop_reason = json::find(&fields, "stop_reason").unwrap_or_default();
    marks.set(Marks::FAILED, outcome.ends_with("_error\""));
    marks.set(Marks::ENCRYPTED, outcome == "\"advisor_redacted_result\"");
    marks.set(Marks::TRUNCATED, stop_reason == "\"max_tokens\"");
    marks
}

fn harness_of(quoted: &str) -> Option<Harness> {
    Harness::by_opening(quoted.strip_prefix('"')?.as_bytes())
}

impl Harness {
    /// What the first words of a user's text show it to be.
    pub fn by_opening(text: &[u8]) -> Option<Self> {
        const OPENINGS: [(&str, Harness); 12] = [
            ("<command-name>", Harness::Command),
            ("<command-message>", Harness::Command),
            ("<bash-input>", Harness::Command),
            ("<local-command-stdout>", Harness::Output),
            ("<local-command-stderr>", Harness::Output),
            ("<bash-stdout>", Harness::Output),
            ("<task-notification>", Harness::Output),
            ("[Request interrupted by user", Harness::Interrupt),
            ("<local-command-caveat>", Harness::Reminder),
            ("<system-reminder>", Harness::Reminder),
            ("<ide_opened_file>", Harness::Reminder),
            ("<ide_selection>", Harness::Reminder),
        ];

        for (opening, harness) in OPENINGS {
            if text.starts_with(opening.as_bytes()) {
                return Some(harness);
            }
        }
        None
    }
}
