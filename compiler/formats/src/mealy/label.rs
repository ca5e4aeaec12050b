//! The transitions that the label of an edge stands for.

use super::dot::Text;

/// An input and its output.
type Pair = (String, String);

/// The inputs of a label, each with its output, if it is clear which they are.
pub fn pairs(label: &Text) -> Option<Vec<Pair>> {
    if label.is_html {
        return html(&label.text);
    }
    let text =
        ["\\l", "\\r", "\r", "\n"].iter().fold(label.text.to_string(), |all, it| all.replace(it, "\\n"));
    let lines = Vec::from_iter(text.split("\\n").filter(|line| !line.trim().is_empty()));
    match lines.iter().filter(|line| line.contains('/')).count() {
        0 => None,
        // One transition may be spread over several lines, or several may have one each.
        1 => Some(vec![pair(cut(&lines.join(" "))?)?]),
        _ => lines.iter().map(|line| pair(cut(line)?)).collect(),
    }
}

/// The two sides of the only slash, or else of the first that has a space on each side.
fn cut(line: &str) -> Option<(&str, &str)> {
    match line.matches('/').count() {
        1 => line.split_once('/'),
        _ => line.split_once(" / ").or_else(|| Some((line.strip_suffix(" /")?, ""))),
    }
}

fn pair((input, output): (&str, &str)) -> Option<Pair> {
    Some((input.trim().to_owned(), output.trim().to_owned())).filter(|(input, _)| !input.is_empty())
}

/// Inputs on one line and their output on the next, or else `inputs/output` on each line or in each row.
fn html(label: &str) -> Option<Vec<Pair>> {
    let mut pieces = label.split('<');
    let mut lines = vec![pieces.next()?.to_owned()];
    let mut breaks = 0;
    for piece in pieces {
        let (tag, text) = piece.split_once('>')?;
        let (is_break, ends_row) = (tag.to_lowercase().starts_with("br"), tag.eq_ignore_ascii_case("/tr"));
        breaks += usize::from(is_break);
        lines.extend((is_break || ends_row).then(String::new));
        // The cells of a table stand apart.
        *lines.last_mut()? += if tag.eq_ignore_ascii_case("/td") { " " } else { "" };
        *lines.last_mut()? += text;
    }
    let filled = Vec::from_iter(lines.iter().filter(|line| !line.trim().is_empty()));
    let sides = match (&filled[..], breaks) {
        ([inputs], 1) if !inputs.contains('/') && **inputs == lines[0] => vec![(inputs.as_str(), "")],
        ([inputs, output], 1) if !inputs.contains('/') => vec![(inputs.as_str(), output.as_str())],
        _ => filled.iter().map(|line| cut(line)).collect::<Option<_>>()?,
    };
    let decode = |text: &str| quick_xml::escape::unescape(text).map_or_else(|_| text.into(), String::from);
    let each = sides.into_iter().flat_map(|(inputs, output)| inputs.split(" | ").map(move |it| (it, output)));
    let pairs = each.map(|(input, output)| pair((&decode(input), &decode(output))));
    pairs.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
}
