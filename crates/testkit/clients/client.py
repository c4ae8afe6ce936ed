"""Posts an event through a generated client, and prints how many of its tasks succeeded."""

import os

from belfry_client import AuthenticatedClient
from belfry_client.api.events import get_event, post_event
from belfry_client.models import (
    Accepted,
    Channel,
    Event,
    EventRequest,
    EventRequestVariables,
)

belfry = AuthenticatedClient(
    base_url=os.environ["BELFRY_URL"], token=os.environ["BELFRY_KEY"]
)
request = EventRequest(
    scenario="certificate.issued",
    recipients=["9527"],
    channels=[Channel.IN_APP],
    variables=EventRequestVariables.from_dict({"certificate_name": "First aid"}),
)
accepted = post_event.sync(client=belfry, body=request, idempotency_key="from-python")
assert isinstance(accepted, Accepted), accepted

event = get_event.sync(accepted.id, client=belfry)
assert isinstance(event, Event), event
print(event.status, event.to_dict()["tasks"]["succeeded"])
