//! Names that say of a variable, a field or a setting that its value is secret.

use std::sync::LazyLock;

use data_encoding::BASE64;
use regex::Regex;

use crate::load::owners::is_secret_field;

/// The name ends in a word for a credential, perhaps with a word for its form after it.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        (?: (?i: pas{1,3}w(?:o?r|ro?|o)ds? | passwor | passowrd | passord | passwd | passphrase | token
               | (?:client|app|api|shared) [-_.]? secret
               | (?:api|access|secret|private|account|auth|client|encryption|certificate|license|activation|signing)
                 [-_.]? key
               | (?:^|[-_.]) (?:pass|pwd?) )
          | [a-z0-9] (?:Pass|Pwd?) | SECRET )
        (?: [-_.]? (?i: hash | b64 | base64 | data | value | [0-9]+ ) )? $";
    Regex::new(pattern).expect("it is valid")
});

/// No key that a machine makes has shorter stretches of letters and digits.
const RANDOM_RUN_BYTES: usize = 20;
const SWITCHES: [&str; 8] = ["true", "false", "yes", "no", "on", "off", "none", "null"];
const FOLDERS: [&str; 8] = ["/etc/", "/var/", "/run/", "/tmp/", "/opt/", "/usr/", "/root/", "/home/"];

/// Such as `vcenterPassword` or `API_TOKEN`, but not `credsSecretName` or `tokenFile`.
pub(crate) fn is_secret_name(name: &str) -> bool {
    is_secret_field(name) || (CREDENTIAL.is_match(name) && !name.ends_with("NOPASSWD"))
}

/// Whether `value` is secret under this name. A switch, a file's path and the name of a Secret are not.
pub(super) fn is_secret(name: &str, value: &str) -> bool {
    let is_setting =
        || SWITCHES.iter().any(|it| it.eq_ignore_ascii_case(value)) || FOLDERS.iter().any(|it| value.starts_with(it));
    let may_refer = name.ends_with("secret") || name.ends_with("Secret");
    // A registry's `auth` is a user and a password in base64.
    let is_login = || name == "auth" && BASE64.decode(value.as_bytes()).is_ok_and(|it| it.contains(&b':'));
    (is_secret_name(name) || (may_refer && !is_object_name(value)) || is_login()) && !is_setting()
}

/// Such as `/etc/vsphere/password` or `api-token.txt`, but not the list of users or PAM's settings.
pub(crate) fn is_secret_path(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default().trim_end_matches(".txt");
    is_secret_name(name) && !path.ends_with("/etc/passwd") && !path.contains("/pam.d/")
}

/// Whether all of a file is secret. A script is not, and a PEM key is known by its shape.
pub(super) fn is_secret_file(path: &str, content: &str) -> bool {
    is_secret_path(path) && !content.starts_with("#!") && !content.starts_with("-----BEGIN ")
}

/// Whether a field inside a secret one only says where the secret is kept.
pub(super) fn refers(field: &str) -> bool {
    ["name", "namespace", "key", "kind"].contains(&field) || field.ends_with("Name") || field.ends_with("Ref")
}

fn is_object_name(value: &str) -> bool {
    let is_word = |word: &str| {
        word.len() < RANDOM_RUN_BYTES && word.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit())
    };
    value.split(['-', '.', '/']).all(is_word)
}
