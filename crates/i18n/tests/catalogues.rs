use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use domain::{Language, Phrase};
use regex::Regex;

fn files(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries
        .flat_map(|path| if path.is_dir() { files(&path, extension) } else { vec![path] })
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect()
}

/// Each key of a language, with the arguments that its wording uses.
fn catalogue(language: Language) -> BTreeMap<String, BTreeSet<String>> {
    let message = Regex::new(r"(?m)^([a-z][\w-]*) =(.*(?:\n+ .*)*)").unwrap();
    let argument = Regex::new(r"\$(\w+)").unwrap();
    let mut keys = BTreeMap::new();
    for file in files(&Path::new("locales").join(language.tag()), "ftl") {
        for found in message.captures_iter(&std::fs::read_to_string(file).unwrap()) {
            let arguments = argument.captures_iter(&found[2]).map(|name| name[1].to_owned()).collect();
            assert!(keys.insert(found[1].to_owned(), arguments).is_none(), "{} is worded twice", &found[1]);
        }
    }
    keys
}

fn keys_in_use() -> BTreeSet<String> {
    let key = Regex::new(r#"(?:Phrase::new|\bt!)\(\s*"([\w-]+)""#).unwrap();
    let list = Regex::new(r"\blabels!\[([^\]]*)").unwrap();
    let sources = ["../../app", "../../server", "../../crates"].iter().flat_map(|root| files(Path::new(root), "rs"));
    let mut keys: BTreeSet<String> = i18n::every_label().into_iter().map(|label| label.code.into_owned()).collect();
    for source in sources {
        let text = std::fs::read_to_string(source).unwrap();
        keys.extend(key.captures_iter(&text).map(|found| found[1].to_owned()));
        for found in list.captures_iter(&text) {
            keys.extend(found[1].split('"').skip(1).step_by(2).map(str::to_owned));
        }
    }
    keys
}

#[test]
fn each_language_has_exactly_the_keys_in_use() {
    let in_use = keys_in_use();
    for &language in Language::ALL {
        let worded: BTreeSet<String> = catalogue(language).into_keys().collect();
        let missing: Vec<_> = in_use.difference(&worded).collect();
        let unused: Vec<_> = worded.difference(&in_use).collect();
        assert!(missing.is_empty() && unused.is_empty(), "{language:?} lacks {missing:?} and never uses {unused:?}");
    }
}

#[test]
fn both_languages_use_the_same_arguments_and_can_be_worded() {
    let chinese = catalogue(Language::Chinese);
    for (key, arguments) in catalogue(Language::English) {
        // A name that staff typed has an argument for each language.
        if key == "category-named" {
            continue;
        }
        assert_eq!(chinese.get(&key), Some(&arguments), "{key}");
        let mut phrase = Phrase::new(key.clone());
        phrase.args.extend(arguments.into_iter().map(|name| (name.into(), domain::phrase::Argument::Count(2))));
        for &language in Language::ALL {
            assert_ne!(i18n::say(language, &phrase), key);
        }
    }
}
