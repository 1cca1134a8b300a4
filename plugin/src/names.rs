//! Arguments whose values are names from the core's tables.

use std::ffi::OsStr;

use capi_check::report::{Code, Condition};
use clap::builder::{PossibleValue, TypedValueParser};

/// Offers every name for completion, but leaves refusals to the core: clap's would list every code.
#[derive(Clone)]
pub(crate) struct Named<T> {
    names: fn() -> Vec<&'static str>,
    parse: fn(&str) -> Result<T, capi_check::Error>,
}

impl Named<&'static Code> {
    pub(crate) fn codes() -> Self {
        Self { names: || Code::all().iter().map(|code| code.name).collect(), parse: Code::named }
    }
}

impl Named<Condition> {
    pub(crate) fn conditions() -> Self {
        Self { names: || Condition::all().map(|condition| condition.name()).collect(), parse: str::parse }
    }
}

impl<T: Clone + Send + Sync + 'static> TypedValueParser for Named<T> {
    type Value = T;

    fn parse_ref(&self, command: &clap::Command, arg: Option<&clap::Arg>, value: &OsStr) -> Result<T, clap::Error> {
        self.parse.parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new((self.names)().into_iter().map(PossibleValue::new)))
    }
}
