//! Canvas, through its REST API. It has no call for many courses, so each course is read whole or not at all.

mod api;
mod assignments;
mod people;

use std::collections::HashMap;

use domain::wire::connector;
use domain::{Period, Phrase, PlatformId, Time};
use serde::Deserialize;

pub(crate) use self::api::{Api, Id};
use self::people::Roster;
use crate::model::{Audience, Deadline, Feed, Model, News, State, variables};
use crate::request::StartedCourse;
use crate::{Request, Result, Scope, Source, text};

/// How often a course is read that has no deadline near.
const TURN: Period = Period::hours(3);
const ANNOUNCEMENTS_SINCE: Period = Period::days(14);

#[derive(Deserialize)]
struct Course {
    id: Id,
    name: String,
    workflow_state: Option<String>,
    start_at: Option<Time>,
}

impl Course {
    fn group(&self, source: &Source) -> PlatformId {
        source.key(&format!("canvas-course-{}", self.id))
    }
}

struct Reader<'a> {
    api: Api<'a>,
    request: &'a Request,
    model: Model,
    /// The place of each person in the model, if they have an id.
    people: HashMap<Id, Option<usize>>,
}

pub async fn read(source: &Source, request: &Request) -> Result<Model> {
    let mut reader = Reader { api: Api::new(source)?, request, model: Model::default(), people: HashMap::new() };
    let account = url::form_urlencoded::byte_serialize(source.settings.account.as_deref().unwrap_or("self").as_bytes());
    let path = format!("/accounts/{}/courses?published=true&completed=false", String::from_iter(account));
    let mut courses: Vec<Course> = reader.api.all(&path, "Courses - view list").await?;
    if courses.is_empty() {
        return Err(Phrase::new("sync-no-courses").into());
    }
    courses.retain(|course| course.workflow_state.as_deref().is_none_or(|state| state == "available"));
    courses.iter_mut().for_each(|course| course.name = text::name(&course.name));
    let listed =
        courses.iter().filter_map(|one| Some(connector::Course { id: one.id.0.parse().ok()?, name: one.name.clone() }));
    reader.model.courses.extend(listed);
    let mut chosen = Vec::from_iter(courses.iter().filter(|course| source.reads_course(&course.id.0)));
    for (key, memo) in request.known.iter().filter(|(_, memo)| chosen.iter().all(|one| *one.id.0 != *memo.course)) {
        reader.model.deadlines.push(Deadline::ended(key, memo, State::Hidden));
    }
    chosen.retain(|Course { id: Id(id), .. }| {
        let mut known = request.known_in(id);
        request.has_turn(id, TURN)
            || known.any(|(_, memo)| request.scope == Scope::Deadlines || request.is_near(memo.times))
    });
    chosen.truncate(request.most_courses());
    let mut with_learners = Vec::new();
    for course in chosen {
        if reader.course(course).await? {
            with_learners.push(&course.id);
        }
    }
    let mut model = reader.model;
    let started = courses.iter().filter(|course| course.start_at <= Some(request.now)).map(|course| StartedCourse {
        key: (text::kind("canvas-course"), source.key(&course.id.0)),
        name: course.name.clone(),
        url: format!("{}/courses/{}", source.site(), course.id),
        group: with_learners.contains(&&course.id).then(|| course.group(source)),
    });
    model.feeds.extend(request.new_courses(source.settings.tell.new_courses, started.collect()));
    let is_whole = request.scope == Scope::Whole;
    (model.people.is_whole, model.groups.is_whole, model.links.is_whole) = (is_whole, is_whole, is_whole);
    Ok(model)
}

impl Reader<'_> {
    /// Returns whether it has learners.
    async fn course(&mut self, course: &Course) -> Result<bool> {
        let roster = self.roster(course).await;
        let Some(roster) = self.model.part(&course.name, roster)?.filter(|one| !one.learners.is_empty()) else {
            return Ok(false);
        };
        let read = self.assignments(course, &roster).await;
        self.model.part(&course.name, read)?;
        if self.request.reads_news(self.api.source.settings.tell.announcements) {
            let feed = self.announcements(course, &roster).await;
            let feed = self.model.part(&course.name, feed)?;
            self.model.feeds.extend(feed);
        }
        Ok(true)
    }

    async fn announcements(&self, course: &Course, roster: &Roster) -> Result<Feed> {
        #[derive(Deserialize)]
        struct Announcement {
            id: Id,
            title: String,
            message: Option<String>,
            html_url: Option<String>,
            delayed_post_at: Option<Time>,
            #[serde(default)]
            is_section_specific: bool,
            sections: Option<Vec<Section>>,
        }
        #[derive(Deserialize)]
        struct Section {
            id: Id,
        }
        let (source, now) = (self.api.source, self.request.now);
        let path = format!(
            "/announcements?context_codes[]=course_{}&active_only=true&include[]=sections&start_date={}",
            course.id,
            (now - ANNOUNCEMENTS_SINCE).floor(Period::seconds(1)),
        );
        let mut all: Vec<Announcement> = self.api.all(&path, "Announcements - view").await?;
        all.retain(|one| one.delayed_post_at <= Some(now));
        let news = |one: Announcement| {
            let (title, body) = (text::name(&one.title), one.message.as_deref().map(text::html_body));
            let groups = match one.sections.unwrap_or_default() {
                sections if sections.is_empty() && !one.is_section_specific => vec![course.group(source)],
                sections => sections.iter().filter_map(|section| roster.sections.get(&section.id).cloned()).collect(),
            };
            News {
                key: (text::kind("canvas-announcement"), source.key(&one.id.0)),
                variables: variables([
                    ("title", Some(&title)),
                    ("body", body.as_deref()),
                    ("course_name", Some(&course.name)),
                    ("url", one.html_url.as_deref()),
                ]),
                audience: Audience::Groups(groups),
            }
        };
        let (key, told) = (format!("announcements {}", course.id), source.settings.tell.announcements);
        Ok(Feed {
            key,
            stamp: String::new(),
            scenario: "course.announcement",
            told,
            items: all.into_iter().rev().map(news).collect(),
        })
    }
}
