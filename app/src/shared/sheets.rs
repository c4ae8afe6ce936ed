//! Choosing a spreadsheet, and one of its sheets.

use domain::view::letter::Sheet;

use crate::prelude::*;

/// Sets `chosen` to the file's first sheet, and offers its others.
pub fn sheet_picker(text: String, is_timetable: bool, chosen: Callback<(Sheet,)>) -> AnyView {
    let (submission, sheets) = (Submission::default(), RwSignal::new(Vec::<Sheet>::new()));
    let (picked, is_text) = (StoredValue::new_local(None::<Picked>), RwSignal::new(false));
    let read = move |encoding: String| {
        let Some(file) = picked.get_value() else { return };
        let address = Query::of(&[("encoding", &encoding), ("timetable", &is_timetable.to_string())]).at(SHEETS);
        let call =
            async move { upload(&address, &file, |_| (), |json| serde_json::from_slice(json.as_bytes()).ok()).await };
        submission.run(call, move |all: Vec<Sheet>| {
            _ = all.first().cloned().map(|first| chosen.try_run((first,)));
            sheets.try_set(all);
        });
    };
    let on_pick = move |file: Picked| {
        is_text.set([".csv", ".txt", ".tsv"].iter().any(|ending| file.name().to_lowercase().ends_with(ending)));
        picked.set_value(Some(file));
        read(String::new());
    };
    let encodings = move || {
        let choices = [
            ("", "UTF-8".to_owned()),
            ("gb18030", t!("sheet-chinese-windows")),
            ("windows-1252", t!("sheet-western-windows")),
        ];
        let choices = choices.map(|(value, label)| Choice { value: value.to_owned(), label }).into();
        is_text.get().then(|| view! { <Select name="encoding" label=t!("sheet-encoding") choices on_change=read /> })
    };
    let others = move |names: Vec<String>| {
        let choose = move |index: String| {
            _ = sheets.read_untracked().get(index.parse().unwrap_or(0)).cloned().map(|sheet| chosen.run((sheet,)))
        };
        (names.len() > 1).then(|| view! { <Select name="worksheet" label=t!("sheet-which") choices=numbered(&names) on_change=choose /> }).into_any()
    };
    view! {
        <div class="row"><PickButton text accept=".xlsx,.xls,.ods,.csv,.txt,.tsv" submission on_pick /></div>
        {submission.note()}
        {encodings}
        {rebuild_on(move || sheets.read().iter().map(|sheet| sheet.name.clone()).collect(), others)}
    }
    .into_any()
}

/// Each choice's value is its index.
pub fn numbered(labels: &[String]) -> Vec<Choice> {
    labels.iter().enumerate().map(|(index, label)| Choice { value: index.to_string(), label: label.clone() }).collect()
}
