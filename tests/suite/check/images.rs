//! Which images the API takes.

use counsel::model::history::Target;
use counsel::model::images::{self, Image, ImageError};
use serde_json::{Value, json};

use crate::support::log::{Log, call};
use crate::support::pictures::{image, jpeg, png, screenshot};
use crate::support::read;

fn only_image(block: &str) -> Image {
    let [image] = images::images_in(block).try_into().unwrap();
    image
}

fn error_of(block: &Value) -> Option<ImageError> {
    only_image(&block.to_string()).error
}

#[test]
fn sound_images_have_their_type_and_size() {
    let gif = b"GIF89a\x40\x1f\x02\x00\x00\x00\x00;".to_vec();
    let webp = b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\x63\0\0\x09\0\0".to_vec();
    for (media_type, bytes, side) in [
        ("image/png", png(30, 700, 100), 700),
        ("image/png", png(30, 700, 101), 700),
        ("image/png", png(30, 700, 102), 700),
        ("image/jpeg", jpeg(4032, 3024), 4032),
        ("image/gif", gif, 8000),
        ("image/webp", webp, 100),
    ] {
        let expected = Image {
            media_type: Some(media_type),
            longest_side: side,
            error: None,
        };
        let block = image(media_type, &bytes).to_string();
        let escaped = block.replace('/', "\\/");

        assert_eq!(only_image(&block), expected);
        assert_eq!(only_image(&escaped), expected);
        assert_eq!(Image::from_bytes(&bytes), Some(expected));
    }
}

#[test]
fn an_image_by_url_counts_and_is_not_judged() {
    let block =
        json!({ "type": "image", "source": { "type": "url", "url": "https://example.test/a" } });
    assert_eq!(only_image(&block.to_string()), Image::default());
}

#[test]
fn each_flaw_of_an_image_is_named() {
    let wrong_type = ImageError::WrongMediaType {
        stated: "image/png".into(),
        actual: "image/jpeg",
    };
    let too_large = ImageError::TooLarge {
        base64_bytes: 10_666_744,
    };
    for (bytes, expected) in [
        (Vec::new(), ImageError::Empty),
        (b"<html>Not found</html>".to_vec(), ImageError::Undecodable),
        (png(5, 5, 900)[..500].to_vec(), ImageError::Undecodable),
        (png(0, 5, 9), ImageError::Undecodable),
        (jpeg(5, 5)[..500].to_vec(), ImageError::Undecodable),
        (jpeg(5, 5), wrong_type),
        (png(5, 8001, 9), ImageError::TooWide { side: 8001 }),
        (png(5, 5, 8_000_000), too_large),
    ] {
        assert_eq!(error_of(&image("image/png", &bytes)), Some(expected));
    }
}

#[test]
fn data_that_is_not_plain_base64_cannot_be_decoded() {
    let mut block = image("image/jpeg", &jpeg(5, 5));
    let data = block["source"]["data"].as_str().unwrap().to_owned();
    for spoilt in [
        format!("data:image/jpeg;base64,{data}"),
        format!("{data}... [shortened]"),
    ] {
        block["source"]["data"] = spoilt.into();
        assert_eq!(error_of(&block), Some(ImageError::Undecodable));
    }
}

#[test]
fn the_limits_count_every_turn_and_look_inside_tool_results() {
    let shots = vec![screenshot(100); 19];
    let log = Log::default()
        .user(json!([screenshot(2001)]))
        .block("msg_1", call("t", "Shoot", json!({})))
        .user(json!([{ "type": "tool_result", "tool_use_id": "t", "content": shots }]));
    let transcript = read(&log.text());
    let conversation = &transcript.conversation;
    let history = conversation.sendable_history(conversation.head(), Target::ANY);

    let mut images = conversation.images(&history, &transcript.store).unwrap();
    assert_eq!(images.len(), 20);
    assert_eq!(images::check_request(&images, 100), Ok(()));

    images.push(Image::default());
    let too_wide = ImageError::TooWideAmongMany { side: 2001 };
    assert_eq!(images::check_request(&images, 100), Err(too_wide));
}

#[test]
fn a_small_context_window_takes_fewer_images() {
    let images = vec![Image::default(); 101];
    let check = |window| images::check_request(&images, images::max_images(window));
    let too_many = ImageError::TooMany {
        count: 101,
        limit: 100,
    };

    assert_eq!(check(Some(200_000)), Err(too_many));
    assert_eq!(check(Some(1_000_000)), Ok(()));
    assert_eq!(check(None), Ok(()));
}
