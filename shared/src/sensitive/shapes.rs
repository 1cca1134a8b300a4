//! Secrets that their shape, or the text around them, gives away.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use capi_check_schema::withheld::MASK_START;
use regex::{Regex, regex};

use super::names::{is_secret, is_secret_name};

/// No shape is shorter, and many values are.
const MIN_BYTES: usize = 4;
/// How far back the start of a template's action or of a shell's word is sought.
const LOOK_BACK_BYTES: usize = 1000;

/// What opens a block of text in YAML.
pub(super) const BLOCK_HEADS: [&str; 6] = ["|", "|-", "|+", ">", ">-", ">+"];

/// Tokens that are known by their own text, whoever holds them.
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?x-u)
        \$(?:[1567y]|2[abxy]|gy)\$[./0-9A-Za-z$=,]{16,}  # crypt(3)
      | \b(?: [a-z0-9]{6}\.[a-z0-9]{16}\b                # kubeadm
        | eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}             # JWT
        | LS0tLS1CRUdJTiB(?:SU0EgUFJJ|FQyBQUklW|FRDI1NTE5IFBSS|QUklWQVRF|PUEVOU1NI)[[:alnum:]+/]{20,}=*  # a PEM key, in base64
        | (?:AKIA|ASIA)[A-Z0-9]{16}\b | AIza[\w-]{35} | ya29\.[\w.-]{20,}
        | (?:gh[pousr]|github_pat|dckr_pat|do[opr]_v1|[sr]k_live)_\w{20,}
        | (?:glpat|glrt|gldt|xox[abprs]|tskey)-[\w-]{16,} | hv[sb]\.[\w-]{20,} | AGE-SECRET-KEY-1\w{20,} )";
    Regex::new(pattern).expect("it is valid")
});

/// Each branch has one group, which is the secret.
static IN_CONTEXT: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        ://[^[:space:]/:@"']*:([^[:space:]"']+)@
      | (?i-u:proxy)["']?\ *[=:\ ]\ *["']?[[:word:].%\\-]+:([^[:space:]"'/][^[:space:]"']*)@
      | (?:^|[[:space:]="'])[[:word:].%\\-]+:([^[:space:]"'/]+)@(?:[[:word:].-]+:[0-9]{1,5}(?-u:\b)|[[:word:]-]+\.[[:word:]]|tcp\()
      | (?:Bearer|bearer|(?i-u:authorization)"?:\ *"?(?i-u:basic|token))\ +([[:word:].~+/=-]{8,})
      | (?-u:\b)auth\\?"?\ *[:=]\ *\\?["']?([[:alnum:]+/]{16,}=*)
      | (?-u:\b)(?:curl|wget|ctr|crictl)\ (?:[^\n|;]*\ )?(?:-[[:alnum:]]*?[uU]|--user|--proxy-user|--creds)[\ =]*["']?[^[:space:]:]+:([^[:space:]"']+)
      | (?-u:\b)(?:sshpass|(?:docker|podman|nerdctl|az|oc|registry)\ login(?:\ [^\n|;]*?)?)\ +-p\ *("[^"\n]+"|'[^'\n]+'|[^[:space:]]+)
      | (?-u:\b)mysql[a-z]*(?:\ [^\n|;]*?)?\ -p("[^"\n]+"|'[^'\n]+'|[^[:space:]]+)
      | echo\ +["']?[[:word:]-]+:([^\n|]+?)["']?\ *\|\ *(?:sudo\ )?chpasswd
      | echo\ +(?:-n\ )?([^\n|]+?)\ *\|[^\n|]*(?:--password-stdin|passwd\ --stdin)"#;
    Regex::new(pattern).expect("it is valid")
});

/// A name that may be that of a secret and its value, where no `:` or `=` parts them. Each branch has these two groups.
static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x)
        <([[:word:].:-]+)(?:\ [^<>]*)?>[[:space:]]*(?:<!\[CDATA\[)?([^<]*?)(?:\]\]>)?[[:space:]]*</  # XML
      | (?-u:\b)(?:name|key)="([[:word:].-]+)"[[:space:]]+value=("[^"\n]*")
      | config(?:ure)?(?:\ +--[[:word:]-]+(?:[\ =][[:word:].-]+)?)*\ +set\ +(?:--profile[\ =][^[:space:]]+\ +)?
        ([[:word:].-]+)\ +VALUE
      | (?-u:\b)(?:machine|login)[[:space:]]+[^[:space:]]+[[:space:]]+(password)[[:space:]]+VALUE  # netrc
      | (?-u:\b)(auth_pass|requirepass|masterauth|bindpw|rootpw)[\ \t]+VALUE
      | (?m:^)[\ \t]*([[:alpha:]][[:word:].-]*(?i-u:pass|pw|token|secret|key)[[:word:]]*|password)[\ \t]+VALUE
        ;?[\ \t]*(?:\ [\#!].*)?\r?(?m:$)  # a directive, alone on its line"#;
    let value = r#"("[^"\n]+"|'[^'\n]+'|[^[:space:]=:{-][^[:space:]]*)"#;
    Regex::new(&pattern.replace("VALUE", value)).expect("it is valid")
});

/// Directives that give a password under a name that does not say so.
const PASSWORD_DIRECTIVES: [&str; 4] = ["requirepass", "masterauth", "bindpw", "rootpw"];
/// nginx's `proxy_pass` and its like name a server.
const PASSED_TO: [&str; 6] = ["proxy", "fastcgi", "uwsgi", "scgi", "grpc", "memcached"];

/// Whether the whole text is a token that is known by its shape.
pub(super) fn is_token(text: &str) -> bool {
    tokens(text).next() == Some(0..text.len())
}

/// The secrets that are unmistakable in any text, our own messages included.
pub(super) fn anywhere(text: &str) -> Vec<Range<usize>> {
    if text.len() < MIN_BYTES {
        return Vec::new();
    }
    let text = &*joined(text);
    // A password may hold a comma and an `@`, but ends before the next URL of a list. All else keeps its place.
    let parted = regex!(r"[,;]([[:alpha:]][[:alnum:]+.-]*://)").replace_all(text, " $1");
    let in_context = IN_CONTEXT.captures_iter(&parted).filter_map(|found| found.iter().skip(1).flatten().next());
    let in_context = in_context.filter(|found| !starts_with_port(found.as_str()));
    let in_context = in_context.filter(|found| !text[found.end()..].starts_with("@sha256:"));
    let in_context = in_context.filter(|found| !is_address(text, found.start()));
    let in_context = in_context.map(|found| unquoted(text, found.range())).filter(|it| is_value(text, it));
    tokens(text).chain(in_context).chain(key_lines(text)).collect()
}

/// The values of settings and flags that are named like a password, in a file or a command.
pub(super) fn of_settings(text: &str) -> Vec<Range<usize>> {
    let text = &*joined(text);
    let mut found: Vec<_> = of_directives(text).collect();
    // A name that may be that of a secret, and what parts it from its value.
    let head = regex!(r#"(?-u)([\w.-]*(?i:pas|pw|token|secret|key)[\w.-]*)(?:\\?["'])?(:[ \t]*|[ \t]*=[ \t]*|[ \t]+)"#);
    let mut from = 0;
    while let Some(setting) = head.captures_at(text, from) {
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
            is_value(text, range) && is_secret(name.as_str(), value) && !is_in_action(text, range.start)
        }));
    }
    found
}

fn of_directives(text: &str) -> impl Iterator<Item = Range<usize>> {
    NAMED.captures_iter(text).filter_map(|found| {
        let (_, [name, value]) = found.extract();
        let range = unquoted(text, range_in(text, value.trim_end_matches(';')));
        let names_server = name.strip_suffix("_pass").is_some_and(|it| PASSED_TO.contains(&it));
        let is_named = is_secret_name(name) && is_secret(name, &text[range.clone()]) && !names_server;
        let counts = (is_named || PASSWORD_DIRECTIVES.contains(&name)) && is_value(text, &range);
        (counts && !is_in_action(text, range.start)).then_some(range)
    })
}

/// The text with spaces where a command goes on in the next line. All else keeps its place.
fn joined(text: &str) -> Cow<'_, str> {
    if !text.contains("\\\n") {
        return text.into();
    }
    text.replace(" \\\n", "   ").replace("=\\\n", "=  ").into()
}

fn tokens(text: &str) -> impl Iterator<Item = Range<usize>> {
    // Two words with a dot between them are a host or a file.
    let is_words = |found: &str| found.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'.');
    TOKENS.find_iter(text).filter(move |found| !is_words(found.as_str())).map(|found| found.range())
}

/// Line by line, so that a key is withheld alike however it is indented or escaped.
fn key_lines(text: &str) -> impl Iterator<Item = Range<usize>> {
    let private_key = regex!(r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----(.*?)(?:-----END|\z)");
    let bodies = private_key.captures_iter(text).filter_map(|key| key.get(1));
    bodies.filter(|body| !body.as_str().contains("{{")).flat_map(|body| {
        // A line of a key, or the escape that stands for a line break in JSON.
        let lines = regex!(r"\\+[nr]|[[:alnum:]+/=]+").find_iter(body.as_str());
        let lines = lines.filter(|line| !line.as_str().starts_with('\\'));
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
    if !BLOCK_HEADS.contains(&line) {
        return Vec::from_iter(Some(start..start + line.len()));
    }
    let depth = name_start - lead.len();
    let block = rest.lines().skip(1).take_while(|line| line.len() - line.trim_start().len() > depth);
    block.map(|line| range_in(text, line.trim())).collect()
}

fn unquoted(text: &str, range: Range<usize>) -> Range<usize> {
    let found = &text[range.clone()];
    let is_quoted = found.len() >= 2 && ['"', '\''].into_iter().any(|it| found.starts_with(it) && found.ends_with(it));
    if is_quoted { range.start + 1..range.end - 1 } else { range }
}

/// As in `mailto:jane@example.com`, or a member of a role.
fn is_address(text: &str, at: usize) -> bool {
    regex!(r#"(?:^|[[:space:]="'])(?:mailto|sip|email|oidc|group|serviceAccount):$"#).is_match(just_before(text, at))
}

/// As in `https://host:8443/a@b`.
fn starts_with_port(text: &str) -> bool {
    text.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok())
}

/// Whether it is more than a mask, or the place where a template or a shell puts something.
pub(super) fn is_literal(value: &str) -> bool {
    is_written_out(value) && !regex!(r"^(?:\$[{(]|\$[[:word:]]+$|`)").is_match(value)
}

fn is_written_out(value: &str) -> bool {
    // What a template or a reader of examples puts where a secret would be.
    let placeholder = regex!(r"\{\{|^(?:%[sqv]|<[[:word:] -]+>$|[{\[]$|\{\}$|\[\]$)");
    !value.is_empty() && !value.contains(MASK_START) && !placeholder.is_match(value)
}

/// As [`is_literal`], in a command: a shell expands nothing in single quotes.
fn is_value(text: &str, range: &Range<usize>) -> bool {
    let value = &text[range.clone()];
    let word = just_before(text, range.start).rsplit(char::is_whitespace).next().unwrap_or_default();
    let is_in_single_quotes = word.matches('\'').count() % 2 == 1;
    !value.contains("}}") && if is_in_single_quotes { is_written_out(value) } else { is_literal(value) }
}

fn just_before(text: &str, at: usize) -> &str {
    &text[text.floor_char_boundary(at.saturating_sub(LOOK_BACK_BYTES))..at]
}

/// Between the braces of a Go template, where a change would break its syntax.
pub(super) fn is_in_action(text: &str, at: usize) -> bool {
    let before = just_before(text, at);
    before.rfind("{{") > before.rfind("}}")
}

/// Where `part`, which is a slice of `text`, lies in it.
pub(super) fn range_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}
