//! Secrets that their shape, or the text around them, gives away.

use std::ops::Range;
use std::sync::LazyLock;

use capi_check_schema::withheld::MASK_START;
use regex::Regex;

use super::names::is_secret;

/// No shape is shorter, and many values are.
const MIN_BYTES: usize = 4;

/// Tokens that are known by their own text, whoever holds them.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        \$(?:[1567y]|2[abxy]|gy)\$[./0-9A-Za-z$=,]{16,}  # crypt(3)
      | \b(?: [a-z0-9]{6}\.[a-z0-9]{16}\b                # kubeadm
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}             # JWT
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | ya29\.[\w.-]{20,}
        | (?:gh[pousr]|github_pat|dckr_pat|do[opr]_v1|[sr]k_live)_\w{20,}
        | (?:glpat|glrt|gldt|xox[abprs]|tskey)-[\w-]{16,} | hv[sb]\.[\w-]{20,} | AGE-SECRET-KEY-1\w{20,} )";
    Regex::new(pattern).expect("it is valid")
});

/// Each branch has one group, which is the secret.
static IN_CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        ://[^[:space:]/:@"']*:([^[:space:]"']+)@
      | (?:Bearer|bearer|(?i-u:authorization)"?:\ *"?(?i-u:basic|token))\ +([[:word:].~+/=-]{8,})
      | (?-u:\b)auth\\?"?\ *[:=]\ *\\?["']?([[:alnum:]+/]{16,}=*)
      | (?-u:\b)(?:curl|wget|ctr|crictl)\ (?:[^\n|;]*\ )?(?:-u|--user|--proxy-user|--creds)[\ =]?["']?[^[:space:]:]+:([^[:space:]"']+)
      | (?-u:\b)(?:sshpass|(?:docker|podman|nerdctl|az|oc|registry)\ login(?:\ [^\n|;]*?)?)\ -p\ *("[^"\n]+"|'[^'\n]+'|[^[:space:]]+)
      | (?-u:\b)mysql[a-z]*(?:\ [^\n|;]*?)?\ -p("[^"\n]+"|'[^'\n]+'|[^[:space:]]+)
      | echo\ +["']?[[:word:]-]+:([^\n|]+?)["']?\ *\|\ *(?:sudo\ )?chpasswd
      | echo\ +(?:-n\ )?([^\n|]+?)\ *\|[^\n|]*(?:--password-stdin|passwd\ --stdin)"#;
    Regex::new(pattern).expect("it is valid")
});

static PRIVATE_KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END|\z)").expect("it is valid")
});

/// A line of a key, or the escape that stands for a line break in JSON.
static KEY_LINE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\\+[nr]|[[:alnum:]+/=]+").expect("it is valid"));

/// A name that may be that of a secret, and what parts it from its value.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?-u)([\w.-]*(?i:pas|pw|token|secret|key)[\w.-]*)(?:\\?["'])?(:[ \t]*|[ \t]*=[ \t]*|[ \t]+)"#;
    Regex::new(pattern).expect("it is valid")
});

/// What a shell, a template or a mask puts where a secret would be.
static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"\{\{|\}\}|^(?:\$[{(]|\$[[:word:]]+$|`|%[sqv]|<[[:word:] -]+>$|[{\[]$|\{\}$|\[\]$)")
        .expect("it is valid")
});

/// Whether the whole text is a token that is known by its shape.
pub(super) fn is_token(text: &str) -> bool {
    tokens(text).next() == Some(0..text.len())
}

/// The secrets that are unmistakable in any text, our own messages included.
pub(super) fn anywhere(text: &str) -> Vec<Range<usize>> {
    if text.len() < MIN_BYTES {
        return Vec::new();
    }
    let in_context = IN_CONTEXT.captures_iter(text).filter_map(|found| found.iter().skip(1).flatten().next());
    let in_context = in_context.filter(|found| !starts_with_port(found.as_str()));
    let in_context = in_context.map(|found| unquoted(text, found.range())).filter(|it| is_value(&text[it.clone()]));
    tokens(text).chain(in_context).chain(key_lines(text)).collect()
}

/// The values of settings and flags that are named like a password, in a file or a command.
pub(super) fn of_settings(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(setting) = SETTING.captures_at(text, from) {
        let (Some(name), Some(separator)) = (setting.get(1), setting.get(2)) else { break };
        from = separator.end();
        let (before, rest) = (&text[..name.start()], &text[from..]);
        let is_flag = name.as_str().starts_with("--") && !rest.starts_with(['-', '<', '>', '|', '&']);
        let is_assigned = !separator.as_str().trim().is_empty() && !rest.starts_with(['=', '~']);
        if !(is_flag || is_assigned) || before.ends_with(['/', '$']) || !is_secret(name.as_str(), "?") {
            continue;
        }
        let values = values_after(text, name.start(), separator.range());
        from = values.last().map_or(from, |value| value.end);
        found.extend(values.into_iter().filter(|range| {
            let value = &text[range.clone()];
            is_value(value) && is_secret(name.as_str(), value) && !is_in_action(text, range.start)
        }));
    }
    found
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Two words with a dot between them are a host or a file.
    let is_words = |found: &str| found.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'.');
    TOKENS.find_iter(text).filter(move |found| !is_words(found.as_str())).map(|found| found.range())
}

/// Line by line, so that a key is withheld alike however it is indented or escaped.
fn key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let bodies = PRIVATE_KEY.captures_iter(text).filter_map(|key| key.get(1));
    bodies.filter(|body| !body.as_str().contains("{{")).flat_map(|body| {
        let lines = KEY_LINE.find_iter(body.as_str()).filter(|line| !line.as_str().starts_with('\\'));
        let lines = lines.filter(|line| line.len() >= MIN_BYTES && !MASK_START.ends_with(line.as_str()));
        let lines = lines.filter(move |line| !body.as_str()[..line.start()].ends_with("(withheld, "));
        lines.map(move |line| body.start() + line.start()..body.start() + line.end())
    })
}

/// The value that follows a setting's separator. A block of YAML has one for each line.
fn values_after(text: &str, name_start: usize, separator: Range<usize>) -> Vec<Range<usize>> {
    let (start, rest) = (separator.end, &text[separator.end..]);
    if let Some(quote) = ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
        let inner = &rest[quote.len()..];
        let is_end = |at: &usize| quote != "\"" || !inner[..*at].ends_with('\\') || inner[..*at].ends_with("\\\\");
        let end = inner.match_indices(quote).map(|(at, _)| at).find(is_end);
        return Vec::from_iter(end.map(|end| start + quote.len()..start + quote.len() + end));
    }
    let lead = text[..name_start].trim_end_matches([' ', '\t', '-', '"', '#']);
    let has_own_line = (lead.is_empty() || lead.ends_with('\n')) && text[separator].ends_with([' ', '\t']);
    if !has_own_line || text[name_start..].starts_with("--") {
        let is_in_query = text[..name_start].ends_with(['?', '&']);
        let word = rest.split(|c: char| c.is_whitespace() || (is_in_query && c == '&')).next().unwrap_or_default();
        // The braces of an action must stay for it to be recognised.
        let closers: &[char] = if word.contains(['{', '(']) { &['"', '\''] } else { &['"', '\'', ',', ';', '}', ')'] };
        return Vec::from_iter(Some(start..start + word.trim_end_matches(closers).len()));
    }
    let line = rest.lines().next().unwrap_or_default().trim_end();
    if !["|", "|-", "|+", ">", ">-", ">+"].contains(&line) {
        return Vec::from_iter(Some(start..start + line.len()));
    }
    let depth = name_start - lead.len();
    let block = rest.lines().skip(1).take_while(|line| line.len() - line.trim_start().len() > depth);
    let offset = |line: &str| line.as_ptr().addr() - text.as_ptr().addr();
    block.map(str::trim).map(|line| offset(line)..offset(line) + line.len()).collect()
}

fn unquoted(text: &str, range: Range<usize>) -> Range<usize> {
    let found = &text[range.clone()];
    let is_quoted = found.len() >= 2 && ['"', '\''].into_iter().any(|it| found.starts_with(it) && found.ends_with(it));
    if is_quoted { range.start + 1..range.end - 1 } else { range }
}

/// As in `https://host:8443/a@b`.
fn starts_with_port(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

fn is_value(text: &str) -> bool {
    !text.is_empty() && !text.contains(MASK_START) && !PLACEHOLDER.is_match(text)
}

/// Between the braces of a Go template, where a change would break its syntax.
fn is_in_action(text: &str, at: usize) -> bool {
    const LONGEST_ACTION_BYTES: usize = 1000;
    let before = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_ACTION_BYTES))..at];
    before.rfind("{{") > before.rfind("}}")
}
