use app::api::status_of;
use app::learner::{self, PREFERENCES};
use app::paths::Query;
use axum::Router;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::get;
use domain::wire::preferences::{PreferencesChange, RecipientPreferences};
use domain::{Problem, ProblemCode};
use engine::Engine;

use super::{FOLDER, Learner};

pub fn router() -> Router<Engine> {
    Router::new().route(PREFERENCES, get(show).post(save))
}

async fn show(learner: Learner) -> Response {
    let page = async {
        let (chrome, page) = (learner.chrome().await?, learner.engine.preferences_page(&learner.caller).await?);
        let saved = (!learner.query.get("saved").is_empty()).then_some(Ok(()));
        Ok(Html(learner::preferences(FOLDER, &chrome, page, saved)))
    };
    learner.answer(page.await)
}

async fn save(learner: Learner, form: String) -> Response {
    learner.answer(try_to_save(&learner, &Query::parse(&form)).await)
}

async fn try_to_save(learner: &Learner, form: &Query) -> Result<Response, Problem> {
    let mut page = learner.engine.preferences_page(&learner.caller).await?;
    let change = learner::read_preferences_form(form, &page.chosen, &learner.engine.categories());
    let typed = change.value.clone();
    match learner.engine.save_own_preferences(&learner.caller, change).await {
        Ok(_) => Ok(Redirect::to(&format!("{PREFERENCES}?saved=true")).into_response()),
        Err(problem) if problem.code == ProblemCode::ValidationFailed => {
            keep_typed(typed, &mut page.chosen);
            let (status, chrome) = (status_of(&problem), learner.chrome().await?);
            Ok((status, Html(learner::preferences(FOLDER, &chrome, page, Some(Err(problem))))).into_response())
        }
        Err(problem) => Err(problem),
    }
}

fn keep_typed(typed: PreferencesChange, shown: &mut RecipientPreferences) {
    (shown.opt_outs, shown.digests) = (typed.opt_outs.unwrap_or_default(), typed.digests.unwrap_or_default());
    shown.digest_at = typed.digest_at.unwrap_or(shown.digest_at);
    typed.quiet_hours.apply(&mut shown.quiet_hours);
    typed.locale.apply(&mut shown.locale);
    typed.time_zone.apply(&mut shown.time_zone);
}
