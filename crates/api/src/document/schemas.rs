//! Rewrites the schemas that generators of clients misread, without changing what they allow.

use serde_json::{Value, json};

/// These combine a union with further fields. Each becomes a union of named objects, one for each channel.
const UNIONS: [&str; 2] = ["Message", "PreviewMessage"];

pub fn simplify(document: &mut Value) {
    for name in UNIONS {
        let mut references = Vec::new();
        for variant in variants(&document["components"]["schemas"][name], document) {
            let own_name =
                format!("{name}_{}", variant["properties"]["channel"]["enum"][0].as_str().unwrap_or_default());
            references.push(json!({"$ref": format!("#/components/schemas/{own_name}")}));
            document["components"]["schemas"][own_name] = variant;
        }
        document["components"]["schemas"][name] = json!({"oneOf": references});
    }
    allow_any_fields(&mut document["components"]["schemas"]);
}

/// The plain objects of which a value must match one.
fn variants(schema: &Value, document: &Value) -> Vec<Value> {
    let of_each = |list: &str| schema[list].as_array().map(|parts| parts.iter().map(|part| variants(part, document)));
    if let Some(target) = schema["$ref"].as_str().and_then(|name| document.pointer(&name[1..])) {
        variants(target, document)
    } else if let Some(parts) = of_each("oneOf") {
        parts.flatten().collect()
    } else if let Some(parts) = of_each("allOf") {
        let combine = |all: Vec<Value>, more: Vec<Value>| {
            all.iter().flat_map(|one| more.iter().map(|other| merged(one, other))).collect()
        };
        parts.reduce(combine).unwrap_or_default()
    } else {
        vec![schema.clone()]
    }
}

fn merged(one: &Value, other: &Value) -> Value {
    let fields = [one, other].into_iter().filter_map(|part| part["properties"].as_object()).flatten();
    let required = [one, other].into_iter().filter_map(|part| part["required"].as_array()).flatten();
    json!({
        "type": "object",
        "properties": Value::from_iter(fields.map(|(name, field)| (name.clone(), field.clone()))),
        "required": Vec::from_iter(required),
    })
}

/// A TypeScript generator takes an object that lists no fields for one that must be empty.
fn allow_any_fields(schema: &mut Value) {
    let is_object = schema.get("type").is_some_and(|kind| kind == "object" || kind[0] == "object");
    match schema {
        Value::Object(fields)
            if is_object && !["properties", "additionalProperties"].iter().any(|key| fields.contains_key(*key)) =>
        {
            fields.insert("additionalProperties".to_owned(), true.into());
        }
        Value::Object(fields) => fields.values_mut().for_each(allow_any_fields),
        Value::Array(parts) => parts.iter_mut().for_each(allow_any_fields),
        _ => {}
    }
}
