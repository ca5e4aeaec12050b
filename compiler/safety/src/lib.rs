//! Safety analyses: what holds of a model, and which faults bring each hazard about.

pub mod causes;
mod shortest;
pub mod verify;
