//! A stand-in for an IMAP server with one folder. It knows no command that changes anything.

use std::io;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

use crate::port::Port;
use crate::smtp::Mail;

pub const PASSWORD: &str = "imap-stand-in-secret";

/// Stops when dropped.
pub struct ImapServer {
    port: Port,
    mails: Arc<Mutex<Vec<String>>>,
}

impl ImapServer {
    pub async fn start() -> Self {
        let mails = Arc::<Mutex<Vec<String>>>::default();
        let served = mails.clone();
        Self { port: Port::open(move |stream| converse(stream, served.clone())), mails }
    }

    /// The setting `imap` of an `smtp` provider.
    pub fn settings(&self) -> Value {
        json!({"host": "127.0.0.1", "port": self.port.number(), "tls": "none", "username": "bounces", "password": PASSWORD})
    }

    /// Puts a report about `mail` into the folder. `fields` are those of its part of this type.
    pub fn report(&self, mail: &Mail, kind: &str, fields: &str) {
        let text = format!(
            "From: postmaster@example.com\nContent-Type: multipart/report; boundary=b\n\n--b\nContent-Type: text/plain\n\nSorry.\n\
             --b\nContent-Type: message/{kind}\n\n{fields}\n\n--b\nContent-Type: text/rfc822-headers\n\nMessage-ID: <{}>\n\n--b--\n",
            mail.message_id()
        );
        self.mails.lock().unwrap().push(text.replace('\n', "\r\n"));
    }

    pub fn bounce(&self, mail: &Mail, address: &str, action: &str, status: &str) {
        let fields = format!(
            "Reporting-MTA: dns; example.com\n\nFinal-Recipient: rfc822; {address}\nAction: {action}\nStatus: {status}"
        );
        self.report(mail, "delivery-status", &fields);
    }
}

async fn converse(stream: TcpStream, mails: Arc<Mutex<Vec<String>>>) -> io::Result<()> {
    let (reader, mut writer) = stream.into_split();
    let mut lines = BufReader::new(reader).lines();
    writer.write_all(b"* OK ready\r\n").await?;
    while let Some(line) = lines.next_line().await? {
        let (words, mails) = (Vec::from_iter(line.split(' ')), mails.lock().unwrap().clone());
        let fetched = |uid: usize| {
            format!("* {uid} FETCH (UID {uid} BODY[]<0> {{{}}}\r\n{})\r\n", mails[uid - 1].len(), mails[uid - 1])
        };
        let (data, verdict) = match words[1..] {
            ["LOGIN", _, password] => (String::new(), if password.trim_matches('"') == PASSWORD { "OK" } else { "NO" }),
            ["EXAMINE", _] => (format!("* {} EXISTS\r\n* OK [UIDVALIDITY 7] valid\r\n", mails.len()), "OK"),
            ["UID", "SEARCH", ..] => {
                (format!("* SEARCH{}\r\n", String::from_iter((1..=mails.len()).map(|uid| format!(" {uid}")))), "OK")
            }
            ["UID", "FETCH", uids, what] if what.contains(".PEEK") => {
                (uids.split(',').map(|uid| fetched(uid.parse().unwrap())).collect(), "OK")
            }
            ["LOGOUT"] => (String::new(), "OK"),
            _ => (String::new(), "BAD"),
        };
        writer.write_all(format!("{data}{} {verdict} done\r\n", words[0]).as_bytes()).await?;
    }
    Ok(())
}
