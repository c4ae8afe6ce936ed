"""Posts an event, and repeats the call until it is answered. Needs BELFRY_URL and BELFRY_KEY."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request

TRIES = 5


def post_event(event: dict[str, object], idempotency_key: str) -> str:
    headers = {
        "Authorization": f"Bearer {os.environ['BELFRY_KEY']}",
        "Content-Type": "application/json",
        "Idempotency-Key": idempotency_key,
    }
    url = f"{os.environ['BELFRY_URL']}/api/v1/events"
    request = urllib.request.Request(url, json.dumps(event).encode(), headers)
    for attempt in range(TRIES):
        wait = 2**attempt
        try:
            with urllib.request.urlopen(request, timeout=30) as answer:
                return str(answer.read(), "utf-8")
        except urllib.error.HTTPError as refusal:
            if refusal.code < 500 and refusal.code != 429:
                raise RuntimeError(refusal.read().decode()) from refusal
            wait = int(refusal.headers.get("Retry-After", wait))
        except (OSError, http.client.HTTPException):
            pass  # It may have been stored, and the key makes a repeat safe.
        time.sleep(wait)
    raise TimeoutError("Belfry did not take the event")


if __name__ == "__main__":
    event: dict[str, object] = {
        "scenario": "certificate.issued",
        "recipients": ["9527"],
        "variables": {"certificate_name": "First aid"},
    }
    # The key is made from what happened, so a repeat has the same one even after a restart.
    print(post_event(event, "certificate-58-issued"))
