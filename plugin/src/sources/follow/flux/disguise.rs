//! `flux build` prints one mask for all that is encrypted in a Secret, which would hide a change. So ciphertext goes
//! through it under another spelling.

use data_encoding::HEXLOWER;
use regex::{Captures, regex};

pub(super) const CIPHERTEXT: &str = "ENC[AES256_GCM,";
/// It stays recognisable inside the base64 of a Secret that Kustomize generates.
const RESPELT: &str = "Enc[AES256_GCM,";

pub(super) fn put_on(file: &str) -> String {
    if !regex!(r#"(?m)^\s*"?kind"?: *["']?Secret\b"#).is_match(file) {
        return file.replace(CIPHERTEXT, RESPELT);
    }
    // Flux refuses a Secret whose data is no base64.
    let as_base64 = |found: &Captures| {
        let padding = if found[0].len().is_multiple_of(2) { "" } else { "AA" };
        format!("SOPSsops{}{padding}", HEXLOWER.encode(found[0].as_bytes()))
    };
    regex!(r"ENC\[AES256_GCM,[^\]]*\]").replace_all(file, as_base64).into_owned()
}

pub(super) fn take_off(output: &str) -> String {
    let ciphertext = |found: &Captures| match HEXLOWER.decode(found[1].as_bytes()) {
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(_) => found[0].into(),
    };
    regex!("SOPSsops([0-9a-f]+)(?:AA)?").replace_all(output, ciphertext).replace(RESPELT, CIPHERTEXT)
}
