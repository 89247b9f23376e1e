//! The spellings that hosts and gateways give one model.

/// Reduces any known spelling to the catalog's key, such as `haiku-4-5`.
///
/// Only decoration is removed. What is left must match exactly, because `opus-5` is a prefix of
/// `opus-5-5` and has another price.
pub fn normalise(id: &str) -> String {
    let id = id.trim().to_ascii_lowercase();

    let mut name = id.rsplit("claude-").next().unwrap_or(&id);
    name = name.strip_suffix("[1m]").unwrap_or(name);
    name = name.split_once('@').map_or(name, |(name, _)| name);
    name = strip_last_word(name, is_bedrock_version);
    name = strip_last_word(name, |word| word == "latest" || is_date(word));

    name.replace('.', "-")
}

/// Whether the id is that of one of Bedrock's regional endpoints, such as `eu.anthropic.claude-…`.
pub fn is_regional(id: &str) -> bool {
    // Every response is asked about, and most ids have no dot at all.
    if !id.contains('.') {
        return false;
    }
    let Some((before, _)) = id.split_once(".anthropic.") else {
        return false;
    };
    let region = before.rsplit(['/', ':']).next().unwrap_or(before);
    !region.is_empty() && region != "global"
}

pub(super) fn without_date(name: &str) -> &str {
    strip_last_word(name, is_date)
}

fn strip_last_word(name: &str, is_decoration: impl Fn(&str) -> bool) -> &str {
    match name.rsplit_once('-') {
        Some((rest, word)) if is_decoration(word) => rest,
        _ => name,
    }
}

fn is_date(word: &str) -> bool {
    word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_bedrock_version(word: &str) -> bool {
    let version = word.strip_prefix('v').unwrap_or_default();
    !version.is_empty() && version.chars().all(|c| c.is_ascii_digit() || c == ':')
}

#[cfg(test)]
mod tests {
    use super::{is_regional, normalise};

    #[test]
    fn only_a_region_makes_an_id_regional() {
        assert!(is_regional("eu.anthropic.claude-opus-4-6-v1"));
        assert!(is_regional("bedrock/us-gov.anthropic.claude-sonnet-5"));
        assert!(!is_regional("global.anthropic.claude-sonnet-5"));
        assert!(!is_regional(
            "arn:aws:bedrock:us-east-1:1:inference-profile/global.anthropic.claude-sonnet-5"
        ));
        assert!(!is_regional("anthropic.claude-sonnet-5"));
    }

    #[test]
    fn decorations_go_and_versions_stay() {
        for (id, key) in [
            ("claude-haiku-4-5-20251001", "haiku-4-5"),
            ("us.anthropic.claude-haiku-4-5-20251001-v1:0", "haiku-4-5"),
            ("anthropic.claude-opus-4-6-v1", "opus-4-6"),
            ("claude-haiku-4-5@20251001", "haiku-4-5"),
            ("claude-3-5-sonnet-v2@20241022", "3-5-sonnet"),
            ("anthropic/claude-haiku-4.5", "haiku-4-5"),
            ("databricks-claude-opus-5-5", "opus-5-5"),
            ("claude-opus-4-6[1m]", "opus-4-6"),
            ("claude-3-7-sonnet-latest", "3-7-sonnet"),
            ("claude-opus-5-9", "opus-5-9"),
            ("claude-opus-5-turbo", "opus-5-turbo"),
        ] {
            assert_eq!(normalise(id), key);
        }
    }
}
