//! Reads a row of either database, column by column.

use domain::Time;
use domain::id::{DeliveryId, TaskId};
use serde::de::DeserializeOwned;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Decode, Either, Postgres, Row as _, Sqlite, Type};

use super::Json;
use crate::{Error, Result};

pub(super) type Row = Either<SqliteRow, PgRow>;

pub(crate) struct Columns<'r> {
    row: &'r Row,
    next: usize,
}

impl<'r> Columns<'r> {
    pub(super) fn of(row: &'r Row) -> Self {
        Self { row, next: 0 }
    }

    fn take<T: Decode<'r, Sqlite> + Decode<'r, Postgres> + Type<Postgres>>(&mut self) -> Result<Option<T>> {
        self.next += 1;
        Ok(match self.row {
            // SQLite reports no type for an expression, so there is nothing to check.
            Either::Left(row) => row.try_get_unchecked(self.next - 1)?,
            Either::Right(row) => row.try_get(self.next - 1)?,
        })
    }

    pub(super) fn text(&mut self) -> Result<Option<&'r str>> {
        self.take()
    }
}

/// A value of one column, which may be NULL.
pub(crate) trait Column: Sized {
    fn read(columns: &mut Columns<'_>) -> Result<Option<Self>>;
}

macro_rules! plain_columns {
    ($($type:ty),*) => {$(
        impl Column for $type {
            fn read(columns: &mut Columns<'_>) -> Result<Option<Self>> {
                columns.take()
            }
        }
    )*};
}
plain_columns!(i64, bool, String, Vec<u8>);

macro_rules! counting_columns {
    ($($type:ty),*) => {$(
        impl Column for $type {
            fn read(columns: &mut Columns<'_>) -> Result<Option<Self>> {
                i64::read(columns)?.map(|count| count.try_into().map_err(|_| Error::unreadable("count"))).transpose()
            }
        }
    )*};
}
counting_columns!(u32, u64);

impl Column for Time {
    fn read(columns: &mut Columns<'_>) -> Result<Option<Self>> {
        Ok(i64::read(columns)?.map(Time::from_millis))
    }
}

impl<T: DeserializeOwned> Column for Json<T> {
    fn read(columns: &mut Columns<'_>) -> Result<Option<Self>> {
        let parse = |text| serde_json::from_str(text).map_err(|_| Error::unreadable(std::any::type_name::<T>()));
        columns.text()?.map(|text| parse(text).map(Json)).transpose()
    }
}

/// A value made of the next columns, in order.
pub(crate) trait FromRow: Sized {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self>;
}

impl<T: Column> FromRow for Option<T> {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        T::read(columns)
    }
}

impl<T: Column> FromRow for T {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        T::read(columns)?.ok_or_else(|| Error::unreadable(std::any::type_name::<T>()))
    }
}

impl<A: FromRow, B: FromRow> FromRow for (A, B) {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        Ok((A::from_row(columns)?, B::from_row(columns)?))
    }
}

/// Two columns: `task_id, channel`.
impl FromRow for DeliveryId {
    fn from_row(columns: &mut Columns<'_>) -> Result<Self> {
        Ok(TaskId::from_row(columns)?.on(FromRow::from_row(columns)?))
    }
}

/// A struct whose fields are a query's columns, in order.
macro_rules! record {
    ($($(#[$meta:meta])* pub struct $name:ident { $($(#[$field_meta:meta])* pub $field:ident: $type:ty,)* })*) => {$(
        #[derive(Clone, Debug)]
        $(#[$meta])*
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl $crate::sql::FromRow for $name {
            fn from_row(columns: &mut $crate::sql::Columns<'_>) -> $crate::Result<Self> {
                Ok(Self { $($field: $crate::sql::FromRow::from_row(columns)?,)* })
            }
        }
    )*};
}
