//! Walks every route and server function as every kind of caller, against `access_rules.txt`.

use std::collections::{BTreeMap, BTreeSet};

use domain::{Role, Scope};
use regex::{Captures, Regex};
use reqwest::header::{CONTENT_TYPE, LOCATION, SET_COOKIE};
use reqwest::{Method, RequestBuilder, Response};
use serde_json::json;
use testkit::database::Database;

use crate::browser::{Browser, PASSWORD};
use crate::harness::Belfry;

testkit::on_both_databases!(every_route_has_a_rule_and_keeps_it);

pub struct Rule {
    pub line: &'static str,
    method: &'static str,
    /// The route's path, whose parameters may carry a value: `/tasks/{id=1-1}`.
    pub path: &'static str,
    pub admits: Vec<&'static str>,
    pub body: &'static str,
}

pub fn rules() -> Vec<Rule> {
    let lines = include_str!("access_rules.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let rule = |line: &'static str| {
        let mut columns = line.splitn(3, '|').map(str::trim);
        let (method, path) = columns.next().and_then(|route| route.split_once(' ')).expect(line);
        let admits = columns.next().expect(line).split_whitespace().collect();
        Rule { line, method, path, admits, body: columns.next().unwrap_or("{}") }
    };
    lines.map(rule).collect()
}

/// The folder of the assets, and every route as `GET /path`, with `{hash}` for that folder's name.
/// A router does not list its routes, except in its `Debug` form.
fn routes(router: &axum::Router) -> (String, BTreeSet<String>) {
    let described = format!("{router:?}");
    let (described, _) = described.split_once("fallback_router").unwrap();
    let find = |pattern| Regex::new(pattern).unwrap().captures_iter(described).collect::<Vec<_>>();
    let hash = find(r"/assets/(\w+)/")[0][1].to_owned();
    let endpoints = find(r"RouteId\((\d+)\): MethodRouter\(MethodRouter \{(.*?)fallback");
    let endpoints: BTreeMap<&str, &str> = endpoints.iter().map(|found| (&found[1], &found[2])).collect();
    let handled = Regex::new(r"(\w+): (?:Route|BoxedHandler)").unwrap();
    let mut routes = BTreeSet::new();
    for found in find(r#"RouteId\((\d+)\): "(.*?)""#) {
        let handlers = handled.captures_iter(endpoints.get(&found[1]).copied().unwrap_or_default());
        let methods: Vec<String> = handlers.map(|handler| handler[1].to_uppercase()).collect();
        let methods = if methods.is_empty() { vec!["ANY".to_owned()] } else { methods };
        // One function serves all the files of that folder, so one stands for them.
        let path = if found[2].contains(&hash) { "/assets/{hash}/console.js" } else { &found[2] };
        routes.extend(methods.iter().map(|method| format!("{method} {path}")));
    }
    (hash, routes)
}

pub struct Caller {
    /// What a rule calls them.
    pub name: String,
    pub browser: Browser,
    pub proof: Proof,
}

pub enum Proof {
    None,
    Bearer(String),
    /// Signs in as the account of its name.
    Staff,
    InboxLink(String),
}

async fn callers(belfry: &Belfry) -> Vec<Caller> {
    let caller = |name: &str, proof| Caller { name: name.to_owned(), browser: belfry.browser(), proof };
    let (leaver, revoked) = (belfry.staff("leaver", Role::Admin).await, belfry.key("old", Scope::Admin).await.bearer);
    let token = belfry.learner("walker").await.bearer;
    let mut callers = vec![
        caller("stranger", Proof::None),
        caller("revoked", Proof::Bearer(revoked)),
        caller("learner", Proof::InboxLink(format!("/inbox?token={token}"))),
        caller("token", Proof::Bearer(token)),
    ];
    leaver.call("revoke-key", json!({"id": "2"})).await.ok();
    belfry.put("/groups/class", json!({})).await.ok();
    belfry.staff("install", Role::Admin).await;
    callers.extend([caller("install", Proof::Staff), caller("key:install", Proof::Bearer(belfry.bearer.clone()))]);
    for &role in Role::ALL {
        belfry.staff_of("default", role.as_str(), role).await;
        callers.push(caller(role.as_str(), Proof::Staff));
    }
    for &scope in Scope::ALL {
        callers.push(caller(&format!("key:{scope}"), Proof::Bearer(belfry.key_of("default", scope).await.bearer)));
    }
    for caller in &mut callers {
        caller.start_session().await;
    }
    leaver.call("set-staff-active", json!({"id": "1", "active": false})).await.ok();
    callers.push(Caller { browser: leaver, ..caller("deactivated", Proof::None) });
    callers
}

impl Caller {
    pub fn is_among(&self, names: &[&str]) -> bool {
        let is_staff = matches!(self.proof, Proof::Staff);
        names.iter().any(|&name| match name {
            "anyone" => true,
            "staff" => is_staff,
            "readers" => is_staff && !["teacher", "emergency"].contains(&&*self.name),
            _ => name == self.name || name == self.name.replace("install", "admin"),
        })
    }

    pub async fn start_session(&mut self) {
        match &self.proof {
            Proof::Staff => _ = self.browser.sign_in(&self.name, PASSWORD).await.ok(),
            Proof::InboxLink(link) => {
                let entered = self.browser.request(Method::GET, link).send().await.unwrap();
                self.browser.keep_session(entered.headers());
            }
            Proof::None | Proof::Bearer(_) => {}
        }
    }

    pub fn request(&self, rule: &Rule, path: &str, body: &str) -> RequestBuilder {
        let method = if rule.method == "ANY" { Method::GET } else { rule.method.parse().unwrap() };
        let mut request = self.browser.request(method.clone(), path);
        if let Proof::Bearer(bearer) = &self.proof {
            request = request.bearer_auth(bearer);
        }
        if method != Method::GET {
            let kind =
                if rule.body.starts_with('{') { "application/json" } else { "application/x-www-form-urlencoded" };
            request = request.header(CONTENT_TYPE, kind).body(body.to_owned());
        }
        request
    }

    async fn try_at(&mut self, rule: &Rule, path: &str) -> Response {
        let response = self.request(rule, path, rule.body).send().await.unwrap();
        // Signing in or out ends the session that it was done with.
        if response.headers().contains_key(SET_COOKIE) {
            self.start_session().await;
        }
        response
    }
}

/// Whether the caller was turned away for who they are. Any other answer has passed the check.
fn is_refusal(rule: &Rule, response: &Response) -> bool {
    let to_sign_in = response.headers().get(LOCATION).is_some_and(|to| to.as_bytes().starts_with(b"/console/sign-in"));
    [401, 403].contains(&response.status().as_u16()) || rule.method == "GET" && to_sign_in
}

async fn every_route_has_a_rule_and_keeps_it(database: Database) {
    let belfry = Belfry::start(database).await;
    let ((hash, routes), rules) = (routes(&belfry::router(belfry.engine.clone())), rules());
    let parameter = Regex::new(r"\{(\*?\w+)(?:=(.*?))?\}").unwrap();
    let ruled = rules.iter().map(|rule| format!("{} {}", rule.method, parameter.replace_all(rule.path, "{${1}}")));
    let ruled: BTreeSet<String> = ruled.collect();
    let mut faults: Vec<String> = routes.difference(&ruled).map(|route| format!("{route} has no rule")).collect();
    faults.extend(ruled.difference(&routes).map(|route| format!("{route} has a rule, and is no route")));

    let mut callers = callers(&belfry).await;
    for rule in &rules {
        let value = |found: &Captures<'_>| found.get(2).map_or("999", |value| value.as_str()).to_owned();
        let path = parameter.replace_all(&rule.path.replace("{hash}", &hash), value).into_owned();
        for caller in &mut callers {
            let admitted = caller.is_among(&rule.admits);
            let response = caller.try_at(rule, &path).await;
            let status = response.status();
            // After a 400 nothing is known: the arguments were not read, so the check was not reached.
            if is_refusal(rule, &response) == admitted || status.is_server_error() || status == 400 {
                faults.push(format!("{} got {status} from: {}", caller.name, rule.line));
            }
        }
    }
    assert!(faults.is_empty(), "see access_rules.txt:\n{}", faults.join("\n"));
}
