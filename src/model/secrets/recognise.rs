//! Telling credentials from ordinary words. Masking a word would alter every prompt that uses it.

/// A shorter value is a credential only if no person would write it.
const MIN_PHRASE_BYTES: usize = 12;
const MIN_GENERATED_BYTES: usize = 8;

/// What people set as the key of a server that wants none, as in `sk-no-key-required`.
const PLACEHOLDER_WORDS: &str = "ant any anything api auth change changeme dummy empty goes here \
    ignored key local me needed no none not placeholder required sk token unauthenticated unused \
    used your";

/// A name with one of these endings always names a credential.
const SURE_ENDINGS: [&str; 7] = [
    "apikey",
    "auth",
    "authorization",
    "credential",
    "password",
    "secret",
    "token",
];

/// A name with one of these in it may name a credential, or something like `x-cache-key`.
const HINTS: [&str; 8] = [
    "auth",
    "cookie",
    "credential",
    "key",
    "password",
    "secret",
    "signature",
    "token",
];

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// Whether a value that was given as a credential could be a real one.
pub fn is_worth_masking(value: &str) -> bool {
    if looks_generated(value) {
        return value.len() >= MIN_GENERATED_BYTES;
    }

    let is_placeholder_word = |word: &str| {
        let mut known = PLACEHOLDER_WORDS.split(' ');
        known.any(|known| known.eq_ignore_ascii_case(word))
    };
    value.len() >= MIN_PHRASE_BYTES && !words(value).all(is_placeholder_word)
}

/// Whether some part of a value is no word, date or version.
pub fn looks_generated(value: &str) -> bool {
    words(value).any(|word| {
        let digits = word.bytes().filter(u8::is_ascii_digit).count();
        let capitals = word.bytes().filter(u8::is_ascii_uppercase).count();

        let is_long_number = digits > 8;
        let mixes_digits = word.len() >= 6 && (2..word.len()).contains(&digits);
        let mixes_case = word.len() >= 16 && (word.len() / 4..word.len()).contains(&capitals);
        is_long_number || mixes_digits || mixes_case
    })
}

fn letters_of(name: &str) -> String {
    words(name).collect::<String>().to_ascii_lowercase()
}

fn is_sure_name(letters: &str) -> bool {
    letters == "key" || SURE_ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

/// The credentials in the value of a header or of an environment variable.
pub fn in_named_value<'a>(name: &str, value: &'a str) -> Vec<&'a str> {
    let name = letters_of(name);
    if is_sure_name(&name) {
        // A scheme such as `Bearer` comes first.
        return Vec::from_iter(value.split_whitespace().next_back());
    }
    if name == "idempotencykey" || !HINTS.iter().any(|hint| name.contains(hint)) {
        return Vec::new();
    }

    value
        .split([' ', ';', '='])
        .filter(|part| looks_generated(part))
        .collect()
}

/// Servers take their token under any name in a query, such as `code` or `sig`.
pub fn is_credential_parameter(name: &str, value: &str) -> bool {
    !value.is_empty() && (is_sure_name(&letters_of(name)) || looks_generated(value))
}

/// The parts of a URL that may hold a credential, each as it is written there.
struct UrlParts<'a> {
    userinfo: &'a str,
    path: &'a str,
    query: &'a str,
}

impl<'a> UrlParts<'a> {
    fn of(url: &'a str) -> Self {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (_scheme, address) = address.split_once("://").unwrap_or_default();
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        let (userinfo, _host) = authority.rsplit_once('@').unwrap_or_default();
        Self {
            userinfo,
            path,
            query,
        }
    }
}

/// The credentials in a URL's userinfo and query, as slices of it.
pub fn in_url(url: &str) -> Vec<&str> {
    let parts = UrlParts::of(url);
    let mut found = Vec::new();

    let (user, password) = parts
        .userinfo
        .split_once(':')
        .unwrap_or((parts.userinfo, ""));
    if password.is_empty() || looks_generated(user) {
        found.push(user);
    }
    found.push(password);

    for parameter in parts.query.split(['&', '#']) {
        let (name, value) = parameter.split_once('=').unwrap_or(("", parameter));
        if is_credential_parameter(name, value) {
            found.push(value);
        }
    }

    found.retain(|credential| !credential.is_empty());
    found
}

/// The credentials in a URL's path, where hosted MCP servers often put theirs, as slices of it.
pub fn in_url_path(url: &str) -> impl Iterator<Item = &str> {
    let segments = UrlParts::of(url).path.split('/');
    segments.filter(|segment| segment.len() >= MIN_PHRASE_BYTES && looks_generated(segment))
}
