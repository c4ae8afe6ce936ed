//! Combines what two people did to one draft, field by field.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::request::pointer;

#[derive(Debug, Default, PartialEq)]
pub struct Merge {
    pub source: Value,
    /// Pointers at what only the other person changed.
    pub taken: Vec<String>,
    pub clashes: Vec<Clash>,
}

/// A field that both changed. One that was removed is null.
#[derive(Debug, PartialEq)]
pub struct Clash {
    pub pointer: String,
    pub mine: Value,
    pub theirs: Value,
}

/// Both began from `base`. A clash keeps my side unless it is among the `yielded` pointers.
/// A list is one field, since its items have nothing to be matched by.
pub fn merge(base: &Value, mine: &Value, theirs: &Value, yielded: &[String]) -> Merge {
    let mut merge = Merge::default();
    merge.source = merge.field(String::new(), [base, mine, theirs], yielded);
    merge
}

impl Merge {
    fn field(&mut self, at: String, sides: [&Value; 3], yielded: &[String]) -> Value {
        let [base, mine, theirs] = sides;
        if theirs == base || theirs == mine {
            return mine.clone();
        }
        if let (Value::Object(my_fields), Value::Object(their_fields)) = (mine, theirs) {
            let keys = BTreeSet::from_iter(my_fields.keys().chain(their_fields.keys()));
            let merged = keys.into_iter().filter_map(|key| {
                let value = self.field(pointer(&at, key), sides.map(|side| &side[key]), yielded);
                // A null that both still hold is a field left unset, and not one that was removed.
                let held = my_fields.contains_key(key) && their_fields.contains_key(key);
                (held || !value.is_null()).then(|| (key.clone(), value))
            });
            return Value::Object(merged.collect());
        }
        if mine == base {
            self.taken.push(at);
            return theirs.clone();
        }
        let chosen = if yielded.contains(&at) { theirs } else { mine };
        self.clashes.push(Clash { pointer: at, mine: mine.clone(), theirs: theirs.clone() });
        chosen.clone()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_to_different_fields_are_all_kept() {
        let base = json!({"en": {"title": "a", "body": "b", "link": null}, "fr": {"title": "c"}});
        let mine = json!({"en": {"title": "mine", "body": "b", "link": null}, "fr": {"title": "c"}, "de": {}});
        let theirs = json!({"en": {"title": "a", "body": "theirs", "link": null}});
        let source = json!({"en": {"title": "mine", "body": "theirs", "link": null}, "de": {}});
        let taken = vec!["/en/body".to_owned(), "/fr".to_owned()];
        assert_eq!(merge(&base, &mine, &theirs, &[]), Merge { source, taken, clashes: Vec::new() });
    }

    #[test]
    fn a_field_that_both_changed_is_mine_until_i_yield() {
        let [base, mine, theirs] = ["a", "mine", "theirs"].map(|title| json!({"title": title}));
        let clashes = vec![Clash { pointer: "/title".to_owned(), mine: json!("mine"), theirs: json!("theirs") }];
        assert_eq!(merge(&base, &mine, &theirs, &[]), Merge { source: mine.clone(), taken: Vec::new(), clashes });
        assert_eq!(merge(&base, &mine, &theirs, &["/title".to_owned()]).source, theirs);
    }

    #[test]
    fn removing_what_the_other_changed_is_a_clash() {
        let (base, mine) = (json!({"email": {"body": "a"}}), json!({"email": {"body": "b"}}));
        let merged = merge(&base, &mine, &json!({}), &[]);
        assert_eq!(merged.source, mine);
        assert_eq!(merged.clashes[0].theirs, Value::Null);
    }
}
