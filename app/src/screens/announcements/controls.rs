//! The actions on an announcement. The dialog is outside the refreshed content, so a refresh does not close it.

use domain::time::Day;
use domain::view::announcement::{AnnouncementStatus, Progress};
use domain::{AnnouncementId, EventId, Permission};
use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Action {
    Approve,
    Decline,
    Pause(EventId),
    Resume(EventId),
    Cancel {
        event: EventId,
        withdraw: bool,
    },
    /// For one that repeats.
    Skip(Day),
    Stop,
}

staff_fn! {
    #[at = "act-on-announcement"]
    async fn act_on_announcement(engine, caller, id: AnnouncementId, action: Action) -> () {
        use domain::pause::PauseSubject::Event;
        match action {
            Action::Approve => engine.approve_announcement(caller, id).await,
            Action::Decline => engine.decline_announcement(caller, id).await,
            Action::Skip(day) => engine.skip_repeat(caller, id, Some(day)).await,
            Action::Stop => engine.skip_repeat(caller, id, None).await,
            Action::Pause(event) => engine.pause(caller, &Event(event)).await.map(drop),
            Action::Resume(event) => engine.resume(caller, &Event(event)).await,
            Action::Cancel { event, withdraw } => {
                engine.cancel_event(caller, event, domain::wire::event::EventCancellation { withdraw }.into()).await.map(drop)
            }
        }
    }
}

impl Action {
    fn text(self) -> String {
        match self {
            Self::Approve => t!("announcement-approve"),
            Self::Decline => t!("announcement-decline"),
            Self::Pause(_) => t!("sending-pause"),
            Self::Skip(_) => t!("repeat-skip"),
            Self::Stop => t!("repeat-stop"),
            Self::Resume(_) => t!("sending-resume"),
            Self::Cancel { withdraw: false, .. } => t!("announcement-cancel"),
            Self::Cancel { withdraw: true, .. } => t!("announcement-withdraw"),
        }
    }

    /// Returns the confirmation text for an action that cannot be undone.
    fn consequence(self) -> Option<String> {
        match self {
            Self::Approve => Some(t!("announcement-approve-consequence")),
            Self::Decline => Some(t!("announcement-decline-consequence")),
            Self::Cancel { withdraw: false, .. } => Some(t!("announcement-cancel-consequence")),
            Self::Cancel { withdraw: true, .. } => Some(t!("announcement-withdraw-consequence")),
            Self::Skip(day) => Some(t!("repeat-skip-consequence", day = day)),
            Self::Stop => Some(t!("repeat-stop-consequence")),
            Self::Pause(_) | Self::Resume(_) => None,
        }
    }

    fn look(self) -> Look {
        match self {
            Self::Approve | Self::Resume(_) => Look::Primary,
            Self::Pause(_) | Self::Skip(_) => Look::Plain,
            Self::Decline | Self::Stop | Self::Cancel { .. } => Look::Danger,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Controls {
    id: AnnouncementId,
    asking: RwSignal<bool>,
    asked: StoredValue<Action>,
    submission: Submission,
    loads: Loads,
}

impl Controls {
    pub fn new(id: AnnouncementId) -> Self {
        let (asking, submission) = Default::default();
        Self { id, asking, asked: StoredValue::new(Action::Decline), submission, loads: Loads::here() }
    }

    pub fn buttons(self, progress: &Progress) -> AnyView {
        use AnnouncementStatus::{AwaitsApproval, Paused, Scheduled, Sending};
        let (status, approver) = (progress.announcement.status, may(Permission::ApproveAnnouncements));
        let mut offered = vec![
            (Action::Approve, status == AwaitsApproval && approver && progress.cannot_approve.is_none()),
            (Action::Decline, status == AwaitsApproval && (approver || progress.is_own)),
            (Action::Stop, status == AnnouncementStatus::Repeating && super::may_announce()),
        ];
        if let Some(event) =
            progress.announcement.event.as_ref().map(|event| event.id).filter(|_| super::may_announce())
        {
            let in_inboxes =
                progress.deliveries.iter().any(|count| !count.channel.is_external() && count.status.got_through());
            offered.extend([
                (Action::Pause(event), matches!(status, Scheduled | Sending)),
                (Action::Resume(event), status == Paused),
                (Action::Cancel { event, withdraw: false }, matches!(status, Scheduled | Sending | Paused)),
                (Action::Cancel { event, withdraw: true }, in_inboxes && !progress.withdrawn),
            ]);
        }
        // Hidden actions keep an empty view, so that a refresh never reuses a button for a different action.
        offered
            .into_iter()
            .map(|(action, is_offered)| is_offered.then(|| self.button(action)))
            .collect_view()
            .into_any()
    }

    pub fn button(self, action: Action) -> AnyView {
        let on_click = move || {
            self.asked.set_value(action);
            if action.consequence().is_some() { self.asking.set(true) } else { self.act() }
        };
        view! { <Button text=action.text() look=action.look() on_click /> }.into_any()
    }

    pub fn remark(self, progress: &Progress) -> AnyView {
        let waiting = (progress.announcement.status == AnnouncementStatus::AwaitsApproval).then(|| {
            let own = progress.cannot_approve.as_ref().filter(|_| may(Permission::ApproveAnnouncements));
            let text = own.map_or_else(|| t!("announcement-waits"), say);
            view! { <Note tone=Tone::Warning><p>{text}</p></Note> }
        });
        view! { {waiting} {move || (!self.asking.get()).then(|| self.submission.note())} }.into_any()
    }

    pub fn dialog(self) -> AnyView {
        let question = move || {
            let (action, submission) = (self.asked.get_value(), self.submission);
            view! {
                <p>{action.consequence()}</p>
                {submission.note()}
                <div class="row ending">
                    <Button text=t!("announcement-go-back") on_click=move || self.asking.set(false) />
                    <Button text=action.text() look=action.look() submission on_click=move || self.act() />
                </div>
            }
        };
        view! { <Dialog open=self.asking title=t!("announcement-sure")>{question()}</Dialog> }.into_any()
    }

    fn act(self) {
        self.submission.run(act_on_announcement(self.id, self.asked.get_value()), move |()| {
            self.asking.try_set(false);
            self.loads.refresh();
        });
    }
}
