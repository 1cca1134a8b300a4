//! The two annotations by which the autoscaler takes on an owner.

use serde_json::Value;

use crate::base::labels::{AUTOSCALER_MAX_SIZE, AUTOSCALER_MIN_SIZE};
use crate::report::Size;

pub(crate) struct AutoscalerBounds<'a> {
    pub min: Result<i32, NotANumber<'a>>,
    pub max: Result<i32, NotANumber<'a>>,
}

pub(crate) struct NotANumber<'a> {
    pub key: &'static str,
    pub text: &'a str,
}

impl<'a> AutoscalerBounds<'a> {
    /// `None` unless the metadata has both.
    pub fn of(metadata: &'a Value) -> Option<Self> {
        let bound = |key: &'static str| {
            let text = metadata["annotations"][key].as_str()?;
            Some(text.parse().map_err(|_| NotANumber { key, text }))
        };
        Some(Self { min: bound(AUTOSCALER_MIN_SIZE)?, max: bound(AUTOSCALER_MAX_SIZE)? })
    }

    /// `None` for bounds that the autoscaler refuses.
    pub fn size(self) -> Option<Size> {
        let size = Size { min: self.min.ok()?.try_into().ok()?, max: self.max.ok()?.try_into().ok()? };
        (size.min <= size.max).then_some(size)
    }
}
