//! Making a server's input schema one that the API accepts.
//!
//! One bad schema would have every request rejected. The API wants JSON Schema 2020-12, an object at
//! the top with no `anyOf`, `oneOf` or `allOf`, and plain names for its properties. What is dropped
//! here only loosens a schema, and the server still checks its input.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::listing::accepted_names;

type Object = Map<String, Value>;

/// A schema that lies deeper becomes one that takes anything.
const MAX_DEPTH: usize = 24;
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];
const TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

/// The `input_schema` of a tool.
pub(super) struct InputSchema {
    pub json: Value,
    /// The server's names for the properties that had to be renamed, by their new ones.
    pub own_names: BTreeMap<String, String>,
}

impl InputSchema {
    pub fn accepted(sent: &Value) -> Self {
        let mut root = match valid_schema(sent, 0) {
            Some(Value::Object(root)) => root,
            _ => Object::new(),
        };

        flatten(&mut root);
        root.insert("type".into(), "object".into());
        let own_names = rename_properties(&mut root);
        Self {
            json: root.into(),
            own_names,
        }
    }
}

/// The schema without the keywords whose values are not valid. `None` if it is no schema.
fn valid_schema(sent: &Value, depth: usize) -> Option<Value> {
    let Value::Object(keywords) = sent else {
        return sent.is_boolean().then(|| sent.clone());
    };
    if depth > MAX_DEPTH {
        return Some(json!({}));
    }

    let mut valid = Object::new();
    for (keyword, value) in keywords {
        // Older drafts wrote a tuple so.
        let is_tuple = keyword == "items" && value.is_array();
        let keyword = if is_tuple { "prefixItems" } else { keyword };

        if let Some(value) = valid_value(keyword, value, depth + 1) {
            valid.insert(keyword.to_owned(), value);
        }
    }
    Some(valid.into())
}

fn valid_value(keyword: &str, value: &Value, depth: usize) -> Option<Value> {
    let schema_or_any = |sent| valid_schema(sent, depth).unwrap_or_else(|| json!({}));

    let is_valid = match keyword {
        "items"
        | "additionalProperties"
        | "contains"
        | "propertyNames"
        | "not"
        | "if"
        | "then"
        | "else"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "contentSchema" => {
            return valid_schema(value, depth);
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => {
            let schemas = value.as_array().filter(|schemas| !schemas.is_empty())?;
            return Some(schemas.iter().map(schema_or_any).collect());
        }
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            let mut schemas = Object::new();
            for (name, sent) in value.as_object()? {
                schemas.insert(name.clone(), schema_or_any(sent));
            }
            return Some(schemas.into());
        }
        "required" => return Some(distinct_strings(value.as_array()?).into()),
        "type" => return valid_type(value),

        // These name another draft or another document, or have forms that few servers get right.
        "$schema" | "$id" | "$anchor" | "$dynamicAnchor" | "$dynamicRef" | "$recursiveAnchor"
        | "$recursiveRef" | "$vocabulary" | "dependencies" | "dependentRequired" => false,

        "title" | "description" | "format" | "pattern" | "$ref" | "$comment"
        | "contentEncoding" | "contentMediaType" => value.is_string(),
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "multipleOf" => value.as_f64().is_some_and(|factor| factor > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" | "minContains" | "maxContains"
        | "minProperties" | "maxProperties" => value.is_u64(),
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "enum" | "examples" => value.is_array(),
        _ => true,
    };
    (is_valid && !is_deeper_than(MAX_DEPTH, value)).then(|| value.clone())
}

fn is_deeper_than(depth: usize, value: &Value) -> bool {
    let is_too_deep = |inner| depth == 0 || is_deeper_than(depth - 1, inner);
    match value {
        Value::Array(items) => items.iter().any(is_too_deep),
        Value::Object(members) => members.values().any(is_too_deep),
        _ => false,
    }
}

fn distinct_strings(values: &[Value]) -> Vec<&str> {
    let mut seen = foldhash::HashSet::default();
    let strings = values.iter().filter_map(Value::as_str);
    strings.filter(|&string| seen.insert(string)).collect()
}

fn valid_type(value: &Value) -> Option<Value> {
    if let Some(name) = value.as_str() {
        let name = name.to_ascii_lowercase();
        return TYPES.contains(&name.as_str()).then(|| name.into());
    }

    let names = distinct_strings(value.as_array()?);
    let is_valid = !names.is_empty() && names.iter().all(|name| TYPES.contains(name));
    is_valid.then(|| names.into())
}

/// Replaces a `$ref` or combinator at the top with the properties that it leads to.
fn flatten(root: &mut Object) {
    let whole = Value::Object(root.clone());
    let mut top = Top::default();
    top.add(&whole, &whole, Need::Always);

    for keyword in COMBINATORS.into_iter().chain(["$ref"]) {
        root.shift_remove(keyword);
    }

    let mut properties = Object::new();
    for (name, mut forms) in top.properties {
        let schema = match forms.len() {
            1 => forms.remove(0),
            _ => json!({ "anyOf": forms }),
        };
        properties.insert(name, schema);
    }
    root.insert("properties".into(), properties.into());

    if !top.required.is_empty() {
        root.insert("required".into(), distinct_strings(&top.required).into());
    }
}

/// The properties of all the parts of a schema's top.
#[derive(Default)]
struct Top {
    /// In the order in which they came, each with the forms that it has in different parts.
    properties: Vec<(String, Vec<Value>)>,
    places: BTreeMap<String, usize>,
    required: Vec<Value>,
    /// References may lead in a circle, or to ever more of themselves.
    parts: usize,
}

/// Whether an input has to match a part, or is one of several choices.
#[derive(Clone, Copy, PartialEq)]
enum Need {
    Always,
    Perhaps,
}

impl Top {
    const MAX_PARTS: usize = 100;

    fn add(&mut self, part: &Value, whole: &Value, need: Need) {
        self.parts += 1;
        if self.parts > Self::MAX_PARTS {
            return;
        }

        for (name, schema) in part["properties"].as_object().into_iter().flatten() {
            self.add_property(name, schema);
        }
        if need == Need::Always
            && let Some(required) = part["required"].as_array()
        {
            self.required.extend_from_slice(required);
        }

        let pointer = part["$ref"].as_str().and_then(|uri| uri.strip_prefix('#'));
        if let Some(target) = pointer.and_then(|pointer| whole.pointer(pointer)) {
            // It may point at what was not checked as a schema.
            self.add(&valid_schema(target, 0).unwrap_or_default(), whole, need);
        }
        for keyword in COMBINATORS {
            let need = if keyword == "allOf" {
                need
            } else {
                Need::Perhaps
            };
            for inner in part[keyword].as_array().into_iter().flatten() {
                self.add(inner, whole, need);
            }
        }
    }

    fn add_property(&mut self, name: &str, schema: &Value) {
        let next = self.properties.len();
        let place = *self.places.entry(name.to_owned()).or_insert(next);
        if place == next {
            self.properties.push((name.to_owned(), Vec::new()));
        }

        let (_, forms) = &mut self.properties[place];
        if !forms.contains(schema) {
            forms.push(schema.clone());
        }
    }
}

/// Renames properties such as `$filter` or `ids[]`. Returns their own names by their new ones.
fn rename_properties(root: &mut Object) -> BTreeMap<String, String> {
    let Some(Value::Object(properties)) = root.get_mut("properties") else {
        return BTreeMap::new();
    };

    let is_allowed = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '.');
    let mut new_names = BTreeMap::new();
    for (name, own_name) in accepted_names("", properties.keys().map(String::as_str), is_allowed) {
        if name != own_name {
            new_names.insert(own_name.to_owned(), name);
        }
    }

    for (own_name, schema) in std::mem::take(properties) {
        let name = new_names.get(&own_name).cloned().unwrap_or(own_name);
        properties.insert(name, schema);
    }
    if let Some(Value::Array(required)) = root.get_mut("required") {
        for entry in required.iter_mut() {
            if let Some(name) = entry.as_str().and_then(|own_name| new_names.get(own_name)) {
                *entry = name.as_str().into();
            }
        }
        *required = Vec::from_iter(distinct_strings(required).into_iter().map(Value::from));
    }

    let swapped = new_names.into_iter();
    swapped.map(|(own_name, name)| (name, own_name)).collect()
}
