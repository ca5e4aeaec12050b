//! A spec through the parser, the formatter and the analysis.

#![no_main]

use faultweave_analysis::analyse_text;
use faultweave_syntax::format::format;
use faultweave_syntax::{Parse, SyntaxKind, parse};

/// The tokens and comments, less white space and the separators that are optional.
fn words(file: &Parse) -> Vec<String> {
    let tokens = file.syntax().descendants_with_tokens().filter_map(|it| it.into_token());
    let kept = tokens.filter(|it| it.kind() != SyntaxKind::Whitespace && !matches!(it.text(), ";" | ","));
    let word = |kind, text: &str| match kind {
        SyntaxKind::Comment => text.split_whitespace().collect(),
        _ => text.to_owned(),
    };
    kept.map(|it| word(it.kind(), it.text())).collect()
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let file = parse(text);
    assert_eq!(file.syntax().to_string(), text);
    if file.errors().is_empty() {
        let once = parse(&format(&file).unwrap());
        assert_eq!(words(&once), words(&file));
        assert_eq!(format(&once).unwrap(), **once.text());
    }
    let analysis = analyse_text(text);
    // Either way this does more: it links the model, or renders the errors.
    let has_errors = analysis.diagnostics().iter().any(|it| it.is_error());
    assert_eq!(analysis.model().is_err(), has_errors);
    assert!(has_errors || file.errors().is_empty());
});
