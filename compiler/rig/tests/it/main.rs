//! Tests of what needs no adapter. The tests of the command line compile and run the generated code.

mod logs;
