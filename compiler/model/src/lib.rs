//! The integrated model.
