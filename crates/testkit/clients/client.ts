// Posts an event through a generated client, and prints how many of its tasks succeeded.
import createClient from "openapi-fetch";
import type { paths } from "./belfry.js";

const belfry = createClient<paths>({
  baseUrl: process.env.BELFRY_URL,
  headers: { Authorization: `Bearer ${process.env.BELFRY_KEY}` },
});

const { data: accepted, error } = await belfry.POST("/api/v1/events", {
  params: { header: { "Idempotency-Key": "from-typescript" } },
  body: {
    scenario: "certificate.issued",
    recipients: ["9527"],
    channels: ["in_app"],
    variables: { certificate_name: "First aid" },
  },
});
if (!accepted || !("id" in accepted)) throw new Error(error?.detail);

const { data: event } = await belfry.GET("/api/v1/events/{id}", {
  params: { path: { id: accepted.id } },
});
console.log(event?.status, event?.tasks.succeeded);
