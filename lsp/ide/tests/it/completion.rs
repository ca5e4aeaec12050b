//! What is offered where. Each case is a spec that is broken at the cursor, as it is while one types.

use crate::Fixture;

const SYSTEM: &str = r#"tick 1s
const LIMIT = 3
enum Lamp { Dark, Lit }
input heat(wanted: bool, level: 0..3)
output lamp(show: Lamp)
message cut via bus
channel bus(1)
requirement R1 "text"
fn twice(n: int): int = 2 * n
machine Valve[k: 0..1] {
  var flow: 0..3 = 0
  signal leaks: bool = flow > 0
  initial state Closed { open: on cut -> Open }
  state Open { initial state Half }
}
fault stuck permanent { block Valve.open }
hazard Boom = Valve[0].leaks
mitigation Halt then stop
tree Fire { top = spark  event spark external }
"#;

fn offered(text: &str) -> String {
    let found = Fixture::new(text).ask(|it, file, at| it.completions(file, at));
    found
        .into_iter()
        .flat_map(|it| it.items)
        .map(|it| it.text.trim().to_owned())
        .collect::<Vec<_>>()
        .join(" ")
}

fn cases(before: &str, after: &str, table: &str) {
    cases_between(&format!("{SYSTEM}{before}"), after, table);
}

/// Each line is `TEXT ==> OFFERS`, where a last `..` stands for further offers.
pub fn cases_between(before: &str, after: &str, table: &str) {
    let mut wrong = Vec::new();
    for (text, expected) in table.lines().filter_map(|it| it.split_once("==>")) {
        let (text, expected) = (text.trim().replace('¶', "\n"), expected.trim());
        let found = offered(&format!("{before}{text}{after}"));
        if !expected.strip_suffix("..").map_or(found == expected, |start| found.starts_with(start)) {
            wrong.push(format!("{text}\n  expected {expected}\n  found    {found}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn in_a_state() {
    let table = "
        $0                                  ==> on after every when entry exit state initial final ignore
        on cut -> B¶    o$0                 ==> on after every when entry exit state initial final ignore
        on $0                               ==> watch heat cut
        go: on he$0 -> B                    ==> watch heat cut
        go: $0                              ==> on after every when
        on heat(wanted, $0                  ==> level
        on cut $0                           ==> if -> traces
        on cut -> $0                        ==> A Inner B `in`
        on cut -> B traces R1, $0           ==> R1
        ignore cut, $0                      ==> watch heat cut
        after $0                            ==> LIMIT
        when Valve[n] is $0                 ==> Closed Open Half
        when Valve[0].$0                    ==> flow leaks
        when n > 0 $0                       ==> for if -> traces
        on heat(w, l) if $0                 ==> l w n shown Valve M LIMIT Lamp twice min ..
        on heat(w, l) if n > 0 && $0 -> B   ==> l w n shown ..
        on cut if active($0                 ==> stuck
        on cut if len($0)                   ==> bus
        on cut { $0 }                       ==> send let if for n shown watch
        on cut { n = 1; sh$0 }              ==> send let if for n shown watch
        on cut { send $0 }                  ==> lamp cut
        on cut { send lamp($0) }            ==> Lamp.Dark Lamp.Lit ..
        on cut { shown = $0 }               ==> Lamp.Dark Lamp.Lit ..
        on cut if shown == $0               ==> Lamp.Dark Lamp.Lit ..
        on cut { shown = Lamp.$0 }          ==> Dark Lit
        on cut { watch.$0 }                 ==> start stop
        on cut { let a = 1; n = $0 }        ==> a n ..
        on cut { let $0 }                   ==>
        // on $0                            ==>
    ";
    let before = "machine M {\n  var n: 0..1 = 0\n  var shown: Lamp = Lamp.Dark\n  timer watch\n  initial state A {\n    ";
    cases(before, "\n    initial state Inner\n  }\n  state B\n  state `in`\n}\n", table);
}

#[test]
fn in_a_fault() {
    let table = "
        $0                           ==> override hold drop corrupt duplicate delay block freeze in send triggers
        block $0                     ==> Valve.open
        block Valve[1].$0            ==> open
        override $0                  ==> Valve.leaks
        hold Valve.$0                ==> leaks
        override Valve.leaks = !$0   ==> nominal ..
        freeze $0                    ==> Valve
        drop $0                      ==> heat lamp cut
        drop heat if $0              ==> level wanted ..
        corrupt lamp = ($0)          ==> Lamp.Dark Lamp.Lit show ..
        delay $0                     ==> cut
        triggers stuck, $0           ==> stuck f
        in Valve.$0                  ==> Closed Open Half
        in Valve { on cut -> $0 }    ==> Closed Open Half
        in Valve { $0 }              ==> on after every when
    ";
    cases("fault f transient {\n  ", "\n}\n", table);
}

#[test]
fn in_a_failure() {
    let table = "
        $0                        ==> severity: rate: ratio: loss: applies: mitigation: traces: detected: safe: item: effect: cause: note: cost:
        sev$0                     ==> severity: ..
        severity: $0              ==> catastrophic critical marginal negligible
        mitigation: $0            ==> Halt
        applies: Valve.Open, $0   ==> Valve.Closed Valve.Open Valve.Half
        applies: Valve.$0         ==> Closed Open Half
        traces: $0                ==> R1
        detected: Valve[0].$0     ==> flow leaks
        safe: true $0             ==> within
    ";
    cases("failures T {\n  failure F {\n    fault: stuck\n    ", "\n  }\n}\n", table);
}

#[test]
fn at_the_top_level() {
    let table = "
        $0                                          ==> import tick const ..
        mach$0                                      ==> import tick const ..
        machine $0                                  ==>
        machine M { $0 }                            ==> state initial final ignore var signal timer priority on every when
        machine M { var x: $0 }                     ==> Lamp bool LIMIT
        input go(a: [$0                             ==> Lamp bool LIMIT
        message m via $0                            ==> bus
        fault f $0                                  ==> permanent transient
        tree T explains $0                          ==> Boom Fire T
        tree T { $0 }                               ==> top gate event
        tree T { event e external; top = or($0) }   ==> e and or ..
        tree T { top = Fire.$0 }                    ==> spark
        hazard H = sent($0                          ==> heat lamp cut
        mitigation G then $0                        ==> resume stop rollback rollforward deferred retry internal
        mitigation G then rollback $0               ==> Valve.Closed Valve.Open Valve.Half
        response Q = when $0                        ==> Valve LIMIT Lamp twice Fire sent ..
        property P = always($0)                     ==> Valve LIMIT Lamp twice always eventually next until ..
        scenario S = true $0                        ==> then avoid traces
        scenario S = true then Valve[0] is $0       ==> Closed Open Half
    ";
    cases("", "", table);
}

#[test]
fn an_import_offers_the_files_not_yet_imported() {
    let fixture = Fixture::new(
        "//- a/main.weave\nimport \"x.weave\"\nimport \"$0\"\n//- a/x.weave\n//- a/y.weave\n//- z.weave\n",
    );
    let found = fixture.ask(|it, file, at| it.completions(file, at)).unwrap().items;
    assert_eq!(found.iter().map(|it| &it.text).collect::<Vec<_>>(), ["y.weave", "../z.weave"]);
}

#[test]
fn typing_offers_names_only_where_few_can_follow() {
    let offers = |text: &str, typed| {
        let fixture = Fixture::new(&format!("{SYSTEM}{text}"));
        fixture
            .ask(|it, file, at| it.completions_on_typing(file, at, typed))
            .is_some_and(|it| !it.items.is_empty())
    };
    assert!(offers("invariant I = Valve[0] is $0", " "));
    assert!(!offers("invariant I = $0", " "));
    assert!(offers("invariant I = Valve[0].$0", "."));
    assert!(!offers("type T = LIMIT..$0", "."));
    assert!(!offers("const C = LIMIT /$0", "/"));
}
