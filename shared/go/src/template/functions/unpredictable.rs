//! Functions that exist, but whose result we cannot give.

use super::Parameter::{Any, Int, Text};
use super::{Call, Function, fixed};
use crate::template::error::{Fault, Outcome};
use crate::template::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("randInt", &[Int, Int], random),
    fixed("shuffle bcrypt genPrivateKey", &[Text], random),
    fixed("htpasswd encryptAES", &[Text, Text], random),
    fixed("genCA", &[Text, Int], random),
    fixed("genCAWithKey", &[Text, Int, Text], random),
    fixed("genSelfSignedCert", &[Text, Any, Any, Int], random),
    fixed("genSelfSignedCertWithKey", &[Text, Any, Any, Int, Text], random),
    fixed("genSignedCert", &[Text, Any, Any, Int, Any], random),
    fixed("genSignedCertWithKey", &[Text, Any, Any, Int, Any, Text], random),
    fixed("ago", &[Any], |_| Err(Fault::unpredictable("the result depends on the controller's clock"))),
    fixed("toDate mustToDate", &[Text, Text], |_| {
        Err(Fault::unpredictable("the result depends on the controller's time zone"))
    }),
    fixed("unixEpoch", &[Any], needs_time),
    fixed("mustDateModify must_date_modify", &[Text, Any], needs_time),
    fixed("decryptAES buildCustomCert", &[Text, Text], cryptographic),
    fixed("derivePassword", &[Any, Text, Text, Text, Text], cryptographic),
];

fn random(_: &Call) -> Outcome<Value> {
    Err(Fault::unpredictable("the result is random"))
}

fn cryptographic(_: &Call) -> Outcome<Value> {
    Err(Fault::unpredictable("we do not compute this function"))
}

/// Only `toDate` makes a time, and execution has stopped there.
fn needs_time(_: &Call) -> Outcome<Value> {
    Err(Fault::execution("the last argument must be a time"))
}
