//! A course's learners, observers, teachers and sections.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use domain::wire::recipient::RecipientChange;
use domain::{Phrase, PlatformId};
use serde::Deserialize;

use super::{Course, Id, Reader};
use crate::model::{Group, Link, Listed, Person, Role, Teacher};
use crate::{Failure, Result, Scope, text};

const PERMISSION: &str = "Users - view list";

#[derive(Default)]
pub struct Roster {
    pub learners: BTreeSet<Id>,
    /// The group of each section. A course's only section has the course's group.
    pub sections: BTreeMap<Id, PlatformId>,
}

#[derive(Deserialize)]
struct Enrolment {
    user_id: Id,
    #[serde(rename = "type")]
    kind: String,
    enrollment_state: Option<String>,
    course_section_id: Option<Id>,
    /// For an observer: their learner.
    associated_user_id: Option<Id>,
    #[serde(default)]
    limit_privileges_to_course_section: bool,
}

impl Enrolment {
    fn is_learner(&self) -> bool {
        self.kind == "StudentEnrollment"
    }

    fn is_teacher(&self) -> bool {
        ["TeacherEnrollment", "TaEnrollment"].contains(&&*self.kind)
    }
}

/// Canvas leaves out a field that the token may not see.
#[derive(Deserialize)]
struct User {
    id: Id,
    name: String,
    sis_user_id: Option<String>,
    login_id: Option<String>,
    email: Option<String>,
    locale: Option<String>,
    time_zone: Option<String>,
}

#[derive(Deserialize)]
struct Section {
    id: Id,
    name: String,
}

impl Reader<'_> {
    /// Adds the course's people, links and groups to the model.
    pub async fn roster(&mut self, course: &Course) -> Result<Roster> {
        let (source, path) = (self.api.source, format!("/courses/{}", course.id));
        let mut enrolments: Vec<Enrolment> =
            self.api.all(&format!("{path}/enrollments?state[]=active"), PERMISSION).await?;
        if enrolments.is_empty() {
            let is_known = self.request.known_groups.contains(&course.group(source));
            return if is_known { Err(Failure::empty()) } else { Ok(Roster::default()) };
        }
        enrolments.retain(|one| one.enrollment_state.as_deref().is_none_or(|state| state == "active"));
        let learners =
            BTreeSet::from_iter(enrolments.iter().filter(|one| one.is_learner()).map(|one| one.user_id.clone()));
        if self.request.scope == Scope::Deadlines {
            return Ok(Roster { learners, ..Roster::default() });
        }
        let users = format!("{path}/users?include[]=email&include[]=locale&include[]=time_zone");
        let users: Vec<User> = self.api.all(&users, PERMISSION).await?;
        if self.request.scope == Scope::Sample && users.iter().all(|user| user.email.is_none()) {
            self.model
                .errors
                .push(Phrase::new("sync-canvas-permission").with("permission", "Users - view primary email address"));
        }
        let users: HashMap<&Id, &User> = users.iter().map(|user| (&user.id, user)).collect();
        for enrolment in &enrolments {
            let ward = enrolment
                .associated_user_id
                .as_ref()
                .filter(|id| enrolment.kind == "ObserverEnrollment" && learners.contains(*id));
            if !enrolment.is_learner() && !enrolment.is_teacher() && ward.is_none() {
                continue;
            }
            let user = users.get(&enrolment.user_id).ok_or_else(Failure::empty)?;
            let source_id = user.id.0.clone();
            if enrolment.is_teacher() {
                self.model.teachers.push(Teacher {
                    source_id,
                    name: text::name(&user.name),
                    email: user.email.clone(),
                });
            } else {
                self.add_person(user, if ward.is_some() { Role::Guardian } else { Role::Learner });
                let link = |Id(learner): &Id| Link {
                    learner: learner.clone(),
                    guardian: source_id.clone(),
                    listed_by: source_id.clone(),
                    is_unordered: false,
                };
                self.model.links.items.extend(ward.map(link));
            }
        }
        let sections = self.add_groups(course, &enrolments).await?;
        Ok(Roster { learners, sections })
    }

    async fn add_groups(&mut self, course: &Course, enrolments: &[Enrolment]) -> Result<BTreeMap<Id, PlatformId>> {
        let source = self.api.source;
        let group = |key: &PlatformId, name: &str, section: Option<&Id>| {
            let within =
                || enrolments.iter().filter(|one| section.is_none() || one.course_section_id.as_ref() == section);
            let teachers = within()
                .filter(|one| one.is_teacher() && (section.is_some() || !one.limit_privileges_to_course_section));
            Group {
                key: key.clone(),
                name: Some(text::name(name)),
                school: None,
                members: Listed::whole(
                    within().filter(|one| one.is_learner()).map(|one| one.user_id.0.clone()).collect(),
                ),
                teachers: Listed::whole(teachers.map(|one| one.user_id.0.clone()).collect()),
            }
        };
        let ids = enrolments.iter().filter(|one| one.is_learner()).filter_map(|one| one.course_section_id.clone());
        let mut keys = BTreeMap::from_iter(ids.map(|id| (id, course.group(source))));
        let mut groups = vec![group(&course.group(source), &course.name, None)];
        if keys.len() > 1 {
            let sections: Vec<Section> = self.api.all(&format!("/courses/{}/sections?", course.id), PERMISSION).await?;
            for (id, key) in &mut keys {
                let name = &sections.iter().find(|section| section.id == *id).ok_or_else(Failure::empty)?.name;
                *key = source.key(&format!("canvas-section-{id}"));
                groups.push(group(key, &format!("{} · {name}", course.name), Some(id)));
            }
        }
        self.model.groups.items.extend(groups);
        Ok(keys)
    }

    fn add_person(&mut self, user: &User, role: Role) {
        let (source, people) = (self.api.source, &mut self.model.people.items);
        if let Some(place) = self.people.get(&user.id) {
            place.filter(|_| role == Role::Learner).into_iter().for_each(|place| people[place].role = role);
            return;
        }
        let field = source.settings.id_field.as_deref().unwrap_or_default();
        let id = match field {
            "sis_user_id" => user.sis_user_id.clone(),
            "login_id" => user.login_id.clone(),
            _ => Some(user.id.to_string()),
        };
        // An observer who made their own account is in no student records.
        let id = id
            .filter(|id| !id.trim().is_empty())
            .or_else(|| (role == Role::Guardian).then(|| format!("canvas-{}", user.id)));
        self.people.insert(user.id.clone(), id.is_some().then_some(people.len()));
        let Some(id) = id else {
            return self.model.warn(Phrase::new("sync-no-id").with("id", &user.id).with("field", field));
        };
        let change = RecipientChange {
            name: text::field(Some(&text::name(&user.name))),
            email: text::field(user.email.as_deref()),
            locale: text::locale(user.locale.as_deref()),
            time_zone: text::zone(user.time_zone.as_deref()),
            ..RecipientChange::default()
        };
        people.push(Person::new(user.id.0.clone(), &source.key(id.trim()), role, &change));
    }
}
