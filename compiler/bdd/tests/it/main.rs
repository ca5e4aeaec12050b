//! Every operation against truth tables over six variables.

use faultweave_bdd::{Bdd, Exhausted, Manager};
use faultweave_limits::Limits;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Variable `n` of a table is at level `2 * n`, which leaves room to shift.
fn build(bdd: &mut Manager, table: u64) -> Bdd {
    (0..64).filter(|row| table >> row & 1 == 1).fold(Bdd::FALSE, |f, row: u32| {
        let row = bdd.assignment((0..6).map(|n| (2 * n, row >> n & 1 == 1))).unwrap();
        bdd.or(f, row).unwrap()
    })
}

fn exists(table: u64, vars: u64) -> u64 {
    let holds = |row: u64| (0..64).any(|other| table >> other & 1 == 1 && other & !vars == row & !vars);
    (0..64).filter(|&row| holds(row)).map(|row| 1 << row).sum()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn operations_agree_with_truth_tables(a: u64, b: u64, c: u64, vars in 0..64u64) {
        let mut bdd = Manager::default();
        let [f, g, h] = [a, b & c, c].map(|table| build(&mut bdd, table));
        let b = b & c;
        let cube = bdd.cube((0..6).filter(|n| vars >> n & 1 == 1).map(|n| 2 * n)).unwrap();
        bdd.collect([f, g, h, cube]);
        let results = [
            (bdd.and(f, !g), a & !b),
            (bdd.or(f, g), a | b),
            (bdd.xor(!f, g), !a ^ b),
            (bdd.ite(f, g, !h), a & b | !a & !c),
            (bdd.ite(!f, !h, g), !a & !c | a & b),
            (bdd.exists(g, cube), exists(b, vars)),
            (bdd.and_exists(f, g, cube), exists(a & b, vars)),
        ];
        for (result, table) in results {
            prop_assert_eq!(result, Ok(build(&mut bdd, table)));
        }

        let moved = bdd.shift(f, cube, 1).unwrap();
        for row in 0..64 {
            let value = |level: u32| row >> (level / 2) & 1 == 1 && u64::from(level % 2) == vars >> (level / 2) & 1;
            prop_assert_eq!(bdd.evaluate(moved, value), a >> row & 1 == 1);
        }
        let least = bdd.least(g).map(|set| set.iter().map(|level| 1 << (level / 2)).sum::<u8>());
        prop_assert_eq!(least, (0..64u8).filter(|row| b >> row & 1 == 1).min_by_key(|row| row.reverse_bits()));
    }
}

#[test]
fn an_operation_that_was_broken_off_can_be_finished() {
    let mut bdd = Manager::default();
    let (a, b) = (0x1234_5678_9abc_def0, 0x0f1e_2d3c_4b5a_6978);
    let f = build(&mut bdd, a);
    let g = build(&mut bdd, b);
    bdd.set_limits(Limits::default(), bdd.work() + 3);
    assert_eq!(bdd.xor(f, g), Err(Exhausted::Work));
    bdd.set_limits(Limits { interrupted: std::sync::Arc::new(|| true), ..Limits::default() }, u64::MAX);
    assert_eq!(bdd.xor(f, g), Err(Exhausted::Cancelled));
    bdd.set_limits(Limits::default(), u64::MAX);
    assert_eq!(bdd.xor(f, g), Ok(build(&mut bdd, a ^ b)));
}
