//! Text that stays text in Markdown, as GitHub reads it.

/// More backticks than any run of them in `text`, and at `least` so many.
pub fn fence(text: &str, least: usize) -> String {
    "`".repeat(text.split(|it| it != '`').map(|run| run.len() + 1).fold(least, usize::max))
}

/// A code span, in which no character has a meaning. In a table, `|` must still be escaped.
pub fn code(text: &str) -> String {
    let (text, fence) = (text.replace(char::is_control, " "), fence(text, 1));
    let pad = if fence.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{fence}{pad}{text}{pad}{fence}")
}

/// Words within a line.
pub fn escape(text: &str) -> String {
    let each = |it: char| match it {
        '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '#' | '$' => format!("\\{it}"),
        // GitHub would notify whoever has that name.
        '@' => "@<!-- -->".into(),
        _ if it.is_control() => " ".into(),
        _ => it.into(),
    };
    text.chars().map(each).collect()
}
