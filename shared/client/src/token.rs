//! A bearer token from the kubeconfig, or from a file that may be rotated.

use std::fs;
use std::time::{Duration, Instant};

use http::HeaderValue;
use kube::config::AuthInfo;
use parking_lot::Mutex;
use secrecy::ExposeSecret;

use crate::BadKubeconfig;

const REREAD_AFTER: Duration = Duration::from_secs(60);

pub(crate) struct Token {
    file: Option<String>,
    /// The last good header, and when the file was last tried.
    latest: Mutex<(HeaderValue, Instant)>,
}

impl Token {
    /// The file wins over an inline token, which stands in while the file cannot be read.
    pub fn of(user: &AuthInfo) -> Result<Option<Self>, BadKubeconfig> {
        let header = match (user.token_file.as_deref().map(read), &user.token) {
            (Some(Ok(header)), _) => header,
            (_, Some(token)) => bearer(token.expose_secret()).map_err(BadKubeconfig)?,
            (Some(Err(cause)), None) => return Err(BadKubeconfig(cause)),
            (None, None) => return Ok(None),
        };
        Ok(Some(Self { file: user.token_file.clone(), latest: Mutex::new((header, Instant::now())) }))
    }

    pub fn header(&self) -> HeaderValue {
        let (header, tried) = &mut *self.latest.lock();
        if let Some(file) = &self.file
            && tried.elapsed() >= REREAD_AFTER
        {
            *tried = Instant::now();
            if let Ok(fresh) = read(file) {
                *header = fresh;
            }
        }
        header.clone()
    }
}

fn read(file: &str) -> Result<HeaderValue, String> {
    let header = fs::read_to_string(file).map_err(|error| error.to_string()).and_then(|token| bearer(&token));
    header.map_err(|cause| format!("cannot use the tokenFile {file}: {cause}"))
}

/// The value of an `Authorization` header.
pub(crate) fn bearer(token: &str) -> Result<HeaderValue, String> {
    match HeaderValue::try_from(format!("Bearer {}", token.trim())) {
        _ if token.trim().is_empty() => Err("the token is empty".into()),
        Err(_) => Err("the token holds a line break or another control character".into()),
        Ok(mut header) => {
            header.set_sensitive(true);
            Ok(header)
        }
    }
}
