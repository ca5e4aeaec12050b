//! Modules: gates that share nothing with the rest of the formula, and so can be solved alone.
//!
//! One depth-first walk dates each visit to each node. A gate is a module if all visits to all beneath it fall within
//! its own first visit (Dutuit and Rauzy, 1996).

use rustc_hash::FxHashMap;

use super::{Formula, Lit, Op, Term, images_of};

/// What a variable of a module stands for. Either is false while no event has occurred.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Leaf {
    /// A variable of the whole formula.
    Variable(usize),
    /// An earlier module.
    Module(usize),
}

/// A formula over leaves. Node 0 is false, the leaves follow, and then the gates, each after its inputs.
#[derive(Clone, Debug)]
pub(crate) struct Module {
    pub leaves: Vec<Leaf>,
    pub gates: Vec<Term>,
    pub root: Lit,
}

impl Module {
    /// How many nodes it has.
    pub fn len(&self) -> usize {
        1 + self.leaves.len() + self.gates.len()
    }

    /// The inputs of a node.
    pub fn inputs(&self, node: usize) -> &[Lit] {
        node.checked_sub(1 + self.leaves.len()).map_or(&[], |gate| &self.gates[gate].inputs)
    }

    /// Whether its shape shows that a leaf which becomes true never makes it false.
    pub fn is_monotone(&self) -> bool {
        // For each edge, whether it only rises.
        let mut rises = [true, false].repeat(1 + self.leaves.len());
        for Term { op, inputs } in &self.gates {
            let all = |negate| *op != Op::Xor && inputs.iter().all(|&it| rises[(it ^ negate).0 as usize]);
            rises.extend([all(false), all(true)]);
        }
        rises[self.root.0 as usize]
    }
}

/// The earliest and the latest of some dates.
#[derive(Clone, Copy, Default)]
struct Span(u32, u32);

impl Span {
    fn join(self, other: Span) -> Span {
        Span(self.0.min(other.0), self.1.max(other.1))
    }

    fn holds(self, inner: Span) -> bool {
        self.0 < inner.0 && inner.1 < self.1
    }
}

#[derive(Clone, Copy, Default)]
struct Dates {
    /// Its first visit, from the way in to the way out.
    own: Span,
    /// All visits to it and to all beneath it.
    all: Span,
    is_module: bool,
}

fn dates(formula: &Formula) -> Vec<Dates> {
    let (graph, mut clock) = (&formula.graph, 0);
    let (mut dates, mut path) = (vec![Dates::default(); graph.len()], vec![(formula.root.node(), 0)]);
    while let Some((node, next)) = path.pop() {
        clock += 1;
        let it = &mut dates[node];
        it.all.1 = clock;
        if next == 0 && it.own.0 > 0 {
            continue;
        }
        it.own = Span(if next == 0 { clock } else { it.own.0 }, clock);
        it.all.0 = it.own.0;
        if let Some(input) = graph[node].inputs.get(next) {
            path.extend([(node, next + 1), (input.node(), 0)]);
        }
    }
    for node in 0..graph.len() {
        let beneath = graph[node].inputs.iter().map(|it| dates[it.node()].all).reduce(Span::join);
        let it = &mut dates[node];
        it.is_module = beneath.is_none_or(|beneath| it.own.holds(beneath));
        it.all = beneath.map_or(it.all, |beneath| beneath.join(it.all));
    }
    dates
}

/// Gives a gate of their own to those inputs of an `and` which together share nothing with the rest.
fn create_modules(formula: &Formula) -> Formula {
    let old = &formula.graph;
    let dates = dates(formula);
    let uses = formula.graph.uses(formula.root);
    formula.rebuilt(
        |node| uses[node] > 0,
        |graph, node, images| {
            if old[node].op != Op::And {
                return graph.term(old[node].op, images_of(&old[node].inputs, images));
            }
            let (private, mut tangled): (Vec<Lit>, Vec<Lit>) =
                old[node].inputs.iter().partition(|it| uses[it.node()] == 1 && dates[it.node()].is_module);
            tangled.sort_by_key(|it| dates[it.node()].all.0);
            let mut groups: Vec<(Span, Vec<Lit>)> = Vec::new();
            for input in tangled {
                let span = dates[input.node()].all;
                let image = input.within(images);
                match groups.last_mut().filter(|(last, _)| span.0 <= last.1) {
                    Some((last, members)) => {
                        *last = last.join(span);
                        members.push(image);
                    }
                    None => groups.push((span, vec![image])),
                }
            }
            let (mut apart, mut inputs) = (images_of(&private, images), Vec::new());
            for (span, members) in groups {
                if dates[node].own.holds(span) {
                    apart.push(graph.and(members));
                } else {
                    inputs.extend(members);
                }
            }
            inputs.push(graph.and(apart));
            graph.and(inputs)
        },
    )
}

/// The modules of a formula, each after those that it reads. The last is the formula itself.
pub(crate) fn split(formula: &Formula) -> Vec<Module> {
    let formula = create_modules(formula);
    let (graph, root) = (&formula.graph, formula.root);
    if root.node() == 0 {
        return vec![Module { leaves: Vec::new(), gates: Vec::new(), root }];
    }
    let dates = dates(&formula);
    let uses = graph.uses(root);
    let at_rest = graph.at_rest();
    let (mut modules, mut numbers) = (Vec::new(), vec![0; graph.len()]);
    for top in (1..graph.len()).filter(|&node| uses[node] > 0 && dates[node].is_module) {
        if graph[top].inputs.is_empty() && top != root.node() {
            continue;
        }
        let is_leaf = |node: usize| graph[node].inputs.is_empty() || node != top && dates[node].is_module;
        let (mut nodes, mut local) = (vec![top], FxHashMap::from_iter([(top, Lit::FALSE)]));
        let mut next = 0;
        while let Some(&node) = nodes.get(next) {
            let inputs = graph[node].inputs.iter().map(|it| it.node()).filter(|_| !is_leaf(node));
            nodes.extend(inputs.filter(|&input| local.insert(input, Lit::FALSE).is_none()));
            next += 1;
        }
        nodes.sort_unstable_by_key(|&node| (!is_leaf(node), node));
        let (mut leaves, mut gates) = (Vec::new(), Vec::new());
        for (at, &node) in (1..).zip(&nodes) {
            let Term { op, inputs } = &graph[node];
            local.insert(node, Lit::of(at) ^ (is_leaf(node) && at_rest[node]));
            match *op {
                Op::Variable(number) => leaves.push(Leaf::Variable(number)),
                _ if is_leaf(node) => leaves.push(Leaf::Module(numbers[node])),
                op => gates.push(Term {
                    op,
                    inputs: inputs.iter().map(|it| local[&it.node()] ^ it.is_negated()).collect(),
                }),
            }
        }
        let negate = if top == root.node() { root.is_negated() } else { at_rest[top] };
        numbers[top] = modules.len();
        modules.push(Module { leaves, gates, root: local[&top] ^ negate });
    }
    modules
}
