//! Write: a letter with no template or scenario to choose, beside its preview and its forecast.

mod preview;
mod saver;
mod words;

use domain::scenario::DeliverTo;
use domain::time::Day;
use domain::view::announcement::{AnnouncementRequest, Forecast};
use domain::view::letter::{Letter, Opening, Sheet};
use domain::wire::file::File;
use domain::{AnnouncementId, Channel, Code};
use leptos_router::NavigateOptions;
use saver::{Draft, Saver};

use super::audience::Audience;
use super::compose::{after_sending, announce, approval_note, preview_announcement, send_text};
use super::{question, repeats};
use crate::prelude::*;
use crate::shared::sheets::{numbered, sheet_picker};

staff_fn! {
    #[at = "open-letter"]
    async fn open_letter(engine, caller, draft: Option<Code>, copy: Option<AnnouncementId>, day: Option<Day>, unsaved: Option<AnnouncementRequest>) -> Opening {
        engine.open_letter(caller, draft.as_ref(), copy, day, unsaved).await
    }
}

/// The request as it stands, and the organisations if several are chosen.
type Current = RwSignal<(AnnouncementRequest, Option<Vec<Code>>)>;

/// `?group=` and `?person=` choose the audience, and `?draft=KEY` opens a draft.
/// `?copy=ID` copies an announcement: `&day=` one of its days, and `&again=true` its question.
pub fn write() -> AnyView {
    let (query, wanted, navigate) = (Query::here(), RwSignal::new(None), use_navigate());
    let saved_as = StoredValue::new(None);
    let on_stored = Callback::new(move |address: String| {
        saved_as.set_value(Some(address.clone()));
        navigate(&address, NavigateOptions { replace: true, scroll: false, ..Default::default() });
    });
    Effect::new(move || {
        let query = query.get();
        if saved_as.write_value().take() != Some(query.at(WRITE)) {
            wanted.set(Some((Draft::at(query.at(WRITE)), query)));
        }
    });
    rebuild_on(move || wanted.get(), move |wanted| open(wanted, on_stored))
}

/// Not a `load`, because the form has loads of its own.
fn open(wanted: Option<(Draft, Query)>, on_stored: Callback<String>) -> AnyView {
    let (opened, opening) = (RwSignal::new(None), Submission::default());
    if let Some((draft, query)) = wanted {
        let (key, copy, day) =
            (query.get("draft").parse().ok(), query.get("copy").parse().ok(), query.get("day").parse().ok());
        opening.run(open_letter(key.clone(), copy, day, draft.unsaved.get_untracked()), move |mut start| {
            if draft.unsaved.read_untracked().is_none() {
                key.into_iter().for_each(|key| draft.continue_from(key, start.revision));
                start.request.asks_again = start.request.asks_again.or(copy.filter(|_| query.get("again") == "true"));
                start.request.groups.extend(query.get("group").parse());
                start.request.recipients.extend(query.get("person").parse());
            }
            opened.try_set(Some((start, draft)));
        });
    }
    let show = move |opened: Option<(Opening, Draft)>| match opened {
        Some((start, draft)) => screen(start, draft, on_stored),
        None => view! { <PageHeader title=t!("write") /> }.into_any(),
    };
    view! { {rebuild_on(move || opened.get(), show)} {opening.note()} }.into_any()
}

fn screen(
    Opening { request: start, names, channels, time_zone, .. }: Opening,
    draft: Draft,
    on_stored: Callback<String>,
) -> AnyView {
    let (letter, audience) =
        (RwSignal::new(start.letter.clone().unwrap_or_default()), Audience::new(&start).with_names(names));
    let (current, form, typed): (Current, _, _) =
        (RwSignal::new((start.clone(), None)), NodeRef::new(), Trigger::new());
    let (saver, shown, (asks_again, instead_of)) =
        (Saver::new(draft, on_stored), RwSignal::new((0, 0)), (start.asks_again, start.instead_of));
    audience.watch(move || typed.notify());
    let read = move || {
        let (fields, mut letter) = (Fields::held_by(form)?, letter.get_untracked());
        (letter.channels, letter.from) = (fields.ticked("letter/channels"), fields.text("letter/from"));
        let (deliver_to, question) = (fields.text("deliver_to").parse().ok(), question::read(&fields));
        let mut request = AnnouncementRequest { deliver_to, question, asks_again, instead_of, ..Default::default() };
        let organisations = letter.sheet.is_none().then(|| audience.read(&mut request)).flatten();
        repeats::read(&fields, &mut request);
        Some((AnnouncementRequest { letter: Some(letter), ..request }, organisations))
    };
    Effect::new(move |before: Option<bool>| {
        typed.track();
        letter.track();
        form.track();
        let Some(now) = read() else { return false };
        if now != current.get_untracked() || before != Some(true) {
            // The first reading only fills in the form's defaults.
            if before == Some(true) {
                saver.note_change(now.0.clone());
            }
            current.set(now);
        }
        true
    });

    let (checking, checked, confirming) = (Submission::default(), StoredValue::new(None), RwSignal::new(false));
    let submit = move |_: Fields| {
        let Some((request, organisations)) = read() else { return };
        checking.run(preview_announcement(request.clone(), organisations.clone()), move |(forecast, _)| {
            checked.try_set_value(Some((request, organisations, forecast)));
            confirming.try_set(true);
        });
    };
    let (question, when) = (StoredValue::new(start.question.clone()), start.clone());
    let has_a_sheet = Memo::new(move |_| letter.read().sheet.is_some());
    let has_sms = Memo::new(move |_| {
        current.read().0.letter.as_ref().is_some_and(|letter| letter.channels.contains(&Channel::Sms))
    });
    let readers = start.deliver_to.unwrap_or_default().to_string();
    let about = instead_of
        .map(|(_, day)| t!("repeat-instead-of", day = day))
        .or(asks_again.map(|_| t!("question-again-about")));
    view! {
        <PageHeader title=t!("write")>{saver.controls()}</PageHeader>
        {about.map(|about| view! { <Note tone=Tone::Info><p>{about}</p></Note> })}
        <div class="editor write">
            <div on:input=move |_| typed.notify() on:change=move |_| typed.notify()>
                <Form submission=checking on_submit=submit form may_be_left=true>
                    <Card title=t!("write-to")>
                        <div class="stack" hidden=move || has_a_sheet.get()>{audience.fields()}</div>
                        {sheet_fields(letter)}
                        <Radios name="deliver_to" label=t!("deliver-to") choices=choices(DeliverTo::ALL) value=readers />
                    </Card>
                    <Card title=t!("announcement-message")>
                        {words::fields(letter, has_sms, shown)}
                        {attachments(letter)}
                        <TextField name="letter/from" label=t!("write-from") hint=t!("write-from-hint") autocomplete="name" value=letter.read_untracked().from.clone() />
                        {question::fields(question.get_value())}
                    </Card>
                    <Card title=t!("write-how-and-when")>
                        {channel_fields(&channels, &letter.read_untracked().channels)}
                        {repeats::fields(&when, &time_zone)}
                    </Card>
                    <SubmitButton text=t!("write-send") />
                </Form>
            </div>
            <div class="stack">{preview::cards(current, shown)}</div>
        </div>
        <Dialog open=confirming title=t!("announcement-sure")>{checked.get_value().map(|checked| confirmation(checked, saver, confirming))}</Dialog>
    }
    .into_any()
}

fn confirmation(
    (request, organisations, forecast): (AnnouncementRequest, Option<Vec<Code>>, Forecast),
    saver: Saver,
    open: RwSignal<bool>,
) -> AnyView {
    let (submission, sent, text) = (Submission::default(), after_sending(), send_text(&forecast, &request));
    let send = move |()| {
        let (request, organisations, sent) = (request.clone(), organisations.clone(), sent.clone());
        let several = organisations.as_ref().map(Vec::len);
        submission
            .run(saver.send_with(request.clone(), move |draft| announce(request, organisations, draft)), move |id| {
                sent(id, several)
            });
    };
    view! {
        <p>{t!("forecast-people", #count = forecast.people)}</p>
        {preview::warning(&forecast)}
        {approval_note(&forecast)}
        {dialog_footer(open, submission, text, Look::Primary, Callback::new(send))}
    }
    .into_any()
}

fn channel_fields(offered: &[Channel], ticked: &[Channel]) -> AnyView {
    let choices = choices(offered).into_iter().map(|choice| (choice, String::new())).collect();
    let ticked = ticked.iter().map(ToString::to_string).collect();
    view! {
        {(!offered.is_empty()).then(|| view! { <div class="weekdays"><Checkboxes name="letter/channels" label=t!("write-channels") choices ticked /></div> })}
        <p class="muted">{t!("write-always-inbox")}</p>
    }
    .into_any()
}

fn sheet_fields(letter: RwSignal<Letter>) -> AnyView {
    let outline =
        move || letter.read().sheet.as_ref().map(|sheet| (sheet.columns.clone(), sheet.rows.len(), sheet.name.clone()));
    let show = move |outline: Option<(Vec<String>, usize, String)>| {
        let Some((columns, rows, _)) = outline else { return ().into_any() };
        let value = letter.read().sheet.as_ref().map_or(0, |sheet| sheet.id_column).to_string();
        let choose = move |index: String| {
            letter.write().sheet.iter_mut().for_each(|sheet| sheet.id_column = index.parse().unwrap_or(0))
        };
        view! {
            <Select name="id_column" label=t!("sheet-id-column") hint=t!("sheet-rows", #count = rows) choices=numbered(&columns) value on_change=choose />
            <div class="row"><Button text=t!("sheet-remove") look=Look::Quiet on_click=move || letter.write().sheet = None /></div>
        }
        .into_any()
    };
    let chosen = Callback::new(move |(sheet,): (Sheet,)| letter.write().sheet = Some(sheet));
    view! {
        <FieldGroup name="sheet" label=t!("sheet") hint=t!("sheet-hint")>
            <div class="stack">{sheet_picker(t!("sheet-choose"), false, chosen)}{rebuild_on(outline, show)}</div>
        </FieldGroup>
    }
    .into_any()
}

fn attachments(letter: RwSignal<Letter>) -> AnyView {
    let submission = Submission::default();
    let on_pick = move |file: Picked| {
        let address = Query::of(&[("name", &file.name())]).at(FILES);
        let call =
            async move { upload(&address, &file, |_| (), |json| serde_json::from_slice(json.as_bytes()).ok()).await };
        submission.run(call, move |file| _ = letter.try_update(|letter| letter.attachments.push(file)));
    };
    let row = move |file: File| {
        let (size, File { id, name, .. }) = (file.size_in_words(), file);
        let remove = move || letter.write().attachments.retain(|one| one.id != id);
        view! { <li><span>{name}<span class="beside">{size}</span></span><Button text=t!("write-remove-file") look=Look::Quiet on_click=remove /></li> }
    };
    let list = move |files: Vec<File>| {
        (!files.is_empty())
            .then(|| view! { <ul class="people">{files.into_iter().map(row).collect_view()}</ul> })
            .into_any()
    };
    view! {
        <FieldGroup name="letter/attachments" label=t!("attachments")>
            {rebuild_on(move || letter.read().attachments.clone(), list)}
            <div class="row"><PickButton text=t!("write-attach") submission on_pick /></div>
            {submission.note()}
        </FieldGroup>
    }
    .into_any()
}
