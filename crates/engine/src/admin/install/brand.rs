//! How the school appears in mail and in the inbox.

use crate::people::normalise;
use std::sync::LazyLock;

use domain::brand::Brand;
use domain::message::Message;
use domain::view::install::BrandPage;
use domain::{AuditAction, Channel, Fault, Locale, Loose, Permission, Phrase, check_name};
use render::Template;
use url::Host;

use crate::catalogue::{BRAND, mail_layout, no_longer_valid, uploaded_logo};
use crate::{Caller, Engine, Result, audit};

/// A built-in template whose mail has a heading, a button and an unsubscribe link.
const SAMPLE_CODE: &str = "certificate.issued";
static SAMPLE: LazyLock<Template> = LazyLock::new(|| {
    let sample = render::built_in().into_iter().find(|built_in| &*built_in.code == SAMPLE_CODE);
    Template::compile(sample.expect("the sample is built in").template).expect("a built-in template compiles")
});

impl Engine {
    pub fn brand(&self, caller: &Caller) -> Result<BrandPage> {
        self.require(caller, Permission::ReadContent)?;
        let local = match self.public_url().host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            host => host == Some(Host::Domain("localhost")),
        };
        let settings = &self.catalogue().settings;
        Ok(BrandPage {
            brand: settings.brand.clone(),
            inherited: settings.inherits_brand,
            local_address: local.then(|| self.link("")),
        })
    }

    /// The new brand also applies to mail that is still queued.
    #[crate::boxed]
    pub async fn save_brand(&self, caller: &Caller, brand: Loose<Brand>) -> Result<Brand> {
        let (actor, now) = (self.require(caller, Permission::EditContent)?, self.now());
        let Loose { value: mut brand, mut faults } = brand;
        let filled = |text: Option<String>| text.map(|text| text.trim().to_owned()).filter(|text| !text.is_empty());
        brand.name = brand.name.trim().to_owned();
        brand.sender_name = filled(brand.sender_name);
        faults.check("/sender_name", brand.sender_name.as_deref().map_or(Ok(()), check_name));
        brand.reply_to =
            filled(brand.reply_to).and_then(|address| faults.check("/reply_to", normalise::email(&address)));
        faults.add_all("", mail_layout(&self.config, &brand).err().unwrap_or_default());
        if let Some(name) = uploaded_logo(&brand)
            && self.logo(name).await?.is_none()
        {
            faults.add("/logo_url", Phrase::new("fault-no-logo"));
        }
        faults.into_result()?;
        transact!(self, |tx| {
            store::settings::revise(tx).await?;
            store::settings::set(tx, BRAND, &brand).await?;
            audit(tx, now, actor, AuditAction::BrandChanged, "").await
        })?;
        Ok(brand)
    }

    /// Renders a sample mail with the `draft` brand, or the stored brand. Invalid fields use their stored values.
    pub fn preview_brand(&self, caller: &Caller, draft: Option<Brand>, locale: &Locale) -> Result<Message> {
        self.require(caller, Permission::ReadContent)?;
        let settings = &self.catalogue().settings;
        let drafted = draft.and_then(|draft| {
            mail_layout(&self.config, &draft)
                .or_else(|faults| mail_layout(&self.config, &reset_invalid_fields(draft, &faults, &settings.brand)))
                .ok()
        });
        let input = render::Input {
            shared: &SAMPLE.examples(),
            personal: None,
            about: render::About { item_url: render::EXAMPLE_ITEM_URL, ..Default::default() },
            reader: render::Reader { id: None, name: None, locale, zone: &settings.zone },
            layout: drafted.as_ref().unwrap_or(&settings.layout),
            unsubscribe_url: Some(&self.link("/inbox")),
            hide_secrets: true,
        };
        Ok(SAMPLE.render(Channel::Email, &input).map_err(|_| no_longer_valid("template", SAMPLE_CODE))?.message)
    }
}

fn reset_invalid_fields(mut draft: Brand, faults: &[Fault], stored: &Brand) -> Brand {
    for fault in faults {
        match fault.pointer.as_str() {
            "/name" => draft.name.clone_from(&stored.name),
            "/logo_url" => draft.logo_url.clone_from(&stored.logo_url),
            "/colour" => draft.colour.clone_from(&stored.colour),
            _ => draft.footer.clone_from(&stored.footer),
        }
    }
    draft
}
