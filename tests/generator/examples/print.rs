//! Prints the spec of a seed: `cargo run -p faultweave-generator --example print -- SEED [additions]`.

use faultweave_generator::{Options, spec};

fn main() {
    let mut args = std::env::args().skip(1);
    let Some(seed) = args.next().and_then(|seed| seed.parse().ok()) else {
        eprintln!("usage: print SEED [additions]");
        std::process::exit(2);
    };
    let options = if args.next().is_some() { Options::with_additions() } else { Options::core() };
    print!("{}", spec(seed, &options));
}
