//! Paths as a reader wants them: relative to the project, and cut from the left.

use super::{Line, ThemeColor, width_of};

/// Logs come from every system.
const SEPARATORS: [char; 2] = ['/', '\\'];

/// `text` with each path inside `project` made relative to it.
pub fn relative_to(project: Option<&str>, text: &str) -> String {
    let project = project.unwrap_or_default().trim_end_matches(SEPARATORS);
    if project.is_empty() {
        return text.into();
    }

    let mut relative = String::new();
    let mut done = 0;
    for (start, _) in text.match_indices(project) {
        let end = start + project.len();
        let starts_a_path = !text[..start].ends_with(is_in_a_path);
        let within = text[end..].strip_prefix(SEPARATORS);
        let goes_on = within.is_some_and(|rest| rest.starts_with(is_in_a_name));

        if start >= done && starts_a_path && goes_on {
            relative.push_str(&text[done..start]);
            done = end + 1;
        }
    }
    relative + &text[done..]
}

fn is_in_a_name(c: char) -> bool {
    !c.is_whitespace() && !SEPARATORS.contains(&c) && !"\"'`;&|)".contains(c)
}

fn is_in_a_path(c: char) -> bool {
    c.is_alphanumeric() || SEPARATORS.contains(&c) || "._-~}".contains(c)
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(SEPARATORS).next().unwrap_or(path)
}

/// As many of a path's last folders as fit, and its file name in any case.
pub fn end_of_path(path: &str, width: usize) -> String {
    let mut shortened = path.to_owned();
    for (separator, _) in path.match_indices(SEPARATORS) {
        if width_of(&shortened) <= width {
            break;
        }
        shortened = format!("…{}", &path[separator..]);
    }
    shortened
}

/// A path in `width`, with its folders in the background.
pub fn line(path: &str, width: usize) -> Line {
    let path = end_of_path(path, width);
    let name = file_name(&path);
    let folders = &path[..path.len() - name.len()];
    Line::new(folders, ThemeColor::Muted)
        .and(name, ThemeColor::Text)
        .clipped(width)
}
