//! A Go template as text: its actions, the conditions around each place, and the YAML between them.

use regex::{Captures, regex};
use serde_json::Value;

use super::formula::{ALWAYS, Formula};
use crate::load::manifest::syntax::Node;
use crate::load::manifest::syntax_of;

/// Characters for private use, around the number of an action.
const OPEN: char = '\u{E002}';
const CLOSE: char = '\u{E003}';

pub(super) enum Piece<'a> {
    Text(&'a str),
    /// The pipeline of an action that prints.
    Output(&'a str),
    /// What is inside an action that prints nothing.
    Control(&'a str),
}

fn actions() -> &'static regex::Regex {
    regex!(r#"(?s)\{\{(?:-\s)?\s*((?:"(?:\\.|[^"\\])*"|`[^`]*`|/\*.*?\*/|.)*?)\s*(?:\s-)?\}\}"#)
}

pub(super) fn pieces(template: &str) -> Vec<Piece<'_>> {
    let is_control = regex!(r"^(/\*|(if|else|end|range|with|define|break|continue)\b|\$\w*\s*:?=)");
    let (mut pieces, mut reached) = (Vec::new(), 0);
    for found in actions().captures_iter(template) {
        let (whole, inner) = (found.get_match(), found.get(1).map_or("", |inner| inner.as_str()));
        pieces.push(Piece::Text(&template[reached..whole.start()]));
        pieces.push(if is_control.is_match(inner) { Piece::Control(inner) } else { Piece::Output(inner) });
        reached = whole.end();
    }
    pieces.push(Piece::Text(&template[reached..]));
    pieces.retain(|piece| !matches!(piece, Piece::Text("")));
    pieces
}

/// Whether a text of a [`Skeleton`] has an action in it.
pub(super) fn has_action(text: &str) -> bool {
    text.contains(OPEN)
}

/// The pipeline that reads what `valueFrom.variable` names.
pub(super) fn reading(variable: &str) -> String {
    if regex!(r"^[A-Za-z_]\w*(\.[A-Za-z_]\w*)*$").is_match(variable) {
        return format!(".{variable}");
    }
    let step =
        |found: Captures| found.get(1).map_or_else(|| Value::from(&found[0]).to_string(), |it| it.as_str().into());
    let steps: Vec<_> = regex!(r"\[(\d+)\]|[^.\[]+").captures_iter(variable).map(step).collect();
    format!("index . {}", steps.join(" "))
}

/// The blocks that are open at some place of a template.
#[derive(Default)]
pub(super) struct Blocks(Vec<Block>);

struct Block {
    /// That no earlier branch is taken.
    reached: Formula,
    condition: Formula,
    /// False for `range` and `with`, inside which the dot is another.
    keeps_dot: bool,
}

impl Blocks {
    pub fn pass(&mut self, control: &str) {
        let head =
            regex!(r"(?s)^(else\b)?\s*(?:(if|range|with|define)\b\s*(?:\$[\w, $]*:=\s*)?(.*))?$").captures(control);
        let Some(head) = head else {
            self.0.truncate(self.0.len().saturating_sub(usize::from(control == "end")));
            return;
        };
        let earlier = head.get(1).and_then(|_| self.0.pop());
        self.0.push(Block {
            keeps_dot: head.get(2).is_none_or(|word| word.as_str() == "if")
                && earlier.iter().all(|earlier| earlier.keeps_dot),
            reached: earlier.map_or(ALWAYS, |earlier| earlier.reached & !earlier.condition),
            condition: head.get(3).map_or(ALWAYS, |pipeline| Formula::of(pipeline.as_str())),
        });
    }

    /// When the place is printed, if that can be said outside the template.
    pub fn condition(&self) -> Option<Formula> {
        let outer = &self.0[..self.0.len().saturating_sub(1)];
        let all = self.0.iter().fold(ALWAYS, |all, it| all & it.reached.clone() & it.condition.clone());
        let has_own_variable = all.text().is_ok_and(|text| regex!(r"\$[A-Za-z_]").is_match(&text));
        (outer.iter().all(|block| block.keeps_dot) && !has_own_variable).then_some(all)
    }

    pub fn keep_dot(&self) -> bool {
        self.0.iter().all(|block| block.keeps_dot)
    }
}

/// A template as YAML: an action is a word, and a line that prints nothing is a comment.
pub(super) struct Skeleton {
    pub yaml: String,
    pub root: Option<Node>,
    /// The actions and the silent lines, by their numbers.
    hidden: Vec<String>,
    /// Where each silent line starts in `yaml`, with its number.
    silent: Vec<(usize, usize)>,
}

impl Skeleton {
    pub fn of(template: &str) -> Self {
        let mut skeleton = Self { yaml: String::new(), root: None, hidden: Vec::new(), silent: Vec::new() };
        let with_words = actions().replace_all(template, |found: &Captures| skeleton.hide(&found[0])).into_owned();
        let is_silent = |line: &str| {
            let prints = |piece: &Piece| match piece {
                Piece::Text(text) => !text.trim().is_empty(),
                other => matches!(other, Piece::Output(_)),
            };
            has_action(line) && !pieces(&skeleton.show(line)).iter().any(prints)
        };
        let lines: Vec<_> = with_words.lines().map(|line| (line, is_silent(line))).collect();
        for (index, (line, is_silent)) in lines.iter().enumerate() {
            if *is_silent {
                // In the column of what follows, it is text inside a block scalar and a comment elsewhere.
                let next = lines[index..].iter().find(|(line, is_silent)| !is_silent && !line.trim().is_empty());
                let indent = next.map_or("", |(line, _)| &line[..line.len() - line.trim_start().len()]);
                skeleton.silent.push((skeleton.yaml.len(), skeleton.hidden.len()));
                let word = skeleton.hide(&skeleton.show(line));
                skeleton.yaml += &format!("{indent}#{OPEN}{word}\n");
            } else {
                skeleton.yaml += &format!("{line}\n");
            }
        }
        Self { root: syntax_of(&skeleton.yaml), ..skeleton }
    }

    fn hide(&mut self, text: &str) -> String {
        self.hidden.push(text.into());
        format!("{OPEN}{}{CLOSE}", self.hidden.len() - 1)
    }

    /// The template that some of this YAML stands for.
    pub fn show(&self, yaml: &str) -> String {
        let word = regex!(r"(?: *#\x{E002})?\x{E002}(\d+)\x{E003}");
        let shown = |found: &Captures| found[1].parse().ok().and_then(|at: usize| self.hidden.get(at)).cloned();
        word.replace_all(yaml, |found: &Captures| shown(found).unwrap_or_default()).into()
    }

    /// The blocks that its silent lines leave open at this offset.
    pub fn blocks_at(&self, offset: usize) -> Blocks {
        let mut blocks = Blocks::default();
        for (_, number) in self.silent.iter().take_while(|(start, _)| *start < offset) {
            for piece in pieces(&self.hidden[*number]) {
                if let Piece::Control(control) = piece {
                    blocks.pass(control);
                }
            }
        }
        blocks
    }

    /// Whether entries that start at these offsets, put in this order, all stay between the same silent lines. Such a
    /// line moves with the entry below it, which must so remain the first.
    pub fn allows(&self, order: &[usize]) -> bool {
        self.silent.iter().all(|(line, _)| {
            let below = &order[order.iter().take_while(|start| *start < line).count()..];
            below.iter().all(|start| *start >= below[0])
        })
    }
}
