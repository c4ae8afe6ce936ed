-- One key with one body is one event, whoever posts it. Of those that were accepted twice, the latest keeps the claim.
UPDATE events SET request_hash = NULL WHERE idempotency_key IS NOT NULL AND EXISTS (
    SELECT 1 FROM events later
    WHERE later.idempotency_key = events.idempotency_key AND later.request_hash = events.request_hash AND later.id > events.id
);
CREATE UNIQUE INDEX events_by_request ON events (idempotency_key, org_id, request_hash) WHERE idempotency_key IS NOT NULL;

-- Messages from RabbitMQ that were refused, until its queue of dead letters takes them.
CREATE TABLE refused_messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    sealed_message BLOB NOT NULL
);
