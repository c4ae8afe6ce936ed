//! Moodle, through its web services. It needs no plugin, and no capability that can change anything.

mod activities;
mod learners;
mod news;
mod people;
mod service;

use std::collections::HashMap;

use domain::wire::connector::{self, Told};
use domain::{Period, PlatformId, Time};
use serde::Deserialize;
use serde_json::json;

use self::activities::{Activities, Details};
use self::news::Forum;
use self::people::People;
use self::service::*;
use crate::model::{Deadline, Model, State};
use crate::request::StartedCourse;
use crate::{Failure, Request, Result, Scope, Source, text};

/// How often grades are read while work is being graded, and a course that had nobody in it.
const TURN: Period = Period::hours(1);

#[derive(Deserialize)]
struct Course {
    id: u64,
    fullname: String,
    #[serde(default)]
    format: String,
    visible: Option<u8>,
    showgrades: Option<u8>,
    #[serde(default)]
    startdate: i64,
}

impl Course {
    fn group(&self, source: &Source) -> PlatformId {
        source.key(&format!("moodle-course-{}", self.id))
    }
}

/// Moodle's 0 means no time.
fn time(seconds: i64) -> Option<Time> {
    Some(Time::from_millis(seconds.saturating_mul(1_000))).filter(|time| time.millis() > 0 && *time < Time::NEVER)
}

struct Reader<'a> {
    service: Service<'a>,
    request: &'a Request,
    model: Model,
    people: People,
    /// The token is shown hidden things, which may then look like any other.
    sees_hidden: bool,
}

pub async fn read(source: &Source, request: &Request) -> Result<Model> {
    let service = Service::open(source).await?;
    let mut reader =
        Reader { service, request, model: Model::default(), people: People::default(), sees_hidden: false };
    if request.scope == Scope::Sample {
        reader.name_missing_functions();
    }
    let courses = reader.courses().await?;
    let mut chosen = Vec::from_iter(courses.iter().filter(|course| source.reads_course(&course.id.to_string())));
    for (key, memo) in
        request.known.iter().filter(|(_, memo)| chosen.iter().all(|one| one.id.to_string() != memo.course))
    {
        reader.model.deadlines.push(Deadline::ended(key, memo, State::Hidden));
    }
    chosen.retain(|course| {
        request.scope != Scope::Deadlines || request.known_in(&course.id.to_string()).next().is_some()
    });
    let (mut activities, forums) = (reader.activities(&chosen).await?, reader.forums(&chosen).await?);
    if request.scope == Scope::Sample {
        chosen = reader.sample(chosen, &activities, &forums);
    }
    let mut with_learners = Vec::new();
    for course in chosen {
        if reader.course(course, activities.remove(&course.id), forums.get(&course.id)).await? {
            with_learners.push(course.id);
        }
    }
    let Reader { service, mut model, .. } = reader;
    let started =
        courses.iter().filter(|course| time(course.startdate) <= Some(request.now)).map(|course| StartedCourse {
            key: (text::kind("moodle-course"), source.key(&course.id.to_string())),
            name: course.fullname.clone(),
            url: format!("{}/course/view.php?id={}", service.site, course.id),
            group: with_learners.contains(&course.id).then(|| course.group(source)),
        });
    model.feeds.extend(request.new_courses(source.settings.tell.new_courses, started.collect()));
    (model.people.is_whole, model.groups.is_whole) = (request.scope == Scope::Whole, request.scope == Scope::Whole);
    Ok(model)
}

impl Reader<'_> {
    fn name_missing_functions(&mut self) {
        let tell = self.service.source.settings.tell;
        let mut needed =
            vec![COURSES, ROSTER, USERS, ASSIGNMENTS, PARTICIPANTS, PARTICIPANT, SUBMISSIONS, SUBMISSION_STATUS];
        needed.extend([QUIZZES, OVERRIDES, self.service.attempts()]);
        needed.extend((tell.grades != Told::Nobody).then_some(GRADES));
        needed.extend([FORUMS, DISCUSSIONS].into_iter().filter(|_| tell.announcements != Told::Nobody));
        self.model.errors.extend(needed.into_iter().filter(|one| !self.service.has(one.0)).map(Function::missing));
    }

    /// The visible courses.
    async fn courses(&mut self) -> Result<Vec<Course>> {
        #[derive(Deserialize)]
        struct Answer {
            courses: Vec<Course>,
        }
        // The front page is always among them.
        let Answer { mut courses } = self.service.call(COURSES, json!({})).await?;
        if courses.is_empty() {
            return Err(Failure::empty());
        }
        self.sees_hidden = courses.iter().any(|course| course.visible == Some(0));
        courses.retain(|course| course.format != "site" && course.visible != Some(0));
        for course in &mut courses {
            course.fullname = text::html_name(&course.fullname);
            let id = course.id.to_string().parse().expect("a number is a valid id");
            self.model.courses.push(connector::Course { id, name: course.fullname.clone() });
        }
        Ok(courses)
    }

    /// A test reads the courses that have the most kinds of thing. Moodle answers a missing `view` capability with
    /// silence, so that is named if nothing of its kind can be seen.
    fn sample<'c>(
        &mut self,
        mut courses: Vec<&'c Course>,
        all: &HashMap<u64, Activities>,
        forums: &HashMap<u64, Forum>,
    ) -> Vec<&'c Course> {
        let has = |course: &Course, quiz: bool| {
            all.get(&course.id)
                .is_some_and(|own| own.listed.iter().any(|(_, details)| matches!(details, Details::Quiz(_)) == quiz))
        };
        let unseen = [
            (ASSIGNMENTS, !courses.iter().any(|course| has(course, false))),
            (QUIZZES, !courses.iter().any(|course| has(course, true))),
            (FORUMS, forums.is_empty() && self.request.reads_news(self.service.source.settings.tell.announcements)),
        ];
        for (Function(function, capabilities), _) in unseen.into_iter().filter(|(_, is_unseen)| *is_unseen) {
            self.model.warn(
                domain::Phrase::new("sync-moodle-unseen").with("function", function).with("capabilities", capabilities),
            );
        }
        courses.sort_by_key(|course| (!has(course, true), !has(course, false)));
        let others = courses.split_off(courses.len().min(self.request.most_courses() - 1));
        courses.extend(others.iter().find(|course| has(course, false)).or(others.first()));
        courses
    }

    /// Returns whether its roster was read, and has learners.
    async fn course(&mut self, course: &Course, activities: Option<Activities>, forum: Option<&Forum>) -> Result<bool> {
        let (request, source, id) = (self.request, self.service.source, course.id.to_string());
        let wanted = match activities {
            Some(activities) => self.wanted_activities(course, activities).await?,
            None => Vec::new(),
        };
        let forum = forum.filter(|forum| request.reads_everything() || forum.has_changed(request));
        let is_known = request.known_groups.contains(&course.group(source));
        let is_due = request.reads_everything() || forum.is_some() || (!is_known && request.has_turn(&id, TURN));
        let mut has_learners = false;
        if is_due || !wanted.is_empty() {
            let roster = self.roster(course, is_known).await;
            let Some(roster) = self.model.part(&course.fullname, roster)? else { return Ok(false) };
            has_learners = !roster.is_empty();
            for (activity, details) in wanted {
                let learners = self.learners(&details, &roster).await;
                if let Some(learners) =
                    self.model.part(&format!("{} · {}", course.fullname, activity.memo.name), learners)?
                {
                    self.model.deadlines.push(activity.for_learners(learners, &course.fullname, course.group(source)));
                }
            }
        }
        if let Some(forum) = forum {
            let feed = self.announcements(course, forum).await;
            let feed = self.model.part(&course.fullname, feed)?;
            self.model.feeds.extend(feed);
        }
        let are_grades_due = request.reads_everything() || (request.is_grading(&id) && request.has_turn(&id, TURN));
        if are_grades_due && course.showgrades != Some(0) && request.reads_news(source.settings.tell.grades) {
            let feed = self.grades(course).await;
            let feed = self.model.part(&course.fullname, feed)?;
            self.model.feeds.extend(feed.flatten());
        }
        Ok(has_learners)
    }
}
