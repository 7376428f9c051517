package dev.deadheat.binary.debuginfo;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.EOFException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A long-lived program that answers lines with lines. It is started again if it has died. */
final class LineTool implements AutoCloseable {
  /** Ctrl-C reaches the tool too, and the report is written after it. */
  private static final int ATTEMPTS = 2;

  private final String[] command;
  private @Nullable Process process;

  LineTool(String... command) {
    this.command = command;
  }

  /** Reads lines until they are {@code complete}; gives none if the tool is missing or fails. */
  List<String> ask(String question, Predicate<List<String>> complete) {
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
      try {
        if (process == null) {
          process = start(command);
        }
        return exchange(process, question, complete);
      } catch (IOException e) {
        close();
      }
    }
    return List.of();
  }

  private static List<String> exchange(
      Process tool, String question, Predicate<List<String>> complete) throws IOException {
    BufferedWriter questions = tool.outputWriter(UTF_8);
    questions.write(question);
    questions.write('\n');
    questions.flush();
    BufferedReader answers = tool.inputReader(UTF_8);
    List<String> lines = new ArrayList<>();
    do {
      String line = answers.readLine();
      if (line == null) {
        throw new EOFException();
      }
      lines.add(line);
    } while (!complete.test(lines));
    return lines;
  }

  /** Starts a tool of binutils or LLVM, for its output to be parsed. */
  static Process start(String... command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD);
    builder.environment().put("LC_ALL", "C");
    // Naming a frame must not wait for a download.
    builder.environment().remove("DEBUGINFOD_URLS");
    return builder.start();
  }

  @Override
  public void close() {
    if (process != null) {
      process.destroyForcibly().onExit().join();
      process = null;
    }
  }
}
