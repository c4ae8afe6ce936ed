use std::sync::atomic::{AtomicU32, Ordering};

use leptos::prelude::*;
use leptos::web_sys::Event;

use super::Submission;

/// The label, hint and validation error around a field's control.
#[derive(Clone)]
pub(super) struct Frame {
    pub id: String,
    pub fault: Signal<Option<String>>,
}

impl Frame {
    pub fn new(name: &str) -> Self {
        let (submission, name) = (use_context::<Submission>(), name.to_owned());
        // A page and its dialog may use the same field name, so ids come from a counter. Hydration keeps the server's
        // ids, so ids created in the browser need a different prefix.
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let side = if cfg!(feature = "ssr") { "server" } else { "browser" };
        Self {
            id: format!("field-{side}-{}", COUNT.fetch_add(1, Ordering::Relaxed)),
            fault: Signal::derive(move || submission?.fault_of(&name)),
        }
    }

    /// For a control that makes its own server call. Shows any error from that call, not only this field's.
    pub fn of_call(name: &'static str, submission: Submission) -> Self {
        Self {
            fault: Signal::derive(move || submission.fault_of(name).or_else(|| submission.refusal())),
            ..Self::new(name)
        }
    }

    pub fn invalid(&self) -> Signal<Option<&'static str>> {
        let fault = self.fault;
        Signal::derive(move || fault.get().map(|_| "true"))
    }

    pub fn remarks_id(&self) -> String {
        format!("{}-remarks", self.id)
    }

    pub fn remarks(&self, hint: Option<String>) -> AnyView {
        let fault = self.fault;
        view! {
            <div class="remarks" id=self.remarks_id()>
                {move || fault.get().map(|fault| view! { <p class="fault">{fault}</p> })}
                {hint.filter(|hint| !hint.is_empty()).map(|hint| view! { <p>{hint}</p> })}
            </div>
        }
        .into_any()
    }

    /// For a control that is no form field. The form can still show an error at it, and move the focus there.
    pub fn around_group(&self, name: String, label: String, hint: Option<String>, control: AnyView) -> AnyView {
        view! { <fieldset class="field" name=name tabindex="-1"><legend>{label}</legend>{control}{self.remarks(hint)}</fieldset> }.into_any()
    }

    pub fn around(&self, label: String, hint: Option<String>, control: AnyView) -> AnyView {
        let remarks = self.remarks(hint);
        view! {
            <div class="field">
                <label for=self.id.clone()>{label}</label>
                {control}
                {remarks}
            </div>
        }
        .into_any()
    }
}

/// Returns an event handler that passes the control's new value to the callback, if there is one.
pub(super) fn report(to: Option<Callback<(String,)>>) -> impl Fn(Event) + Copy {
    move |event| {
        if let Some(to) = to {
            to.run((event_target_value(&event),));
        }
    }
}

/// Whether to overwrite the control's text with `value`. Text typed before hydration is kept.
fn should_take(value: &str, typed: &str, first_run: bool) -> bool {
    value != typed && (typed.is_empty() || !first_run)
}

#[component]
pub fn TextField(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: Option<String>,
    /// The input's `type`.
    #[prop(default = "text")]
    kind: &'static str,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    #[prop(optional)] suggestions: Vec<String>,
    /// Sets the text initially, and again whenever the signal changes.
    #[prop(optional, into)]
    value: Signal<String>,
    #[prop(optional, into)] on_input: Option<Callback<(String,)>>,
) -> AnyView {
    let frame = Frame::new(&name);
    let input = NodeRef::<leptos::html::Input>::new();
    Effect::new(move |before: Option<Option<()>>| {
        let (input, value) = (input.get()?, value.get());
        if should_take(&value, &input.value(), before.flatten().is_none()) {
            input.set_value(&value);
        }
        Some(())
    });
    let list = (!suggestions.is_empty()).then(|| format!("{}-list", frame.id));
    let options = suggestions.into_iter().map(|text| view! { <option value=text /> }).collect_view();
    let datalist = list.clone().map(|id| view! { <datalist id=id>{options}</datalist> });
    let control = view! {
        <input
            id=frame.id.clone()
            name=name
            type=kind
            value=value.get_untracked()
            list=list
            autocomplete=autocomplete
            required=required
            autofocus=autofocus
            aria-invalid=frame.invalid()
            aria-describedby=frame.remarks_id()
            node_ref=input
            on:input=report(on_input)
        />
        {datalist}
    };
    frame.around(label, hint, control.into_any())
}

#[component]
pub fn TextArea(
    #[prop(into)] name: String,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: Option<String>,
    #[prop(default = 4)] rows: u32,
    #[prop(optional)] required: bool,
    /// Sets the text initially, and again whenever the signal changes.
    #[prop(optional, into)]
    value: Signal<String>,
    #[prop(optional, into)] on_input: Option<Callback<(String,)>>,
    /// For a screen that moves the caret or inserts at it.
    #[prop(optional)]
    area: NodeRef<leptos::html::Textarea>,
) -> AnyView {
    let frame = Frame::new(&name);
    // The text is set as a property, because Leptos does not escape a textarea's children.
    Effect::new(move |before: Option<Option<()>>| {
        let (area, value) = (area.get()?, value.get());
        if should_take(&value, &area.value(), before.flatten().is_none()) {
            area.set_value(&value);
        }
        Some(())
    });
    let control = view! {
        <textarea
            id=frame.id.clone()
            name=name
            rows=rows
            required=required
            aria-invalid=frame.invalid()
            aria-describedby=frame.remarks_id()
            node_ref=area
            on:input=report(on_input)
        />
    };
    frame.around(label, hint, control.into_any())
}

#[component]
pub fn FieldGroup(
    name: &'static str,
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: Option<String>,
    children: Children,
) -> AnyView {
    Frame::new(name).around_group(name.to_owned(), label, hint, children())
}
