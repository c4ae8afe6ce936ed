use crate::sql::sql;
use crate::{Result, Transaction};

/// The next `count` numbers of a sequence, rising.
pub(crate) async fn draw(tx: &mut Transaction, sequence: &'static str, count: usize) -> Result<Vec<i64>> {
    let count = count as i64;
    if tx.is_postgres() {
        return tx.all(sql(format!("SELECT nextval('{sequence}') FROM generate_series(1, $1)"), values![count])).await;
    }
    let raise = "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value";
    let last: i64 = tx.one(sql(raise, values![sequence, count])).await?;
    Ok((last - count + 1..=last).collect())
}
