//! Receiving request bodies, within the limits of size, time and memory.

use std::io::Read;
use std::sync::Arc;

use actix_web::http::header::{CONTENT_ENCODING, CONTENT_TYPE, ContentLength, HeaderValue};
use actix_web::web::{Bytes, Payload};
use actix_web::{HttpMessage, HttpRequest};
use capi_check::budget;
use flate2::read::MultiGzDecoder;
use futures::StreamExt;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::args::Limits;
use crate::memory::Share;
use crate::problem::Kind;
use crate::refusal::Refusal;
use crate::request::origin;

/// All bodies that are arriving or waiting share the memory of this many of the largest.
const LARGEST_BODIES_HELD: usize = 4;
/// A check may be stopped each time that it has decompressed this much.
const INFLATED_BYTES_PER_STEP: u64 = 1 << 20;

pub(crate) struct Bodies {
    limits: Limits,
    /// One permit a byte.
    memory: Arc<Semaphore>,
    /// Whose pages may send forms, beside the server's own.
    origins: Vec<String>,
}

/// A body as it was sent.
pub(crate) struct Body {
    pub format: Format,
    is_gzip: bool,
    bytes: Vec<u8>,
    max_bytes: usize,
    memory: OwnedSemaphorePermit,
}

#[derive(Clone)]
pub(crate) enum Format {
    /// A JSON request, with files and options.
    Request,
    /// The text of one file.
    Manifests,
    /// Files in parts. The `Content-Type` has their boundary.
    Form(HeaderValue),
}

impl Bodies {
    pub fn new(limits: Limits, origins: Vec<String>) -> Self {
        Self { limits, memory: Arc::new(Semaphore::new(LARGEST_BODIES_HELD * limits.max_body_bytes())), origins }
    }

    /// Adds the body to `share`.
    pub async fn receive(&self, request: &HttpRequest, payload: Payload, share: &mut Share) -> Result<Body, Refusal> {
        let max_bytes = self.limits.max_body_bytes();
        if request.get_header::<ContentLength>().is_some_and(|length| length.0 > max_bytes) {
            return Err(too_large(max_bytes));
        }
        let (format, is_gzip) = (format_of(request)?, is_gzip(request)?);
        if let Format::Form(_) = format {
            origin::check(request, &self.origins)?;
        }
        let body = Body { format, is_gzip, bytes: Vec::new(), max_bytes, memory: self.reserve(0)? };
        let timeout = self.limits.timeout();
        tokio::time::timeout(timeout, self.fill(body, payload, share))
            .await
            .or(Err(Refusal::SlowUpload(timeout.as_secs())))?
    }

    /// Reads on when memory runs out, since a client that is cut off while it sends may never see the 429.
    async fn fill(&self, body: Body, mut payload: Payload, share: &mut Share) -> Result<Body, Refusal> {
        let (max_bytes, mut received) = (body.max_bytes, 0);
        let mut outcome = Ok(body);
        while let Some(chunk) = payload.next().await {
            let chunk = chunk.map_err(|_| Kind::BrokenBody.because("the body broke off: send it again"))?;
            received += chunk.len();
            if received > max_bytes {
                return Err(too_large(max_bytes));
            }
            outcome = outcome.and_then(|body| self.append(body, &chunk, share));
        }
        outcome
    }

    fn append(&self, mut body: Body, chunk: &Bytes, share: &mut Share) -> Result<Body, Refusal> {
        body.memory.merge(self.reserve(chunk.len()).inspect_err(|_| share.release())?);
        let capacity = body.bytes.capacity();
        body.bytes.extend_from_slice(chunk);
        share.grow((body.bytes.capacity() - capacity).cast_signed())?;
        Ok(body)
    }

    fn reserve(&self, bytes: usize) -> Result<OwnedSemaphorePermit, Refusal> {
        let permit = u32::try_from(bytes).ok().and_then(|bytes| self.memory.clone().try_acquire_many_owned(bytes).ok());
        permit.ok_or(Refusal::BodiesWaiting)
    }
}

impl Body {
    /// Decompresses, which is work for a worker.
    pub fn into_bytes(self) -> Result<Vec<u8>, Refusal> {
        if !self.is_gzip {
            return Ok(self.bytes);
        }
        let mut decoder = MultiGzDecoder::new(&*self.bytes);
        let mut plain = Vec::new();
        while plain.len() <= self.max_bytes {
            budget::step();
            let inflated = (decoder.by_ref().take(INFLATED_BYTES_PER_STEP).read_to_end(&mut plain)).map_err(|_| {
                Kind::BrokenBody.because("the body is not valid gzip: compress it, or leave out Content-Encoding")
            })?;
            if inflated == 0 {
                return Ok(plain);
            }
        }
        Err(too_large(self.max_bytes))
    }
}

fn too_large(max_bytes: usize) -> Refusal {
    Refusal::TooLarge(max_bytes >> 20)
}

fn format_of(request: &HttpRequest) -> Result<Format, Refusal> {
    match &*request.content_type().to_ascii_lowercase() {
        "application/json" => Ok(Format::Request),
        "application/yaml" | "application/x-yaml" | "text/yaml" | "text/x-yaml" => Ok(Format::Manifests),
        "multipart/form-data" if let Some(header) = request.headers().get(CONTENT_TYPE) => {
            Ok(Format::Form(header.clone()))
        }
        _ => Err(Kind::UnsupportedType.because(
            "send files as multipart/form-data, as curl -F files=@FILE does. Or set Content-Type to application/yaml \
             for one file of manifests, or to application/json for a JSON request",
        )),
    }
}

fn is_gzip(request: &HttpRequest) -> Result<bool, Refusal> {
    match request.headers().get(CONTENT_ENCODING).map(|value| value.as_bytes().to_ascii_lowercase()).as_deref() {
        None | Some(b"identity") => Ok(false),
        Some(b"gzip" | b"x-gzip") => Ok(true),
        Some(_) => Err(Kind::UnsupportedEncoding.because("send the body as it is, or with Content-Encoding: gzip")),
    }
}
