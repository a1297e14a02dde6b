import com.sun.source.util.JavacTask;
import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.tools.Diagnostic;
import javax.tools.DiagnosticCollector;
import javax.tools.JavaCompiler;
import javax.tools.JavaFileObject;
import javax.tools.StandardJavaFileManager;
import javax.tools.ToolProvider;

/** Checks the Java files in a folder, against the jars in it. programs.ts describes its input and output. */
public class Javac {
    private static final Path ROOT = Path.of("").toAbsolutePath();

    public static void main(String[] args) throws IOException {
        JavaCompiler compiler = ToolProvider.getSystemJavaCompiler();
        StandardJavaFileManager files = compiler.getStandardFileManager(null, null, StandardCharsets.UTF_8);
        String classPath = String.join(File.pathSeparator, find(".jar"));
        // Nothing is written, but javac wants a folder for the classes of a module.
        String classes = args[0];
        // By default javac stops at 100 errors, and after the first phase that has one.
        List<String> options = List.of(
                "-proc:none", "-Xmaxerrs", "100000", "-XDshould-stop.ifError=FLOW",
                "-classpath", classPath, "-d", classes);

        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        while (input.readLine() != null) {
            DiagnosticCollector<JavaFileObject> found = new DiagnosticCollector<>();
            var sources = files.getJavaFileObjectsFromStrings(find(".java"));
            JavacTask task = (JavacTask) compiler.getTask(null, files, found, options, null, sources);
            task.parse();
            // The later phases can crash on a tree that has syntax errors.
            if (found.getDiagnostics().stream().noneMatch(Javac::isError)) task.analyze();
            for (var diagnostic : found.getDiagnostics()) {
                if (isError(diagnostic)) report(diagnostic);
            }
            // The file manager would otherwise keep the texts that it has read.
            files.flush();
            System.out.println();
        }
    }

    private static boolean isError(Diagnostic<?> diagnostic) {
        return diagnostic.getKind() == Diagnostic.Kind.ERROR;
    }

    private static List<String> find(String extension) throws IOException {
        try (Stream<Path> paths = Files.walk(ROOT)) {
            return paths.map(Path::toString).filter(path -> path.endsWith(extension)).sorted().toList();
        }
    }

    private static void report(Diagnostic<? extends JavaFileObject> error) throws IOException {
        String message = error.getMessage(null).replaceAll("\\s+", " ");
        if (error.getSource() == null) throw new IllegalStateException(message);
        Path file = Path.of(error.getSource().toUri());
        // javac's own column counts a tab as up to eight.
        String text = error.getSource().getCharContent(true).toString();
        long column = error.getPosition() - text.lastIndexOf('\n', (int) error.getPosition() - 1);
        System.out.printf(
                "%s\t%d\t%d\t%s\t%s%n",
                ROOT.relativize(file), error.getLineNumber(), column, error.getCode(), message);
    }
}
