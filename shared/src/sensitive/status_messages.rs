//! Controllers' messages in a status. They quote refused values, which no input need hold, so no search finds them.

use capi_check_schema::withheld::MASK;
use regex::regex;
use serde_json::Value;

use crate::base::json::Json;
use crate::base::kinds::Kind;

/// The message up to the first value that it quotes. Quotes may be nested or cut short, so none is trusted to end.
pub(crate) fn without_values(message: &str) -> String {
    let prose = regex!(
        r#"(?x)^(?:
            (?:webhook|patch|handler)\ "[A-Za-z0-9.-]+" | k8s\.io\ "[a-z0-9.-]+" | Kind=  # names
            | \[[0-9]+\] | \[(?:spec|metadata)\.                                          # paths, and a list of faults
            | n't | \n\ *\*\ | [A-Za-z0-9\ _.,:;/()*%-]
        )*"#
    );
    let before_bare_value = regex!(r"[Vv]alue: |Not found: |error calling [A-Za-z0-9]+: ");
    let prose = prose.find(message).map_or("", |found| found.as_str());
    let shown = before_bare_value.find(prose).map_or(prose, |found| &prose[..found.end()]);
    if shown.len() == message.len() { message.into() } else { format!("{shown}{MASK}") }
}

/// Cuts each such message in an object of Cluster API or a provider.
pub(crate) fn withhold_values(object: &mut Value) {
    if !Kind::of_object(object).is_cluster_api() {
        return;
    }
    for place in ["status", "status.v1beta2", "status.deprecated.v1beta1"] {
        let Some(status) = object.at_mut(place) else { continue };
        cut(status.get_mut("failureMessage"));
        for condition in status.get_mut("conditions").and_then(Value::as_array_mut).into_iter().flatten() {
            cut(condition.get_mut("message"));
        }
    }
}

fn cut(message: Option<&mut Value>) {
    if let Some(Value::String(message)) = message {
        *message = without_values(message);
    }
}

#[cfg(test)]
mod tests {
    use super::without_values;

    #[test]
    fn a_message_ends_at_its_first_value() {
        let refusal = r#"admission webhook "v.aws.io" denied the request: AWSCluster.x-k8s.io "net" is invalid: "#;
        for (shown, rest) in [
            (refusal, ""),
            ("* Machine a:\n  * Ready: it can't start", ""),
            ("[spec.files[0].content: Invalid value: ", r#""a \"b\": s3cr3t": too long]"#),
            ("spec.pin: Invalid value: ", "48151623: too high"),
            ("spec: Forbidden: v1.Spec", "{Key:s3cr3t}"),
            ("cannot use map", "[key:s3cr3t]"),
            ("cannot parse ", "'s3cr3t'"),
            ("cannot parse ", "`s3cr3t`"),
            ("the key ", r#""s3cr3t" is invalid"#),
            ("error calling fail: ", "s3cr3t is too short"),
            ("it differs:", "\n- s3cr3t"),
        ] {
            let expected = format!("{shown}{}", if rest.is_empty() { "" } else { "(withheld)" });
            assert_eq!(without_values(&format!("{shown}{rest}")), expected);
            assert_eq!(without_values(&expected), expected);
        }
    }
}
