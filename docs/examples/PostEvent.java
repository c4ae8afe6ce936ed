import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;

/** Posts an event, and repeats the call until it is answered. Needs BELFRY_URL and BELFRY_KEY, and Java 17. */
public class PostEvent {
    private static final int TRIES = 5;
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    static String postEvent(String event, String idempotencyKey) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(System.getenv("BELFRY_URL") + "/api/v1/events"))
                .header("Authorization", "Bearer " + System.getenv("BELFRY_KEY"))
                .header("Content-Type", "application/json")
                .header("Idempotency-Key", idempotencyKey)
                .timeout(Duration.ofSeconds(30))
                .POST(HttpRequest.BodyPublishers.ofString(event))
                .build();
        for (int attempt = 0; attempt < TRIES; attempt++) {
            long wait = 1L << attempt;
            try {
                HttpResponse<String> answer = HTTP.send(request, HttpResponse.BodyHandlers.ofString());
                if (answer.statusCode() == 202) {
                    return answer.body();
                } else if (answer.statusCode() < 500 && answer.statusCode() != 429) {
                    throw new IllegalArgumentException(answer.body());
                }
                wait = answer.headers().firstValueAsLong("Retry-After").orElse(wait);
            } catch (IOException lost) {
                // It may have been stored, and the key makes a repeat safe.
            }
            Thread.sleep(wait * 1000);
        }
        throw new IOException("Belfry did not take the event");
    }

    public static void main(String[] arguments) throws IOException, InterruptedException {
        String event = """
                {"scenario": "certificate.issued", "recipients": ["9527"], "variables": {"certificate_name": "First aid"}}""";
        // The key is made from what happened, so a repeat has the same one even after a restart.
        System.out.println(postEvent(event, "certificate-58-issued"));
    }
}
