//! An organisation reads the default organisation's approved versions of a template, until it has a version of its own.

use domain::template::{TemplateSource, VersionStatus};
use domain::{Code, OrganisationId, Phrase, Problem};
use store::templates::VersionRow;
use store::{Json, Reader};

use crate::Result;
use crate::catalogue::{Catalogue, inherited};

/// For a version that is about to change, or to go live.
pub(super) async fn own_version(db: &mut Reader, code: &Code, number: u32) -> Result<VersionRow> {
    let (owner, row) = readable_version(db, code, number).await?;
    if owner == db.organisation() { Ok(row) } else { Err(inherited(code)) }
}

/// Returns the version with its owner.
pub(super) async fn readable_version(
    db: &mut Reader,
    code: &Code,
    number: u32,
) -> Result<(OrganisationId, VersionRow)> {
    if let Some(own) = store::templates::version(db, code, number).await? {
        return Ok((db.organisation(), own));
    }
    let mut defaults = if store::templates::versions(db, code).await?.is_empty() {
        of_default(db, Some(code)).await?
    } else {
        Vec::new()
    };
    let missing = || Problem::not_found(Phrase::new("problem-no-version").with("code", code).with("version", number));
    defaults.retain(|row| row.version == number);
    Ok((OrganisationId::DEFAULT, defaults.pop().ok_or_else(missing)?))
}

pub(super) async fn readable_source(db: &mut Reader, code: &Code, number: u32) -> Result<TemplateSource> {
    let (owner, _) = readable_version(db, code, number).await?;
    Ok(store::templates::source_of(db, owner, code, number).await?)
}

/// Adds the live version of each inherited template that is not among `rows`. With `code`, only that template's.
pub(super) async fn add_inherited(
    catalogue: &Catalogue,
    db: &mut Reader,
    code: Option<&Code>,
    rows: &mut Vec<VersionRow>,
) -> Result<()> {
    let mut defaults = of_default(db, code).await?;
    defaults.retain(|row| catalogue.inherited_version(&row.template) == Some(row.version));
    defaults.retain(|row| rows.iter().all(|own| own.template != row.template));
    rows.extend(defaults);
    rows.sort_by(|one, other| one.template.cmp(&other.template));
    Ok(())
}

/// Their authors are another organisation's staff, and are not named.
async fn of_default(db: &mut Reader, code: Option<&Code>) -> Result<Vec<VersionRow>> {
    let own = db.organisation();
    db.switch_to(OrganisationId::DEFAULT);
    let rows = match code {
        _ if own.is_default() => Ok(Vec::new()),
        Some(code) => store::templates::versions(db, code).await,
        None => store::templates::current_versions(db).await,
    };
    db.switch_to(own);
    let approved =
        rows?.into_iter().filter(|row| matches!(row.status, VersionStatus::Live | VersionStatus::Superseded));
    Ok(approved.map(|row| VersionRow { authors: Json(Vec::new()), reviewer: None, comment: None, ..row }).collect())
}
