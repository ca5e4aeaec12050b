//! A component that is tested periodically, and whose repairs and tests take time.
//!
//! It is working, failed unnoticed, or under repair. Each phase moves probability between these three by a matrix, and
//! any number of whole periods is a power of one.

const WORKING: usize = 0;
const HIDDEN: usize = 1;
const IN_REPAIR: usize = 2;

/// For each state, the probability of each state after some phase.
type Matrix = [[f64; 3]; 3];

/// The arguments of a `<periodic-test>`, but for the time.
pub(super) struct Periodic {
    rate: f64,
    rate_in_test: f64,
    repair: f64,
    interval: f64,
    first: f64,
    /// The probability that a test itself breaks it.
    broken_by_test: f64,
    test_length: f64,
    works_in_test: bool,
    /// The probability that a test finds a failure.
    coverage: f64,
    /// The probability that a repair leaves it failed.
    bad_repair: f64,
}

fn then(a: Matrix, b: Matrix) -> Matrix {
    a.map(|row| [0, 1, 2].map(|to| (0..3).map(|via| row[via] * b[via][to]).sum()))
}

/// The probability of at least one event, given how many are to be expected.
pub(super) fn exposed(mean: f64) -> f64 {
    -libm::expm1(-mean)
}

impl Periodic {
    pub fn new(arguments: &[f64]) -> Option<Periodic> {
        let [
            rate,
            rate_in_test,
            repair,
            interval,
            first,
            broken_by_test,
            test_length,
            works,
            coverage,
            bad_repair,
        ] = match *arguments {
            [rate, repair, interval, first] => [rate, rate, repair, interval, first, 0.0, 0.0, 1.0, 1.0, 0.0],
            _ => arguments.try_into().ok()?,
        };
        let is_valid =
            interval > 0.0 && test_length <= interval && broken_by_test.max(coverage).max(bad_repair) <= 1.0;
        let works_in_test = works != 0.0;
        is_valid.then_some(Periodic {
            rate,
            rate_in_test,
            repair,
            interval,
            first,
            broken_by_test,
            test_length,
            works_in_test,
            coverage,
            bad_repair,
        })
    }

    /// The probability that it is not working at `time`.
    pub fn unavailability(&self, time: f64) -> f64 {
        let mut whole = self.service(time.min(self.first));
        if time <= self.first {
            return whole[WORKING][HIDDEN];
        }
        let since = (time - self.first) % self.interval;
        let mut periods = ((time - self.first - since) / self.interval).round() as u64;
        let mut power =
            then(self.test(self.test_length, true), self.service(self.interval - self.test_length));
        while periods > 0 {
            if periods % 2 == 1 {
                whole = then(whole, power);
            }
            (power, periods) = (then(power, power), periods / 2);
        }
        let last = if since <= self.test_length {
            self.test(since, self.works_in_test)
        } else {
            then(self.test(self.test_length, true), self.service(since - self.test_length))
        };
        let end = then(whole, last)[WORKING];
        (end[HIDDEN] + end[IN_REPAIR]).min(1.0)
    }

    /// So long in service.
    fn service(&self, time: f64) -> Matrix {
        let fails = exposed(self.rate * time);
        [[1.0 - fails, fails, 0.0], [0.0, 1.0, 0.0], self.mending(time)]
    }

    /// The first `time` of a test. What it has found is repaired from its end on.
    fn test(&self, time: f64, works: bool) -> Matrix {
        let fails = if works {
            self.broken_by_test + (1.0 - self.broken_by_test) * exposed(self.rate_in_test * time)
        } else {
            1.0
        };
        let missed = 1.0 - self.coverage;
        [
            [1.0 - fails, fails * missed, fails * self.coverage],
            [0.0, missed, self.coverage],
            self.mending(time),
        ]
    }

    /// Where a component under repair is after `time`.
    fn mending(&self, time: f64) -> [f64; 3] {
        let gap = (self.repair - self.rate).abs();
        let spread = if gap > 0.0 { exposed(gap * time) / gap } else { time };
        let works =
            (1.0 - self.bad_repair) * self.repair * libm::exp(-self.repair.min(self.rate) * time) * spread;
        [works, (exposed(self.repair * time) - works).max(0.0), libm::exp(-self.repair * time)]
    }
}
