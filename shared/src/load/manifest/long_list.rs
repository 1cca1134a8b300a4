//! A state is one long List, whose pieces are read side by side and in one pass.
//!
//! Where a piece starts is a guess. It is proved when every piece reads as whole items up to the very start of the
//! next, and the text around the items reads as a plain List. A file that fails this is left to the general reader,
//! which says what is wrong with it.

use std::sync::Arc;

use rayon::prelude::*;

use super::contents::{self, Contents};
use super::file::Document;
use super::header::Header;
use super::plain;
use super::tokens::offset_in;

pub(super) const PIECE_BYTES: usize = 1 << 20;
/// A piece in which so many mappings are no object is read with the one before it.
const MAX_GUESSES: usize = 200;
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// `None` unless the document is one List of more than a piece.
pub(super) fn read(document: &Arc<Document>, piece_bytes: usize) -> Option<Contents> {
    let json = Some(document.json()).filter(|json| json.len() > piece_bytes)?;
    let (_, rest) = json[..json.floor_char_boundary(piece_bytes)].split_once("\"items\"")?;
    let first = offset_in(json, after(after(rest, ':')?, '[')?);
    let end = json.rfind(']').filter(|end| *end > first)?;
    if !is_plain_list(&json[..first], &json[end..]) {
        return None;
    }
    let items = &json[first..end];
    let guesses: Vec<_> = (piece_bytes..items.len()).step_by(piece_bytes).collect();
    let piece_at = |at: usize| &items[items.floor_char_boundary(at)..items.floor_char_boundary(at + piece_bytes)];
    let mut bounds = vec![0];
    bounds.par_extend(guesses.into_par_iter().filter_map(|at| Some(offset_in(items, next_object(piece_at(at))?))));
    bounds.push(items.len());
    let piece = |bounds: &[usize]| read_piece(document, &items[bounds[0]..bounds[1]], bounds[1] == items.len());
    let all = bounds.par_windows(2).map(piece).try_reduce(Contents::default, |a, b| Some(a.join(b)))?;
    Some(all.in_a_list(&document.file))
}

fn after(text: &str, sign: char) -> Option<&str> {
    Some(text.trim_start_matches(SPACE).strip_prefix(sign)?.trim_start_matches(SPACE))
}

/// Whether what stands between these two texts is the items of a List, to which nothing else is remarkable.
fn is_plain_list(head: &str, tail: &str) -> bool {
    let frame = format!("{head}0{tail}");
    let Ok(list) = serde_json::from_str::<Header>(&frame) else { return false };
    let mut keys: Vec<_> = list.keys.iter().map(|(key, _)| &**key).filter(|key| *key != "metadata").collect();
    keys.sort_unstable();
    keys == ["apiVersion", "items", "kind"]
        && list.keys.len() <= 4
        && list.kind == Some("\"List\"")
        && list.metadata.is_none_or(|metadata| metadata.continue_token.is_none())
        && matches!(*list.items, [only] if only == "0" && offset_in(&frame, only) == head.len())
}

/// The text from the first mapping that follows a comma and looks like an object.
fn next_object(text: &str) -> Option<&str> {
    let follows_comma = |at: &usize| text[..*at].trim_end_matches(SPACE).ends_with(',');
    let starts = memchr::memchr_iter(b'{', text.as_bytes()).filter(follows_comma);
    let is_object = |rest: &&str| first_value(rest).is_some_and(|(it, _)| it.kind.is_some() && it.metadata.is_some());
    starts.take(MAX_GUESSES).map(|at| &text[at..]).find(is_object)
}

/// With the length of its text.
fn first_value(text: &str) -> Option<(Header<'_>, usize)> {
    if let Some(plain) = plain::first_object(text) {
        return Some(plain);
    }
    let mut values = serde_json::Deserializer::from_str(text).into_iter();
    Some((values.next()?.ok()?, values.byte_offset()))
}

/// Each item is followed by a comma, but for the last of the last piece.
fn read_piece(document: &Arc<Document>, mut rest: &str, is_last: bool) -> Option<Contents> {
    let mut all = Contents::default();
    loop {
        let (header, length) = first_value(rest)?;
        let (item, following) = rest.split_at(length);
        all = all.join(contents::of_list_item(document, item.trim_start_matches(SPACE), header));
        if is_last && following.trim_start_matches(SPACE).is_empty() {
            return Some(all);
        }
        rest = after(following, ',')?;
        if !is_last && rest.is_empty() {
            return Some(all);
        }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use serde_json::{Value, json};

    use super::super::file::{File, Form};
    use super::super::{Manifests, read};
    use super::*;

    fn in_pieces(text: &str, piece_bytes: usize) -> Option<Manifests> {
        let file = Arc::new(File::new("in.json", text.into()));
        let document = Arc::new(Document::new(file.clone(), Form::Json));
        Some(super::read(&document, piece_bytes)?.into_manifests(&file))
    }

    fn seen(read: &Manifests) -> String {
        let objects: Vec<_> = read.objects.iter().map(|it| (it.reference(), it.written(), it.fault())).collect();
        format!("{objects:?} {:?} {:?}", read.faults, read.repeated_keys)
    }

    fn list(random: &mut Rng) -> Value {
        let object = |name: usize| json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": format!("é{name}")}});
        let item = |name| {
            let mut item = object(name);
            match random.u8(..12) {
                0 => item["spec"] = json!({"manifests": [object(0), object(1)]}),
                1 => item["spec"] = json!([object(0), object(1)]).to_string().into(),
                2 => item = json!({"apiVersion": "v1", "kind": "List", "items": [item]}),
                _ => item["spec"] = json!({"items": [1.0, {"a": "]"}, {}]}),
            }
            item
        };
        json!({"apiVersion": "v1", "kind": "List", "metadata": {}, "items": (0..10).map(item).collect::<Vec<_>>()})
    }

    #[test]
    fn pieces_give_what_the_general_reader_gives_or_nothing() {
        let strays = ["", ",", "]", "[", "{", "}", "\"", " ", "1,", "\"kind\": \"B\",", "\"continue\": \"a\"", "{}"];
        let mut random = Rng::with_seed(1);
        let (mut whole, mut damaged) = (0, 0);
        for _ in 0..1500 {
            let list = list(&mut random);
            let mut text = if random.bool() { format!("{list:#}") } else { list.to_string() };
            let is_damaged = random.u8(..4) > 0;
            if is_damaged {
                let signs: Vec<_> = text.match_indices(['{', '}', '[', ']', ',']).map(|(at, _)| at).collect();
                let at = random.choice(signs).unwrap() + random.usize(..2);
                let end = text.floor_char_boundary(at + random.usize(..2));
                text.replace_range(at..end, random.choice(strays).unwrap());
            }
            let Some(fast) = in_pieces(&text, random.usize(60..600)) else { continue };
            assert_eq!(seen(&fast), seen(&read::file("in.json", text.clone().into())), "{text}");
            *(if is_damaged { &mut damaged } else { &mut whole }) += 1;
        }
        assert!(whole > 150 && damaged > 100, "{whole} whole, {damaged} damaged");
    }
}
