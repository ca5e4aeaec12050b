//! What the language's own words mean, for hover, completion and signature help.

/// Where a built-in function may be called.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Habitat {
    Expression,
    Statement,
    Claim,
    Property,
    Formula,
    Timer,
}

/// A built-in function, gate or operator.
pub(crate) struct Function {
    pub name: &'static str,
    pub habitat: Habitat,
    /// A last one that ends in `..` may be repeated.
    pub params: &'static [&'static str],
    pub meaning: &'static str,
}

macro_rules! functions {
    ($($habitat:ident { $($name:literal $params:tt $meaning:literal)* })*) => {
        pub(crate) const FUNCTIONS: &[Function] =
            &[$($(Function { name: $name, habitat: Habitat::$habitat, params: &$params, meaning: $meaning },)*)*];
    };
}

functions! {
    Expression {
        "min" ["a", "b"] "The smaller of two integers."
        "max" ["a", "b"] "The larger of two integers."
        "abs" ["a"] "An integer without its sign."
        "len" ["channel"] "How many messages wait on a channel."
        "active" ["fault"] "Whether a fault is active."
        "any" ["i in range: condition"] "Whether the condition holds for some index."
        "all" ["i in range: condition"] "Whether the condition holds for every index."
        "count" ["i in range: condition"] "For how many indices the condition holds."
    }
    Statement {
        "choose" ["options.."] "The environment picks one of the options, or a value of one range."
    }
    Claim {
        "sent" ["event"] "Whether this step had that input, output or message. `sent(e if condition)` tests its arguments."
    }
    Property {
        "always" ["formula"] "True now and after every later step."
        "eventually" ["formula"] "True now or after some later step."
        "next" ["formula"] "True after the next step."
        "until" ["meanwhile", "goal"] "The goal comes, and the first formula holds up to then."
    }
    Formula {
        "and" ["inputs.."] "True when all inputs are."
        "or" ["inputs.."] "True when some input is."
        "not" ["input"] "True when its input is false."
        "xor" ["a", "b"] "True when exactly one input is."
        "atleast" ["k", "inputs.."] "True when k or more inputs are."
        "inhibit" ["input", "condition"] "True when the input and the condition both are."
        "pand" ["inputs.."] "True when all inputs are, and they last became true from left to right."
        "held" ["duration", "input"] "True once the input has been true for that long without a break."
        "within" ["duration", "input"] "True while the input has been true for less than that long."
        "latched" ["input"] "True for good once the input has been true."
        "total" ["duration", "input"] "True for good once the input has been true for that long in all."
    }
    Timer {
        "start" ["duration"] "Starts the timer, afresh if it is running."
        "stop" [] "Stops the timer."
    }
}

pub(crate) fn function(name: &str) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|it| it.name == name)
}

/// The names of the built-in types.
pub(crate) const TYPES: [&str; 5] = ["bool", "int", "duration", "rate", "real"];

/// The meaning of a keyword.
pub(crate) fn keyword(word: &str) -> Option<&'static str> {
    Some(match word {
        "import" => "Makes another file part of the system. The path counts from this file.",
        "tick" => "The resolution of time. Inputs and faults happen only between ticks.",
        "const" => "A value that is fixed for a run; `--set NAME=VALUE` overrides one at the top level.",
        "type" => "A name for a type.",
        "enum" => "A type with named values, which are written `Enum.Value`.",
        "fn" => "A function with no effects and no recursion.",
        "signal" => "A value that is computed whenever it is read. A fault can override it.",
        "input" => "An event that comes from the environment.",
        "output" => "An event that goes to the environment: what a test observes.",
        "message" => {
            "An event between machines. It is handled in the same step, unless it goes `via` a channel."
        }
        "channel" => "A queue of messages, which the environment delivers when it likes.",
        "requirement" => "A requirement that transitions, checks and failures can name after `traces`.",
        "machine" => "A state machine. It reads any machine, and writes only its own variables.",
        "plant" | "actuator" => "A machine's role. Its time runs on while a mitigation is tested.",
        "sensor" | "controller" => "A machine's role. It pauses while a mitigation is tested.",
        "fault" => "Something that can go wrong. Its effects hold from its injection.",
        "invariant" => {
            "Must hold after every step of every run without faults, or with as many as it `tolerates`."
        }
        "hazard" => "Is reached when its condition is true after a step.",
        "tree" => "A fault tree. It is also a hazard, which is reached when its top is true.",
        "failures" => "A table of failure modes.",
        "mitigation" => "How the real system must respond to a failure.",
        "response" => {
            "`when A then B within D`: whenever A is true, B is true before more than D has passed."
        }
        "property" => "A temporal formula about endless runs.",
        "scenario" => "Conditions that some run must meet one after the other.",
        "common" => "A common-cause group: faults that one cause can bring about all at once.",
        "component" => {
            "Declarations that are written once, and that each `part` made of them has for itself."
        }
        "part" => {
            "One use of a component, with arguments by name. What it declares is reached as `part.name`."
        }
        "rate" => {
            "How often something happens, as in `2e-6/h` or `2000 fit`. It is also a type for constants."
        }
        "real" => {
            "The type of a constant such as `0.4`, for probabilities and factors. It never enters behaviour."
        }
        "fit" => "Failures in time, a unit for rates: `1 fit` is `1e-9/h`.",
        "probability" => "How likely this is, as a number from 0 to 1.",
        "beta" => "The share of each member's rate or probability that is due to the common cause.",
        "tested" => "The time between the proof tests that find this fault and mend it.",
        "var" => "A variable of the machine.",
        "clamp" => "A value outside the range becomes the nearest bound.",
        "wrap" => "A value outside the range wraps around.",
        "timer" => "A timer that keeps running when the state changes. `on NAME` reacts to it.",
        "state" => "A state. The transitions of the states inside it are tried before its own.",
        "initial" => "The state in which a machine, or the state around this one, starts.",
        "final" => "A state in which the machine may rest: stopping here is no deadlock.",
        "entry" => "Runs whenever the state is entered.",
        "exit" => "Runs whenever the state is left.",
        "on" => "Reacts to an input, a message or a timer. The first transition whose guard holds is taken.",
        "after" => "Is offered once, when the machine has been in this state for that long.",
        "every" => "Is offered at each multiple of the period since the start of the run.",
        "when" => "As soon as the condition holds; with `for`, once it has held for that long.",
        "priority" => "This transition is tried before those of the states.",
        "ignore" => "Having no transition for these events is intended. It changes no behaviour.",
        "traces" => "The requirements that this serves.",
        "send" => "Sends an output or a message.",
        "while" => "When this can happen.",
        "weight" => "The input's share in usage-based tests.",
        "via" => "The channel on which the message waits to be delivered.",
        "permanent" => "Once injected, the fault stays.",
        "transient" => "The fault can be cleared and injected again.",
        "override" => "Gives a signal another value. `nominal` is the one that it would have.",
        "hold" => "Keeps a signal at the value that it had just before the injection.",
        "drop" => "The input, message or output is lost.",
        "corrupt" => "Replaces an event's arguments.",
        "duplicate" => "The event arrives twice in a row.",
        "delay" => "The message arrives that much later.",
        "block" => "The transition with this label is never enabled.",
        "freeze" => "The machine takes no transition, and what falls due is lost.",
        "triggers" => "While this fault is active, so are those. A cause counts them as one.",
        "tolerates" => "The claim is about runs with up to this many different faults.",
        "explains" => "Claims that whenever that hazard is true, this tree's top is or has been.",
        "top" => "The formula of the tree's top event.",
        "gate" => "A named formula.",
        "event" => "A leaf of the tree: bound to a condition, or `external`.",
        "external" => "The event lies outside the model, and acts as a transient fault.",
        "alongside" => "The other machines keep working while this mitigation runs.",
        "avoid" => "A condition that stays false throughout the scenario.",
        "resume" => "After the mitigation, the test goes on with its next move.",
        "stop" => "After the mitigation, the test ends.",
        "rollback" => "After the mitigation, all is put back as it last was in that state.",
        "rollforward" => "After the mitigation, that machine enters that state.",
        "deferred" => "The mitigation waits until the test next reaches that state.",
        "retry" => "After the mitigation, the last move is made again, up to this many times.",
        "internal" => "Redundancy masks the failure, which is never cleared.",
        _ => return None,
    })
}

/// The meaning of a failure's field.
pub(crate) fn field(name: &str) -> Option<&'static str> {
    Some(match name {
        "fault" => "The fault behind this failure. Every failure needs one.",
        "severity" => "`catastrophic`, `critical`, `marginal` or `negligible`.",
        "rate" => "The failure rate of the item, as in `2e-6/h`.",
        "ratio" => "This mode's share of the item's rate.",
        "loss" => "The probability that this mode causes the loss.",
        "applies" => "The states in which it can happen; `Machine.*` is all of a machine's.",
        "mitigation" => "The mitigation that must follow it.",
        "traces" => "The requirements that this serves.",
        "detected" => "The condition under which the failure shows. The mitigation starts then.",
        "safe" => "`CONDITION within DURATION`: how soon after detection the system must be safe.",
        "item" | "effect" | "cause" | "note" => "Text for the worksheet.",
        "cost" => "A range that replaces the severity's band of loss.",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use faultweave_analysis::{BUILT_INS, FIELDS, GATES, TEMPORAL_OPERATORS};
    use faultweave_syntax::DECLARATION_KEYWORDS;

    use super::*;

    #[test]
    fn it_has_all_that_the_compiler_knows() {
        for (name, arguments) in BUILT_INS.into_iter().chain(TEMPORAL_OPERATORS) {
            assert_eq!(function(name).map(|it| it.params.len()), Some(arguments), "{name}");
        }
        assert!(GATES.into_iter().all(|it| function(it).is_some()));
        assert!(FIELDS.into_iter().all(|it| field(it).is_some()));
        assert!(DECLARATION_KEYWORDS.into_iter().all(|it| keyword(it).is_some()));
    }
}
