//! The buttons that pause and resume. They share one dialog, which stays open while the screen refreshes.

use domain::pause::PauseSubject;

use crate::prelude::*;
use crate::shared::descriptions::template_name;

staff_fn! {
    #[at = "pause"]
    async fn pause_sending(engine, caller, subject: PauseSubject) -> () {
        engine.pause(caller, &subject).await.map(drop)
    }

    #[at = "resume"]
    async fn resume_sending(engine, caller, subject: PauseSubject) -> () {
        engine.resume(caller, &subject).await
    }
}

#[derive(Clone, Copy)]
pub struct Switches {
    asking: RwSignal<bool>,
    subject: StoredValue<PauseSubject>,
    resuming: Submission,
    loads: Loads,
    toasts: Toasts,
}

pub fn subject_name(subject: &PauseSubject) -> String {
    match subject {
        PauseSubject::All => t!("sending-subject-all"),
        PauseSubject::Channel(channel) => t!("sending-subject-channel", channel = word(*channel)),
        PauseSubject::Event(_) => t!("upcoming-message"),
        PauseSubject::Provider(name) => t!("sending-subject-provider", name = name),
        PauseSubject::Template(code, channel) => {
            t!("sending-subject-template", code = template_name(code), channel = word(*channel))
        }
    }
}

impl Switches {
    pub fn new() -> Self {
        Self {
            asking: RwSignal::new(false),
            subject: StoredValue::default(),
            resuming: Submission::default(),
            loads: Loads::here(),
            toasts: Toasts::here(),
        }
    }

    /// Returns `None` if the viewer lacks the permission.
    pub fn button(self, subject: PauseSubject, paused: bool) -> Option<AnyView> {
        let text = match (&subject, paused) {
            (PauseSubject::All, false) => t!("sending-pause-all"),
            (PauseSubject::All, true) => t!("sending-resume-all"),
            (_, false) => t!("sending-pause"),
            (_, true) => t!("sending-resume"),
        };
        let (allowed, look) = (may(subject.permission()), if paused { Look::Primary } else { Look::Plain });
        let on_click = move || {
            if paused {
                self.resuming.run(resume_sending(subject.clone()), move |()| self.tell(t!("sending-resumed")));
            } else {
                self.subject.set_value(subject.clone());
                self.asking.set(true);
            }
        };
        allowed.then(|| view! { <Button text look on_click /> }.into_any())
    }

    /// Renders the pause dialog, and the error if resuming failed.
    pub fn view(self) -> AnyView {
        view! {
            {self.resuming.note()}
            <Dialog open=self.asking title=t!("sending-pause-title")>
                {self.question()}
            </Dialog>
        }
        .into_any()
    }

    fn question(self) -> AnyView {
        let (subject, submission) = (self.subject.get_value(), Submission::default());
        let question = t!("sending-pause-question", subject = subject_name(&subject));
        let consequence = match subject {
            PauseSubject::Provider(_) => t!("sending-pause-provider-consequence"),
            _ => t!("sending-pause-consequence"),
        };
        let pause = move || {
            submission.run(pause_sending(subject.clone()), move |()| {
                self.asking.try_set(false);
                self.tell(t!("sending-paused"));
            });
        };
        view! {
            <p>
                <strong>{question}</strong>
            </p>
            <p>{consequence}</p>
            {dialog_footer(self.asking, submission, t!("sending-pause"), Look::Danger, pause.into())}
        }
        .into_any()
    }

    fn tell(self, news: String) {
        self.toasts.show(news);
        self.loads.refresh();
    }
}
