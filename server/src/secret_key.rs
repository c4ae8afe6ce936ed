//! Finds the secret key: the one that is given, or the one in the data folder, made on first use.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use domain::Secret;
use engine::SecretKey;

pub enum Source {
    Given,
    File(PathBuf),
    Generated(PathBuf),
}

pub fn find(
    given: Option<&Secret>,
    folder: impl FnOnce() -> anyhow::Result<PathBuf>,
) -> anyhow::Result<(SecretKey, Source)> {
    if let Some(given) = given {
        let key = given.expose().parse().map_err(|rule| anyhow!("BELFRY_SECRET_KEY is not a key: {rule}"))?;
        return Ok((key, Source::Given));
    }
    let folder = folder()?;
    let file = folder.join("secret.key");
    let generated =
        !file.exists() && generate(&folder, &file).with_context(|| format!("cannot write {}", file.display()))?;
    let text = std::fs::read_to_string(&file).with_context(|| format!("cannot read {}", file.display()))?;
    let key = text.parse().map_err(|rule| anyhow!("{} does not hold a key: {rule}", file.display()))?;
    Ok((key, if generated { Source::Generated(file) } else { Source::File(file) }))
}

/// The file appears whole or not at all. Answers `false` if another process made it first.
fn generate(folder: &Path, file: &Path) -> std::io::Result<bool> {
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(draft, "{}", SecretKey::generate().to_base64().expose())?;
    draft.as_file().sync_all()?;
    match draft.persist_noclobber(file) {
        Ok(_) => Ok(true),
        Err(refusal) if refusal.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(refusal) => Err(refusal.error),
    }
}

impl Source {
    /// Says how to mend it. A key that was generated for nothing is removed, so that it is not taken for the real one.
    pub fn was_wrong(self) -> anyhow::Error {
        let wrong = "is not the secret key that this database was encrypted with";
        match self {
            Self::Given => anyhow!("BELFRY_SECRET_KEY {wrong}"),
            Self::File(file) => {
                anyhow!("{} {wrong}. Put the right one there, or set BELFRY_SECRET_KEY", file.display())
            }
            Self::Generated(file) => {
                std::fs::remove_file(&file).ok();
                anyhow!(
                    "this database is encrypted, and its secret key is not here. Set BELFRY_SECRET_KEY, or copy {} from where the database was made",
                    file.display()
                )
            }
        }
    }
}
