#!/bin/sh
# Posts an event, and repeats the call until it is answered. Needs BELFRY_URL and BELFRY_KEY, and curl 7.76.
set -eu

# The key is made from what happened, so a repeat has the same one even after a restart.
curl --silent --show-error --fail --max-time 30 --retry 4 --retry-all-errors "$BELFRY_URL/api/v1/events" \
    --header "Authorization: Bearer $BELFRY_KEY" \
    --header 'Content-Type: application/json' \
    --header 'Idempotency-Key: certificate-58-issued' \
    --data '{"scenario": "certificate.issued", "recipients": ["9527"], "variables": {"certificate_name": "First aid"}}'
