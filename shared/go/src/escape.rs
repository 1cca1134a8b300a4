//! The control characters that Go writes as a backslash and a letter.

/// They stand for the characters from `\x07` to `\r`, in this order.
const LETTERS: &str = "abtnvfr";
const FIRST: u8 = 0x07;

/// The character that a backslash and `letter` stand for.
pub fn control_character(letter: char) -> Option<char> {
    LETTERS.find(letter).map(|at| char::from(FIRST + at as u8))
}

/// The letter that stands for `character` after a backslash.
pub fn control_letter(character: char) -> Option<char> {
    LETTERS.chars().nth((character as usize).checked_sub(FIRST.into())?)
}
