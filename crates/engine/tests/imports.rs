//! Imports point one way: between the engine's rooms, and between the console's layers.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex::Regex;

const ROOMS: [&str; 11] =
    ["base", "catalogue", "people", "delivery", "intake", "dispatch", "admin", "sync", "learner", "support", "ops"];
const LAYERS: [&str; 5] = ["paths", "kit", "shared", "screens", "router"];

/// Each source file's module path, and its text.
fn sources(root: &str) -> Vec<(Vec<String>, String)> {
    let (mut found, mut folders) = (Vec::new(), vec![PathBuf::from(root)]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                let module = path.strip_prefix(Path::new(root)).unwrap().with_extension("");
                let module = module.iter().map(|part| part.to_string_lossy().into_owned()).collect();
                found.push((module, fs::read_to_string(path).unwrap()));
            }
        }
    }
    found
}

/// Every path that begins with `crate` or `super`, from the crate's root. Each name of a `{…}` list is a path.
fn imports(module: &[String], text: &str) -> Vec<Vec<String>> {
    let (path, name) =
        (Regex::new(r"\b(crate::|(?:super::)+)((?:\w+::)*)(\w+|\{[^}]*)").unwrap(), Regex::new(r"\w+").unwrap());
    let mut all = Vec::new();
    for found in path.captures_iter(text.split("#[cfg(test)]").next().unwrap()) {
        let kept = if &found[1] == "crate::" { 0 } else { module.len() - found[1].matches("super").count() };
        let start =
            Vec::from_iter(module[..kept].iter().cloned().chain(found[2].split_terminator("::").map(str::to_owned)));
        all.extend(name.find_iter(&found[3]).map(|last| [&start[..], &[last.as_str().to_owned()]].concat()));
    }
    all
}

fn goes_forward(order: &[&str], from: &[String], to: &[String]) -> bool {
    let place = |path: &[String]| order.iter().position(|name| *name == path[0]);
    place(from).zip(place(to)).is_some_and(|(from, to)| to > from)
}

/// A method of `Engine` needs no import, so its calls are looked for too.
fn engine_faults(sources: &[(Vec<String>, String)]) -> Vec<String> {
    let (block, method) = (Regex::new(r"(?ms)^impl Engine \{.*?^\}").unwrap(), Regex::new(r"fn (\w+)").unwrap());
    let mut homes = HashMap::new();
    for (module, text) in sources {
        let names = block.find_iter(text).flat_map(|block| method.captures_iter(block.as_str()));
        homes.extend(names.map(|name| (name[1].to_owned(), module)));
    }
    let (on_self, on_engine) =
        (Regex::new(r"self\s*\.(?:clone\(\)\.)?(\w+)\(").unwrap(), Regex::new(r"engine\s*\.(\w+)\(").unwrap());
    let mut faults = Vec::new();
    for (module, text) in sources {
        let calls = block
            .find_iter(text)
            .flat_map(|block| on_self.captures_iter(block.as_str()))
            .chain(on_engine.captures_iter(text));
        let called = calls.filter_map(|call| Some([&homes.get(&call[1])?[..], &[call[1].to_owned()]].concat()));
        let forward = imports(module, text).into_iter().chain(called).filter(|used| goes_forward(&ROOMS, module, used));
        faults.extend(forward.map(|used| format!("{} uses {}", module.join("/"), used.join("::"))));
    }
    faults
}

/// No screen imports another, so there can be no circle.
fn console_faults(sources: &[(Vec<String>, String)]) -> Vec<String> {
    let mut faults = Vec::new();
    for (module, text) in sources {
        let is_another_screen =
            |used: &[String]| module[0] == "screens" && used[0] == "screens" && used.get(1) != module.get(1);
        let wrong = imports(module, text)
            .into_iter()
            .filter(|used| goes_forward(&LAYERS, module, used) || is_another_screen(used));
        faults.extend(wrong.map(|used| format!("{} uses {}", module.join("/"), used.join("::"))));
    }
    faults
}

#[test]
fn each_room_of_the_engine_uses_only_those_before_it() {
    let sources = sources("src");
    assert!(
        sources.iter().all(|(module, _)| module[0] == "lib" || ROOMS.contains(&&*module[0])),
        "a file is in no room"
    );
    assert_eq!(engine_faults(&sources), [""; 0]);
}

#[test]
fn every_file_with_unit_tests_is_included() {
    for (module, _) in sources("src").iter().filter(|(_, text)| text.contains("#[cfg(test)]")) {
        assert!(
            include_str!("units.rs").contains(&format!("src/{}.rs", module.join("/"))),
            "add {module:?} to units.rs"
        );
    }
}

#[test]
fn the_console_has_no_circle() {
    assert_eq!(console_faults(&sources("../../app/src")), [""; 0]);
}

#[test]
fn a_wrong_import_is_found() {
    let file = |path: &str, text: &str| (path.split('/').map(str::to_owned).collect(), text.to_owned());
    let engine = [
        file("people/a", "use crate::{base, ops};\nimpl Engine {\n    fn early(&self) { self.late() }\n}"),
        file("support/b", "use crate::people::X;\nimpl Engine {\n    fn late(&self) { self.early() }\n}"),
    ];
    assert_eq!(engine_faults(&engine), ["people/a uses ops", "people/a uses support::b::late"]);
    let console = [file("screens/a", "use super::b::X; use crate::shared::Y;"), file("kit/c", "use crate::shared::Y;")];
    assert_eq!(console_faults(&console), ["screens/a uses screens::b::X", "kit/c uses shared::Y"]);
}
