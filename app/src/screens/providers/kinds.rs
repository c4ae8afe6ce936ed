//! The form's sections: those that the kind describes, and the routing that every provider has.

use domain::AddressKind;
use domain::provider::kind::{Input, Kind};

use super::field::Field;
use crate::prelude::*;

staff_fn! {
    #[at = "provider-kinds"]
    pub async fn list_kinds(engine, caller) -> Vec<Kind> {
        engine.provider_kinds(caller)
    }
}

pub struct Section {
    pub title: String,
    pub about: Option<String>,
    pub fields: Vec<Field>,
}

pub fn sections(kind: &Kind) -> Vec<Section> {
    let described = kind.sections.iter().map(|section| Section {
        title: say(&section.title),
        about: section.about.as_ref().map(say),
        fields: section.settings.iter().map(Field::of).collect(),
    });
    described.chain([Section { title: t!("providers-routing"), about: None, fields: routing(kind) }]).collect()
}

fn routing(kind: &Kind) -> Vec<Field> {
    let mut fields = vec![
        Field::new("order", t!("providers-order"), Input::Number, t!("providers-order-hint")),
        Field::new("weight", t!("providers-weight"), Input::Number, t!("providers-weight-hint")),
        Field::new("rate/limit", t!("providers-rate"), Input::Number, t!("providers-rate-hint")),
        Field::new("rate/per", t!("providers-rate-per"), Input::Text, t!("providers-rate-per-hint")),
        Field::new("daily_quota", t!("providers-quota"), Input::Number, t!("providers-quota-hint")),
        Field::new("timeout", t!("providers-timeout"), Input::Text, t!("providers-timeout-hint")),
        Field::new("concurrency", t!("providers-concurrency"), Input::Number, t!("providers-concurrency-hint")),
    ];
    if kind.channel.is_none_or(|channel| channel.traits().address == AddressKind::Phone) {
        fields.push(Field::new("regions", t!("providers-regions"), Input::List, t!("providers-regions-hint")));
    }
    fields
}
