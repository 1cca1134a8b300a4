//! `semver`, `semverCompare` and the methods of a version.

mod constraint;

use std::cmp::Ordering;

use semver::{BuildMetadata, Prerelease};

use super::Parameter::{self, Text};
use super::{Call, Function, fixed};
use crate::template::Libraries;
use crate::template::error::{Fault, Outcome};
use crate::template::value::{IntegerType, Value, Version};

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("semver", &[Text], |call| Ok(Version::parse(call.text(0)?)?.into())),
    fixed("semverCompare", &[Text, Text], |call| {
        call.budget.steps(call.text(0)?.len())?;
        Ok(constraint::allows(call.text(0)?, &Version::parse(call.text(1)?)?, call.libraries())?.into())
    }),
];

/// Each gets its receiver ahead of the declared arguments.
const METHODS: &[Function] = &[
    fixed("Major", &[], |call| number(version(call, 0)?.parts.major)),
    fixed("Minor", &[], |call| number(version(call, 0)?.parts.minor)),
    fixed("Patch", &[], |call| number(version(call, 0)?.parts.patch)),
    fixed("Prerelease", &[], |call| Ok(version(call, 0)?.parts.pre.as_str().into())),
    fixed("Metadata", &[], |call| Ok(version(call, 0)?.parts.build.as_str().into())),
    fixed("String Value", &[], |call| Ok(version(call, 0)?.to_string().into())),
    fixed("IncMajor", &[], |call| change(call, |old| Some(semver::Version::new(old.major.wrapping_add(1), 0, 0)))),
    fixed("IncMinor", &[], |call| {
        change(call, |old| Some(semver::Version::new(old.major, old.minor.wrapping_add(1), 0)))
    }),
    fixed("IncPatch", &[], |call| {
        change(call, |old| {
            Some(semver::Version::new(old.major, old.minor, old.patch.wrapping_add(old.pre.is_empty().into())))
        })
    }),
    fixed("SetPrerelease", &[Text], |call| {
        let text = call.text(1)?;
        change(call, |old| Some(semver::Version { pre: Prerelease::new(text).ok()?, ..old }))
    }),
    fixed("SetMetadata", &[Text], |call| {
        let text = call.text(1)?;
        change(call, |old| Some(semver::Version { build: BuildMetadata::new(text).ok()?, ..old }))
    }),
    fixed("MarshalJSON MarshalText", &[], |_| Err(Fault::unpredictable("we do not compute this method"))),
];

const POINTER_METHODS: &[Function] = &[
    fixed("Original", &[], |call| Ok(version(call, 0)?.original.as_str().into())),
    fixed("Compare", &[Parameter::Version], |call| Ok(Value::int(order(call)? as i64))),
    fixed("Equal", &[Parameter::Version], |call| {
        let forgives_nil = call.any(1).is_nil() && call.libraries() > Libraries::Sprig32;
        Ok((!forgives_nil && order(call)?.is_eq()).into())
    }),
    fixed("LessThan", &[Parameter::Version], |call| Ok(order(call)?.is_lt().into())),
    fixed("GreaterThan", &[Parameter::Version], |call| Ok(order(call)?.is_gt().into())),
    fixed("LessThanEqual", &[Parameter::Version], |call| or_equal(call, Ordering::is_le)),
    fixed("GreaterThanEqual", &[Parameter::Version], |call| or_equal(call, Ordering::is_ge)),
];

pub fn version_method(receiver: &Version, name: &str) -> Outcome<&'static Function> {
    let mut methods = METHODS.iter().chain(if receiver.is_pointer { POINTER_METHODS } else { &[] });
    let found = methods.find(|method| method.names.split(' ').any(|candidate| candidate == name));
    found.ok_or_else(|| Fault::execution(format!("this version has no method .{name}")))
}

fn version<'c>(call: &'c Call, index: usize) -> Outcome<&'c Version> {
    match call.any(index) {
        Value::Version(version) => Ok(version),
        _ => Err(Fault::execution("the other version is missing")),
    }
}

fn number(part: u64) -> Outcome<Value> {
    let part = part.try_into().map_err(|_| Fault::unpredictable("the number is too large for us"))?;
    Ok(Value::Integer(part, IntegerType::Uint64))
}

fn change(call: &Call, make: impl FnOnce(semver::Version) -> Option<semver::Version>) -> Outcome<Value> {
    let old = version(call, 0)?;
    let parts = make(old.parts.clone()).ok_or_else(|| Fault::execution("the text cannot be part of a version"))?;
    Ok(old.with_parts(parts)?.into())
}

fn or_equal(call: &Call, holds: fn(Ordering) -> bool) -> Outcome<Value> {
    if call.libraries() == Libraries::Sprig32 {
        return Err(Fault::execution("the method does not exist before Sprig 3.3"));
    }
    Ok(holds(order(call)?).into())
}

fn order(call: &Call) -> Outcome<Ordering> {
    Ok(version(call, 0)?.compare(version(call, 1)?))
}
