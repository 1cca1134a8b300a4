//! Writing to stdout and stderr.

use std::io::{self, Write};

use anstream::adapter::strip_str;
use anstream::stream::{AsLockedWrite, RawStream};
use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result};
use capi_check_view::{Line, error_lines, paragraph};

use crate::files::atomic::Content;

/// Writes text that has no colour in it.
pub(crate) fn print(text: &str) -> Result<()> {
    settle(write(io::stdout(), text))
}

/// As [`print`], for text that is written as it is made.
pub(super) fn print_with(content: impl Content) -> Result<()> {
    settle(content(&mut io::stdout()).and_then(|()| io::stdout().flush()))
}

/// Writes lines for people to read.
pub(crate) fn print_lines(lines: &[Line]) -> Result<()> {
    print_coloured(&paragraph(lines, width()))
}

pub(super) fn print_coloured(text: &str) -> Result<()> {
    settle(write_coloured(io::stdout(), text))
}

pub(super) fn eprint_coloured(text: &str) {
    // With stderr gone, the exit status is all that is left.
    let _ = write_coloured(io::stderr(), text);
}

/// Says why the command could not run.
pub(crate) fn print_error(error: &anyhow::Error) {
    eprint_coloured(&paragraph(&error_lines(&format!("{error:#}")), usize::MAX));
}

/// The terminal's width. Lines that go to a file or a pipe are not broken, so that they can be searched.
pub(super) fn width() -> usize {
    console::Term::stdout().size_checked().map_or(usize::MAX, |(_, columns)| columns.into())
}

fn write_coloured(stream: impl RawStream + AsLockedWrite, text: &str) -> io::Result<()> {
    match AutoStream::choice(&stream) {
        // Stripping first makes it one write, where the stream would make one for each piece between colours.
        ColorChoice::Never => write(stream, &strip_str(text).to_string()),
        choice => write(AutoStream::new(stream, choice), text),
    }
}

fn write(mut stream: impl Write, text: &str) -> io::Result<()> {
    stream.write_all(text.as_bytes())?;
    stream.flush()
}

/// A reader that has gone, such as `head`, is no error: the verdict stands without it.
fn settle(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result.context("cannot write to stdout"),
    }
}
