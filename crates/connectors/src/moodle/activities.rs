//! Lists the assignments and quizzes, and tells the hidden ones from the deleted ones.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::json;

use super::service::{ASSIGNMENTS, CONTENTS, Function, QUIZZES, Warning};
use super::{Course, Reader, time};
use crate::model::{Activity, Deadline, Memo, State};
use crate::{Failure, Result, Scope, text};

pub const COURSES_AT_ONCE: usize = 100;
const ASSIGNMENT: &str = "moodle-assign";
const QUIZ: &str = "moodle-quiz";

#[derive(Deserialize)]
pub struct Assignment {
    pub id: u64,
    cmid: u64,
    name: String,
    duedate: i64,
    #[serde(default)]
    timemodified: i64,
    #[serde(default)]
    nosubmissions: u8,
    #[serde(default)]
    pub teamsubmission: u8,
    #[serde(default)]
    pub requireallteammemberssubmit: u8,
}

#[derive(Deserialize)]
pub struct Quiz {
    pub id: u64,
    coursemodule: u64,
    course: u64,
    name: String,
    visible: Option<bool>,
    #[serde(default)]
    pub timeclose: i64,
}

pub enum Details {
    Assignment(Assignment),
    Quiz(Quiz),
}

/// One course's activities.
#[derive(Default)]
pub struct Activities {
    pub listed: Vec<(Activity, Details)>,
    /// The kinds whose lists could be read.
    kinds: Vec<&'static str>,
    /// The modules that Moodle refused to show, in any course.
    refused: Vec<u64>,
}

impl Reader<'_> {
    pub async fn activities(&mut self, courses: &[&Course]) -> Result<HashMap<u64, Activities>> {
        let mut all = HashMap::new();
        for courses in courses.chunks(COURSES_AT_ONCE) {
            let read = self.assignments(courses, &mut all).await;
            self.model.part(ASSIGNMENTS.0, read)?;
            let read = self.quizzes(courses, &mut all).await;
            self.model.part(QUIZZES.0, read)?;
        }
        Ok(all)
    }

    async fn assignments(&mut self, courses: &[&Course], all: &mut HashMap<u64, Activities>) -> Result<()> {
        #[derive(Deserialize)]
        struct Answer {
            courses: Vec<OfCourse>,
            warnings: Vec<Warning>,
        }
        #[derive(Deserialize)]
        struct OfCourse {
            id: u64,
            assignments: Vec<Assignment>,
        }
        let ids = Vec::from_iter(courses.iter().map(|course| course.id));
        let answer: Answer =
            self.service.call(ASSIGNMENTS, json!({"courseids": ids, "includenotenrolledcourses": 1})).await?;
        let mut found: HashMap<_, _> = answer.courses.into_iter().map(|one| (one.id, one.assignments)).collect();
        for course in courses {
            let own = refusal(ASSIGNMENTS, course, &answer.warnings)
                .and_then(|()| found.remove(&course.id).ok_or_else(Failure::empty));
            let Some(own) = self.model.part(&course.fullname, own)? else { continue };
            let activities = all.entry(course.id).or_default();
            activities.kinds.push(ASSIGNMENT);
            activities.refused.extend(answer.warnings.iter().filter(|one| one.item == "module").map(|one| one.itemid));
            for one in own {
                let mut activity = self.activity((ASSIGNMENT, one.id), (course.id, one.cmid), &one.name, one.duedate);
                activity.memo.stamp += &format!(" {}", one.timemodified);
                activity.can_hand_in = one.nosubmissions == 0;
                activities.listed.push((activity, Details::Assignment(one)));
            }
        }
        Ok(())
    }

    async fn quizzes(&mut self, courses: &[&Course], all: &mut HashMap<u64, Activities>) -> Result<()> {
        #[derive(Deserialize)]
        struct Answer {
            quizzes: Vec<Quiz>,
            warnings: Vec<Warning>,
        }
        let ids = Vec::from_iter(courses.iter().map(|course| course.id));
        let Answer { mut quizzes, warnings } = self.service.call(QUIZZES, json!({"courseids": ids})).await?;
        for course in courses {
            let Some(()) = self.model.part(&course.fullname, refusal(QUIZZES, course, &warnings))? else { continue };
            let activities = all.entry(course.id).or_default();
            activities.kinds.push(QUIZ);
            for one in quizzes.extract_if(.., |quiz| quiz.course == course.id) {
                if one.visible == Some(false) {
                    self.sees_hidden = true;
                    activities.refused.push(one.coursemodule);
                } else {
                    let activity =
                        self.activity((QUIZ, one.id), (course.id, one.coursemodule), &one.name, one.timeclose);
                    activities.listed.push((activity, Details::Quiz(one)));
                }
            }
        }
        Ok(())
    }

    fn activity(
        &self,
        (kind, id): (&'static str, u64),
        (course, module): (u64, u64),
        name: &str,
        due: i64,
    ) -> Activity {
        let name = text::html_name(name);
        Activity {
            key: (text::kind(kind), self.service.source.key(&id.to_string())),
            memo: Memo { stamp: format!("{name} {due}"), name, course: course.to_string(), module, times: None },
            at: time(due),
            url: Some(format!("{}/mod/{}/view.php?id={module}", self.service.site, kind.trim_start_matches("moodle-"))),
            can_hand_in: true,
        }
    }

    /// Returns the visible activities whose learners must be read, and ends the known ones that are no longer there.
    pub async fn wanted_activities(
        &mut self,
        course: &Course,
        activities: Activities,
    ) -> Result<Vec<(Activity, Details)>> {
        let (Activities { mut listed, kinds, refused }, request, id) =
            (activities, self.request, course.id.to_string());
        let is_missing = |key: &(_, _)| listed.iter().all(|(activity, _)| activity.key != *key);
        let missing = request
            .known_in(&id)
            .filter(|(key, memo)| memo.times.is_some() && kinds.contains(&&*key.0) && is_missing(key));
        let missing =
            Vec::from_iter(missing.map(|(key, memo)| (key, memo, listed.iter().any(|(one, _)| one.key.0 == key.0))));
        listed.retain(|(activity, _)| request.wants(activity));
        if request.scope == Scope::Sample {
            listed.dedup_by(|(one, _), (other, _)| one.key.0 == other.key.0);
        }
        let shown = if listed.is_empty() && missing.is_empty() { None } else { self.shown_modules(course).await? };
        let is_shown = |module: u64| shown.as_ref().map(|shown| shown.get(&module).copied());
        for (key, memo, has_others) in missing {
            // An empty list alone is no proof. A hidden quiz is simply left out, like a deleted one.
            let state = match has_others || is_shown(memo.module) == Some(None) {
                _ if refused.contains(&memo.module) => State::Hidden,
                true if *key.0 == *ASSIGNMENT => State::Deleted,
                true => State::Hidden,
                false => continue,
            };
            self.model.deadlines.push(Deadline::ended(key, memo, state));
        }
        let sees_hidden = self.sees_hidden;
        let is_hidden = |module| is_shown(module).flatten().map_or(sees_hidden, |visible| !visible);
        for (activity, _) in listed.extract_if(.., |(activity, _)| is_hidden(activity.memo.module)) {
            self.model.deadlines.push(Deadline::ended(&activity.key, &activity.memo, State::Hidden));
        }
        Ok(listed)
    }

    /// Whether learners can see each module, if the token may ask. Only this call says so of an assignment.
    async fn shown_modules(&mut self, course: &Course) -> Result<Option<HashMap<u64, bool>>> {
        #[derive(Deserialize)]
        struct Part {
            id: i64,
            visible: Option<u8>,
            #[serde(default)]
            modules: Vec<Part>,
        }
        let arguments = json!({"courseid": course.id, "options": [{"name": "excludecontents", "value": 1}]});
        let sections: Vec<Part> = match self.service.has(CONTENTS.0) {
            true => self.service.call(CONTENTS, arguments).await,
            false => Err(Failure::of_part(CONTENTS.missing(), "")),
        }
        .or_else(|failure| match self.sees_hidden || failure.is_general {
            true => Err(Failure { is_general: true, ..failure }),
            false => Ok(Vec::new()),
        })?;
        let modules = sections.iter().flat_map(|section| section.modules.iter().map(move |module| (section, module)));
        let shown = modules
            .map(|(section, module)| (module.id.unsigned_abs(), ![section.visible, module.visible].contains(&Some(0))));
        Ok((!sections.is_empty()).then(|| shown.collect()))
    }
}

/// A course that is refused comes as a warning, beside an empty list.
fn refusal(function: Function, course: &Course, warnings: &[Warning]) -> Result<()> {
    let own = warnings.iter().find(|warning| warning.item == "course" && warning.itemid == course.id);
    own.map_or(Ok(()), |warning| Err(function.refused(&warning.warningcode)))
}
