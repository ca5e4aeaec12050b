//! The four criteria for mitigation tests. `failures::select` says what each of them picks.

/// Which pairs of position and failure are tested.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Criterion {
    C1,
    C2,
    #[default]
    C3,
    C4,
}

impl Criterion {
    /// All four, the strongest first.
    pub const ALL: [Criterion; 4] = [Criterion::C1, Criterion::C2, Criterion::C3, Criterion::C4];
}

impl std::str::FromStr for Criterion {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Criterion::ALL
            .into_iter()
            .find(|it| format!("{it:?}").eq_ignore_ascii_case(text))
            .ok_or("expected C1, C2, C3 or C4")
    }
}
