//! Finds the header row, which may be below a title, and maps its columns to fields.

use crate::family::{Owner, guardian_field, owner_in};
use std::io::{Read, Seek};
use std::ops::ControlFlow;

use domain::Phrase;
use domain::wire::roster::RosterField;

use crate::header_names::{meaning, names_the_learner, simplified};
use crate::table::{Row, Table};
use crate::{Result, refusal};

/// How many non-empty rows from the top are searched for the header.
const HEAD_ROWS: usize = 30;

/// The values of a status column that mean "deleted", in OneRoster, Canvas and school offices' files.
const DELETED: &[&str] = &["deleted", "tobedeleted", "to be deleted", "withdrawn", "已删除", "删除", "退学", "转出"];
/// The values that mean "yes" in Moodle's `deleted` column.
const YES: &[&str] = &["1", "true", "yes", "是"];

pub type Columns = Vec<Option<RosterField>>;

#[derive(Default)]
pub struct Header {
    /// 0 if there is no header.
    pub row: u32,
    pub cells: Vec<String>,
    /// The number of columns used in the first rows.
    pub width: usize,
    meanings: Vec<Option<(RosterField, bool)>>,
    /// For each column, the guardian that its name or the cell above it names.
    owners: Vec<Option<Owner>>,
    /// The columns that can mark a row as deleted, each with the values that mean "deleted".
    deletion_marks: Vec<(usize, &'static [&'static str])>,
}

impl Header {
    /// Uses the `given` row, or else the row that looks most like a header.
    pub fn find<R: Read + Seek>(table: &mut Table<R>, layout: usize, given: Option<u32>) -> Self {
        let mut head = Vec::new();
        // Errors are ignored here. They occur again when the chosen layout is read in full.
        _ = table.rows(layout, &mut |row| {
            head.extend((row.number >= given.unwrap_or_default()).then_some(row));
            if head.len() < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        let width = head.iter().map(|row| row.filled().len()).max().unwrap_or_default();
        let candidates = head.iter().filter(|row| given.is_none_or(|given| given == row.number));
        let candidates = candidates.map(|row| Self::of(row, head.iter().find(|above| above.number + 1 == row.number)));
        let best = candidates.min_by_key(|header| std::cmp::Reverse(header.score()));
        let mut header = Self { width, ..best.unwrap_or(Self { row: given.unwrap_or_default(), ..Self::default() }) };
        // A cell above can give a meaning to unused columns at the end.
        header.meanings.truncate(width);
        header
    }

    fn of(row: &Row, above: Option<&Row>) -> Self {
        let marks = |(column, name): (usize, &String)| match simplified(name).as_str() {
            "status" | "状态" | "学籍状态" => Some((column, DELETED)),
            "deleted" | "已删除" => Some((column, YES)),
            _ => None,
        };
        let deletion_marks = row.cells.iter().enumerate().filter_map(marks).collect();
        let (width, meanings) = (row.filled().len(), row.cells.iter().map(|cell| meaning(cell)).collect());
        let mut header = Self {
            row: row.number,
            cells: row.cells.clone(),
            width,
            meanings,
            deletion_marks,
            owners: vec![None; row.cells.len()],
        };
        // A merged cell above, such as `Parent`, applies until the next filled cell. In column 0 it is a title.
        let mut group = "";
        for (column, meaning) in header.meanings.iter_mut().enumerate().skip(1) {
            group = above.map(|above| above.cell(column)).filter(|cell| !cell.is_empty()).unwrap_or(group);
            let of_the_group = || Some((owner_in(group)?.0, simplified(row.cell(column))));
            if let Some((owner, rest)) = owner_in(row.cell(column)).or_else(of_the_group) {
                (*meaning, header.owners[column]) = (guardian_field(&rest).map(|field| (field, true)), Some(owner));
            }
        }
        header.give_addresses_to_guardians();
        // Beside `Surname`, `Name` is the given name.
        if header.names_field(RosterField::FamilyName)
            && !header.names_field(RosterField::GivenName)
            && let Some(column) = header.cells.iter().position(|name| simplified(name) == "name")
        {
            header.meanings[column] = Some((RosterField::GivenName, true));
        }
        header
    }

    /// A plain `Phone` straight after a guardian's name is theirs, unless they have a column of their own for it.
    fn give_addresses_to_guardians(&mut self) {
        use RosterField::{Email, GuardianEmail, GuardianFamilyName, GuardianName, GuardianPhone, Phone};
        let (named, mut owner) = (Vec::from_iter(self.owners.iter().copied().zip(self.meanings.clone())), None);
        for (column, (own, meaning)) in named.iter().enumerate() {
            match meaning.map(|(field, _)| field) {
                Some(GuardianName | GuardianFamilyName) => owner = *own,
                Some(field @ (Email | Phone)) if owner.is_some() && !names_the_learner(&self.cells[column]) => {
                    let theirs = Some((if field == Email { GuardianEmail } else { GuardianPhone }, true));
                    if !named.contains(&(owner, theirs)) {
                        (self.meanings[column], self.owners[column]) = (theirs, owner);
                    }
                }
                Some(field) if field.of_guardian().is_none() => owner = None,
                _ => {}
            }
        }
    }

    pub fn means(&self, column: usize, field: RosterField) -> bool {
        matches!(self.meanings.get(column), Some(Some((named, _))) if *named == field)
    }

    pub fn marks_as_deleted(&self, row: &Row) -> bool {
        let has_one =
            |column: usize, marks: &[&str]| marks.iter().any(|mark| mark.eq_ignore_ascii_case(row.cell(column)));
        self.deletion_marks.iter().any(|(column, marks)| has_one(*column, marks))
    }

    /// Returns the column's name for use in messages.
    pub fn label(&self, column: usize) -> Phrase {
        match self.cells.get(column).filter(|name| !name.is_empty()) {
            Some(name) => Phrase::new("roster-named-column").with("name", name),
            None => Phrase::new("roster-column").with("number", column + 1),
        }
    }

    fn names_field(&self, field: RosterField) -> bool {
        self.meanings.iter().flatten().any(|(named, _)| *named == field)
    }

    pub fn names_ids(&self) -> bool {
        self.names_field(RosterField::Id)
    }

    /// A score: higher means that this row is more likely the header, read with the right separator.
    pub fn score(&self) -> (usize, bool, usize) {
        (RosterField::ALL.iter().filter(|field| self.names_field(**field)).count(), self.names_ids(), self.width)
    }

    /// Whether `row` is a data row: below the header, and not a repeat of the header on a new printed page.
    pub fn is_data_row(&self, row: &Row) -> bool {
        row.number > self.row && row.cells != self.cells
    }

    pub fn names(&self) -> Vec<String> {
        (0..self.width).map(|column| self.cells.get(column).cloned().unwrap_or_default()).collect()
    }

    /// Maps columns to fields by name. Also returns a question for the user if two columns match a field equally.
    pub fn recognised(&self) -> (Columns, Option<Phrase>) {
        let (mut columns, mut question) = (vec![None; self.width], None);
        let has_full_name = self.meanings.contains(&Some((RosterField::Name, true)));
        let has_both_parts = self.names_field(RosterField::GivenName) && self.names_field(RosterField::FamilyName);
        let is_needed = |field: &RosterField| match field {
            RosterField::Name => has_full_name || !has_both_parts,
            RosterField::GivenName | RosterField::FamilyName => has_both_parts || !has_full_name,
            RosterField::Grade => self.names_field(RosterField::Class),
            _ => true,
        };
        for (column, (field, _)) in self.meanings.iter().enumerate().filter_map(|(at, one)| Some((at, (*one)?))) {
            columns[column] = Some(field).filter(|field| field.repeats());
        }
        if !columns.iter().flatten().any(|field| matches!(field.of_guardian(), Some(Some(_)))) {
            columns.iter_mut().for_each(|field| _ = field.take_if(|field| *field == RosterField::GuardianRelation));
        }
        for (column, guardian) in self.guardians(&columns).into_iter().enumerate() {
            columns[column].take_if(|field| field.of_guardian().is_some() && guardian.is_none());
        }
        for field in RosterField::ALL.iter().copied().filter(|field| is_needed(field) && !field.repeats()) {
            let claims = |sure| (0..self.meanings.len()).filter(move |at| self.meanings[*at] == Some((field, sure)));
            let mut best = claims(claims(true).next().is_some());
            match (best.next(), best.next()) {
                (Some(first), Some(second)) => {
                    let both = Phrase::new("roster-two-columns").with("first", &self.cells[first]);
                    question = question.or(Some(both.with("second", &self.cells[second])));
                }
                (Some(only), None) => columns[only] = Some(field),
                (None, _) => {}
            }
        }
        (columns, question)
    }

    /// For each column, the guardian whose it is. Among columns of one owner, the second phone goes with the second name.
    /// If there is no second name, it is nobody's.
    pub fn guardians(&self, columns: &[Option<RosterField>]) -> Vec<Option<(Owner, usize)>> {
        use RosterField::{GuardianFamilyName, GuardianName};
        // A column that names no owner, such as `Relationship`, belongs to the one before it.
        let owner = |at: usize| self.owners.iter().take(at + 1).flatten().next_back().copied().unwrap_or_default();
        let count =
            |of: Owner, field, before| (0..before).filter(|at| owner(*at) == of && columns[*at] == Some(field)).count();
        let guardian = |at: usize| {
            let (field, of) = (columns[at].filter(|field| field.of_guardian().is_some())?, owner(at));
            let names = [GuardianName, GuardianFamilyName].map(|name| count(of, name, columns.len()));
            Some((of, count(of, field, at))).filter(|(_, earlier)| *earlier < names[0].max(names[1]).max(1))
        };
        (0..columns.len()).map(guardian).collect()
    }

    /// Like [`Self::recognised`], but takes the fields from a list such as `,id,name,,phone`.
    pub fn chosen(&self, list: &str) -> Result<(Columns, Option<Phrase>)> {
        let field = |word: &str| (!word.is_empty()).then(|| word.parse()).transpose();
        let mut columns: Columns =
            list.split(',').map(str::trim).map(field).collect::<std::result::Result<_, _>>().map_err(|_| {
                let fields: Vec<&str> = RosterField::ALL.iter().map(|field| field.as_str()).collect();
                refusal("/columns", Phrase::new("roster-unknown-field").with("fields", fields.join(", ")))
            })?;
        let beyond = columns.iter().skip(self.width).any(Option::is_some);
        let repeated = RosterField::ALL
            .iter()
            .any(|field| !field.repeats() && columns.iter().flatten().filter(|f| *f == field).count() > 1);
        columns.resize(self.width, None);
        let question = if beyond {
            Some(Phrase::new("roster-fewer-columns").count("count", self.width))
        } else {
            repeated.then(|| Phrase::new("roster-field-twice"))
        };
        Ok((columns, question))
    }
}
