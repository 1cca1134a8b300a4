//! Loading a kubeconfig from a Secret as the operator does, down to what may be shown of it.

use std::collections::BTreeMap;

use data_encoding::{BASE64URL_NOPAD, HEXLOWER};
use jiff::Timestamp;
use serde_json::Value;
use sha2::{Digest, Sha256};
use x509_parser::pem::parse_x509_pem;

use super::{decode, encoded};
use crate::base::json::Json;
use crate::load::manifest::parse_yaml;
use crate::report::{Credential, CredentialKind, Kubeconfig};

const EMBEDDED: &str = "embedded in the kubeconfig";

/// The error is a clause that follows the Secret's name. It quotes nothing of the content.
pub(super) fn load(secret: &Value, key: &str) -> Result<Kubeconfig, String> {
    let data = encoded(secret);
    let bytes = decode(data.get(key).ok_or(format!("has no key {key:?}"))?).ok_or("is not valid base64")?;
    let config = str::from_utf8(&bytes).ok().and_then(|text| parse_yaml(text).ok());
    let config = config.filter(Value::is_object).ok_or("holds something that is not a kubeconfig")?;

    let context = named(&config, "context", config.str_at("current-context"));
    if context.is_null() {
        return Err("has a kubeconfig whose current context does not exist".into());
    }
    let cluster = named(&config, "cluster", context.str_at("cluster"));
    let server = text(cluster, "server").ok_or("has a kubeconfig whose current context has no server")?;
    let mut loaded = Kubeconfig {
        cluster: text(context, "cluster").map(String::from),
        server: Some(without_credentials(server)),
        tls_server_name: text(cluster, "tls-server-name").map(String::from),
        proxy: text(cluster, "proxy-url").map(without_credentials),
        insecure: cluster["insecure-skip-tls-verify"] == true,
        ..Kubeconfig::default()
    };
    let authority = embedded(cluster, "certificate-authority", &mut loaded.files)?;
    if authority.is_some() && loaded.insecure {
        return Err("has a kubeconfig with both a certificate authority and insecure-skip-tls-verify".into());
    }
    loaded.authority_digest = authority.map(|pem| HEXLOWER.encode(&Sha256::digest(pem)));

    let user = named(&config, "user", context.str_at("user"));
    let credentials = if user.is_null() { Vec::new() } else { credentials(user, &data, &mut loaded.files)? };
    if is_https(server) {
        loaded.credentials = credentials;
    }
    Ok(loaded)
}

/// Why the hub's importer cannot use the kubeconfig in a Secret of Cluster API's.
pub(super) fn import_fault(secret: &Value) -> Option<String> {
    match load(secret, "value") {
        Ok(loaded) if loaded.files.is_empty() => None,
        Ok(_) => Some("has a kubeconfig that needs a file or a program, which the importer lacks".into()),
        Err(clause) => Some(clause),
    }
}

/// The address in the configuration of the driver grpc.
pub(super) fn grpc_server(secret: &Value) -> Option<String> {
    let bytes = decode(encoded(secret).get("config.yaml")?)?;
    text(&parse_yaml(str::from_utf8(&bytes).ok()?).ok()?, "url").map(without_credentials)
}

pub(crate) fn is_https(url: &str) -> bool {
    url.get(.."https://".len()).is_some_and(|scheme| scheme.eq_ignore_ascii_case("https://"))
}

fn credentials(
    user: &Value,
    data: &BTreeMap<&str, String>,
    files: &mut Vec<String>,
) -> Result<Vec<Credential>, String> {
    let certificate = key_material(user, CredentialKind::Certificate, data, files)?;
    let key = key_material(user, CredentialKind::Key, data, files)?;
    if certificate.is_some() && key.is_none() {
        return Err("has a client certificate and no key".into());
    }
    let has_password = text(user, "username").or(text(user, "password")).is_some();
    if has_password && text(user, "token").is_some() {
        return Err("has a kubeconfig with both a token and a user name or password".into());
    }
    let token = text(user, "token").map(token).or_else(|| {
        let file = text(user, "tokenFile")?;
        files.push(file.into());
        Some(credential(CredentialKind::Token, &format!("the file {file}"), None))
    });
    let password = has_password.then(|| credential(CredentialKind::Password, EMBEDDED, text(user, "username")));
    let program = text(user, "exec.command").inspect(|command| files.push(command.to_string()));
    let plugin = program.or(text(user, "auth-provider.name"));
    let plugin =
        plugin.map(|name| credential(CredentialKind::Plugin, "named in the kubeconfig, and not run", Some(name)));
    Ok([certificate, key, token, password, plugin].into_iter().flatten().collect())
}

/// What is embedded wins, then the Secret's own key, then a file.
fn key_material(
    user: &Value,
    kind: CredentialKind,
    data: &BTreeMap<&str, String>,
    files: &mut Vec<String>,
) -> Result<Option<Credential>, String> {
    let is_certificate = kind == CredentialKind::Certificate;
    let (field, key) = if is_certificate { ("client-certificate", "tls.crt") } else { ("client-key", "tls.key") };
    let mut file = Vec::new();
    let (origin, pem) = match (embedded(user, field, &mut file)?, data.get(key), file.pop()) {
        (Some(pem), ..) => (EMBEDDED.into(), Some(pem)),
        (None, Some(value), _) if !value.is_empty() => (format!("the Secret's key {key}"), decode(value)),
        (None, None, Some(file)) => {
            files.push(file.clone());
            (format!("the file {file}"), None)
        }
        _ => return Ok(None),
    };
    let (subject, expires) = pem.filter(|_| is_certificate).and_then(|pem| certificate(&pem)).unzip();
    Ok(Some(Credential { kind, origin, subject, expires }))
}

/// The content of `FIELD-data`. If `FIELD` names a file instead, that is added to `files`.
fn embedded(parent: &Value, field: &str, files: &mut Vec<String>) -> Result<Option<Vec<u8>>, String> {
    match (text(parent, &format!("{field}-data")), text(parent, field)) {
        (Some(_), Some(_)) => Err(format!("has a kubeconfig with both {field} and {field}-data")),
        (Some(data), None) => {
            decode(data).map(Some).ok_or(format!("has a kubeconfig whose {field}-data is not base64"))
        }
        (None, file) => {
            files.extend(file.map(String::from));
            Ok(None)
        }
    }
}

fn certificate(pem: &[u8]) -> Option<(String, Timestamp)> {
    let (_, pem) = parse_x509_pem(pem).ok()?;
    let parsed = pem.parse_x509().ok()?;
    Some((parsed.subject().to_string(), Timestamp::from_second(parsed.validity().not_after.timestamp()).ok()?))
}

/// A JSON web token says whose it is and when it expires. Its signature, which makes it a secret, is not read.
fn token(token: &str) -> Credential {
    let payload = token.split('.').nth(1).and_then(|part| BASE64URL_NOPAD.decode(part.as_bytes()).ok());
    let claims: Value = payload
        .and_then(|json| capi_check_go::budget::parse_json(str::from_utf8(&json).ok()?).ok())
        .unwrap_or_default();
    let expires = claims["exp"].as_i64().and_then(|second| Timestamp::from_second(second).ok());
    Credential { expires, ..credential(CredentialKind::Token, EMBEDDED, text(&claims, "sub")) }
}

pub(crate) fn credential(kind: CredentialKind, origin: &str, subject: Option<&str>) -> Credential {
    Credential { kind, origin: origin.into(), subject: subject.map(String::from), expires: None }
}

/// A URL without its user name, password and query.
pub(crate) fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_at(url.find("://").map_or(0, |index| index + "://".len()));
    let host_on = rest.rsplit('@').next().unwrap_or_default();
    format!("{scheme}{}", host_on.split(['?', '#']).next().unwrap_or_default())
}

fn named<'a>(config: &'a Value, what: &str, name: &str) -> &'a Value {
    let entry = config.items_at(&format!("{what}s")).iter().find(|entry| entry.str_at("name") == name);
    entry.map_or(&Value::Null, |entry| &entry[what])
}

fn text<'a>(parent: &'a Value, field: &str) -> Option<&'a str> {
    Some(parent.str_at(field)).filter(|text| !text.is_empty())
}
