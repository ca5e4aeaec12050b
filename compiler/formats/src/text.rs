//! A file's bytes as text, and its tokens with their lines.

use std::borrow::Cow;

use encoding_rs::Encoding;
use logos::{Logos, Span};

use crate::Error;
use crate::limits::{MAX_BYTES, MAX_ELEMENTS, Room};

/// The text of a file that is UTF-8 or, by its byte-order mark, UTF-16.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    decode_as(bytes, encoding_rs::UTF_8)
}

/// The text of an XML file, in the encoding that it declares.
pub fn decode_xml(bytes: &[u8]) -> Result<Cow<'_, str>, Error> {
    let declared = match quick_xml::Reader::from_reader(bytes).read_event() {
        Ok(quick_xml::events::Event::Decl(declaration)) => declaration.encoder(),
        _ => None,
    };
    // A declaration that can be read as single bytes is not in UTF-16, whatever it says.
    decode_as(bytes, declared.map_or(encoding_rs::UTF_8, Encoding::output_encoding))
}

fn decode_as<'a>(bytes: &'a [u8], encoding: &'static Encoding) -> Result<Cow<'a, str>, Error> {
    if bytes.len() > MAX_BYTES {
        return Err(Error(format!("it is larger than {} MiB", MAX_BYTES >> 20)));
    }
    let (text, _, is_malformed) = encoding.decode(bytes);
    // UTF-16 without a mark reads as UTF-8 that is full of zeros.
    match text.find(|it| it == '\0' || is_malformed && it == char::REPLACEMENT_CHARACTER) {
        Some(at) => Err(Error(format!(
            "line {} is not {}; save the file as UTF-8",
            1 + line_ends(&text[..at]),
            encoding.name()
        ))),
        None => Ok(text),
    }
}

/// How many lines end in `text`, in any of the three ways.
pub fn line_ends(text: &str) -> usize {
    text.matches(['\n', '\r']).count() - text.matches("\r\n").count()
}

/// A token with its place.
pub struct Placed<T> {
    pub token: T,
    pub span: Span,
    pub line: usize,
}

/// All tokens of `text`. `unreadable` says what is wrong, given the text from a place where none begins.
pub fn tokens<'a, T>(text: &'a str, unreadable: impl Fn(&str) -> String) -> Result<Vec<Placed<T>>, Error>
where
    T: Logos<'a, Source = str, Extras = ()>,
{
    let (mut room, mut line, mut counted) = (Room::of(MAX_ELEMENTS, "words and marks"), 1, 0);
    let place = |(token, span): (Result<T, _>, Span)| {
        line += line_ends(&text[counted..span.start]);
        counted = span.start;
        let token = room.take(1).and(token.map_err(|_| Error(unreadable(&text[span.start..]))));
        Ok(Placed { token: token.map_err(|cause| cause.at(format_args!("line {line}")))?, span, line })
    };
    T::lexer(text).spanned().map(place).collect()
}
