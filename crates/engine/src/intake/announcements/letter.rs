//! Checks a letter, and the spreadsheet that gives its readers and their fields.

use std::collections::{BTreeSet, HashMap};

use domain::view::announcement::AnnouncementRequest;
use domain::view::letter::{Letter, Sheet};
use domain::wire::event::{Addressee, DescribedAddressee, EventRequest};
use domain::{Actor, Channel, Faults, Object, Phrase, PlatformId, Problem, check_name, limits};
use render::LetterTemplate;

use crate::delivery::files;
use crate::delivery::letter::{self, Author};
use crate::{Engine, Grant, Purpose, Result};

/// Mail programs show no others.
const PICTURES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

impl Engine {
    /// Fills in the request, and returns the event's variables.
    pub(super) async fn check_letter(
        &self,
        grant: &Grant<'_>,
        letter: &Letter,
        request: &mut EventRequest,
        faults: &mut Faults,
    ) -> Result<Object> {
        let (made, given) = self.word_letter(grant.actor, letter, request, faults).await?;
        if let Some(sheet) = letter.sheet.as_ref().filter(|sheet| !sheet.rows.is_empty()) {
            request.recipients = self.check_sheet(grant, sheet, &made.columns, faults).await?;
        } else if !made.columns.is_empty() {
            faults.add("/sheet", Phrase::new("fault-required"));
        }
        Ok(given)
    }

    pub(super) async fn word_letter(
        &self,
        author: Actor,
        letter: &Letter,
        request: &mut EventRequest,
        faults: &mut Faults,
    ) -> Result<(LetterTemplate, Object)> {
        if letter.words.is_empty()
            || serde_json::to_vec(&letter.words).is_ok_and(|json| json.len() > limits::LETTER_BYTES)
        {
            return Err(Problem::invalid_at("/letter/words", Phrase::new("fault-letter-too-long")));
        }
        let (catalogue, db) = (self.catalogue(), &mut self.store.reader());
        request.scenario = render::ANNOUNCEMENT.parse().expect("it is a valid code");
        let announcement = catalogue.template_of(&request.scenario).map(|template| template.source().clone());
        let mut made = LetterTemplate::new(letter, &announcement.unwrap_or_default(), faults);
        if letter.sheet.is_some() || request.question.as_ref().is_some_and(|question| !question.choices.is_empty()) {
            made.name_the_learner();
        }
        request.channels = Some([&[Channel::InApp, Channel::Push], &letter.channels[..]].concat());

        let ids = BTreeSet::from_iter(letter.attachments.iter().map(|file| &file.id).chain(&made.pictures));
        let known = files::find(&self.vault, db, ids.iter().copied().take(limits::FILES).collect()).await?;
        if ids.len() > limits::FILES {
            faults.add("/letter/attachments", Phrase::new("fault-too-many-files").count("max", limits::FILES));
        } else if let Some(gone) = letter.attachments.iter().find(|file| !known.contains_key(&file.id)) {
            faults.add("/letter/attachments", Phrase::new("fault-file-gone").with("name", &gone.name));
        } else if !made
            .pictures
            .iter()
            .all(|id| known.get(id).is_some_and(|file| PICTURES.contains(&&*file.media_type)))
        {
            faults.add("/letter/attachments", Phrase::new("fault-picture-gone"));
        }
        request.attachments = ids.into_iter().cloned().collect();

        let (own, school) = (letter.from.trim(), &catalogue.settings.brand.name);
        faults.check("/letter/from", check_name(own));
        let author = Author { name: format!("{own} · {school}"), email: self.staff_email(author).await? };
        let given = letter::variables(render::letter_title(letter), &made.source, &author);
        Ok((made, given))
    }

    pub(super) async fn staff_email(&self, staff: Actor) -> Result<String> {
        let Actor::Staff(id) = staff else { return Err(crate::forbidden(Phrase::new("problem-role"))) };
        let account = store::access::staff::by_id(&mut self.store.reader(), id).await?.ok_or_else(Problem::internal)?;
        self.vault.unseal(Purpose::StaffEmail, &account.sealed_email)
    }

    /// Somebody outside a teacher's groups is as unknown as somebody who does not exist.
    pub(super) async fn check_sheet(
        &self,
        grant: &Grant<'_>,
        sheet: &Sheet,
        columns: &BTreeSet<usize>,
        faults: &mut Faults,
    ) -> Result<Vec<Addressee>> {
        let ids = Vec::from_iter(
            sheet.rows.iter().take(limits::SHEET_ROWS).map(|(_, cells)| roster::read_id(cell(cells, sheet.id_column))),
        );
        let people = store::recipients::find(&mut self.store.reader(), &Vec::from_iter(ids.iter().flatten())).await?;
        let allowed =
            self.among_granted(grant, people.iter().filter(|row| !row.deleted).map(|row| row.id).collect()).await?;
        let allowed = BTreeSet::from_iter(allowed);
        let known =
            BTreeSet::from_iter(people.iter().filter(|row| allowed.contains(&row.id)).map(|row| &row.platform_id));
        if sheet.rows.len() > ids.len() {
            faults.add("/sheet", Phrase::new("sheet-too-large").count("rows", limits::SHEET_ROWS));
        }

        let (mut first_rows, mut addressees) = (HashMap::<PlatformId, u32>::new(), Vec::new());
        for (index, ((number, cells), id)) in sheet.rows.iter().zip(&ids).enumerate() {
            let (empty, failed) = (|column| cell(cells, column).is_empty(), |column| is_an_error(cell(cells, column)));
            let unusable = [sheet.id_column]
                .into_iter()
                .chain(columns.iter().copied())
                .find(|column| empty(*column) || failed(*column));
            let fault = match (unusable, id) {
                (Some(column), _) if empty(column) => {
                    Phrase::new("sheet-empty-cell").with("column", cell(&sheet.columns, column))
                }
                (Some(column), _) => Phrase::new("sheet-failed-cell")
                    .with("column", cell(&sheet.columns, column))
                    .with("value", cell(cells, column)),
                (_, Err(fault)) => Phrase::new("sheet-bad-id").nest("fault", fault.clone()),
                (_, Ok(id)) if !known.contains(id) => Phrase::new("sheet-unknown-id").with("id", id),
                (_, Ok(id)) if let Some(first) = first_rows.get(id) => {
                    Phrase::new("sheet-repeated-id").with("id", id).with("first", first)
                }
                (_, Ok(id)) => {
                    first_rows.insert(id.clone(), *number);
                    let variables = columns
                        .iter()
                        .map(|column| (render::column_variable(*column), cell(cells, *column).into()))
                        .collect();
                    let described = DescribedAddressee {
                        id: Some(id.clone()),
                        to: None,
                        variables,
                        attachments: Vec::new(),
                        change: Default::default(),
                    };
                    addressees.push(Addressee::Described(described.into()));
                    continue;
                }
            };
            faults.add(format!("/sheet/{index}"), in_row(*number, fault));
        }
        Ok(addressees)
    }
}

pub(crate) fn cell(cells: &[String], column: usize) -> &str {
    cells.get(column).map_or("", |cell| cell.trim())
}

pub(crate) fn in_row(number: u32, fault: Phrase) -> Phrase {
    Phrase::new("sheet-row").with("row", number).nest("fault", fault)
}

/// A formula that failed, such as `#N/A` or `#DIV/0!`.
fn is_an_error(cell: &str) -> bool {
    ["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"].contains(&cell)
}

/// Keeps only the ids of a sheet's rows. Each learner's cells are then only in their own task, and are erased with it.
pub(super) fn without_rows(mut request: AnnouncementRequest) -> AnnouncementRequest {
    if let Some(sheet) = request.letter.as_mut().and_then(|letter| letter.sheet.as_mut()) {
        let rows = std::mem::take(&mut sheet.rows);
        request
            .recipients
            .extend(rows.iter().filter_map(|(_, cells)| roster::read_id(cell(cells, sheet.id_column)).ok()));
    }
    request
}
