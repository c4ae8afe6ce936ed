//! The columns of classes and of guardians.

use domain::text::{clean, search_key};
use domain::wire::recipient::RecipientChange;
use domain::wire::roster::RosterField;

use crate::header_names::meaning;

/// The words that name a guardian in a header. Those of the first row are relations too.
const OWNERS: [&[&str]; 2] = [
    &["mother", "father", "manager", "母亲", "父亲", "妈妈", "爸爸", "母親", "父親", "主管"],
    &["parents", "parent", "guardian", "carer", "primarycontact", "家长", "监护人", "家長", "監護人"],
];
/// These name a guardian only with a number, since a `Contact Email` may be the learner's own.
const NUMBERED_OWNERS: [&str; 4] = ["contact", "家庭成员", "成员", "联系人"];
const NUMERALS: [&[&str]; 4] = [&["1", "一"], &["2", "二", "second"], &["3", "三", "third"], &["4", "四"]];

/// What a row says besides the learner's own fields.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Family {
    pub classes: Vec<String>,
    pub guardians: Vec<GuardianCells>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct GuardianCells {
    pub change: RecipientChange,
    pub relation: Option<String>,
}

/// Whose column it is, as far as its header says: `Mother` or `Parent 2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Owner {
    number: usize,
    pub relation: Option<&'static str>,
}

/// Returns the owner that a header names, and the rest of the header.
pub fn owner_in(header: &str) -> Option<(Owner, String)> {
    let mut rest = search_key(&header.replace("'s", "").replace("’s", "")).replace(|c: char| !c.is_alphanumeric(), "");
    let relation = OWNERS[0].iter().copied().find(|word| rest.contains(word));
    let number = NUMERALS.iter().position(|words| words.iter().any(|word| rest.contains(word)));
    let owners = [&OWNERS.concat()[..], if number.is_some() { &NUMBERED_OWNERS } else { &[] }].concat();
    owners.iter().find(|word| rest.contains(**word))?;
    let number = number.unwrap_or(0);
    for word in owners.iter().chain(NUMERALS[number]).chain(&["第"]) {
        rest = rest.replace(word, "");
    }
    Some((Owner { number, relation }, rest))
}

/// `rest` is a header without its owner. An empty one is the guardian's name.
pub fn guardian_field(rest: &str) -> Option<RosterField> {
    let (own, _) = if rest.is_empty() { (RosterField::Name, true) } else { meaning(rest)? };
    let is_it =
        |field: &RosterField| *field == own && own.of_guardian().is_some() || field.of_guardian() == Some(Some(own));
    RosterField::ALL.iter().copied().find(is_it)
}

/// Whether a name says only what somebody is, as `Mother` does.
pub fn is_only_a_relation(name: &str) -> bool {
    owner_in(name).is_some_and(|(_, rest)| rest.is_empty())
}

/// Joins the grade to the first class unless it contains it, since `1班` is another class in each grade. The others may be clubs.
pub fn classes_in(cells: &[String], grade: &str) -> Vec<String> {
    let (cell, grade) = (clean(&cells.join(";").replace('\n', ";")), clean(grade));
    let grade = crate::id::whole_number(&grade).unwrap_or(&grade);
    let digits = grade.trim_matches(|c: char| !c.is_ascii_digit());
    let has_grade = |class: &str| match class.trim_start_matches(|c: char| !c.is_ascii_digit()).strip_prefix(digits) {
        _ if digits.is_empty() => class.contains(grade.trim_end_matches("年级")) && class.chars().count() > 2,
        rest => rest.is_some_and(|rest| !["", "班"].contains(&rest) && !rest.starts_with(|c: char| c.is_ascii_digit())),
    };
    let whole = |class: &str| match grade.is_ascii() {
        _ if grade.is_empty() || has_grade(class) => class.to_owned(),
        true => format!("{grade} {class}"),
        false => format!("{grade}{class}"),
    };
    let mut classes = cell.split([';', ',', '|', '、']).map(str::trim).filter(|class| !class.is_empty());
    classes.next().map(whole).into_iter().chain(classes.map(str::to_owned)).collect()
}
