//! OneRoster 1.1 and 1.2. A ZIP and the REST API give the same records, from which the model is built here.

pub mod archive;
pub mod rest;

use std::collections::{HashMap, HashSet};

use domain::Phrase;
use domain::text::full_name;
use domain::wire::connector::ConnectorSettings;
use domain::wire::recipient::RecipientChange;
use jiff::civil::Date;

use crate::model::{Group, Link, Listed, Model, Person, Role, SourceId, Teacher};
use crate::{Request, Result, text};

const MOST_RECORDS: usize = 3_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Table {
    Users,
    Roles,
    Classes,
    Enrolments,
}

impl Table {
    /// In the order in which they must be read.
    const ALL: [Self; 4] = [Self::Users, Self::Roles, Self::Classes, Self::Enrolments];

    fn name(self) -> &'static str {
        ["users", "roles", "classes", "enrollments"][self as usize]
    }

    /// A record that lacks one of these cannot be used, unless it is being deleted.
    fn required(self) -> &'static [&'static str] {
        match self {
            Self::Users | Self::Classes => &["sourcedId"],
            Self::Roles => &["userSourcedId", "role"],
            Self::Enrolments => &["classSourcedId", "userSourcedId", "role"],
        }
    }
}

/// Gives a field by its name in the CSV files. A list is separated by commas. `None` if the record has no such field.
type Record<'a> = &'a dyn Fn(&str) -> Option<&'a str>;

#[derive(Clone, Copy, Default)]
struct Roles {
    learner: bool,
    guardian: bool,
    teacher: bool,
    /// Any role at all has been given, even one that has ended.
    are_known: bool,
}

impl Roles {
    fn add(&mut self, role: &str) {
        self.are_known |= is_known_role(role);
        match &*role.to_ascii_lowercase() {
            "student" => self.learner = true,
            "guardian" | "parent" | "relative" => self.guardian = true,
            "teacher" | "aide" => self.teacher = true,
            _ => {}
        }
    }
}

/// Somebody whose role is misspelt must not be taken for somebody who has left. Empty is a role that has ended.
fn is_known_role(role: &str) -> bool {
    let (role, known) =
        (role.to_ascii_lowercase(), "student guardian parent relative teacher aide proctor counselor principal");
    role.is_empty()
        || role.starts_with("ext:")
        || role.ends_with("administrator")
        || known.split(' ').any(|own| own == role)
}

struct User {
    person: Person,
    /// The field that gives the recipient's id is empty.
    lacks_id: bool,
    roles: Roles,
    /// `None` if the source has no such field.
    agents: Option<Vec<SourceId>>,
}

pub struct Roster {
    settings: ConnectorSettings,
    today: Date,
    ids: HashSet<SourceId>,
    users: Vec<User>,
    /// The place of each user in `users`.
    places: HashMap<SourceId, usize>,
    deleted: HashSet<SourceId>,
    classes: HashMap<SourceId, Group>,
    /// The tables that were given whole.
    whole: Vec<Table>,
    records: usize,
    model: Model,
}

impl Roster {
    pub fn new(settings: &ConnectorSettings, request: &Request) -> Self {
        let (ids, users, places, deleted, classes, whole, records, model) = Default::default();
        let today = request.zone.to_datetime(request.now.timestamp()).date();
        Self { settings: settings.clone(), today, ids, users, places, deleted, classes, whole, records, model }
    }

    fn id(&mut self, text: &str) -> SourceId {
        self.ids.get(text).cloned().unwrap_or_else(|| {
            let id = SourceId::from(text);
            self.ids.insert(id.clone());
            id
        })
    }

    fn id_list(&mut self, list: &str) -> Vec<SourceId> {
        list.split(',').map(str::trim).filter(|id| !id.is_empty()).map(|id| self.id(id)).collect()
    }

    /// `number` says where the record is, for an error.
    fn add(&mut self, table: Table, number: u64, record: Record<'_>) -> Result<()> {
        self.records += 1;
        if self.records > MOST_RECORDS {
            return Err(Phrase::new("sync-too-many-records").count("max", MOST_RECORDS).into());
        }
        let text = |name: &str| record(name).unwrap_or_default();
        let is_deleted = ["tobedeleted", "inactive"].iter().any(|status| text("status").eq_ignore_ascii_case(status));
        let fault = |field: &str| {
            Phrase::new("sync-bad-record").with("table", table.name()).with("row", number).with("field", field)
        };
        let needed = table.required().iter().filter(|field| !is_deleted || **field != "role");
        let date = |name: &'static str| match text(name) {
            "" => Ok(None),
            given => given.get(..10).and_then(|day| day.parse::<Date>().ok()).map(Some).ok_or(name),
        };
        let lacking = needed.copied().find(|field| text(field).is_empty());
        // The last day is not included.
        let is_current = lacking.map_or_else(
            || Ok(date("beginDate")? <= Some(self.today) && date("endDate")?.is_none_or(|end| self.today < end)),
            Err,
        );
        let is_active = match is_current {
            Ok(is_current) => is_current && !is_deleted,
            Err(field) => {
                // It may be somebody's only record, so nothing can be said to be missing.
                self.model.errors.extend((self.model.errors.len() < 20).then(|| fault(field)));
                return Ok(());
            }
        };
        if !is_known_role(text("role")) {
            self.model.warn(
                Phrase::new("sync-unknown-role").with("table", table.name()).with("role", text::name(text("role"))),
            );
        }
        match table {
            Table::Users => self.add_user(record, is_active && !text("enabledUser").eq_ignore_ascii_case("false")),
            Table::Roles => self.add_role(record, is_active),
            Table::Classes => self.add_class(record, is_active),
            Table::Enrolments => self.add_enrolment(record, is_active),
        }
        Ok(())
    }

    fn add_user(&mut self, record: Record<'_>, is_active: bool) {
        let text = |name: &str| record(name).unwrap_or_default();
        let source_id = self.id(text("sourcedId"));
        if !is_active {
            self.deleted.insert(source_id.clone());
            return self.model.people.removed.push(source_id);
        } else if self.places.contains_key(&source_id) {
            return self.model.warn(Phrase::new("sync-id-twice").with("id", source_id));
        }
        let id = text(self.settings.id_field.as_deref().unwrap_or("sourcedId"));
        let name = record("givenName").map(|given| text::name(&full_name(given, text("familyName"))));
        let phone = record("sms").filter(|number| !number.is_empty()).or(record("phone")).or(record("sms"));
        let change = RecipientChange {
            name: text::field(name.as_deref()),
            email: text::field(record("email")),
            phone: text::field(phone),
            ..RecipientChange::default()
        };
        let mut roles = Roles::default();
        record("role").into_iter().filter(|role| !role.is_empty()).for_each(|role| roles.add(role));
        let schools = self.schools(record("orgSourcedIds").or(record("primaryOrgSourcedId")).unwrap_or_default());
        let agents = record("agentSourcedIds").or(record("agents")).map(|list| self.id_list(list));
        self.places.insert(source_id.clone(), self.users.len());
        let key = text::key(&self.settings, if id.is_empty() { &source_id } else { id });
        let mut person = Person::new(source_id, &key, Role::Unknown, &change);
        person.schools = schools;
        self.users.push(User { person, lacks_id: id.is_empty(), roles, agents });
    }

    /// Schools matter only if they are mapped to organisations.
    fn schools(&mut self, list: &str) -> Vec<SourceId> {
        self.id_list(if self.settings.organisations.is_empty() { "" } else { list })
    }

    fn add_role(&mut self, record: Record<'_>, is_active: bool) {
        let schools = self.schools(record("orgSourcedId").unwrap_or_default());
        let id = record("userSourcedId").unwrap_or_default();
        let Some(&place) = self.places.get(id) else {
            // They may have other roles, of which a delta says nothing.
            if !self.whole.contains(&Table::Users) && !self.deleted.contains(id) {
                self.model.warn(Phrase::new("sync-role-alone").with("id", text::name(id)));
            }
            return;
        };
        let user = &mut self.users[place];
        user.roles.add(record("role").filter(|_| is_active).unwrap_or_default());
        user.person.schools.extend(schools.into_iter().filter(|_| is_active));
    }

    fn class(&mut self, id: &str) -> &mut Group {
        let (id, settings) = (self.id(id), &self.settings);
        self.classes.entry(id).or_insert_with_key(|id| {
            let key = text::key(settings, &format!("oneroster-class-{id}"));
            Group { key, name: None, school: None, members: Listed::default(), teachers: Listed::default() }
        })
    }

    fn add_class(&mut self, record: Record<'_>, is_active: bool) {
        let (id, school) = (
            record("sourcedId").unwrap_or_default(),
            self.schools(record("schoolSourcedId").unwrap_or_default()).pop(),
        );
        let class = self.class(id);
        if is_active {
            (class.name, class.school) =
                (Some(text::name(record("title").filter(|title| !title.is_empty()).unwrap_or(id))), school);
        } else {
            let key = SourceId::from(&*class.key);
            self.model.groups.removed.push(key);
        }
    }

    fn add_enrolment(&mut self, record: Record<'_>, is_active: bool) {
        let (user, role) = (self.id(record("userSourcedId").unwrap_or_default()), record("role").unwrap_or_default());
        let mut roles = Roles::default();
        roles.add(role);
        if let Some(own) =
            self.places.get(&user).map(|place| &mut self.users[*place].roles).filter(|own| !own.are_known && is_active)
        {
            (own.learner, own.teacher) = (own.learner || roles.learner, own.teacher || roles.teacher);
        }
        let class = self.class(record("classSourcedId").unwrap_or_default());
        for (list, is_meant) in [(&mut class.members, roles.learner), (&mut class.teachers, roles.teacher)] {
            match is_active {
                true if is_meant => list.items.push(user.clone()),
                false if is_meant || role.is_empty() => list.removed.push(user.clone()),
                _ => {}
            }
        }
    }

    fn finish(mut self) -> Model {
        self.add_links();
        (self.ids, self.places) = Default::default();
        let Self { settings, users, classes, whole, mut model, .. } = self;
        let is_whole = |table| whole.contains(&table);
        (model.people.is_whole, model.groups.is_whole) = (is_whole(Table::Users), is_whole(Table::Classes));
        let person = |User { mut person, lacks_id, roles, .. }| {
            if roles.teacher {
                let RecipientChange { name, email, .. } = person.change();
                let (name, email) = (name.given().cloned().unwrap_or_default(), email.given().cloned());
                model.teachers.push(Teacher { source_id: person.source_id.clone(), name, email });
            }
            person.role = match roles {
                Roles { learner: true, .. } => Role::Learner,
                Roles { guardian: true, .. } => Role::Guardian,
                Roles { are_known: false, .. } => Role::Unknown,
                _ => {
                    model.people.removed.push(person.source_id);
                    return None;
                }
            };
            // A guardian is in no learning platform, so their `sourcedId` does as well.
            if lacks_id && person.role == Role::Learner {
                let field = settings.id_field.as_deref().unwrap_or_default();
                model.warn(Phrase::new("sync-no-id").with("id", &person.source_id).with("field", field));
                return None;
            }
            Some(person)
        };
        // This reuses the memory of `users`.
        model.people.items = users.into_iter().filter_map(person).collect();
        model.people.items.shrink_to_fit();
        // An enrolment in a class that a whole list lacks does not keep that class.
        for mut class in classes.into_values().filter(|class| class.name.is_some() || !is_whole(Table::Classes)) {
            (class.members.is_whole, class.teachers.is_whole) =
                (is_whole(Table::Enrolments), is_whole(Table::Enrolments));
            class.members.items.shrink_to_fit();
            model.groups.items.push(class);
        }
        model.groups.items.sort_by(|one, other| one.key.cmp(&other.key));
        model
    }

    fn add_links(&mut self) {
        let mut links = Vec::new();
        for User { person: Person { source_id: own, .. }, roles, agents, .. } in &self.users {
            let is_learner = |id: &SourceId| self.places.get(id).is_some_and(|place| self.users[*place].roles.learner);
            let may_be_linked = roles.learner || roles.guardian || !roles.are_known;
            for other in agents.iter().flatten().filter(|other| may_be_linked && !(roles.learner && is_learner(other)))
            {
                let (learner, guardian) = if roles.learner { (own, other) } else { (other, own) };
                let is_unordered = !roles.learner && !is_learner(other);
                links.push(Link {
                    learner: learner.clone(),
                    guardian: guardian.clone(),
                    listed_by: own.clone(),
                    is_unordered,
                });
            }
            self.model.links.removed.extend(agents.as_ref().filter(|_| may_be_linked).map(|_| own.clone()));
        }
        for place in links.iter().filter(|link| !link.is_unordered).filter_map(|link| self.places.get(&link.guardian)) {
            let roles = &mut self.users[*place].roles;
            roles.guardian |= !roles.are_known;
        }
        self.model.links.items = links;
    }
}
