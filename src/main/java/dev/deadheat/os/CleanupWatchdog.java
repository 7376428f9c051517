package dev.deadheat.os;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * Clears up if Deadheat is killed. It is a shell in a session of its own, which hears through a
 * pipe what there is, and acts when the pipe ends.
 */
public final class CleanupWatchdog {
  /** Closing it says that there is nothing left to do. */
  public record Entry(String name) implements AutoCloseable {
    @Override
    public void close() {
      tell('-', name);
    }
  }

  /**
   * The pause lets the fork servers end their runs, which may still be writing. As in {@link Kill},
   * only an id above 1 is signalled.
   */
  static final String SCRIPT =
      """
      declare -A left
      while IFS= read -rd '' line; do
        if [[ $line == +* ]]; then left[${line:1}]=1; else left[${line:1}]=; fi
      done
      end() {
        [[ $1 =~ ^[1-9][0-9]{0,8}$ && $1 != 1 ]] || return
        local child children=$(cat /proc/"$1"/task/*/children)
        kill -KILL "$1"
        for child in $children; do end "$child"; done
      }
      for name in "${!left[@]}"; do [[ ${left[$name]} && $name != /* ]] && end "$name"; done
      sleep 0.2
      for name in "${!left[@]}"; do [[ ${left[$name]} && $name == /* ]] && rm -rf "$name"; done
      """;

  private static @Nullable Process shell;
  private static int entries;

  private CleanupWatchdog() {}

  static Entry removes(Path folder) {
    return tell('+', folder.toAbsolutePath().toString());
  }

  /** With its descendants. */
  public static Entry ends(Process process) {
    return tell('+', Long.toString(process.pid()));
  }

  /** Before Deadheat exits, for what an error has kept from being closed. */
  public static synchronized void finish() {
    if (shell == null) {
      return;
    }
    try {
      shell.getOutputStream().close();
      Subprocess.endsWithin(shell, Duration.ofSeconds(10));
    } catch (IOException _) {
      // Someone has killed it.
    }
  }

  private static synchronized Entry tell(char change, String name) {
    Process listener = shell == null ? start() : shell;
    entries += change == '+' ? 1 : -1;
    shell = entries > 0 ? listener : null;
    if (entries == 0) {
      listener.destroyForcibly();
    } else {
      send(listener, change + name + '\0');
    }
    return new Entry(name);
  }

  private static void send(Process listener, String line) {
    try {
      listener.getOutputStream().write(line.getBytes(UTF_8));
      listener.getOutputStream().flush();
    } catch (IOException _) {
      // Someone has killed it. Deadheat still clears up by itself.
    }
  }

  /** From a thread of its own, because a native replay waits for all children of its thread. */
  private static Process start() {
    ProcessBuilder builder =
        new ProcessBuilder("setsid", "bash", "-pc", SCRIPT, "deadheat-cleanup")
            .redirectOutput(ProcessBuilder.Redirect.DISCARD)
            .redirectError(ProcessBuilder.Redirect.DISCARD);
    CompletableFuture<Process> started = new CompletableFuture<>();
    Thread.ofPlatform()
        .start(
            () -> {
              try {
                started.complete(builder.start());
              } catch (IOException | RuntimeException | Error e) {
                started.completeExceptionally(e);
              }
            });
    return started.join();
  }
}
