//! Safety analyses: what holds of a model, and which faults bring each hazard about.

pub mod causes;
pub mod fmeca;
pub mod trees;
pub mod verify;
