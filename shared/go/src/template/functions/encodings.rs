//! Sprig's checksums and base encodings.

use std::sync::LazyLock;

use data_encoding::{BASE32, BASE64, Encoding, HEXLOWER};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::Parameter::Text;
use super::{Call, Function, fixed};
use crate::template::error::{Fault, Outcome};
use crate::template::unicode::text_of;
use crate::template::value::Value;

pub(super) const FUNCTIONS: &[Function] = &[
    fixed("sha1sum", &[Text], digest::<Sha1>),
    fixed("sha256sum", &[Text], digest::<Sha256>),
    fixed("sha512sum", &[Text], digest::<Sha512>),
    fixed("adler32sum", &[Text], |call| Ok(adler2::adler32_slice(call.text(0)?.as_bytes()).to_string().into())),
    fixed("b64enc", &[Text], |call| Ok(BASE64.encode(call.text(0)?.as_bytes()).into())),
    fixed("b32enc", &[Text], |call| Ok(BASE32.encode(call.text(0)?.as_bytes()).into())),
    fixed("b64dec", &[Text], |call| match base64_fault(call.text(0)?) {
        // Sprig returns Go's error text as if it were the decoded value.
        Some(offset) => Ok(format!("illegal base64 data at input byte {offset}").into()),
        None => decode(&GO_BASE64, call.text(0)?),
    }),
    fixed("b32dec", &[Text], |call| decode(&GO_BASE32, call.text(0)?)),
];

static GO_BASE64: LazyLock<Encoding> = LazyLock::new(|| as_in_go(&BASE64));
static GO_BASE32: LazyLock<Encoding> = LazyLock::new(|| as_in_go(&BASE32));

/// Go skips line breaks and does not check the unused bits of the last symbol.
fn as_in_go(encoding: &Encoding) -> Encoding {
    let mut specification = encoding.specification();
    specification.ignore.push_str("\r\n");
    specification.check_trailing_bits = false;
    specification.encoding().expect("the specification is a constant")
}

fn digest<Hash: Digest>(call: &Call) -> Outcome<Value> {
    Ok(HEXLOWER.encode(&Hash::digest(call.text(0)?)).into())
}

/// Where Go reports a stray character or missing padding. It does not cover misplaced padding.
fn base64_fault(text: &str) -> Option<usize> {
    let is_symbol = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
    match text.bytes().position(|byte| !is_symbol(&byte) && !b"\r\n".contains(&byte)) {
        Some(stray) => (text.as_bytes()[stray] != b'=').then_some(stray),
        None => match text.bytes().filter(is_symbol).count() % 4 {
            0 => None,
            unpadded => Some(text.len() - unpadded),
        },
    }
}

fn decode(encoding: &Encoding, text: &str) -> Outcome<Value> {
    let continues_after_padding = text.trim_end_matches(['=', '\r', '\n']).contains('=');
    match encoding.decode(text.as_bytes()) {
        Ok(bytes) if !continues_after_padding => Ok(text_of(bytes)?.into()),
        _ => Err(Fault::unpredictable("the input is not well encoded, so Sprig returns an error's text as the value")),
    }
}
