//! Random specs for property tests, made from the Go types so that no field is forgotten.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{SPECS, Shape};
use crate::load::api::version::ApiVersion;

/// `rounds` objects of each of Cluster API's own kinds. No value in them is zero or empty.
pub(crate) fn objects(version: ApiVersion, rounds: usize) -> impl Iterator<Item = (Shape, Value)> {
    let mut rng = Rng::with_seed(2);
    SPECS.into_iter().cycle().take(rounds * SPECS.len()).map(move |(kind, shape)| {
        let object = json!({
            "apiVersion": format!("{}/{}", kind.group, version.as_str()),
            "kind": kind.name,
            "metadata": {"name": "sample"},
            "spec": sample(shape, version, &mut rng),
        });
        (shape, object)
    })
}

fn sample(shape: Shape, version: ApiVersion, rng: &mut Rng) -> Value {
    let word = |rng: &mut Rng| format!("w{}", rng.u32(..));
    match shape {
        Shape::Text => word(rng).into(),
        Shape::Flag => true.into(),
        Shape::Integer | Shape::IntOrText => rng.u8(1..).into(),
        Shape::Duration => format!("{}s", rng.u8(1..60)).into(),
        Shape::Time => format!("2030-01-{}T00:00:00Z", rng.u8(10..29)).into(),
        Shape::Any => json!({ word(rng): [rng.u8(..)] }),
        Shape::Map(element) => (0..rng.u8(1..3)).map(|_| (word(rng), sample(*element, version, rng))).collect(),
        Shape::List(element) => (0..rng.u8(1..3)).map(|_| sample(*element, version, rng)).collect(),
        Shape::Keyed(element, keys) => {
            let item = |index| {
                let mut item = sample(*element, version, rng);
                keys.iter().for_each(|key| item[*key] = format!("key{index}").into());
                item
            };
            (0..2).map(item).collect()
        }
        Shape::Struct(_) => {
            let mut fields = Map::new();
            shape.for_each_field(version, &mut |field| {
                if fields.is_empty() || field.always || rng.u8(..4) > 0 {
                    fields.insert(field.name.into(), sample(field.shape, version, rng));
                }
            });
            fields.into()
        }
    }
}
