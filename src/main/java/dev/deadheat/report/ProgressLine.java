package dev.deadheat.report;

import dev.deadheat.model.Progress;
import java.io.PrintStream;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

/** One line that a terminal redraws while the search goes on. */
public final class ProgressLine implements Consumer<Progress>, AutoCloseable {
  private static final String ERASE = "\r\033[K";
  private static final long REDRAW_MILLISECONDS = 200;

  private final PrintStream terminal = System.err;
  private final long start = System.nanoTime();
  private volatile Progress progress = new Progress(0, 0, 0, 0, false);
  private boolean isDrawn;
  private boolean isClosed;

  /** It has a thread of its own, so that the clock moves during a long run too. */
  public ProgressLine(boolean isShown) {
    if (isShown) {
      Thread.ofPlatform().daemon().start(this::redrawUntilClosed);
    }
  }

  @Override
  public void accept(Progress latest) {
    progress = latest;
  }

  private synchronized void redrawUntilClosed() {
    try {
      while (!isClosed) {
        terminal.print(ERASE + text());
        terminal.flush();
        isDrawn = true;
        wait(REDRAW_MILLISECONDS);
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private String text() {
    Progress now = progress;
    return "%d s  %s  %d to try  %s  %s%s"
        .formatted(
            TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start),
            Text.counted(now.runs(), "run"),
            now.candidates(),
            Text.counted(now.races(), "race"),
            Text.counted(now.failures(), "failure"),
            now.isExplaining() ? "  shrinking" : "");
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    notifyAll();
    if (isDrawn) {
      terminal.print(ERASE);
      terminal.flush();
    }
  }
}
