//! Two organisations that share an install each end as they would have alone.

use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use regex::Regex;
use reqwest::Method;
use serde_json::{Value, json};
use testkit::database::Database;

use crate::harness::{Belfry, Client, answer, certificate, exam, mailbox, with};
use crate::learners::opt_out;

testkit::on_both_databases!(each_of_two_organisations_ends_as_it_would_have_alone);

const SEEDS: [(u64, [&str; 2]); 2] = [(17, ["default", "north"]), (2027, ["north", "south"])];
const ROUNDS: usize = 6;
const CALLS_IN_A_ROUND: usize = 14;

type Call = (Method, String, Value);

async fn each_of_two_organisations_ends_as_it_would_have_alone(database: Database) {
    let play = async |players: &[(&str, &Vec<Vec<Call>>)]| {
        let database = match database.postgres_url() {
            Some(_) => Database::migrated_postgres().await,
            None => Database::migrated_sqlite().await,
        };
        play(database, players).await
    };
    for (seed, keys) in SEEDS {
        let mut random = StdRng::seed_from_u64(seed);
        let scripts = keys.map(|key| Vec::from_iter((0..ROUNDS).map(|_| round(&mut random, key))));
        let players = [(keys[0], &scripts[0]), (keys[1], &scripts[1])];
        for (player, together) in players.iter().zip(play(&players).await) {
            let alone = play(&[*player]).await.remove(0);
            let sent = alone.concat().matches(r#""status":"sent""#).count();
            assert!(sent > 5, "only {sent} were sent");
            for (alone, together) in alone.iter().zip(&together) {
                assert_eq!(alone, together, "seed {seed}, {}", player.0);
            }
            assert_eq!(alone.len(), together.len());
        }
    }
}

/// Both draw from the same few ids, addresses and keys.
fn round(random: &mut StdRng, key: &str) -> Vec<Call> {
    let mut calls = Vec::new();
    while calls.len() < CALLS_IN_A_ROUND {
        let (id, number) = (random.random_range(1..=4), random.random_range(1..=3));
        let (object, audience) = (json!({"biz_type": "exam", "biz_id": number}), json!([mailbox(id), number]));
        let (put, post, delete) = (Method::PUT, Method::POST, Method::DELETE);
        let at = ["2027-01-11T08:00:00Z", "2027-01-12T08:00:00Z"].choose(random).unwrap();
        calls.push(match random.random_range(0..20) {
            0..2 => (put, format!("/recipients/{id}"), with(mailbox(id), json!({"name": format!("{key} {number}")}))),
            2..4 => (post, "/events".into(), with(certificate(audience), object)),
            4..6 => {
                (post, "/events".into(), with(certificate(audience), json!({"idempotency_key": format!("k{number}")})))
            }
            6 => (post, "/events".into(), with(certificate(json!([])), json!({"everyone": true}))),
            7 => (post, "/events".into(), with(certificate(json!([])), json!({"groups": ["class"], "send_at": at}))),
            8 => (post, "/cancellations".into(), with(object, json!({"withdraw": true}))),
            9..11 => (put, "/groups/class/members".into(), json!({"recipients": audience.as_array().unwrap()[1..]})),
            11..13 => (put, format!("/deadlines/exam/{number}"), exam(at)),
            13 => (put, format!("/deadlines/exam/{number}/recipients/{id}"), json!({"done": true})),
            14 => (post, "/bounces".into(), json!({"email": mailbox(id)["email"]})),
            15 => (put, format!("/recipients/{id}/preferences"), opt_out("certificate", "email")),
            16 => (delete, format!("/recipients/{id}"), json!({})),
            17 => ([put, delete].choose(random).unwrap().clone(), "/pauses/channel:email".into(), json!({})),
            // What the default organisation changes here is meant to reach the others.
            _ if key == "default" => continue,
            18 => (put, "/providers/own".into(), json!({"kind": "capture", "settings": {"channel": "email"}})),
            _ => {
                let by_mail = json!({"template": "certificate.issued", "channels": [{"channel": "email"}]});
                (put, "/scenarios/certificate.issued".into(), by_mail)
            }
        });
    }
    calls
}

/// Answers, for each player, what its calls were told and what it has in the end.
async fn play(database: Database, players: &[(&str, &Vec<Vec<Call>>)]) -> Vec<Vec<String>> {
    let belfry = Belfry::start(database).await;
    belfry
        .put("/providers/lent", json!({"kind": "capture", "settings": {"channel": "email"}, "shared": true}))
        .await
        .ok();
    let mut clients = Vec::new();
    for (key, _) in players {
        belfry.put(&format!("/organisations/{key}"), json!({"name": key})).await.ok();
        clients.push(belfry.key_of(key, domain::Scope::Admin).await);
    }
    let mut seen = vec![Vec::new(); players.len()];
    for round in 0..ROUNDS {
        let turns = players.iter().zip(&clients).zip(&mut seen).map(async |(((_, script), client), seen)| {
            for (method, path, body) in &script[round] {
                let told = answer(client.request(method.clone(), path).json(body)).await;
                seen.push(format!("{method} {path}: {} {}", told.status, without_row_ids(&told.body)));
            }
        });
        futures::future::join_all(turns).await;
        belfry.drain().await;
        belfry.after("9h").await;
    }
    for (((key, _), client), seen) in players.iter().zip(&clients).zip(&mut seen) {
        seen.extend(state_of(&belfry, key, client).await);
    }
    seen
}

async fn state_of(belfry: &Belfry, key: &str, client: &Client) -> Vec<String> {
    let export = belfry.get(&format!("/organisations/{key}/export")).await.ok();
    let mut lines =
        Vec::from_iter(export.as_str().unwrap().lines().map(|line| serde_json::from_str::<Value>(line).unwrap()));
    // The default organisation's log also says which organisations were made.
    lines.retain(|line| !line["data"]["action"].as_str().is_some_and(|action| action.starts_with("organisation")));
    lines.push(client.get(&format!("/organisations/{key}/usage")).await.ok());
    for id in 1..=4 {
        lines.push(client.learner(&id.to_string()).await.inbox().await);
    }
    let mut lines = Vec::from_iter(lines.iter().map(without_row_ids));
    lines.sort();
    lines
}

/// The install numbers its rows in one sequence, and its tokens are random.
fn without_row_ids(value: &Value) -> String {
    static VARYING: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
        let field = r#""(id|event|arrival|prefix|actor|subject|provider_message_id|duration_ms)":("[^"]*"|\d+)"#;
        Regex::new(&format!(r"{field}|event \d+|.organisation=\w+|127\.0\.0\.1:\d+|/unsubscribe/[\w-]+")).unwrap()
    });
    VARYING.replace_all(&value.to_string(), "").into_owned()
}
