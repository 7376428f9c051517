package dev.deadheat.report;

import dev.deadheat.model.Phase;
import dev.deadheat.model.finding.Progress;
import java.io.PrintStream;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Shows a search as it goes on. A terminal gets a few lines that are redrawn, and a log gets them
 * as one line a minute.
 */
public final class StatusScreen implements Consumer<Progress>, AutoCloseable {
  private static final String ERASE = "\r\033[K";
  private static final String UP = "\033[A";
  private static final Duration REDRAW = Duration.ofMillis(200);
  private static final Duration LOG = Duration.ofMinutes(1);

  /** Runs a second are averaged over about this long. */
  private static final Duration RATE_WINDOW = Duration.ofSeconds(5);

  private record Count(long time, long runs) {}

  private final PrintStream out = System.err;
  private final Supplier<Phase> phase;
  private final long start = System.nanoTime();
  private final Deque<Count> counts = new ArrayDeque<>();
  private volatile Progress progress = new Progress(0, 0, 0, 0, 0, 0, 0, start);
  private int linesDrawn;
  private boolean isClosed;

  /** It has a thread of its own, so that the clock moves during a long run too. */
  public StatusScreen(boolean isTerminal, Supplier<Phase> phase) {
    this.phase = phase;
    Thread.ofPlatform().daemon().start(() -> showUntilClosed(isTerminal));
  }

  @Override
  public void accept(Progress latest) {
    progress = latest;
  }

  private synchronized void showUntilClosed(boolean isTerminal) {
    try {
      for (long nextLog = start + LOG.toNanos(); !isClosed; wait(REDRAW.toMillis())) {
        long now = System.nanoTime();
        count(now);
        if (isTerminal) {
          List<String> lines = lines(now);
          out.print(erasure() + String.join("\n", lines));
          linesDrawn = lines.size();
        } else if (now >= nextLog) {
          nextLog += LOG.toNanos();
          out.println("deadheat: " + String.join("  ", lines(now)));
        }
        out.flush();
      }
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  private void count(long now) {
    // A resumed hunt's count begins with a jump.
    if (progress.runs() > 0) {
      counts.add(new Count(now, progress.runs()));
    }
    while (!counts.isEmpty() && now - counts.getFirst().time() > RATE_WINDOW.toNanos()) {
      counts.removeFirst();
    }
  }

  private double runsASecond() {
    if (counts.size() < 2) {
      return 0;
    }
    Count first = counts.getFirst();
    return 1e9
        * (counts.getLast().runs() - first.runs())
        / (counts.getLast().time() - first.time());
  }

  /** Each is short enough not to wrap, which would spoil the redrawing. */
  private List<String> lines(long now) {
    Progress at = progress;
    String fuzzing =
        at.inputs() == 0
            ? ""
            : "  "
                + Text.number(at.branches())
                + " branches  "
                + Text.counted(at.inputs(), "input");
    return List.of(
        String.format(
            Locale.ROOT,
            "%s  %s  %,.1f runs/s  %s",
            clock(now - start),
            Text.counted(at.runs(), "run"),
            runsASecond(),
            phase.get().label().replace('-', ' ')),
        "coverage: " + Text.counted(at.callPairs(), "call pair") + fuzzing,
        "found: %s  %s  %d to try  last news %s ago"
            .formatted(
                Text.counted(at.races(), "race"),
                Text.counted(at.failures(), "failure"),
                at.candidates(),
                clock(Math.max(0, now - at.newsAt()))));
  }

  private static String clock(long nanoseconds) {
    Duration time = Duration.ofNanos(nanoseconds);
    if (time.toMinutes() == 0) {
      return time.toSeconds() + " s";
    }
    return time.toHours() == 0
        ? time.toMinutes() + " min " + time.toSecondsPart() + " s"
        : time.toHours() + " h " + time.toMinutesPart() + " min";
  }

  private String erasure() {
    return (ERASE + UP).repeat(Math.max(0, linesDrawn - 1)) + ERASE;
  }

  @Override
  public synchronized void close() {
    isClosed = true;
    notifyAll();
    if (linesDrawn > 0) {
      out.print(erasure());
      out.flush();
    }
  }
}
