//! A server's tools as the model is offered them, and the way back from a call.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::schema::InputSchema;
use crate::config::SERVER_SEPARATOR;

/// The API takes twice as much today, but gateways in front of it often do not.
const MAX_NAME_BYTES: usize = 64;
const MAX_DESCRIPTION_BYTES: usize = 16 << 10;
const MAX_DEFINITION_BYTES: usize = 128 << 10;

/// The tools of one server, in the order of their names, whatever order it gave.
#[derive(Debug, Default)]
pub struct Listing {
    pub tools: Vec<ServerTool>,
    /// What was left out, and why.
    pub problems: Vec<String>,
}

/// One tool of a server.
#[derive(Debug)]
pub struct ServerTool {
    /// The name that the model calls.
    pub name: String,
    /// The server's own name for it.
    pub own_name: String,
    /// Its entry in a request's `tools`.
    pub definition: Value,
    /// The size of that entry as JSON.
    pub bytes: usize,
    /// Whether the config lets it run without asking.
    pub is_allowed: bool,
    server: String,
    /// The server's names for the parameters that the model knows by others.
    own_parameters: BTreeMap<String, String>,
}

/// A call in the server's own terms.
#[derive(Clone, Debug, PartialEq)]
pub struct ServerCall {
    pub server: String,
    pub tool: String,
    pub arguments: Map<String, Value>,
}

impl Listing {
    /// `listed` are the tools as the server sent them, and `allow` is that key of its config.
    pub fn new(server: &str, allow: &[String], listed: &[Value]) -> Self {
        let mut listing = Self::default();

        let mut by_name = BTreeMap::new();
        for tool in listed {
            match tool["name"].as_str() {
                None | Some("") => listing.leave_out("a tool", "it has no name"),
                Some(name) if by_name.contains_key(name) => {
                    listing.leave_out(name, "another tool has its name");
                }
                Some(name) => {
                    by_name.insert(name, tool);
                }
            }
        }

        let prefix = format!("{server}{SERVER_SEPARATOR}");
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
        let names = accepted_names(&prefix, by_name.keys().copied(), is_allowed);
        for (name, own_name) in names {
            let mut tool = ServerTool::new(server, name, by_name[own_name]);
            tool.is_allowed = allow.contains(&tool.own_name) || allow.contains(&tool.name);

            if tool.bytes > MAX_DEFINITION_BYTES {
                let why = format!("its schema is over {} KB", MAX_DEFINITION_BYTES >> 10);
                listing.leave_out(own_name, &why);
            } else {
                listing.tools.push(tool);
            }
        }

        for name in allow {
            let is_named = |tool: &ServerTool| tool.own_name == *name || tool.name == *name;
            if !listing.tools.iter().any(is_named) {
                let problem = format!("`allow` names {name}, which is none of its tools");
                listing.problems.push(problem);
            }
        }
        listing
    }

    fn leave_out(&mut self, name: &str, why: &str) {
        self.problems.push(format!("{name} is left out: {why}"));
    }

    /// What its definitions add to every request.
    pub fn bytes(&self) -> usize {
        self.tools.iter().map(|tool| tool.bytes).sum()
    }
}

impl ServerTool {
    fn new(server: &str, name: String, listed: &Value) -> Self {
        let schema = InputSchema::accepted(&listed["inputSchema"]);

        let description = listed["description"].as_str().or(listed["title"].as_str());
        let description = description.unwrap_or_default().trim();
        let description = &description[..description.floor_char_boundary(MAX_DESCRIPTION_BYTES)];

        let mut definition = json!({ "name": name });
        if !description.is_empty() {
            definition["description"] = description.into();
        }
        definition["input_schema"] = schema.json;

        Self {
            name,
            own_name: listed["name"].as_str().unwrap_or_default().to_owned(),
            bytes: definition.to_string().len(),
            definition,
            is_allowed: false,
            server: server.to_owned(),
            own_parameters: schema.own_names,
        }
    }

    pub fn description(&self) -> &str {
        self.definition["description"].as_str().unwrap_or_default()
    }

    /// The call to make for the model's input.
    pub fn call(&self, input: Map<String, Value>) -> ServerCall {
        let mut arguments = Map::new();
        for (name, value) in input {
            let own_name = self.own_parameters.get(&name).cloned();
            arguments.insert(own_name.unwrap_or(name), value);
        }

        ServerCall {
            server: self.server.clone(),
            tool: self.own_name.clone(),
            arguments,
        }
    }
}

/// A distinct name that the API accepts for each of `own_names`, as a map from the new to the own.
///
/// One that is accepted as it is stays so. The result does not depend on their order.
pub(super) fn accepted_names<'a>(
    prefix: &str,
    own_names: impl Iterator<Item = &'a str>,
    is_allowed: fn(char) -> bool,
) -> BTreeMap<String, &'a str> {
    let fits = |name: &str| (1..=MAX_NAME_BYTES).contains(&name.len());

    let mut names = BTreeMap::new();
    let mut unacceptable = BTreeSet::new();
    for own_name in own_names {
        let name = format!("{prefix}{own_name}");
        if fits(&name) && name.chars().all(is_allowed) {
            names.insert(name, own_name);
        } else {
            unacceptable.insert(own_name);
        }
    }

    for own_name in unacceptable {
        let mut name = prefix.to_owned() + &own_name.replace(|c| !is_allowed(c), "_");
        let mut digest = Sha256::digest(own_name);

        while !fits(&name) || names.contains_key(&name) {
            let suffix = format!("_{:02x}{:02x}{:02x}", digest[0], digest[1], digest[2]);
            name.truncate(MAX_NAME_BYTES - suffix.len());
            name.push_str(&suffix);
            digest = Sha256::digest(digest);
        }
        names.insert(name, own_name);
    }
    names
}
