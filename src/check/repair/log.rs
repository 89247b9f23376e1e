//! Repairing a Claude Code log, in rounds that each read the log once.

use super::Draft;
use super::editor::Editor;
use crate::catalog::Catalog;
use crate::check::log;
use crate::transcript::ReadError;

/// The version with the least damage so far.
struct Best {
    damage: usize,
    text: String,
    /// How many changes led to it.
    changes: usize,
}

/// One fix can uncover another, such as a result whose call was removed.
pub fn repair(catalog: &Catalog, mut draft: Draft) -> Result<Draft, ReadError> {
    const MAX_ROUNDS: usize = 8;

    let mut best = Best {
        damage: usize::MAX,
        text: String::new(),
        changes: 0,
    };
    for _ in 0..MAX_ROUNDS {
        let diagnoses = log::diagnose(catalog, &draft.transcript);
        let damage = diagnoses.iter().map(|one| one.damage.len()).sum();

        let mut editor = Editor::new(&draft.text, &draft.transcript);
        for diagnosis in &diagnoses {
            editor.fix_thread(diagnosis);
        }
        let Some(edited) = editor.finish() else {
            if damage <= best.damage {
                return Ok(draft);
            }
            break;
        };

        if damage < best.damage {
            best = Best {
                damage,
                text: draft.text,
                changes: draft.changes.len(),
            };
        }
        draft.changes.extend(edited.changes);
        draft = Draft::of(edited.text, draft.changes)?;
    }

    // The later rounds led nowhere, and are undone.
    draft.changes.truncate(best.changes);
    Draft::of(best.text, draft.changes)
}
