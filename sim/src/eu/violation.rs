//! A broken rule, before it is known which instruction and thread broke it.

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub lane: Option<u32>,
    pub rule: String,
}

/// Boxed, so that success costs one register.
pub type Outcome<T = ()> = Result<T, Box<Violation>>;

impl Violation {
    #[cold]
    pub fn new(rule: impl ToString) -> Box<Self> {
        Box::new(Self { lane: None, rule: rule.to_string() })
    }

    pub fn in_lane(mut self: Box<Self>, lane: u32) -> Box<Self> {
        self.lane = Some(lane);
        self
    }
}

/// Returns a [`Violation`] with the formatted text unless the condition holds.
macro_rules! require {
    ($holds:expr, $($rule:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err($crate::eu::violation::Violation::new(format_args!($($rule)+)));
        }
    };
}
pub(super) use require;
