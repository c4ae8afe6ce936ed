use domain::view::family::Emergency;
use domain::{EventId, Permission};

use super::{badge, find_emergencies};
use crate::prelude::*;
use crate::shared::answers::answer_board;

staff_action! {
    #[at = "send-all-clear"]
    async fn send_all_clear(engine, caller, id: EventId, details: String) -> () {
        engine.send_all_clear(caller, id, details).await
    }
}

pub fn board(id: EventId) -> AnyView {
    let open = RwSignal::new(false);
    // A colleague may send the all-clear.
    Loads::here().refresh_every(std::time::Duration::from_secs(10));
    let show =
        move |all: Vec<Emergency>| all.into_iter().find(|one| one.id == id).map(|one| header(one, open)).into_any();
    view! {
        {load(find_emergencies, show)}
        <Dialog open title=t!("emergency-all-clear")>{all_clear_form(id, open)}</Dialog>
        {answer_board(id, true)}
    }
    .into_any()
}

fn header(emergency: Emergency, open: RwSignal<bool>) -> AnyView {
    let (badge, Emergency { id, kind, details, author, sent_at, cleared_at }) = (badge(&emergency), emergency);
    let tasks = may(Permission::ReadHistory)
        .then(|| view! { <LinkButton text=t!("announcement-see-tasks") href=format!("{TASKS}?event={id}") /> });
    let all_clear = cleared_at.is_none().then(
        || view! { <Button text=t!("emergency-all-clear") look=Look::Primary on_click=move || open.set(true) /> },
    );
    view! {
        <PageHeader title=word(kind) about=details badge back=(EMERGENCY, t!("emergency"))>{tasks} {all_clear}</PageHeader>
        <Facts>
            <Fact label=t!("announcement-when")>{local_time(sent_at)}</Fact>
            <Fact label=t!("announcement-author")>{author}</Fact>
            {cleared_at.map(|at| view! { <Fact label=t!("emergency-over")>{local_time(at)}</Fact> })}
        </Facts>
    }
    .into_any()
}

fn all_clear_form(id: EventId, open: RwSignal<bool>) -> AnyView {
    let (submission, loads) = (Submission::default(), Loads::here());
    let submit = move |fields: Fields| {
        submission.run(send_all_clear(id, fields.text("details")), move |()| {
            open.try_set(false);
            loads.refresh();
        });
    };
    view! {
        <Form submission on_submit=submit>
            <p>{t!("emergency-all-clear-about")}</p>
            <TextArea name="details" label=t!("emergency-details") rows=2 />
            <SubmitButton text=t!("emergency-send") />
        </Form>
    }
    .into_any()
}
