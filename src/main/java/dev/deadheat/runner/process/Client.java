package dev.deadheat.runner.process;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Durations;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Recording;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.protocol.ClientRecord;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The --client command. The probe runs it; this decides what its end says about the server. */
final class Client implements AutoCloseable {
  /** One run of the server, whose outcome takes no account of the client. */
  interface Server {
    Outcome run(Plan plan, RunOptions runOptions, TraceSink sink);
  }

  /** Later failures are replayed once. */
  private static final int REPLAYS_OF_FIRST_FAILURE = 3;

  private static final long DIGEST_FACTOR = 0x9E3779B97F4A7C15L;

  private final Capture out;
  private final Capture err;
  private final Capture serverOut;
  private final ClientRecord record;
  private @Nullable RunOptions lastOptions;
  private int confirmations;
  private long doubtedFailures;
  private boolean hasConfirmedFailure;

  Client(Path shared, RunEnvironment environment, OutputStream echoOut, OutputStream echoErr)
      throws IOException {
    Path outFile = environment.scratch().resolve("client-stdout");
    Path errFile = environment.scratch().resolve("client-stderr");
    record =
        new ClientRecord(
            shared.resolve("client"),
            requireNonNull(environment.launch.client()),
            environment.launch.directory(),
            outFile,
            errFile);
    out = new Capture(outFile, echoOut);
    err = new Capture(errFile, echoErr);
    serverOut = environment.out;
  }

  Outcome run(Server server, Plan plan, RunOptions runOptions, TraceSink sink) {
    boolean isFirst =
        lastOptions == null && plan.equals(Plan.of(Policy.nonPreemptive(plan.policy().seed())));
    lastOptions = runOptions;
    try {
      Outcome own = runServer(server, plan, runOptions, sink);
      Optional<String> complaint =
          addressComplaint(own)
              .or(() -> isFirst ? firstComplaint(own, runOptions) : Optional.empty());
      if (complaint.isPresent()) {
        throw new BadInputException(complaint.get() + quotes(own));
      }
      Outcome outcome = joined(own);
      boolean isSearch = plan.switches().isEmpty() && plan.policy().kind() != Policy.Kind.PLAIN;
      return isSearch && failedAlone(own) ? confirmed(server, outcome, runOptions) : outcome;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /**
   * With no scheduler and no rewritten code. The probe stays, to see the server become ready, to
   * follow it into the background and to let it bind its port again.
   */
  Outcome runUnpatched(Server server, Duration limit) {
    RunOptions runOptions =
        requireNonNull(lastOptions).withTimeLimit(limit).withRecording(Recording.NOTHING);
    record.setUnpatched(true);
    try {
      return run(server, Plan.of(Policy.plain()), runOptions, TraceSink.NONE);
    } finally {
      record.setUnpatched(false);
    }
  }

  private Outcome runServer(Server server, Plan plan, RunOptions runOptions, TraceSink sink)
      throws IOException {
    out.clear();
    err.clear();
    Outcome own = server.run(plan, runOptions, sink);
    catchUp();
    return own;
  }

  void catchUp() throws IOException {
    out.catchUp();
    err.catchUp();
  }

  private boolean failedAlone(Outcome own) {
    return own.exitedWith(0) && record.status() != 0;
  }

  /** A replay waits for no hold, so it repeats a wrong answer but not a client's timeout. */
  private Outcome confirmed(Server server, Outcome failed, RunOptions runOptions)
      throws IOException {
    // The held thread may not yet have told the client where to connect.
    if (record.beganDuringHold() && !record.hasContact()) {
      return excused(failed);
    }
    for (int left = hasConfirmedFailure ? 1 : REPLAYS_OF_FIRST_FAILURE; left > 0; left--) {
      confirmations++;
      Outcome again =
          runServer(
              server,
              Plan.playing(failed.switches()),
              runOptions.withRecording(Recording.NOTHING),
              TraceSink.NONE);
      if (again.ending() == Outcome.Ending.ABANDONED) {
        return again;
      }
      if (!failedAlone(again) || record.status() != failed.status()) {
        doubtedFailures++;
        return excused(failed);
      }
    }
    hasConfirmedFailure = true;
    return failed;
  }

  private static Outcome excused(Outcome failed) {
    return with(failed, 0, new Outcome.Output(OptionalLong.empty(), "", ""));
  }

  /** The client's output counts as the run's, and so does its status if the server's is 0. */
  private Outcome joined(Outcome own) throws IOException {
    Outcome.Output output = own.output();
    OptionalLong digest =
        output.digest().isPresent() && out.digest().isPresent()
            ? OptionalLong.of(
                output.digest().getAsLong() * DIGEST_FACTOR + out.digest().getAsLong())
            : OptionalLong.empty();
    String errors =
        failedAlone(own)
            ? "%s\nThe client ended with status %d.\n%s"
                .formatted(output.errorTail().strip(), record.status(), err.tail())
                .stripLeading()
            : output.errorTail();
    return with(
        own,
        failedAlone(own) ? record.status() : own.status(),
        new Outcome.Output(digest, out.head() + output.head(), errors));
  }

  private static Outcome with(Outcome run, int status, Outcome.Output output) {
    return new Outcome(
        run.ending(), status, run.failure(), run.witnesses(), run.switches(), run.tally(), output);
  }

  /** In any run, because that is never the doing of an order. */
  private Optional<String> addressComplaint(Outcome own) {
    return own.ending() != Outcome.Ending.ABANDONED
            && record.hasMetAddressInUse()
            && !record.hasContact()
        ? Optional.of(
            "the server's address is in use. End the program that has it, or give the server and"
                + " the client another port or socket.")
        : Optional.empty();
  }

  /** A crash is a finding, whatever it did to the client. */
  private Optional<String> firstComplaint(Outcome own, RunOptions runOptions) {
    return switch (own.ending()) {
      case KILLED, ABANDONED -> Optional.empty();
      case TIMED_OUT, STUCK -> lateComplaint(Durations.text(runOptions.timeLimit()));
      case EXITED -> endComplaint(own.status());
    };
  }

  private Optional<String> lateComplaint(String limit) {
    if (!record.hasStarted()) {
      return Optional.of(
          "the server did not listen on a socket within %s. Check its arguments; if it only needs longer, raise --run-limit."
              .formatted(limit));
    }
    return record.hasContact()
        ? Optional.empty()
        : Optional.of(
            "the client did not connect to the server within %s. Check that both use the same address; if it only needs longer, raise --run-limit."
                .formatted(limit));
  }

  private Optional<String> endComplaint(int serverStatus) {
    if (!record.hasStarted()) {
      return Optional.of(
          "the server ended with status %d before it %s. Check that it starts on its own; --client is for a program that goes on serving."
              .formatted(
                  serverStatus,
                  record.hasServerListened() ? "waited for a client" : "listened on a socket"));
    }
    if (serverStatus != 0 && (record.status() != 0 || !record.hasContact())) {
      return Optional.of(
          "the server ended with status %d before it had served the client. Check that the two work together on their own."
              .formatted(serverStatus));
    }
    if (record.status() != 0) {
      return Optional.of(
          "the client ended with status %d in the first run%s. It must succeed against a sound server: check that the two work together on their own."
              .formatted(record.status(), record.hasContact() ? "" : ", and never connected"));
    }
    return record.hasContact()
        ? Optional.empty()
        : Optional.of(
            "the client ended without connecting to the server. Check that both use the same"
                + " address, and that the command waits for what it starts in the background.");
  }

  private String quotes(Outcome own) throws IOException {
    return quote("client", out.tail(), err.tail())
        + quote("server", serverOut.tail(), own.output().errorTail());
  }

  private static String quote(String whose, String output, String errors) {
    String text = (output.strip() + "\n" + errors.strip()).strip();
    return text.isEmpty()
        ? ""
        : "\nThe " + whose + "'s output ends:\n" + text.indent(2).stripTrailing();
  }

  int confirmations() {
    return confirmations;
  }

  List<String> notes() {
    return doubtedFailures == 0
        ? List.of()
        : List.of(
            "Runs in which the client failed, but not when their order was replayed: "
                + doubtedFailures
                + ". They are no findings. The client may have a short timeout, or connect in no"
                + " fixed order.");
  }

  @Override
  public void close() throws IOException {
    try (out) {
      err.close();
    }
  }
}
