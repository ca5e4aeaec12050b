//! What may be written at a place. The file is parsed with a stand-in name there, and the tokens before it decide.

use faultweave_analysis::{FIELDS, Kind};
use faultweave_syntax::ast::{self, AstNode};
use faultweave_syntax::{SyntaxKind as K, SyntaxNode, SyntaxToken};

use crate::glossary::{Habitat, TYPES};
use crate::tokens::{self, OpenCall};

pub(super) const EVENTS: &[Kind] = &[Kind::Input, Kind::Message, Kind::Output];
const STATEMENTS: &[&str] = &["send", "let", "if", "for"];
const EFFECTS: &[&str] = &[
    "override",
    "hold",
    "drop",
    "corrupt",
    "duplicate",
    "delay",
    "block",
    "freeze",
    "in",
    "send",
    "triggers",
];

/// One group of things that fit.
pub(super) enum Wanted {
    Keywords(&'static [&'static str]),
    /// The keywords that start a declaration, with `true` only those that a component may hold.
    Declarations(bool),
    /// What can be named bare here, of these kinds, and the parts that lead to more.
    Names(&'static [Kind]),
    /// The same, each with its brackets: the arguments to give, or with `true` the names to bind.
    Calls(&'static [Kind], bool),
    /// The members of what the path that ends with this token leads to.
    MembersOf(SyntaxToken, &'static [Kind]),
    /// The names of these groups in the part or component that the path which ends with this token leads to.
    Within(SyntaxToken, Vec<Wanted>),
    /// `Owner.member`, for all owners of one kind, and the parts that lead to more.
    Qualified(Kind, &'static [Kind]),
    /// The values of the type that is expected here.
    Expected,
    BuiltIns(Habitat),
    /// The name that an event gives the parameter that a trigger binds.
    Parameter(OpenCall),
    /// The components that a part can be made of.
    Components,
    /// The parameters to which a part has given no argument yet.
    Labels(OpenCall),
    /// What a part can give the parameter that it has named: an event, a constant, or for a signal these groups.
    Argument(OpenCall, Vec<Wanted>),
    /// The fields that a failure does not have yet.
    Fields(Vec<&'static str>),
    Severities,
}

use Wanted::*;

/// What fits in place of `word`, the likeliest first.
pub(super) fn wanted(word: &SyntaxToken) -> Vec<Wanted> {
    let Some(previous) = tokens::before(word) else { return vec![Declarations(false)] };
    if matches!(previous.text(), "." | "is") {
        return members(&previous).unwrap_or_default();
    }
    if let Some(wanted) = introducer(&previous).and_then(|it| introduced(&it)) {
        return wanted;
    }
    let around: Vec<_> = word.parent_ancestors().collect();
    if matches!(previous.text(), "(" | ",")
        && !is_in_index(&around)
        && let Some(call) = tokens::open_call(&previous)
    {
        match call.callee.text() {
            _ if call.labels.is_some() && previous.parent().is_some_and(|it| it.kind() == K::ArgList) => {
                return vec![Labels(call)];
            }
            _ if tokens::path_follows(&call.callee, &["on"]) => return vec![Parameter(call)],
            "active" => return vec![Names(&[Kind::Fault])],
            "len" => return vec![Names(&[Kind::Channel])],
            "sent" => return vec![Names(EVENTS)],
            _ => {}
        }
    }
    if previous.text() == ":"
        && previous.parent().is_some_and(|it| it.kind() == K::Argument)
        && let Some(call) = tokens::open_call(&previous)
    {
        return vec![Argument(call, operand(&around))];
    }
    let start = word.text_range().start();
    let starts_item = |node: &SyntaxNode| {
        node.text_range().start() == start
            && node.parent().is_some_and(|it| matches!(it.kind(), K::Body | K::SourceFile))
    };
    let expects_operand =
        previous.kind() == K::Punct && !matches!(previous.text(), ")" | "]" | "{" | "}" | ";" | "*");
    match around[0].kind() {
        K::Name if around[1].kind() == K::Signal && around[2].kind() == K::ParamList => {
            vec![Keywords(&["const", "message"])]
        }
        K::Name => Vec::new(),
        K::NameRef if !around.iter().any(starts_item) => operand(&around),
        _ if expects_operand => operand(&previous.parent_ancestors().collect::<Vec<_>>()),
        _ => {
            let on_new_line = tokens::ending_at(&around[around.len() - 1], start)
                .is_some_and(|it| it.text().contains(['\n', '\r']));
            let mut wanted = if on_new_line { Vec::new() } else { continuation(&previous) };
            if on_new_line || matches!(previous.text(), "{" | "}" | ";") {
                wanted.extend(item(&around));
            }
            wanted
        }
    }
}

/// Whether the innermost of the nodes `around` lies between the brackets of an index.
fn is_in_index(around: &[SyntaxNode]) -> bool {
    let path = around.windows(2).take_while(|pair| pair[0].kind() != K::ArgList);
    path.into_iter().any(|pair| pair[1].kind() == K::Index && pair[0].prev_sibling().is_some())
}

/// The keyword or field that says what must follow `previous`, also further on in a list.
fn introducer(previous: &SyntaxToken) -> Option<String> {
    let parent = previous.parent()?;
    match (parent.kind(), previous.text()) {
        (K::Field, ":" | ",") => Some(format!("{}:", parent.keyword())),
        (K::Clause | K::Ignore | K::Effect, ",") => Some(parent.keyword().to_owned()),
        (K::Clause, "=") if parent.parent()?.kind() == K::Part => Some("part =".into()),
        (K::Common, "=" | ",") => Some("common members".into()),
        (K::Transition, ":") => Some("priority".into()),
        (K::Mitigation, "then") => Some("rule".into()),
        (K::Param, "in") | (K::NameRef | K::Name | K::Field, _) | (K::Function, "->") => None,
        _ => Some(previous.text().to_owned()),
    }
}

fn introduced(keyword: &str) -> Option<Vec<Wanted>> {
    const STIMULI: &[Kind] = &[Kind::Input, Kind::Message, Kind::Timer];
    let machine_part = |kinds| Qualified(Kind::Machine, kinds);
    Some(match keyword {
        "->" => vec![Names(&[Kind::State])],
        "on" => vec![Calls(STIMULI, true)],
        "ignore" => vec![Names(STIMULI)],
        "send" => vec![Calls(&[Kind::Output, Kind::Message], false)],
        "drop" | "corrupt" | "duplicate" => vec![Names(EVENTS)],
        "delay" => vec![Names(&[Kind::Message])],
        "via" => vec![Names(&[Kind::Channel])],
        "traces" | "traces:" => vec![Names(&[Kind::Requirement])],
        "explains" => vec![Names(&[Kind::Hazard, Kind::Tree])],
        "triggers" | "fault:" => vec![Names(&[Kind::Fault])],
        "common members" => vec![Names(&[Kind::Fault]), Qualified(Kind::Tree, &[Kind::Event])],
        "mitigation:" => vec![Names(&[Kind::Mitigation])],
        "part =" => vec![Components],
        "severity:" => vec![Severities],
        "item:" | "effect:" | "cause:" | "note:" | "import" => Vec::new(),
        "freeze" => vec![Names(&[Kind::Machine])],
        "block" => vec![machine_part(&[Kind::Label])],
        "override" | "hold" => vec![Names(&[Kind::Signal]), machine_part(&[Kind::Signal])],
        "in" => vec![Names(&[Kind::Machine]), machine_part(&[Kind::State])],
        "rollback" | "rollforward" | "deferred" | "applies:" => vec![machine_part(&[Kind::State])],
        "after" | "every" | "tick" | "mission" | "tested" | "tolerates" | "weight" | "retry" | "cost:" => {
            vec![Names(&[Kind::Const])]
        }
        "rate" | "probability" | "beta" | "rate:" | "ratio:" | "loss:" => vec![Names(&[Kind::Const])],
        "priority" => vec![Keywords(&["on", "after", "every", "when"])],
        "initial" => vec![Keywords(&["state", "final"])],
        "final" => vec![Keywords(&["state"])],
        "plant" | "sensor" | "controller" | "actuator" => vec![Keywords(&["machine"])],
        "rule" => {
            vec![Keywords(&["resume", "stop", "rollback", "rollforward", "deferred", "retry", "internal"])]
        }
        _ => return None,
    })
}

/// What may follow a `.` or an `is`.
fn members(mark: &SyntaxToken) -> Option<Vec<Wanted>> {
    let last = tokens::before(mark)?;
    let first = tokens::path(&last).into_iter().next()?;
    if mark.text() == "is" {
        return Some(vec![MembersOf(last, &[Kind::State])]);
    }
    // A path must end in what fits where it begins.
    let groups = wanted(&first);
    let kinds = groups.iter().find_map(|it| if let Qualified(_, kinds) = it { Some(*kinds) } else { None });
    let kinds = kinds.unwrap_or(&[Kind::Var, Kind::Signal, Kind::Value, Kind::Gate, Kind::Event]);
    Some(vec![MembersOf(last.clone(), kinds), Within(last, groups)])
}

/// What may stand in a type, a formula or an expression that lies in the nodes `around`.
fn operand(around: &[SyntaxNode]) -> Vec<Wanted> {
    let is_in = |kinds: &[K]| around.iter().any(|it| kinds.contains(&it.kind()));
    let holder = around.iter().find(|it| it.kind() != K::NameRef && ast::Expr::cast((*it).clone()).is_none());
    let typed = [K::Var, K::Signal, K::Const, K::Function, K::Param, K::TypeAlias];
    if let Some(holder) = holder.filter(|it| typed.contains(&it.kind()) && !it.has("in")) {
        let plain: &[_] = match holder.kind() {
            K::Const => &TYPES,
            K::Signal | K::Function => &["bool", "int"],
            _ => &["bool"],
        };
        return vec![Names(&[Kind::Type, Kind::Enum]), Keywords(plain), Names(&[Kind::Const, Kind::Index])];
    }
    if around.iter().any(|it| it.kind() == K::TreeNode && it.keyword() != "event") && !is_in_index(around) {
        return vec![
            Names(&[Kind::Gate, Kind::Event]),
            BuiltIns(Habitat::Formula),
            Names(&[Kind::Tree, Kind::Const]),
        ];
    }
    let mut wanted = vec![Expected, Names(&[Kind::Local, Kind::Param, Kind::Index])];
    if around.iter().any(|it| it.kind() == K::Effect && it.keyword() == "override") {
        wanted.push(Keywords(&["nominal"]));
    }
    if !is_in(&[K::Const, K::Var]) {
        wanted.push(Names(&[Kind::Var, Kind::Signal, Kind::Machine]));
    }
    wanted.extend([Names(&[Kind::Const, Kind::Enum]), Calls(&[Kind::Function], false)]);
    let in_claim = is_in(&[K::Invariant, K::Hazard, K::Response, K::Property, K::Scenario, K::Field]);
    let optional = [
        (is_in(&[K::Property]), BuiltIns(Habitat::Property)),
        (in_claim, Names(&[Kind::Tree])),
        (in_claim || is_in(&[K::TreeNode]), BuiltIns(Habitat::Claim)),
        (is_in(&[K::Let, K::Assign, K::Send, K::If, K::For]), BuiltIns(Habitat::Statement)),
    ];
    wanted.extend(optional.into_iter().filter_map(|(fits, it)| fits.then_some(it)));
    wanted.extend([BuiltIns(Habitat::Expression), Keywords(&["true", "false"])]);
    wanted
}

/// What may start an item of the innermost body.
fn item(around: &[SyntaxNode]) -> Vec<Wanted> {
    let Some(owner) = around.iter().find(|it| it.kind() == K::Body).and_then(SyntaxNode::parent) else {
        return vec![Declarations(false)];
    };
    const STATES: Wanted = Keywords(&["state", "initial", "final", "ignore"]);
    const TRIGGERS: Wanted = Keywords(&["on", "after", "every", "when"]);
    match owner.kind() {
        K::Machine | K::Mitigation => {
            vec![STATES, Keywords(&["var", "signal", "timer", "priority", "on", "every", "when"])]
        }
        K::State => vec![TRIGGERS, Keywords(&["entry", "exit"]), STATES],
        K::Effect => vec![TRIGGERS],
        K::Fault => vec![Keywords(EFFECTS)],
        K::Tree => vec![Keywords(&["top", "gate", "event"])],
        K::Failures => vec![Keywords(&["failure"])],
        K::Failure => {
            let is_free = |name: &&str| owner.items::<ast::Field>().all(|it| it.keyword() != *name);
            vec![Fields(FIELDS.into_iter().filter(is_free).collect())]
        }
        K::Enum => Vec::new(),
        K::Component => vec![Declarations(true)],
        _ => vec![Keywords(STATEMENTS), Names(&[Kind::Var, Kind::Timer])],
    }
}

/// The keywords that may carry on what `previous` ends.
fn continuation(previous: &SyntaxToken) -> Vec<Wanted> {
    let end = previous.text_range().end();
    let is_open =
        |it: &SyntaxNode| it.kind() == K::Body && (previous.text() != "}" || it.text_range().end() > end);
    let keywords = |node: SyntaxNode| -> Option<&'static [&'static str]> {
        let has = |keyword| node.clause(keyword).is_some();
        let is_closed = node.child::<ast::Body>().is_some();
        Some(match (node.kind(), node.keyword()) {
            _ if tokens::is_instantiation(&node) => return None,
            (K::Event, _) if node.parent()?.kind() == K::ParamList => return None,
            (K::Clause | K::Field, "rate") if previous.kind() == K::Number => &["fit"],
            (K::NameExpr | K::Index, _)
                if node.parent().is_some_and(|it| !matches!(it.kind(), K::Effect | K::Var)) =>
            {
                &["is"]
            }
            (K::Trigger, "when") if !has("for") => &["for"],
            (K::Transition, _) if is_closed || has("->") => &["traces"],
            (K::Transition, _) if has("if") => &["->", "traces"],
            (K::Transition, _) => &["if", "->", "traces"],
            (K::If, _) if is_closed => &["else"],
            (K::Var, _) if !has("=") || node.after("=").is_none() => &["clamp", "wrap"],
            (K::Event, "input") => &["while", "weight"],
            (K::Event, "message") => &["via"],
            (K::Event | K::Channel, _) | (K::Field, "safe") => &["within"],
            (K::Effect, "drop") => &["if"],
            (K::Fault | K::TreeNode, _) if has("rate") && !has("tested") => &["tested"],
            (K::Common, _) if !has("beta") => &["beta"],
            (K::Fault, _) if node.has("permanent") || node.has("transient") => {
                &["while", "probability", "rate"]
            }
            (K::Fault, _) => &["permanent", "transient"],
            (K::TreeNode, "event") => &["external", "probability", "rate"],
            (K::Tree, _) if is_closed => &["traces"],
            (K::Tree, _) => &["tolerates", "explains"],
            (K::Failures, _) if !is_closed => &["mission"],
            (K::Mitigation, _) if !node.has("then") => &["then", "alongside"],
            (K::Rule, "rollback") => &["and stop"],
            (K::Response, _) => &["when", "then", "within", "tolerates", "traces"],
            (K::Scenario, _) => &["then", "avoid", "traces"],
            (K::Invariant | K::Hazard | K::Property, _) if has("=") => &["traces"],
            (K::Invariant | K::Hazard | K::Property, _) => &["tolerates"],
            _ => return None,
        })
    };
    previous.parent_ancestors().take_while(|it| !is_open(it)).filter_map(keywords).map(Keywords).collect()
}
