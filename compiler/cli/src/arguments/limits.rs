//! The arguments that limit a search.

use std::num::NonZeroUsize;
use std::time::Duration;

use super::hours;

/// The limits of a search.
#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct SearchArgs {
    /// How many threads to use, and for `run` how many adapters; the result is the same for any number
    /// [default: all cores, and one adapter]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,

    /// Stop searching this long after the command began, and give what is known by then
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub max_time: Option<Duration>,

    /// Stop searching at this much memory [default: 60% of what is free]
    #[arg(long, value_name = "MB", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_memory: Option<u64>,

    /// Only consider runs that inject at most this many different faults
    #[arg(long, value_name = "N")]
    pub max_faults: Option<u32>,
}

/// Reads a positive time, in seconds unless it has a unit.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().or_else(|| Some(hours(text).ok()? * 3600.0));
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|it| !it.is_zero()).ok_or("expected a positive time, such as 0.2, 10s, 5min or 8h")
}
