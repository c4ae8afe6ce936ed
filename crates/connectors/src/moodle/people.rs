//! A course's learners, teachers and groups.

use std::collections::{BTreeMap, HashMap, HashSet};

use domain::Phrase;
use domain::text::full_name;
use domain::wire::recipient::RecipientChange;
use serde::Deserialize;
use serde_json::json;

use super::service::{ROSTER, USERS};
use super::{Course, Reader};
use crate::model::{Group, Listed, Person, Role, SourceId, Teacher};
use crate::{Failure, Result, Scope, text};

/// Far below PHP's usual limit on the fields of a form.
const USERS_AT_ONCE: usize = 200;

/// The accounts that this read has seen.
#[derive(Default)]
pub struct People {
    users: HashMap<u64, User>,
    learners: HashSet<u64>,
    teachers: HashSet<u64>,
}

/// Moodle leaves out a field that is empty, or that the token may not see.
#[derive(Deserialize)]
struct User {
    id: u64,
    username: Option<String>,
    idnumber: Option<String>,
    firstname: Option<String>,
    lastname: Option<String>,
    fullname: String,
    email: Option<String>,
    phone2: Option<String>,
    lang: Option<String>,
    timezone: Option<String>,
    suspended: Option<bool>,
}

impl User {
    fn name(&self) -> String {
        let parts = self.firstname.as_deref().zip(self.lastname.as_deref());
        text::name(&parts.map_or_else(|| self.fullname.clone(), |(given, family)| full_name(given, family)))
    }
}

#[derive(Deserialize)]
pub struct Member {
    pub id: u64,
    #[serde(default)]
    pub groups: Vec<CourseGroup>,
    #[serde(default)]
    roles: Vec<CourseRole>,
}

#[derive(Deserialize)]
pub struct CourseGroup {
    pub id: u64,
    name: String,
}

#[derive(Deserialize)]
struct CourseRole {
    shortname: String,
}

impl Member {
    fn is(&self, role: &str) -> bool {
        self.roles.iter().any(|own| own.shortname == role)
    }

    pub fn source_id(&self) -> SourceId {
        self.id.to_string().into()
    }
}

impl Reader<'_> {
    /// Adds the course's people and groups to the model, and returns its learners.
    ///
    /// It asks for the whole roster at once: with pages, somebody who leaves meanwhile makes it miss another.
    pub async fn roster(&mut self, course: &Course, is_known: bool) -> Result<Vec<Member>> {
        let options =
            json!([{"name": "onlyactive", "value": 1}, {"name": "userfields", "value": "id,fullname,groups,roles"}]);
        let mut members: Vec<Member> =
            self.service.call(ROSTER, json!({"courseid": course.id, "options": options})).await?;
        if members.is_empty() {
            return if is_known { Err(Failure::empty()) } else { Ok(members) };
        }
        self.read_users(&members).await?;
        members.retain(|member| self.people.users[&member.id].suspended != Some(true));
        let source = self.service.source;
        let roles = &source.settings.learner_roles;
        let is_learner =
            |member: &Member| roles.iter().any(|role| member.is(role)) || (roles.is_empty() && member.is("student"));
        let group = |key, name: &str| Group {
            key,
            name: Some(text::name(name)),
            school: None,
            members: Listed::whole(Vec::new()),
            teachers: Listed::whole(Vec::new()),
        };
        let (mut whole, mut parts) = (group(course.group(source), &course.fullname), BTreeMap::new());
        for member in &members {
            let is_teacher = member.is("editingteacher") || member.is("teacher");
            let join = |group: &mut Group, teaches: bool| {
                group.members.items.extend(is_learner(member).then(|| member.source_id()));
                group.teachers.items.extend(teaches.then(|| member.source_id()));
            };
            // A non-editing teacher who is in groups teaches only those.
            join(&mut whole, member.is("editingteacher") || (is_teacher && member.groups.is_empty()));
            for CourseGroup { id, name } in &member.groups {
                let new = || {
                    group(
                        source.key(&format!("moodle-group-{id}")),
                        &format!("{} · {}", course.fullname, text::html_name(name)),
                    )
                };
                join(parts.entry(*id).or_insert_with(new), is_teacher);
            }
            self.add_person(member, is_learner(member), is_teacher);
        }
        self.model.groups.items.extend([whole].into_iter().chain(parts.into_values()));
        members.retain(is_learner);
        Ok(members)
    }

    /// A roster lists suspended accounts too, and does not say which they are.
    async fn read_users(&mut self, members: &[Member]) -> Result<()> {
        let unread =
            Vec::from_iter(members.iter().map(|member| member.id).filter(|id| !self.people.users.contains_key(id)));
        for ids in unread.chunks(USERS_AT_ONCE) {
            let users: Vec<User> = self.service.call(USERS, json!({"field": "id", "values": ids})).await?;
            if self.request.scope == Scope::Sample
                && users.iter().all(|user| user.email.is_none() || user.username.is_none())
            {
                self.model.part::<()>(USERS.0, Err(USERS.refused("")))?;
            }
            self.people.users.extend(users.into_iter().map(|user| (user.id, user)));
        }
        unread.iter().all(|id| self.people.users.contains_key(id)).then_some(()).ok_or_else(|| USERS.refused(""))
    }

    fn add_person(&mut self, member: &Member, is_learner: bool, is_teacher: bool) {
        let (People { users, learners, teachers }, source) = (&mut self.people, self.service.source);
        let (user, source_id) = (&users[&member.id], member.source_id());
        if is_teacher && teachers.insert(user.id) {
            self.model.teachers.push(Teacher {
                source_id: source_id.clone(),
                name: user.name(),
                email: user.email.clone(),
            });
        }
        if !is_learner || !learners.insert(user.id) {
            return;
        }
        let field = source.settings.id_field.as_deref().unwrap_or_default();
        let id = match field {
            "idnumber" => user.idnumber.as_deref(),
            "username" => user.username.as_deref(),
            _ => Some(&*source_id),
        };
        let Some(id) = id.map(str::trim).filter(|id| !id.is_empty()).map(|id| source.key(id)) else {
            return self.model.warn(Phrase::new("sync-no-id").with("id", source_id).with("field", field));
        };
        let change = RecipientChange {
            name: text::field(Some(&user.name())),
            email: text::field(user.email.as_deref()),
            phone: text::field(user.phone2.as_deref()),
            locale: text::locale(user.lang.as_deref()),
            time_zone: text::zone(user.timezone.as_deref()),
            ..RecipientChange::default()
        };
        self.model.people.items.push(Person::new(source_id, &id, Role::Learner, &change));
    }
}
