//! Why a template gave no output.

/// The class of a [`TemplateError`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Go refuses to parse the template.
    Syntax,
    /// Go fails to execute the template on this data.
    Execution,
    /// Go may well succeed, but we cannot tell with what output.
    Unpredictable,
    /// The template is past one of our limits, which Go does not share.
    Limit,
}

/// A template's failure. The message holds no data, except for the text given to `fail`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct TemplateError {
    /// The line within the template, from 1.
    pub line: usize,
    /// What went wrong.
    pub message: String,
    /// Whether Go fails too.
    pub kind: ErrorKind,
    /// The text that was given to `fail`, if that is what failed.
    pub raised: Option<String>,
}

/// A failure that has no line yet.
#[derive(Debug)]
pub(super) struct Fault {
    kind: ErrorKind,
    message: String,
    /// Whether the message is the template's own, from `fail`.
    is_raised: bool,
}

pub(super) type Outcome<T> = Result<T, Fault>;

impl Fault {
    pub(super) fn syntax(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Syntax, message: message.into(), is_raised: false }
    }

    pub(super) fn execution(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Execution, message: message.into(), is_raised: false }
    }

    pub(super) fn raised(message: impl Into<String>) -> Self {
        Self { is_raised: true, ..Self::execution(message) }
    }

    pub(super) fn unpredictable(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Unpredictable, message: message.into(), is_raised: false }
    }

    pub(super) fn limit(message: impl Into<String>) -> Self {
        Self { kind: ErrorKind::Limit, message: message.into(), is_raised: false }
    }

    /// Names the function that failed.
    pub(super) fn within(self, function: &str) -> Self {
        if self.is_raised { self } else { Self { message: format!("{function}: {}", self.message), ..self } }
    }

    pub(super) fn at(self, line: usize) -> TemplateError {
        let Self { kind, message, is_raised } = self;
        match is_raised {
            true => TemplateError { line, kind, message: format!("fail: {message}"), raised: Some(message) },
            false => TemplateError { line, kind, message, raised: None },
        }
    }
}
