//! The screens, in parts that the browser downloads when it first needs them.

use crate::prelude::*;
use crate::screens::{
    account, alerts, announcements, audit, brand, calls, connections, dead_letters, embedding, emergencies, keys,
    nodes, organisations, overview, providers, recipients, scenarios, sending, settings, staff, support, suppressions,
    tasks, templates, upcoming, webhooks,
};
use crate::shared::not_found::not_found;

type Screens = fn(&[&str]) -> Option<AnyView>;

/// Makes a plain `match` of each part, because Leptos's route tables generate a type and extra code for every route.
macro_rules! parts {
    ($($part:ident { $($pattern:pat => $view:expr,)+ })+) => {
        $(fn $part(segments: &[&str]) -> Option<AnyView> {
            Some(match segments[..] {
                $($pattern => $view,)+
                _ => return None,
            })
        })+

        #[cfg(not(feature = "hydrate"))]
        fn at_hand() -> Vec<Screens> {
            vec![$($part),+]
        }

        /// Downloads the part that has this screen, if one has it.
        #[cfg(feature = "hydrate")]
        #[allow(unused_variables, unsafe_code, reason = "the patterns are shared, and `wasm_split` declares imports")]
        pub async fn download(segments: &[&str]) -> Result<(), leptos::wasm_split::SplitLoaderError> {
            use leptos::wasm_split::{SplitLoaderError, wasm_split};
            $(if $(matches!(segments[..], $pattern))||+ {
                #[wasm_split($part, wasm_split_path = leptos::wasm_split, fallible)]
                fn screens() -> Result<Screens, SplitLoaderError> {
                    Ok($part)
                }
                let screens = screens().await?;
                DOWNLOADED.with_borrow_mut(|parts| parts.insert(stringify!($part), screens));
            })+
            Ok(())
        }
    };
}

parts! {
    letters {
        ["write"] => announcements::write(),
        ["announcements"] => announcements::list(),
        ["announcements", "new"] => announcements::compose(),
        ["announcements", id] => announcements::progress(id.parse().ok()?),
        ["emergency", id] => emergencies::board(id.parse().ok()?),
        ["drill"] => emergencies::drill(),
        ["upcoming"] => upcoming::screen(),
        ["upcoming", "deadline"] => upcoming::deadline(),
        ["upcoming", "timetable"] => upcoming::timetable(),
    }
    history {
        ["tasks"] => tasks::list(),
        ["tasks", id] => tasks::task(id.parse().ok()?),
        ["support"] => support::search(),
        ["explain"] => support::learner(),
        ["object"] => support::object(),
        ["overview"] => overview::screen(),
        ["dead-letters"] => dead_letters::screen(),
        ["calls"] => calls::screen(),
        ["nodes"] => nodes::screen(),
        ["audit"] => audit::screen(),
        ["alerts"] => alerts::screen(),
        ["sending"] => sending::screen(),
        ["suppressions"] => suppressions::screen(),
    }
    content {
        ["templates"] => templates::list(),
        ["templates", code] => templates::template(code.parse().ok()?),
        ["templates", code, "versions", number] => templates::version(code.parse().ok()?, number.parse().ok()?),
        ["templates", code, "versions", number, "edit"] => templates::editor(code.parse().ok()?, number.parse().ok()?),
        ["new-template"] => templates::new_template(),
        ["reviews"] => templates::queue(),
        ["scenarios"] => scenarios::list(),
        ["scenarios", code] => scenarios::scenario(code.parse().ok()?),
        ["new-scenario"] => scenarios::new_scenario(),
        ["brand"] => brand::screen(),
    }
    people {
        ["recipients"] => recipients::list(),
        ["recipients", "one"] => recipients::recipient(),
        ["recipients", "import"] => recipients::import(),
        ["groups"] => recipients::groups(),
        ["organisations"] => organisations::list(),
        ["organisations", key] => organisations::page(key.parse().ok()?),
        ["account"] => account::screen(),
        ["staff"] => staff::list(),
        ["staff", "found"] => staff::found(),
        ["staff", id] => staff::member(id.parse().ok()?),
    }
    setup {
        ["embedding"] => embedding::screen(),
        ["keys"] => keys::screen(),
        ["providers"] => providers::list(),
        ["providers", name] => providers::existing(name.parse().ok()?),
        ["providers", "new", kind] => providers::new(kind.to_string()),
        ["connections"] => connections::list(),
        ["connections", name] => connections::connection(name.parse().ok()?),
        ["connections", name, "settings"] => connections::settings(name.parse().ok()?),
        ["connections", "new", kind] => connections::new(kind.parse().ok()?),
        ["webhooks"] => webhooks::list(),
        ["webhooks", name] => webhooks::webhook(name.parse().ok()?),
        ["settings"] => settings::screen(),
    }
}

#[cfg(feature = "hydrate")]
thread_local! {
    static DOWNLOADED: std::cell::RefCell<std::collections::BTreeMap<&'static str, Screens>> = Default::default();
}

#[cfg(feature = "hydrate")]
fn at_hand() -> Vec<Screens> {
    DOWNLOADED.with_borrow(|parts| parts.values().copied().collect())
}

pub fn segments(path: &str) -> Vec<&str> {
    path.strip_prefix(HOME).unwrap_or(path).split_terminator('/').skip(1).collect()
}

fn find(path: &str) -> Option<AnyView> {
    at_hand().into_iter().find_map(|screens| screens(&segments(path)))
}

pub fn screen(path: String) -> AnyView {
    find(&path).unwrap_or_else(|| {
        #[cfg(feature = "hydrate")]
        if browser::hydrated().get_untracked() {
            return once_downloaded(path);
        }
        not_found()
    })
}

#[cfg(feature = "hydrate")]
fn once_downloaded(path: String) -> AnyView {
    let (is_here, wanted) = (RwSignal::new(false), path.clone());
    leptos::task::spawn_local(async move {
        if download(&segments(&wanted)).await.is_ok() {
            is_here.try_set(true);
        } else if !is_here.is_disposed() {
            // After an upgrade the server no longer has this bundle's parts.
            _ = location().reload();
        }
    });
    (move || is_here.get().then(|| untrack(|| find(&path).unwrap_or_else(not_found)))).into_any()
}
