//! The viewer and language when the server rendered the page. Changing the language or the organisation needs a full
//! page load.

use std::sync::{Arc, LazyLock, RwLock};

use domain::view::access::Viewer;
use domain::view::organisation::Place;
use domain::{Channel, Language, Permission, StaffId};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Visit {
    pub language: Language,
    pub viewer: Option<Viewer>,
    /// Staff may sign in through an identity provider.
    pub has_oidc: bool,
    /// Belfry can mail a link to somebody who has forgotten their password.
    pub can_mail: bool,
}

/// A static instead of a Leptos context, because event handlers and spawned tasks may outlive the reactive tree.
static IN_BROWSER: LazyLock<RwLock<Arc<Visit>>> = LazyLock::new(|| {
    let json = document().body().and_then(|body| body.get_attribute("data-visit"));
    serde_json::from_slice(json.unwrap_or_default().as_bytes())
        .map(|visit| RwLock::new(Arc::new(visit)))
        .expect("the console's document carries its visit")
});

impl Visit {
    pub fn current() -> Arc<Self> {
        if cfg!(feature = "hydrate") {
            IN_BROWSER.read().expect("there is one thread").clone()
        } else {
            expect_context()
        }
    }

    /// Applies to the screens that are opened afterwards.
    pub fn update(viewer: Viewer) {
        let visit = Self { viewer: Some(viewer), ..Self::clone(&Self::current()) };
        *IN_BROWSER.write().expect("there is one thread") = Arc::new(visit);
    }

    pub fn is_of(&self, staff: StaffId) -> bool {
        self.viewer.as_ref().is_some_and(|viewer| viewer.id == staff)
    }
}

/// Whether the viewer has the permission. This only controls what is shown: the engine checks every operation again.
pub fn may(permission: Permission) -> bool {
    Visit::current().viewer.as_ref().is_some_and(|viewer| viewer.may(permission))
}

/// The organisation that the console shows. Only for the screens of signed-in staff.
pub fn organisation() -> Place {
    Visit::current().viewer.as_ref().expect("the viewer is signed in").place.clone()
}

pub fn is_in_use(channel: Channel) -> bool {
    organisation().channels.contains(&channel)
}

/// Those of Belfry's own languages in which the organisation writes, or else English.
pub fn languages_in_use() -> Vec<Language> {
    let all = Vec::from_iter(Language::ALL.iter().copied().filter(|&each| organisation().writes_in(&each.into())));
    if all.is_empty() { vec![Language::English] } else { all }
}

/// Whether to offer what is valid in every organisation, which is given in the default one.
pub fn may_span_organisations() -> bool {
    may(Permission::ManageInstall) && organisation().is_default && !organisation().is_alone
}
