//! The console's server functions, called as its pages call them.

use domain::Role;
use domain::view::access::Assignment;
use reqwest::header::{COOKIE, HeaderMap, ORIGIN, SET_COOKIE};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

use crate::harness::{Answer, Belfry, Client, answer};

pub const PASSWORD: &str = "a staff password";

pub struct Browser {
    client: Client,
    /// The id in its session cookie, or empty.
    pub session: String,
}

impl Belfry {
    pub fn browser(&self) -> Browser {
        Browser { client: self.bearing(""), session: String::new() }
    }

    /// Makes the account `NAME@example.com`, and signs it in. Accounts are numbered from 1.
    pub async fn staff(&self, name: &str, role: Role) -> Browser {
        self.add_staff("default", name, Assignment::of(&[role])).await
    }

    /// The same with a role in one organisation only. A teacher has the group `class`.
    pub async fn staff_of(&self, organisation: &str, name: &str, role: Role) -> Browser {
        let groups = Vec::from_iter("class".parse().ok().filter(|_| role == Role::Teacher));
        self.add_staff(organisation, name, Assignment { roles: vec![role], groups, whole_install: Some(false) }).await
    }

    pub async fn add_staff(&self, organisation: &str, name: &str, assignment: Assignment) -> Browser {
        let (email, (engine, caller)) = (format!("{name}@example.com"), self.command_in(organisation));
        engine.create_staff(&caller, &email, &PASSWORD.into(), &assignment).await.unwrap();
        let mut browser = self.browser();
        browser.sign_in(name, PASSWORD).await.ok();
        browser
    }
}

impl Browser {
    /// The session goes under both cookies' names, since whoever has one can rename it.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.page(method, path).header(ORIGIN, &self.client.origin);
        match self.session.as_str() {
            "" => request,
            id => request.header(COOKIE, format!("belfry_console={id}; belfry_inbox={id}")),
        }
    }

    pub async fn call(&self, function: &str, arguments: Value) -> Answer {
        answer(self.request(Method::POST, &format!("/console/api/{function}")).json(&arguments)).await
    }

    /// A call that may start a session.
    pub async fn enter(&mut self, function: &str, arguments: Value) -> Answer {
        let answer = self.call(function, arguments).await;
        self.keep_session(&answer.headers);
        answer
    }

    pub async fn sign_in(&mut self, name: &str, password: &str) -> Answer {
        self.enter("sign-in", json!({"email": format!("{name}@example.com"), "password": password})).await
    }

    pub fn keep_session(&mut self, headers: &HeaderMap) {
        if let Some(cookie) = headers.get(SET_COOKIE) {
            self.session = cookie.to_str().unwrap().split(['=', ';']).nth(1).unwrap().to_owned();
        }
    }

    pub async fn is_signed_in(&self) -> bool {
        self.call("tasks", json!({"query": []})).await.status == 200
    }
}

impl Answer {
    /// What a server function's refusal says: the code of its detail, or each fault as `POINTER CODE`.
    #[track_caller]
    pub fn refusal(self, status: u16) -> Vec<String> {
        let problem: domain::Problem = serde_json::from_value(self.expect(status)).unwrap();
        if problem.faults.is_empty() {
            return vec![problem.detail.code.into()];
        }
        problem.faults.iter().map(|fault| format!("{} {}", fault.pointer, fault.detail.code)).collect()
    }
}

impl Belfry {
    /// A browser that has followed the learner's inbox link.
    pub async fn phone_of(&self, id: &str) -> Browser {
        let mut browser = self.browser();
        let entered = browser.open(&format!("/inbox?token={}", self.learner(id).await.bearer)).await;
        browser.keep_session(&entered.headers);
        browser
    }
}

impl Browser {
    pub async fn open(&self, path: &str) -> Answer {
        answer(self.request(Method::GET, path)).await
    }

    pub async fn html(&self, path: &str) -> String {
        self.open(path).await.ok().as_str().unwrap().to_owned()
    }

    pub async fn submit(&self, path: &str, form: &str) -> Answer {
        answer(self.request(Method::POST, path).body(form.to_owned())).await
    }
}

impl Answer {
    #[track_caller]
    pub fn redirect(self) -> String {
        assert_eq!(self.status, 303, "{}", self.body);
        self.headers["location"].to_str().unwrap().to_owned()
    }
}
