//! Reads OneRoster's REST API, with OAuth 2 client credentials.

use std::collections::{HashMap, HashSet};

use domain::Phrase;
use serde::Deserialize;
use serde_json::Value;

use super::{Roster, Table};
use crate::model::Model;
use crate::web::{Answer, Web, unexpected};
use crate::{Failure, Request, Result, Scope, Source};

const PAGE_SIZE: usize = 1_000;
/// Each version's name in its scope, and its usual path.
const VERSIONS: [(&str, &str); 2] = [("v1p2", "/ims/oneroster/rostering/v1p2"), ("v1p1", "/ims/oneroster/v1p1")];

struct Api<'a> {
    source: &'a Source,
    web: Web<'a>,
    base: String,
    version: &'static str,
    token: String,
}

pub async fn read(source: &Source, request: &Request) -> Result<Model> {
    let (mut api, mut roster) = (Api::open(source).await?, Roster::new(&source.settings, request));
    for table in [Table::Users, Table::Classes, Table::Enrolments] {
        let (mut seen, mut first_total) = (HashSet::new(), None);
        let mut was_empty = false;
        loop {
            let answer = api.page(table, seen.len(), PAGE_SIZE).await?;
            let total = answer.header("x-total-count").and_then(|total| total.parse::<usize>().ok());
            let mut page: HashMap<String, Value> = answer.json()?;
            let Some(Value::Array(records)) = page.remove(table.name()) else { return Err(unexpected()) };
            for record in &records {
                // Records that are added or removed meanwhile move the others between pages.
                if !seen.insert(record["sourcedId"].to_string()) || *first_total.get_or_insert(total) != total {
                    return Err(Phrase::new("sync-changed-while-read").with("table", table.name()).into());
                }
                add(&mut roster, table, seen.len() as u64, record)?;
            }
            // Servers lower the limit, so only the total or an empty page says that the list has ended.
            match total.or(first_total.flatten()) {
                _ if request.scope == Scope::Sample => break,
                Some(total) if seen.len() >= total => break,
                Some(_) if records.is_empty() => return Err(Failure::empty()),
                None if records.is_empty() && was_empty => break,
                _ => was_empty = records.is_empty(),
            }
        }
        match seen.is_empty() {
            true => roster.model.warn(Phrase::new("sync-file-empty").with("file", table.name())),
            false => roster.whole.push(table),
        }
    }
    Ok(roster.finish())
}

/// Gives the record's fields the names that they have in the CSV files.
fn add(roster: &mut Roster, table: Table, number: u64, record: &Value) -> Result<()> {
    fn text(value: &Value) -> String {
        match value {
            Value::String(text) => text.trim().to_owned(),
            Value::Null => String::new(),
            Value::Object(reference) => reference.get("sourcedId").map(text).unwrap_or_default(),
            Value::Array(items) => Vec::from_iter(items.iter().map(text)).join(","),
            other => other.to_string(),
        }
    }
    let mut fields = HashMap::new();
    for (name, value) in record.as_object().ok_or_else(unexpected)? {
        let name = match &**name {
            "class" | "user" | "school" | "org" | "primaryOrg" => format!("{name}SourcedId"),
            "orgs" => "orgSourcedIds".to_owned(),
            _ => name.clone(),
        };
        fields.insert(name, text(value));
    }
    if table == Table::Users {
        // A server may leave out a list that is empty.
        fields.entry("agents".to_owned()).or_default();
    }
    roster.add(table, number, &|name| fields.get(name).map(String::as_str))?;
    for mut role in record["roles"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|role| role.is_object() && table == Table::Users)
        .cloned()
    {
        role["user"] = record["sourcedId"].clone();
        add(roster, Table::Roles, number, &role)?;
    }
    Ok(())
}

impl<'a> Api<'a> {
    /// If the address names no version, each is tried at its usual path.
    async fn open(source: &'a Source) -> Result<Self> {
        let (site, mut first_failure) = (source.site(), None);
        let named = VERSIONS.iter().find(|(version, _)| site.ends_with(version)).map(|(version, _)| (*version, ""));
        for (version, path) in named.map_or(VERSIONS.to_vec(), |named| vec![named]) {
            let (web, base) = (source.web(&source.url()?)?, format!("{site}{path}"));
            let mut api = Self { source, web, base, version, token: String::new() };
            match api.page(Table::Users, 0, 1).await {
                Ok(_) => return Ok(api),
                Err(failure) if ["400", "404"].contains(&&*failure.code) => _ = first_failure.get_or_insert(failure),
                Err(failure) => return Err(failure),
            }
        }
        Err(first_failure.unwrap_or_else(unexpected))
    }

    async fn page(&mut self, table: Table, offset: usize, limit: usize) -> Result<Answer> {
        let url = format!("{}/{}?limit={limit}&offset={offset}&sort=sourcedId", self.base, table.name());
        // A token may expire during a long read.
        for is_new in [self.token.is_empty(), true] {
            if is_new {
                self.token = self.new_token().await?;
            }
            let answer = self.web.send(|client| client.get(&url).bearer_auth(&self.token)).await?;
            match answer.status.as_u16() {
                401 if !is_new => {}
                401 | 403 => break,
                _ => return answer.success(),
            }
        }
        Err(Phrase::new("sync-oneroster-scope").with("scope", self.scope()).into())
    }

    fn scope(&self) -> String {
        format!("https://purl.imsglobal.org/spec/or/{}/scope/roster-core.readonly", self.version)
    }

    async fn new_token(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Token {
            access_token: String,
        }
        let settings = &self.source.settings;
        let url: url::Url = settings.token_url.as_deref().unwrap_or_default().parse().map_err(|_| unexpected())?;
        let (id, secret) = (
            settings.client_id.as_deref().unwrap_or_default(),
            settings.client_secret.as_ref().map(|secret| secret.expose()),
        );
        let form = [("grant_type", "client_credentials".to_owned()), ("scope", self.scope())];
        let answer =
            self.source.web(&url)?.send(|client| client.post(url.clone()).basic_auth(id, secret).form(&form)).await?;
        if let status @ (400 | 401 | 403) = answer.status.as_u16() {
            return Err(Failure::of_part(Phrase::new("sync-client-refused"), status));
        }
        Ok(answer.success()?.json::<Token>()?.access_token)
    }
}
