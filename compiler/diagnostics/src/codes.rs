//! The registry: every kind of diagnostic, with its severity and its page in `pages/`.

use std::fmt::{self, Write};

/// How bad a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// The spec has no meaning, or its parts do not fit.
    Error,
    /// The spec runs, but something in it is dead or suspect.
    Warning,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Error => "error",
            Self::Warning => "warning",
        })
    }
}

macro_rules! registry {
    ($($severity:ident { $($variant:ident = $name:literal,)* })*) => {
        /// A kind of diagnostic.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Code {
            $($(#[doc = concat!("`", $name, "`")] $variant,)*)*
        }

        impl Code {
            /// Every code, errors first.
            pub const ALL: &[Code] = &[$($(Code::$variant,)*)*];

            /// The name that users see, and give to `explain` and `allow`.
            pub fn name(self) -> &'static str {
                match self { $($(Code::$variant => $name,)*)* }
            }

            /// Whether it is an error or a warning.
            pub fn severity(self) -> Severity {
                match self { $($(Code::$variant => Severity::$severity,)*)* }
            }

            /// Its page, in Markdown: what it means, an example, and what to do.
            pub fn page(self) -> &'static str {
                match self { $($(Code::$variant => include_str!(concat!("../pages/", $name, ".md")),)*)* }
            }
        }
    };
}

registry! {
    Error {
        Syntax = "syntax",
        UnbalancedBrace = "unbalanced-brace",
        BadLiteral = "bad-literal",
        ReservedWord = "reserved-word",
        ForeignSyntax = "foreign-syntax",
        BadImport = "bad-import",
        DuplicateName = "duplicate-name",
        UnknownName = "unknown-name",
        WrongKind = "wrong-kind",
        TypeMismatch = "type-mismatch",
        BadType = "bad-type",
        ArgumentCount = "argument-count",
        BadIndex = "bad-index",
        NeedsBrackets = "needs-brackets",
        Misplaced = "misplaced",
        ReadOnly = "read-only",
        NotConstant = "not-constant",
        BadConstant = "bad-constant",
        OutOfRange = "out-of-range",
        BadSetting = "bad-setting",
        Cycle = "cycle",
        NoTick = "no-tick",
        BadDuration = "bad-duration",
        InitialState = "initial-state",
        MissingPart = "missing-part",
        UnboundEvent = "unbound-event",
        BadGate = "bad-gate",
        BadFigure = "bad-figure",
        BadField = "bad-field",
        EndlessMitigation = "endless-mitigation",
        Unwritten = "unwritten",
        Limit = "limit",
    }
    Warning {
        UnreachableState = "unreachable-state",
        ShadowedTransition = "shadowed-transition",
        StateWithoutBraces = "state-without-braces",
        NeverSent = "never-sent",
        NeverReceived = "never-received",
        Unused = "unused",
        FaultWithoutEffect = "fault-without-effect",
        ConstantCondition = "constant-condition",
        AlwaysFails = "always-fails",
        SwappedArguments = "swapped-arguments",
        RepeatedInput = "repeated-input",
        FiguresDisagree = "figures-disagree",
        BypassedController = "bypassed-controller",
        BadAllow = "bad-allow",
    }
}

impl Code {
    /// The code with this name.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|code| code.name() == name)
    }

    /// The first line of its page.
    pub fn summary(self) -> &'static str {
        self.page().lines().next().unwrap_or_default()
    }

    /// The spec on its page, which gives this code.
    pub fn example(self) -> Option<&'static str> {
        let (_, rest) = self.page().split_once("```weave")?;
        Some(rest.split_once("```")?.0.trim_start())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// The text of `docs/diagnostics.md`.
pub fn reference() -> String {
    let mut out = include_str!("../pages/_introduction.md").to_owned();
    out.push_str("\n| code | severity | meaning |\n| --- | --- | --- |\n");
    for code in Code::ALL {
        let _ = writeln!(out, "| [`{code}`](#{code}) | {} | {} |", code.severity(), code.summary());
    }
    for code in Code::ALL {
        let _ = write!(out, "\n### {code}\n\n{}", code.page());
    }
    out
}
