use domain::{Period, Phrase, Problem, ProblemCode};
use rusqlite::ErrorCode;

/// SQLSTATE prefixes: connection lost, out of resources, shutting down, I/O error, internal error, read-only standby,
/// and a transaction that was idle for too long.
const POSTGRES_OUTAGE: [&str; 7] = ["08", "53", "57", "58", "XX000", "25006", "25P03"];
const SQLITE_OUTAGE: [ErrorCode; 3] = [ErrorCode::DatabaseBusy, ErrorCode::SystemIoFailure, ErrorCode::DiskFull];

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
    #[error(transparent)]
    Postgres(#[from] sqlx::Error),
    #[error("a stored value is not a valid {0}")]
    Unreadable(&'static str),
    #[error("the database is damaged: {0}")]
    Damaged(String),
    #[error("a statement that always gives a row gave none")]
    NoRow,
    #[error("an earlier statement of the transaction failed")]
    Aborted,
    #[error("a key that was expected to be new is in use")]
    Conflict,
    /// A timeout.
    #[error("the database did not answer in time")]
    Silence,
}

impl Error {
    /// Whether the problem is a deadlock or a conflict, in which case the transaction can be run again.
    pub fn is_contention(problem: &Problem) -> bool {
        problem.detail == contention()
    }
}

fn contention() -> Phrase {
    Phrase::new("problem-contention")
}

/// The driver's message is logged here, once, and is never returned to a caller.
impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let unavailable = |detail| Problem::new(ProblemCode::Unavailable, detail).retry_after(Period::seconds(1));
        let is_outage = match &error {
            Error::Sqlite(error) => error.sqlite_error_code().is_some_and(|code| SQLITE_OUTAGE.contains(&code)),
            Error::Postgres(error) => match error {
                sqlx::Error::Io(_) | sqlx::Error::Tls(_) | sqlx::Error::PoolTimedOut | sqlx::Error::PoolClosed => true,
                // The connection was lost in the middle of a message.
                sqlx::Error::Protocol(_) | sqlx::Error::BeginFailed => true,
                sqlx::Error::Database(refusal) => match &*refusal.code().unwrap_or_default() {
                    "40P01" => return unavailable(contention()),
                    code => POSTGRES_OUTAGE.iter().any(|class| code.starts_with(class)),
                },
                _ => false,
            },
            Error::Conflict => return unavailable(contention()),
            Error::Silence => true,
            Error::Unreadable(_) | Error::Damaged(_) | Error::NoRow | Error::Aborted => false,
        };
        tracing::error!(%error, "the database could not do what was asked");
        if is_outage { unavailable(Phrase::new("problem-database-away")) } else { Problem::internal() }
    }
}
