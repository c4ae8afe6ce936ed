//! Uploaded logos, which Belfry serves for schools that cannot host their own.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use domain::brand::LOGOS;
use domain::{AuditAction, Code, Permission, Phrase, Problem, limits};
use sha2::{Digest, Sha256};

use crate::{Caller, Engine, Result, audit};

/// The formats that every mail client supports. SVG is excluded, and could also contain scripts.
const FORMATS: [&str; 3] = ["png", "jpeg", "gif"];

impl Engine {
    /// Returns the path to use as the brand's logo URL.
    #[crate::boxed]
    pub async fn upload_logo(&self, caller: &Caller, base64: &str) -> Result<String> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let image = STANDARD.decode(base64).unwrap_or_default();
        if image.len() > limits::LOGO_BYTES {
            let fault = Phrase::new("fault-too-large").count("kilobytes", limits::LOGO_BYTES >> 10);
            return Err(Problem::invalid_at("/logo", fault));
        }
        let format = format_of(&image).ok_or_else(|| Problem::invalid_at("/logo", Phrase::new("fault-image")))?;
        let name = format!("{}.{format}", hex::encode(&Sha256::digest(&image)[..16]));
        transact!(self, |tx| {
            store::logos::add(tx, &name, &image).await?;
            audit(tx, now, actor, AuditAction::LogoUploaded, &name).await
        })?;
        Ok(format!("{LOGOS}{name}"))
    }

    /// Returns the media type and the image. Needs no authentication, because mail clients fetch it.
    #[crate::boxed]
    pub async fn logo(&self, name: &str) -> Result<Option<(String, Vec<u8>)>> {
        let Ok(name) = name.parse::<Code>() else { return Ok(None) };
        let image = store::logos::image(&mut self.store.reader(), &name).await?;
        Ok(image.and_then(|image| Some((format!("image/{}", format_of(&image)?), image))))
    }
}

fn format_of(image: &[u8]) -> Option<&'static str> {
    infer::get(image)?.mime_type().strip_prefix("image/").filter(|format| FORMATS.contains(format))
}
