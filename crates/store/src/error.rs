use domain::{Period, Phrase, Problem, ProblemCode};
use sqlx::postgres::PgDatabaseError;

/// Connection lost, out of resources, shutting down, a failed write, one that it has no code for, a standby, and a
/// transaction that stood too long.
const POSTGRES_AWAY: [&str; 7] = ["08", "53", "57", "58", "XX000", "25006", "25P03"];
/// Busy, a failed write, and full.
const SQLITE_AWAY: [u32; 3] = [5, 10, 13];

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
#[error(transparent)]
pub struct Error(#[from] sqlx::Error);

impl Error {
    pub(crate) fn unreadable(what: &str) -> Self {
        Self(sqlx::Error::Decode(format!("a stored value is not a valid {what}").into()))
    }

    /// For whoever has given up waiting for the database.
    pub fn silence() -> Self {
        Self(sqlx::Error::Io(std::io::ErrorKind::TimedOut.into()))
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
            // A connection that is cut in mid-sentence.
            sqlx::Error::Protocol(_) | sqlx::Error::BeginFailed => true,
            sqlx::Error::Database(refusal) => match refusal.try_downcast_ref::<PgDatabaseError>() {
                Some(refusal) if refusal.code() == "40P01" => return unavailable(deadlock()),
                Some(refusal) => POSTGRES_AWAY.iter().any(|class| refusal.code().starts_with(class)),
                None => {
                    let extended = refusal.code().and_then(|code| code.parse::<u32>().ok());
                    extended.is_some_and(|code| SQLITE_AWAY.contains(&(code & 0xff)))
                }
            },
            _ => false,
        };
        tracing::error!(%error, "the database could not do what was asked");
        if away { unavailable(Phrase::new("problem-database-away")) } else { Problem::internal() }
    }
}
