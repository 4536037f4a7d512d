package peer;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.a2a.server.PublicAgentCard;
import io.a2a.server.agentexecution.AgentExecutor;
import io.a2a.server.agentexecution.RequestContext;
import io.a2a.server.events.EventQueue;
import io.a2a.server.tasks.TaskUpdater;
import io.a2a.spec.AgentCapabilities;
import io.a2a.spec.AgentCard;
import io.a2a.spec.TextPart;
import jakarta.enterprise.context.ApplicationScoped;
import jakarta.enterprise.inject.Produces;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** An agent on the SDK's reference server. Each piece of the model's answer is a chunk of one artifact. */
@ApplicationScoped
public class Agent implements AgentExecutor {
    private record Turn(String role, String content) {}

    private record Chat(String model, boolean stream, List<Turn> messages) {}

    private static final ObjectMapper JSON = new ObjectMapper();
    private static final HttpClient HTTP = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    @Produces
    @PublicAgentCard
    AgentCard card() {
        return new AgentCard.Builder()
                .name("Java SDK")
                .description("Answers questions.")
                .version("1")
                .protocolVersion("0.3.0")
                .url("http://127.0.0.1:" + System.getenv("PORT"))
                .capabilities(new AgentCapabilities.Builder().streaming(true).build())
                .defaultInputModes(List.of("text/plain"))
                .defaultOutputModes(List.of("text/plain"))
                .skills(List.of())
                .build();
    }

    @Override
    public void execute(RequestContext context, EventQueue queue) {
        var task = new TaskUpdater(context, queue);
        task.submit();
        pause();
        task.startWork();
        var append = false;
        for (var piece : ask(context.getUserInput(""))) {
            pause();
            task.addArtifact(List.of(new TextPart(piece)), "answer", null, null, append, false);
            append = true;
        }
        pause();
        task.complete();
    }

    /** The SDK's server can send events out of order when they are queued in one burst. */
    private static void pause() {
        LockSupport.parkNanos(Duration.ofMillis(80).toNanos());
    }

    @Override
    public void cancel(RequestContext context, EventQueue queue) {
        new TaskUpdater(context, queue).cancel();
    }

    private static List<String> ask(String question) {
        try {
            var chat = JSON.writeValueAsString(new Chat("scripted", true, List.of(new Turn("user", question))));
            var request = HttpRequest.newBuilder(URI.create(System.getenv("OPENAI_BASE_URL") + "/chat/completions"))
                    .POST(HttpRequest.BodyPublishers.ofString(chat))
                    .build();
            var pieces = new ArrayList<String>();
            for (var line : HTTP.send(request, HttpResponse.BodyHandlers.ofLines()).body().toList()) {
                if (line.startsWith("data: {")) {
                    var chunk = JSON.readTree(line.substring("data: ".length()));
                    pieces.add(chunk.at("/choices/0/delta/content").asText());
                }
            }
            pieces.removeIf(String::isEmpty);
            return pieces;
        } catch (IOException | InterruptedException cause) {
            throw new IllegalStateException("ask the model", cause);
        }
    }
}
