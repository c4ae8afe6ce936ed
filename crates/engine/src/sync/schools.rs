//! Divides a OneRoster model among the organisations to which its schools are mapped.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use connectors::{Listed, Model, Role, SourceId};
use domain::OrganisationId;
use domain::wire::connector::ConnectorSettings;

use crate::Result;
use crate::catalogue::Catalogue;

/// A learner goes to their schools and to those of their classes, and a guardian to their learners'.
pub(super) fn split(
    model: Model,
    settings: &ConnectorSettings,
    catalogue: &Catalogue,
) -> Result<BTreeMap<OrganisationId, Model>> {
    let (own, mut mapped) = (catalogue.id(), HashMap::new());
    for (school, key) in &settings.organisations {
        mapped.insert(&**school, catalogue.named(key)?.id());
    }
    if mapped.is_empty() {
        return Ok([(own, model)].into());
    }
    let home = |school: &SourceId| mapped.get(&**school).copied();
    let mut places = HashMap::<&SourceId, BTreeSet<OrganisationId>>::new();
    for group in &model.groups.items {
        let Some(organisation) = group.name.as_ref().map(|_| group.school.as_ref().and_then(home).unwrap_or(own))
        else {
            continue;
        };
        group.members.items.iter().for_each(|member| _ = places.entry(member).or_default().insert(organisation));
    }
    for person in model.people.items.iter().filter(|person| person.role == Role::Learner) {
        let theirs = places.entry(&person.source_id).or_default();
        theirs.extend(person.schools.iter().filter_map(home));
        theirs.extend(theirs.is_empty().then_some(own));
    }
    let mut of_guardians = HashMap::<&SourceId, BTreeSet<OrganisationId>>::new();
    for link in &model.links.items {
        of_guardians.entry(&link.guardian).or_default().extend(places.get(&link.learner).into_iter().flatten());
    }
    let part = |organisation: OrganisationId| {
        let (mut people, mut groups) = (without_items(&model.people), without_items(&model.groups));
        for person in &model.people.items {
            let [as_learner, as_guardian] =
                [&places, &of_guardians].map(|all| all.get(&person.source_id).filter(|own| !own.is_empty()));
            let by_school = || {
                person
                    .schools
                    .iter()
                    .filter_map(home)
                    .chain(person.schools.iter().all(|one| home(one).is_none()).then_some(own))
            };
            match (as_learner, as_guardian) {
                _ if person.role == Role::Unknown => people.items.push(person.clone()),
                (Some(theirs), _) if theirs.contains(&organisation) => people.items.push(person.clone()),
                (_, Some(theirs)) if theirs.contains(&organisation) => {
                    people.items.push(person.with_role(Role::Guardian))
                }
                (None, None) if by_school().any(|one| one == organisation) => people.items.push(person.clone()),
                // A guardian may have another child there, of whom a delta says nothing.
                (None, _) if !people.is_whole => people.items.push(person.with_role(Role::Unknown)),
                _ => people.removed.push(person.source_id.clone()),
            }
        }
        for group in &model.groups.items {
            match group.name.is_none() || group.school.as_ref().and_then(home).unwrap_or(own) == organisation {
                true => groups.items.push(group.clone()),
                false => groups.removed.push(SourceId::from(&*group.key)),
            }
        }
        (
            organisation,
            Model { people, groups, teachers: model.teachers.clone(), links: model.links.clone(), ..Model::default() },
        )
    };
    Ok(BTreeSet::from_iter(mapped.values().copied().chain([own])).into_iter().map(part).collect())
}

fn without_items<T>(all: &Listed<T>) -> Listed<T> {
    Listed { items: Vec::new(), removed: all.removed.clone(), is_whole: all.is_whole }
}
