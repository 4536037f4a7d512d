import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.Objects;
import java.util.Scanner;
import javax.tools.ToolProvider;

/**
 * Runs each Call.java named on standard input, and answers with a line of JSON. One process serves many programs, so
 * that the compiler and the SDK are loaded only once.
 */
public class Run {
    public record Result(String output, String error) {}

    public static void main(String[] args) throws Exception {
        var results = System.out;
        var paths = new Scanner(System.in);
        while (paths.hasNextLine()) {
            results.println(new ObjectMapper().writeValueAsString(run(Path.of(paths.nextLine()))));
        }
    }

    private static Result run(Path source) {
        var output = new ByteArrayOutputStream();
        var error = new ByteArrayOutputStream();
        System.setOut(new PrintStream(output, true));
        if (ToolProvider.getSystemJavaCompiler().run(null, null, error, "-proc:none", source.toString()) == 0) {
            try (var loader = new URLClassLoader(new URL[] {source.getParent().toUri().toURL()})) {
                loader.loadClass("Call").getMethod("main", String[].class).invoke(null, (Object) new String[0]);
            } catch (Exception failure) {
                Objects.requireNonNullElse(failure.getCause(), failure).printStackTrace(new PrintStream(error, true));
            }
        }
        return new Result(output.toString(), error.toString());
    }
}
