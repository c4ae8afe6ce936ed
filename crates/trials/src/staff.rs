use anyhow::{Context, Result, ensure};
use reqwest::header::{COOKIE, ORIGIN, SET_COOKIE};
use reqwest::{Method, Response};
use serde_json::{Value, json};

use crate::{Api, Install, Node};

/// Calls the console's server functions.
pub struct Staff {
    api: Api,
    cookie: String,
}

impl Staff {
    /// Signs in a new staff member of this role.
    pub async fn new(install: &Install, node: &Node, organisation: &str, role: &str) -> Result<Self> {
        let (email, password) = (format!("{role}@example.com"), "a staff password");
        install.run(&["staff", "create", &email, "--role", role, "--organisation", organisation], password)?;
        let staff = Self { api: node.api(""), cookie: String::new() };
        let signed_in = staff.send("sign-in", json!({"email": email, "password": password})).await?;
        let cookie = signed_in.headers().get(SET_COOKIE).context("signing in gives a session")?.to_str()?;
        Ok(Self { cookie: cookie.split(';').next().unwrap_or_default().to_owned(), ..staff })
    }

    pub async fn call(&self, function: &str, arguments: Value) -> Result<Value> {
        Ok(self.send(function, arguments).await?.json().await?)
    }

    async fn send(&self, function: &str, arguments: Value) -> Result<Response> {
        let request = self.api.page(Method::POST, &format!("/console/api/{function}")).header(ORIGIN, &self.api.origin);
        let response = request.header(COOKIE, &self.cookie).json(&arguments).send().await?;
        ensure!(response.status().is_success(), "{function} answered {}", response.text().await?);
        Ok(response)
    }
}
