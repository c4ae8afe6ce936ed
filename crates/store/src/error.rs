use domain::{Period, Phrase, Problem, ProblemCode};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] sqlx::Error);

impl Error {
    pub(crate) fn unreadable(what: &str) -> Self {
        Self(sqlx::Error::Decode(format!("a stored value is not a valid {what}").into()))
    }

    /// Whether a problem came from losing a deadlock, so that its transaction may simply run again.
    pub fn lost_deadlock(problem: &Problem) -> bool {
        problem.detail == deadlock()
    }
}

fn deadlock() -> Phrase {
    Phrase::new("problem-deadlock")
}

/// The driver's words go to the log, once, and never to a caller.
impl From<Error> for Problem {
    fn from(Error(error): Error) -> Self {
        let unavailable = |detail| Problem::new(ProblemCode::Unavailable, detail).retry_after(Period::seconds(1));
        let away = match &error {
            sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed => true,
            sqlx::Error::Database(refusal) => {
                let code = refusal.code().unwrap_or_default();
                if code == "40P01" {
                    return unavailable(deadlock());
                }
                // PostgreSQL: connection lost, out of resources, shutting down. SQLite: busy, full.
                (code.len() == 5 && ["08", "53", "57"].contains(&&code[..2])) || ["5", "13"].contains(&&*code)
            }
            _ => false,
        };
        tracing::error!(%error, "the database could not do what was asked");
        if away { unavailable(Phrase::new("problem-database-away")) } else { Problem::internal() }
    }
}
