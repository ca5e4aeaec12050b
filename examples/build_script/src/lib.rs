//! The controller of a door.

const UNLOCKED_FOR_MS: u64 = 5000;

/// A door, which starts locked.
#[derive(Default)]
pub struct Door {
    /// The time until it locks again, or zero while it is locked.
    left_ms: u64,
}

impl Door {
    pub fn is_locked(&self) -> bool {
        self.left_ms == 0
    }

    pub fn show_badge(&mut self, is_valid: bool) {
        if is_valid && self.is_locked() {
            self.left_ms = UNLOCKED_FOR_MS;
        }
    }

    pub fn pass(&mut self) {
        self.left_ms = 0;
    }

    pub fn elapse(&mut self, ms: u64) {
        self.left_ms = self.left_ms.saturating_sub(ms);
    }
}
