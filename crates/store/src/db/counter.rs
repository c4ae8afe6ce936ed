use crate::sql::sql;
use crate::{Result, Transaction};

/// Returns the next `count` numbers of a sequence, in ascending order.
pub(crate) async fn draw(tx: &mut Transaction, sequence: &'static str, count: usize) -> Result<Vec<i64>> {
    let count = count as i64;
    if tx.is_postgres() {
        return tx
            .all(sql(format!("SELECT nextval('{sequence}') FROM generate_series(1, $1)"), values![count]).independent())
            .await;
    }
    let raise = "UPDATE counters SET value = value + $2 WHERE name = $1 RETURNING value";
    let last: i64 = tx.one(sql(raise, values![sequence, count])).await?;
    Ok((last - count + 1..=last).collect())
}

/// Advances a sequence by at least `length`, to a number whose lowest `low_bits` bits are zero.
pub(crate) async fn start_era(tx: &mut Transaction, sequence: &'static str, length: i64, low_bits: u8) -> Result<()> {
    let advance = match tx.is_postgres() {
        true => format!("SELECT setval('{sequence}', (nextval('{sequence}') + $1) | $2)"),
        false => format!("UPDATE counters SET value = (value + $1) | $2 WHERE name = '{sequence}'"),
    };
    tx.run(sql(advance, values![length, (1i64 << low_bits) - 1])).await.map(drop)
}
