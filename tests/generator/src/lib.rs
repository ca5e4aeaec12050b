//! Seeded random specs: small, well typed, and dense in the rules of the semantics.
//!
//! This is swarm testing (Groce et al., 2012). Each spec draws its own subset of [`Feature`]s,
//! because a spec with everything in it is large, and mostly dies early of a run-time error.
//!
//! A spec is made in two passes. The *plan* declares every name with its type. The *writer* then
//! fills in the bodies, and knows the bounds of each integer expression, so that values fit where
//! they go unless [`Feature::Errors`] asks otherwise.
//!
//! ```
//! use faultweave_generator::{Feature, Options, spec};
//!
//! let options = Options::core().with(Feature::Channels).without(Feature::Time);
//! let text = spec(7, &options);
//! assert!(text.contains("channel ") && !text.contains("tick "));
//! assert_eq!(text, spec(7, &options));
//! ```

mod corpus;
mod dice;
mod driver;
mod expr;
mod fault;
mod feature;
mod machine;
mod plan;
mod property;
mod statement;
mod term;
mod types;
mod writer;

pub use corpus::project_specs;
pub use feature::{Feature, Options};

/// The text of a spec that has no errors, though it may have warnings.
///
/// The same seed and options give the same text on every machine.
pub fn spec(seed: u64, options: &Options) -> String {
    let dice = dice::Dice::new(seed);
    let features = options.draw(&dice);
    let plan = plan::Plan::new(&dice, &features);
    format!("// Generated from seed {seed}.\n{}", writer::Writer::new(&dice, &features, &plan).spec())
}
