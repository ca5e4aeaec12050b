//! The sizes past which another tool's file is refused. They bound the time, memory and stack of its reader.
//!
//! `docs/limits.md` states them for users.

use crate::Error;

/// The bytes of a file, of an Open-PSA model with all that it includes, and of the text in a worksheet.
pub const MAX_BYTES: usize = 32 << 20;

/// The words and marks of a DOT or Galileo file, the values of a GraphWalker system, and the elements of an
/// Open-PSA model.
pub const MAX_ELEMENTS: usize = 2_000_000;

/// The depth of subgraphs in DOT, and of components and includes in Open-PSA.
pub const MAX_NESTING: usize = 200;

/// The transitions, and the states, of a Mealy machine.
pub const MAX_TRANSITIONS: usize = 80_000;

/// The variables of a GraphWalker system.
pub const MAX_VARIABLES: usize = 1000;

/// The words and marks of one guard or assignment in GraphWalker. This bounds the depth of its tree.
pub const MAX_SCRIPT_TOKENS: usize = 200;

/// The depth of the elements in an XML file, and of an Open-PSA expression through the parameters that it names.
pub const MAX_XML_DEPTH: usize = 200_000;

/// The files of an Open-PSA model. One that is included twice counts twice.
pub const MAX_FILES: usize = 10_000;

/// The events that the common-cause groups of an Open-PSA model stand for.
pub const MAX_COMMON_EVENTS: usize = 100_000;

/// The bytes of a workbook once it is unzipped.
pub const MAX_UNZIPPED_BYTES: usize = 128 << 20;

/// The cells of all sheets, each from A1 to its last row and column with text.
pub const MAX_CELLS: usize = 4_000_000;

/// The failure modes of a worksheet.
pub const MAX_MODES: usize = 50_000;

/// The rows of a sheet, each of which takes much more memory than a cell. No spreadsheet has more.
pub const MAX_ROWS: usize = 1 << 20;

/// The columns of a sheet.
pub const MAX_COLUMNS: usize = 1024;

/// What is left of a limit.
pub(crate) struct Room {
    left: usize,
    /// What a message says of the limit.
    limit: String,
}

impl Room {
    /// Room for `most` of `what`.
    pub fn of(most: usize, what: &str) -> Room {
        Room { left: most, limit: format!("{most} {what}") }
    }

    /// Room for [`MAX_BYTES`].
    pub fn of_text() -> Room {
        Room { left: MAX_BYTES, limit: format!("{} MiB of text", MAX_BYTES >> 20) }
    }

    /// Uses some up. The caller adds the place to the error.
    pub fn take(&mut self, count: usize) -> Result<(), Error> {
        let full = || Error(format!("this passes the limit of {}", self.limit));
        self.left = self.left.checked_sub(count).ok_or_else(full)?;
        Ok(())
    }
}
