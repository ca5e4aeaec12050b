//! The answer to each request, from a view.

use std::path::PathBuf;

use faultweave_analysis::{File, Symbol, Usage};
use faultweave_ide::folding::Fold;
use faultweave_ide::inlay_hints::Tells;
use faultweave_ide::{FileRange, outline};
use faultweave_syntax::format::Refusal;
use faultweave_syntax::{TextRange, TextSize};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::*;

use crate::view::View;
use crate::{convert, errors};

impl View {
    fn whole(&self, file: File) -> FileRange {
        FileRange { file, range: TextRange::up_to(TextSize::of(&**self.snapshot.text(file))) }
    }

    pub fn completion(
        &self,
        file: File,
        offset: TextSize,
        trigger: Option<String>,
    ) -> Option<CompletionResponse> {
        let found = match trigger {
            Some(typed) => self.snapshot.completions_on_typing(file, offset, &typed)?,
            None => self.snapshot.completions(file, offset)?,
        };
        let range = self.lines(file).range(found.range);
        let item = |(rank, it)| convert::completion(it, rank, range, &self.agreement);
        Some(CompletionResponse::Array(found.items.into_iter().enumerate().map(item).collect()))
    }

    pub fn hover(&self, file: File, offset: TextSize) -> Option<Hover> {
        let hover = self.snapshot.hover(file, offset)?;
        let contents =
            HoverContents::Markup(self.agreement.hover_markup.explanation(hover.code, hover.paragraphs));
        Some(Hover { contents, range: Some(self.lines(file).range(hover.range)) })
    }

    pub fn signature_help(&self, file: File, offset: TextSize) -> Option<SignatureHelp> {
        let it = self.snapshot.signature(file, offset)?;
        let parameter = |label: &String| ParameterInformation {
            label: ParameterLabel::Simple(label.clone()),
            documentation: None,
        };
        let signature = SignatureInformation {
            label: format!("{}({})", it.name, it.params.join(", ")),
            documentation: it.docs.map(|it| self.agreement.signature_markup.documentation(&it)),
            parameters: Some(it.params.iter().map(parameter).collect()),
            active_parameter: None,
        };
        Some(SignatureHelp {
            signatures: vec![signature],
            active_signature: Some(0),
            active_parameter: Some(it.active as u32),
        })
    }

    pub fn definition(&self, file: File, offset: TextSize) -> Option<GotoDefinitionResponse> {
        let places = self.snapshot.definitions(file, offset).into_iter();
        Some(GotoDefinitionResponse::Array(places.filter_map(|it| self.location(it)).collect()))
    }

    pub fn references(&self, file: File, offset: TextSize, with_declaration: bool) -> Option<Vec<Location>> {
        let places = self.snapshot.references(file, offset).into_iter();
        let places = places.filter(|&(_, usage)| with_declaration || usage != Usage::Declare);
        Some(places.filter_map(|(place, _)| self.location(place)).collect())
    }

    pub fn highlights(&self, file: File, offset: TextSize) -> Option<Vec<DocumentHighlight>> {
        let highlight = |(place, usage)| {
            let writes = matches!(usage, Usage::Declare | Usage::Write | Usage::Send);
            let kind = if writes { DocumentHighlightKind::WRITE } else { DocumentHighlightKind::READ };
            DocumentHighlight { range: self.range(place), kind: Some(kind) }
        };
        Some(self.snapshot.highlights(file, offset).into_iter().map(highlight).collect())
    }

    pub fn prepare_rename(&self, file: File, offset: TextSize) -> Option<PrepareRenameResponse> {
        Some(PrepareRenameResponse::Range(self.lines(file).range(self.snapshot.renamable(file, offset)?)))
    }

    pub fn rename(&self, file: File, offset: TextSize, name: &str) -> Result<WorkspaceEdit> {
        Ok(self.edit(self.snapshot.rename(file, offset, name).map_err(errors::failed)?))
    }

    pub fn move_files(&self, moves: &[(PathBuf, PathBuf)]) -> Option<WorkspaceEdit> {
        let edits = self.snapshot.move_files(moves);
        (!edits.is_empty()).then(|| self.edit(edits))
    }

    pub fn entries(&self, file: File) -> Option<Vec<Url>> {
        self.snapshot.entries(file).into_iter().map(|it| self.uri(it)).collect()
    }

    pub fn document_symbols(&self, file: File) -> Option<DocumentSymbolResponse> {
        let outline = self.snapshot.outline(file).into_iter();
        if self.agreement.nested_symbols {
            return Some(Vec::from_iter(outline.map(|it| self.document_symbol(file, it))).into());
        }
        let (mut flat, mut unseen) = (Vec::new(), Vec::from_iter(outline.rev()));
        while let Some(outline::Entry { symbol, range, children, .. }) = unseen.pop() {
            flat.extend(self.flat_symbol(symbol, FileRange { file, range }, self.agreement.any_outline_kind));
            unseen.extend(children.into_iter().rev());
        }
        Some(flat.into())
    }

    #[allow(deprecated, reason = "the type has no other constructor")]
    fn document_symbol(&self, file: File, entry: outline::Entry) -> DocumentSymbol {
        DocumentSymbol {
            name: entry.symbol.name.to_string(),
            detail: entry.detail,
            kind: convert::symbol_kind(entry.symbol.kind, self.agreement.any_outline_kind),
            tags: None,
            deprecated: None,
            range: self.lines(file).range(entry.range),
            selection_range: self.lines(file).range(entry.name_range),
            children: Some(entry.children.into_iter().map(|it| self.document_symbol(file, it)).collect()),
        }
    }

    #[allow(deprecated, reason = "the type has no other constructor")]
    fn flat_symbol(&self, symbol: Symbol, place: FileRange, any_kind: bool) -> Option<SymbolInformation> {
        Some(SymbolInformation {
            name: symbol.name.to_string(),
            kind: convert::symbol_kind(symbol.kind, any_kind),
            tags: None,
            deprecated: None,
            location: self.location(place)?,
            container_name: symbol.owner.or(symbol.component).map(|it| it.to_string()),
        })
    }

    pub fn workspace_symbols(&self, query: &str) -> Option<Vec<SymbolInformation>> {
        let (found, any_kind) = (self.snapshot.symbols(query).into_iter(), self.agreement.any_symbol_kind);
        Some(found.filter_map(|(symbol, place)| self.flat_symbol(symbol, place, any_kind)).collect())
    }

    pub fn semantic_tokens(&self, file: File, range: Option<Range>) -> SemanticTokens {
        let place = range.map_or_else(|| self.whole(file), |it| self.place(file, it));
        let (lines, mut last) = (self.lines(file), Position::default());
        let token = |(range, class)| {
            let (Range { start, end }, (token_type, token_modifiers_bitset)) =
                (lines.range(range), convert::token(class));
            let before = std::mem::replace(&mut last, start);
            SemanticToken {
                delta_line: start.line - before.line,
                delta_start: start.character - if start.line == before.line { before.character } else { 0 },
                length: end.character - start.character,
                token_type,
                token_modifiers_bitset,
            }
        };
        SemanticTokens {
            result_id: None,
            data: self.snapshot.highlighting(place).into_iter().map(token).collect(),
        }
    }

    pub fn folding_ranges(&self, file: File) -> Option<Vec<FoldingRange>> {
        let fold = |(range, fold)| {
            let Range { start, end } = self.lines(file).range(range);
            // The line of a closing bracket stays in sight.
            let (end_line, kind) = match fold {
                Fold::Brackets => (end.line.saturating_sub(1), None),
                Fold::Comments => (end.line, Some(FoldingRangeKind::Comment)),
                Fold::Imports => (end.line, Some(FoldingRangeKind::Imports)),
            };
            (start.line < end_line).then(|| FoldingRange {
                start_line: start.line,
                end_line,
                kind,
                ..Default::default()
            })
        };
        Some(self.snapshot.folds(file).into_iter().filter_map(fold).collect())
    }

    pub fn inlay_hints(&self, file: File, range: Range) -> Option<Vec<InlayHint>> {
        let hints = self.snapshot.inlay_hints(self.place(file, range)).into_iter().map(|it| InlayHint {
            position: self.lines(file).position(it.offset),
            label: InlayHintLabel::String(it.label),
            kind: Some(if it.tells == Tells::Parameter {
                InlayHintKind::PARAMETER
            } else {
                InlayHintKind::TYPE
            }),
            padding_left: Some(it.tells == Tells::Value),
            padding_right: Some(it.tells == Tells::Parameter),
            text_edits: None,
            tooltip: None,
            data: None,
        });
        Some(hints.collect())
    }

    /// A file with syntax errors is left alone without a message, since editors format on every save.
    pub fn formatting(&self, file: File) -> Result<Vec<TextEdit>> {
        match self.snapshot.formatted(file) {
            Ok(text) if *text != **self.snapshot.text(file) => {
                Ok(vec![TextEdit::new(self.range(self.whole(file)), text)])
            }
            Ok(_) | Err(Refusal::SyntaxErrors) => Ok(Vec::new()),
            Err(refusal) => Err(errors::failed(format!("the file was not formatted: {refusal}"))),
        }
    }

    /// The fixes on the lines of a range, and the reports of their lenses, for editors that show no lenses.
    pub fn code_actions(
        &self,
        file: File,
        range: Range,
        only: Option<Vec<CodeActionKind>>,
    ) -> Option<CodeActionResponse> {
        // A kind includes those below it. All these actions are quick fixes, and only the empty kind is above that.
        let includes_fixes =
            |it: &CodeActionKind| [CodeActionKind::EMPTY, CodeActionKind::QUICKFIX].contains(it);
        if only.is_some_and(|kinds| !kinds.is_empty() && !kinds.iter().any(includes_fixes)) {
            return Some(Vec::new());
        }
        let lines = Range::new(Position::new(range.start.line, 0), Position::new(range.end.line, u32::MAX));
        let (cursor, place) = (self.place(file, range), self.place(file, lines));
        let mut diagnostics = self.snapshot.diagnostics_at(place);
        diagnostics.sort_by_key(|it| it.place.range.intersect(cursor.range).is_none());
        let mut actions = Vec::new();
        for diagnostic in diagnostics {
            actions.extend(diagnostic.fixes.iter().enumerate().map(|(rank, fix)| CodeAction {
                title: fix.title.clone(),
                kind: Some(CodeActionKind::QUICKFIX),
                diagnostics: Some(vec![self.diagnostic(&diagnostic)]),
                edit: Some(self.edit(fix.edits.clone())),
                is_preferred: Some(rank == 0),
                ..CodeAction::default()
            }));
        }
        for lens in self
            .snapshot
            .lenses(file)
            .into_iter()
            .filter(|it| it.place.range.intersect(place.range).is_some())
        {
            let Some(title) = lens.report.as_ref().map(|it| format!("Show the report on {}", it.name)) else {
                continue;
            };
            let (kind, command) = (Some(CodeActionKind::QUICKFIX), Some(convert::command(lens)));
            actions.push(CodeAction { title, kind, command, ..CodeAction::default() });
        }
        Some(actions.into_iter().map(CodeActionOrCommand::CodeAction).collect())
    }

    pub fn code_lenses(&self, file: File) -> Option<Vec<CodeLens>> {
        let lenses = self.agreement.settings.search.then(|| self.snapshot.lenses(file))?.into_iter();
        Some(
            lenses
                .map(|it| CodeLens {
                    range: self.range(it.place),
                    command: Some(convert::command(it)),
                    data: None,
                })
                .collect(),
        )
    }
}
