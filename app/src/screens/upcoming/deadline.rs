//! One deadline, with its learners by name.

use domain::view::upcoming::{DeadlinePage, Standing};
use domain::wire::Page;
use domain::wire::recipient::Person;
use domain::{Permission, PlatformId, Time};
use serde_json::{Value, json};

use crate::prelude::*;
use crate::shared::descriptions::{audience_in_words, scenario_name};

type Key = (PlatformId, PlatformId);

staff_fn! {
    #[at = "deadline"]
    async fn find_deadline(engine, caller, key: Key, query: Query) -> (DeadlinePage, Total) {
        let fetch = |query: Query| engine.deadline_page(caller, (&key.0, &key.1), query.get("cursor").parse().unwrap_or(0));
        let page = fetch(query.clone()).await?;
        let total = counted(Query::default(), |query| async { Ok(fetch(query).await?.learners) }).await?.total;
        Ok((page, total))
    }

    #[at = "move-deadline"]
    async fn move_deadline(engine, caller, key: Key, at: Time, notify: bool) -> () {
        engine.move_deadline(caller, (&key.0, &key.1), at, notify).await
    }

    #[at = "cancel-deadline"]
    async fn cancel_deadline(engine, caller, key: Key) -> () {
        engine.cancel_deadline(caller, (&key.0, &key.1), Default::default()).await
    }

    #[at = "give-extension"]
    async fn give_extension(engine, caller, key: Key, learner: PlatformId, at: Time, notify: bool) -> () {
        caller.require(Permission::EditDeadlines)?;
        // An earlier one would be stored, and have no effect.
        let (object, own) = ((&key.0, &key.1), engine.exception(caller, (&key.0, &key.1), &learner).await?.own_at);
        if at <= own.unwrap_or(engine.deadline(caller, object).await?.at) {
            return Err(domain::Problem::invalid_at("/at", domain::Phrase::new("fault-extension-not-later")));
        }
        engine.save_exception(caller, object, &learner, domain::Loose::parse(json!({"at": at, "notify": notify}))).await.map(drop)
    }

    #[at = "save-exception"]
    async fn save_exception(engine, caller, key: Key, learner: PlatformId, change: Value) -> () {
        engine.save_exception(caller, (&key.0, &key.1), &learner, domain::Loose::parse(change)).await.map(drop)
    }
}

/// The dialog is outside the loaded content, so that the focus can return to its button.
#[derive(Clone, Copy)]
struct Actions {
    key: StoredValue<Key>,
    loads: Loads,
    marking: Submission,
    open: RwSignal<bool>,
    /// The time that is changed, and the learner if it is one's own.
    changed: StoredValue<(Time, Option<Person>)>,
}

pub fn deadline() -> AnyView {
    let query = Query::here();
    let key = query.with_untracked(|query| {
        (query.get("biz_type").parse().unwrap_or_default(), query.get("biz_id").parse().unwrap_or_default())
    });
    let actions = Actions {
        key: StoredValue::new(key),
        loads: Loads::here(),
        marking: Submission::default(),
        open: RwSignal::new(false),
        changed: StoredValue::default(),
    };
    view! {
        {load(move || find_deadline(actions.key.get_value(), query.get()), move |page| actions.page(page))}
        <Dialog open=actions.open title=t!("deadline-new-time")>{actions.form()}</Dialog>
    }
    .into_any()
}

impl Actions {
    fn page(
        self,
        (DeadlinePage { deadline, audience, is_synced, learners: Page { items, next } }, total): (DeadlinePage, Total),
    ) -> AnyView {
        let (at, navigate, may_edit) = (deadline.at, use_navigate(), may(Permission::EditDeadlines) && !is_synced);
        let buttons = may_edit.then(|| {
            let cancel = Confirm {
                button: t!("deadline-cancel"),
                question: t!("deadline-cancel-question"),
                consequence: t!("deadline-cancel-consequence"),
            };
            let cancel = cancel
                .then(move || cancel_deadline(self.key.get_value()), move || navigate(UPCOMING, Default::default()));
            view! { <Button text=t!("deadline-move") on_click=move || self.ask(at, None) /> {cancel} }
        });
        let mut columns = labels!["console-recipient", "upcoming-at", "upcoming-reminders"];
        columns.extend(may_edit.then(|| t!("keys-actions")));

        let rows = items.into_iter().map(|one| self.row(one, at, may_edit)).collect_view();
        let history = object_path((&deadline.biz_type, &deadline.biz_id));
        view! {
            <PageHeader title=deadline.name back=(UPCOMING, t!("upcoming"))><LinkButton text=t!("announcement-who-got-it") href=history />{buttons}</PageHeader>
            {is_synced.then(|| view! { <Note tone=Tone::Info><p>{t!("deadline-is-synced")}</p></Note> })}
            {self.marking.note()}
            <Facts>
                <Fact label=t!("upcoming-at")>{planned_time(at)}</Fact>
                <Fact label=t!("announcement-kind")>{scenario_name(&deadline.scenario)}</Fact>
                <Fact label=t!("announcement-audience")>{audience_in_words(&audience)}</Fact>
                {deadline.deliver_to.map(|readers| view! { <Fact label=t!("deliver-to")>{word(readers)}</Fact> })}
            </Facts>
            <div class="stacked"><Table label=t!("support-learners") columns>{rows}</Table></div>
            <Pager next total in_order=true />
        }
        .into_any()
    }

    fn row(
        self,
        Standing { person, at, has_extension, done, reminders }: Standing,
        common: Time,
        may_edit: bool,
    ) -> AnyView {
        let remark = match at {
            None => Some((Tone::Neutral, t!("deadline-not-theirs"))),
            _ if done => Some((Tone::Good, t!("deadline-done"))),
            _ if has_extension => Some((Tone::Info, t!("deadline-extension"))),
            _ => (at != Some(common)).then(|| (Tone::Info, t!("deadline-own-date"))),
        };
        let (name, href, id) = (person.label(), recipient_path(&person.id), StoredValue::new(person.id.clone()));
        let change = move |change: Value| {
            self.marking
                .run(save_exception(self.key.get_value(), id.get_value(), change), move |()| self.loads.refresh());
        };
        let buttons = at.filter(|_| may_edit).map(|at| {
            view! {
                <Button text=t!("deadline-extend") look=Look::Quiet on_click=move || self.ask(at, Some(person.clone())) />
                {has_extension.then(|| view! { <Button text=t!("deadline-end-extension") look=Look::Quiet on_click=move || change(json!({"at": null})) /> })}
                <Button text=if done { t!("deadline-mark-not-done") } else { t!("deadline-mark-done") } look=Look::Quiet on_click=move || change(json!({"done": !done})) />
            }
        });
        let none_left = reminders.is_empty().then(|| t!("upcoming-no-reminder-left"));
        view! {
            <tr>
                <td><a href=href>{name}</a></td>
                <td data-label=t!("upcoming-at")><div class="row">{at.map(planned_time)}{remark.map(|(tone, text)| view! { <Badge tone text /> })}</div></td>
                <td class="muted" data-label=t!("upcoming-reminders")>{none_left}{reminders.into_iter().map(|at| view! { <p>{planned_time(at)}</p> }).collect_view()}</td>
                {may_edit.then(|| view! { <td class="action"><div class="row">{buttons}</div></td> })}
            </tr>
        }
        .into_any()
    }

    fn ask(self, at: Time, learner: Option<Person>) {
        self.changed.set_value((at, learner));
        self.open.set(true);
    }

    fn form(self) -> AnyView {
        let (submission, (at, learner)) = (Submission::default(), self.changed.get_value());
        let label = learner
            .as_ref()
            .map_or_else(|| t!("upcoming-at"), |learner| t!("deadline-until-for", name = learner.label()));
        let submit = move |fields: Fields| {
            let (key, at, notify) = (
                self.key.get_value(),
                from_input(&fields.text("at")).parse().unwrap_or_default(),
                fields.checked("notify"),
            );
            let learner = learner.clone();
            let call = async move {
                match learner {
                    Some(learner) => give_extension(key, learner.id, at, notify).await,
                    None => move_deadline(key, at, notify).await,
                }
            };
            submission.run(call, move |()| {
                self.open.try_set(false);
                self.loads.refresh();
            });
        };
        view! {
            <Form submission on_submit=submit>
                <TextField name="at" kind="datetime-local" label hint=t!("write-own-zone") value=to_input(&at.to_string()) required=true />
                <Checkbox name="notify" label=t!("deadline-notify") checked=true />
                <SubmitButton text=t!("deadline-save-time") />
            </Form>
        }
        .into_any()
    }
}
