//! The requests that ask about one file, and how each is answered.

use faultweave_analysis::File;
use faultweave_syntax::TextSize;
use lsp_types::Range;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::rpc::{Answer, Error, parse};
use crate::view::View;

/// The parameters of a request.
pub struct Question(pub Value);

impl Question {
    /// The parameter that a JSON pointer leads to.
    fn get<T: DeserializeOwned>(&self, pointer: &str) -> Result<T, Error> {
        parse(self.0.pointer(pointer).unwrap_or(&Value::Null))
            .map_err(|why| Error::new(Error::INVALID_PARAMS, format!("{pointer}: {}", why.message)))
    }

    fn offset(&self, view: &View, file: File) -> Result<TextSize, Error> {
        Ok(view.lines(file).offset(self.get("/position")?))
    }

    fn range(&self) -> Result<Range, Error> {
        self.get("/range")
    }
}

pub type Handler = fn(&View, File, &Question) -> Answer;

/// What answers the request `method`.
pub fn handler(method: &str) -> Option<Handler> {
    Some(match method {
        "textDocument/completion" => |view, file, it| {
            let trigger: Option<String> = it.get("/context/triggerCharacter")?;
            Ok(json!(view.completion(file, it.offset(view, file)?, trigger.as_deref())))
        },
        "textDocument/hover" => |view, file, it| Ok(json!(view.hover(file, it.offset(view, file)?))),
        "textDocument/signatureHelp" => {
            |view, file, it| Ok(json!(view.signature_help(file, it.offset(view, file)?)))
        }
        "textDocument/definition" => {
            |view, file, it| Ok(json!(view.definition(file, it.offset(view, file)?)))
        }
        "textDocument/references" => |view, file, it| {
            Ok(json!(view.references(file, it.offset(view, file)?, it.get("/context/includeDeclaration")?)))
        },
        "textDocument/documentHighlight" => {
            |view, file, it| Ok(json!(view.highlights(file, it.offset(view, file)?)))
        }
        "textDocument/prepareRename" => {
            |view, file, it| Ok(json!(view.prepare_rename(file, it.offset(view, file)?)))
        }
        "textDocument/rename" => |view, file, it| {
            let edits = view.snapshot.rename(file, it.offset(view, file)?, &it.get::<String>("/newName")?);
            Ok(json!(view.edit(edits.map_err(Error::failed)?)))
        },
        "textDocument/documentSymbol" => |view, file, _| Ok(json!(view.document_symbols(file))),
        "textDocument/semanticTokens/full" => |view, file, _| Ok(json!(view.semantic_tokens(file, None))),
        "textDocument/semanticTokens/range" => {
            |view, file, it| Ok(json!(view.semantic_tokens(file, Some(it.range()?))))
        }
        "textDocument/foldingRange" => |view, file, _| Ok(json!(view.folding_ranges(file))),
        "textDocument/inlayHint" => |view, file, it| Ok(json!(view.inlay_hints(file, it.range()?))),
        "textDocument/formatting" => |view, file, _| Ok(json!(view.formatting(file).map_err(Error::failed)?)),
        "textDocument/codeAction" => |view, file, it| Ok(json!(view.code_actions(file, it.range()?))),
        "textDocument/codeLens" => |view, file, _| Ok(json!(view.code_lenses(file))),
        "faultweave/entries" => |view, file, _| {
            Ok(json!(
                view.snapshot.entries(file).into_iter().map(|it| view.uri(it)).collect::<Option<Vec<_>>>()
            ))
        },
        _ => return None,
    })
}
