//! What a class says of its variables: their schemas, and when a patch is on.

use regex::regex;
use serde_json::Value;

use crate::base::json::Json;
use crate::load::manifest::parse_yaml;
use crate::migrate::formula::{ALWAYS, Formula, NEVER, operand};
use crate::migrate::go_template::{Blocks, Piece, pieces};

#[derive(Clone, Copy)]
pub(super) struct Variables<'c>(pub &'c [Value]);

impl<'c> Variables<'c> {
    /// The schema of what a path such as `disks[0].size` names. Null if the class does not say.
    pub fn schema(self, path: &str) -> &'c Value {
        let mut steps = path.split_inclusive(['.', '[']).map(|step| step.trim_end_matches(['.', '[']));
        let name = steps.next().unwrap_or_default();
        let variable = self.0.iter().find(|variable| variable["name"] == name).unwrap_or(&Value::Null);
        steps.fold(variable.at("schema.openAPIV3Schema"), |schema, step| match step {
            _ if step.ends_with(']') => &schema["items"],
            _ => schema["properties"].get(step).unwrap_or(&schema["additionalProperties"]),
        })
    }

    /// When an `enabledIf` prints true, unless that cannot be said in another template.
    pub fn condition(self, enabled_if: Option<&str>) -> Option<Formula> {
        let Some(text) = enabled_if.filter(|text| !text.is_empty()) else { return Some(ALWAYS) };
        let (mut blocks, mut enabled, mut printing) = (Blocks::default(), NEVER, NEVER);
        for piece in pieces(text) {
            let is_true = match piece {
                Piece::Control(control) => {
                    blocks.pass(control);
                    continue;
                }
                Piece::Text(text) if text.trim().is_empty() => continue,
                Piece::Text(text) => Formula::Fixed(parse_yaml(text).ok()? == true),
                Piece::Output(pipeline) if blocks.keep_dot() && !pipeline.contains('$') => self.prints_true(pipeline),
                Piece::Output(_) => return None,
            };
            let here = blocks.condition()?;
            // Two pieces that are both printed make another word.
            if (printing.clone() & here.clone()).is_possible() || text.contains("range") && !blocks.keep_dot() {
                return None;
            }
            enabled = enabled | (here.clone() & is_true);
            printing = printing | here;
        }
        Some(enabled.given(&ALWAYS))
    }

    fn prints_true(self, pipeline: &str) -> Formula {
        let gives_boolean =
            regex!(r"^(eq|ne|lt|le|gt|ge|not|empty|has|hasKey|hasPrefix|hasSuffix|contains|semverCompare) [^|]*$");
        let is_boolean = pipeline.strip_prefix('.').is_some_and(|path| self.schema(path)["type"] == "boolean");
        Formula::of(&if is_boolean || gives_boolean.is_match(pipeline) {
            pipeline.to_owned()
        } else {
            // The output is read as YAML.
            format!(r#"has (lower (toString {})) (list "true" "yes" "on" "y")"#, operand(pipeline))
        })
    }
}

/// The variable that a template prints whole, as JSON.
pub(super) fn printed_whole(template: &str) -> Option<&str> {
    let whole =
        regex!(r"^\s*\{\{-?\s*(?:(?:must)?[tT]oJson\s+\.([\w.]+)|\.([\w.]+)\s*\|\s*(?:must)?[tT]oJson)\s*-?\}\}\s*$");
    whole.captures(template).and_then(|found| Some(found.get(1).or(found.get(2))?.as_str()))
}
