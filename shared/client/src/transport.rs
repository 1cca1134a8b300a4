//! From a client's settings to the client.

use std::sync::Arc;

use http::Request;
use http::header::AUTHORIZATION;
use kube::client::{Body, ClientBuilder};
use kube::{Client, Config};
use tower::util::MapRequestLayer;

use crate::BadKubeconfig;
use crate::connection::cause_of;
use crate::token::Token;

pub(crate) fn client(mut settings: Config) -> Result<Client, BadKubeconfig> {
    let user = &mut settings.auth_info;
    let token = Arc::new(Token::of(user)?);
    if token.is_some() {
        (user.token, user.token_file, user.username, user.auth_provider, user.exec) = (None, None, None, None, None);
    }
    let sign = MapRequestLayer::new(move |mut request: Request<Body>| {
        if let Some(token) = &*token {
            request.headers_mut().insert(AUTHORIZATION, token.header());
        }
        request
    });
    // The client's own retries go on for minutes.
    settings.default_retry = false;
    let builder = ClientBuilder::try_from(settings).map_err(|error| BadKubeconfig(cause_of(&error)))?;
    Ok(builder.with_layer(&sign).build())
}
