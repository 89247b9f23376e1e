//! What the model gets for each kind of result.

use serde_json::{Value, json};

use super::{Rig, text_of};
use crate::support::{assert_has, assert_lacks, pictures};

/// What the model gets if the server's result is `sent`.
fn passed_on(sent: Value) -> Value {
    Rig::new().result_of(&format!("#use fake__reply {sent}"))
}

fn text(words: &str) -> Value {
    json!({ "type": "text", "text": words })
}

fn picture() -> Value {
    pictures::image("image/png", &pictures::png(20, 10, 30))
}

fn mcp_image(media_type: &str) -> Value {
    json!({ "type": "image", "mimeType": media_type, "data": picture()["source"]["data"] })
}

#[test]
fn text_and_images_keep_their_order_and_an_image_its_true_type() {
    let content = json!([
        text("before"),
        mcp_image("image/jpeg"),
        text(" \n"),
        text("after")
    ]);

    let result = passed_on(json!({ "content": content }));

    assert_eq!(
        result["content"],
        json!([text("before"), picture(), text("after")])
    );
    assert_eq!(result.get("is_error"), None);
}

#[test]
fn what_the_api_would_reject_is_named_and_left_out() {
    let result = passed_on(json!({ "content": [
        { "type": "image", "mimeType": "image/svg+xml", "data": "PHN2Zy8+" },
        { "type": "audio", "mimeType": "audio/wav", "data": "AAAA" },
        { "type": "resource", "resource": { "uri": "file:///a.gz", "mimeType": "application/gzip", "blob": "H4sA" } },
        { "type": "resource", "resource": { "uri": "file:///a.txt", "text": "its words" } },
        { "type": "resource_link", "uri": "file:///b.txt", "name": "b" },
        { "type": "hologram", "depth": 3 },
    ] }));

    assert_eq!(
        text_of(&result),
        "[Left out, because an image is damaged, or is not a JPEG, PNG, GIF or WebP.]\n\
         [Left out, because it cannot be sent: audio (audio/wav).]\n\
         [Left out, because it cannot be sent: the file file:///a.gz (application/gzip).]\n\
         file:///a.txt:\nits words\n\
         Link: file:///b.txt b\n\
         {\"type\":\"hologram\",\"depth\":3}"
    );
}

#[test]
fn an_error_holds_only_text() {
    let content = json!([text("no such page"), mcp_image("image/png")]);

    let result = passed_on(json!({ "content": content, "isError": true }));

    assert_eq!(result["is_error"], true);
    assert_lacks(&result.to_string(), "base64");
    assert_has(&text_of(&result), "no such page");
}

#[test]
fn an_error_of_the_protocol_is_a_failed_result() {
    let result = Rig::new().result_of("#use fake__error {}");

    assert_eq!(result["is_error"], true);
    assert_eq!(text_of(&result), "no tools/call today");
}

#[test]
fn a_structured_result_is_sent_once() {
    let weather = json!({ "degrees": 18, "sky": "clear" });
    let with = |content: Value| {
        text_of(&passed_on(
            json!({ "content": content, "structuredContent": weather }),
        ))
    };

    assert_eq!(with(json!([])), weather.to_string());
    assert_eq!(
        with(json!([text(&weather.to_string())])),
        weather.to_string()
    );
    assert_eq!(with(json!([text("Mild.")])), format!("Mild.\n{weather}"));
}

#[test]
fn an_empty_result_says_so() {
    for sent in [
        json!({}),
        json!({ "content": [] }),
        json!({ "content": [text("")] }),
    ] {
        assert_eq!(passed_on(sent)["content"], "(no output)");
    }
}

#[test]
fn long_text_is_capped() {
    let result = Rig::new().result_of(r#"#use fake__big {"bytes":100000}"#);

    let text = text_of(&result);
    assert!(text.len() < 33_000, "{}", text.len());
    assert!(text.ends_with("67232 more bytes were left out]"));
}
