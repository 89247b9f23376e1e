//! What the executor and the advisor are told about consulting.

use crate::config::Guidance;
use crate::model::is_blank;

const BRIEF: &str = "A note for the advisor, who also reads this prompt: keep your answer under 100 words, \
and give it as numbered steps with no explanation around them.";

const CODING: &str = "You can consult a stronger model through the `advisor` tool. It takes no input, because it \
sees this whole conversation.

Look around first, so that it has something to go on, and then consult it before you do substantive work. \
Consult it again when you are stuck, before you change your approach, and before you write a plan with a planning \
tool. Consult it once more before you declare the task done, and save your work first: a consultation takes time, \
and what is saved survives an interruption.

Give its advice real weight. Still, what you have seen at first hand, such as a file's contents or a failing step, \
wins over it. When your evidence and the advice conflict, do not switch course silently: state the conflict, and ask \
the advisor once more.";

/// Said in the prompt to a model that does not accept `tool_choice`.
pub const CONSULT: &str = "Consult the advisor tool before you answer this.";

/// The guidance, in its sorted order, ahead of the user's own system prompt.
pub fn system_prompt(guidance: &[Guidance], own: Option<&str>) -> Option<String> {
    let mut paragraphs = Vec::new();
    for guidance in guidance {
        paragraphs.push(match guidance {
            Guidance::Brief => BRIEF,
            Guidance::Coding => CODING,
        });
    }
    paragraphs.extend(own);

    let prompt = paragraphs.join("\n\n");
    (!is_blank(&prompt)).then_some(prompt)
}
