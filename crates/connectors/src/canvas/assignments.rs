//! A course's assignments, with each learner's time, work and grade. Graded quizzes are among them.

use std::collections::HashMap;

use domain::Time;
use serde::Deserialize;
use serde_json::Value;

use super::people::Roster;
use super::{Course, Id, Reader};
use crate::model::{Activity, Audience, Deadline, Feed, Learner, Memo, News, State, Work, variables};
use crate::{Failure, Result, Scope, text};

const PERMISSION: &str = "Grades - view all grades";
/// Their ids go in the query string.
const ASSIGNMENTS_AT_ONCE: usize = 50;
/// Canvas is never told that such work was handed in.
const OUTSIDE_CANVAS: [&str; 4] = ["none", "on_paper", "not_graded", "external_tool"];

#[derive(Deserialize)]
struct Assignment {
    id: Id,
    name: String,
    published: bool,
    due_at: Option<Time>,
    html_url: Option<String>,
    #[serde(default)]
    submission_types: Vec<String>,
}

#[derive(Deserialize)]
struct DueDate {
    due_at: Option<Time>,
}

#[derive(Deserialize)]
struct Submission {
    assignment_id: Id,
    user_id: Id,
    submitted_at: Option<Time>,
    excused: Option<bool>,
    redo_request: Option<bool>,
    score: Option<Value>,
    posted_at: Option<Time>,
}

impl Submission {
    /// The state `graded` says nothing, because a missing submission may get a zero automatically.
    fn work(&self) -> Work {
        let submitted_at = self.submitted_at.filter(|_| self.redo_request != Some(true));
        if submitted_at.is_some() || self.excused == Some(true) { Work::HandedIn(submitted_at) } else { Work::Open }
    }
}

impl Reader<'_> {
    pub async fn assignments(&mut self, course: &Course, roster: &Roster) -> Result<()> {
        let (source, request, path) = (self.api.source, self.request, format!("/courses/{}", course.id));
        let all: Vec<Assignment> = self
            .api
            .all(&format!("{path}/assignments?override_assignment_dates=false"), "Course Content - view")
            .await?;
        let all = Vec::from_iter(all.into_iter().map(|assignment| (self.activity(course, &assignment), assignment)));
        for (key, memo) in request.known_in(&course.id.0).filter(|(_, memo)| memo.times.is_some() && !all.is_empty()) {
            match all.iter().find(|(activity, _)| activity.key == *key) {
                None => self.model.deadlines.push(Deadline::ended(key, memo, State::Deleted)),
                Some((_, assignment)) if !assignment.published => {
                    self.model.deadlines.push(Deadline::ended(key, memo, State::Hidden))
                }
                Some(_) => {}
            }
        }
        // Asking about one unpublished assignment would fail the whole call.
        let is_wanted = |(activity, assignment): &(Activity, Assignment)| {
            assignment.published
                && (request.wants(activity) || (request.scope != Scope::Deadlines && request.is_recent(activity.at)))
        };
        let (mut wanted, mut grades) = (Vec::from_iter(all.into_iter().filter(is_wanted)), Vec::new());
        while !wanted.is_empty() {
            let some = Vec::from_iter(wanted.drain(..wanted.len().min(ASSIGNMENTS_AT_ONCE)));
            let ids = String::from_iter(some.iter().map(|(_, one)| format!("&assignment_ids[]={}", one.id)));
            // Canvas's own rules for overrides differ between versions, so they are not worked out here.
            let dates: HashMap<Id, HashMap<Id, DueDate>> =
                self.api.get(&format!("{path}/effective_due_dates?{}", &ids[1..]), PERMISSION).await?;
            let submissions = format!("{path}/students/submissions?student_ids[]=all&enrollment_state=active{ids}");
            let submissions: Vec<Submission> = self.api.all(&submissions, PERMISSION).await?;
            if dates.is_empty()
                && some
                    .iter()
                    .any(|(activity, _)| request.known.get(&activity.key).is_some_and(|memo| memo.times.is_some()))
            {
                return Err(Failure::empty());
            }
            let submissions: HashMap<_, _> =
                submissions.into_iter().map(|one| ((one.assignment_id.clone(), one.user_id.clone()), one)).collect();
            for (activity, Assignment { id, .. }) in some {
                let of = |learner: &Id| submissions.get(&(id.clone(), learner.clone()));
                let is_released =
                    |one: &Submission| one.score.is_some() && one.posted_at.is_some_and(|at| at <= request.now);
                let graded = roster.learners.iter().filter(|learner| of(learner).is_some_and(is_released));
                grades.push(News {
                    key: (text::kind("canvas-grade"), source.key(&id.0)),
                    variables: variables([
                        ("activity_name", Some(&activity.memo.name)),
                        ("course_name", Some(&course.name)),
                        ("url", activity.url.as_deref()),
                    ]),
                    audience: Audience::People(graded.map(|learner| learner.0.clone()).collect()),
                });
                let learner = |learner: &Id| Learner {
                    id: learner.0.clone(),
                    at: dates.get(&id).and_then(|dates| dates.get(learner)?.due_at),
                    work: of(learner).map_or(Work::Unknown, Submission::work),
                };
                let learners = roster.learners.iter().map(learner).collect();
                self.model.deadlines.push(activity.for_learners(learners, &course.name, course.group(source)));
            }
        }
        let (key, told) = (format!("grades {}", course.id), source.settings.tell.grades);
        let feed = Feed { key, stamp: String::new(), scenario: "grade.released", told, items: grades };
        self.model.feeds.extend(request.reads_news(told).then_some(feed));
        Ok(())
    }

    fn activity(&self, course: &Course, assignment: &Assignment) -> Activity {
        Activity {
            key: (text::kind("canvas-assignment"), self.api.source.key(&assignment.id.0)),
            memo: Memo { name: text::name(&assignment.name), course: course.id.to_string(), ..Memo::default() },
            at: assignment.due_at,
            url: assignment.html_url.clone(),
            can_hand_in: assignment.submission_types.iter().any(|kind| !OUTSIDE_CANVAS.contains(&kind.as_str())),
        }
    }
}
