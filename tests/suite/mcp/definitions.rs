//! The tools that the model is offered: their names, their order and their schemas.

use counsel::tools::mcp::Listing;
use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use super::{Rig, text_of};
use crate::support::program::Home;
use crate::support::{api, assert_has, assert_lacks, mcp, seeded};

fn accepted(schema: Value) -> Value {
    let listing = Listing::new("s", &[], &[json!({ "name": "t", "inputSchema": schema })]);
    listing.tools[0].definition["input_schema"].clone()
}

#[test]
fn the_order_is_the_same_whatever_the_server_lists_first() {
    let usual = Rig::new();
    let reversed = Rig::with_config(&mcp::config("fake", "reversed"));
    usual.ask("hello");
    reversed.ask("hello");

    assert_eq!(
        usual.api.last_body()["tools"],
        reversed.api.last_body()["tools"]
    );
    assert_eq!(
        usual.offered()[..3],
        ["fake__big", "fake__chatter", "fake__crash"]
    );
    assert_eq!(usual.offered().len(), mcp::tools().len());
}

#[test]
fn a_server_that_knows_only_the_newest_handshake_works() {
    let rig = Rig::with_config(&mcp::config("fake", "modern"));

    assert_eq!(text_of(&rig.result_of("#use fake__echo {}")), "echo {}");
}

#[test]
fn a_renamed_tool_is_called_by_its_own_names() {
    let rig = Rig::with_config(&mcp::config("fake", "odd"));

    let result = rig.result_of(r#"#use fake__odd_name {"_filter":"a"}"#);

    assert_eq!(text_of(&result), r#"odd.name {"$filter":"a"}"#);
    assert!(rig.offered().contains(&"fake__no_schema".to_owned()));
}

#[test]
fn the_tools_stay_when_the_advisor_reaches_its_cap() {
    let rig = Rig::new();
    let arguments = [
        "ask",
        "--yes",
        "--max-advisor-calls",
        "1",
        "#advise #use fake__echo {}",
    ];

    rig.home.run(&arguments).with_status(0);

    assert_lacks(&rig.api.last_body()["tools"].to_string(), "advisor");
    assert_eq!(rig.offered().len(), mcp::tools().len());
}

#[test]
fn names_that_would_collide_stay_apart() {
    let long = "n".repeat(80);
    let names = ["a.b", "a_b", "a/b", &long, &format!("{long}x"), "é"];
    let listing = Listing::new("s", &[], &names.map(|name| json!({ "name": name })));

    let name_of = |own: &str| {
        let tool = listing.tools.iter().find(|tool| tool.own_name == own);
        tool.unwrap().name.as_str()
    };
    assert_eq!(listing.tools.len(), names.len());
    assert_eq!(name_of("a_b"), "s__a_b");
    assert!(name_of("a.b").starts_with("s__a_b_"));
    assert_eq!(name_of(&long).len(), 64);
}

#[test]
fn a_sound_schema_is_left_as_it_is() {
    let schema = json!({
        "type": "object",
        "properties": {
            "type": { "anyOf": [{ "$ref": "#/$defs/Kind" }, { "type": "null" }], "default": null },
            "paths": { "type": "array", "items": { "type": "string" }, "minItems": 1 },
        },
        "required": ["paths"],
        "additionalProperties": false,
        "$defs": { "Kind": { "enum": ["a", "b"] } },
    });

    assert_eq!(accepted(schema.clone()).to_string(), schema.to_string());
}

#[test]
fn choices_at_the_top_become_optional_properties() {
    let schema = accepted(json!({
        "allOf": [{ "$ref": "#/$defs/Base" }],
        "oneOf": [
            { "properties": { "by": { "const": "id" }, "id": {} }, "required": ["id"] },
            { "properties": { "by": { "const": "url" } } },
            { "$ref": "#" },
        ],
        "$defs": { "Base": { "properties": { "team": {} }, "required": ["team"] } },
    }));

    let by = json!({ "anyOf": [{ "const": "id" }, { "const": "url" }] });
    assert_eq!(
        schema["properties"],
        json!({ "team": {}, "by": by, "id": {} })
    );
    assert_eq!(schema["required"], json!(["team"]));
}

#[test]
fn the_ways_of_older_drafts_are_translated_or_dropped() {
    let schema = accepted(json!({
        "$schema": "http://json-schema.org/draft-04/schema#",
        "required": null,
        "properties": {
            "count": { "type": "INTEGER", "minimum": 0, "exclusiveMinimum": true, "required": true },
            "pair": { "items": [{ "type": "any" }, "string"] },
        },
    }));

    let properties = json!({
        "count": { "type": "integer", "minimum": 0 },
        "pair": { "prefixItems": [{}, {}] },
    });
    assert_eq!(
        schema,
        json!({ "properties": properties, "type": "object" })
    );
}

fn any_json() -> impl Strategy<Value = Value> {
    let words = select(&[
        "type",
        "properties",
        "required",
        "anyOf",
        "allOf",
        "oneOf",
        "items",
        "$ref",
        "object",
        "#",
        "#/items",
        "#/default",
        "default",
        "a b",
        "a_b",
        "",
        "é",
    ]);
    let leaf = prop_oneof![
        words.clone().prop_map(Value::from),
        any::<bool>().prop_map(Value::from),
        Just(Value::Null),
    ];
    leaf.prop_recursive(5, 60, 5, move |inner| {
        let members = prop::collection::vec((words.clone(), inner.clone()), 0..5);
        prop_oneof![
            1 => prop::collection::vec(inner, 0..3).prop_map(Value::from),
            3 => members.prop_map(Value::from_iter),
        ]
    })
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn whatever_a_server_lists_is_accepted(
        tools in prop::collection::vec(("[a-b_. é]{0,3}|x{60,70}", any_json()), 0..5),
    ) {
        let listed = tools.iter().map(|(name, schema)| json!({ "name": name, "inputSchema": schema }));
        let listing = Listing::new("s", &[], &Vec::from_iter(listed));

        let mut request = api::request("hello");
        request["tools"] = listing.tools.iter().map(|tool| tool.definition.clone()).collect();
        let reply = api::respond(&request, "", 0);
        prop_assert!(!reply.events().is_empty(), "{reply:?}");
    }
}

#[test]
fn the_tools_command_lists_what_would_be_sent() {
    let rig = Rig::new();
    rig.ask("hello");

    let report = rig.home.run(&["tools", "--json"]).with_status(0).json();
    let server = &report["tools"][4]["server"];
    assert_eq!(
        server["tools"][0]["definition"],
        rig.api.last_body()["tools"][1]
    );
    assert_eq!(server["identity"], "made-up 1.0");
    assert_has(&rig.home.run(&["tools", "fake"]).out, "12 tools, ~");
}

#[test]
fn a_wrong_table_is_refused_with_its_remedy() {
    for (table, remedy) in [
        ("[mcp.a]", "either `command` or `url`"),
        (
            "[mcp.a]\ncommand = 'x'\nurl = 'http://127.0.0.1'",
            "either `command` or `url`",
        ),
        (
            "[mcp.a]\nurl = 'localhost:3000'",
            "must start with https://",
        ),
        ("[mcp.a]\ncommand = 'x'\nargs = []", "unknown field `args`"),
        (
            "[mcp.a]\ncommand = 'x'\ntoken-env = 'ANTHROPIC_API_KEY'",
            "a token of its own",
        ),
        ("[mcp.a__b]\ncommand = 'x'", "no `__`"),
        ("[mcp.bash]\ncommand = 'x'", "a name of its own"),
        ("[mcp.off]\ncommand = 'x'", "another name"),
        (
            "[mcp.a]\ncommand = 'x'\n[tools.a__b]\ncommand = 'x'\ndescription = ''",
            "rename one",
        ),
    ] {
        let home = Home::new();
        home.configure(table);
        assert_has(&home.run(&["tools"]).with_status(2).errors, remedy);
    }
}
