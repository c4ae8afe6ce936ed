//! An iCalendar feed. Each event, and each occurrence of a recurring one, is a deadline for the chosen groups.

mod series;
mod times;

use std::collections::{BTreeMap, HashMap, HashSet};

use calcard::icalendar::{ICalendar, ICalendarComponent, ICalendarComponentType, ICalendarProperty as Property};
use calcard::{Entry, Parser};
use domain::wire::connector::ConnectorSettings;
use domain::{Period, Phrase, Time};

use self::series::{Occurrence, occurrences};
use self::times::{Clock, HORIZON, Written};
use crate::model::{BusinessKey, Deadline, Due, Memo, Model, State, variables};
use crate::{Request, Result, Source, off_thread, text};

const MOST_DEADLINES: usize = 10_000;
const NEAR: Period = Period::days(4);
const MOST_REDIRECTS: usize = 3;
const FEED_MEGABYTES: usize = 10;

pub async fn read(source: &Source, request: &Request) -> Result<Model> {
    let mut url = source.url()?;
    for _ in 0..=MOST_REDIRECTS {
        // Only the address is secret, and the next host is not told it.
        let answer = source.web(&url)?.send(|client| client.get(url.clone())).await?;
        match answer.redirect().and_then(|next| url.join(next).ok()) {
            Some(next) => url = next,
            None => {
                let (feed, settings, request) = (answer.success()?.body, source.settings.clone(), request.clone());
                return off_thread(move || to_model(&parse(&feed)?, &settings, &request)).await;
            }
        }
    }
    Err(Phrase::new("sync-redirected").into())
}

fn parse(feed: &[u8]) -> Result<ICalendar> {
    if feed.len() > FEED_MEGABYTES << 20 {
        return Err(Phrase::new("sync-answer-too-large").count("megabytes", FEED_MEGABYTES).into());
    }
    // A line may be folded inside a character, so lines are joined before they are decoded.
    let mut joined = Vec::with_capacity(feed.len());
    for line in feed.split(|byte| *byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)) {
        match line {
            [b' ' | b'\t', rest @ ..] => joined.extend(rest),
            _ => joined.extend(b"\r\n".iter().chain(line)),
        }
    }
    let text = String::from_utf8(joined).map_err(|_| Phrase::new("sync-calendar-not-utf8"))?;
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').trim_end();
    // The parser would accept a feed that was cut off.
    let is_whole = text.rsplit('\n').next().is_some_and(|last| last.eq_ignore_ascii_case("END:VCALENDAR"));
    let mut parser = Parser::new(text);
    let (Entry::ICalendar(mut calendar), true) = (parser.entry(), is_whole) else {
        return Err(Phrase::new("sync-not-a-calendar").into());
    };
    while let Entry::ICalendar(more) = parser.entry() {
        let offset = calendar.components.len() as u32;
        for mut component in more.components {
            component.component_ids.iter_mut().for_each(|id| *id += offset);
            calendar.components.push(component);
        }
    }
    Ok(calendar)
}

fn text_of<'a>(component: &'a ICalendarComponent, property: &Property) -> Option<&'a str> {
    component.property(property)?.values.first()?.as_text()
}

/// Canvas changes an assignment's `UID` when it gets an override, but its `URL` still ends in the assignment's id.
fn uid_of(event: &ICalendarComponent) -> Option<String> {
    let uid = event.uid()?.trim();
    let assignment = text_of(event, &Property::Url).and_then(|url| url.rsplit_once("#assignment_"));
    Some(match assignment.filter(|_| uid.starts_with("event-assignment-override-")) {
        Some((_, id)) => format!("event-assignment-{id}"),
        None => uid.to_owned(),
    })
}

fn to_model(calendar: &ICalendar, settings: &ConnectorSettings, request: &Request) -> Result<Model> {
    let (mut model, mut series) = (Model::default(), BTreeMap::<String, Vec<&ICalendarComponent>>::new());
    for event in calendar.components.iter().filter(|one| one.component_type == ICalendarComponentType::VEvent) {
        // Without a `UID`, only its name and its time tell an event from the others.
        let name = || {
            let start = Written::of(event, &Property::Dtstart).map(|start| start.local).unwrap_or_default();
            format!("{} {start}", text_of(event, &Property::Summary).unwrap_or_default())
        };
        series.entry(uid_of(event).unwrap_or_else(name)).or_default().push(event);
    }
    if series.is_empty() {
        model.warn(Phrase::new("sync-calendar-empty"));
        return Ok(model);
    }
    let is_moodles = text_of(&calendar.components[0], &Property::Prodid).is_some_and(|maker| maker.contains("Moodle"));
    let (mut clock, mut last) = (Clock::new(calendar, request), Time::default());
    for (uid, events) in series {
        let name_of = |event| {
            let name = text_of(event, &Property::Summary).filter(|name| !name.trim().is_empty()).unwrap_or(&uid);
            if is_moodles { text::html_name(name) } else { text::name(name) }
        };
        let found = occurrences(&events, &mut clock, request.now);
        for Occurrence { suffix, at, event, is_cancelled } in
            model.part(&name_of(events[0]), found)?.into_iter().flatten()
        {
            let (key, name) =
                ((text::kind("icalendar"), text::key(settings, &format!("{uid}{suffix}"))), name_of(event));
            let url =
                text_of(event, &Property::Url).filter(|url| url.starts_with("https://") || url.starts_with("http://"));
            let place = text_of(event, &Property::Location).map(text::name);
            let is_a_day = Written::of(event, &Property::Dtstart).is_some_and(|start| start.is_date);
            let day = is_a_day.then(|| request.zone.to_datetime(at.timestamp()).date().to_string());
            let state = match request.known.get(&key).and_then(|memo| memo.times) {
                None if is_cancelled || at <= request.now => continue,
                _ if is_cancelled => State::Cancelled,
                Some((known, _)) if at.max(known) <= request.now => State::Passed,
                _ => State::Due(Due {
                    at,
                    scenario: "calendar.event",
                    variables: variables([
                        ("event_name", Some(&name)),
                        ("day", day.as_deref()),
                        ("place", place.as_deref()),
                        ("url", url),
                    ]),
                    groups: settings.groups.clone(),
                    can_hand_in: false,
                    only_some: false,
                    learners: None,
                }),
            };
            last = last.max(at);
            model.deadlines.push(Deadline {
                key,
                memo: Memo { name, times: Some((at, at)), ..Memo::default() },
                state,
            });
            if model.deadlines.len() > MOST_DEADLINES {
                return Err(Phrase::new("sync-too-many-events").count("max", MOST_DEADLINES).into());
            }
        }
    }
    end_missing(&mut model, request, last);
    Ok(model)
}

fn end_missing(model: &mut Model, request: &Request, last: Time) {
    let listed = HashSet::<BusinessKey>::from_iter(model.deadlines.iter().map(|one| one.key.clone()));
    let mut missing = Vec::from_iter(request.known.iter().filter(|(key, _)| !listed.contains(*key)));
    missing.sort_by_key(|(key, memo)| (memo.times, *key));
    keep_keys(&mut model.deadlines, &mut missing, request);
    for (key, memo) in missing {
        let state = match memo.times {
            Some((at, _)) if at <= request.now => State::Passed,
            Some((at, _)) if at <= last => State::Deleted,
            _ => State::Hidden,
        };
        model.deadlines.push(Deadline::ended(key, memo, state));
    }
}

/// An event's key changes when it begins to repeat, when its series moves to another day, and in Moodle with each
/// override. So a missing event gives its key to a new one of the same name, if that is near it or is the only one.
fn keep_keys(deadlines: &mut [Deadline], missing: &mut Vec<(&BusinessKey, &Memo)>, request: &Request) {
    let (mut new, mut namesakes) = (BTreeMap::new(), HashMap::<String, u32>::new());
    for (place, Deadline { key, memo, .. }) in deadlines.iter().enumerate() {
        *namesakes.entry(memo.name.clone()).or_default() += 1;
        new.extend(
            memo.times
                .filter(|_| !request.known.contains_key(key))
                .map(|(at, _)| ((memo.name.clone(), at, place), place)),
        );
    }
    for within in [Period::ZERO, NEAR, HORIZON] {
        missing.retain(|(key, Memo { name, times, .. })| {
            let Some((at, _)) = times.filter(|(at, _)| *at > request.now) else { return true };
            let near = new.range((name.clone(), at - within, 0)..=(name.clone(), at + within, usize::MAX));
            let nearest =
                near.min_by_key(|((_, own, _), _)| own.millis().abs_diff(at.millis())).map(|(found, _)| found.clone());
            let place = nearest.filter(|_| within <= NEAR || namesakes[name] == 1).and_then(|found| new.remove(&found));
            place.map(|place| deadlines[place].key = (*key).clone()).is_none()
        });
    }
}
