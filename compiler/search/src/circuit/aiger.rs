//! A system in the binary AIGER format (Biere, 2007), which hardware model checkers read.
//!
//! That format has only `and` gates, and latches that begin at 0. So a latch holds how its bit differs from the first
//! root. With several roots, further inputs pick one in the first frame. A step that does not settle changes nothing.

use super::System;
use super::gates::{Gates, Image, Wire};
use crate::code::Kind;

impl System<'_> {
    /// The file with these named `outputs`, which are wires of `gates`. That has the gates of the system, and no further inputs.
    pub fn aiger(&self, gates: &Gates, outputs: &[(String, Wire)]) -> Vec<u8> {
        let (mut plain, first) = (Gates::default(), &self.roots[0].state);
        let inputs = plain.inputs(self.inputs + self.roots.len() - 1);
        let latches = plain.inputs(first.len() + usize::from(self.roots.len() > 1));
        let mut state = Vec::from_iter(latches.iter().zip(first).map(|(latch, &bit)| latch.inverted_if(bit)));
        for (root, &picked) in self.roots[1..].iter().zip(&inputs[self.inputs..]) {
            let is_chosen = plain.and(picked, !latches[first.len()]);
            for (wire, &bit) in state.iter_mut().zip(&root.state) {
                *wire = plain.ite(is_chosen, bit.into(), *wire);
            }
        }
        let bind = |_: &mut Gates, _: &Image, node: usize| {
            self.latch_at(Wire::of(node)).map_or(Wire::of(node), |at| state[at])
        };
        let image = plain.import(gates, |_| true, bind);
        let settles = image.of(self.settles);
        let next = self.next.iter().zip(&state).zip(first);
        let next = next.map(|((&next, &now), &bit)| plain.ite(settles, image.of(next), now).inverted_if(bit));
        let next = Vec::from_iter(next.chain([Wire::TRUE]).take(latches.len()));
        let wires = Vec::from_iter(outputs.iter().map(|it| image.of(it.1)));

        let ands = Ands::new(&plain, inputs.len() + latches.len(), [&next[..], &wires].concat());
        let counts = [
            ands.variables,
            inputs.len(),
            latches.len(),
            wires.len(),
            ands.variables - inputs.len() - latches.len(),
        ];
        let mut file = format!("aig {}\n", counts.map(|it| it.to_string()).join(" "));
        file.extend(next.iter().chain(&wires).map(|&wire| format!("{}\n", ands.literal(wire))));
        let names = String::from_iter(outputs.iter().enumerate().map(|(at, it)| format!("o{at} {}\n", it.0)));
        let (ports, moves) = self.legend();
        [file.as_bytes(), &ands.bytes, ports.as_bytes(), names.as_bytes(), b"c\n", moves.as_bytes()].concat()
    }

    /// The names of the inputs that mean something, and the number of each kind of move.
    fn legend(&self) -> (String, String) {
        let (circuit, model, mut moves) = (self.circuit, self.model, String::new());
        let mut buses = vec![("move".to_owned(), Vec::from_iter(circuit.selector()))];
        for (at, kind) in self.kinds.iter().map(|&at| (at, circuit.layout.kinds[at])) {
            let name = match kind {
                Kind::Input(event) => model.events[event].name.clone(),
                _ => model.show_move(&kind.with(model, &[])),
            };
            buses.extend(
                circuit.argument_ports(kind).enumerate().map(|(nth, ports)| (format!("{name}.{nth}"), ports)),
            );
            moves += &format!("move {at}: {name}\n");
        }
        let choices =
            circuit.choices.iter().map(|it| it.inputs.iter().map(|&wire| circuit.port(wire)).collect());
        buses.extend(choices.enumerate().map(|(nth, ports)| (format!("choose.{nth}"), ports)));
        let bits = buses.iter().flat_map(|(name, ports)| {
            ports.iter().enumerate().map(move |(bit, port)| format!("i{port} {name}[{bit}]\n"))
        });
        let starts = (1..self.roots.len()).map(|root| format!("i{} start.{root}\n", self.inputs + root - 1));
        (bits.chain(starts).collect(), moves)
    }
}

/// The `and` gates of a file.
struct Ands {
    /// The literal of each node, how many variables there are so far, and the gates as the file has them.
    literals: Vec<usize>,
    variables: usize,
    bytes: Vec<u8>,
}

impl Ands {
    /// Those that `roots` depend on. The first nodes of `gates` are so many `ports`.
    fn new(gates: &Gates, ports: usize, roots: Vec<Wire>) -> Ands {
        let mut ands = Ands {
            literals: (0..gates.len()).map(|node| 2 * node).collect(),
            variables: ports,
            bytes: Vec::new(),
        };
        let mut cone = vec![false; gates.len()];
        gates.extend_cone(&mut cone, roots, |_| None);
        for (node, gate) in
            (0..gates.len()).filter(|&node| cone[node]).filter_map(|node| Some((node, gates.gate(node)?)))
        {
            let [select, a, b] = gate.map(|wire| ands.literal(wire));
            let picks_a = ands.add(select, a);
            ands.literals[node] = if gate[2] == Wire::FALSE {
                picks_a
            } else {
                let picks_b = ands.add(select ^ 1, b);
                ands.add(picks_a ^ 1, picks_b ^ 1) ^ 1
            };
        }
        ands
    }

    fn literal(&self, wire: Wire) -> usize {
        self.literals[wire.node()] ^ usize::from(wire.is_inverted())
    }

    fn add(&mut self, a: usize, b: usize) -> usize {
        self.variables += 1;
        for mut delta in [2 * self.variables - a.max(b), a.abs_diff(b)] {
            while delta >= 0x80 {
                self.bytes.push(delta as u8 | 0x80);
                delta >>= 7;
            }
            self.bytes.push(delta as u8);
        }
        2 * self.variables
    }
}
