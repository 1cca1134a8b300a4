//! What every answer with a report has beside its JSON.

use utoipa::openapi::header::HeaderBuilder;
use utoipa::openapi::{Content, Object, OpenApi, RefOr, Response, Type};

use crate::routes::{Format, PASSED};

pub(super) fn add_formats_and_verdict(specification: &mut OpenApi) {
    let operations = specification.paths.paths.values_mut().flat_map(|it| it.post.iter_mut().chain(&mut it.get));
    for operation in operations {
        if let Some(RefOr::T(response)) = operation.responses.responses.get_mut("200")
            && is_a_report(response)
        {
            let text = || RefOr::T(Content::new(Some(Object::with_type(Type::String))));
            for format in Format::ALL {
                response.content.entry(format.media_type().into()).or_insert_with(text);
            }
            let passed = HeaderBuilder::new().schema(Some(Object::with_type(Type::Boolean)));
            let passed = passed.description(Some("True when the report has no error and crosses no gate"));
            response.headers.insert(PASSED.into(), RefOr::T(passed.build()));
        }
    }
}

fn is_a_report(response: &Response) -> bool {
    let Some(RefOr::T(content)) = response.content.get(Format::Json.media_type()) else { return false };
    matches!(&content.schema, Some(RefOr::Ref(schema)) if schema.ref_location.ends_with("/Report"))
}
