use crate::pages::unless_closed;
use app::learner::{self, INBOX, READ_ALL};
use app::paths::Query;
use axum::Router;
use axum::extract::Path;
use axum::http::StatusCode;
use axum::response::{Html, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use domain::wire::inbox::{InboxFilter, Mark};
use domain::{Loose, Phrase, Problem, ProblemCode, TaskId};
use engine::Engine;
use url::Url;

use super::{FOLDER, Learner};

const PAGE_SIZE: &str = "20";

pub fn router() -> Router<Engine> {
    Router::new()
        .route(READ_ALL, post(read_all))
        .route("/inbox/{id}", get(item))
        .route("/inbox/{id}/link", get(follow_link))
        .route("/inbox/{id}/files/{file}", get(file))
        .route("/inbox/{id}/answer", post(answer))
        .route("/inbox/{id}/{mark}", post(mark))
}

impl Learner {
    /// Keeps only the named parameters, because chat apps add their own to the links that they open.
    fn only(&self, names: &[&str]) -> Query {
        names.iter().fold(Query::default(), |kept, name| kept.with(name, self.query.get(name)))
    }

    /// Returns the list's filters and cursor. An invalid filter is dropped, because a learner cannot correct it.
    fn place(&self) -> Query {
        let Query(mut filters) = self.only(&["unread", "archived", "category", "subject", "cursor"]);
        filters.retain(|filter| Loose::<InboxFilter>::from_query(vec![filter.clone()]).checked().is_ok());
        let categories = self.engine.categories();
        filters.retain(|(name, value)| name != "category" || categories.iter().any(|one| one.as_str() == value));
        Query(filters)
    }

    /// Returns `false` if the item is not in the learner's inbox.
    async fn mark(&self, id: TaskId, mark: Mark) -> Result<bool, Problem> {
        Ok(unless_gone(self.engine.mark_inbox_item(&self.caller, id, mark).await)?.is_some())
    }
}

/// Turns "not found" into `None`, because an item may have been withdrawn since its page was rendered.
fn unless_gone<T>(result: Result<T, Problem>) -> Result<Option<T>, Problem> {
    match result {
        Err(problem) if problem.code == ProblemCode::NotFound => Ok(None),
        other => other.map(Some),
    }
}

fn named<T: std::str::FromStr>(text: &str) -> Result<T, Problem> {
    text.parse().map_err(|_| Problem::not_found(Phrase::new("problem-nothing-named")))
}

pub async fn list(learner: &Learner) -> Result<Html<String>, Problem> {
    let (chrome, mut place) = (learner.chrome().await?, learner.place());
    let page_at =
        |place: Query| learner.engine.inbox_page(&learner.caller, Loose::from_query(place.with("limit", PAGE_SIZE).0));
    let page = match page_at(place.clone()).await {
        Err(problem) if problem.code == ProblemCode::ValidationFailed => {
            place = place.with("cursor", "");
            page_at(place.clone()).await?
        }
        page => page?,
    };
    Ok(Html(learner::inbox(FOLDER, &chrome, page, &place)))
}

/// Marks the item as read and redirects to a read-only URL, so that Back or a reload does not undo "Mark as unread".
async fn item(learner: Learner, Path(id): Path<String>) -> Response {
    let page = async {
        let id = named(&id)?;
        if learner.query.get("peek").is_empty() && learner.mark(id, Mark::Read).await? {
            return Ok(Redirect::to(&learner.place().with("peek", "true").at(&format!("{INBOX}/{id}"))).into_response());
        }
        let chrome = learner.chrome().await?;
        let page = unless_gone(learner.engine.item_page(&learner.caller, id).await)?;
        let status = if page.is_some() { StatusCode::OK } else { StatusCode::NOT_FOUND };
        Ok((status, Html(learner::item(FOLDER, &chrome, page, &learner.place()))).into_response())
    };
    learner.answer(page.await)
}

async fn follow_link(learner: Learner, Path(id): Path<String>) -> Response {
    let onward = async {
        let id = named(&id)?;
        learner.mark(id, Mark::Read).await?;
        let page = unless_gone(learner.engine.item_page(&learner.caller, id).await)?;
        let link = page.and_then(|page| Url::parse(&page.item.link?).ok());
        let link = link.filter(|link| ["http", "https"].contains(&link.scheme()));
        Ok(Redirect::to(&link.map_or_else(|| format!("{INBOX}/{id}"), String::from)))
    };
    learner.answer(onward.await)
}

async fn file(learner: Learner, Path((id, file)): Path<(String, String)>) -> Response {
    let found = async { learner.engine.inbox_file(&learner.caller, named(&id)?, &named(&file)?).await };
    learner.answer(found.await.map(api::download))
}

async fn mark(learner: Learner, Path((id, mark)): Path<(String, String)>) -> Response {
    let back = async {
        let id: TaskId = named(&id)?;
        learner.mark(id, named(&mark)?).await?;
        let anchor: TaskId = learner.query.get("near").parse().unwrap_or(id);
        Ok(Redirect::to(&format!("{}#item-{anchor}", learner.place().at(INBOX))))
    };
    learner.answer(back.await)
}

/// A button in the list has its choice in the query, and leads back to the list.
async fn answer(learner: Learner, Path(id): Path<String>, form: String) -> Response {
    let back = async {
        let (id, in_list): (TaskId, _) = (named(&id)?, !learner.query.get("choice").is_empty());
        let request = learner::read_answer(&if in_list { learner.query.clone() } else { Query::parse(&form) });
        unless_gone(unless_closed(learner.engine.answer(&learner.caller, id, request).await.map(drop)))?;
        Ok(Redirect::to(&match in_list {
            true => format!("{}#item-{id}", learner.place().at(INBOX)),
            false => format!("{}#question", learner.place().with("peek", "true").at(&format!("{INBOX}/{id}"))),
        }))
    };
    learner.answer(back.await)
}

async fn read_all(learner: Learner) -> Response {
    let which = Loose::from_query(learner.only(&["up_to", "category"]).0);
    let read = learner.engine.read_whole_inbox(&learner.caller, which).await;
    learner.answer(read.map(|_| Redirect::to(&learner.place().at(INBOX))))
}
