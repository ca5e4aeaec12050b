//! Typed views of the tree's nodes.
//!
//! Any part may be absent, since the text may be broken; the parser has then reported it. Types, ranges and
//! formulas are all [`Expr`]s. An optional part that starts with a keyword or mark is a [`Clause`].

use rowan::{NodeOrToken, TextRange};

use crate::{SyntaxKind, SyntaxNode, SyntaxToken, literal};

/// A typed view of a node.
pub trait AstNode: Sized {
    /// The view of `node`, if it is of this type.
    fn cast(node: SyntaxNode) -> Option<Self>;

    /// The node.
    fn syntax(&self) -> &SyntaxNode;

    /// Where it stands.
    fn range(&self) -> TextRange {
        self.syntax().text_range()
    }

    /// The children of one type.
    fn children<N: AstNode>(&self) -> impl Iterator<Item = N> + use<Self, N> {
        self.syntax().children().filter_map(N::cast)
    }

    /// The first child of one type.
    fn child<N: AstNode>(&self) -> Option<N> {
        self.children().next()
    }

    /// The items of one type in its [`Body`].
    fn items<N: AstNode>(&self) -> impl Iterator<Item = N> + use<Self, N> {
        self.child::<Body>().into_iter().flat_map(|body| body.children())
    }

    /// Its own tokens, less trivia.
    fn tokens(&self) -> impl Iterator<Item = SyntaxToken> + use<Self> {
        self.syntax()
            .children_with_tokens()
            .filter_map(NodeOrToken::into_token)
            .filter(|it| !it.kind().is_trivia())
    }

    /// The text of its first own token: its keyword or operator.
    fn keyword(&self) -> &str {
        own_texts(self.syntax()).next().unwrap_or_default()
    }

    /// Whether one of its own tokens is `text`.
    fn has(&self, text: &str) -> bool {
        own_texts(self.syntax()).any(|it| it == text)
    }

    /// The clause that starts with `keyword`.
    fn clause(&self, keyword: &str) -> Option<Clause> {
        self.children::<Clause>().find(|clause| clause.keyword() == keyword)
    }

    /// The expression of the clause that starts with `keyword`.
    fn after(&self, keyword: &str) -> Option<Expr> {
        self.clause(keyword)?.child()
    }

    /// The name that it declares.
    fn name(&self) -> Option<Name> {
        self.child()
    }

    /// The value of its string: a title, a requirement's text or an import's path.
    fn title(&self) -> Option<String> {
        literal::string(self.tokens().find(|it| it.kind() == SyntaxKind::String)?.text()).ok()
    }

    /// Its parameters, its index, or the arguments that it binds.
    fn params(&self) -> impl Iterator<Item = Param> + use<Self> {
        self.child::<ParamList>().into_iter().flat_map(|list| list.children())
    }

    /// The expressions of its [`ArgList`].
    fn arguments(&self) -> impl Iterator<Item = Expr> + use<Self> {
        self.child::<ArgList>().into_iter().flat_map(|list| list.children())
    }

    /// What it names where no other expression can stand: each a [`NameRef`], or a path of [`Member`]s and [`Index`]es.
    fn references(&self) -> impl Iterator<Item = SyntaxNode> + use<Self> {
        let is_path = |kind| matches!(kind, SyntaxKind::NameRef | SyntaxKind::Member | SyntaxKind::Index);
        self.syntax().children().filter(move |it| is_path(it.kind()))
    }

    /// Whether it declares indices, and so stands for an array.
    fn is_array(&self) -> bool {
        self.child::<ParamList>().is_some_and(|list| list.keyword() == "[")
    }

    /// The `///` comments just before it, without their slashes.
    fn docs(&self) -> Option<String> {
        let before =
            std::iter::successors(self.syntax().prev_sibling_or_token(), |it| it.prev_sibling_or_token());
        let trivia: Vec<_> =
            before.map_while(NodeOrToken::into_token).take_while(|it| it.kind().is_trivia()).collect();
        let lines: Vec<_> =
            trivia.iter().rev().filter_map(|it| it.text().strip_prefix("///")).map(str::trim).collect();
        (!lines.is_empty()).then(|| lines.join("\n"))
    }
}

fn own_texts(node: &SyntaxNode) -> impl Iterator<Item = &str> {
    let trivia = [SyntaxKind::Whitespace, SyntaxKind::Comment].map(rowan::SyntaxKind::from);
    let tokens = node.green().children().filter_map(NodeOrToken::into_token);
    tokens.filter(move |it| !trivia.contains(&it.kind())).map(|it| it.text())
}

impl AstNode for SyntaxNode {
    fn cast(node: SyntaxNode) -> Option<Self> {
        Some(node)
    }

    fn syntax(&self) -> &SyntaxNode {
        self
    }
}

macro_rules! nodes {
    ($($name:ident: $doc:literal,)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) SyntaxNode);

        impl AstNode for $name {
            fn cast(node: SyntaxNode) -> Option<Self> {
                (node.kind() == SyntaxKind::$name).then_some(Self(node))
            }

            fn syntax(&self) -> &SyntaxNode {
                &self.0
            }
        }
    )*};
}

macro_rules! unions {
    ($($union:ident: $doc:literal = $($name:ident)|+,)*) => {$(
        #[doc = $doc]
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
        pub enum $union {
            $(#[doc = concat!("See [`", stringify!($name), "`].")] $name($name),)+
        }

        impl AstNode for $union {
            fn cast(node: SyntaxNode) -> Option<Self> {
                match node.kind() {
                    $(SyntaxKind::$name => Some(Self::$name($name(node))),)+
                    _ => None,
                }
            }

            fn syntax(&self) -> &SyntaxNode {
                match self { $(Self::$name(it) => &it.0,)+ }
            }
        }
    )*};
}

nodes! {
    SourceFile: "A file: [`Declaration`]s, with the `;` between them.",
    Error: "Text that has been reported as a mistake.",
    Name: "A name where it is declared.",
    NameRef: "A name where it is used.",
    Clause: "A keyword or mark with an [`Expr`] (`= e`, `if e`, `while e`) or [references](AstNode::references) (`-> S`, `via c`, `traces R1, R2`).",
    ParamList: "[`Param`]s in round brackets, or indices in square ones. A component's are each a [`Signal`], a [`Const`] or an [`Event`].",
    Param: "`x: TYPE`, `i in RANGE`, or the bare `x` that a trigger binds.",
    ArgList: "[`Expr`]s in round brackets. In `sent`, an `if` clause follows the first.",
    Argument: "`NAME: EXPR`, of which the [`ArgList`] of a part is made.",
    Body: "Whatever stands between braces: members, statements, effects, nodes, rows, fields or an enum's [`Name`]s.",

    Import: "`import STR`",
    Tick: "`tick DURATION`",
    Const: "`const NAME [: TYPE] = EXPR`",
    TypeAlias: "`type NAME = TYPE`",
    Enum: "`enum NAME { A, B }`",
    Function: "`fn NAME(p: TYPE, ..): TYPE = EXPR`",
    Signal: "`signal NAME[[i: RANGE, ..]]: TYPE = EXPR`, as a declaration or in a machine.",
    Event: "An `input`, `output` or `message`.",
    Channel: "`channel NAME(CAPACITY) [within DURATION]`",
    Requirement: "`requirement NAME STR`",
    Machine: "`[ROLE] machine NAME[[i: RANGE, ..]] [STR] { .. }`",
    Fault: "`fault NAME[[i: RANGE, ..]] [STR] (permanent | transient) [while EXPR] [DATA] [{ .. }]`",
    Invariant: "`invariant NAME [STR] [tolerates N] = EXPR [traces ..]`",
    Hazard: "`hazard NAME [STR] [tolerates N] = EXPR [traces ..]`",
    Tree: "`tree NAME [STR] [tolerates N] [explains HAZARD] { .. } [traces ..]`",
    Failures: "`failures NAME [STR] [mission DURATION] { .. }`",
    Mitigation: "`mitigation NAME [STR] [alongside] then RULE [{ .. }]`",
    Response: "`response NAME [STR] [tolerates N] = when A then B within DURATION [traces ..]`",
    Property: "`property NAME [STR] [tolerates N] = LTL [traces ..]`",
    Scenario: "`scenario NAME [STR] = A then B .. [avoid EXPR] [traces ..]`",
    Common: "`common NAME [STR] beta REAL = FAULT, ..`",
    Component: "`component NAME [STR] [(PARAMETER, ..)] { .. }`",
    Part: "`part NAME[[i: RANGE, ..]] [STR] = COMPONENT[(NAME: ARGUMENT, ..)]`",

    Var: "`var NAME: TYPE [clamp | wrap] = EXPR`",
    Timer: "`timer NAME`",
    State: "`[initial] [final] state NAME [STR] [{ .. }]`",
    Action: "`entry { .. }` or `exit { .. }`",
    Ignore: "`ignore NAME, ..`",
    Transition: "`[priority] [LABEL:] TRIGGER [if EXPR] [-> STATE] [{ .. }] [traces ..]`",
    Trigger: "`on NAME[(x, ..)]`, `after D`, `every D` or `when EXPR [for D]`",
    Rule: "What follows a mitigation's `then`.",
    Effect: "A fault's effect other than `send`; its keyword says which.",
    TreeNode: "A tree's `top`, `gate` or `event`.",
    Failure: "`failure NAME [STR] { .. }`",
    Field: "`KEYWORD: EXPR, .. [within DURATION]` in a failure.",

    Let: "`let NAME = EXPR`",
    Send: "`send NAME[(e, ..)]`, as a statement or an effect.",
    If: "`if EXPR { .. }`, then perhaps `else` and a [`Body`] or another `If`.",
    For: "`for i in RANGE { .. }`",
    Assign: "`PLACE = e`, `PLACE += e` or `PLACE -= e`",
    CallStmt: "A [`Call`] as a statement, such as `timer.stop()`.",

    Literal: "A number, a string, `true` or `false`.",
    NameExpr: "A [`NameRef`] as an expression.",
    Paren: "`(e)`",
    Unary: "`!e` or `-e`",
    Binary: "Two operands with an operator between them.",
    Is: "`MACHINE is STATE`",
    Conditional: "`c ? a : b`",
    Range: "`LO..HI`",
    Array: "`[a, b]`",
    Repeat: "`[e; N]`, or the type `[TYPE; N]`.",
    Index: "`a[i]`, or `a[i, j]` of a declaration with several indices.",
    Member: "`a.NAME`, or `a.*` in `applies`.",
    Call: "`f(a, ..)`",
    Choose: "`choose(LO..HI)` or `choose(a, b, ..)`",
    Quantifier: "`any(i in RANGE: e)`, `all(..)` or `count(..)`",
    Unit: "`e fit`",
}

unions! {
    Declaration: "A top-level declaration." = Import | Tick | Const | TypeAlias | Enum | Function | Signal | Event
        | Channel | Requirement | Machine | Fault | Invariant | Hazard | Tree | Failures | Mitigation | Response
        | Property | Scenario | Common | Component | Part,
    Stmt: "A statement." = Let | Send | If | For | Assign | CallStmt | Error,
    Expr: "An expression, a type, a range or a formula." = Literal | NameExpr | Paren | Unary | Binary | Is
        | Conditional | Range | Array | Repeat | Index | Member | Call | Choose | Quantifier | Unit | Error,
}

impl Name {
    /// The name, without backticks.
    pub fn text(&self) -> &str {
        literal::name(self.keyword())
    }
}

impl NameRef {
    /// The name, without backticks.
    pub fn text(&self) -> &str {
        literal::name(self.keyword())
    }
}

impl Literal {
    /// Its value, if it is a well-formed number.
    pub fn number(&self) -> Option<literal::Number> {
        literal::number(self.keyword()).ok()
    }
}

impl Expr {
    /// The name, if the expression is nothing else.
    pub fn as_name(&self) -> Option<NameRef> {
        matches!(self, Self::NameExpr(_)).then(|| self.child()).flatten()
    }

    /// Its first two operands.
    pub fn operands(&self) -> (Option<Expr>, Option<Expr>) {
        let mut operands = self.children();
        (operands.next(), operands.next())
    }

    /// The expression without the round brackets around it.
    pub fn unbracketed(&self) -> Expr {
        let inner = |it: &Expr| matches!(it, Self::Paren(_)).then(|| it.child()).flatten();
        std::iter::successors(inner(self), inner).last().unwrap_or_else(|| self.clone())
    }
}
